// Package local is the default engine: one process drives a run, under a lock, from the log in SQLite.
package local

import (
	"context"
	"errors"
	"os"

	"muster/internal/core/run"
	"muster/internal/engine"
	"muster/internal/journal"
	"muster/internal/work/workspace"
)

// Engine drives runs in this process.
type Engine struct {
	Journal journal.Journal
	Repo    *workspace.Repo
	// Executor is given the run's lock, which its children keep until they have ended.
	Executor func(id string, lock *os.File) engine.Executor
}

// Create begins a run's log.
func (e *Engine) Create(_ context.Context, events []run.Event) error { return e.Journal.Create(events) }

// Load returns a run as it stands.
func (e *Engine) Load(_ context.Context, id string) (*run.State, error) { return e.Journal.Load(id) }

// Append stores events for the run's owner, or its next one, to find.
func (e *Engine) Append(_ context.Context, s *run.State, applied []run.Event) error {
	return e.Journal.Append(s, applied)
}

// Owned reports whether a process holds the run's lock.
func (e *Engine) Owned(_ context.Context, id string) bool { return e.Journal.Locked(id) }

// Watch signals when any run's log has grown.
func (e *Engine) Watch(ctx context.Context, _ string) <-chan struct{} { return e.Journal.Watch(ctx) }

// Drive owns the run until it ends or waits.
func (e *Engine) Drive(ctx context.Context, id string) error {
	for first := true; ; first = false {
		seen, err := e.own(ctx, id)
		if errors.Is(err, engine.ErrLive) && !first {
			return nil
		}
		if err != nil {
			return err
		}
		// Whoever appended while the lock was held counts on its owner to go on.
		if now, err := e.Journal.Count(id); err != nil || now == seen {
			return err
		}
	}
}

// Alive names a lock that the run's owner holds and, unlike the run's own, does not leave to its children.
func Alive(id string) string { return id + "-alive" }

// own returns how many events it has seen.
func (e *Engine) own(ctx context.Context, id string) (int, error) {
	lock, err := e.Journal.Lock(id)
	if err != nil {
		return 0, err
	}
	defer lock.Release()
	alive, err := e.Journal.Lock(Alive(id))
	if err != nil {
		return 0, err
	}
	defer alive.Release()
	state, err := e.Journal.Load(id)
	if err != nil {
		return 0, err
	}
	d := &driver{
		Engine: e, state: state, executor: e.Executor(id, lock.File()),
		stops: map[string]context.CancelFunc{}, outcomes: make(chan run.Outcome),
	}
	err = d.drive(ctx)
	return d.state.Events, err
}
