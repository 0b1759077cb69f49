// Package team is the engine for many machines. A Temporal workflow holds a run's
// log and feeds run.Decide, workers carry out its steps, and a git remote holds the
// commits and whatever is large. Each clone mirrors the log into its own store.
package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/engine"
	"muster/internal/store"
	"muster/internal/work/agent"
	"muster/internal/work/detect"
	"muster/internal/work/workspace"
)

// Engine is one clone's way to the team's runs. It is safe for use by several goroutines.
type Engine struct {
	*engine.Host
	Settings settings.Engine

	renewAt  int
	mirrored stateCache
	fetching sync.RWMutex
	// reading holds the ids of the runs whose transcripts someone here reads.
	reading sync.Map

	catching sync.Mutex
	caughtUp time.Time

	mu     sync.Mutex
	client client.Client
	down   error
	downAt time.Time
	warned map[string]time.Time
}

// New returns an engine, which connects when it first needs to.
func New(host *engine.Host, s settings.Engine) *Engine {
	s.Namespace, s.Queue, s.Remote = cmp.Or(s.Namespace, "default"), cmp.Or(s.Queue, "muster"), cmp.Or(s.Remote, "origin")
	return &Engine{
		Host: host, Settings: s, renewAt: renewAt,
		mirrored: stateCache{replicas: map[string]*replica{}}, warned: map[string]time.Time{},
	}
}

// Close hangs up.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.client != nil {
		e.client.Close()
	}
}

// Warn gives notice of an error, but of the same one only once a minute.
func (e *Engine) Warn(err error) {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.warned[err.Error()]) > time.Minute {
		e.warned[err.Error()] = time.Now()
		e.Notice(err.Error())
	}
}

// RunsHere is false: the workers carry the steps out.
func (e *Engine) RunsHere() bool { return false }

// Machine knows nothing, since the workers' programs cannot be seen from here.
func (e *Engine) Machine() detect.Machine { return detect.Machine{} }

// FindAgents looks on this machine only if no agent is named, since the agents are the workers'.
func (e *Engine) FindAgents(s *settings.Settings, steps []plan.Step) error {
	if s.Agent != "" {
		return nil
	}
	return e.Host.FindAgents(s, steps)
}

// Origin leaves uncommitted instruction files out: what a run starts from is pushed, and untracked settings may hold keys.
func (e *Engine) Origin(_ context.Context, start run.Start, commit string) (string, error) {
	if start.Snapshot != "" {
		e.Notice("your uncommitted edits go to the team's remote with this run; --dirty=false leaves them out")
	}
	return commit, nil
}

// Create puts the run's export on the remote, which makes it the team's, and starts its workflow.
func (e *Engine) Create(ctx context.Context, events []run.Event) error {
	start := events[0].Started
	if _, err := e.Store.Count(start.ID); err == nil {
		return store.ErrTaken
	}
	for _, name := range start.Settings.NamedAgents() {
		// It need not be installed here, but a name that nothing defines would wait for a worker for ever.
		if !slices.Contains(agent.Names(start.Settings.Agents), name) {
			_, err := agent.Find(name, start.Settings.Agents, nil)
			return err
		}
	}
	// Nothing is stored unless Temporal answers.
	if err := e.Reach(ctx); err != nil {
		return err
	}
	local, err := e.Store.LastDecision()
	if err != nil {
		return err
	}
	start.DecisionFloor = max(start.DecisionFloor, local)
	if err := e.pushExport(ctx, events, ""); errors.Is(err, store.ErrMoved) {
		return store.ErrTaken
	} else if err != nil {
		return err
	}
	err = e.withReplica(start.ID, func(r *replica) error { return e.store(r, 0, events) })
	if err = cmp.Or(err, e.begin(ctx, start.ID, len(events))); err != nil {
		return fmt.Errorf("%w\nthe run is stored; start it with: muster resume %s", err, start.ID)
	}
	return nil
}

// Load returns a run as it stands or, with a warning, as this clone last saw it.
// It fetches the run's commits, and keeps its branch up to date in a clone that has asked for it.
func (e *Engine) Load(ctx context.Context, id string) (*run.State, error) {
	stale := e.mirror(ctx, id, func(*replica) {})
	s, err := e.Store.Load(id)
	if err != nil {
		return nil, cmp.Or(stale, err)
	}
	if stale != nil {
		e.Warn(fmt.Errorf("this is the run as this clone last saw it: %w", stale))
		return s, nil
	}
	e.refreshLogs(ctx, id)
	if err = e.fetchMissing(ctx, id, commitsNeeded(s)); err == nil && s.Tip != "" {
		// A mere look at the run does not bring back a branch that was deleted.
		if placed, _ := e.Repo.Ref(ctx, engine.PlacedRef(id)); placed != s.Tip && (placed != "" || StartedIn(ctx, e.Repo, id)) {
			err = e.UpdateBranch(ctx, s)
		}
	}
	e.Warn(err)
	return s, nil
}

