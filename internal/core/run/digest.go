package run

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/triage"
)

// The bounds on an agent's questions: how many at once, and how many times in a stage.
const (
	maxQuestions      = 5
	maxQuestionRounds = 5
)

// digest reads a finished step's result, once: its objections, questions, decisions, conflicts, lessons and gaps.
func (s *State) digest(stage *Stage, step *Step) []Event {
	if events := s.settleConflict(stage, step); len(events) > 0 {
		return events
	}
	digest := Digest{Step: step.ID, Objections: s.objections(stage, step)}
	for _, question := range step.result().Questions {
		// Nothing is asked twice: the step waits for the answer that another is waiting for.
		if slices.ContainsFunc(s.OpenAsks(), func(ask *Ask) bool { return ask.Kind == AskQuestion && sameWords(ask.Text, question.Text) }) {
			return nil
		}
		digest.Overtaken = digest.Overtaken || slices.ContainsFunc(s.exchanges, func(e exchange) bool {
			return e.at > step.beganAt && sameWords(e.Asked, question.Text) && !sameWords(e.Reply, question.Default)
		})
	}
	asks, assumed, forGate := s.sortQuestions(stage, step)
	// The step is digested again once these are answered, and then asks the rest.
	if len(asks) > maxQuestions {
		return s.asks(asks[:maxQuestions]...)
	}
	if s.Assessment.Level != triage.Trivial {
		digest.Lessons = s.newLessons(step)
	}
	if stage.Loop == plan.Research {
		digest.Gaps, digest.Closed = s.gapsOf(stage, step)
	}
	events := s.guardTheDiff(stage, step)
	if step.conflict != nil {
		verdict := step.result()
		decision := conflictDecision(*step.conflict, cmp.Or(verdict.Winner, verdict.Summary), "The architect settled it: "+verdict.Summary)
		decision.Source, decision.Affects = step.Role, stage.ID
		events = append(events, Event{Decided: &decision})
	}

	digest.Assumed = assumed
	for _, decision := range s.newDecisions(stage, step, assumed) {
		switch {
		case !decision.Strategic || s.Assessment.Autonomy == triage.Auto:
			events = append(events, Event{Decided: &decision})
		case s.gateFollows(stage):
			forGate.Decisions = append(forGate.Decisions, decision)
		default:
			text := paragraphs(step.Role+" recommends: "+decision.Title, decision.Rationale)
			asks = append(asks, Ask{Kind: AskDecision, Step: step.ID, Text: text, Options: decision.Options, Default: decision.Title, Decision: &decision})
		}
	}
	if len(forGate.Questions)+len(forGate.Decisions) > 0 {
		digest.ForGate = &forGate
	}
	return slices.Concat(events, s.asks(asks...), []Event{{Digested: &digest}})
}

func (s *State) newLessons(step *Step) []string {
	var lessons []string
	for _, lesson := range step.result().Lessons {
		same := func(other string) bool { return sameWords(other, lesson) }
		if strings.TrimSpace(lesson) != "" && !slices.ContainsFunc(s.Lessons, same) && !slices.ContainsFunc(lessons, same) {
			lessons = append(lessons, lesson)
		}
	}
	return lessons
}

// sortQuestions parts a step's new questions into those for the person, those that take their default, and those that can wait for a gate.
func (s *State) sortQuestions(stage *Stage, step *Step) (asks []Ask, assumed []Exchange, forGate ForGate) {
	questions := step.result().Questions
	questions = slices.Concat(
		lists.Filter(questions, func(q result.Question) bool { return q.Blocking }),
		lists.Filter(questions, func(q result.Question) bool { return !q.Blocking }))
	spent := lists.Count(stage.Steps, func(earlier *Step) bool { return earlier.questioned && earlier.Role == step.Role && earlier != step }) >= maxQuestionRounds
	// An ideator's questions are part of what it says in its turn.
	if step.Kind == result.Dialogue {
		return nil, nil, forGate
	}
	var seen []string
	for _, question := range questions {
		same := func(other string) bool { return sameWords(other, question.Text) }
		if slices.ContainsFunc(seen, same) || s.wasAsked(question.Text) {
			continue
		}
		seen = append(seen, question.Text)
		switch {
		case !spent && s.waitsForGate(stage, step, question):
			forGate.Questions = append(forGate.Questions, question)
		case spent || !s.needsPerson(question):
			assumed = append(assumed, assume(question))
		default:
			asks = append(asks, Ask{Kind: AskQuestion, Step: step.ID, Text: question.Text, Options: question.Options, Default: question.Default})
		}
	}
	return asks, assumed, forGate
}

const noDefault = "Nobody was asked; use your own judgement."

func assume(question result.Question) Exchange {
	return Exchange{Asked: question.Text, Reply: cmp.Or(question.Default, noDefault), Assumed: true}
}

func (s *State) wasAsked(question string) bool {
	return slices.ContainsFunc(s.exchanges, func(e exchange) bool { return sameWords(e.Asked, question) })
}

func (s *State) needsPerson(question result.Question) bool {
	switch s.Assessment.Autonomy {
	case triage.Auto:
		return question.Blocking && question.Default == ""
	case triage.Collaborative:
		return true
	}
	return question.Blocking
}

// newDecisions returns the step's decisions that the run has not met yet, and the defaults that it took.
func (s *State) newDecisions(stage *Stage, step *Step, assumed []Exchange) []Decision {
	stated := slices.Clone(step.result().Decisions)
	for _, taken := range assumed {
		if taken.Reply != noDefault {
			stated = append(stated, result.Decision{Title: taken.Asked + " Assumed: " + taken.Reply, Rationale: assumedRationale})
		}
	}
	var fresh []Decision
	for _, d := range stated {
		same := func(other Decision) bool { return sameWords(other.Title, d.Title) }
		asked := slices.ContainsFunc(s.Asks, func(ask *Ask) bool { return ask.Decision != nil && same(*ask.Decision) })
		if !asked && !slices.ContainsFunc(Standing(slices.Concat(s.Decisions, s.proposed())), same) && !slices.ContainsFunc(fresh, same) {
			fresh = append(fresh, s.replacing(document.DecisionID(d.Replaces),
				Decision{Title: d.Title, Rationale: d.Rationale, Strategic: d.Strategic, Options: d.Options, Source: step.Role, Affects: stage.ID}))
		}
	}
	return fresh
}

// replacing has a decision take another's place. That is strategic, unless the other is a tactical one of this run.
// A ruling, or a choice of the person's, stands until they have steered the run.
func (s *State) replacing(id string, d Decision) Decision {
	i := slices.IndexFunc(s.Decisions, func(old Decision) bool { return old.ID == id })
	settled := i >= 0 && (s.Decisions[i].Conflict != nil || s.Decisions[i].Ask != "")
	if id == "" || settled && s.steeredAt+s.course.messageAt == 0 {
		return d
	}
	d.Replaces, d.Strategic = id, d.Strategic || i < 0 || settled || s.Decisions[i].Strategic
	return d
}
