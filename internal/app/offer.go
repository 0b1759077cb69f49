package app

import (
	"context"

	"muster/internal/core/run"
)

// Offer is what Merge and Publish would take of a run now. A commit is empty where that call would be refused, or do nothing.
type Offer struct {
	Merge, Publish string
	// Onto is the branch that a merge would go into.
	Onto string
	// Draft is set when the pull request can only be one.
	Draft bool
}

// Offer returns how the work of a run, as State gave it, can land. It does not try the merge, or ask the remote.
func (a *App) Offer(ctx context.Context, state *run.State, owned bool) (offer Offer, err error) {
	if a.Checkout == nil || !state.HasBranch() {
		return offer, nil
	}
	branch, err := a.branchFacts(ctx, state)
	if err != nil {
		return offer, err
	}
	_, offer.Onto, err = a.Checkout.Head(ctx)
	if work, err := state.ToMerge(branch, owned); err == nil && offer.Onto != state.Start.Branch {
		offer.Merge = work.Commit
	}
	if _, err := state.MayPublish(owned, true); err == nil {
		offer.Publish, offer.Draft = state.BranchCommit(branch), state.Status(owned) != run.Done
	}
	return offer, err
}
