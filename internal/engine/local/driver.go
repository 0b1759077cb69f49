package local

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"muster/internal/core/run"
	"muster/internal/engine"
	"muster/internal/store"
	"muster/internal/work/machine"
	"muster/internal/work/machine/sleep"
	"muster/internal/work/proc"
)

// longestAlarm makes up for timers, which stand still while the machine sleeps.
const longestAlarm = 30 * time.Second

// driver moves one run on, in this process.
type driver struct {
	*Engine
	state    *run.State
	executor engine.Executor
	// stops holds a way to interrupt each step that this process is carrying out.
	stops    map[string]context.CancelFunc
	outcomes chan run.Outcome
	slots    *slots
	// locks are the files that make this process the run's owner.
	locks []*os.File
	// unsaved are outcomes that the log does not hold yet.
	unsaved []run.Event
	// placed is the tip that the branch was last brought up to.
	placed string
}

// own takes the run's locks, and drives it until it ends or waits.
func (d *driver) own(ctx context.Context) error {
	id := d.state.Start.ID
	d.wake()
	defer d.slots.close()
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
	defer d.Store.Ring(id) // For the runs that come after this one.
	d.locks = d.Store.LockFiles(lock, alive)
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
		stamps := d.stamps()
		orders, err := d.save(true)
		if err != nil {
			return err
		}
		if err := d.act(ctx, orders); err != nil {
			return err
		}
		if len(d.stops) == 0 && orders.Wake.IsZero() && len(orders.Queues) == 0 {
			return nil
		}
		d.await(ctx, orders.Wake, appended, stamps)
	}
	return ctx.Err()
}

// await returns once there is something new to decide on.
func (d *driver) await(ctx context.Context, wake time.Time, appended <-chan struct{}, stamps []sleep.Stamp) {
	var alarm <-chan time.Time
	if !wake.IsZero() {
		alarm = time.After(min(time.Until(wake), longestAlarm))
	}
	for look, idle := d.slots.nextLook(), d.idle(wake, stamps); ; {
		select {
		case <-idle:
			d.sleep(wake, stamps)
			continue
		case <-look:
			if !d.slots.take() {
				look = d.slots.nextLook()
				continue
			}
		case <-appended:
			// Most events are those of other runs.
			if count, err := d.Store.Count(d.state.Start.ID); err == nil && count == d.state.Events {
				continue
			}
		case outcome := <-d.outcomes:
			d.note(outcome)
		case <-alarm:
		case <-ctx.Done():
		}
		return
	}
}

// reconcile begins as many steps as the machine has slots for now, and stands in line for the others.
func (d *driver) reconcile() (orders run.Orders, err error) {
	now, atWork := time.Now().UTC(), slices.Collect(maps.Keys(d.stops))
	for again := true; again; again = d.slots.take() {
		// Usage is read after a slot was got, since its last holder may have met a limit.
		earlier, shared := orders.Events, d.slots.machine(d.state, orders.Start)
		shared.ShownTip = &d.placed
		if orders, err = run.Reconcile(d.state, shared, now, atWork, d.Store.NextDecision); err != nil {
			return orders, err
		}
		orders.Events = append(earlier, orders.Events...)
		d.slots.standIn(orders.Queues)
	}
	queued := run.Stamp(d.state.Enqueue(orders), now, "")
	d.state.Apply(queued...)
	orders.Events = append(orders.Events, queued...)
	return orders, nil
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
			orders, err = d.reconcile()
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
		stepCtx, stop := context.WithCancel(machine.WithSlot(ctx, d.slots.give(d.state.SlotsFor(step))))
		d.stops[step.ID] = stop
		job := d.state.Job(step.ID)
		go func() { d.outcomes <- d.executor.Do(stepCtx, job) }()
	}
	d.slots.releaseSpare()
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
