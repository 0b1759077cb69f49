package team

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/run"
)

const (
	// checkUp is how often an attended run is examined.
	checkUp = time.Second
	// A trouble that was there from the start is given up on soon. A later one is likely a restart, and is sat out.
	shortPatience, longPatience = 5 * time.Second, 90 * time.Second
)

// Drive is Attend for one process of a clone at a time, as on the local engine.
func (e *Engine) Drive(ctx context.Context, id string) error {
	lock, err := e.Journal.Lock(id)
	if err != nil {
		return err
	}
	defer lock.Release()
	return e.Attend(ctx, id)
}

// Attend follows the run until it ends or waits, and then puts its branch in this clone.
// If the run cannot move, it says why. The run goes on whether or not anyone attends it.
func (e *Engine) Attend(ctx context.Context, id string) error {
	if lock, err := e.Journal.Lock(id); err == nil {
		defer lock.Release()
	}
	var trouble error
	began, had := time.Now(), 0
	patience, well, examined := shortPatience, began, began
	for {
		var rests, open, moved bool
		var agents []string
		var undecided string
		err := e.mirror(ctx, id, func(r *replica) {
			rests, open, agents = r.state.Status(true) != run.Running, r.open, agentsAtWork(r.state)
			had = cmp.Or(had, r.state.Events)
			moved, undecided = r.state.Events > had, r.undecided
		})
		switch {
		case err != nil && (had == 0 || ctx.Err() != nil):
			return e.showKnown(ctx, id, cmp.Or(ctx.Err(), err))
		case err != nil:
			trouble, patience = err, longPatience
		case rests:
			return e.showKnown(ctx, id, nil)
		case !open:
			trouble = e.launch(ctx, id)
		case undecided != "":
			trouble = reported(undecided)
		case time.Since(examined) > checkUp:
			trouble, examined = e.examine(ctx, id, agents), time.Now()
			// A worker that has just died is listed a little longer.
			if trouble == nil && (moved || time.Since(began) > absentAfter+checkUp) {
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
		if err := pause(ctx, glance); err != nil {
			return err
		}
	}
}

// showKnown shows the branch of the run as the journal has it. An error in reaching a run that has ended is only a warning.
func (e *Engine) showKnown(ctx context.Context, id string, unreached error) error {
	s, err := e.Journal.Load(id)
	if err != nil || unreached != nil && s.End == nil {
		return cmp.Or(unreached, err)
	}
	e.Warn(unreached)
	return e.show(ctx, s)
}

// Claim reports whether this process is the one to say that the run has come to rest. If none asks in time, a worker does.
// Only the clone that started a run may, because saying so runs a command of the run's.
func (e *Engine) Claim(ctx context.Context, id string) bool {
	var open bool
	if !StartedIn(ctx, e.Repo, id) || e.mirror(ctx, id, func(r *replica) { open = r.open }) != nil || !open || e.staffed(ctx) != nil {
		return false
	}
	won, _ := e.update(ctx, id, claimUpdate)
	return won
}

// Examine says why the run cannot move, if it cannot.
func (e *Engine) Examine(ctx context.Context, s *run.State) error {
	return e.examine(ctx, s.Start.ID, agentsAtWork(s))
}

func agentsAtWork(s *run.State) (agents []string) {
	for _, step := range s.Running() {
		agents = append(agents, step.Begin.Agent)
	}
	return agents
}

func (e *Engine) examine(ctx context.Context, id string, agents []string) error {
	if err := e.staffed(ctx, agents...); err != nil {
		return err
	}
	signs, err := e.signs(ctx, id)
	for _, sign := range signs {
		if sign.Trouble != "" {
			return reported(sign.Trouble)
		}
	}
	return err
}

func reported(trouble string) error { return fail.New(fail.ToolExec, "a worker reports: %s", trouble) }
