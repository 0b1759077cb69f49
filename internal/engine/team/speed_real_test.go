//go:build real

package team_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/engine/team"
	"muster/internal/test/story"
)

const (
	fix     = "--type bug_fix --level simple --risk medium --entry bug-fix --autonomy auto"
	project = "--type feature --level complex --risk medium --entry new-project --autonomy auto"
)

// stage is a story's repository and agent, for a benchmark. With no workers, its runs are local.
type stage struct {
	*crew
	b *testing.B
}

func newStage(b *testing.B, server *team.Server, workers int, replies map[string]string) stage {
	work := b.TempDir()
	env := &testscript.Env{WorkDir: work, Vars: []string{"WORK=" + work, "PATH=" + os.Getenv("PATH")}, Values: map[any]any{}}
	s := stage{&crew{env: env, server: server, workers: map[string]*exec.Cmd{}}, b}
	config := "check_parallel: 4\n"
	if workers > 0 {
		config += s.engine()
	}
	s.check(story.Params(story.Options{Config: func(*testscript.Env) string { return config }}).Setup(env))
	s.check(s.addRemote())
	for name, reply := range replies {
		s.check(s.sh(`mkdir -p "$WORK/agent/replies"; printf %s "$2" > "$WORK/agent/replies/$1"`, name, reply))
	}
	for i := range workers {
		name := fmt.Sprint("w", i)
		s.check(s.work(name, "--parallel", "1"))
		b.Cleanup(func() { s.kill(name) })
	}
	return s
}

func (s stage) check(err error) {
	if err != nil {
		s.b.Fatal(err)
	}
}

// run returns the seconds that a whole run took, and its steps.
func (s stage) run(flags string) (seconds float64, steps int) {
	began := time.Now()
	s.check(s.sh(`muster run --json ` + flags + ` "Mend the notes" > "$WORK/run.json"`))
	seconds = time.Since(began).Seconds()
	var view run.View
	s.check(json.Unmarshal([]byte(s.await("run.json")), &view))
	return seconds, len(view.Steps)
}

func (s stage) await(file string) string {
	for began := time.Now(); time.Since(began) < 2*time.Minute; time.Sleep(20 * time.Millisecond) {
		if content, _ := os.ReadFile(filepath.Join(s.env.WorkDir, file)); len(content) > 0 {
			return strings.TrimSpace(string(content))
		}
	}
	s.b.Fatalf("nothing wrote %s", file)
	return ""
}

// BenchmarkFourWorkers times whole runs of 40 tasks, whose authors sleep for 5 s, on workers with one slot each.
func BenchmarkFourWorkers(b *testing.B) {
	split := result.Result{Summary: "40 parts"}
	for i := range 40 {
		id := fmt.Sprint("t", i)
		split.Tasks = append(split.Tasks, result.Task{ID: id, Title: id, Writes: []string{"src/" + id}, Criteria: []result.Criterion{{Text: "it serves FR-1"}}})
	}
	tasks, _ := json.Marshal(split)
	replies := map[string]string{"split.1.json": string(tasks), "build:developer.1.sh": "sleep 5; echo made > src/$MUSTER_TASK"}
	server := newServer(b)
	for b.Loop() {
		four, _ := newStage(b, server, 4, replies).run(project + " --parallel 8")
		one, _ := newStage(b, server, 1, replies).run(project + " --parallel 8")
		b.ReportMetric(one, "s-on-one")
		b.ReportMetric(four, "s-on-four")
		b.ReportMetric(one/four, "x-faster")
	}
}

// BenchmarkTakeover times from the kill of one of three workers to the next agent's start.
func BenchmarkTakeover(b *testing.B) {
	server, worst := newServer(b), 0.0
	for b.Loop() {
		s := newStage(b, server, 3, map[string]string{"build.1.sh": "echo $WORKER > $WORK/victim; sleep 600", "build.2.sh": "echo $WORKER > $WORK/heir; echo mended > src/app.txt"})
		s.check(s.sh("muster run --detach " + fix + " Mend"))
		s.kill(s.await("victim"))
		killed := time.Now()
		s.await("heir")
		worst = max(worst, time.Since(killed).Seconds())
		s.check(s.sh("muster wait"))
	}
	b.ReportMetric(worst, "worst-s")
	b.ReportMetric(worst/20, "x-of-20s")
}

// BenchmarkStep compares the engines on a project whose agents answer at once, one step at a time.
func BenchmarkStep(b *testing.B) {
	server := newServer(b)
	local, shared := newStage(b, server, 0, nil), newStage(b, server, 1, nil)
	var onLocal, onTeam, steps float64
	for b.Loop() {
		seconds, count := local.run(project + " --parallel 1")
		onLocal, steps = onLocal+seconds, steps+float64(count)
		seconds, _ = shared.run(project + " --parallel 1")
		onTeam += seconds
	}
	b.ReportMetric(1000*onLocal/steps, "local-ms/step")
	b.ReportMetric(1000*onTeam/steps, "team-ms/step")
	b.ReportMetric(onTeam/onLocal, "x-of-local")
}
