package run

import (
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/triage"
)

// Command is one of muster's commands about a run. Args follow the run's id.
type Command struct{ Verb, Args string }

var (
	resume = Command{Verb: "resume"}
	// buildIdea has what a brainstorm wrote up built.
	buildIdea = Command{"resume", "--entry new-project"}
)

// on returns the command line for a run.
func (c Command) on(id string) string {
	return strings.TrimSpace("muster " + c.Verb + " " + id + " " + c.Args)
}

// Suggest sets the commands worth trying.
func (v *View) Suggest(commands ...Command) {
	v.Next = lists.Map(commands, func(c Command) string { return c.on(v.ID) })
}

// NextBut is Next, for a view that has its own keys or buttons for some commands.
func (v View) NextBut(verbs ...string) []string {
	return lists.Filter(v.Next, func(line string) bool {
		return !slices.ContainsFunc(verbs, func(verb string) bool { return strings.HasPrefix(line, Command{Verb: verb}.on(v.ID)) })
	})
}

// Buildable reports whether the run has written up an idea that it could go on to build.
func (v View) Buildable() bool { return slices.Contains(v.Next, buildIdea.on(v.ID)) }

// next returns the commands worth trying, the likeliest first.
func (s *State) next(v View) (commands []Command) {
	add := func(more ...Command) { commands = append(commands, more...) }
	report, logs, diff, merge := Command{Verb: "report"}, Command{Verb: "logs"}, Command{Verb: "diff"}, Command{Verb: "merge"}
	revise := Command{"revise", "FEEDBACK"}
	for _, ask := range v.Asks {
		add(commandsFor(ask, len(v.Asks) > 1)...)
	}
	switch {
	case v.Paused || v.Status == Interrupted:
		add(resume)
	case v.Status == Running:
		add(Command{Verb: "wait"}, Command{"tell", "TEXT"}, Command{Verb: "cancel"})
	case v.Status == Waiting:
	case v.Status == Done && v.Branch != "":
		add(diff, merge, Command{Verb: "pr"})
		if v.Entry == triage.Brainstorm || v.Entry == triage.ExploreIdea {
			add(buildIdea)
		}
	case v.Branch != "":
		add(report, diff, revise)
		if s.delivered.Commit != "" {
			add(merge)
		}
	case v.Status == Done:
		add(report, Command{"revise", "FOLLOW-UP"})
	case len(s.Leftovers()) > 0:
		add(report, logs, diff, revise)
	default:
		add(report, logs)
	}
	if v.Status == Done && !v.Paused && slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.IsOpen() && f.Fixable }) {
		add(Command{"revise", "--fix all"})
	}
	return commands
}

var commandOf = map[Choice]Command{
	ChooseApprove: {Verb: "approve"}, ChooseAnswer: {"answer", "TEXT"}, ChooseReject: {"reject", "-m WHY"},
	ChooseWaive: {"approve", "--waive"}, ChooseKnown: {"approve", "--known"}, ChooseRecheck: resume, ChooseBudget: {"resume", "--budget USD"},
}

// commandsFor words an ask's choices. Where several asks are open, a reply has to name its own.
func commandsFor(ask Ask, several bool) (commands []Command) {
	for _, choice := range ask.Choices() {
		switch command := commandOf[choice]; {
		case choice == ChooseReject && (ask.Kind == AskDialogue || ask.Default != ""):
			// Nobody means to fail a run over something that they can simply approve.
		case choice == ChooseApprove && ask.Kind == AskFault && !several, choice == ChooseBudget && ask.Limit != USDLimit:
			commands = append(commands, resume)
		case several && command.Verb != resume.Verb:
			commands = append(commands, Command{command.Verb, strings.TrimSpace(command.Args + " --ask " + ask.ID)})
		default:
			commands = append(commands, command)
		}
	}
	return commands
}
