package run

import (
	"cmp"
	"fmt"
	"slices"
)

// Branch is what git says of a run's branch. The log cannot know it, because the person may move the branch at any time.
type Branch struct {
	// At is its commit, or empty if there is no such branch.
	At string
	// Placed is where muster last put it in this clone. Where that was not noted, Reflog says where it has been, newest first.
	Placed string
	Reflog []string
	// HasTip is set when the run's tip is in the history of At or, if the branch is gone, of the person's HEAD.
	// It need not be read unless the person has moved or deleted the branch.
	HasTip bool

	// The rest matters only to the person's commands.
	CheckedOut bool
	// OpenEdits is the worktree that `open` gave the person, if they have edited it.
	OpenEdits string
	// Replacement is to take At's place: the person's commits replayed on the tip, or what others pushed.
	Replacement string
}

// HasBranch reports whether the run has put anything on a branch.
func (s *State) HasBranch() bool { return s.Start.Branch != "" && s.Tip != "" }

// WasTip reports whether the commit is, or ever was, the run's tip.
func (s *State) WasTip(commit string) bool { return slices.Contains(s.tips, commit) }

// LastPlaced returns where muster last put the branch, or nothing if it never did.
func (s *State) LastPlaced(b Branch) string {
	if b.Placed != "" {
		return b.Placed
	}
	if slices.Contains(b.Reflog, s.Tip) {
		return s.Tip
	}
	history := append([]string{b.At}, b.Reflog...)
	if i := slices.IndexFunc(history, s.WasTip); i >= 0 {
		return history[i]
	}
	return ""
}

// MovedByPerson tells a branch that someone committed to, or moved back, from one that has yet to follow the tip.
func (s *State) MovedByPerson(b Branch) bool {
	if !s.HasBranch() || b.At == "" || b.At == s.Tip {
		return false
	}
	placed := s.LastPlaced(b)
	for _, tip := range slices.Backward(s.tips) {
		if tip == b.At || tip == placed {
			return tip != b.At
		}
	}
	return true
}

// BranchCommit returns the commit that stands for the run's work: the person's if they moved the branch, and else the tip.
func (s *State) BranchCommit(b Branch) string {
	if s.MovedByPerson(b) {
		return b.At
	}
	return s.Tip
}

// MustMoveBranch reports whether the branch is to be moved to the tip. It is never moved away from where the person put it.
func (s *State) MustMoveBranch(b Branch) (bool, error) {
	switch {
	case !s.HasBranch() || b.At == s.Tip:
		return false, nil
	case b.At == "":
		// A branch that was merged has been deleted on purpose.
		return !b.HasTip, nil
	case !s.MovedByPerson(b):
		return true, nil
	case s.LastPlaced(b) == s.Tip:
		return false, nil
	}
	return false, fmt.Errorf("someone committed to %s while the run was at work\ntake their commits in with: muster resume %s", s.Start.Branch, s.Start.ID)
}

// WithBranch returns the run as it is to be shown: one whose branch the person has moved is not verified.
// That is never stored, since they may move it back.
func (s *State) WithBranch(b Branch) *State {
	if s.End == nil || !s.End.Verified || !s.MovedByPerson(b) {
		return s
	}
	shown := *s
	shown.End, shown.branchMoved = &End{Status: s.End.Status}, true
	return &shown
}

// DiffRange returns the commits between which the run's work lies or, given a step of a task or an attempt, that one's.
// Work that is not on the branch yet counts only while the branch has none.
func (s *State) DiffRange(step string) (from, to string) {
	if found := s.steps[step]; found != nil {
		if e := s.stages[found.Stage].entrantOf(found); e != nil && e.Work != "" {
			return e.span().From, e.span().To
		}
		if stage := s.stages[found.Stage]; stage.Task != nil && stage.Work != "" {
			return stage.Onto, stage.Work
		}
	}
	unfinished := cmp.Or(s.lastStage(func(stage *Stage) bool { return stage.Work != "" }), &Stage{})
	return s.TipBase, cmp.Or(s.Tip, unfinished.Work, s.Head)
}
