package plan

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/result"
)

// Preview returns the waves that a stage is expected to take if nothing goes
// wrong. final says whether there are final checks.
func Preview(s Stage, final bool) [][]Step {
	switch s.Loop {
	case Research:
		if len(s.Authors) > 0 {
			return [][]Step{{s.Step(PartWorker, s.Authors[0], "worker-1", 1)}}
		}
		return [][]Step{
			{s.Step(PartLead, Seat{Kind: result.ResearchPlan, Role: researchLead}, "plan", 1)},
			{s.Step(PartWorker, Seat{Kind: result.Research, Role: researcher}, "worker-1", 1)},
		}
	case Dialogue:
		return [][]Step{{s.Step(PartAuthor, s.Authors[0], "", 1)}, {s.Step(PartGate, Seat{Kind: result.Ask}, "reply", 1)}}
	}
	return s.Waves(Pass{Number: 1, Authored: !s.JudgeFirst, Final: final, Merge: s.Loop == Tasks, Sync: s.Sync != ""})
}

// Steps returns every stage's preview, in dependency order. A step's Needs
// leave out what it waits for through another of them.
func Steps(stages []Stage, final bool) []Step {
	steps := []Step{}
	last, needsOf := map[string][]string{}, map[string][]string{}
	indices, _ := sortByNeeds(ids(stages), func(i int) []string { return stages[i].Needs })
	for _, i := range indices {
		s := stages[i]
		implied := map[string]bool{}
		for _, need := range s.Needs {
			for _, further := range needsOf[need] {
				implied[further] = true
			}
		}
		needs := []string{}
		for _, need := range s.Needs {
			if !implied[need] {
				needs = append(needs, last[need]...)
			}
		}
		for _, wave := range Preview(s, final) {
			next := make([]string, len(wave))
			for j, step := range wave {
				step.Needs = slices.Clone(needs)
				steps, next[j] = append(steps, step), step.ID
			}
			needs = next
		}
		last[s.ID], needsOf[s.ID] = needs, s.Needs
	}
	return steps
}

// Mermaid draws steps as a flowchart: an agent's step is a box, and one of muster's own is rounded.
func Mermaid(steps []Step) string {
	var chart strings.Builder
	chart.WriteString("flowchart TD\n")
	node := map[string]int{}
	for i, step := range steps {
		node[step.ID] = i
		if step.Role == "" {
			fmt.Fprintf(&chart, "    s%d([\"%s\"])\n", i, label(step.ID))
		} else {
			fmt.Fprintf(&chart, "    s%d[\"%s: %s\"]\n", i, label(step.ID), label(step.Role))
		}
	}
	for i, step := range steps {
		for _, need := range step.Needs {
			if from, ok := node[need]; ok {
				fmt.Fprintf(&chart, "    s%d --> s%d\n", from, i)
			}
		}
	}
	return chart.String()
}

// label writes what Mermaid might read as syntax or markup as an entity.
func label(s string) string {
	var safe strings.Builder
	for _, r := range s {
		if plainName("a"+string(r)) || r == '/' {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "#%d;", r)
		}
	}
	return safe.String()
}
