package run

import (
	"slices"

	"muster/internal/core/lists"
)

// Need is what a run needs from the person. The lower comes first.
type Need int

// The groups of `muster status` and of the dashboard's inbox.
const (
	// NeedsAnswer is a run that stands still until the person replies, or hands it back.
	NeedsAnswer Need = iota
	// NeedsLook is a run that has failed, was interrupted, or has work to merge.
	NeedsLook
	// NeedsNothing is a run that goes on by itself, or has been dealt with.
	NeedsNothing
)

// String is the heading of the group.
func (n Need) String() string {
	return [...]string{"Needs an answer", "Needs a look", "Needs nothing"}[n]
}

// Need says which group the run is in. To delete the branch of one that has ended, or to revert its work, is to deal with it.
func (v View) Need() Need {
	switch {
	case len(v.Asks) > 0 || v.Paused || v.Status == Waiting:
		return NeedsAnswer
	case v.Status == Interrupted:
		return NeedsLook
	case v.Merged || v.Reverted || v.BranchDeleted:
		return NeedsNothing
	case v.Status == Failed, v.Status == Done && v.HasChange():
		return NeedsLook
	}
	return NeedsNothing
}

// HasChange reports whether the run has anything to merge.
func (v View) HasChange() bool { return v.Commit != "" && v.Commit != v.Base }

// SetMerged notes whether the run's work has landed. Nobody is told to land work that has, or that they have reverted.
func (v *View) SetMerged(merged bool) {
	if v.Merged = merged; merged || v.Reverted {
		v.Next = v.NextBut("merge", "pr")
	}
}

// Standing says in a few words where the run stands, for a list.
func (v View) Standing() string {
	status := string(v.Status)
	switch {
	case v.Paused:
		return "paused for your edits"
	case len(v.Asks) > 0:
		return status + ": " + string(v.Asks[0].Kind)
	case v.Queued && v.HeldBack:
		return "queued, after " + v.After
	case v.Queued:
		return "queued"
	case v.Merged:
		return status + ", merged"
	case v.Reverted:
		return status + ", reverted"
	case v.BranchDeleted:
		return status + ", no branch here"
	case v.Verified:
		return status + ", verified"
	case v.Status == Done && v.Unverified != "":
		return status + ", not verified"
	}
	return status
}

// Listed is a run in a list that covers several repositories.
type Listed struct {
	View
	// Repository is the top of its checkout, or empty for a run outside any.
	Repository string `json:"repository"`
}

// Shortlist orders runs by what they need, those that have not ended first, and otherwise as they are given.
// Of those that have ended and need no answer, it keeps only so many; a limit of 0 keeps all.
func Shortlist(runs []Listed, limit int) []Listed {
	ended := func(v Listed) bool { return v.Status.Over() && v.Need() != NeedsAnswer }
	var sorted []Listed
	for need := range NeedsNothing + 1 {
		group := lists.Filter(runs, func(v Listed) bool { return v.Need() == need })
		sorted = slices.Concat(sorted, slices.DeleteFunc(slices.Clone(group), ended), lists.Filter(group, ended))
	}
	seen := 0
	return lists.Filter(sorted, func(v Listed) bool {
		if ended(v) {
			seen++
		}
		return !ended(v) || limit == 0 || seen <= limit
	})
}
