package plan

import (
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// rule is one entry of teams.yaml, which explains its keys.
type rule struct {
	name, why string
	when      []condition
	guard     bool
	drop      []string
	// adds holds roles, or phases, by their position.
	adds map[position][]string
}

// position is what a role does in a team, and the key that a rule lists it under.
type position string

const (
	asAuthor     position = "author"
	asLead       position = "lead"
	asPhase      position = "phases"
	beforeBuild  position = "before"
	asJudge      position = "judges"
	asFinalJudge position = "final"
	asAuditor    position = "audit"
)

var positions = []position{asAuthor, asLead, asPhase, beforeBuild, asJudge, asFinalJudge, asAuditor, ProductPRD, ProductArchitecture}

// splitWork, among a rule's phases, means that the work is split into tasks.
const splitWork = "split"

type condition struct {
	fact   string
	values []string
}

// facts are the values of an assessment that a rule's `when` can test, by its keys.
type facts map[string]string

func factsOf(a triage.Assessment, build bool, explore *bool) facts {
	brainstorm := "none"
	if explore != nil {
		brainstorm = map[bool]string{true: "explore", false: "define"}[*explore]
	}
	if a.TeamLevel() != a.Level {
		a.Score = a.Evidence.Scores.Sum()
	}
	return facts{
		"type": string(a.TeamType()), "entry": string(a.Entry), "level": string(a.TeamLevel()), "score": strconv.Itoa(a.Score),
		"risk": string(a.Risk), "breadth": string(a.Breadth), "autonomy": string(a.Autonomy),
		"emergency": string(a.Pins.Emergency), "brainstorm": brainstorm,
		"build": strconv.FormatBool(build), "unsure": strconv.FormatBool(a.Unsure), "vague": strconv.FormatBool(a.Evidence.Vague),
		"requirements": strconv.FormatBool(a.Evidence.Requirements), "infrastructure": strconv.FormatBool(a.Evidence.Infrastructure),
	}
}

// factValues returns the values that a fact can have, lowest first where there is an order.
func factValues(fact string) []string {
	values, listed := map[string][]string{
		"type":       text.Strings(triage.Types),
		"entry":      text.Strings(triage.Entries),
		"level":      text.Strings(triage.Levels),
		"score":      strings.Fields("5 6 7 8 9 10 11 12 13 14 15"),
		"risk":       text.Strings(triage.Risks),
		"breadth":    text.Strings(triage.Breadths),
		"autonomy":   text.Strings(triage.Autonomies),
		"emergency":  text.Strings(triage.Emergencies),
		"brainstorm": {"explore", "define", "none"},
	}[fact]
	if !listed {
		return []string{"true", "false"}
	}
	return values
}

func (r rule) matches(f facts) bool {
	return !slices.ContainsFunc(r.when, func(c condition) bool { return !slices.Contains(c.values, f[c.fact]) })
}

func (r rule) forEmergency() bool {
	return slices.ContainsFunc(r.when, func(c condition) bool { return c.fact == "emergency" })
}
