package run

import (
	"strings"

	"muster/internal/core/triage"
)

// next returns the commands worth trying, the likeliest first.
func (s *State) next(v View) []string {
	var commands []string
	add := func(words ...string) {
		for _, command := range words {
			commands = append(commands, "muster "+strings.Replace(command, "RUN", v.ID, 1))
		}
	}
	for _, ask := range v.Asks {
		for _, reply := range replies(ask) {
			if len(v.Asks) > 1 && ask.Kind == AskFault && reply == "resume RUN" {
				reply = "approve RUN"
			}
			if len(v.Asks) > 1 && !strings.HasPrefix(reply, "resume") {
				reply += " --ask " + ask.ID
			}
			add(reply)
		}
	}
	switch {
	case v.Paused || v.Status == Interrupted:
		add("resume RUN")
	case v.Status == Running:
		add("wait RUN", "tell RUN TEXT", "cancel RUN")
	case v.Status == Waiting:
	case v.Status == Done && v.Branch != "":
		add("diff RUN", "merge RUN", "pr RUN")
		if v.Entry == triage.Brainstorm || v.Entry == triage.ExploreIdea {
			add("resume RUN --entry new-project")
		}
	case v.Branch != "":
		add("report RUN", "diff RUN", "revise RUN FEEDBACK")
		if s.delivered.Commit != "" {
			add("merge RUN")
		}
	case v.Status == Done:
		add("report RUN", "revise RUN FOLLOW-UP")
	default:
		add("report RUN", "logs RUN")
	}
	return commands
}

func replies(ask Ask) []string {
	const approve, answer, reject = "approve RUN", "answer RUN TEXT", "reject RUN -m WHY"
	switch {
	case ask.Kind == AskGate:
		return []string{approve, reject}
	case ask.Kind == AskBudget:
		return []string{"resume RUN --budget USD", reject}
	case ask.Kind == AskFault:
		return []string{"resume RUN", answer, reject}
	case len(ask.Known) > 0:
		return []string{approve + " --known", answer, approve + " --waive", reject}
	case ask.Environment && ask.Waivable:
		return []string{"resume RUN", answer, approve + " --waive", reject}
	case ask.Waivable:
		return []string{answer, approve + " --waive", reject}
	case ask.Kind == AskDialogue || ask.Default != "":
		return []string{answer, approve}
	}
	return []string{answer, reject}
}
