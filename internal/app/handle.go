package app

import (
	"cmp"
	"context"
	"errors"
	"time"

	"muster/internal/core/run"
	"muster/internal/engine"
	"muster/internal/store"
)

// handle is one run, with the engine that keeps it.
type handle struct {
	engine engine.Engine
	id     string
}

func (a *App) handle(ctx context.Context, id string) (h handle, err error) {
	if h.id, err = a.Engines.Find(ctx, id); err != nil {
		return h, err
	}
	if err := a.needRepo(ctx); err != nil {
		return h, err
	}
	h.engine, err = a.Engines.Of(ctx, h.id)
	return h, err
}

// owned reports whether anything is driving the run.
func (h handle) owned(ctx context.Context) bool { return h.engine.Owned(ctx, h.id) }

// loaded is a handle, and all that the run's log says.
type loaded struct {
	handle
	*run.State
}

func (a *App) load(ctx context.Context, id string) (r loaded, err error) {
	if r.handle, err = a.handle(ctx, id); err == nil {
		r.State, err = r.engine.Load(ctx, r.id)
	}
	return r, err
}

// loadIdle is load, for a command that puts a run back to work. It refuses one that another process has.
func (a *App) loadIdle(ctx context.Context, id string) (loaded, error) {
	r, err := a.load(ctx, id)
	if err = cmp.Or(a.OutsideStep(), err); err == nil && r.engine.Busy(ctx, r.State) {
		err = engine.Live(id)
	}
	return r, err
}

// command gathers what it needs to know, and returns the events that the core makes of that. It changes nothing.
type command = func(loaded) ([]run.Event, error)

// onBranch makes a command of one that needs to know where the run's branch is.
func (a *App) onBranch(ctx context.Context, ask func(loaded, run.Branch) ([]run.Event, error)) command {
	return func(r loaded) ([]run.Event, error) {
		branch, err := a.branchFacts(ctx, r.State)
		if err != nil {
			return nil, err
		}
		return ask(r, branch)
	}
}

// change stores, all at once, what each command makes of the run as the one before left it, and returns the run.
// If another process has appended meanwhile, it asks the commands again.
func (a *App) change(ctx context.Context, id string, commands ...command) (*run.State, error) {
	for {
		r, err := a.load(ctx, id)
		if err != nil {
			return nil, err
		}
		var all []run.Event
		wasPaused := r.Paused != nil
		for _, ask := range commands {
			events, err := ask(r)
			if err != nil {
				return nil, err
			}
			r.Apply(run.Stamp(events, time.Now(), a.Repo.User(ctx))...)
			all = append(all, events...)
		}
		if len(all) == 0 {
			return r.State, nil
		}
		err = r.engine.Append(ctx, r.State, all)
		if err == nil && wasPaused && r.Paused == nil {
			err = a.Worktrees(r.id).EndHolds(ctx)
		}
		if !errors.Is(err, store.ErrMoved) {
			return r.State, err
		}
	}
}

// shown returns the run as views are to show it, given where its branch is now. A branch that cannot be read counts as gone.
func (a *App) shown(ctx context.Context, state *run.State) *run.State {
	if state.End == nil {
		return state
	}
	branch, _ := a.ReadBranch(ctx, state)
	return state.WithBranch(branch)
}
