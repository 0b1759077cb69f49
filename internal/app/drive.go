package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/engine"
	"muster/internal/work/proc"
)

// ErrLive is matched by the error for a run that another process is driving.
var ErrLive = engine.ErrLive

type liveError struct{ cause *fail.Error }

func (e liveError) Error() string   { return e.cause.Message }
func (e liveError) Unwrap() []error { return []error{e.cause, ErrLive} }

func live(id string) error {
	return liveError{fail.New(fail.Session, "run %s is at work in another process\nfollow it with: muster wait %[1]s, or stop it with: muster cancel %[1]s", id)}
}

// Drive moves the run on until it ends or waits, and returns it as it then is.
// If ctx ends first, the error is ctx's, and the steps of a local run are interrupted.
func (a *App) Drive(ctx context.Context, id string) (run.View, error) {
	h, before, err := a.load(ctx, id)
	if err != nil {
		return run.View{}, err
	}
	if h.team != nil {
		return a.attend(ctx, h, h.team.Drive)
	}
	// A kill may have come after a run's end, and before its branch was moved or its worktrees removed.
	untidy := before.Paused == nil && a.pool(h.session, id).Exists()
	if before.End != nil && !untidy && !engine.Behind(ctx, h.repo, before) {
		return before.View(false), nil
	}
	driveErr := h.engine.Drive(ctx, id)
	if errors.Is(driveErr, engine.ErrLive) {
		driveErr = live(id)
	}
	settled := context.WithoutCancel(ctx)
	state, err := h.engine.Load(settled, id)
	if err != nil {
		return run.View{}, errors.Join(driveErr, err)
	}
	if driveErr == nil && state.Events > before.Events {
		return a.rested(ctx, h, state)
	}
	view := state.View(h.engine.Owned(settled, id))
	if driveErr != nil && ctx.Err() == nil && !errors.Is(driveErr, ErrLive) {
		a.notify(ctx, state.Settings.Notify, view, "it stopped: "+text.Line(driveErr.Error(), 120))
	}
	return view, driveErr
}

// attend follows a team's run to its next rest, and announces that unless another process does.
func (a *App) attend(ctx context.Context, h handle, follow func(context.Context, string) error) (run.View, error) {
	err := follow(ctx, h.id)
	if errors.Is(err, engine.ErrLive) {
		err = live(h.id)
	}
	state, loadErr := h.journal.Load(h.id)
	if loadErr == nil {
		h.doubt(ctx, state)
	}
	switch {
	case loadErr != nil:
		return run.View{}, errors.Join(err, loadErr)
	case errors.Is(err, context.Canceled):
		a.Notice(fmt.Sprintf("run %s goes on, on the team's workers; follow it with: muster wait %[1]s, or stop it with: muster cancel %[1]s", h.id))
	case err == nil && h.team.Claim(ctx, h.id):
		return a.rested(ctx, h, state)
	}
	return state.View(true), err
}

// Detach has a process of its own drive the run, and returns the run once that has begun.
func (a *App) Detach(ctx context.Context, id string) (run.View, error) {
	h, state, err := a.load(ctx, id)
	if err != nil {
		return run.View{}, err
	}
	log := filepath.Join(h.journal.LogDir(id), "detached.log")
	if h.team != nil && state.Status(true) == run.Running {
		// The workers need no help, but the branch and the notification belong on this machine while it is on.
		h.team.Warn(h.team.Examine(ctx, state))
		return state.View(true), proc.Detach([]string{"wait", id}, a.Dir, a.Env, log)
	}
	if status := state.Status(h.engine.Owned(ctx, id)); status != run.Interrupted {
		return state.View(status == run.Running), nil
	}
	if err := proc.Detach([]string{TetherCommand, id}, a.Dir, a.Env, log); err != nil {
		return run.View{}, err
	}
	const patience, pause = 30 * time.Second, 10 * time.Millisecond
	for waited := time.Duration(0); waited < patience && ctx.Err() == nil; waited += pause {
		if count, err := h.journal.Count(id); err != nil || count > state.Events || h.engine.Owned(ctx, id) {
			return a.View(ctx, id)
		}
		time.Sleep(pause)
	}
	said, _ := os.ReadFile(log)
	return state.View(false), fail.New(fail.ToolExec, "the detached process did not take run %s up: %s\ndrive it here with: muster resume %[1]s", id, text.Tail(text.Plain(string(said)), 500))
}

// ownerCheck is how often Follow looks whether the run's process has died, which leaves no event.
const ownerCheck = time.Second

// Update is a run just after something happened to it.
type Update struct {
	// State is valid until the callback returns.
	State *run.State
	// Events are new since the last update. The first update has the whole log.
	Events []run.Event
	// Owned is whether anything is driving the run.
	Owned bool
}

// Follow calls see with the run as it stands, and again after each change, until
// see returns false or ctx ends. It takes one last look after ctx has ended.
func (a *App) Follow(ctx context.Context, id string, see func(Update) bool) error {
	h, err := a.run(context.WithoutCancel(ctx), id)
	if err != nil {
		return err
	}
	if h.team != nil && ctx.Err() == nil {
		if _, err := h.team.Load(ctx, id); err != nil {
			return err
		}
	}
	watching, stop := context.WithCancel(ctx)
	defer stop()
	grown, tick := h.engine.Watch(watching, id), time.NewTicker(ownerCheck)
	defer tick.Stop()
	update, asleep := Update{State: run.Fold(nil)}, 0
	for {
		ended, wasOwned := ctx.Err() != nil, update.Owned
		// The owner is looked at first: one that has left has stored all it had.
		update.Owned = h.engine.Owned(ctx, id)
		if update.Events, err = h.journal.Events(id, update.State.Events); err != nil {
			return err
		}
		update.State.Apply(update.Events...)
		if (len(update.Events) > 0 || update.Owned != wasOwned) && !see(update) || ended {
			return ctx.Err()
		}
		select {
		case <-grown:
		case <-tick.C:
			before := asleep
			if asleep = h.suspended(); asleep != 0 && asleep != before {
				a.Notice(standsStill(id, asleep))
			}
		case <-ctx.Done():
		}
	}
}

// Wait returns the run once it has ended, waits for a person, or has nothing driving it.
// If ctx ends first, it returns the run as it stands, and ctx's error.
func (a *App) Wait(ctx context.Context, id string) (run.View, error) {
	if h, err := a.run(ctx, id); err == nil && h.team != nil {
		defer func() { _ = a.settle(ctx, id) }()
		return a.attend(ctx, h, h.team.Attend)
	}
	atRest := false
	err := a.Follow(ctx, id, func(u Update) bool {
		atRest = u.State.Status(u.Owned) != run.Running
		return !atRest
	})
	if atRest {
		// Its owner may still be moving the branch.
		err = a.settle(ctx, id)
	}
	view, viewErr := a.View(context.WithoutCancel(ctx), id)
	return view, errors.Join(err, viewErr)
}

// lettingGo bounds the wait for a process that has no more to do, or was killed, to free its run.
const lettingGo = 5 * time.Second

// settle gives the owner of a run at rest a moment to let go of it.
func (a *App) settle(ctx context.Context, id string) error {
	h, err := a.run(ctx, id)
	if err != nil {
		return err
	}
	waiting, stop := context.WithTimeout(ctx, lettingGo)
	defer stop()
	_ = h.journal.WaitUnlocked(waiting, id)
	return nil
}
