package run

import (
	"strings"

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
		return failRun(fail.ToolExec, "rejected at %s: %s", gate.ID, reply.Text)
	default:
		return redo(stage, Redo{Cause: Answered, Text: reply.Text})
	}
}

// gateText gives the person what they need to answer a gate in a minute.
func (s *State) gateText(stage *Stage) string {
	if stage.Command != "" {
		return "Run " + stage.ID + "? Its command: " + stage.Command
	}
	parts := []string{"Approve " + stage.ID + "?"}
	if stage.gatesDesign() {
		parts = append([]string{"Approve the approach, before any code is written?"}, s.describeDesign(stage)...)
	} else if author := lists.Last(stage.OwnSteps(), func(step *Step) bool {
		return step.Role != "" && step.Part != plan.PartJudge && step.Part != plan.PartSettle && step.Status == Done
	}); author != nil {
		parts = append(parts, author.result().Summary, section("Tasks", lists.Map(author.result().Tasks, describeTask)))
	}
	if stage.Output != "" {
		parts = append(parts, "Document: "+stage.Output)
	}
	var decisions []string
	for _, decision := range Standing(s.Decisions) {
		if decision.Affects == stage.ID {
			decisions = append(decisions, decision.ID+" "+decision.Title)
		}
	}
	return paragraphs(append(parts, section("Decisions", decisions), section("Advice from its judges", s.advisories(stage)), s.describeHeld())...)
}

// gatesDesign reports whether the stage's gate is the one stop of a run that has advice, and no document.
func (st *Stage) gatesDesign() bool {
	return st.Gate && st.JudgeFirst && !st.Checked && len(st.Authors) > 0
}

func (s *State) describeDesign(stage *Stage) (parts []string) {
	for _, said := range s.earlier(stage, &Step{Step: plan.Step{Part: plan.PartGate}}, s.ancestors(stage)) {
		if said.Kind == result.Gather || said.Kind == result.Advise {
			parts = append(parts, said.Role+": "+said.Result.Summary)
		}
	}
	return append(parts, section("Criteria", lists.Map(s.criteriaOf(stage), func(c Criterion) string { return c.ID + " " + describeCriterion(c.Text, c.Anti) })))
}

func describeTask(task result.Task) string {
	lines := []string{task.ID + ": " + task.Title}
	if len(task.Writes) > 0 {
		lines = append(lines, "files: "+strings.Join(task.Writes, ", "))
	}
	if len(task.Needs) > 0 {
		lines = append(lines, "after: "+strings.Join(task.Needs, ", "))
	}
	for _, c := range task.Criteria {
		lines = append(lines, "criterion: "+describeCriterion(c.Text, c.Anti))
	}
	return strings.Join(lines, "\n")
}

func describeCriterion(text string, anti bool) string {
	if anti {
		return "(must not happen) " + text
	}
	return text
}
