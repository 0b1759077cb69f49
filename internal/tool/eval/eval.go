// Package eval measures whether muster helps. It gives each task to muster and
// to the bare agent, and lets tests that neither has seen judge both.
package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/work/workspace"
)

// Experiment is a file of tasks, and how to run them.
type Experiment struct {
	// Tasks and Results are paths.
	Tasks, Results string
	// TestCommand runs the tests that a task only names.
	TestCommand string
	Flags       config.Flags
	Env         []string
	// Progress is told of each trial as it ends, and how many are left.
	Progress func(trial Trial, left int)
}

// Run does the trials that the results file lacks, one at a time, and sums up all of them.
func (e Experiment) Run(ctx context.Context) (Report, error) {
	tasks, err := readTasks(e.Tasks, e.TestCommand)
	if err != nil {
		return Report{}, err
	}
	// A bad flag is no task's fault.
	if _, err := config.Load("", e.Env, e.Flags); err != nil {
		return Report{}, err
	}
	results, err := openResults(e.Results)
	if err != nil {
		return Report{}, err
	}
	defer results.Close()
	// The scratch folder is named after the results file, so that the next call removes what a killed one left.
	path, err := filepath.Abs(e.Results)
	scratch := filepath.Join(config.Home(e.Env), "eval", digest(path))
	if err := errors.Join(err, os.RemoveAll(scratch)); err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(scratch)

	trials, err := e.pending(ctx, tasks, results, scratch)
	if err != nil {
		return Report{}, err
	}
	for i, job := range trials {
		trial, err := e.runTrial(ctx, job, filepath.Join(scratch, fmt.Sprint("trial-", i)))
		if err != nil {
			return Report{}, fmt.Errorf("task %s, %s: %w\nfinished trials are in %s; the same command goes on from there", job.ID, job.arm, err, e.Results)
		}
		if err := results.add(trial); err != nil {
			return Report{}, err
		}
		e.Progress(trial, len(trials)-i-1)
	}
	var ours, bare []Trial
	for _, task := range tasks {
		ours, bare = append(ours, results.trials[trialKey{task.ID, Muster}]), append(bare, results.trials[trialKey{task.ID, Bare}])
	}
	return summarise(ours, bare), nil
}

// pendingTrial is a trial that is still to do.
type pendingTrial struct {
	Task
	arm   Arm
	setup string
}

// pending lists the trials to do, having made sure that each can start.
func (e Experiment) pending(ctx context.Context, tasks []Task, results *resultsFile, scratch string) (jobs []pendingTrial, err error) {
	configuration, _ := os.ReadFile(e.Flags.File) // There may be none.
	var bad badLines
	for i, task := range tasks {
		setup := digest(task.Repo, task.Base, task.Request, task.TestPatch, fmt.Sprint(task.Tests),
			e.Flags.Agent, e.Flags.Model, fmt.Sprint(e.Flags.BudgetUSD), string(configuration))
		arms := []Arm{Muster, Bare}
		if i%2 == 1 {
			slices.Reverse(arms) // Whichever goes second finds the caches warm.
		}
		var err error
		arms = slices.DeleteFunc(arms, func(arm Arm) bool {
			trial, done := results.trials[trialKey{task.ID, arm}]
			if done && trial.Setup != setup {
				err = fmt.Errorf("%s has %q from another task or other flags: name a new file with --results", e.Results, task.ID)
			}
			return done
		})
		if err == nil && len(arms) > 0 {
			err = e.prepare(ctx, &task, scratch)
		}
		if ctx.Err() != nil || err != nil && fail.From(err, "").Code == fail.MissingTool {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("task %s: %w", task.ID, err))
		}
		bad.add(task, err)
		for _, arm := range arms {
			jobs = append(jobs, pendingTrial{task, arm, setup})
		}
	}
	return jobs, bad.err(e.Tasks)
}

// prepare fetches the task's base, and tries its patch and its configuration.
func (e Experiment) prepare(ctx context.Context, task *Task, scratch string) error {
	revision := task.Base
	if _, err := os.Stat(filepath.Join(task.source, ".git")); err == nil {
		// A checkout can make sense of a short id, or of HEAD~1.
		local, err := workspace.Open(ctx, task.source)
		if err != nil {
			return err
		}
		if revision, err = local.Resolve(ctx, revision); err != nil {
			return fmt.Errorf("%s has no commit %s", task.source, task.Base)
		}
	}
	task.mirror = filepath.Join(scratch, digest(task.source))
	mirror, commit, err := workspace.Replicate(ctx, task.mirror, task.source, revision)
	if err != nil {
		return fmt.Errorf("cannot fetch %s, which must be a whole commit id, a branch or a tag, from %s: %w", task.Base, task.source, err)
	}
	if _, err := mirror.Patched(ctx, commit, commit, task.TestPatch); err != nil {
		return fmt.Errorf("its test_patch does not apply to %s: %w", task.Base, err)
	}
	task.commit = commit
	_, _, err = e.configure(ctx, mirror.Root)
	return err
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
