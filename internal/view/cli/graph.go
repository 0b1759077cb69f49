package cli

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/plan"
)

// graph draws steps from top to bottom. A bracket joins those that run side by
// side, and a step that does not simply follow those above it says what it needs.
func graph(steps []plan.Step, row func(i int) string) (lines []string) {
	var above []string
	for first := 0; first < len(steps); {
		needs, end := steps[first].Needs, first+1
		for end < len(steps) && slices.Equal(steps[end].Needs, needs) {
			end++
		}
		follows := !slices.ContainsFunc(above, func(id string) bool { return !slices.Contains(needs, id) })
		above = nil
		for i := first; i < end; i++ {
			bracket := "│"
			switch {
			case end-first == 1:
				bracket = " "
			case i == first:
				bracket = "┌"
			case i == end-1:
				bracket = "└"
			}
			line := " " + bracket + row(i)
			if !follows && i == first {
				line += "  ← " + cmp.Or(strings.Join(directNeeds(steps[:first], needs), ", "), "the start")
			}
			lines, above = append(lines, line), append(above, steps[i].ID)
		}
		first = end
	}
	return lines
}

// directNeeds returns the needs that no other need implies. Earlier steps are in dependency order.
func directNeeds(earlier []plan.Step, needs []string) []string {
	implied := map[string]bool{}
	for _, step := range slices.Backward(earlier) {
		if implied[step.ID] || slices.Contains(needs, step.ID) {
			for _, id := range step.Needs {
				implied[id] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(needs), func(id string) bool { return implied[id] })
}
