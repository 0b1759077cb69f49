package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/check"
	"muster/internal/detect"
	"muster/internal/run"
	"muster/internal/text"
)

// probe finds out which of the changed files the checks read. It spoils
// some in a clean room, so that they cannot parse, and sees whether a check minds.
func (t *try) probe(ctx context.Context) error {
	git, change := t.job.Git, t.job.Context.Change
	t.outcome.Commit, t.changed = cmp.Or(git.Commit, git.Onto), change.Files
	suites, search := t.suites(ctx, t.job.Context.Checks), check.NewSearch(change.Sources)
	var suiteTime time.Duration
	for _, c := range suites {
		suiteTime += time.Duration(c.Seconds * float64(time.Second))
	}
	// The first probe is not cut short, since a check that reads nothing takes all of its time to show it.
	began, probing := time.Now(), ctx
	for first := true; len(search.Next()) > 0; first = false {
		failed, entering, err := t.probeFiles(probing, search.Next(), suites)
		if ctx.Err() == nil && (probing.Err() != nil || failed != nil && failed.TimedOut) {
			break
		}
		if err != nil {
			return err
		}
		search.Learn(failed)
		if first {
			var cancel context.CancelFunc
			probing, cancel = context.WithDeadline(ctx, began.Add(check.ProbeTime(suiteTime, entering)))
			defer cancel()
		}
	}
	t.outcome = run.Outcome{Step: t.outcome.Step, Try: t.outcome.Try, Reach: new(search.Reach())}
	return nil
}

// probeFiles returns the command that fails once the files are spoilt, if one does, and how long the room took to get ready.
func (t *try) probeFiles(ctx context.Context, files []string, suites []run.CheckResult) (failed *check.Result, entering time.Duration, err error) {
	if len(suites) == 0 {
		return nil, 0, nil
	}
	fmt.Fprintln(t.log, "With text that cannot parse in:", text.List(files, 20))
	began := time.Now()
	setUp, err := t.enter(ctx, t.outcome.Commit, func(room *place) error { return spoil(room, files) })
	if entering = time.Since(began); err != nil {
		return nil, entering, err
	}
	// A set-up that compiles the files reads them as surely as a check.
	if failure(setUp) != nil {
		return &setUp[len(setUp)-1], entering, nil
	}
	if err := t.silenceLinters(ctx); err != nil {
		return nil, entering, err
	}
	failed, err = t.firstNewFailure(ctx, suites)
	return failed, entering, err
}

func spoil(room *place, files []string) error {
	for _, file := range files {
		content, _ := readStart(filepath.Join(room.tree.Dir, file))
		if err := os.WriteFile(filepath.Join(room.tree.Dir, file), check.Unparsable(content), 0o600); err != nil {
			return err
		}
	}
	return room.tree.Disown(files)
}

// silenceLinters makes the known linters pass, so that a script which lints and then tests gets as far as the tests.
func (t *try) silenceLinters(ctx context.Context) error {
	const pass = "#!/bin/sh\n"
	untracked, err := t.room.tree.Untracked(ctx)
	if err != nil {
		return err
	}
	bin, err := os.MkdirTemp(t.room.tree.Tmp, "bin")
	if err != nil {
		return err
	}
	t.room.env = append(t.room.env, "PATH="+bin+string(filepath.ListSeparator)+searchPath(t.room.env))
	// A link among the dependencies may lead out of the room.
	room, err := os.OpenRoot(t.room.tree.Dir)
	if err != nil {
		return err
	}
	defer room.Close()
	folders := slices.DeleteFunc(untracked, func(path string) bool { return !t.isDependencyFolder(&t.room, path) })
	for _, linter := range detect.Linters {
		err = errors.Join(err, os.WriteFile(filepath.Join(bin, linter), []byte(pass), 0o700))
		for _, folder := range folders {
			for _, program := range []string{path.Join(folder, ".bin", linter), path.Join(folder, "bin", linter)} {
				if room.Remove(program) == nil {
					err = errors.Join(err, room.WriteFile(program, []byte(pass), fs.ModePerm))
				}
			}
		}
	}
	return err
}
