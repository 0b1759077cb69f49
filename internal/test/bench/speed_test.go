package bench

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"muster/internal/core/run"
)

// least is the least that a run must do.
const least = `set -e
tree=$HOME/least-$$
git worktree add -q -b least-$$ "$tree"
(cd "$tree"; MUSTER_KIND=build MUSTER_RESULT=$HOME/result sh "$HOME/agent.sh"; git add -A; git commit -qm Fix; sh -c 'echo $PWD >> $HOME/worktrees')
git worktree remove "$tree"`

func BenchmarkTrivialRunAgainstAScript(b *testing.B) {
	for _, files := range []int{0, 1000} {
		b.Run(fmt.Sprint(files, "files"), func(b *testing.B) {
			p := newProject(b, files)
			measured, against := compare(21, p.timed(p.muster, "run", typo), p.timed("sh", "-c", least))
			report(b, measured, against)
		})
	}
}

func BenchmarkChainsAgainstTheirCriticalPath(b *testing.B) {
	p := newProject(b, 0)
	p.split(4, 3, "sleep 3")
	whole, out := p.run(p.muster, append(splitRun, "--json")...)
	var view run.View
	if err := json.Unmarshal(out, &view); err != nil {
		b.Fatal(err)
	}
	tasks := slices.DeleteFunc(view.Steps, func(step run.StepView) bool { return step.Task == "" })
	last := slices.MaxFunc(tasks, func(a, b run.StepView) int { return a.Ended.Compare(b.Ended) })
	first := slices.MinFunc(tasks, func(a, b run.StepView) int { return a.Began.Compare(b.Began) })
	report(b, last.Ended.Sub(first.Began), 9*time.Second)
	b.ReportMetric(whole.Seconds()/9, "ratio-of-whole-run")
}

func Benchmark200TasksAgainst20(b *testing.B) {
	took := func(tasks int) time.Duration {
		p := newProject(b, 0)
		p.split(tasks, 1, "")
		took, _ := p.run(p.muster, splitRun...)
		return took
	}
	report(b, took(200), took(20))
}

func BenchmarkBriefOf50TasksAgainst5(b *testing.B) {
	size := func(tasks int) float64 {
		p := newProject(b, 0)
		p.split(1, tasks, "")
		p.run(p.muster, splitRun...)
		size, _ := strconv.ParseFloat(strings.TrimSpace(p.read(fmt.Sprint("brief-t", tasks-1))), 64)
		return size
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(size(50)/size(5), "ratio")
}

func BenchmarkStatusOf1000RunsAgainst10(b *testing.B) {
	few, many := newProject(b, 0), newProject(b, 0)
	for p, runs := range map[*project]int{few: 10, many: 1000} {
		p.run("sh", "-c", fmt.Sprintf(`seq %d | xargs -P 2 -I N "$0" run "$1"`, runs), p.muster, typo)
	}
	for name, args := range map[string][]string{"text": {"status"}, "json": {"status", "--json"}} {
		b.Run(name, func(b *testing.B) {
			measured, against := compare(21, many.timed(many.muster, args...), few.timed(few.muster, args...))
			report(b, measured, against)
		})
	}
}

func BenchmarkCheckoutsOfTenTasksIn100000Files(b *testing.B) {
	p := newProject(b, 100_000)
	p.split(10, 1, "")
	took, _ := p.run(p.muster, splitRun...)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(slices.Compact(slices.Sorted(strings.Lines(p.read("worktrees")))))), "checkouts")
	b.ReportMetric(took.Seconds(), "s")
}

func BenchmarkBatchOf1965AgainstOnePlan(b *testing.B) {
	p := newProject(b, 0)
	requests := []string{typo, "Add a REST endpoint for orders, with validation", "Why is saving slow?", "Build a notes service with search",
		"Crash on save\n\n" + strings.Repeat("When I press save twice the app stops, and the log shows nothing useful. ", 12)}
	var lines strings.Builder
	for n := range 1965 {
		fmt.Fprintf(&lines, "{\"text\": %q}\n", fmt.Sprint(requests[n%len(requests)], " ", n))
	}
	p.write(p.home, "batch.jsonl", lines.String())
	measured, against := compare(9, p.timed("sh", "-c", `exec "$0" plan --batch < "$HOME/batch.jsonl"`, p.muster), p.timed(p.muster, "plan", typo))
	report(b, measured, against)
}

func BenchmarkPlanOf1MBAgainst100KB(b *testing.B) {
	p := newProject(b, 0)
	const frame = "  at save (src/store.go:41) called from the editor\n"
	p.write(p.home, "large", "Fix this crash:\n"+strings.Repeat(frame, 1_000_000/len(frame)))
	p.write(p.home, "small", "Fix this crash:\n"+strings.Repeat(frame, 100_000/len(frame)))
	measured, against := compare(9, p.timed(p.muster, "plan", "-f", p.home+"/large"), p.timed(p.muster, "plan", "-f", p.home+"/small"))
	report(b, measured, against)
}
