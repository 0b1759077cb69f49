package run

import (
	"cmp"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/triage"
)

// This file plans the answer to a question about a run that has ended.

const followUpStage = "follow-up"

// answerAboutWork answers a question from the given commit, or the run's latest work, and from all that the run went through.
func (s *State) answerAboutWork(commit string) plan.Stage {
	from, latest := s.DiffRange("")
	end := cmp.Or(s.End, s.lastEnd)
	stood := "The run is " + string(end.Status) + ", and not verified."
	if end.Verified {
		stood = "The run is done and verified."
	}
	return plan.Stage{
		ID: s.freeStageID(followUpStage), Loop: plan.Attempt, Authors: []plan.Seat{{Kind: result.Answer, Role: "analyst"}}, About: cmp.Or(commit, latest),
		// One that was cut off untouched may yet be dropped, and planned again after this one.
		Needs:  lists.Map(lists.Filter(s.Stages, (*Stage).touched), func(stage *Stage) string { return stage.ID }),
		Prompt: "The person asks about the work that was done for the request, in their latest words. Answer that. " + stood + " The current folder holds the work: see `git diff " + from + " HEAD`.",
	}
}

// followUp answers again, building on all that was found, and from the checkout as it is now. It researches first if the run did, but for an audit.
func (s *State) followUp(m Message) []plan.Stage {
	const prompt = "The person has a follow-up, in their latest words. Answer that, building on what was found before."
	answer := plan.Stage{ID: s.freeStageID(followUpStage), Loop: plan.Attempt, Prompt: prompt, Authors: []plan.Seat{{Kind: result.Answer, Role: "analyst"}}}
	answer.Needs = lists.Map(s.Stages, func(stage *Stage) string { return stage.ID })
	answer.About = cmp.Or(m.Snapshot, cmp.Or(m.Checkout, &StartingPoint{}).Base)
	if s.Assessment.Entry == triage.Audit || !s.hasStage(func(stage *Stage) bool { return stage.Loop == plan.Research }) {
		return []plan.Stage{answer}
	}
	research := plan.Stage{ID: s.freeStageID("research"), Loop: plan.Research, Prompt: prompt, Needs: answer.Needs, About: answer.About}
	answer.Needs, answer.Authors[0].Role = lists.Union(answer.Needs, research.ID), "synthesizer"
	return []plan.Stage{research, answer}
}

// OnlyAnswering reports whether the run is at work on nothing but a question about itself.
func (s *State) OnlyAnswering() bool { return s.course.aside }
