package run

import (
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// afterGate sends the work back if the person turned it down. A command has no author to go back to.
func afterGate(stage *Stage, gate *Step) []Event {
	switch reply := gate.asks[0].reply; {
	case reply.Action != Reject:
		return nil
	case stage.Command != "":
		return []Event{{Ending: &End{Status: Failed, Error: fail.New(fail.ToolExec, "rejected at %s: %s", gate.ID, reply.Text)}}}
	default:
		return redo(stage, Redo{Cause: Answered, Text: reply.Text})
	}
}

// gateText gives the person what they need to answer a gate in a minute.
func (s *State) gateText(stage *Stage) string {
	if stage.Command != "" {
		return "Run " + stage.ID + "? Its command: " + stage.Command
	}
	author := lists.Last(stage.Steps, func(step *Step) bool { return step.Part == plan.PartAuthor && step.Status == Done })
	parts := []string{"Approve " + stage.ID + "?"}
	if author != nil {
		parts = append(parts, author.result().Summary)
		tasks := lists.Map(author.result().Tasks, func(task result.Task) string { return task.ID + ": " + task.Title })
		parts = append(parts, section("Tasks", tasks))
	}
	if stage.Output != "" {
		parts = append(parts, "Document: "+stage.Output)
	}
	var decisions []string
	for _, decision := range s.Decisions {
		if decision.Affects == stage.ID {
			decisions = append(decisions, decision.ID+" "+decision.Title)
		}
	}
	return paragraphs(append(parts, section("Decisions", decisions), section("Advice from its judges", stage.advisories()))...)
}
