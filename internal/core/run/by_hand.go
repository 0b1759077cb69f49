package run

import (
	"cmp"
	"slices"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
)

// This file takes in what the person does by hand: edits in the worktree that `open` gives them, and commits on the branch.

// Takeover is the work that the person gets from `open`.
type Takeover struct {
	Pause
	// Conversation is its author's, if there is one.
	Conversation Conversation
}

// Worktree names the worktree that the person gets: the author's own, which its conversation knows.
func (p Pause) Worktree() string { return cmp.Or(p.Stage, plan.ChangeStage) }

// Pause stops the run's steps, so that the person can take over one task or, with none named, the latest work.
func (s *State) Pause(task string) ([]Event, error) {
	if _, _, err := s.HandOver(task); err != nil || s.Paused != nil {
		return nil, err
	}
	return []Event{{Paused: &Pause{}}}, nil
}

// HandOver follows Pause, once the steps have stopped. It gives the person a stage's latest work or, if none is at work, the branch.
func (s *State) HandOver(task string) (Takeover, []Event, error) {
	if s.Start.Branch == "" || !s.hasWork() {
		return Takeover{}, nil, fail.Invalid("run %s changes no files, so there is nothing to take over\nask it more with: muster revise %[1]s TEXT", s.Start.ID)
	}
	if s.unreleased {
		return Takeover{}, nil, fail.Invalid("run %s comes after run %s and has not begun, so there is nothing to take over\nsee where it stands: muster status %[1]s", s.Start.ID, s.Start.After)
	}
	atWork := lists.Filter(s.Stages, func(stage *Stage) bool {
		return stage.Status != Done && stage.authoredAt > 0 && (task == "" || task == stage.ID)
	})
	if len(atWork) == 0 && task != "" {
		return Takeover{}, nil, fail.Invalid("run %s has no task %q at work\nsee its tasks: muster status %[1]s", s.Start.ID, task)
	}
	takeover := Takeover{Pause: Pause{Commit: s.Head}}
	stage := s.lastStage(func(stage *Stage) bool { return stage.authoredAt > 0 && stage.authoredAt == s.authoredAt })
	if len(atWork) > 0 {
		stage = slices.MaxFunc(atWork, func(a, b *Stage) int { return a.authoredAt - b.authoredAt })
		takeover.Pause = Pause{Stage: stage.ID, Commit: cmp.Or(stage.Commit, stage.latestWork(), stage.Onto)}
	}
	if stage != nil {
		takeover.Conversation = cmp.Or(lists.Last(stage.OwnSteps(), func(step *Step) bool { return step.Kind.Writes() && step.Begin.Try > 0 }), &Step{}).Conversation
	}
	if s.Paused != nil && s.Paused.Commit != "" {
		takeover.Pause = *s.Paused // The person has it already, and finds it as they left it.
	}
	return takeover, []Event{{Paused: &takeover.Pause}}, nil
}

// Ending reports whether the run is stopping its steps in order to end. It then takes in nothing more.
func (s *State) Ending() bool { return s.ending != nil }

// EditsParent returns the commit that the person's edits count from.
func (s *State) EditsParent() string {
	if stage := s.stages[s.Paused.Stage]; stage != nil {
		return stage.Onto
	}
	return s.Paused.Commit
}

// TakeInEdits lifts the pause. work is a checkpoint of what the person made of their worktree, or empty if they changed nothing.
func (s *State) TakeInEdits(work string) []Event {
	resumed := Event{Resumed: &Resume{}}
	if work == "" {
		return []Event{resumed}
	}
	events := s.reopenIfEnded(Reopen{For: Edited})
	if stage := s.stages[s.Paused.Stage]; stage != nil && stage.Status != Done {
		return slices.Concat(events, []Event{{Adopted: &Adoption{Stage: stage.ID, Work: work}}}, s.judgeAgain(stage, Adopted), []Event{resumed})
	}
	stage := s.stageOnDocuments("edits")
	if whole := s.lastWhole(); whole != nil && whole.Status == Done {
		stage = s.stageOnWholeBranch("edits", whole)
	}
	stage.Title = "Take in edits made by hand"
	return slices.Concat(events, addStage(stage), []Event{{Adopted: &Adoption{Stage: stage.ID, Work: work, Onto: s.Paused.Commit}}, resumed})
}

// MustReplay reports whether the person committed to a branch that did not have the run's latest work yet.
// Their commits, which follow LastPlaced, then have to be replayed on the tip.
func (s *State) MustReplay(b Branch) bool {
	return s.MovedByPerson(b) && !b.HasTip && s.LastPlaced(b) != s.Tip && b.Replacement == ""
}

// TakeInCommits makes the branch, as the person left it, the run's head. The run's end verifies it, if no stage does before.
func (s *State) TakeInCommits(b Branch) ([]Event, error) {
	adoption := s.adoption(b)
	switch {
	case adoption == nil || s.Ending():
		return nil, nil
	case s.MustReplay(b):
		return nil, fail.New(fail.ToolExec, "your commits on %s do not fit what run %s has done since\nput them on its work with: git rebase --onto %.12s %.12s %[1]s, switch away from that branch, then: muster resume %[2]s",
			s.Start.Branch, s.Start.ID, s.Tip, cmp.Or(s.LastPlaced(b), s.TipBase))
	case b.Replacement != "" && b.CheckedOut:
		return nil, s.notCheckedOut(b)
	}
	for _, step := range s.Running() {
		if step.Kind.Writes() && slices.Contains(s.stagesAtTip(), s.stages[step.Stage]) {
			adoption.AtWork = lists.Union(adoption.AtWork, step.Stage)
		}
	}
	events := []Event{{Adopted: adoption}}
	if s.End != nil && s.lastWhole() != nil {
		return append(events, s.reopen(Reopen{For: Reverified}, nil)), nil
	}
	for _, stage := range s.stagesAtTip() {
		events = append(events, s.judgeAgain(stage, Adopted)...)
	}
	return events, nil
}

// adoption returns nil if the branch holds nothing that the run has not seen.
func (s *State) adoption(b Branch) *Adoption {
	switch moved := s.MovedByPerson(b); {
	case b.Replacement != "" && moved:
		return &Adoption{Head: b.Replacement, Replaces: b.At}
	case b.Replacement != "":
		return &Adoption{Head: b.Replacement}
	case moved:
		return &Adoption{Head: b.At}
	}
	return nil
}

func (s *State) notCheckedOut(b Branch) error {
	if !b.CheckedOut {
		return nil
	}
	return fail.Invalid("%s is checked out, and muster never changes a checkout\nswitch to another branch there, then try again", s.Start.Branch)
}

// noOpenEdits refuses to go past edits that the person made after `open`.
func (s *State) noOpenEdits(b Branch) error {
	if b.OpenEdits == "" {
		return nil
	}
	return fail.Invalid("your edits in %s are not on the branch yet", b.OpenEdits).Advise("\ntake them in first: muster resume %s", s.Start.ID)
}
