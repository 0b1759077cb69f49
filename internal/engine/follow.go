package engine

import (
	"context"
	"time"

	"muster/internal/core/run"
)

// Update is a run just after something happened to it.
type Update struct {
	// State is valid until the callback returns.
	State *run.State
	// Events are new since the last update. The first update has the whole log.
	Events []run.Event
	// Owned is whether anything is driving the run, and RunsHere whether its steps run on this machine.
	Owned, RunsHere bool
}

// Follow calls see with the run as it stands, and again after each change, until
// see returns false or ctx ends. It takes one last look after ctx has ended.
func (h *Host) Follow(ctx context.Context, e Engine, id string, see func(Update) bool) (err error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	grown, update := e.Watch(watching, id), Update{State: run.Fold(nil), RunsHere: e.RunsHere()}
	for {
		ended, wasOwned := ctx.Err() != nil, update.Owned
		// The owner is looked at first: one that has left has stored all it had.
		update.Owned = e.Owned(ctx, id)
		if update.Events, err = h.Store.Events(id, update.State.Events); err != nil {
			return err
		}
		update.State.Apply(update.Events...)
		if (len(update.Events) > 0 || update.Owned != wasOwned) && !see(update) || ended {
			return ctx.Err()
		}
		select {
		case <-grown:
		case <-time.After(time.Second): // The death of the run's process leaves no event.
		case <-ctx.Done():
		}
	}
}