// StartedIn reports whether the run was started in this clone.
func StartedIn(ctx context.Context, repo *workspace.Repo, id string) bool {
	origin, _ := repo.Ref(ctx, workspace.RunRefs(id)+"origin")
	return origin != ""
}

// Append offers the events to the run's workflow or, if that has closed, adds them to the run's export.
func (e *Engine) Append(ctx context.Context, s *run.State, applied []run.Event) error {
	id, after := s.Start.ID, s.Events-len(applied)
	var moved, open, ended bool
	err := e.mirror(ctx, id, func(r *replica) {
		moved, open, ended = r.state.Events != after, r.open, r.state.End != nil
		r.fetched = time.Time{}
	})
	switch {
	case err != nil:
		return err
	case moved:
		return store.ErrMoved
	case !open && ended:
		return e.reopen(ctx, s, applied)
	case !open:
		return cmp.Or(e.launch(ctx, id), store.ErrMoved)
	}
	if err := e.needWorkers(ctx); err != nil {
		if s.End == nil && s.Abandoned() {
			return e.abandon(ctx, s, applied)
		}
		return fmt.Errorf("%w\nrun %s is as it was; then give the command again", err, id)
	}
	b, err := e.pack(ctx, id, applied, commitsNamed(applied))
	if err != nil {
		return err
	}
	if taken, err := e.update(ctx, id, appendUpdate, offer{After: after, Batch: b}); !taken {
		return cmp.Or(err, store.ErrMoved)
	}
	e.Warn(e.mirror(ctx, id, func(*replica) {}))
	return nil
}

// abandon ends a run that has no worker to end it, so that it does not start when one comes.
func (e *Engine) abandon(ctx context.Context, s *run.State, applied []run.Event) error {
	err := e.call(ctx, func(ctx context.Context, c client.Client) error {
		return c.TerminateWorkflow(ctx, e.workflowID(s.Start.ID), "", "ended while no worker was polling")
	})
	if err != nil {
		return err
	}
	orders, err := run.Reconcile(s, run.Machine{}, time.Now(), nil, nil)
	if err != nil {
		return err
	}
	return e.reopen(ctx, s, slices.Concat(applied, orders.Events))
}

func (e *Engine) reopen(ctx context.Context, s *run.State, applied []run.Event) error {
	id, after := s.Start.ID, s.Events-len(applied)
	saved, commit, err := e.fetchExport(ctx, id)
	if err != nil || len(saved) > after {
		return cmp.Or(err, store.ErrMoved)
	}
	log, err := e.Store.Events(id, 0)
	if err != nil {
		return err
	}
	if err := e.pushExport(ctx, slices.Concat(log[:after], applied), commit); err != nil {
		return err
	}
	if err := e.withReplica(id, func(r *replica) error { return e.store(r, after, applied) }); err != nil || s.End != nil {
		return err
	}
	return e.begin(ctx, id, s.Events)
}

// Owned is always true: a run that has work to do gets it from the workers, whoever is watching.
func (e *Engine) Owned(context.Context, string) bool { return true }

// How often a run is looked at by those who follow it: while it works, while it waits, and once it has ended.
const (
	pollWorking = 200 * time.Millisecond
	pollWaiting = 2 * time.Second
	pollEnded   = 30 * time.Second
)

// Watch mirrors the run until ctx ends, and signals when the store has grown.
func (e *Engine) Watch(ctx context.Context, id string) <-chan struct{} {
	if ctx.Err() == nil {
		_, err := e.Load(ctx, id)
		e.Warn(err)
	}
	grown := e.Store.Watch(ctx)
	go func() {
		interval := pollWorking
		pace := func(r *replica) {
			switch interval = pollWorking; r.state.Status(true) {
			case run.Running:
			case run.Waiting:
				interval = pollWaiting
			default:
				interval = pollEnded
			}
		}
		// What this clone does to a run that has stopped shows in the store, and needs no waiting for.
		local := e.Store.Watch(ctx)
		for {
			select {
			case <-ctx.Done():
				return
			case <-local:
			case <-time.After(interval):
			}
			// Load and FollowUntilStopped report what is wrong.
			if e.mirror(ctx, id, pace) == nil {
				e.refreshLogs(ctx, id)
			}
		}
	}()
	return grown
}
