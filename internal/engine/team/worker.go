package team

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"muster/internal/core/settings"
	"muster/internal/engine"
)

// sweepEvery is how often a worker looks for runs that have ended, to free their worktrees.
const sweepEvery = 10 * time.Second

// Worker decides for the team's runs, and carries out their steps in this clone.
type Worker struct {
	*Engine
	// Agents names those that it takes steps for, and Own defines those that are not built in.
	Agents []string
	Own    map[string]settings.Agent
	// Parallel bounds the agents at work, and CheckParallel muster's own steps.
	Parallel, CheckParallel int
	// Executor returns a run's executor, whose commands also get the variables.
	Executor func(id string, env []string) engine.Executor
	// Announce does what is due when a run that nobody follows has ended or begun to wait.
	Announce func(ctx context.Context, id string) error
	// Release lets the runs go on that were held back by one that has ended.
	Release func(ctx context.Context) error
	Log     *slog.Logger

	interrupted, draining context.Context

	slots    chan struct{}
	deciding stateCache
	// served and briefed hold the ids of runs that have had a step or an export here, and an agent.
	served, briefed sync.Map
}

// Work takes steps until drain ends, and then lets those at work finish.
// When ctx ends they are interrupted, and their work goes to the remote for another worker.
func (w *Worker) Work(ctx, drain context.Context) error {
	w.interrupted, w.draining = ctx, drain
	w.slots, w.deciding.replicas = make(chan struct{}, w.Parallel), map[string]*replica{}
	err := w.Reach(drain)
	if err == nil {
		err = w.CatchUp(drain, 0)
	}
	if drain.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}

	deciding := w.poller(w.Settings.Queue, worker.Options{})
	deciding.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: workflowName})
	deciding.RegisterActivityWithOptions(w.decide, activity.RegisterOptions{Name: decideActivity})
	deciding.RegisterActivityWithOptions(w.asActivity(w.exportRun), activity.RegisterOptions{Name: exportActivity})
	deciding.RegisterActivityWithOptions(w.asActivity(w.Announce), activity.RegisterOptions{Name: announceActivity})
	if err := deciding.Start(); err != nil {
		return err
	}
	defer w.sweep(context.WithoutCancel(ctx))
	defer deciding.Stop()
	here, leave := context.WithCancel(ctx)
	defer leave()
	go w.showPresence(here)

	var stopping sync.WaitGroup
	defer stopping.Wait()
	drain, stop := context.WithCancel(drain)
	defer stop()
	for _, agent := range append([]string{""}, w.Agents...) {
		options := worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: w.Parallel}
		if agent == "" {
			options.MaxConcurrentActivityExecutionSize = w.CheckParallel
		}
		steps := w.poller(stepQueue(w.Settings.Queue, agent), options)
		steps.RegisterActivityWithOptions(w.step, activity.RegisterOptions{Name: stepActivity})
		if err := steps.Start(); err != nil {
			return err
		}
		stopping.Go(func() {
			<-drain.Done()
			steps.Stop()
		})
	}
	w.Log.Info("worker ready", "temporal", w.Settings.Temporal, "queue", w.Settings.Queue, "agents", strings.Join(w.Agents, ","), "parallel", w.Parallel)
	// A run may have ended just as the last worker left.
	for releaseDue := true; engine.Sleep(drain, sweepEvery) == nil; {
		if w.sweep(drain) || releaseDue {
			releaseDue = w.release(drain) != nil
		}
	}
	w.Log.Info("worker draining")
	return nil
}

func (w *Worker) poller(queue string, options worker.Options) worker.Worker {
	// Each open poll of a frozen worker swallows an attempt, and each sticky task of a dead one holds the run up.
	options.MaxConcurrentActivityTaskPollers, options.StickyScheduleToStartTimeout = 1, time.Second
	options.DisableEagerActivities = true
	options.WorkerStopTimeout, options.DeadlockDetectionTimeout = 365*24*time.Hour, time.Minute
	return worker.New(w.client, queue, options)
}

// asActivity makes an activity of something that is done for a run.
func (w *Worker) asActivity(do func(ctx context.Context, id string) error) func(context.Context, string) error {
	return func(ctx context.Context, id string) error {
		beat, err := w.startHeartbeat(ctx, func() progress { return progress{} })
		if err != nil {
			return err
		}
		defer beat.stop()
		return w.retryLater(id, do(ctx, id))
	}
}

func (w *Worker) exportRun(ctx context.Context, id string) error {
	if err := w.mirror(ctx, id, func(*replica) {}); err != nil {
		return err
	}
	_, err := w.export(ctx, id)
	w.served.Store(id, true)
	return err
}

func (w *Worker) release(ctx context.Context) error {
	err := w.CatchUp(ctx, 0)
	if err == nil {
		err = w.Release(ctx)
	}
	w.Warn(err)
	return err
}

// sweep frees the worktrees of the runs that have ended, and reports whether there were any.
func (w *Worker) sweep(ctx context.Context) (anyEnded bool) {
	for key := range w.served.Range {
		id, ended := key.(string), false
		err := w.mirror(ctx, id, func(r *replica) { ended = r.state.End != nil && r.state.Paused == nil })
		anyEnded = anyEnded || ended
		if err == nil && ended && w.logged(id, w.Executor(id, nil).Tidy(ctx)) == nil {
			w.served.Delete(id)
			w.briefed.Delete(id)
		}
	}
	return anyEnded
}

func (w *Worker) logged(id string, err error) error {
	if err != nil {
		w.Warn(fmt.Errorf("run %s: %w", id, err))
	}
	return err
}

// retryLater returns a failure that is tried again, and that those who follow the run are told of.
func (w *Worker) retryLater(id string, err error) error {
	if w.logged(id, err) == nil {
		return nil
	}
	return temporal.NewApplicationErrorWithOptions(err.Error(), "trouble", temporal.ApplicationErrorOptions{NextRetryDelay: 3 * time.Second})
}
