package app

import (
	"cmp"
	"context"

	"muster/internal/config"
	"muster/internal/core/run"
	"muster/internal/core/triage"
	"muster/internal/engine"
	"muster/internal/work/sandbox"
)

// Resume takes in what the person did by hand and the flags they gave, and tries faulted steps again.
// A run that another process is driving it can only adjust, and says so with busy.
func (a *App) Resume(ctx context.Context, id string, options Options) (busy bool, err error) {
	r, err := a.load(ctx, id)
	if err = cmp.Or(a.OutsideStep(), options.Pins.Validate(), err); err != nil {
		return false, err
	}
	if r.engine.Busy(ctx, r.State) {
		return true, a.adjust(ctx, id, options)
	}
	state, err := a.change(ctx, id, a.takeInEdits(ctx), a.takeInCommits(ctx, ""), func(r loaded) ([]run.Event, error) {
		changes, err := a.changes(ctx, r, options)
		if err != nil {
			return nil, err
		}
		return r.Resume(changes)
	})
	if err == nil && state.End != nil && options.Pins != (triage.Pins{}) {
		a.Notice("run " + r.id + " has ended, so nothing is planned again; ask for more with: muster revise " + r.id + " FEEDBACK")
	}
	return false, err
}

// adjust sets the budget of a run that another process is driving. While no step is at work, as during a usage limit,
// it sets the agent, model and effort too. For anything else its error matches ErrLive.
func (a *App) adjust(ctx context.Context, id string, options Options) error {
	_, err := a.change(ctx, id, func(r loaded) ([]run.Event, error) {
		given := options.Flags
		allowed := config.Flags{BudgetUSD: given.BudgetUSD, BudgetTokens: given.BudgetTokens, BudgetSteps: given.BudgetSteps}
		if len(r.Running()) == 0 {
			allowed.Agent, allowed.Model, allowed.Effort = given.Agent, given.Model, given.Effort
		}
		if options != (Options{Flags: allowed}) {
			return nil, engine.Live(id)
		}
		changes, err := a.changes(ctx, r, options)
		if err != nil {
			return nil, err
		}
		events, err := r.Adjust(changes)
		if err == nil && len(events) == 0 && options == (Options{}) {
			err = engine.Live(id)
		}
		return events, err
	})
	return err
}

// changes gathers what the person's flags and configuration say as they resume.
func (a *App) changes(ctx context.Context, r loaded, options Options) (run.Changes, error) {
	flagged, notices, err := config.Override(r.Settings, a.Env, options.Flags)
	if err == nil && options.Flags.Agent != "" {
		err = r.engine.FindAgents(&flagged, nil)
	}
	if err == nil && r.engine.RunsHere() {
		err = sandbox.Check(flagged.Sandbox)
	}
	for _, notice := range notices {
		a.Notice(notice)
	}
	changes := run.Changes{Settings: flagged, Pins: options.Pins, Target: options.Step, Force: options.Force}
	if err == nil && (options.Step != "" || options.Pins != triage.Pins{}) {
		changes.Checkout, err = a.checkoutNow(ctx, r, false)
	}
	if err != nil {
		return changes, err
	}
	if r.WantsOtherChecks() {
		planner, err := a.PlannerAt(ctx, options, r.Base)
		if err != nil {
			return changes, err
		}
		changes.Configured = &planner.Settings
	} else {
		changes.Configured = a.configuredNow(options.Flags)
	}
	if now := changes.Configured; now != nil {
		now.SandboxAllow = a.allowedNow(ctx, r, now.SandboxAllow)
	}
	return changes, nil
}
