package step

import (
	"context"
	"io"
	"slices"

	"muster/internal/core/run"
	"muster/internal/core/settings"
)

// TryChecks runs set-up and then every check on a commit, in a clean room and outside any run.
// Every file counts as changed. It stops at a set-up command that fails.
func (x *Executor) TryChecks(ctx context.Context, with settings.Settings, commit string) ([]run.CheckResult, error) {
	t := &try{Executor: x, job: run.Job{Settings: with, Git: run.Commits{Base: commit}}, log: io.Discard}
	defer t.room.release()
	files, err := t.Repo.List(ctx, commit)
	if err != nil {
		return nil, err
	}
	t.changed = files.Files
	setUp, err := t.setUpNewRoom(ctx, commit, nil)
	if err != nil || setUpFailed(setUp) {
		return checkResults(setUp), err
	}
	var early, final []string
	for _, c := range with.Checks {
		if c.Final {
			final = append(final, c.Run)
		} else {
			early = append(early, c.Run)
		}
	}
	results := checkResults(setUp)
	for _, command := range slices.Concat(early, final) {
		ran, err := t.runCheck(ctx, command)
		if err != nil {
			return nil, err
		}
		edited, err := t.room.Edited(ctx)
		if err != nil {
			return nil, err
		}
		ran.Rewrote = slices.DeleteFunc(slices.Clone(edited), func(file string) bool {
			_, tracked := slices.BinarySearch(files.Files, file)
			return !tracked
		})
		// The next command is not to be blamed for these.
		if err := t.room.MarkGenerated(edited); err != nil {
			return nil, err
		}
		results = append(results, ran.CheckResult)
	}
	return results, nil
}
