package run

import "muster/internal/core/fail"

// Sync brings the base, which is now at the given commit, into a finished run's branch. With no commit, there is nothing to bring.
func (s *State) Sync(base string, b Branch) ([]Event, error) {
	switch {
	case s.End == nil:
		return nil, fail.Invalid("run %s has not ended\nlet it finish first", s.Start.ID).Advise(": muster status %s", s.Start.ID)
	case s.End.Status != Done:
		return nil, fail.Invalid("run %s is %s, and its work was not accepted\nfinish it first", s.Start.ID, s.End.Status).Advise(": muster revise %s FEEDBACK", s.Start.ID)
	case !s.HasBranch():
		return nil, fail.Invalid("run %s has no branch to bring up to date", s.Start.ID)
	case base == "":
		return nil, nil
	}
	stage := s.stageOnDocuments("sync")
	if whole := s.lastWhole(); whole != nil {
		stage = s.stageOnWholeBranch("sync", whole)
	}
	stage.Sync = base
	return s.onBranchAsLeft(b, Event{Reopened: &Reopen{For: Synced}}, addStage(stage)[0])
}
