package app

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/work/proc"
	"muster/internal/work/sandbox"
)

// execPool follows a run's id in the name of an Exec's pool. Each has its own, so that neither it nor the run waits for the other.
const execPool = "-exec-"

// Exec runs a command on the run's branch, on this machine and with this process's streams, and returns its exit code.
// It changes nothing of the run. Set-up's output goes to log.
func (a *App) Exec(ctx context.Context, id string, args []string, log io.Writer) (int, error) {
	r, err := a.load(ctx, id)
	switch {
	case err != nil:
		return 0, err
	case !r.HasBranch() && r.End == nil:
		return 0, fail.Invalid("run %s has no branch yet\nsee where it stands: muster status %[1]s", r.id)
	case !r.HasBranch():
		return 0, fail.Invalid("run %s has no branch to try\nsee what it did: muster report %[1]s", r.id)
	}
	branch, err := a.ReadBranch(ctx, r.State)
	if err != nil {
		return 0, err
	}
	if err := sandbox.Check(r.Settings.Sandbox); err != nil {
		return 0, err
	}
	if _, err := proc.Confined(); err != nil && r.Settings.Sandbox != settings.NoSandbox {
		a.Notice("the command is not kept out of your checkout: " + err.Error())
	}
	executor := a.Executor(r.id + execPool + strings.ToLower(rand.Text()[:6]))
	defer func() {
		if err := executor.Tidy(context.WithoutCancel(ctx)); err != nil {
			a.Notice(fmt.Sprintf("the worktree is left: %v\nfree it with: muster clean %s", err, r.id))
		}
	}()
	return executor.Exec(ctx, run.Job{
		Run: r.id, Step: plan.Step{ID: "exec", Kind: result.Command}, Settings: r.Settings,
		Git: run.Commits{Base: r.Base, Head: r.Head, Snapshot: r.Start.Snapshot, Branch: r.Start.Branch, Commit: r.BranchCommit(branch)},
	}, args, log, a.Notice)
}
