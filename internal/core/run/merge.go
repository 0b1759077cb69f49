package run

import "muster/internal/core/fail"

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
		return Deliverable{}, fail.Invalid("run %s is %s, so it is too early to merge\nsee what it needs: muster status %[1]s", id, status)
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
