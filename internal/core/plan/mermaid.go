package plan

import (
	"fmt"
	"strings"
)

// Mermaid draws steps as a flowchart: an agent's step is a box, and one of muster's own is rounded.
func Mermaid(steps []Step) string {
	var chart strings.Builder
	chart.WriteString("flowchart TD\n")
	node := map[string]int{}
	for i, step := range steps {
		node[step.ID] = i
		if step.Role == "" {
			fmt.Fprintf(&chart, "    s%d([\"%s\"])\n", i, mermaidLabel(step.ID))
		} else {
			fmt.Fprintf(&chart, "    s%d[\"%s: %s\"]\n", i, mermaidLabel(step.ID), mermaidLabel(step.Role))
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

// mermaidLabel writes what Mermaid might read as syntax or markup as an entity.
func mermaidLabel(s string) string {
	var safe strings.Builder
	for _, r := range s {
		if isSafeName("a"+string(r)) || r == '/' {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "#%d;", r)
		}
	}
	return safe.String()
}
