// Package engine says what the application needs of an engine, and holds what the engines share.
// An engine has no rules: it feeds run.Reconcile, stores what that returns, and starts and stops steps.
package engine

import (
	"context"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/store"
	"muster/internal/work/detect"
	"muster/internal/work/step"
)

// Engine keeps runs and moves them on. Whatever it keeps is also in this clone's store once Load returns.
type Engine interface {
	// Create begins a run's log, or returns store.ErrTaken.
	Create(ctx context.Context, events []run.Event) error
	// Load returns a run as it stands.
	Load(ctx context.Context, id string) (*run.State, error)
	// Append stores the events that were last applied to s, or returns store.ErrMoved.
	Append(ctx context.Context, s *run.State, applied []run.Event) error
	// Watch signals when the run's log may have grown, until ctx ends.
	Watch(ctx context.Context, id string) <-chan struct{}
	// Logs returns where the run's briefs and transcripts are, having brought them to this machine.
	Logs(ctx context.Context, id string) step.Logs

	// Drive moves the run on until it ends or waits. If ctx ends first, the steps in this process are interrupted.
	// Its error matches ErrLive if another process is driving the run.
	Drive(ctx context.Context, id string) (Stop, error)
	// Detach has the run go on without this process, if it has work to do.
	Detach(ctx context.Context, s *run.State) error
	// Wait returns once the run has ended, waits, or has nothing driving it.
	Wait(ctx context.Context, id string) (Stop, error)
	// Owned reports whether anything is driving the run.
	Owned(ctx context.Context, id string) bool
	// Busy reports whether another process of this clone has the run, and is not about to let it go.
	Busy(ctx context.Context, s *run.State) bool
	// KeepAwake keeps whatever drives the run from being suspended, until stop is called.
	KeepAwake(ctx context.Context, id string) (stop func())
	// Free removes the run's worktrees from this machine, unless they are in use.
	Free(ctx context.Context, id string) (freed bool, err error)

	// RunsHere reports whether steps run on this machine, and end with the process that drives them.
	RunsHere() bool
	// Machine is what is known of the programs that the checks will find.
	Machine() detect.Machine
	// FindAgents fills in the default agent, and makes sure that each one that the steps may call can be had.
	FindAgents(s *settings.Settings, steps []plan.Step) error
	// Origin returns the commit whose instruction files the agents get, for work that starts from the given one.
	Origin(ctx context.Context, start run.Start, commit string) (string, error)
}

// Stop is a run at the moment when Drive or Wait returns.
type Stop struct {
	// State is nil if the run could not be read.
	State *run.State
	// Announce is set when it falls to this process to say that the run has stopped.
	Announce bool
}

// Executor carries out the steps of one run.
type Executor interface {
	Do(ctx context.Context, job run.Job) run.Outcome
	// Recover returns what a job left behind when its process died.
	Recover(ctx context.Context, job run.Job) (run.Outcome, error)
	// Tidy frees the disk of a run that has ended.
	Tidy(ctx context.Context) error
}

// ErrLive is matched by the error for a run that another process is driving.
var ErrLive = store.ErrLocked

// Live returns the error for a run that another process is driving.
func Live(id string) error {
	return fail.New(fail.Session, "run %s is at work in another process", id).Because(ErrLive).
		Advise("\nfollow it with: muster wait %s, or stop it with: muster cancel %[1]s", id)
}
