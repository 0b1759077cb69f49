package app

import (
	"context"
	"errors"
	"time"

	"muster/internal/core/run"
	"muster/internal/engine"
	"muster/internal/store"
)

// handle is one run, with the engine that keeps it.
type handle struct {
	app    *App
	engine engine.Engine
	id     string
}

func (a *App) handle(ctx context.Context, id string) (h handle, err error) {
	h.app = a
	if h.id, err = a.Engines.Find(ctx, id); err != nil {
		return h, err
	}
	if err := a.needRepo(ctx); err != nil {
		return h, err
	}
	h.engine, err = a.Engines.Of(ctx, h.id)
	return h, err
}

// load returns a run's handle, and all that its log says.
func (a *App) load(ctx context.Context, id string) (handle, *run.State, error) {
	h, err := a.handle(ctx, id)
	if err != nil {
		return h, nil, err
	}
	state, err := h.engine.Load(ctx, h.id)
	return h, state, err
}

// command gathers what it needs to know, and returns the events that the core makes of that. It changes nothing.
type command = func(handle, *run.State) ([]run.Event, error)

// change stores, all at once, what each command makes of the run as the one before left it, and returns the run.
// If another process has appended meanwhile, it asks the commands again.
func (a *App) change(ctx context.Context, id string, commands ...command) (*run.State, error) {
	for {
		h, state, err := a.load(ctx, id)
		if err != nil {
			return nil, err
		}
		var all []run.Event
		wasPaused := state.Paused != nil
		for _, ask := range commands {
			events, err := ask(h, state)
			if err != nil {
				return nil, err
			}
			state.Apply(run.Stamp(events, time.Now(), a.Repo.User(ctx))...)
			all = append(all, events...)
		}
		if len(all) == 0 {
			return state, nil
		}
		err = h.engine.Append(ctx, state, all)
		if err == nil && wasPaused && state.Paused == nil {
			err = a.Worktrees(h.id).EndHolds(ctx)
		}
		if !errors.Is(err, store.ErrMoved) {
			return state, err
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
