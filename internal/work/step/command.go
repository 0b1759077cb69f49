package step

import (
	"cmp"
	"context"
	"fmt"

	"muster/internal/core/fail"
	"muster/internal/core/run"
)

// runOwnCommand runs a step of the user's own, in the worktree where agents can see what it makes. It may not be safe to repeat, so a failure is for the person.
func (t *try) runOwnCommand(ctx context.Context) error {
	commit := cmp.Or(t.job.Git.Commit, t.job.Git.Onto)
	diff, err := t.Repo.Change(ctx, t.job.Git.Base, commit)
	if err != nil {
		return err
	}
	t.changed = diff.Files
	if err := t.checkOut(ctx, commit); err != nil {
		return err
	}
	if err := t.prepareForCommand(ctx); err != nil {
		return err
	}
	runner := t.runner(&t.tree)
	runner.Timeout, runner.TimeoutSetting = t.job.Settings.Timeouts.Step, "timeouts.step"
	ran, err := runner.Once(ctx, cmp.Or(t.job.Step.Objective, t.job.Stage.Command))
	switch {
	case err != nil:
		return err
	case ran.Status != run.CheckFailed:
		return t.keepProducts(ctx, ran.Run)
	case ran.TimedOut:
		return fail.New(fail.Timeout, "`%s` ran out of time:\n%s", ran.Run, ran.Output)
	}
	return fmt.Errorf("`%s` failed:\n%s", ran.Run, ran.Output)
}
