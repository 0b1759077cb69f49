package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/engine"
)

const (
	// examineEvery is how often a run that is followed is examined.
	examineEvery = time.Second
	// A trouble that was there from the start is given up on soon. A later one is likely a restart, and is sat out.
	shortPatience, longPatience = 5 * time.Second, 90 * time.Second
)

// Drive follows the run, for one process of a clone at a time, as on the local engine.
func (e *Engine) Drive(ctx context.Context, id string) (engine.Stop, error) {
	lock, err := e.Lock(id)
	if err == nil {
		err = e.FollowUntilStopped(ctx, id)
		lock.Release()
	}
	return e.stop(ctx, id, err)
}

// Wait follows the run, whoever else does.
func (e *Engine) Wait(ctx context.Context, id string) (engine.Stop, error) {
	defer e.AwaitUnlock(ctx, id) // Another process of this clone may still be moving the branch.
	return e.stop(ctx, id, e.FollowUntilStopped(ctx, id))
}

func (e *Engine) stop(ctx context.Context, id string, cause error) (engine.Stop, error) {
	if errors.Is(cause, context.Canceled) {
		e.Notice(fmt.Sprintf("run %s goes on, on the team's workers; follow it with: muster wait %[1]s, or stop it with: muster cancel %[1]s", id))
	}
	s, err := e.Store.Load(id)
	return engine.Stop{State: s, Announce: cause == nil && err == nil && e.claimAnnouncement(ctx, id)}, errors.Join(cause, err)
}

// Detach leaves a process to follow the run. The workers need no help, but the branch and the notification belong on this machine while it is on.
func (e *Engine) Detach(ctx context.Context, s *run.State) error {
	if s.Status(true) != run.Running {
		return nil
	}
	e.Warn(e.whyStuck(ctx, s.Start.ID, agentsAtWork(s)))
	_, err := e.InBackground("wait", s.Start.ID)
	return err
}

// Busy reports whether another process of this clone is following the run.
func (e *Engine) Busy(ctx context.Context, s *run.State) bool {
	return e.Store.Locked(s.Start.ID) && (s.Status(true) == run.Running || !e.AwaitUnlock(ctx, s.Start.ID))
}

// KeepAwake has nothing to do, since no process here holds the run up.
func (e *Engine) KeepAwake(context.Context, string) (stop func()) { return func() {} }

// FollowUntilStopped follows the run until it ends or waits, and then puts its branch in this clone.
// If the run cannot move, it says why. The run goes on whether or not anyone follows it.
func (e *Engine) FollowUntilStopped(ctx context.Context, id string) error {
	if lock, err := e.Store.Lock(id); err == nil {
		defer lock.Release()
	}
	var trouble error
	began, had := time.Now(), 0
	patience, well, examined := shortPatience, began, began
	for {
		var stopped, open, moved bool
		var agents []string
		var undecided string
		err := e.mirror(ctx, id, func(r *replica) {
			stopped, open, agents = r.state.Status(true) != run.Running, r.open, agentsAtWork(r.state)
			had = cmp.Or(had, r.state.Events)
			moved, undecided = r.state.Events > had, r.undecided
		})
		switch {
		case err != nil && (had == 0 || ctx.Err() != nil):
			return e.updateKnownBranch(ctx, id, cmp.Or(ctx.Err(), err))
		case err != nil:
			trouble, patience = err, longPatience
		case stopped:
			return e.updateKnownBranch(ctx, id, nil)
		case !open:
			trouble = e.launch(ctx, id)
		case undecided != "":
			trouble = reported(undecided)
		case time.Since(examined) > examineEvery:
			trouble, examined = e.whyStuck(ctx, id, agents), time.Now()
			// A worker that has just died is listed a little longer.
			if trouble == nil && (moved || time.Since(began) > absentAfter+examineEvery) {
				patience = longPatience
			}
		}
		switch {
		case trouble == nil:
			well = time.Now()
		case time.Since(well) > patience:
			return fmt.Errorf("%w\nrun %s is kept, and goes on by itself once that is mended; follow it with: muster wait %[2]s", trouble, id)
		case patience == longPatience:
			e.Warn(trouble)
		}
		if err := engine.Sleep(ctx, pollWorking); err != nil {
			return err
		}
	}
}

// updateKnownBranch shows the branch of the run as the store has it. An error in reaching a run that has ended is only a warning.
func (e *Engine) updateKnownBranch(ctx context.Context, id string, unreached error) error {
	s, err := e.Store.Load(id)
	if err != nil || unreached != nil && s.End == nil {
		return cmp.Or(unreached, err)
	}
	e.Warn(unreached)
	if !s.HasBranch() {
		return nil
	}
	if err := e.fetchMissing(ctx, id, commitsNeeded(s)); err != nil {
		return err
	}
	return e.UpdateBranch(ctx, s)
}

// claimAnnouncement reports whether this process is the one to say that the run has stopped. If none asks in time, a worker does.
// Only the clone that started a run may, because saying so runs a command of the run's.
func (e *Engine) claimAnnouncement(ctx context.Context, id string) bool {
	var open bool
	if !StartedIn(ctx, e.Repo, id) || e.mirror(ctx, id, func(r *replica) { open = r.open }) != nil || !open || e.needWorkers(ctx) != nil {
		return false
	}
	won, _ := e.update(ctx, id, claimUpdate)
	return won
}

func agentsAtWork(s *run.State) []string {
	return lists.Map(s.Running(), func(step *run.Step) string { return step.Begin.Agent })
}

// whyStuck says why the run cannot move, if it cannot.
func (e *Engine) whyStuck(ctx context.Context, id string, agents []string) error {
	if err := e.needWorkers(ctx, agents...); err != nil {
		return err
	}
	reports, err := e.progressOf(ctx, id)
	for _, report := range reports {
		if report.Trouble != "" {
			return reported(report.Trouble)
		}
	}
	return err
}

func reported(trouble string) error { return fail.New(fail.ToolExec, "a worker reports: %s", trouble) }
