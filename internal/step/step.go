// Package step carries out one try of one step: it leases a worktree, does the
// job there, and reports how that went. What follows is for package run to say.
package step

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"

	"muster/internal/brief"
	"muster/internal/plan"
	"muster/internal/proc"
	"muster/internal/result"
	"muster/internal/run"
	"muster/internal/text"
	"muster/internal/workspace"
)

// Executor carries out the steps of one run, any number at once.
type Executor struct {
	Repo *workspace.Repo
	Pool *workspace.Pool
	// Env is the person's environment.
	Env []string
	// Hold is the run's lock, which children keep until they have ended. It may be nil.
	Hold   *os.File
	Logs   Logs
	Memory func() (brief.Memory, error)

	readSubjects sync.Once
	subjects     []string
}

// try is one job while it is being carried out.
type try struct {
	*Executor
	job     run.Job
	outcome run.Outcome
	log     io.Writer
	masker  *text.Masker

	// These are set once the try has a worktree.
	tree    *workspace.Worktree
	env     []string
	confine *proc.Confinement
	// holds is the commit that the worktree is at, and prepared whether it is set up for that.
	holds    string
	prepared bool
	// lastCommand is the last check that ran since the worktree was switched.
	lastCommand *run.CheckResult
	// changed are the files that commands are told of.
	changed []string
}

// Do carries out a job. When ctx ends, the job is interrupted, and what it had done is kept.
func (x *Executor) Do(ctx context.Context, job run.Job) run.Outcome {
	t := &try{Executor: x, job: job, outcome: run.Outcome{Step: job.Step.ID, Try: job.Try}, masker: text.NewMasker(x.Env)}
	log, err := x.Logs.create(job)
	if err == nil {
		t.log = log
		err = errors.Join(t.do(ctx), log.Close())
	}
	if t.tree != nil {
		t.tree.Release()
	}
	if err != nil && job.Step.Role == "" {
		// muster's own steps start over, so half of one is worth nothing.
		t.outcome = run.Outcome{Step: job.Step.ID, Try: job.Try}
	}
	switch {
	case err != nil && ctx.Err() != nil:
		t.outcome.Interrupted, t.outcome.Fault = true, nil
	case err != nil:
		t.outcome.Fault = &run.Fault{Class: run.Blocked, Message: err.Error()}
	}
	return t.masked()
}

func (t *try) do(ctx context.Context) error {
	switch step := t.job.Step; {
	case step.Role != "":
		return t.callAgent(ctx)
	case step.Kind == result.Command:
		return t.command(ctx)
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

// masked returns the outcome with no key from the environment in it.
func (t *try) masked() run.Outcome {
	data, err := json.Marshal(t.outcome)
	if err != nil {
		return t.outcome
	}
	var outcome run.Outcome
	if masked := t.masker.Mask(string(data)); masked == string(data) || json.Unmarshal([]byte(masked), &outcome) != nil {
		return t.outcome
	}
	return outcome
}

// Recover returns what a job left behind when its process died: its edits, and its conversation.
func (x *Executor) Recover(ctx context.Context, job run.Job) (run.Outcome, error) {
	outcome := run.Outcome{Step: job.Step.ID, Try: job.Try, Interrupted: true, Conversation: x.Logs.conversation(job)}
	err := x.Pool.Salvage(ctx)
	if err == nil && job.Step.Kind.Writes() {
		outcome.Work, err = x.Repo.Ref(ctx, workspace.Ref(job.Run, job.Step.ID, job.Try))
	}
	return outcome, err
}

// Tidy removes the run's worktrees.
func (x *Executor) Tidy(ctx context.Context) error { return x.Pool.Remove(ctx) }

// ref is where this try's work is kept.
func (t *try) ref() string { return workspace.Ref(t.job.Run, t.job.Step.ID, t.job.Try) }

// checkOut gives the try a worktree at the commit. With a ref in keep, edits there survive a crash.
func (t *try) checkOut(ctx context.Context, commit string, keep workspace.Keep) error {
	t.holds, t.prepared, t.lastCommand = commit, false, nil
	if t.tree != nil {
		return t.tree.Switch(ctx, commit)
	}
	tree, err := t.Pool.Lease(ctx, workspace.Want{Commit: commit, Branch: t.job.Git.Branch, Affinity: t.job.Stage.ID, Salvage: keep})
	if err != nil {
		return err
	}
	t.tree = tree
	port, err := proc.FreePort()
	if err != nil {
		return err
	}
	step, task := t.job.Step, ""
	if t.job.Stage.Task != nil {
		task = t.job.Stage.Task.ID
	}
	t.env = append(workspace.Env(t.Env),
		"MUSTER_RUN="+t.job.Run, "MUSTER_STEP="+step.ID, "MUSTER_KIND="+string(step.Kind), "MUSTER_ROLE="+step.Role, "MUSTER_TASK="+task,
		"PORT="+strconv.Itoa(port))
	t.env = append(t.env, tree.Env()...)
	confine := t.Repo.Protected(ctx)
	confine.Writable = append(confine.Writable, tree.Writable()...)
	t.confine = &confine
	return nil
}

func (t *try) problem(text string) { t.outcome.Problems = append(t.outcome.Problems, text) }

func (t *try) notice(text string) {
	if !slices.Contains(t.outcome.Notices, text) {
		t.outcome.Notices = append(t.outcome.Notices, text)
	}
}
