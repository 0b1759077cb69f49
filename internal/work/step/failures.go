package step

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"muster/internal/core/settings"
	"muster/internal/work/check"
)

// classifyFailures finds out which of the failures among results the base has too, and which are gone in a second new room.
func (t *try) classifyFailures(ctx context.Context, base string, commands []string, results []check.Result) ([]check.Result, error) {
	if !slices.ContainsFunc(results, func(ran check.Result) bool { return !ran.Passed() }) {
		return results, nil
	}
	files, err := t.Repo.List(ctx, t.outcome.Commit)
	if err != nil {
		return nil, err
	}
	if err := t.compareWithBase(ctx, files, base, commands, results); err != nil {
		return nil, err
	}
	maybeFlaky := slices.DeleteFunc(slices.Clone(results), func(ran check.Result) bool { return !ran.Blocks(t.job.Excused) || ran.BrokenEnvironment() })
	if len(maybeFlaky) == 0 {
		return results, nil
	}
	fmt.Fprintln(t.log, "Once more, in a new room:")
	again := commands
	if !setUpFailed(maybeFlaky) {
		again = withPrerequisites(files, commands, maybeFlaky)
	}
	second, err := t.runForVerdict(ctx, again)
	if t.room.ranAllChecks = len(again) == len(commands); err == nil {
		err = t.compareWithBase(ctx, files, base, commands, second)
	}
	if err != nil || setUpFailed(maybeFlaky) {
		return second, err
	}
	markFlaky(results, second, t.job.Excused)
	return results, nil
}

// compareWithBase runs the commands that failed on the base too, and notes in results how they do there.
func (t *try) compareWithBase(ctx context.Context, files fs.FS, base string, commands []string, results []check.Result) error {
	failed := slices.DeleteFunc(slices.Clone(results), check.Result.Passed)
	if len(failed) == 0 {
		return nil
	}
	onBase, err := t.runOnBase(ctx, base, withPrerequisites(files, commands, failed))
	markOldFailures(results, onBase, files, t.job.Settings.Checks, t.changed)
	return err
}

// runOnBase runs those of the commands that the base has. Its files do not change, so the results are cached for the run.
func (t *try) runOnBase(ctx context.Context, base string, commands []string) ([]check.Result, error) {
	// A check that the run's own work brought does not exist on the base.
	if slices.ContainsFunc(t.job.Settings.Checks, func(c settings.Check) bool { return c.Detected }) {
		files, err := t.Repo.List(ctx, base)
		if err != nil {
			return nil, err
		}
		had := settings.Commands(t.detect(files).Checks)
		if commands = slices.DeleteFunc(commands, func(command string) bool { return !slices.Contains(had, command) }); len(had) == 0 {
			return nil, nil
		}
	}
	key := fmt.Sprint(base, settings.Commands(t.job.Settings.Setup), commands, t.changed)
	if known, ok := t.baseResults.Load(key); ok {
		return known.([]check.Result), nil
	}
	fmt.Fprintln(t.log, "On the base:")
	results, err := t.runInNewRoom(ctx, base, commands)
	// The person may fix a broken environment while the run goes on.
	if err == nil && !slices.ContainsFunc(results, failedOutsideTests) {
		t.baseResults.Store(key, results)
	}
	return results, err
}
