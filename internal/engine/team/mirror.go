package team

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/store"
)

// exportFreshFor is how long what was read from the remote serves, so that one command reads it once.
const exportFreshFor = 2 * time.Second

// mirror brings the store up to date with the run, and lets look see the result.
func (e *Engine) mirror(ctx context.Context, id string, look func(*replica)) error {
	return e.withReplica(id, func(r *replica) error {
		n, err := e.history(ctx, id, r.state.Events)
		if err != nil {
			return err
		}
		if n.saved > r.state.Events || !n.open && (r.open || r.state.End == nil || time.Since(r.fetched) > exportFreshFor) {
			saved, _, err := e.fetchExport(ctx, id)
			if err == nil {
				err = e.store(r, 0, saved)
			}
			if err != nil {
				return err
			}
			r.fetched = time.Now()
		}
		var events []run.Event
		at := r.state.Events
		for _, d := range n.decisions {
			if d.At+d.Batch.Count <= r.state.Events {
				continue
			}
			more, err := e.unpack(ctx, id, d.Batch)
			if err != nil {
				return err
			}
			if len(events) == 0 {
				at = d.At
			}
			events = append(events, more...)
		}
		if err := e.store(r, at, events); err != nil {
			return err
		}
		if r.state.Events == 0 {
			return fmt.Errorf("run %s: %w", id, errLost)
		}
		r.open, r.undecided = n.open, n.undecided
		look(r)
		return nil
	})
}

// withReplica lends out the run as the store has it, and again if another process of this clone copied the same events first.
func (e *Engine) withReplica(id string, do func(*replica) error) error {
	r := e.mirrored.take(id)
	defer r.release(nil)
	for {
		// The store knows no run that it has not mirrored yet.
		if events, err := e.Store.Events(id, r.state.Events); err == nil {
			r.state.Apply(events...)
		}
		if r.state.Events > 0 && r.state.Start.Settings.Engine.Temporal == "" {
			return fail.New(fail.Session, "the team's run %s has the id of a local run here\nread it in another clone", id)
		}
		if err := do(r); !errors.Is(err, store.ErrMoved) {
			return err
		}
	}
}

// store adds to the store what it lacks of the events, which follow the log's first `at`.
func (e *Engine) store(r *replica, at int, events []run.Event) (err error) {
	if at > r.state.Events {
		return errLost
	}
	if events = events[min(r.state.Events-at, len(events)):]; len(events) == 0 {
		return nil
	}
	defer func() {
		if err != nil {
			r.forget()
		}
	}()
	if r.state.Events == 0 {
		if events[0].Started == nil {
			return errLost
		}
		if err := e.Store.Create(events[:1]); errors.Is(err, store.ErrTaken) {
			if _, err := e.Store.Load(events[0].Started.ID); err != nil {
				return err
			}
			return store.ErrMoved
		} else if err != nil {
			return err
		}
		r.state.Apply(events[0])
		events = events[1:]
	}
	r.state.Apply(events...)
	return e.Store.Append(r.state, events)
}

// copiedRefs say which commit of each export, and of the ledger, the store holds.
const copiedRefs = "refs/muster/team/copied/"

// CatchUp copies into the store every run that the team has exported, and so its lessons and decisions.
// Runs export when they start, wait and end. It does nothing if it did so within maxAge.
func (e *Engine) CatchUp(ctx context.Context, maxAge time.Duration) error {
	e.catching.Lock()
	defer e.catching.Unlock()
	if time.Since(e.caughtUp) < maxAge {
		return nil
	}
	if err := e.fetch(ctx, teamRefs+"*"); err != nil {
		return err
	}
	exported, err := e.Repo.Refs(ctx, teamRefs)
	if err != nil {
		return err
	}
	copied, err := e.Repo.Refs(ctx, copiedRefs)
	if err != nil {
		return err
	}
	for _, ref := range slices.Sorted(maps.Keys(exported)) {
		name, commit := path.Base(ref), exported[ref]
		if copied[copiedRefs+name] == commit {
			continue
		}
		if ref == ledgerRef {
			err = e.copyLedger(ctx, commit)
		} else {
			err = e.copyExport(ctx, name, commit)
		}
		if err == nil {
			err = e.Repo.SetRef(ctx, copiedRefs+name, commit)
		}
		if err != nil && ctx.Err() == nil {
			e.Warn(fmt.Errorf("%s is left out: %w", ref, err))
		}
	}
	e.caughtUp = time.Now()
	return ctx.Err()
}

func (e *Engine) copyExport(ctx context.Context, id, commit string) error {
	events, err := e.readEvents(ctx, commit)
	if err != nil {
		return err
	}
	if start := events[0].Started; start == nil || start.ID != id {
		return errors.New("it is not the export of that run")
	}
	return e.withReplica(id, func(r *replica) error { return e.store(r, 0, events) })
}
