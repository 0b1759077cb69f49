package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/triage"
	"muster/internal/engine"
	"muster/internal/work/sandbox"
)

// These methods store what the person wants. Drive or Detach then carries it out,
// unless another process is driving the run, which notices by itself.

// Reply answers asks, all of them or none, and takes in what the person has done by hand.
func (a *App) Reply(ctx context.Context, id string, replies ...run.Reply) error {
	var commands []command
	for _, reply := range replies {
		reply.Text = a.Masker().Mask(reply.Text)
		commands = append(commands, func(_ handle, state *run.State) ([]run.Event, error) { return state.Reply(reply) })
	}
	state, err := a.change(ctx, id, append(commands, a.takeInEdits(ctx), a.takeInCommits(ctx, ""))...)
	if err != nil || !slices.ContainsFunc(replies, func(reply run.Reply) bool { return reply.Known }) {
		return err
	}
	return a.Store.ChangeKnownFailures(func(known []run.KnownFailure) []run.KnownFailure { return append(known, state.Accepted...) })
}

// Tell steers the run's authors: they are interrupted, and go on with the words.
// It needs a Drive or Detach only if it reports that work at a gate was sent back.
func (a *App) Tell(ctx context.Context, id, words string) (sentBack bool, err error) {
	tell := func(_ handle, state *run.State) ([]run.Event, error) {
		sentBack = state.TellActsAtOnce()
		return state.Tell(a.Masker().Mask(words))
	}
	_, err = a.change(ctx, id, tell, func(h handle, state *run.State) ([]run.Event, error) {
		if !sentBack {
			return nil, nil
		}
		return a.takeInCommits(ctx, "")(h, state)
	})
	return sentBack && err == nil, err
}

// Resume takes in what the person did by hand and the flags they gave, and tries faulted steps again.
// A run that another process is driving it can only adjust, and says so with busy.
func (a *App) Resume(ctx context.Context, id string, options Options) (busy bool, err error) {
	h, state, err := a.load(ctx, id)
	if err = cmp.Or(a.OutsideStep(), options.Pins.Validate(), err); err != nil {
		return false, err
	}
	if h.engine.Busy(ctx, state) {
		return true, a.adjust(ctx, id, options)
	}
	_, err = a.change(ctx, id, a.takeInEdits(ctx), a.takeInCommits(ctx, ""), func(h handle, state *run.State) ([]run.Event, error) {
		changes, err := a.changes(ctx, h, state, options)
		if err != nil {
			return nil, err
		}
		return state.Resume(changes)
	})
	return false, err
}

// adjust sets the budget of a run that another process is driving. While no step is at work, as during a usage limit,
// it sets the agent, model and effort too. For anything else its error matches ErrLive.
func (a *App) adjust(ctx context.Context, id string, options Options) error {
	_, err := a.change(ctx, id, func(h handle, state *run.State) ([]run.Event, error) {
		given := options.Flags
		allowed := config.Flags{BudgetUSD: given.BudgetUSD, BudgetTokens: given.BudgetTokens, BudgetSteps: given.BudgetSteps}
		if len(state.Running()) == 0 {
			allowed.Agent, allowed.Model, allowed.Effort = given.Agent, given.Model, given.Effort
		}
		if options != (Options{Flags: allowed}) {
			return nil, engine.Live(id)
		}
		changes, err := a.changes(ctx, h, state, options)
		if err != nil {
			return nil, err
		}
		events, err := state.Adjust(changes)
		if err == nil && len(events) == 0 && options == (Options{}) {
			err = engine.Live(id)
		}
		return events, err
	})
	return err
}

// changes gathers what the person's flags and configuration say as they resume.
func (a *App) changes(ctx context.Context, h handle, state *run.State, options Options) (run.Changes, error) {
	flagged, notices, err := config.Override(state.Settings, a.Env, options.Flags)
	if err == nil && options.Flags.Agent != "" {
		err = h.engine.FindAgents(&flagged, nil)
	}
	if err == nil && h.engine.RunsHere() {
		err = sandbox.Check(flagged.Sandbox)
	}
	for _, notice := range notices {
		a.Notice(notice)
	}
	changes := run.Changes{Settings: flagged, Pins: options.Pins, Target: options.Step, Force: options.Force}
	if err == nil && (options.Step != "" || options.Pins != triage.Pins{}) {
		changes.Checkout, err = a.checkoutNow(ctx, h, state, false)
	}
	if err != nil {
		return changes, err
	}
	if state.WantsOtherChecks() {
		planner, err := a.PlannerAt(ctx, options, state.Base)
		if err == nil {
			changes.Configured = &planner.Settings
		}
		return changes, err
	}
	if loaded, err := config.Load(a.Root(), a.Env, options.Flags); err != nil {
		a.Notice("the run keeps the settings that it began with, because yours cannot be read: " + err.Error())
	} else {
		changes.Configured = &loaded.Settings
	}
	return changes, nil
}

// loadIdle is load, for a command that puts a run back to work. It refuses one that another process has.
func (a *App) loadIdle(ctx context.Context, id string) (*run.State, error) {
	h, state, err := a.load(ctx, id)
	if err = cmp.Or(a.OutsideStep(), err); err == nil && h.engine.Busy(ctx, state) {
		err = engine.Live(id)
	}
	return state, err
}

// Sync brings what the base has gained into a finished run's branch. It reports false if that is nothing.
func (a *App) Sync(ctx context.Context, id, baseRef string) (moved bool, err error) {
	if _, err := a.loadIdle(ctx, id); err != nil {
		return false, err
	}
	_, err = a.change(ctx, id, func(_ handle, state *run.State) ([]run.Event, error) {
		branch, err := a.branchFacts(ctx, state)
		if err != nil {
			return nil, err
		}
		var base string
		if ref := cmp.Or(baseRef, a.baseRef(ctx, state)); state.HasBranch() {
			if base, _, err = a.Base(ctx, ref); err != nil {
				return nil, fail.Invalid("the base of run %s, %s, is gone\nname another: muster sync %[1]s --base REF", id, ref)
			}
			if has, _ := a.Repo.IsAncestor(ctx, base, state.Tip); has {
				base = ""
			}
		}
		moved = base != ""
		return state.Sync(base, branch)
	})
	return moved, err
}

// Cancel stops the run for good, and returns it once its agents have ended. Its work stays.
func (a *App) Cancel(ctx context.Context, id string) (run.View, error) {
	h, err := a.handle(ctx, id)
	if err != nil {
		return run.View{}, err
	}
	// This comes first, because the process may have been suspended while it was writing to the store.
	defer h.engine.KeepAwake(ctx, id)()
	if _, err = a.change(ctx, id, func(_ handle, state *run.State) ([]run.Event, error) { return state.Cancel(), nil }); err != nil {
		return run.View{}, err
	}
	for {
		view, err := a.Drive(ctx, id)
		if !errors.Is(err, ErrLive) {
			return view, err
		}
		// A process in another container cannot be seen to be suspended.
		slow := time.AfterFunc(engine.UnlockGrace, func() {
			a.Notice("waiting for the process that has run " + id + " to stop it; if that is suspended, let it go on with fg in its terminal")
		})
		view, err = a.Wait(ctx, id)
		if slow.Stop(); err != nil || view.Status.Over() {
			return view, err
		}
	}
}
