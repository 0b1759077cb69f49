package run

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/role"
	"muster/internal/core/triage"
)

// This file settles disagreements between roles: by their order, by the architect, or by the person.

// outranks holds who wins a conflict without a debate. Security beats everyone.
var outranks = map[string]string{"architect": "developer", "critic": "planner", "qa": "developer"}

// settleConflict deals with the first of a step's conflicts that nobody has taken up.
func (s *State) settleConflict(stage *Stage, step *Step) []Event {
	conflicts := step.result().Conflicts
	i := slices.IndexFunc(conflicts, func(c result.Conflict) bool { return !s.takenUp(stage, c.Topic) })
	if i < 0 || step.Part == plan.PartSettle {
		return nil
	}
	conflict := result.Conflict{Topic: conflicts[i].Topic, Positions: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(conflicts[i].Positions)) {
		canonical, _ := role.Canonical(name)
		conflict.Positions[cmp.Or(canonical, name)] = conflicts[i].Positions[name]
	}
	parties := slices.Sorted(maps.Keys(conflict.Positions))
	for _, party := range parties {
		if !slices.ContainsFunc(parties, func(other string) bool { return other != party && party != "security" && outranks[party] != other }) {
			decision := conflictDecision(conflict, party, party+" has the last word here.")
			decision.Source, decision.Affects = "the order of roles", stage.ID
			return []Event{{Decided: &decision}}
		}
	}
	aboutDocument := step.Part == plan.PartJudge && stage.Document != "" && s.Assessment.Autonomy != triage.Auto
	if slices.Contains(parties, "architect") || aboutDocument {
		text := paragraphs("Roles disagree about "+conflict.Topic+". Name the one to follow, or say what to do.", bullets(positions(conflict)))
		return s.asks(Ask{Kind: AskDecision, Step: step.ID, Text: text, Options: parties, Decision: &Decision{Conflict: &conflict}})
	}
	// Those from before a pick count too, though they are not the stage's own.
	settled := lists.Count(stage.Steps, func(other *Step) bool { return other.Part == plan.PartSettle && other.Pass == stage.Pass.Number })
	name := "settle-" + strconv.Itoa(settled+1)
	events := s.add(stage, stage.Step(plan.PartSettle, plan.Seat{Kind: result.Advise, Role: "architect"}, name, stage.Pass.Number))
	events[0].Added.Conflict = &conflict
	return events
}

func (s *State) takenUp(stage *Stage, topic string) bool {
	about := func(c *result.Conflict) bool { return c != nil && sameWords(c.Topic, topic) }
	return slices.ContainsFunc(s.Decisions, func(d Decision) bool { return about(d.Conflict) }) ||
		slices.ContainsFunc(s.Asks, func(ask *Ask) bool { return ask.Decision != nil && about(ask.Decision.Conflict) }) ||
		slices.ContainsFunc(stage.Steps, func(step *Step) bool { return about(step.conflict) })
}

// conflictDecision words the end of a conflict. The winner is a party, or else what to do.
func conflictDecision(conflict result.Conflict, winner, why string) Decision {
	canonical, _ := role.Canonical(winner)
	position := cmp.Or(conflict.Positions[canonical], conflict.Positions[winner], winner)
	return Decision{Title: conflict.Topic + ": " + position, Rationale: why, Options: positions(conflict), Conflict: &conflict}
}

func positions(conflict result.Conflict) []string {
	return lists.Map(slices.Sorted(maps.Keys(conflict.Positions)), func(party string) string { return party + ": " + conflict.Positions[party] })
}
