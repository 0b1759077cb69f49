package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// This file acts on all the runs that have not ended: this repository's or, with everywhere, those of each.

// placedRun is a run, and muster in its repository.
type placedRun struct {
	home *App
	id   string
}

// unfinished lists each repository's runs oldest first, so that a run follows the one that it comes after.
// A run that was started since the given time counts even if it has ended.
func (a *App) unfinished(ctx context.Context, everywhere bool, since time.Time) (runs []placedRun, err error) {
	for _, home := range a.hereOrEverywhere(ctx, everywhere) {
		home.Engines.Refresh(ctx)
		ids, err := home.Store.UnfinishedOrSince(since)
		if err != nil && !everywhere {
			return nil, err
		}
		a.leftOut(ctx, home.place(), err)
		for _, id := range slices.Backward(ids) {
			runs = append(runs, placedRun{home, id})
		}
	}
	return runs, nil
}

// ResumeAll carries on, detached, each run whose process has died or that the daily limit no longer stops, and returns those.
// One that fails does not stop the others.
func (a *App) ResumeAll(ctx context.Context, everywhere bool, options Options) (resumed []run.Listed, err error) {
	if err := errors.Join(a.OutsideStep(), options.Pins.Validate()); err != nil {
		return nil, err
	}
	runs, failures := a.unfinished(ctx, everywhere, time.Now())
	var left []string
	for _, r := range runs {
		view, did, err := r.home.resumeIfDead(ctx, r.id, options)
		switch {
		case ctx.Err() != nil:
			return resumed, ctx.Err()
		case err != nil:
			failures = errors.Join(failures, at("run "+r.id, err))
		case did:
			resumed = append(resumed, r.home.withRepository(view))
		default:
			left = append(left, r.id)
		}
	}
	if len(left) > 0 && options != (Options{}) {
		a.Notice("the flags do not reach runs that are live or wait for you: " + text.List(left, 20) + "\ngive them to each with: muster resume RUN FLAGS")
	}
	return resumed, failures
}

func (a *App) resumeIfDead(ctx context.Context, id string, options Options) (view run.View, did bool, err error) {
	// A call that overlaps this one finds the run taken up.
	lock, err := a.awaitLock(ctx, id+"-resuming", "waiting for another process that is resuming run "+id)
	if err != nil {
		return view, false, err
	}
	defer lock.Release()
	r, err := a.load(ctx, id)
	if err != nil {
		return view, false, err
	}
	// A team's run needs a process here only to be released.
	needsProcess := r.Status(true) == run.Running && (r.engine.RunsHere() || r.HeldBack())
	mayGoOn := r.AsksForDailyBudget() && a.Limits.Usage().OverBudget() == nil
	if !needsProcess && !mayGoOn || r.engine.Busy(ctx, r.State) {
		return view, false, nil
	}
	if busy, err := a.Resume(ctx, id, options); busy {
		return view, false, nil
	} else if err != nil {
		return view, false, err
	}
	view, err = a.Detach(ctx, id)
	return view, true, err
}

// WaitAll returns the runs that had not ended, and any that are started meanwhile, once none of them can move without the person.
// If ctx ends first, it returns them as they stand, and ctx's error.
func (a *App) WaitAll(ctx context.Context, everywhere bool) ([]run.Listed, error) {
	lasting, began := context.WithoutCancel(ctx), time.Now()
	var watched []placedRun
	for {
		unfinished, err := a.unfinished(lasting, everywhere, began)
		if err != nil {
			return nil, err
		}
		watched = append(watched, lists.Without(unfinished, watched...)...)
		// One run may start another, or be answered, so only a round that waits for nothing is the last.
		runs, moving := []run.Listed{}, false
		for _, r := range watched {
			view, moves, err := r.home.mayMove(lasting, r.id)
			if moves && ctx.Err() == nil {
				a.Notice("waiting for " + text.Count(len(watched), "unfinished run"))
				if view, err = r.home.Wait(ctx, r.id); ctx.Err() != nil {
					view, moves, err = r.home.mayMove(lasting, r.id)
				}
			}
			if err != nil {
				return nil, at("run "+r.id, err)
			}
			runs, moving = append(runs, r.home.withRepository(view)), moving || moves
		}
		if !moving {
			return runs, nil
		} else if ctx.Err() != nil {
			return runs, ctx.Err()
		}
	}
}

// mayMove returns a run, and whether it will go on by itself. One that is held back by a run that will not, will not either.
func (a *App) mayMove(ctx context.Context, id string) (run.View, bool, error) {
	state, owned, err := a.State(ctx, id)
	if err != nil {
		return run.View{}, false, err
	}
	view := state.View(owned)
	if view.Status != run.Running || !state.HeldBack() {
		return view, view.Status == run.Running, nil
	}
	leader, _, err := a.State(ctx, view.After)
	return view, err == nil && leader.End != nil, err
}
