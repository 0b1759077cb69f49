package step

import (
	"context"
	"fmt"
	"io"

	"muster/internal/core/run"
	"muster/internal/work/proc"
	"muster/internal/work/workspace"
)

// Exec runs the person's command on job's commit as a judge could, in a worktree that is set up and then thrown away.
// The command has muster's streams, and set-up's output goes to log. It returns the command's exit code.
func (x *Executor) Exec(ctx context.Context, job run.Job, args []string, log io.Writer, notice func(string)) (code int, err error) {
	t := &try{Executor: x, job: job, log: log}
	defer t.passNoticesOn(ctx, notice)
	defer t.tree.release()
	if t.tree, err = t.lease(ctx, workspace.Want{Commit: job.Git.Commit, Throwaway: true}); err != nil {
		return 0, err
	}
	t.notice(t.tree.Notices()...)
	t.passNoticesOn(ctx, notice)
	results, err := t.setUp(ctx, &t.tree, true)
	if err != nil {
		return 0, err
	}
	if setUpFailed(results) {
		failed := results[len(results)-1]
		return 0, fmt.Errorf("the set-up `%s` fails on %s, so the command was not run:\n%s\nsee whether it fails on your own commit too: muster checks; or mend the branch: muster open %s",
			x.masker(ctx).Mask(failed.Run), job.Git.Branch, failed.Gist(), job.Run)
	}
	return proc.Attach(ctx, args, t.tree.Dir, t.tree.env, t.tree.confine)
}
