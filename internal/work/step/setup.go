package step

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/triage"
	"muster/internal/work/check"
	"muster/internal/work/deps"
)

// prepare makes the worktree ready for the agent.
func (t *try) prepare(ctx context.Context, commit string) error {
	job := t.job
	if t.needsSetUp() {
		failed, err := t.setUpWorktree(ctx, commit)
		if err != nil {
			return err
		}
		// An author may be there to mend it, so a second try goes ahead.
		if failed != nil && job.Git.Work == "" && job.Try == 1 && job.Step.Kind == result.Build && !slices.Contains(job.Excused, failed.Run) {
			failed.FailsOnBase = true
			return environmentError{*failed}
		}
		if job.Step.Kind == result.Build && failed == nil {
			t.prepareRoom(ctx)
		}
	}
	files := map[string]string{}
	for _, document := range job.Context.Documents {
		ownDraft := document.Path == job.Stage.Output && job.Git.Work != ""
		if strings.HasPrefix(document.Path, plan.StoreOnly+"/") && !ownDraft {
			files[document.Path] = document.Text
		}
	}
	return t.write(files)
}

// environmentError is a set-up that failed before anyone had changed anything.
type environmentError struct{ run.CheckResult }

func (e environmentError) Error() string {
	return fmt.Sprintf("The set-up `%s` fails before any change is made:\n%s", e.Run, e.Gist())
}

// needsSetUp reports whether the step's agent may want to build or test. Prose needs neither.
func (t *try) needsSetUp() bool {
	job := t.job
	if change := job.Context.Change; change != nil {
		return job.Stage.Checked && slices.ContainsFunc(change.Files, func(file string) bool { return !triage.IsProse(file) })
	}
	return job.Step.Kind == result.Build && job.Step.Role != "writer"
}

// ready makes the try's worktree fit to run a hook or a step of the person's own. If set-up fails, they fail in their own words.
func (t *try) ready(ctx context.Context, commit string) error {
	if err := t.at(ctx, commit); err != nil || t.prepared {
		return err
	}
	if err := t.tellChanged(&t.place); err != nil {
		return err
	}
	failed, err := t.setUpWorktree(ctx, commit)
	t.prepared = err == nil && failed == nil
	return err
}

// setUpWorktree makes an agent's worktree ready to build, with as little work as will do. It returns the command that failed, if one did.
func (t *try) setUpWorktree(ctx context.Context, commit string) (*run.CheckResult, error) {
	began := time.Now()
	in, err := t.install(ctx, &t.place, commit)
	if err != nil || in.idle() || t.tree.Stamp() == in.key {
		return nil, err
	}
	defer t.spentOnSetUp(began)
	t.tree.SetStamp("")
	if err := in.lend(ctx, deps.Agent); err != nil {
		return nil, err
	}
	var failed *run.CheckResult
	if !in.complete() {
		ran, err := in.run(ctx)
		if err == nil && failure(ran) != nil {
			ran, err = in.run(ctx) // Downloads do fail once.
		}
		if err != nil {
			return nil, err
		}
		failed = failure(ran)
	}
	leftovers, err := t.tree.Edited(ctx)
	if err != nil {
		return nil, err
	}
	// What git does not ignore goes when the worktree is reused, and services end with the lease.
	lasts := len(leftovers) == 0 && !t.services.Running()
	if failed == nil && lasts {
		t.tree.SetStamp(in.key)
	}
	// Once an agent has been here, nobody can say what set-up made. Compiling ahead is left to the room, so that the agent can start.
	if failed == nil && t.job.Git.Work == "" && t.job.Try == 1 && len(in.Warm) == 0 {
		in.keep(ctx, !lasts || t.tree.ChangedAround())
	}
	t.outcome.SetUp.Reused = in.lent
	return failed, t.tree.Disown(leftovers)
}

func (t *try) spentOnSetUp(since time.Time) { t.outcome.SetUp.Seconds += time.Since(since).Seconds() }

// failure returns the set-up command that failed, which is the last to have run, or nil.
func failure(ran []check.Result) *run.CheckResult {
	if len(ran) == 0 || ran[len(ran)-1].Passed() {
		return nil
	}
	return &ran[len(ran)-1].CheckResult
}
