package run

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// This file keeps questions and decisions for the next gate, so that the person is stopped once for all of them.

// heldDecision is a strategic decision that is logged once the person has seen it at a gate.
type heldDecision struct {
	Decision
	// at is the number of the event that brought it.
	at int
	// seen is set once it is ready to be logged.
	seen bool
}

type heldQuestion struct {
	result.Question
	role string
	at   int
}

// delivered reports whether the step made the document or split that its gate is about. Otherwise a blocking question cannot wait.
func (step *Step) delivered() bool { return step.Outcome.Text != "" || len(step.result().Tasks) > 0 }

// waitsForGate reports whether a question can be saved for a gate. A blocking one can only if that gate is about the asker's own work.
func (s *State) waitsForGate(stage *Stage, step *Step, question result.Question) bool {
	if !question.Blocking {
		return s.gateFollows(stage)
	}
	advises := step.Kind == result.Advise && question.Default != "" && s.hasStage(func(other *Stage) bool {
		return other.gatesDesign() && !other.Status.Over() && slices.Contains(other.Authors, plan.Seat{Kind: step.Kind, Role: step.Role})
	})
	return advises || stage.Gate && step.delivered()
}

// gateFollows reports whether the person will be asked about the stage's work before any other code is written.
func (s *State) gateFollows(stage *Stage) bool {
	if stage.Gate && !stage.Status.Over() {
		return true
	}
	beforeCode := func(other plan.Stage) bool { return other.Gate && !other.Checked && other.Command == "" }
	// The analyst's findings may take the gate away, or bring one.
	if !stage.Status.Over() {
		for _, event := range s.applyAnalystsCorrection(stage) {
			if event.Planned != nil {
				return slices.ContainsFunc(event.Planned.Stages, func(other plan.Stage) bool { return beforeCode(other) && !s.hasStarted(other.ID) })
			}
		}
	}
	return s.hasStage(func(other *Stage) bool {
		return beforeCode(other.Stage) && !other.Status.Over() && slices.Contains(s.ancestors(other), stage)
	})
}

// hold has the agents go on with the defaults meanwhile.
func (s *State) hold(role string, kept ForGate) {
	for _, question := range kept.Questions {
		s.exchanges = append(s.exchanges, exchange{Exchange: assume(question), held: &heldQuestion{question, role, s.Events}})
	}
	for _, decision := range kept.Decisions {
		s.held = append(s.held, heldDecision{Decision: decision, at: s.Events})
	}
}

// releaseHeld applies the reply at a gate to all that the gate showed, and reports whether that was anything.
// Authors who are sent back ask and decide anew. What others assumed stands, beneath the person's words.
func (s *State) releaseHeld(stage *Stage, gate *Ask) (released bool) {
	approved := gate.reply.Action == Approve
	sentBack := func(role string) bool {
		return !approved && slices.ContainsFunc(stage.Authors, func(author plan.Seat) bool { return author.Role == role })
	}
	var exchanges []exchange
	for _, e := range s.exchanges {
		if question := e.held; question != nil && question.at < gate.at {
			released, e.held = true, nil
			switch {
			case gate.reply.Answers:
				e.Exchange = Exchange{Asked: question.Text, Reply: gate.reply.Text}
			case sentBack(question.role):
				continue
			case approved:
				e.Assumed = question.Default == ""
			}
		}
		exchanges = append(exchanges, e)
	}
	var decisions []heldDecision
	for _, held := range s.held {
		if held.at < gate.at && !held.seen {
			released, held.seen = true, true
			if sentBack(held.Source) {
				continue
			}
			if approved {
				held.Source += ", approved by the person"
			} else {
				held.Rationale = paragraphs(held.Rationale, "It gives way to what the person said on seeing it: "+gate.reply.Text)
			}
		}
		decisions = append(decisions, held)
	}
	s.exchanges, s.held = exchanges, decisions
	return released
}

// logHeldDecisions logs those that the person has seen, and those whose gate a new plan has taken away.
func (s *State) logHeldDecisions() []Event {
	for _, held := range s.held {
		if stage := s.stages[held.Affects]; held.seen || stage.Status == Done && !s.gateFollows(stage) {
			return []Event{{Decided: &held.Decision}}
		}
	}
	return nil
}

// proposed returns the held decisions, as agents are to see them.
func (s *State) proposed() []Decision {
	return lists.Map(s.held, func(held heldDecision) Decision {
		held.ID = "Proposed"
		return held.Decision
	})
}

func (s *State) describeHeld() string {
	var questions []string
	for _, e := range s.exchanges {
		if q := e.held; q != nil {
			questions = append(questions, q.Text+"\n"+withOptions("default: "+cmp.Or(q.Default, "the agents decide"), q.Options))
		}
	}
	decisions := lists.Map(s.held, func(held heldDecision) string {
		return strings.TrimSpace(withOptions(held.Source+": "+held.Title, held.Options) + "\n" + held.Rationale)
	})
	if len(questions)+len(decisions) == 0 {
		return ""
	}
	return paragraphs(section("Questions", questions), section("Recommended", decisions),
		"Approving takes these as they stand."+string(s.heldAdvice()))
}

func (s *State) heldAdvice() fail.Advice {
	if len(s.held) == 0 && !slices.ContainsFunc(s.exchanges, func(e exchange) bool { return e.held != nil }) {
		return ""
	}
	return fail.Advice(" To choose otherwise: muster answer " + s.Start.ID + " TEXT")
}

func withOptions(line string, options []string) string {
	if len(options) == 0 {
		return line
	}
	return line + " (options: " + strings.Join(options, "; ") + ")"
}
