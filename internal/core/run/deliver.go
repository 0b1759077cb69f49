package run

import (
	"cmp"

	"muster/internal/core/fail"
)

// This file says whether finished work may leave its branch: by a merge, or by a pull request.

// Deliverable is work that a run has finished, and that may be merged.
type Deliverable struct {
	// Commit holds the work, which starts after Base.
	Commit, Base string
	// Earlier is set when the run has gone on since, and was then cancelled or failed.
	Earlier bool

	unverified string
}

// Unverified says why a checkout that has merged the work is not verified, or nothing if it is.
// sameTree is whether the checkout now holds the very files of the work.
func (d Deliverable) Unverified(sameTree bool) string {
	if d.unverified == "" && !sameTree {
		return "your branch had moved on, so the result is not the tree that was verified; run your checks"
	}
	return d.unverified
}

// ToMerge returns the work that `muster merge` is to bring in, or why there is none. owned is whether an engine is driving the run.
func (s *State) ToMerge(b Branch, owned bool) (Deliverable, error) {
	id, status, commit := s.Start.ID, s.Status(owned), s.BranchCommit(b)
	switch {
	case !status.Over():
		return Deliverable{}, fail.Invalid("run %s is %s, so it is too early to merge", id, status).Advise("\nsee what it needs: muster status %s", id)
	case !s.HasBranch():
		return Deliverable{}, fail.Invalid("run %s has no branch to merge\nsee what it did: muster report %[1]s", id)
	case status == Done:
		return Deliverable{Commit: commit, Base: s.TipBase, unverified: s.WithBranch(b).endedUnverified()}, s.noOpenEdits(b)
	case s.delivered.Commit != "" && (commit == s.Tip || commit == s.delivered.Commit):
		earlier := s.delivered
		earlier.Earlier = true
		return earlier, s.noOpenEdits(b)
	}
	return Deliverable{}, fail.Invalid("run %s is %s, and its work was not accepted\ngo on with: muster revise %[1]s FEEDBACK, or take it as it is: git merge %[3]s", id, status, s.Start.Branch)
}

// MayPublish says why the run can have no pull request now or, if it can, whether that has to be a draft.
// owned is whether an engine is driving the run, and draft whether the person asked for one.
func (s *State) MayPublish(owned, draft bool) (asDraft bool, err error) {
	switch id, status := s.Start.ID, s.Status(owned); {
	case s.Start.Branch == "" || s.Tip == "" && status.Over():
		return false, fail.Invalid("run %s has no branch to open a pull request from\nsee what it did: muster report %[1]s", id)
	case status == Running || status == Interrupted || s.HeldBack():
		return false, fail.Invalid("run %s is %s, so it is too early for a pull request", id, status).Advise("\nsee what it needs: muster status %s", id)
	case status.Over() && status != Done && !draft:
		return false, fail.Invalid("run %s is %s, and its work was not accepted", id, status).
			Advise("\ngo on with: muster revise %s FEEDBACK, or show it as it is: muster pr %[1]s --draft", id)
	default:
		return draft || status != Done, nil
	}
}

// PublishesNow reports whether a run with --pr, which has just stopped, is to open or update its pull request:
// when it is done, and as a draft while a change waits for the person. A watch pushes its own rounds.
func (s *State) PublishesNow() bool {
	// A question has changed nothing, so it must not push.
	if s.course.keepsEnd() || s.End != nil && s.course.endedAside {
		return false
	}
	status := s.Status(false)
	return s.Start.PullRequest && !s.InWatchedRound() && (status == Done && s.HasBranch() || status == Waiting && s.Paused == nil && s.hasWork() && !s.HeldBack())
}

// Pushed notes a push, from which on `sync` merges, and no longer rebases.
func (s *State) Pushed(push Publish) []Event {
	if s.Published != nil && *s.Published == push && (!s.isDone() || !s.OwesPush()) {
		return nil
	}
	return []Event{{Published: &push}}
}

// MayReorder says why the branch's commits cannot be sorted into a stack, if they cannot.
func (s *State) MayReorder(b Branch) error {
	switch {
	case s.End == nil || s.MovedByPerson(b):
		return fail.Invalid("run %s has work left to verify, so it is too early for a stack", s.Start.ID).Advise("\ncarry on with: muster resume %s", s.Start.ID)
	case s.Published != nil:
		return fail.Invalid("%s was pushed as one branch, and a stack would rewrite its commits\nupdate it with: muster pr %s", s.Start.Branch, s.Start.ID)
	}
	return nil
}

// Reorder replaces the tip with a commit that has the same files. They are those that were verified, so the run is not reopened.
func (s *State) Reorder(tip, sorted string, b Branch) ([]Event, error) {
	if tip != s.Tip {
		return nil, fail.New(fail.Session, "another process changed run %s meanwhile; try again", s.Start.ID)
	}
	return []Event{{Adopted: &Adoption{Head: sorted}}}, cmp.Or(s.MayReorder(b), s.notCheckedOut(b))
}
