package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/core/result"
)

// agent answers at once. A task's author first runs $WORK, and every step notes its worktree.
const agent = `
echo "$PWD" >> "$HOME/worktrees"
case $MUSTER_KIND in
build)
	[ -z "$MUSTER_TASK" ] || { wc -c > "$HOME/brief-$MUSTER_TASK"; eval "$WORK"; }
	echo "$MUSTER_STEP" >> "${MUSTER_TASK:-README}.md"
	echo '{"summary": "done"}' ;;
split) cat "$HOME/split.json" ;;
gather) echo '{"summary": "done", "criteria": [{"text": "it works"}]}' ;;
review)
	rulings=
	for id in $(grep -ow 'C[0-9][0-9]*'); do rulings="$rulings${rulings:+,}{\"id\": \"$id\", \"ok\": true, \"evidence\": \"seen\"}"; done
	echo "{\"summary\": \"fine\", \"verdict\": \"approve\", \"criteria\": [$rulings]}" ;;
*) echo '{"summary": "done"}' ;;
esac > "$MUSTER_RESULT"
`

const typo = "Fix the typo in README.md"

var splitRun = []string{"run", "--entry", "maintain", "--type", "refactoring", "--level", "complex", "--risk", "medium", "--autonomy", "auto", "Tidy the parts"}

var scratch string

func TestMain(m *testing.M) {
	m.Run()
	os.RemoveAll(scratch)
}

var binary = sync.OnceValues(func() (path string, err error) {
	if scratch, err = os.MkdirTemp("", "muster-bench-"); err != nil {
		return "", err
	}
	path = filepath.Join(scratch, "muster")
	return path, exec.Command("go", "build", "-o", path, "muster/cmd/muster").Run()
})

type project struct {
	*testing.B
	dir, home, muster string
	env               []string
}

func newProject(b *testing.B, files int) *project {
	muster, err := binary()
	if err != nil {
		b.Fatal(err)
	}
	p := &project{B: b, dir: b.TempDir(), home: b.TempDir(), muster: muster}
	p.env = []string{"HOME=" + p.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	p.write(p.home, ".gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
	p.write(p.home, "agent.sh", agent)
	p.write(p.dir, "README.md", "# Notes\n")
	p.write(p.dir, "muster.yaml", fmt.Sprintf("agent: free\nagents: {free: {command: [sh, %s/agent.sh]}}\nchecks: ['echo $PWD >> $HOME/worktrees']\n", p.home))
	for n := range files {
		p.write(p.dir, fmt.Sprintf("src/%d/%d.txt", n/200, n), fmt.Sprintln(n))
	}
	p.run("sh", "-c", "git init -q -b trunk && git add . && git commit -qm Start")
	return p
}

func (p *project) write(dir, name, content string) {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		p.Fatal(err)
	}
}

func (p *project) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.home, name))
	return string(content)
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// run returns how long a command took, and what it printed.
func (p *project) run(program string, args ...string) (time.Duration, []byte) {
	cmd, began := p.command(program, args...), time.Now()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		p.Fatalf("%s %q: %v\n%s", program, args, err, stderr.String())
	}
	return time.Since(began), out
}

// compare runs two commands in turn, and returns the median time of each.
func compare(times int, first, second func() (time.Duration, []byte)) (a, b time.Duration) {
	var as, bs []time.Duration
	for range times {
		a, _ = first()
		b, _ = second()
		as, bs = append(as, a), append(bs, b)
	}
	slices.Sort(as)
	slices.Sort(bs)
	return as[times/2], bs[times/2]
}

func (p *project) timed(program string, args ...string) func() (time.Duration, []byte) {
	return func() (time.Duration, []byte) { return p.run(program, args...) }
}

// split has the planner return chains of tasks whose authors first run work.
func (p *project) split(chains, length int, work string) {
	var tasks []result.Task
	for n := range chains * length {
		id := fmt.Sprint("t", n)
		task := result.Task{ID: id, Title: "Part " + id, Writes: []string{id + ".md"}, Criteria: []result.Criterion{{Text: id + " works"}}}
		if n >= chains {
			task.Needs = []string{fmt.Sprint("t", n-chains)}
		}
		tasks = append(tasks, task)
	}
	data, _ := json.Marshal(result.Result{Summary: "split", Tasks: tasks})
	p.write(p.home, "split.json", string(data))
	p.env = append(p.env, "WORK="+work)
}

func report(b *testing.B, measured, against time.Duration) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(measured)/float64(against), "ratio")
	b.ReportMetric(measured.Seconds()*1000, "ms")
	b.ReportMetric(against.Seconds()*1000, "ms-against")
}
