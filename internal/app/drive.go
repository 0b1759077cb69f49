package app

import (
	"context"
	"errors"

	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/engine"
)

// ErrLive is matched by the error for a run that another process is driving.
var ErrLive = engine.ErrLive

// Drive moves the run on until it ends or waits, and returns it as it then is.
// If ctx ends first, the error is ctx's, and the steps in this process are interrupted.
func (a *App) Drive(ctx context.Context, id string) (run.View, error) {
	return a.untilStop(ctx, id, a.behindLeader(engine.Engine.Drive))
}

// Wait returns the run once it has ended, waits for a person, or has nothing driving it.
// If ctx ends first, it returns the run as it stands, and ctx's error.
func (a *App) Wait(ctx context.Context, id string) (run.View, error) {
	return a.untilStop(ctx, id, func(e engine.Engine, ctx context.Context, id string) (engine.Stop, error) {
		if e.RunsHere() {
			return e.Wait(ctx, id)
		}
		// A worker would release the run too, but later, and without knowing this clone's branches.
		return a.behindLeader(engine.Engine.Wait)(e, ctx, id)
	})
}

// driveOrWait is Drive or, if another process has the run, Wait.
func (a *App) driveOrWait(ctx context.Context, id string) (run.View, error) {
	view, err := a.Drive(ctx, id)
	if errors.Is(err, ErrLive) {
		return a.Wait(ctx, id)
	}
	return view, err
}

// following is a method of an engine that returns once a run has stopped.
type following = func(e engine.Engine, ctx context.Context, id string) (engine.Stop, error)

func (a *App) untilStop(ctx context.Context, id string, follow following) (run.View, error) {
	lasting := context.WithoutCancel(ctx)
	h, err := a.handle(lasting, id)
	if err != nil {
		return run.View{}, err
	}
	if !a.Limits.Unwatched.Load() {
		defer a.reportLeaders(ctx, h.id)()
	}
	stop, err := follow(h.engine, ctx, h.id)
	if stop.State == nil {
		return run.View{}, err
	}
	view := a.shown(lasting, stop.State).View(h.owned(lasting))
	view = a.WithMerged(lasting, view)
	switch {
	case stop.Announce && err == nil:
		return a.announce(ctx, stop.State, view)
	case stop.Announce:
		a.notify(ctx, stop.State.Settings.Notify, view, "it stopped: "+text.Line(err.Error(), 120))
	}
	return view, err
}

// Detach has the run go on without this process, and returns it once that has begun.
func (a *App) Detach(ctx context.Context, id string) (run.View, error) {
	h, err := a.handle(ctx, id)
	if err != nil {
		return run.View{}, err
	}
	state, err := a.catchUpWithLeader(ctx, id)
	if err == nil {
		err = h.engine.Detach(ctx, state)
	}
	if err != nil {
		return run.View{}, err
	}
	return a.View(ctx, id)
}

// Update is a run just after something happened to it.
type Update = engine.Update

// Follow calls see with the run as it stands, and again after each change, until
// see returns false or ctx ends. It takes one last look after ctx has ended.
func (a *App) Follow(ctx context.Context, id string, see func(Update) bool) error {
	lasting := context.WithoutCancel(ctx)
	h, err := a.handle(lasting, id)
	if err != nil {
		return err
	}
	return a.Host.Follow(ctx, h.engine, h.id, func(update Update) bool {
		update.State = a.shown(lasting, update.State)
		return see(update)
	})
}
