package local

import (
	"context"
	"errors"
	"slices"
	"time"

	"muster/internal/core/run"
	"muster/internal/engine"
	"muster/internal/store"
	"muster/internal/work/proc"
)

// longestSleep makes up for timers, which stand still while the machine sleeps.
const longestSleep = 30 * time.Second

// driver is one spell of owning a run.
type driver struct {
	*Engine
	state    *run.State
	executor engine.Executor
	// stops holds a way to interrupt each step that this process is carrying out.
	stops    map[string]context.CancelFunc
	outcomes chan run.Outcome
	// unsaved are outcomes that the log does not hold yet.
	unsaved []run.Event
	shown   string
}

func (d *driver) drive(ctx context.Context) error {
	for _, step := range d.state.Running() {
		outcome, err := d.executor.Recover(ctx, d.state.Job(step.ID))
		if err != nil {
			return err
		}
		d.note(outcome)
	}
	if d.state.End != nil && !engine.Behind(ctx, d.Repo, d.state) {
		d.shown = d.state.Tip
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
	appended := d.Journal.Watch(watching)
	for ctx.Err() == nil {
		wake, err := d.save(true)
		if err != nil {
			return err
		}
		if err := d.act(ctx); err != nil {
			return err
		}
		if len(d.stops) == 0 && wake.IsZero() {
			return nil
		}
		var alarm <-chan time.Time
		if !wake.IsZero() {
			alarm = time.After(min(time.Until(wake), longestSleep))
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

// save appends the unsaved outcomes and, if asked, what follows from them, in one transaction.
func (d *driver) save(decide bool) (wake time.Time, err error) {
	id := d.state.Start.ID
	for {
		others, err := d.Journal.Events(id, d.state.Events)
		if err != nil {
			return wake, err
		}
		d.state.Apply(others...)
		d.state.Apply(d.unsaved...)
		var decided []run.Event
		if decide {
			decided, wake, err = run.Advance(d.state, time.Now().UTC(), d.Journal.NextDecision)
		}
		if events := slices.Concat(d.unsaved, decided); err == nil && len(events) > 0 {
			err = d.Journal.Append(d.state, events)
		}
		if err == nil {
			d.unsaved = nil
			return wake, nil
		}
		// The state is ahead of the log now.
		stored, loadErr := d.Journal.Load(id)
		if loadErr != nil {
			return wake, errors.Join(err, loadErr)
		}
		if d.state = stored; !errors.Is(err, store.ErrMoved) {
			return wake, err
		}
	}
}

// act makes the world match the state: the branch, and which steps are at work.
func (d *driver) act(ctx context.Context) error {
	if d.shown != d.state.Tip {
		if err := engine.UpdateBranch(context.WithoutCancel(ctx), d.Repo, d.state); err != nil && !d.state.Abandoned() {
			return err
		}
		d.shown = d.state.Tip
	}
	for _, step := range d.state.Running() {
		if d.stops[step.ID] == nil {
			stepCtx, stop := context.WithCancel(ctx)
			d.stops[step.ID] = stop
			job := d.state.Job(step.ID)
			go func() { d.outcomes <- d.executor.Do(stepCtx, job) }()
		}
		if step.Stopping {
			d.stops[step.ID]()
		}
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
