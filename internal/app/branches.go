package app

import (
	"context"
	"maps"
	"time"

	"muster/internal/engine"
)

const branchPause = 2 * time.Second

// BranchMoves tells of each move of a branch until ctx ends. A commit by hand leaves no event,
// and yet decides whether a run is verified or merged.
func (a *App) BranchMoves(ctx context.Context) <-chan struct{} {
	moves := make(chan struct{}, 1)
	watchBranches(ctx, moves, func() []*App { return []*App{a} })
	return moves
}

// News tells of each event and each move of a branch until ctx ends: here, or with everywhere in any repository, even one that is new.
func (a *App) News(ctx context.Context, everywhere bool) <-chan struct{} {
	changes, watched := make(chan struct{}, 1), map[*App]bool{}
	watchBranches(ctx, changes, func() []*App {
		all := a.hereOrEverywhere(ctx, everywhere)
		for _, there := range all {
			if !watched[there] {
				watched[there] = true
				go relay(ctx, there.Engines.Changes(ctx), changes)
			}
		}
		return all
	})
	return changes
}

// watchBranches takes its first look before it returns. The more repositories there are, the less often it looks.
func watchBranches(ctx context.Context, moves chan<- struct{}, repositories func() []*App) {
	pause := branchPause
	look := func() map[*App]map[string]string {
		branches := map[*App]map[string]string{}
		for _, there := range repositories() {
			if branches[there] = nil; there.Checkout != nil {
				branches[there], _ = there.Checkout.Refs(ctx, "refs/heads/")
			}
		}
		pause = branchPause * time.Duration(1+len(branches)/10)
		return branches
	}
	before := look()
	go func() {
		for engine.Sleep(ctx, pause) == nil {
			if now := look(); !maps.EqualFunc(before, now, maps.Equal) {
				before = now
				signal(moves)
			}
		}
	}()
}

func relay(ctx context.Context, from <-chan struct{}, to chan<- struct{}) {
	for {
		select {
		case <-from:
			signal(to)
		case <-ctx.Done():
			return
		}
	}
}

// signal never waits: one that has not been read yet stands for this one too.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
