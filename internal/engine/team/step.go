package team

import (
	"context"
	"errors"
	"os"
	"path"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/engine"
	"muster/internal/work/agent"
	"muster/internal/work/sandbox"
	"muster/internal/work/workspace"
)

// declinedType marks the one failure that a person need not hear of.
const declinedType = "declined"

// declined hands an attempt back before it has begun.
func declined() error {
	return temporal.NewApplicationErrorWithOptions("the worker is full or draining", declinedType, temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
}

func tryParcel(t task) string { return path.Base(workspace.Ref(t.Run, t.Step, t.Try)) }

// step carries out one try. If an earlier attempt began it, it reports what that left, and Decide starts the next try.
func (w *Worker) step(ctx context.Context, t task) (batch, error) {
	if w.draining.Err() != nil {
		return batch{}, declined()
	}
	takenOver := activity.HasHeartbeatDetails(ctx)
	if !takenOver && t.Queue != stepQueue(w.Settings.Queue, "") {
		// Each agent has a queue, and they share the worker's slots.
		select {
		case w.slots <- struct{}{}:
			defer func() { <-w.slots }()
		default:
			return batch{}, declined()
		}
	}
	beat, err := w.startHeartbeat(ctx, func() progress { return w.liveProgress(t) })
	if err != nil {
		return batch{}, err
	}
	defer beat.stop()
	w.served.Store(t.Run, true)

	var job *run.Job
	err = w.mirror(beat.wanted, t.Run, func(r *replica) {
		if step := r.state.Step(t.Step); step != nil && step.Status == run.Running && step.Begin.Try == t.Try {
			job, takenOver = new(r.state.Job(t.Step)), takenOver || step.Stopping
		}
	})
	if err != nil || job == nil {
		return batch{}, w.retryLater(t.Run, err)
	}
	outcome, err := w.carryOut(beat.wanted, t, *job, takenOver)
	if err != nil {
		return batch{}, w.retryLater(t.Run, err)
	}
	for {
		b, err := w.deliver(context.WithoutCancel(ctx), t, outcome)
		if err == nil {
			return b, nil
		}
		// The work is done, so it waits here for the remote to come back.
		beat.trouble.Store(w.logged(t.Run, err).Error())
		if engine.Sleep(beat.wanted, examineEvery) != nil || w.interrupted.Err() != nil {
			return batch{}, w.retryLater(t.Run, err)
		}
	}
}

func (w *Worker) carryOut(ctx context.Context, t task, job run.Job, takenOver bool) (run.Outcome, error) {
	var env []string
	if t.Author.Name != "" {
		env = []string{"GIT_AUTHOR_NAME=" + t.Author.Name, "GIT_AUTHOR_EMAIL=" + t.Author.Email}
	}
	executor := w.Executor(t.Run, env)
	if takenOver {
		outcome, err := executor.Recover(ctx, job)
		if activity.HasHeartbeatDetails(ctx) {
			// Whether the lost worker had called the agent cannot be seen from here.
			outcome.WorkerLost, outcome.NotCalled = true, false
		}
		w.Log.Info("step taken over", "run", t.Run, "step", t.Step, "try", t.Try)
		_ = w.logged(t.Run, err)
		return outcome, nil
	}
	blocked := func(message string) run.Outcome {
		return run.Outcome{Step: t.Step, Try: t.Try, NotCalled: true, Fault: &run.Fault{Class: run.Blocked, Message: message}}
	}
	if err := sandbox.Check(job.Settings.Sandbox); err != nil {
		host, _ := os.Hostname()
		return blocked("the worker on " + host + " says: " + err.Error()), nil
	}
	git := job.Git
	commits := append(attachedCommits(job.Context.Attachments), lists.Map(job.Context.Finalists, func(f run.Finalist) string { return f.Commit })...)
	err := w.fetchMissing(ctx, t.Run, append(commits, git.Origin, git.Base, git.Head, git.Onto, git.SecondParent, git.Work, git.Commit, git.Since, job.Stage.Sync))
	if errors.Is(err, errLost) {
		return blocked(err.Error()), nil
	} else if err != nil {
		return run.Outcome{}, err
	}
	if job.Agent != "" {
		w.refreshMemory(ctx, t.Run)
		// The run names the program by its path on another machine.
		if _, err := agent.Find(job.Agent, job.Settings.Agents, os.Environ()); err != nil {
			job.Settings.Agents = w.Own
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(w.interrupted, stop)()
	w.Log.Info("step began", "run", t.Run, "step", t.Step, "try", t.Try)
	outcome := executor.Do(ctx, job)
	w.Log.Info("step ended", "run", t.Run, "step", t.Step, "try", t.Try, "interrupted", outcome.Interrupted, "fault", outcome.Fault != nil)
	return outcome, nil
}

// refreshMemory brings in the team's lessons and decisions: before a run's first agent here, and then once a minute.
func (w *Worker) refreshMemory(ctx context.Context, id string) {
	maxAge := time.Minute
	if _, known := w.briefed.LoadOrStore(id, true); !known {
		maxAge = 0
	}
	w.Warn(w.CatchUp(ctx, maxAge))
}

// deliver pushes the try's parcel. Its ref is made only once, so the first outcome
// there stands: a finished try outlives a lost reply, and a late one changes nothing.
func (w *Worker) deliver(ctx context.Context, t task, outcome run.Outcome) (batch, error) {
	events, ref := run.Stamp([]run.Event{{Finished: &outcome}}, time.Now(), ""), parcelRefs(t.Run)+tryParcel(t)
	b, lines, err := newBatch(events, tryParcel(t))
	if err != nil {
		return b, err
	}
	files := map[string][]byte{eventsFile: lines}
	for name, file := range w.tryFiles(t) {
		if content, _ := os.ReadFile(file); len(content) > 0 {
			files[name] = content
		}
	}
	if err = w.pushParcel(ctx, ref, "", files, commitsNamed(events)); errors.Is(err, workspace.ErrStale) {
		if events, _, err = w.fetchEvents(ctx, ref); err == nil {
			b, _, err = newBatch(events, tryParcel(t))
		}
	}
	return b, err
}
