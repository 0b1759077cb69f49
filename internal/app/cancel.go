package app

import (
	"context"
	"errors"
	"time"

	"muster/internal/core/run"
)

// Cancel stops the run for good, and returns it once its agents have ended. Its work stays.
func (a *App) Cancel(ctx context.Context, id string) (run.View, error) {
	h, err := a.run(ctx, id)
	if err != nil {
		return run.View{}, err
	}
	// This comes first, because the process may have been suspended while it was writing to the store.
	defer a.keepAwake(ctx, h)()
	err = a.change(ctx, id, func(_ handle, state *run.State) ([]run.Event, error) { return state.Cancel(), nil })
	if err != nil {
		return run.View{}, err
	}
	for {
		view, err := a.Drive(ctx, id)
		if !errors.Is(err, ErrLive) {
			return view, err
		}
		// A process in another container cannot be seen to be suspended.
		slow := time.AfterFunc(lettingGo, func() {
			a.Notice("waiting for the process that has run " + id + " to stop it; if that is suspended, let it go on with fg in its terminal")
		})
		view, err = a.Wait(ctx, id)
		if slow.Stop(); err != nil || view.Status.Over() {
			return view, err
		}
	}
}
