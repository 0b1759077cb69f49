package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/engine"
)

// This file tells a run that comes after another, its leader, what has become of that.

// comeAfter has a new run planned on what it would start from now.
func (a *App) comeAfter(ctx context.Context, start *run.Start, request Request) error {
	if request.Base != "" || request.wantsEdits() {
		return fail.Invalid("--after starts from the branch of run %s\nleave out --base and --dirty", request.After)
	}
	h, err := a.handle(ctx, request.After)
	if err != nil {
		return err
	}
	leader, err := a.leader(ctx, h.id)
	if start.After = h.id; leader.StartsFrom() != nil {
		start.StartFrom(*leader.StartsFrom())
	}
	return err
}

// leader gathers the facts about a run that another comes after.
func (a *App) leader(ctx context.Context, id string) (run.Leader, error) {
	r, err := a.load(ctx, id)
	if err != nil {
		return run.Leader{}, err
	}
	leader, start := run.Leader{End: r.End}, r.Start
	if a.Checkout == nil || start.Review {
		return leader, nil
	}
	baseRef := a.baseRef(ctx, r.State)
	if start.Snapshot == "" {
		leader.Before = &run.StartingPoint{BaseRef: baseRef, Base: r.Base}
	}
	if r.End == nil || !r.HasBranch() {
		return leader, nil
	}
	branch, err := a.ReadBranch(ctx, r.State)
	leader.Work = &run.StartingPoint{BaseRef: start.Branch, Base: r.BranchCommit(branch), Snapshot: start.Snapshot}
	// Work that was merged is taken from where it went: after a squash, its own commits would only conflict with that.
	if commit, gone := a.Checkout.Resolve(ctx, baseRef); gone == nil && a.fateIn(ctx, r.TipBase, leader.Work.Base, commit).Landed {
		leader.Work = &run.StartingPoint{BaseRef: baseRef, Base: commit}
	}
	return leader, err
}

// baseRef returns the branch that a run's work is for. That of a leader serves only until it is merged.
func (a *App) baseRef(ctx context.Context, state *run.State) string {
	if state.Start.After == "" {
		return state.Start.BaseRef
	}
	leader, _, err := a.State(ctx, state.Start.After)
	if err != nil || state.Start.BaseRef != leader.Start.Branch || !a.WithMerged(ctx, leader.View(false)).Merged {
		return state.Start.BaseRef
	}
	return a.baseRef(ctx, leader)
}

// catchUpWithLeader stores what follows for a run from how its leader stands now, and returns the run.
func (a *App) catchUpWithLeader(ctx context.Context, id string) (*run.State, error) {
	return a.change(ctx, id, func(r loaded) ([]run.Event, error) {
		if !r.HeldBack() {
			return nil, nil
		}
		leader, err := a.leader(ctx, r.Start.After)
		if err != nil {
			return nil, err
		}
		events := r.FollowLeader(leader)
		for _, event := range events {
			if from := cmp.Or(event.Released, &run.Release{}).From; from != nil {
				if from.Origin, err = r.engine.Origin(ctx, r.Start, from.Base); err == nil {
					err = a.keepCommits(ctx, r.id, nil, from.Base, from.Origin)
				}
			}
		}
		return events, err
	})
}

// ReleaseTeamRuns is how a worker catches each of the team's runs up with its leader, so that none needs its starter's machine.
func (a *App) ReleaseTeamRuns(ctx context.Context) error {
	ids, failures := a.Store.Unfinished()
	for _, id := range ids {
		if start, err := a.Store.Start(id); err == nil && start.After != "" && start.Settings.Engine.Temporal != "" {
			_, err = a.catchUpWithLeader(ctx, id)
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// behindLeader returns follow, with a run that is held back kept in step with its leader meanwhile.
func (a *App) behindLeader(follow following) following {
	return func(e engine.Engine, ctx context.Context, id string) (engine.Stop, error) {
		if start, err := a.Store.Start(id); err != nil || start.After == "" {
			return follow(e, ctx, id)
		}
		state, err := a.catchUpWithLeader(ctx, id)
		if err != nil {
			return engine.Stop{}, err
		} else if !state.HeldBack() {
			return follow(e, ctx, id)
		}
		both, ctx := errgroup.WithContext(ctx)
		watching, stopWatching := context.WithCancel(ctx)
		both.Go(func() error {
			if err := a.watchLeader(watching, id, state.Start.After); watching.Err() == nil {
				return err
			}
			return nil
		})
		stop, err := follow(e, ctx, id)
		stopWatching()
		return stop, cmp.Or(both.Wait(), err)
	}
}

// watchLeader returns once the run is no longer held back, or ctx has ended.
func (a *App) watchLeader(ctx context.Context, id, leader string) (failure error) {
	err := a.Follow(ctx, leader, func(u Update) bool {
		if u.State.End == nil {
			return true
		}
		state, err := a.catchUpWithLeader(ctx, id)
		failure = err
		return err == nil && state.HeldBack()
	})
	return cmp.Or(failure, err)
}

// reportLeaders tells how each run stands that holds this one back, itself or through others, until stop is called.
func (a *App) reportLeaders(ctx context.Context, id string) (stop func()) {
	// Even the shortest wait is told once.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var reports sync.WaitGroup
	for leader := a.heldBackBy(ctx, id); leader != ""; id, leader = leader, a.heldBackBy(ctx, leader) {
		var told string
		follower := id
		reports.Go(func() {
			_ = a.Follow(ctx, leader, func(u Update) bool {
				view := u.State.View(u.Owned)
				if words := leaderNotice(follower, view); words != told && !view.Status.Over() {
					told = words
					a.Notice(words)
				}
				return view.Status != run.Done
			})
		})
	}
	return func() { cancel(); reports.Wait() }
}

// heldBackBy returns the leader that a run still waits for, or "".
func (a *App) heldBackBy(ctx context.Context, id string) string {
	if start, err := a.Store.Start(id); err != nil || start.After == "" {
		return ""
	}
	if r, err := a.load(ctx, id); err == nil && r.HeldBack() {
		return r.Start.After
	}
	return ""
}

func leaderNotice(follower string, leader run.View) string {
	words := fmt.Sprintf("run %s starts when run %s is done; that is %s", follower, leader.ID, leader.Status)
	if len(leader.Asks) > 0 {
		words += ", and asks you: " + text.Line(leader.Asks[0].Text, 200)
	}
	if len(leader.Asks) > 0 || leader.Status != run.Running {
		words += "\nsee what it needs with: muster status " + leader.ID
	}
	return words
}
