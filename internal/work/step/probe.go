package step

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/work/check"
	"muster/internal/work/detect"
	"muster/internal/work/proc"
	"muster/internal/work/workspace"
)

// probe finds out which of the changed files the checks read. It corrupts
// some in a clean room, so that they cannot parse, and sees whether a check minds.
func (t *try) probe(ctx context.Context) error {
	git, change := t.job.Git, t.job.Context.Change
	t.outcome.Commit, t.changed = cmp.Or(git.Commit, git.Onto), change.Files
	files, err := t.Repo.List(ctx, t.outcome.Commit)
	if err != nil {
		return err
	}
	p, search := &prober{try: t, suites: testSuites(files, t.job.Context.Checks)}, check.NewSearch(change.Sources)
	var suiteTime time.Duration
	for _, c := range p.suites {
		suiteTime += time.Duration(c.Seconds * float64(time.Second))
	}
	// The first probe is not cut short, since a check that reads nothing takes all of its time to show it.
	began, probing := time.Now(), ctx
	for first := true; len(search.Next()) > 0; first = false {
		failed, err := p.probe(probing, search.Next())
		if ctx.Err() == nil && (probing.Err() != nil || errors.Is(err, errUndecided)) {
			break
		}
		if err != nil {
			return err
		}
		search.Learn(failed)
		if first {
			var cancel context.CancelFunc
			probing, cancel = context.WithDeadline(ctx, began.Add(check.ProbeTime(suiteTime, p.setUpTime)))
			defer cancel()
		}
	}
	t.outcome = run.Outcome{Step: t.outcome.Step, Try: t.outcome.Try, Reach: new(search.Reach())}
	return nil
}

// errUndecided says that the checks fail, or hang, for a reason that has nothing to do with the corrupted files.
var errUndecided = errors.New("the probe shows nothing")

type prober struct {
	*try
	suites []run.CheckResult
	// setUpTime is how long a room last took to get ready.
	setUpTime time.Duration
	// passesUncorrupted is set once the checks have passed under the probe's conditions with no file corrupted.
	passesUncorrupted bool
}

// probe returns the command that fails because the files are corrupted, if one does.
func (p *prober) probe(ctx context.Context, files []string) (*check.Result, error) {
	if len(p.suites) == 0 {
		return nil, nil
	}
	fmt.Fprintln(p.log, "With text that cannot parse in:", text.List(files, 20))
	failed, err := p.runWith(ctx, files)
	switch {
	case err != nil || failed == nil:
		return nil, err
	case failed.TimedOut:
		return nil, errUndecided
	case p.passesUncorrupted || failed.Blames(files):
		return failed, nil
	}
	fmt.Fprintln(p.log, "That names none of them. With no file spoilt:")
	if anyway, err := p.runWith(ctx, nil); err != nil || anyway != nil {
		return nil, cmp.Or(err, errUndecided)
	}
	p.passesUncorrupted = true
	return failed, nil
}

func (p *prober) runWith(ctx context.Context, corrupted []string) (*check.Result, error) {
	began := time.Now()
	setUp, err := p.setUpNewRoom(ctx, p.outcome.Commit, func() error { return corrupt(ctx, &p.room, corrupted) })
	if p.setUpTime = time.Since(began); err != nil {
		return nil, err
	}
	// A set-up that compiles the files reads them as surely as a check.
	if setUpFailed(setUp) {
		return &setUp[len(setUp)-1], nil
	}
	if err := p.silenceLinters(ctx); err != nil {
		return nil, err
	}
	return p.firstNewFailure(ctx, p.suites)
}

func corrupt(ctx context.Context, room *worktree, files []string) error {
	for _, file := range files {
		content, _ := readStart(filepath.Join(room.Dir, file))
		if err := os.WriteFile(filepath.Join(room.Dir, file), check.Unparsable(content), 0o600); err != nil {
			return err
		}
	}
	// Otherwise a check that only asks for a clean `git status` would seem to read the files.
	return room.AssumeUnchanged(ctx, files)
}

//go:embed silent.py
var silentModule []byte

// silenceLinters makes the known linters pass, so that a script which lints and then tests gets as far as the tests.
func (t *try) silenceLinters(ctx context.Context) error {
	const pass = "#!/bin/sh\n"
	untracked, err := t.room.Untracked(ctx)
	if err != nil {
		return err
	}
	bin, err := os.MkdirTemp(t.room.Tmp, "bin")
	if err != nil {
		return err
	}
	t.room.env = append(t.room.env, "PATH="+bin+string(filepath.ListSeparator)+proc.Getenv(t.room.env, "PATH"),
		strings.TrimSuffix("PYTHONPATH="+bin+":"+proc.Getenv(t.room.env, "PYTHONPATH"), ":"))
	// A link among the dependencies may lead out of the room.
	room, err := os.OpenRoot(t.room.Dir)
	if err != nil {
		return err
	}
	defer room.Close()
	folders := slices.DeleteFunc(untracked, func(path string) bool { return !detect.IsDependencyFolder(os.DirFS(t.room.Dir), path) })
	for _, linter := range detect.Linters {
		err = errors.Join(err, os.WriteFile(filepath.Join(bin, linter), []byte(pass), 0o700), os.WriteFile(filepath.Join(bin, linter+".py"), silentModule, 0o600))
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

// tryWithoutFix runs a bug fix's new tests on the code as it was, to see whether they would have caught the bug.
func (t *try) tryWithoutFix(ctx context.Context, diff workspace.Diff) error {
	entry := t.job.Assessment.Entry
	if entry != triage.FixBug && entry != triage.Debug || len(diff.Tests) == 0 || len(diff.Tests) == len(diff.Files) {
		return nil
	}
	files, err := t.Repo.List(ctx, t.outcome.Commit)
	if err != nil {
		return err
	}
	suites := testSuites(files, t.outcome.Checks)
	if len(suites) == 0 {
		return nil
	}
	tests := lists.Map(diff.Tests, text.EscapeGlob)
	fmt.Fprintln(t.log, "The new tests, without the fix:")
	setUp, err := t.setUpNewRoom(ctx, t.job.Git.Since, func() error {
		if _, err := t.room.Overlay(ctx, t.outcome.Commit, tests); err != nil {
			return err
		}
		return t.room.Stage(ctx, diff.Tests) // Otherwise `git diff --exit-code` would seem to catch the bug.
	})
	if err != nil || setUpFailed(setUp) {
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

// firstNewFailure runs checks again in the room, up to one that fails as it did not before.
func (t *try) firstNewFailure(ctx context.Context, before []run.CheckResult) (*check.Result, error) {
	for _, was := range before {
		ran, err := t.runCheck(ctx, was.Run)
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
