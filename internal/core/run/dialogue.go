package run

import (
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// dialogue lets an agent and the person take turns, until the person is ready.
func (s *State) dialogue(stage *Stage) []Event {
	turn := stage.Pass.Number
	spoken, replies := stage.current(plan.PartAuthor), stage.current(plan.PartGate)
	switch {
	case len(spoken) == 0:
		return s.add(stage, stage.Step(plan.PartAuthor, stage.Authors[0], "", turn))
	case len(replies) == 0:
		said := spoken[0].result()
		questions := lists.Map(said.Questions, func(question result.Question) string { return question.Text })
		reply := stage.Step(plan.PartGate, plan.Seat{Kind: result.Ask}, "reply", turn)
		return append(s.add(stage, reply), s.asks(Ask{Kind: AskDialogue, Step: reply.ID, Text: paragraphs(said.Summary, bullets(questions))})...)
	case replies[0].asks[0].reply.Action == Approve:
		return accept(stage)
	}
	return nextPass(stage, true)
}
