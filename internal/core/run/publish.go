package run

import (
	"cmp"

	"muster/internal/core/fail"
)

// MayPublish says why the run can have no pull request now or, if it can, whether that has to be a draft.
// owned is whether an engine is driving the run, and draft whether the person asked for one.
func (s *State) MayPublish(owned, draft bool) (asDraft bool, err error) {
	switch id, status := s.Start.ID, s.Status(owned); {
	case s.Start.Branch == "" || s.Tip == "" && status.Over():
		return false, fail.Invalid("run %s has no branch to open a pull request from\nsee what it did: muster report %[1]s", id)
	case status == Running || status == Interrupted:
		return false, fail.Invalid("run %s is %s, so it is too early for a pull request\nsee what it needs: muster status %[1]s", id, status)
	case status.Over() && status != Done && !draft:
		return false, fail.Invalid("run %s is %s, and its work was not accepted\ngo on with: muster revise %[1]s FEEDBACK, or show it as it is: muster pr %[1]s --draft", id, status)
	default:
		return draft || status != Done, nil
	}
}

// PublishesNow reports whether a run with --pr, which has just stopped, is to open or update its pull request:
// when it is done, and as a draft while a change waits for the person.
func (s *State) PublishesNow() bool {
	status := s.Status(false)
	return s.Start.PullRequest && (status == Done && s.HasBranch() || status == Waiting && s.Paused == nil && s.lastStage((*Stage).Writes) != nil)
}

// Pushed notes a push, from which on `sync` merges, and no longer rebases.
func (s *State) Pushed(push Publish) []Event {
	if s.Published != nil && *s.Published == push {
		return nil
	}
	return []Event{{Published: &push}}
}

// MayReorder says why the branch's commits cannot be sorted into a stack, if they cannot.
func (s *State) MayReorder(b Branch) error {
	switch {
	case s.End == nil || s.MovedByPerson(b):
		return fail.Invalid("run %s has work left to verify, so it is too early for a stack\ncarry on with: muster resume %[1]s", s.Start.ID)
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
