package eval

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/app"
	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/work/agent"
	"muster/internal/work/check"
	"muster/internal/work/proc"
	"muster/internal/work/workspace"
)

// bench is one trial's scratch clone.
type bench struct {
	job
	repo     *workspace.Repo
	home     string
	env      []string
	settings settings.Settings
}

// configure returns the settings of a clone, and the agent that they choose.
func (e Experiment) configure(root string) (settings.Settings, agent.Agent, error) {
	loaded, err := config.Load(root, e.Env, e.Flags)
	s := loaded.Settings
	if err == nil && s.Engine.Temporal != "" {
		err = fail.Invalid("an evaluation runs on this machine: give --config a file without `engine`")
	}
	if err == nil && s.Agent == "" {
		s.Agent, err = agent.Default(e.Env)
	}
	if err != nil {
		return s, nil, err
	}
	found, err := agent.Find(s.Agent, s.Agents, e.Env)
	return s, found, err
}

// try has one arm do the task, and then grades its work. After an error, the trial says nothing about the arm.
func (e Experiment) try(ctx context.Context, j job, dir string) (Trial, error) {
	defer os.RemoveAll(dir)
	b := bench{job: j, home: filepath.Join(dir, "state")}
	b.env = append(workspace.Env(e.Env), "MUSTER_HOME="+b.home)
	var err error
	if b.repo, _, err = workspace.Replicate(ctx, filepath.Join(dir, "project"), j.mirror, j.commit); err != nil {
		return Trial{}, err
	}
	var chosen agent.Agent
	if b.settings, chosen, err = e.configure(b.repo.Root); err != nil {
		return Trial{}, err
	}
	trial, began, work := Trial{ID: j.ID, Arm: j.arm, Setup: j.setup}, time.Now(), ""
	if j.arm == Muster {
		work, err = b.withMuster(ctx, e.Flags, &trial)
	} else {
		work, err = b.withAgent(ctx, chosen, &trial)
	}
	if trial.Seconds = time.Since(began).Seconds(); err == nil {
		err = b.grade(ctx, cmp.Or(work, j.commit), &trial)
	}
	return trial, cmp.Or(ctx.Err(), err)
}

// withMuster returns what the run's branch holds when it ends, or would need a person.
func (b bench) withMuster(ctx context.Context, flags config.Flags, trial *Trial) (string, error) {
	a, err := app.Open(ctx, b.repo.Root, b.env)
	if err != nil {
		return "", err
	}
	defer a.Close()
	id, err := a.Start(ctx, app.Request{Text: b.Request, Options: app.Options{Pins: triage.Pins{Autonomy: triage.Auto}, Flags: flags}})
	if err != nil {
		return "", err
	}
	for resumed := false; ; resumed = true {
		view, driveErr := a.Drive(ctx, id)
		state, _, err := a.State(ctx, id)
		if err := cmp.Or(driveErr, err); err != nil {
			return "", err
		}
		trial.Status, trial.Verified = string(view.Status), view.Verified
		trial.CostUSD, trial.Tokens, trial.Calls = view.CostUSD, view.Tokens, view.Calls
		var stopped error
		for _, stage := range state.Stages {
			for _, step := range stage.Steps {
				stopped = cmp.Or(stopped, outside(step.Outcome.Fault))
			}
		}
		if view.Status != run.Waiting || stopped == nil {
			return view.Commit, nil
		}
		if resumed {
			return "", stopped
		}
		// After a failed set-up, this lets the author go ahead, as the bare agent does.
		if err := a.Resume(ctx, id, app.Options{Flags: flags}); err != nil {
			return "", err
		}
	}
}

// withAgent returns what one call leaves, which has the request for its whole brief and an author's rights.
func (b bench) withAgent(ctx context.Context, chosen agent.Agent, trial *Trial) (string, error) {
	tree, env, confine, err := b.lease(ctx, "bare", b.commit)
	if err != nil {
		return "", err
	}
	defer tree.Release()
	reply := chosen.Run(ctx, agent.Call{
		Kind: result.Build, Access: agent.Write, Brief: b.Request, Model: b.settings.Model, BudgetUSD: b.settings.Budget.USD,
		Dir: tree.Dir, Tmp: tree.Tmp, Checkout: b.repo.Root, Confine: confine, Timeout: b.settings.Timeouts.Step, Idle: b.settings.Timeouts.Idle,
		Env: append(env, "MUSTER_RUN=bare", "MUSTER_STEP=bare", "MUSTER_KIND="+string(result.Build)),
	})
	trial.Status, trial.CostUSD, trial.Tokens, trial.Calls = string(run.Done), reply.Usage.USD, reply.Usage.Tokens, 1
	if reply.Fault != nil {
		trial.Status = string(reply.Fault.Class)
	}
	if err := outside(reply.Fault); err != nil {
		return "", err
	}
	work, err := tree.Checkpoint(ctx, workspace.Keep{Parent: b.commit, Ref: workspace.Ref("bare", "build", 1)})
	if _, partly := errors.AsType[*workspace.SubmoduleError](err); partly {
		err = nil
	}
	return work, err
}

// outside returns an error for a fault that is the account's or the machine's, and so must not count against an arm.
func outside(fault *run.Fault) error {
	if fault == nil || !slices.Contains([]run.FaultClass{run.Login, run.Blocked, run.UsageLimit, run.Offline}, fault.Class) {
		return nil
	}
	return errors.New(fault.Message)
}

// grade runs the hidden tests on a fresh copy of the work. Only now do they enter the clone.
func (b bench) grade(ctx context.Context, work string, trial *Trial) error {
	var patch strings.Builder
	if err := b.repo.Diff(ctx, &patch, b.commit, work, false); err != nil {
		return err
	}
	trial.Patch = text.NewMasker(b.env).Mask(patch.String())
	graded, err := b.repo.Patched(ctx, b.commit, work, b.TestPatch)
	if err != nil {
		return err
	}
	tree, env, confine, err := b.lease(ctx, "tests", graded)
	if err != nil {
		return err
	}
	defer tree.Release()
	runner := check.Runner{Dir: tree.Dir, Env: env, Confine: confine, Timeout: b.settings.Timeouts.Check}
	for _, command := range b.Tests {
		if outcome, err := runner.Once(ctx, command); err != nil || outcome.Status != run.CheckPassed {
			trial.Failure = text.Line(command, 200) + "\n" + text.Tail(outcome.Output, 2000)
			return err
		}
	}
	trial.Passed = true
	return nil
}

// lease gives a worktree like a step's.
func (b bench) lease(ctx context.Context, name, commit string) (*workspace.Worktree, []string, *proc.Confinement, error) {
	tree, err := b.repo.Pool(b.home, name).Lease(ctx, workspace.Want{Commit: commit})
	if err != nil {
		return nil, nil, nil, err
	}
	confine := b.repo.Protected(ctx)
	confine.Writable = append(confine.Writable, tree.Dir, tree.Tmp)
	return tree, append(slices.Clone(b.env), "TMPDIR="+tree.Tmp), &confine, nil
}
