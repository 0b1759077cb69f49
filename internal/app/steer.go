package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/engine"
)

// These methods store what the person wants. Drive or Detach then carries it out,
// unless another process is driving the run, which notices by itself.

// Reply answers asks, all of them or none, and takes in what the person has done by hand.
func (a *App) Reply(ctx context.Context, id string, replies ...run.Reply) error {
	var commands []command
	for _, reply := range replies {
		reply.Text = a.Masker().Mask(reply.Text)
		commands = append(commands, func(r loaded) ([]run.Event, error) { return r.Reply(reply) })
	}
	state, err := a.change(ctx, id, append(commands, a.takeInEdits(ctx), a.takeInCommits(ctx, ""), a.takeInAllowed(ctx))...)
	if err != nil || !slices.ContainsFunc(replies, func(reply run.Reply) bool { return reply.Known }) {
		return err
	}
	return a.Store.ChangeKnownFailures(func(known []run.KnownFailure) []run.KnownFailure { return append(known, state.Accepted...) })
}

// Tell steers the run's authors: they are interrupted, and go on with the words.
// It needs a Drive or Detach only if it reports that work at a gate was sent back.
func (a *App) Tell(ctx context.Context, id, words string) (sentBack bool, err error) {
	tell := func(r loaded) ([]run.Event, error) {
		sentBack = r.TellActsAtOnce()
		return r.Tell(a.Masker().Mask(words))
	}
	_, err = a.change(ctx, id, tell, a.takeInAllowed(ctx), func(r loaded) ([]run.Event, error) {
		if !sentBack {
			return nil, nil
		}
		return a.takeInCommits(ctx, "")(r)
	})
	return sentBack && err == nil, err
}

// Sync brings what the base has gained into a finished run's branch. It reports false if that is nothing.
func (a *App) Sync(ctx context.Context, id, baseRef string) (moved bool, err error) {
	if _, err := a.loadIdle(ctx, id); err != nil {
		return false, err
	}
	_, err = a.change(ctx, id, a.onBranch(ctx, func(r loaded, branch run.Branch) ([]run.Event, error) {
		var base string
		if ref := cmp.Or(baseRef, a.baseRef(ctx, r.State)); r.HasBranch() {
			if base, _, err = a.Base(ctx, ref); err != nil {
				return nil, fail.Invalid("the base of run %s, %s, is gone\nname another: muster sync %[1]s --base REF", id, ref)
			}
			if needs, err := a.needsBase(ctx, r.State, r.BranchCommit(branch), base); err != nil {
				return nil, err
			} else if !needs {
				base = ""
			}
		}
		moved = base != ""
		return r.Sync(base, branch)
	}), a.takeInAllowed(ctx))
	return moved, err
}

// needsBase reports whether a sync would bring the branch, which is at commit, anything. None may leave it without its change.
func (a *App) needsBase(ctx context.Context, state *run.State, commit, base string) (bool, error) {
	if has, _ := a.Repo.IsAncestor(ctx, base, state.Tip); has {
		return false, nil
	}
	switch fate := a.fateIn(ctx, state.TipBase, commit, base); {
	case fate.Revert != "" && state.Published != nil: // It is merged into, and would take the revert in.
		return false, undone(state, fate.Revert)
	case fate.Landed && a.addsNothing(ctx, base, commit):
		a.Notice("run " + state.Start.ID + " is merged already, so its branch stays as it is")
		return false, nil
	}
	return true, nil
}

// Cancel stops the run for good, and returns it once its agents have ended. Its work stays.
func (a *App) Cancel(ctx context.Context, id string) (run.View, error) {
	h, err := a.handle(ctx, id)
	if err != nil {
		return run.View{}, err
	}
	// This comes first, because the process may have been suspended while it was writing to the store.
	defer h.engine.KeepAwake(ctx, id)()
	if _, err = a.change(ctx, id, func(r loaded) ([]run.Event, error) { return r.Cancel(), nil }); err != nil {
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
