package run

import (
	"cmp"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// This file puts a finished run back to work.

// MayRevise says why the run cannot be asked for more, if it cannot.
func (s *State) MayRevise() error {
	switch {
	case s.End == nil:
		return fail.Invalid("run %s has not ended\nsteer it with: muster tell %[1]s TEXT, or see what it waits for: muster status %[1]s", s.Start.ID)
	case s.Start.Review:
		return fail.Invalid("run %s only judged your work\nmend it and run muster review again, or have it mended: muster run --dirty REQUEST", s.Start.ID)
	}
	return nil
}

// Revise asks a finished run for more: of its code, its last document, or its
// answer. A run that failed or was cancelled goes on from where it stopped.
func (s *State) Revise(feedback, material string, b Branch) ([]Event, error) {
	feedback = strings.TrimSpace(feedback)
	if feedback == "" {
		return nil, fail.Invalid("say what to change: muster revise %s FEEDBACK", s.Start.ID)
	}
	if err := s.MayRevise(); err != nil {
		return nil, err
	}
	reopened, added := s.reopen(Reopen{Feedback: feedback, Material: material}, nil), Addition{}
	whole := s.lastWhole()
	if whole != nil && len(s.Criteria) > 0 {
		added.Criteria = s.numberCriteria(nil, "", []result.Criterion{{Text: feedback}})
	}
	written := s.lastStage(func(stage *Stage) bool { return stage.Document != "" })
	cutOff := func(matches func(*Stage) bool) bool {
		return s.lastStage(func(stage *Stage) bool { return stage.Status == Skipped && matches(stage) }) != nil
	}
	switch {
	case cutOff((*Stage).Writes), whole == nil && written == nil && cutOff(func(*Stage) bool { return true }):
	case whole != nil && whole.Writes():
		added.Stages = []plan.Stage{s.stageOnWholeBranch("revise", whole, false)}
		added.Stages[0].Title = feedback
	case written != nil:
		stage := written.Stage
		stage.ID, stage.Needs = s.freeStageID("revise"), []string{written.ID}
		added.Stages = []plan.Stage{stage}
	default:
		added.Stages = s.followUp()
	}
	return s.onBranchAsLeft(b, reopened, Event{Added: &added})
}

// followUp answers again, building on all that was found; it researches first if the run did.
func (s *State) followUp() []plan.Stage {
	const prompt = "The person has a follow-up, in their latest words. Answer that, building on what was found before."
	answer := plan.Stage{ID: s.freeStageID("follow-up"), Loop: plan.Attempt, Prompt: prompt, Authors: []plan.Seat{{Kind: result.Answer, Role: "analyst"}}}
	answer.Needs = lists.Map(s.Stages, func(stage *Stage) string { return stage.ID })
	if s.lastStage(func(stage *Stage) bool { return stage.Loop == plan.Research }) == nil {
		return []plan.Stage{answer}
	}
	research := plan.Stage{ID: s.freeStageID("research"), Loop: plan.Research, Prompt: prompt, Needs: answer.Needs}
	answer.Needs, answer.Authors[0].Role = lists.Union(answer.Needs, research.ID), "synthesizer"
	return []plan.Stage{research, answer}
}

// Sync brings the base, which is now at the given commit, into a finished run's branch. With no commit, there is nothing to bring.
func (s *State) Sync(base string, b Branch) ([]Event, error) {
	switch {
	case s.End == nil:
		return nil, fail.Invalid("run %s has not ended\nlet it finish first: muster status %[1]s", s.Start.ID)
	case s.End.Status != Done:
		return nil, fail.Invalid("run %s is %s, and its work was not accepted\nfinish it first: muster revise %[1]s FEEDBACK", s.Start.ID, s.End.Status)
	case !s.HasBranch():
		return nil, fail.Invalid("run %s has no branch to bring up to date", s.Start.ID)
	case base == "":
		return nil, nil
	}
	stage := plan.Stage{ID: s.freeStageID("sync"), Loop: plan.Attempt, JudgeFirst: true, Authors: []plan.Seat{{Kind: result.Build, Role: "writer"}}}
	if whole := s.lastWhole(); whole != nil {
		stage = s.stageOnWholeBranch("sync", whole, true)
	}
	stage.Sync = base
	return s.onBranchAsLeft(b, Event{Reopened: &Reopen{}}, addStage(stage)[0])
}

// onBranchAsLeft has the events start from the branch as the person left it, unless it is in their hands.
func (s *State) onBranchAsLeft(b Branch, events ...Event) ([]Event, error) {
	if err := cmp.Or(s.notCheckedOut(b), s.noOpenEdits(b)); err != nil {
		return nil, err
	}
	if adoption := s.adoption(b); adoption != nil {
		events = append([]Event{{Adopted: adoption}}, events...)
	}
	return events, nil
}
