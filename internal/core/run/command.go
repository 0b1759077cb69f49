package run

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// This file turns what a person asks of a run into events, or says why not.

// Cancel stops the run for good. It is harmless on one that has ended.
func (s *State) Cancel() []Event {
	if s.End != nil || s.ending != nil {
		return nil
	}
	return []Event{{Ending: &End{Status: Cancelled}}}
}

// Tell steers the authors, and has a judge rule on whether they followed.
func (s *State) Tell(words string) ([]Event, error) {
	switch words = strings.TrimSpace(words); {
	case words == "":
		return nil, fail.Invalid("say what to tell the authors").Advise(": muster tell %s TEXT", s.Start.ID)
	case s.End != nil:
		return nil, fail.Invalid("run %s has ended", s.Start.ID).Advise("\nask for more with: muster revise %s FEEDBACK", s.Start.ID)
	}
	events := []Event{{Told: &Note{Text: words}}}
	if s.hasWork() && !s.course.aside {
		events = append(events, s.fromPerson(words, true)...)
	}
	return append(events, s.actAtGates(words)...), nil
}

// TellActsAtOnce reports whether the person's words would set work going that waits at a gate.
func (s *State) TellActsAtOnce() bool { return len(s.actAtGates("")) > 0 }

// WordsAwaitReply reports whether no author has begun since the person steered, and none will until an ask is answered.
func (s *State) WordsAwaitReply() bool {
	for _, step := range s.steps {
		if step.Role != "" && step.Part == plan.PartAuthor && step.beganAt > s.steeredAt {
			return false
		}
	}
	return s.steeredAt > 0 && len(s.OpenAsks()) > 0 && s.Status(false) == Waiting
}

// actAtGates sends the work that waits at a gate back with the words. The gate of a command stays open, and the code goes back.
func (s *State) actAtGates(words string) (events []Event) {
	if s.Paused != nil || s.Ending() {
		return nil
	}
	gates := lists.Filter(s.OpenAsks(), func(ask *Ask) bool { return ask.Kind == AskGate })
	for _, gate := range gates {
		if s.stageOf(gate.Step).Command == "" {
			events = append(events, Event{Replied: &Reply{Ask: gate.ID, Action: Reject, Text: words}})
		}
	}
	if whole := s.lastWhole(); len(events) == 0 && len(gates) > 0 && whole != nil && whole.Status == Done && whole.Writes() {
		return addStage(s.stageOnWholeBranch("verify", whole))
	}
	return events
}

// Changes are what the person alters as they resume.
type Changes struct {
	// Settings are the run's own, with the person's flags laid over them.
	Settings settings.Settings
	// Configured are those that a new run would have, or nil if they cannot be read.
	Configured *settings.Settings
	Pins       triage.Pins
	Target     string
	Force      bool
	// Checkout is as in Message.
	Checkout *StartingPoint
}

// settingsAfter returns the settings to go on with. A run keeps those that it began with, but for what the person can change in no other way.
func (s *State) settingsAfter(changes Changes) settings.Settings {
	after, configured := changes.Settings, changes.Configured
	if configured == nil {
		return after
	}
	after.Budget.Tokens = max(after.Budget.Tokens, configured.Budget.Tokens)
	after.Budget.Steps = max(after.Budget.Steps, configured.Budget.Steps)
	after.SandboxAllow = configured.SandboxAllow
	if changes.Target != "" {
		after.Steps = configured.Steps
	}
	if s.WantsOtherChecks() {
		after = after.WithChecksOf(*configured)
	}
	return after
}

// Resume carries on: it tries faulted steps again, and plans again what has not started.
func (s *State) Resume(changes Changes) ([]Event, error) {
	changes.Settings = s.settingsAfter(changes)
	goesOn := changes.Target != "" || changes.Pins.Entry != "" && changes.Pins.Entry.ChangesCode() && s.lastWhole() == nil
	if s.End != nil && !goesOn {
		if s.WantsOtherChecks() && !changes.Settings.ChecksLike(s.Settings) {
			return []Event{{Resumed: &Resume{Settings: &changes.Settings}}, {Reopened: &Reopen{For: Reverified}}}, nil
		}
		return nil, nil
	}
	if err := s.checkBudget(changes.Settings.Budget); err != nil {
		return nil, err
	}
	var events []Event
	if !reflect.DeepEqual(changes.Settings, s.Settings) {
		events = append(events, Event{Resumed: &Resume{Settings: &changes.Settings}})
	}
	events = append(events, s.retryAsks(changes.Settings.Budget)...)
	if changes.Pins == (triage.Pins{}) && changes.Target == "" {
		return events, nil
	}
	route, err := s.repin(changes)
	if err != nil {
		return nil, err
	}
	return append(events, route...), nil
}

