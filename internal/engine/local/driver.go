package local

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"muster/internal/core/run"
	"muster/internal/engine"
	"muster/internal/store"
	"muster/internal/work/proc"
)

// longestSleep makes up for timers, which stand still while the machine sleeps.
const longestSleep = 30 * time.Second

// driver moves one run on, in this process.
type driver struct {
	*Engine
	state    *run.State
	executor engine.Executor
	// stops holds a way to interrupt each step that this process is carrying out.
	stops    map[string]context.CancelFunc
	outcomes chan run.Outcome
	// unsaved are outcomes that the log does not hold yet.
	unsaved []run.Event
	// placed is the tip that the branch was last brought up to.
	placed string
}

// own takes the run's locks, and drives it until it ends or waits.
func (d *driver) own(ctx context.Context) error {
	id := d.state.Start.ID
	lock, err := d.Lock(id)
	if err != nil {
		return err
	}
	defer lock.Release()
	alive, err := d.Store.Lock(aliveLock(id))
	if err != nil {
		return err
	}
	defer alive.Release()
	if err := d.catchUp(); err != nil {
		return err
	}
	executor := d.Executor(id)
	// Children keep the run's lock until they have ended.
	executor.Logs, executor.Hold = d.Logs(ctx, id), lock.File()
	d.executor, d.stops, d.outcomes = d.Observe(executor), map[string]context.CancelFunc{}, make(chan run.Outcome)
	for _, step := range d.state.Running() {
		outcome, err := d.executor.Recover(ctx, d.state.Job(step.ID))
		if err != nil {
			return err
		}
		d.note(outcome)
	}
	defer proc.KeepAwake()()
	if err := d.loop(ctx); err != nil {
		return errors.Join(err, d.halt())
	}
	if d.state.End != nil && d.state.Paused == nil {
		return d.executor.Tidy(ctx)
	}
	return nil
}

// loop decides, stores, and only then acts, until nothing is left to wait for.
func (d *driver) loop(ctx context.Context) error {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	appended := d.Store.Watch(watching)
	for ctx.Err() == nil {
		orders, err := d.save(true)
		if err != nil {
			return err
		}
		if err := d.act(ctx, orders); err != nil {
			return err
		}
		if len(d.stops) == 0 && orders.Wake.IsZero() {
			return nil
		}
		var alarm <-chan time.Time
		if !orders.Wake.IsZero() {
			alarm = time.After(min(time.Until(orders.Wake), longestSleep))
		}
		select {
		case outcome := <-d.outcomes:
			d.note(outcome)
		case <-appended:
		case <-alarm:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (d *driver) note(outcome run.Outcome) {
	if stop := d.stops[outcome.Step]; stop != nil {
		stop()
		delete(d.stops, outcome.Step)
	}
	d.unsaved = append(d.unsaved, run.Stamp([]run.Event{{Finished: &outcome}}, time.Now(), "")...)
}

// catchUp applies what other processes have appended.
func (d *driver) catchUp() error {
	events, err := d.Store.Events(d.state.Start.ID, d.state.Events)
	d.state.Apply(events...)
	return err
}

// save appends the unsaved outcomes and, if asked, what follows from them, in one transaction.
func (d *driver) save(decide bool) (orders run.Orders, err error) {
	for {
		if err := d.catchUp(); err != nil {
			return orders, err
		}
		d.state.Apply(d.unsaved...)
		if decide {
			orders, err = run.Reconcile(d.state, time.Now().UTC(), slices.Collect(maps.Keys(d.stops)), d.Store.NextDecision)
		}
		if events := slices.Concat(d.unsaved, orders.Events); err == nil && len(events) > 0 {
			err = d.Store.Append(d.state, events)
		}
		if err == nil {
			d.unsaved = nil
			return orders, nil
		}
		// The state is ahead of the log now.
		stored, loadErr := d.Store.Load(d.state.Start.ID)
		if loadErr != nil {
			return orders, errors.Join(err, loadErr)
		}
		if d.state = stored; !errors.Is(err, store.ErrMoved) {
			return orders, err
		}
	}
}

// act makes the world match the log: the branch, and which steps are at work.
func (d *driver) act(ctx context.Context, orders run.Orders) error {
	if d.placed != d.state.Tip {
		if err := d.UpdateBranch(context.WithoutCancel(ctx), d.state); err != nil {
			return err
		}
		d.placed = d.state.Tip
	}
	for _, step := range orders.Start {
		stepCtx, stop := context.WithCancel(ctx)
		d.stops[step.ID] = stop
		job := d.state.Job(step.ID)
		go func() { d.outcomes <- d.executor.Do(stepCtx, job) }()
	}
	for _, id := range orders.Stop {
		d.stops[id]()
	}
	return nil
}

// halt interrupts every step, and stores what each had done.
func (d *driver) halt() error {
	for _, stop := range d.stops {
		stop()
	}
	for len(d.stops) > 0 {
		d.note(<-d.outcomes)
	}
	_, err := d.save(false)
	return err
}
