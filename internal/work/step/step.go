// Package step carries out one try of one step: it leases a worktree, does the
// job there, and reports how that went. What follows is for package run to say.
package step

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/deps"
	"muster/internal/work/environ"
	"muster/internal/work/machine"
	"muster/internal/work/sandbox"
	"muster/internal/work/workspace"
)

// Executor carries out the steps of one run, any number at once.
type Executor struct {
	Repo *workspace.Repo
	Pool *workspace.Pool
	// Installed keeps the repository's dependencies between runs.
	Installed deps.Store
	// Env is the person's environment.
	Env []string
	// Original is the person's checkout, where Repo is only a scratch copy. It is the one that Env leads into.
	Original string
	// Hold is the run's lock, which children keep until they have ended. It may be nil.
	Hold   *os.File
	Logs   Logs
	Memory Memory
	// Limits are the machine's. If it is nil, there are none.
	Limits *machine.Limits

	environMu    sync.Mutex
	environ      *environ.Checkout
	registriesMu sync.Mutex
	registries   *sandbox.Registries
	// roomPrepared is set once an author's step has prepared a clean room. One is enough for a run.
	roomPrepared atomic.Bool
	// baseResults caches what the checks do on the base, so that a retry does not run them there again.
	baseResults sync.Map
}

// try is one job while it is being carried out.
type try struct {
	*Executor
	job     run.Job
	outcome run.Outcome
	log     io.Writer
	slot    *machine.Slot
	// changed are the files that commands are told of.
	changed []string

	// tree is where agents, commit hooks and the person's own steps run.
	tree worktree
	// room is the clean room that the try leased last.
	room worktree
	// finalRoom is a room in which the checks have passed. It stays leased, so that it is left as it is for the final checks.
	finalRoom worktree
	// undoRewrites is set once a check has rewritten changed files. From then on they are put back before each command.
	undoRewrites    bool
	describeSandbox sync.Once
	// waitForRoom is set if a clean room is being prepared in the background.
	waitForRoom func()
}

// Do carries out a job. When ctx ends, the job is interrupted, and what it had done is kept.
func (x *Executor) Do(ctx context.Context, job run.Job) run.Outcome {
	t := &try{Executor: x, job: job, outcome: run.Outcome{Step: job.Step.ID, Try: job.Try}}
	log, err := x.Logs.create(job)
	if err == nil {
		t.log = log
		err = t.do(ctx)
		t.tree.release()
		t.room.release()
		t.finalRoom.release()
		err = errors.Join(err, log.Close())
	}
	t.slot.Release()
	if t.waitForRoom != nil {
		t.waitForRoom()
	}
	if err != nil && job.Step.Role == "" {
		// muster's own steps start over, so half of one is worth nothing.
		t.outcome = run.Outcome{Step: job.Step.ID, Try: job.Try}
	}
	t.outcome.NotCalled = err != nil && x.Logs.notCalled(job)
	switch {
	case err != nil && ctx.Err() != nil:
		t.outcome.Interrupted, t.outcome.Fault = true, nil
	case err != nil:
		_, environment := errors.AsType[environmentError](err)
		cause := fail.From(err, fail.ToolExec)
		t.outcome.Fault = &run.Fault{Class: run.Blocked, Message: cause.Message, Advice: cause.Advice, Environment: environment, TimedOut: cause.Code == fail.Timeout}
	}
	return text.Masked(x.masker(ctx), t.outcome)
}

func (t *try) do(ctx context.Context) error {
	if err := t.takeSlot(ctx, run.SlotsFor(t.job.Step, t.job.Stage)); err != nil || t.outcome.Fault != nil {
		return err
	}
	switch step := t.job.Step; {
	case step.Role != "":
		return t.callAgent(ctx)
	case step.Kind == result.Command:
		return t.runOwnCommand(ctx)
	case step.Part == plan.PartProbe:
		return t.probe(ctx)
	case step.Part == plan.PartCompare:
		return t.tryRivalTests(ctx)
	case step.Part == plan.PartFinal:
		return t.finalChecks(ctx)
	case step.Part == plan.PartCheck && t.job.Stage.Document != "":
		return t.checkDocument(ctx)
	case step.Part == plan.PartCheck:
		return t.checkCode(ctx)
	case step.Part == plan.PartSync:
		return t.sync(ctx)
	case step.Part == plan.PartMerge:
		return t.merge(ctx)
	}
	return t.commitRecords(ctx)
}

// Recover returns what a job left behind when its process died: its edits, and its conversation.
func (x *Executor) Recover(ctx context.Context, job run.Job) (run.Outcome, error) {
	outcome := run.Outcome{Step: job.Step.ID, Try: job.Try, Interrupted: true, NotCalled: x.Logs.notCalled(job), Conversation: x.Logs.conversation(job)}
	err := x.Pool.SaveUnfinished(ctx)
	if err == nil && job.Step.Kind.Writes() {
		outcome.Work, err = x.Repo.Ref(ctx, workspace.Ref(job.Run, job.Step.ID, job.Try))
	}
	return outcome, err
}

// Tidy removes the run's worktrees.
func (x *Executor) Tidy(ctx context.Context) error { return x.Pool.Remove(ctx) }

// checkout is where the person's environment and virtual environments are.
func (x *Executor) checkout() string { return cmp.Or(x.Original, x.Repo.Root) }

// ref is where this try's work is kept.
func (t *try) ref() string { return workspace.Ref(t.job.Run, t.job.Step.ID, t.job.Try) }

func (t *try) problem(text string) { t.outcome.Problems = append(t.outcome.Problems, text) }

// notice adds to the outcome those notices that it lacks, such as of files that a checkpoint left out.
func (t *try) notice(notices ...string) {
	t.outcome.Notices = lists.Union(t.outcome.Notices, notices...)
}
