package app

import (
	"cmp"
	"context"
	"errors"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/engine/local"
)

// These methods store what the person wants. Drive or Detach then carries it out,
// unless another process is driving the run, which notices by itself.

// Reply settles an ask.
func (a *App) Reply(ctx context.Context, id string, reply run.Reply) error {
	reply.Text = a.Masker().Mask(reply.Text)
	err := a.change(ctx, id, func(_ handle, state *run.State) ([]run.Event, error) { return state.Reply(reply) }, a.adoptEdits(ctx), a.adoptCommits(ctx))
	if err != nil || !reply.Known {
		return err
	}
	h, state, err := a.load(ctx, id)
	if err != nil {
		return err
	}
	return h.journal.ChangeKnownFailures(func(known []run.KnownFailure) []run.KnownFailure { return append(known, state.Accepted...) })
}

// Tell steers the run's authors: they are interrupted, and go on with the words.
func (a *App) Tell(ctx context.Context, id, words string) error {
	return a.change(ctx, id, func(_ handle, state *run.State) ([]run.Event, error) { return state.Tell(a.Masker().Mask(words)) })
}

// Resume takes in what the person did by hand and the flags they gave, and tries faulted steps again.
// Its error matches ErrLive if another process is driving the run.
func (a *App) Resume(ctx context.Context, id string, options Options) error {
	if err := cmp.Or(a.outsideStep(), options.Pins.Validate()); err != nil {
		return err
	}
	busy := a.idle(ctx, id)
	if busy != nil && (!errors.Is(busy, ErrLive) || options != Options{Flags: config.Flags{BudgetUSD: options.Flags.BudgetUSD}}) {
		return busy
	}
	if busy == nil {
		if err := a.change(ctx, id, a.adoptEdits(ctx), a.adoptCommits(ctx)); err != nil {
			return err
		}
	}
	return a.change(ctx, id, func(_ handle, state *run.State) ([]run.Event, error) {
		changed, notices, err := config.Override(state.Settings, a.Env, options.Flags)
		if err != nil {
			return nil, err
		}
		for _, notice := range notices {
			a.Notice(notice)
		}
		current, err := config.Load(a.Root(), a.Env, options.Flags)
		if err != nil {
			a.Notice("the run keeps the settings that it began with, because yours cannot be read: " + err.Error())
		} else {
			// Tokens and steps have no flag, so muster.yaml is the way to raise them; steps of one's own may be new.
			changed.Budget.Tokens = max(changed.Budget.Tokens, current.Settings.Budget.Tokens)
			changed.Budget.Steps = max(changed.Budget.Steps, current.Settings.Budget.Steps)
			if options.Step != "" {
				changed.Steps = current.Settings.Steps
			}
		}
		if busy != nil && changed.Budget == state.Settings.Budget && options.Flags.BudgetUSD == 0 {
			return nil, busy
		} else if busy != nil {
			return state.SetBudget(changed.Budget)
		}
		if state.WantsOtherChecks() {
			p, err := a.plannerAt(ctx, options, func() (string, error) { return state.Base, nil })
			if err != nil {
				return nil, err
			}
			changed = changed.WithChecksOf(p.settings)
		}
		if options.Flags.Agent != "" {
			if err := a.findAgents(&changed, nil); err != nil {
				return nil, err
			}
		}
		return state.Resume(run.Changes{Settings: changed, Pins: options.Pins, Target: options.Step, Force: options.Force})
	})
}

// idle returns an error if another process is at work on the run.
func (a *App) idle(ctx context.Context, id string) error {
	h, state, err := a.load(ctx, id)
	if err != nil || !h.journal.Locked(id) {
		return err
	}
	// An owner that has no more to do, or was killed, is about to let go.
	if state.Status(true) != run.Running || h.engine == h.local && !h.journal.Locked(local.Alive(id)) {
		if err := a.settle(ctx, id); err != nil || !h.journal.Locked(id) {
			return err
		}
	}
	return live(id)
}

// Revise asks a finished run for more, on the same branch. Material is quoted to its agents.
func (a *App) Revise(ctx context.Context, id, feedback, material string) error {
	return a.reopen(ctx, id, func(_ handle, state *run.State) ([]run.Event, error) {
		return state.Revise(a.Masker().Mask(feedback), material)
	})
}

// Sync brings what the base has gained into a finished run's branch. It reports false if that is nothing.
func (a *App) Sync(ctx context.Context, id, baseRef string) (moved bool, err error) {
	err = a.reopen(ctx, id, func(h handle, state *run.State) ([]run.Event, error) {
		if a.checkout == nil {
			return state.Sync("")
		}
		base, _, err := a.base(ctx, cmp.Or(baseRef, state.Start.BaseRef))
		if err != nil {
			return nil, fail.Invalid("the base of run %s, %s, is gone\nname another: muster sync %[1]s --base REF", id, cmp.Or(baseRef, state.Start.BaseRef))
		}
		events, err := state.Sync(base)
		if err != nil || base == "" {
			return nil, err
		}
		if has, err := h.repo.IsAncestor(ctx, base, state.Tip); err != nil || has {
			return nil, err
		}
		moved = true
		return events, nil
	})
	return moved, err
}

// reopen gives a finished run more to do, starting from the branch as the person left it.
func (a *App) reopen(ctx context.Context, id string, more func(handle, *run.State) ([]run.Event, error)) error {
	if err := cmp.Or(a.outsideStep(), a.idle(ctx, id)); err != nil {
		return err
	}
	return a.change(ctx, id, func(h handle, state *run.State) ([]run.Event, error) {
		var adopted []run.Event
		if head := h.personsCommit(ctx, state); head != "" {
			adopted = []run.Event{{Adopted: &run.Adoption{Head: head}}}
		}
		events, err := more(h, state)
		if len(events) == 0 {
			return nil, err
		}
		if inUse, _ := h.repo.CheckedOut(ctx, state.Start.Branch); inUse {
			return nil, fail.Invalid("%s is checked out, and muster never changes a checkout\nswitch to another branch there, then try again", state.Start.Branch)
		}
		return append(adopted, events...), a.handedBack(ctx, h, state)
	})
}
