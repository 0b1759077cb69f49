package app

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/core/convention"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/workspace"
)

// This file finds or makes the commit that a run starts from.

// Base returns the commit that ref names, or the person's HEAD, and its branch if it has one.
// The commit is empty outside a repository, and in one that has none yet.
func (a *App) Base(ctx context.Context, ref string) (commit, branch string, err error) {
	switch {
	case a.Checkout == nil:
		return "", "", nil
	case ref == "" || ref == "HEAD":
		return a.Checkout.Head(ctx)
	}
	if commit, err = a.Checkout.Resolve(ctx, ref); err != nil {
		return "", "", fail.Invalid("--base %s names no commit in this repository\nsee the branches with: git branch --all", ref)
	}
	return commit, ref, nil
}

// makeBase makes the commit that a run starts from, where that is not one of the person's.
func (a *App) makeBase(ctx context.Context, start *run.Start, request Request, writes bool) (err error) {
	madeByMuster := start.Base == "" || start.Snapshot != "" && request.After == ""
	if start.Base == "" {
		start.Base, err = a.Repo.EmptyCommit(ctx)
	}
	if err == nil && a.Checkout != nil && madeByMuster && (writes || request.wantsEdits()) {
		err = a.wordBase(ctx, start)
	}
	switch {
	case err != nil || a.Checkout == nil || request.Base != "" || request.After != "" || request.Dirty != nil:
		return err
	case !writes:
		return a.snapshot(ctx, start, request)
	}
	if edited, _ := a.Checkout.Dirty(ctx); edited {
		a.Notice("the run does not see your uncommitted edits, and leaves them alone; --dirty starts from them")
	}
	return nil
}

// snapshot moves a run's base onto the person's uncommitted edits, if there are any.
func (a *App) snapshot(ctx context.Context, start *run.Start, request Request) error {
	if request.Base != "" {
		return fail.Invalid("--dirty starts from your uncommitted edits, and --base from a commit\ngive one or the other")
	}
	snapshot, err := a.Checkout.Snapshot(ctx, start.Base)
	if err == nil && snapshot != start.Base {
		start.Base, start.Snapshot = snapshot, snapshot
	}
	return err
}

// wordBase gives a base that muster made, and that the branch will hold, a message in the repository's convention.
func (a *App) wordBase(ctx context.Context, start *run.Start) error {
	parent, err := a.Checkout.Parent(ctx, start.Base)
	if err != nil {
		return err
	}
	made, err := a.Checkout.Log(ctx, parent, start.Base)
	if err != nil {
		return err
	}
	examples := convention.Examples{Request: start.Request, User: a.Checkout.User(ctx)}
	models := []string{start.Request}
	if parent != "" {
		examples.Recent = a.Checkout.Convention(ctx, parent)
		models = append(models, a.Checkout.LastMessage(ctx, parent))
	}
	messages := []string{examples.Word(made[0].Subject, "")}
	// The run has no commit yet, so a hook that wants more is offered the manner of the request, and of the commit before.
	for _, model := range models {
		examples.Accepted = []string{model}
		messages = append(messages, examples.Word(made[0].Subject, ""))
	}
	worded, err := a.Checkout.Reword(ctx, made[0], parent, messages)
	if refusal, ok := errors.AsType[*workspace.HookError](err); ok {
		a.Notice(fmt.Sprintf("the branch begins with a commit, %q, whose message your hook refuses: %s\n"+
			"to have your own there, cancel the run, commit, and start it again", made[0].Subject, text.Line(refusal.Output, 200)))
		return nil
	}
	if start.Base = worded; start.Snapshot != "" {
		start.Snapshot = worded
	}
	return err
}

// checkoutNow returns where the run's first change would start, or nil if the run keeps its base.
func (a *App) checkoutNow(ctx context.Context, r loaded, dirty bool) (*run.StartingPoint, error) {
	if wanted, err := r.WantsCheckout(dirty); !wanted {
		return nil, err
	}
	start, err := run.Start{Request: r.Start.Request, Settings: r.Settings}, error(nil)
	if start.Base, start.BaseRef, err = a.Base(ctx, ""); err == nil && dirty {
		err = a.snapshot(ctx, &start, Request{})
	}
	if err == nil {
		err = a.makeBase(ctx, &start, Request{Dirty: &dirty}, true)
	}
	if err == nil {
		start.Origin, err = r.engine.Origin(ctx, start, start.Base)
	}
	if err != nil {
		return nil, err
	}
	return &run.StartingPoint{BaseRef: start.BaseRef, Base: start.Base, Origin: start.Origin, Snapshot: start.Snapshot}, a.keepCommits(ctx, r.id, nil, start.Origin)
}
