package step

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/suite"
	"muster/internal/core/triage"
	"muster/internal/work/check"
	"muster/internal/work/detect"
	"muster/internal/work/workspace"
)

// This file compares a change with the code as it was.

// explain finds out about a pass's failures: which the base has too, and which are gone in a second new room.
func (t *try) explain(ctx context.Context, base string, commands []string, results []check.Result) ([]check.Result, error) {
	if err := t.compare(ctx, base, commands, results); err != nil {
		return nil, err
	}
	doubtful := slices.DeleteFunc(slices.Clone(results), func(ran check.Result) bool { return !ran.Blocks(t.job.Excused) || ran.BrokenEnvironment() })
	if len(doubtful) == 0 {
		return results, nil
	}
	fmt.Fprintln(t.log, "Once more, in a new room:")
	again := commands
	if !doubtful[0].SetUp {
		again = t.leadingTo(ctx, commands, doubtful)
	}
	second, err := t.runFairPass(ctx, pass{commit: t.outcome.Commit, checks: again})
	if t.holdsPass = len(again) == len(commands); err == nil {
		err = t.compare(ctx, base, commands, second)
	}
	if err != nil || doubtful[0].SetUp {
		return second, err
	}
	for i, first := range results {
		switch ran, ok := find(second, first.Run); {
		case !ok || !first.Blocks(t.job.Excused):
		case ran.Passed():
			results[i].CheckResult = run.CheckResult{Run: first.Run, Status: run.CheckFlaky, Output: first.Output, Seconds: ran.Seconds}
		case !ran.Blocks(nil):
			results[i] = ran
		}
	}
	return results, nil
}

func find(results []check.Result, command string) (check.Result, bool) {
	if i := slices.IndexFunc(results, func(ran check.Result) bool { return ran.Run == command }); i >= 0 {
		return results[i], true
	}
	return check.Result{}, false
}

// leadingTo returns the wanted checks, with those before them that may build something.
func (t *try) leadingTo(ctx context.Context, commands []string, wanted []check.Result) (needed []string) {
	for _, command := range slices.Backward(commands) {
		if _, ok := find(wanted, command); ok || len(needed) > 0 && !t.onlyLints(ctx, command) {
			needed = slices.Insert(needed, 0, command)
		}
	}
	return needed
}

func (t *try) onlyLints(ctx context.Context, command string) bool {
	files, err := t.list(ctx, t.outcome.Commit)
	return err == nil && detect.OnlyLints(files, command)
}

// compare notes, in each failed result, how the same command does on the base.
func (t *try) compare(ctx context.Context, base string, commands []string, results []check.Result) error {
	failed := slices.DeleteFunc(slices.Clone(results), check.Result.Passed)
	if len(failed) == 0 {
		return nil
	}
	files, err := t.list(ctx, t.outcome.Commit)
	if err != nil {
		return err
	}
	before, err := t.onBase(ctx, base, t.leadingTo(ctx, commands, failed))
	for i, ran := range results {
		if ran.Passed() {
			continue
		}
		results[i].MoreToRun = ran.OnlyTests && !ranToEnd(files, ran)
		old, ok := find(before, ran.Run)
		if !ok {
			continue
		}
		results[i].CompareWith(old)
		// Linters change with the toolchain. Nobody chose one that muster found, so it must not make the repository unusable.
		detected := slices.ContainsFunc(t.job.Settings.Checks, func(c settings.Check) bool { return c.Detected && c.Run == ran.Run })
		if detected && results[i].NoWorseThan(old, t.changed) && detect.OnlyLints(files, ran.Run) {
			results[i].Status = run.CheckSkipped
		}
	}
	return err
}

// ranToEnd reports whether a suite that failed had nothing left to run. Its output does not always show fail-fast.
func ranToEnd(files fs.FS, ran check.Result) bool {
	return !suite.StopsEarly(ran.Run) && detect.RanToEnd(files, ran.Run, ran.Finished) &&
		!slices.ContainsFunc(detect.Scripts(files, ran.Run), func(script string) bool {
			content, _ := fs.ReadFile(files, script)
			return suite.Bails(string(content))
		})
}

// onBase runs those of the commands that the base has. Its files do not change, so no retry pays for that again.
func (t *try) onBase(ctx context.Context, base string, commands []string) ([]check.Result, error) {
	// A check that the run's own work brought does not exist on the base.
	if slices.ContainsFunc(t.job.Settings.Checks, func(c settings.Check) bool { return c.Detected }) {
		files, err := t.list(ctx, base)
		if err != nil {
			return nil, err
		}
		had := settings.Commands(t.detect(files).Checks)
		if commands = slices.DeleteFunc(commands, func(command string) bool { return !slices.Contains(had, command) }); len(had) == 0 {
			return nil, nil
		}
	}
	key := fmt.Sprint(base, settings.Commands(t.job.Settings.Setup), commands, t.changed)
	if known, ok := t.baselines.Load(key); ok {
		return known.([]check.Result), nil
	}
	fmt.Fprintln(t.log, "On the base:")
	t.holdsPass = false
	results, err := t.runPass(ctx, pass{commit: base, checks: commands})
	// The person may mend a broken environment while the run goes on.
	if err == nil && !slices.ContainsFunc(results, func(ran check.Result) bool { return !ran.Passed() && !ran.OnlyTests }) {
		t.baselines.Store(key, results)
	}
	return results, err
}

// tryWithoutFix runs a bug fix's new tests on the code as it was, to see whether they would have caught the bug.
func (t *try) tryWithoutFix(ctx context.Context, diff workspace.Diff) error {
	entry, suites := t.job.Assessment.Entry, t.suites(ctx, t.outcome.Checks)
	if entry != triage.FixBug && entry != triage.Debug || len(diff.Tests) == 0 || len(diff.Tests) == len(diff.Files) || len(suites) == 0 {
		return nil
	}
	var tests []string
	for _, file := range diff.Tests {
		tests = append(tests, literal(file))
	}
	fmt.Fprintln(t.log, "The new tests, without the fix:")
	setUp, err := t.enter(ctx, t.job.Git.Since, func(room *place) error {
		_, err := room.tree.Overlay(ctx, t.outcome.Commit, tests)
		return err
	})
	if err != nil || failure(setUp) != nil {
		return err
	}
	switch failed, err := t.firstNewFailure(ctx, suites); {
	case err != nil || failed != nil && failed.TimedOut:
		return err
	case failed != nil:
		t.outcome.WithoutFix = run.BugCaught
	default:
		t.outcome.WithoutFix = run.BugNotCaught
	}
	return nil
}

// suites returns the checks whose failure would be news, and that are more than linters.
func (t *try) suites(ctx context.Context, checks []run.CheckResult) (suites []run.CheckResult) {
	for _, c := range checks {
		if c.Criterion == "" && (c.Passed() || c.OnlyOldFailures()) && !t.onlyLints(ctx, c.Run) {
			suites = append(suites, c)
		}
	}
	return suites
}

// firstNewFailure runs checks again in the room, up to one that fails as it did not before.
func (t *try) firstNewFailure(ctx context.Context, before []run.CheckResult) (*check.Result, error) {
	for _, was := range before {
		runner, err := t.nextInRoom(ctx)
		if err != nil {
			return nil, err
		}
		ran, err := runner.Once(ctx, was.Run)
		if err != nil {
			return nil, err
		}
		ran.CompareWith(check.Result{CheckResult: was})
		if !ran.Passed() && !ran.OnlyOldFailures() {
			return &ran, nil
		}
	}
	return nil, nil
}
