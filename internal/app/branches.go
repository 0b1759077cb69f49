package app

import (
	"context"
	"maps"
	"sync"
	"time"

	"muster/internal/engine"
)

const branchPause = 2 * time.Second

// BranchMoves tells of each move of a branch or switch to another, and is closed once ctx has ended.
// A commit by hand leaves no event, and yet decides whether a run is verified or merged.
func (a *App) BranchMoves(ctx context.Context) <-chan struct{} {
	return watchBranches(ctx, func() []*App { return []*App{a} })
}

// News is BranchMoves, and tells of each event too: here or everywhere, even in a repository that is new.
func (a *App) News(ctx context.Context, everywhere bool) <-chan struct{} {
	changes, watched := make(chan struct{}, 1), map[*App]bool{}
	var relays sync.WaitGroup
	moves := watchBranches(ctx, func() []*App {
		all := a.hereOrEverywhere(ctx, everywhere)
		for _, there := range all {
			if !watched[there] {
				watched[there] = true
				events := there.Engines.Changes(ctx)
				relays.Go(func() { relay(ctx, events, changes) })
			}
		}
		return all
	})
	go func() {
		defer close(changes)
		defer relays.Wait()
		for range moves {
			signal(changes)
		}
	}()
	return changes
}

// watchBranches takes its first look before it returns. The more repositories there are, the less often it looks.
func watchBranches(ctx context.Context, repositories func() []*App) <-chan struct{} {
	look := func() map[*App]string {
		branches := map[*App]string{}
		for _, there := range repositories() {
			if branches[there] = ""; there.Checkout != nil {
				branches[there], _ = there.Checkout.BranchListing(ctx)
			}
		}
		return branches
	}
	moves, before := make(chan struct{}, 1), look()
	go func() {
		defer close(moves)
		for engine.Sleep(ctx, branchPause*time.Duration(1+len(before)/10)) == nil {
			if now := look(); !maps.Equal(before, now) {
				before = now
				signal(moves)
			}
		}
	}()
	return moves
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
