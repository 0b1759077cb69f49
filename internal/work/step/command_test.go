package step

import (
	"os"
	"strings"
	"testing"
	"time"

	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/test/gittest"
	"muster/internal/work/deps"
	"muster/internal/work/workspace"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

// executor returns an Executor for a new repository, and that repository's one commit.
func executor(t *testing.T) (*Executor, string) {
	checkout := gittest.New(t, gittest.Files{"a.txt": "a"})
	repo, err := workspace.Open(t.Context(), checkout.Dir)
	if err != nil {
		t.Fatal(err)
	}
	pool := repo.Pool(gittest.TempDir(t), "r1")
	return &Executor{Repo: repo, Pool: pool, Installed: deps.Store{Dir: t.TempDir()}, Env: os.Environ(), Logs: Logs(t.TempDir())}, checkout.Head()
}

func TestAnOwnCommandThatRunsOutOfTimeNamesItsOwnSetting(t *testing.T) {
	x, head := executor(t)
	job := run.Job{Run: "r1", Try: 1, Step: plan.Step{ID: "deploy", Kind: result.Command, Objective: "sleep 600"}, Git: run.Commits{Base: head, Onto: head}}
	job.Settings.Timeouts.Step = 200 * time.Millisecond
	if fault := x.Do(t.Context(), job).Fault; fault == nil || !fault.TimedOut || !strings.Contains(fault.Message, "raise timeouts.step") {
		t.Errorf("got %+v", fault)
	}
}

func TestChecksRunOnlyAfterASetUpThatPasses(t *testing.T) {
	x, head := executor(t)
	for setUp, want := range map[string]string{"true": "true, echo checked", "false": "false"} {
		results, err := x.TryChecks(t.Context(), settings.Settings{Setup: []settings.Check{{Run: setUp}}, Checks: []settings.Check{{Run: "echo checked"}}}, head, func(string) {})
		var ran []string
		for _, c := range results {
			ran = append(ran, c.Run)
		}
		if got := strings.Join(ran, ", "); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
