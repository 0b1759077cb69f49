package step

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/check"
	"muster/internal/run"
	"muster/internal/settings"
	"muster/internal/triage"
	"muster/internal/workspace"
)

// checkCode commits a stage's work, and runs the checks and the criteria's commands on that commit.
func (t *try) checkCode(ctx context.Context) error {
	git := t.job.Git
	diff, err := t.commitWork(ctx, git.Onto, git.Also, git.Work)
	if err != nil || t.outcome.Commit == "" || !t.job.Stage.Checked {
		return err
	}
	// An author who was free to change nothing, and did so, leaves nothing to check.
	if t.job.Stage.Optional && t.outcome.Commit == git.Onto {
		return nil
	}
	if err := t.runChecks(ctx, diff.Files, false); err != nil {
		return err
	}
	if t.outcome.Found == nil {
		t.outcome.Change.Weakened = append(t.outcome.Change.Weakened, check.Redefined(t.job.Settings.Checks, diff.Files)...)
	}
	if t.failed() {
		return t.tryOnBase(ctx)
	}
	if err := t.runCriteria(ctx); err != nil || t.failed() {
		return err
	}
	return t.tryWithoutFix(ctx, diff)
}

// finalChecks runs the checks that wait for the finished branch.
func (t *try) finalChecks(ctx context.Context) error {
	git := t.job.Git
	t.outcome.Commit = cmp.Or(git.Commit, git.Onto)
	diff, err := t.Repo.Change(ctx, git.Since, t.outcome.Commit)
	if err == nil {
		err = t.runChecks(ctx, diff.Files, true)
	}
	if err != nil || !t.failed() {
		return err
	}
	return t.tryOnBase(ctx)
}

func (t *try) failed() bool {
	return slices.ContainsFunc(t.outcome.Checks, func(c run.CheckResult) bool {
		return c.Status == run.CheckFailed && !slices.Contains(t.job.Excused, c.Run)
	})
}

// runChecks runs, on the outcome's commit, the checks that apply to the changed files and have not passed there before.
func (t *try) runChecks(ctx context.Context, changed []string, final bool) error {
	commit := t.outcome.Commit
	if t.job.Settings.Checks == nil {
		if err := t.at(ctx, commit); err != nil {
			return err
		}
		t.detect()
	}
	t.changed = changed
	tree, err := t.Repo.Tree(ctx, commit)
	if err != nil {
		return err
	}
	for _, c := range t.job.Settings.Checks {
		if c.Final != final {
			continue
		}
		ran := run.CheckResult{Run: c.Run, Status: run.CheckPassed, Remembered: true}
		key := passKey(tree, c, changed)
		if applies, why := check.Applies(c, changed); !applies {
			ran = run.CheckResult{Run: c.Run, Status: run.CheckSkipped, Output: why}
		} else if !slices.Contains(t.job.Remembered, key) {
			if ok, err := t.ready(ctx, commit); err != nil || !ok {
				return err
			}
			if ran, err = t.checker().Check(ctx, c.Run); err != nil {
				return err
			}
			ran.Key = key
		}
		t.outcome.Checks = append(t.outcome.Checks, ran)
	}
	return nil
}

// passKey names what a check's verdict depends on.
func passKey(tree string, c settings.Check, changed []string) string {
	input := tree + "\n" + c.Run
	if len(c.Paths) > 0 || strings.Contains(c.Run, changedFiles) {
		input += "\n" + strings.Join(changed, "\n")
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(input)))
}

const changedFiles = "MUSTER_CHANGED_FILES"

// at puts the try's worktree at the commit, unless it is there.
func (t *try) at(ctx context.Context, commit string) error {
	if t.tree != nil && t.holds == commit {
		return nil
	}
	return t.checkOut(ctx, commit, workspace.Keep{})
}

// ready makes the worktree fit to run commands on the commit. A set-up that fails counts as a failed check.
func (t *try) ready(ctx context.Context, commit string) (bool, error) {
	if err := t.at(ctx, commit); err != nil || t.prepared {
		return err == nil, err
	}
	list := filepath.Join(t.tree.Tmp, "changed-files")
	t.env = append(t.env, changedFiles+"="+list)
	var lines strings.Builder
	for _, file := range t.changed {
		lines.WriteString(file + "\n")
	}
	if err := os.WriteFile(list, []byte(lines.String()), 0o600); err != nil {
		return false, err
	}
	failed, err := t.setUp(ctx, commit)
	if failed != nil && commit == t.outcome.Commit {
		t.outcome.Checks = append(t.outcome.Checks, failed.CheckResult)
	}
	t.prepared = err == nil && failed == nil
	return t.prepared, err
}