// retryAsks closes the asks that resuming answers. Whoever raises a budget that the run asked for has answered that ask, and no other.
func (s *State) retryAsks(budget settings.Budget) (events []Event) {
	answersBudget := s.budgetAsk() != nil && budget != s.Settings.Budget
	for _, ask := range s.OpenAsks() {
		switch {
		case ask.Daily:
			events = append(events, Event{Withdrawn: &Ref{ask.ID}})
		case answersBudget:
		case ask.Kind == AskFault:
			events = append(events, Event{Replied: &Reply{Ask: ask.ID, Action: Approve}})
		case ask.Environment:
			events = append(events, s.judgeAgain(s.stageOf(ask.Step), Rechecked)...)
		}
	}
	return events
}

// repin plans again for the person's new pins or target, and reopens the run for that if it has ended.
func (s *State) repin(changes Changes) (events []Event, err error) {
	changed := *s
	changed.Settings, changed.course.checkout = changes.Settings, cmp.Or(changes.Checkout, s.course.checkout)
	assessment := s.routes().Repin(s.Assessment, changes.Pins, changed.preferences())
	if s.Start.Branch == "" && !s.Start.Review && assessment.Entry.ChangesCode() {
		return nil, s.outsideRepository()
	}
	var r Reroute
	if assessment.Entry.ChangesCode() && !s.Assessment.Entry.ChangesCode() {
		assessment, r.Title = changed.toBuild(assessment)
	}
	target := changes.Target
	if s.End == nil {
		target = cmp.Or(target, s.Target)
	}
	route, err := changed.takeRoute(r, assessment, target)
	if err != nil {
		return nil, err
	}
	planned := route[len(route)-1].Planned
	if s.End != nil {
		wanted := planned.Stages
		if id, ok := plan.Resolve(wanted, changes.Target); ok {
			wanted = plan.Upstream(wanted, id)
		}
		events = append(events, s.reopen(Reopen{For: CarriedOn}, wanted))
	}
	return slices.Concat(events, route, s.force(planned.Stages, changes)), nil
}

// reopen takes up, of the stages that the run's end cut off, those that are wanted, or with nil all of them.
func (s *State) reopen(r Reopen, wanted []plan.Stage) Event {
	for _, stage := range s.Stages {
		if wanted == nil || slices.ContainsFunc(wanted, func(other plan.Stage) bool { return other.ID == stage.ID }) {
			for _, cutOff := range append([]*Stage{stage}, stage.children...) {
				if cutOff.Status == Skipped {
					r.Revived = lists.Union(r.Revived, cutOff.ID)
				}
			}
		}
	}
	return Event{Reopened: &r}
}

func (s *State) reopenIfEnded(r Reopen) []Event {
	if s.End == nil {
		return nil
	}
	return []Event{s.reopen(r, nil)}
}

// force starts the target's finished stage again: from its author, or from its checks if a later step was named.
func (s *State) force(stages []plan.Stage, changes Changes) []Event {
	id, _ := plan.Resolve(stages, changes.Target)
	stage := s.stages[id]
	if stage == nil || stage.Loop == plan.Tasks || stage.Status != Done || !changes.Force {
		return nil
	}
	judging := changes.Target == plan.ProductVerified || slices.ContainsFunc(stage.Steps, func(step *Step) bool {
		return step.ID == changes.Target && (step.Part == plan.PartCheck || step.Part == plan.PartJudge || step.Part == plan.PartFinal)
	})
	return nextPass(stage, !stage.JudgeFirst && !judging)
}

// judgeAgain drops what a stage was about to do and starts a pass with no author.
// An author who was cut short simply goes on from the person's version.
func (s *State) judgeAgain(stage *Stage, cause Cause) []Event {
	if stage.Status != Running || slices.ContainsFunc(stage.OwnSteps(), func(step *Step) bool {
		return step.Kind.Writes() && !step.Status.Over() && step.Begin.Try > 0 && step.Status != Waiting
	}) {
		return nil
	}
	return append(stage.dropUnfinished(), redo(stage, Redo{Cause: cause})...)
}

// dropUnfinished withdraws the stage's asks, and the steps that it has yet to finish.
func (st *Stage) dropUnfinished() (events []Event) {
	for _, step := range st.Steps {
		for _, ask := range lists.Filter(step.asks, (*Ask).open) {
			events = append(events, Event{Withdrawn: &Ref{ask.ID}})
		}
		if !step.Status.Over() {
			events = append(events, Event{Superseded: &Ref{step.ID}})
		}
	}
	return events
}