// tryOnBase finds out which of the failed checks fail without the change too.
func (t *try) tryOnBase(ctx context.Context) error {
	ok, err := t.ready(ctx, t.job.Git.Since)
	if err != nil {
		return err
	}
	checks, setup := check.Detect(os.DirFS(t.tree.Dir))
	configured := slices.DeleteFunc(slices.Concat(t.job.Settings.Checks, t.job.Settings.Setup), func(c settings.Check) bool { return c.Detected })
	for i, failed := range t.outcome.Checks {
		// A check that this run's own work brought did not exist on the base.
		existed := slices.ContainsFunc(slices.Concat(configured, checks, setup), func(c settings.Check) bool { return c.Run == failed.Run })
		if failed.Status != run.CheckFailed || !existed {
			continue
		}
		if !ok {
			t.outcome.Checks[i].FailsOnBase = failed.Key == ""
			continue
		}
		fmt.Fprintln(t.log, "On the base:")
		ran, err := t.checker().Once(ctx, failed.Run)
		if err != nil {
			return err
		}
		t.outcome.Checks[i].FailsOnBase = ran.Status == run.CheckFailed
	}
	return nil
}

// runCriteria runs the commands that decide criteria. What they leave behind goes with the lease.
func (t *try) runCriteria(ctx context.Context) error {
	for _, criterion := range t.job.Context.Criteria {
		if criterion.Check == "" {
			continue
		}
		if ok, err := t.ready(ctx, t.outcome.Commit); err != nil || !ok {
			return err
		}
		ran, err := t.checker().Criterion(ctx, criterion.ID, criterion.Check)
		if err != nil {
			return err
		}
		t.outcome.Checks = append(t.outcome.Checks, ran)
		t.lastCommand = &ran
	}
	return nil
}

// tryWithoutFix runs a bug fix's new tests on the code as it was, to see whether they would have caught the bug.
func (t *try) tryWithoutFix(ctx context.Context, diff workspace.Diff) error {
	entry := t.job.Assessment.Entry
	passed := slices.DeleteFunc(slices.Clone(t.outcome.Checks), func(c run.CheckResult) bool {
		return c.Criterion != "" || c.Status != run.CheckPassed && c.Status != run.CheckFlaky
	})
	if entry != triage.FixBug && entry != triage.Debug || len(diff.Tests) == 0 || len(diff.Tests) == len(diff.Files) || len(passed) == 0 {
		return nil
	}
	if ok, err := t.ready(ctx, t.job.Git.Since); err != nil || !ok {
		return err
	}
	var tests []string
	for _, file := range diff.Tests {
		tests = append(tests, literal(file))
	}
	if _, err := t.tree.Overlay(ctx, t.outcome.Commit, tests); err != nil {
		return err
	}
	fmt.Fprintln(t.log, "The new tests, without the fix:")
	for _, c := range passed {
		ran, err := t.runner().Once(ctx, c.Run)
		if err != nil {
			return err
		}
		if ran.Status == run.CheckFailed {
			t.outcome.WithoutFix = "the new test fails without the fix"
			return nil
		}
	}
	t.outcome.WithoutFix = "the new test passes without the fix too, so it does not catch the bug"
	return nil
}

// command runs a step of the user's own. It may not be safe to repeat, so a failure is for the person.
func (t *try) command(ctx context.Context) error {
	commit := cmp.Or(t.job.Git.Commit, t.job.Git.Onto)
	diff, err := t.Repo.Change(ctx, t.job.Git.Base, commit)
	if err != nil {
		return err
	}
	t.changed = diff.Files
	if _, err := t.ready(ctx, commit); err != nil {
		return err
	}
	runner := t.runner()
	runner.Timeout = t.job.Settings.Timeouts.Step
	ran, err := runner.Once(ctx, cmp.Or(t.job.Step.Objective, t.job.Stage.Command))
	if err == nil && ran.Status == run.CheckFailed {
		err = fmt.Errorf("`%s` failed:\n%s", ran.Run, ran.Output)
	}
	return err
}
