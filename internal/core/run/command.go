package run

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/result"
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

// Tell steers the authors.
func (s *State) Tell(words string) ([]Event, error) {
	switch words = strings.TrimSpace(words); {
	case words == "":
		return nil, fail.Invalid("say what to tell the authors: muster tell %s TEXT", s.Start.ID)
	case s.End != nil:
		return nil, fail.Invalid("run %s has ended\nask for more with: muster revise %[1]s FEEDBACK", s.Start.ID)
	}
	return []Event{{Told: &Note{Text: words}}}, nil
}

// Changes are what the person alters as they resume.
type Changes struct {
	Settings settings.Settings
	Pins     triage.Pins
	Target   string
	Force    bool
}

// Resume carries on: it lifts a pause, tries faulted steps again, and plans again what has not started.
func (s *State) Resume(changes Changes) ([]Event, error) {
	goesOn := changes.Target != "" || changes.Pins.Entry != "" && changes.Pins.Entry.ChangesCode() && s.lastWhole() == nil
	if s.End != nil && !goesOn {
		if s.WantsOtherChecks() && !changes.Settings.ChecksLike(s.Settings) {
			return []Event{{Resumed: &Resume{Settings: &changes.Settings}}, {Reopened: &Reopen{}}}, nil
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
	// Whoever raises a budget that the run asked for has answered that ask, and no other.
	answersBudget := s.budgetAsk() != nil && changes.Settings.Budget != s.Settings.Budget
	for _, ask := range s.OpenAsks() {
		switch {
		case answersBudget:
		case ask.Kind == AskFault:
			events = append(events, Event{Replied: &Reply{Ask: ask.ID, Action: Approve}})
		case ask.Environment:
			events = append(events, s.judgeAgain(s.stages[s.steps[ask.Step].Stage], Rechecked)...)
		}
	}
	if changes.Pins == (triage.Pins{}) && changes.Target == "" {
		return events, nil
	}

	changed := *s
	changed.Settings = changes.Settings
	assessment := s.routes().Repin(s.Assessment, changes.Pins, changed.preferences())
	if s.Start.Branch == "" && !s.Start.Review && assessment.Entry.ChangesCode() {
		return nil, fail.Invalid("run %s began outside a repository, so it cannot change code\nrun git init, then start a new run there", s.Start.ID)
	}
	target := changes.Target
	if target == "" && s.End == nil {
		target = s.Target
	}
	planned, err := changed.replan(assessment, target)
	if err != nil {
		return nil, err
	}
	if s.End != nil {
		wanted := planned[0].Planned.Stages
		if id, ok := plan.Resolve(wanted, changes.Target); ok {
			wanted = plan.Upstream(wanted, id)
		}
		events = append(events, s.reopen(Reopen{}, wanted))
	}
	return slices.Concat(events, planned, s.force(planned[0].Planned.Stages, changes)), nil
}

// reopen takes up, of the stages that the run's end cut off, those that are wanted, or with nil all of them.
func (s *State) reopen(r Reopen, wanted []plan.Stage) Event {
	for _, stage := range s.Stages {
		if wanted == nil || slices.ContainsFunc(wanted, func(other plan.Stage) bool { return other.ID == stage.ID }) {
			for _, cutOff := range append([]*Stage{stage}, stage.children...) {
				if cutOff.Status == Skipped {
					r.Revived = union(r.Revived, cutOff.ID)
				}
			}
		}
	}
	return Event{Reopened: &r}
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
	return []Event{{Pass: &Pass{Stage: id, Number: stage.Pass.Number + 1, Authored: !stage.JudgeFirst && !judging}}}
}

// Revise asks a finished run for more: of its code, its last document, or its
// answer. A run that failed or was cancelled goes on from where it stopped.
func (s *State) Revise(feedback, material string) ([]Event, error) {
	feedback = strings.TrimSpace(feedback)
	if feedback == "" {
		return nil, fail.Invalid("say what to change: muster revise %s FEEDBACK", s.Start.ID)
	}
	if s.End == nil {
		return nil, fail.Invalid("run %s has not ended\nsteer it with: muster tell %[1]s TEXT, or see what it waits for: muster status %[1]s", s.Start.ID)
	}
	if s.Start.Review {
		return nil, fail.Invalid("run %s only judged your work\nmend it and run muster review again, or have it mended: muster run --dirty REQUEST", s.Start.ID)
	}
	reopened, added := s.reopen(Reopen{Feedback: feedback, Material: material}, nil), Addition{}
	whole := s.lastWhole()
	if whole != nil && len(s.Criteria) > 0 {
		added.Criteria = s.number(nil, "", []result.Criterion{{Text: feedback}})
	}
	written := s.lastStage(func(stage *Stage) bool { return stage.Document != "" })
	cutOff := func(matches func(*Stage) bool) bool {
		return s.lastStage(func(stage *Stage) bool { return stage.Status == Skipped && matches(stage) }) != nil
	}
	switch {
	case cutOff((*Stage).Writes), whole == nil && written == nil && cutOff(func(*Stage) bool { return true }):
	case whole != nil && whole.Writes():
		added.Stages = []plan.Stage{s.again("revise", whole, false)}
		added.Stages[0].Title = feedback
	case written != nil:
		stage := written.Stage
		stage.ID, stage.Needs = s.freeStageID("revise"), []string{written.ID}
		added.Stages = []plan.Stage{stage}
	default:
		added.Stages = s.followUp()
	}
	return []Event{reopened, {Added: &added}}, nil
}

// followUp answers again, building on all that was found; it researches first if the run did.
func (s *State) followUp() []plan.Stage {
	const prompt = "The person has a follow-up, in their latest words. Answer that, building on what was found before."
	answer := plan.Stage{ID: s.freeStageID("follow-up"), Loop: plan.Attempt, Prompt: prompt, Authors: []plan.Seat{{Kind: result.Answer, Role: "analyst"}}}
	for _, stage := range s.Stages {
		answer.Needs = append(answer.Needs, stage.ID)
	}
	if s.lastStage(func(stage *Stage) bool { return stage.Loop == plan.Research }) == nil {
		return []plan.Stage{answer}
	}
	research := plan.Stage{ID: s.freeStageID("research"), Loop: plan.Research, Prompt: prompt, Needs: answer.Needs}
	answer.Needs, answer.Authors[0].Role = union(answer.Needs, research.ID), "synthesizer"
	return []plan.Stage{research, answer}
}

// Sync brings the base, which is now at the given commit, into a finished run's branch.
func (s *State) Sync(base string) ([]Event, error) {
	switch {
	case s.End == nil:
		return nil, fail.Invalid("run %s has not ended\nlet it finish first: muster status %[1]s", s.Start.ID)
	case s.End.Status != Done:
		return nil, fail.Invalid("run %s is %s, and its work was not accepted\nfinish it first: muster revise %[1]s FEEDBACK", s.Start.ID, s.End.Status)
	case s.Tip == "" || s.Start.Branch == "":
		return nil, fail.Invalid("run %s has no branch to bring up to date", s.Start.ID)
	}
	stage := plan.Stage{ID: s.freeStageID("sync"), Loop: plan.Attempt, JudgeFirst: true, Authors: []plan.Seat{{Kind: result.Build, Role: "writer"}}}
	if whole := s.lastWhole(); whole != nil {
		stage = s.again("sync", whole, true)
	}
	stage.Sync = base
	return append([]Event{{Reopened: &Reopen{}}}, addStage(stage)...), nil
}

// Desk returns the stage whose work the person would take over, or nil for the
// branch as a whole, and the author whose conversation goes with it, if any.
func (s *State) Desk(id string) (*Stage, *Step, error) {
	if s.Start.Branch == "" || s.lastStage((*Stage).Writes) == nil {
		return nil, nil, fail.Invalid("run %s changes no files, so there is nothing to take over\nask it more with: muster revise %[1]s TEXT", s.Start.ID)
	}
	atWork := filter(s.Stages, func(stage *Stage) bool {
		return stage.Status != Done && stage.authoredAt > 0 && (id == "" || id == stage.ID)
	})
	if len(atWork) == 0 && id != "" {
		return nil, nil, fail.Invalid("run %s has no task %q at work\nsee its tasks: muster status %[1]s", s.Start.ID, id)
	}
	var desk *Stage
	authored := s.lastStage(func(stage *Stage) bool { return stage.authoredAt > 0 && stage.authoredAt == s.authoredAt })
	if len(atWork) > 0 {
		desk = slices.MaxFunc(atWork, func(a, b *Stage) int { return a.authoredAt - b.authoredAt })
		authored = desk
	}
	if authored == nil {
		return nil, nil, nil
	}
	return desk, last(authored.Steps, func(step *Step) bool { return step.Kind.Writes() && step.Begin.Try > 0 }), nil
}

// PauseAt returns the pause that hands the person a stage's latest work or, with no stage, the branch.
func (s *State) PauseAt(stage *Stage) Pause {
	if stage == nil {
		return Pause{Commit: s.Head}
	}
	return Pause{Stage: stage.ID, Commit: cmp.Or(stage.Commit, stage.Work, stage.Onto)}
}

// AdoptCommits takes in commits that the person put on the branch. The run's end verifies them, if no stage does before.
func (s *State) AdoptCommits(head string) []Event {
	events := []Event{{Adopted: &Adoption{Head: head}}}
	if s.End != nil && s.lastWhole() != nil {
		return append(events, s.reopen(Reopen{}, nil))
	}
	for _, stage := range s.showing() {
		events = append(events, s.judgeAgain(stage, Adopted)...)
	}
	return events
}

// AdoptEdits takes in work, which is what the person made of the paused stage or of the branch.
func (s *State) AdoptEdits(work string) []Event {
	var events []Event
	if s.End != nil {
		events = append(events, s.reopen(Reopen{}, nil))
	}
	if stage := s.stages[s.Paused.Stage]; stage != nil && stage.Status != Done {
		return slices.Concat(events, []Event{{Adopted: &Adoption{Stage: stage.ID, Work: work}}}, s.judgeAgain(stage, Adopted))
	}
	stage := plan.Stage{ID: s.freeStageID("edits"), Loop: plan.Attempt, JudgeFirst: true, Authors: []plan.Seat{{Kind: result.Build, Role: "writer"}}}
	if whole := s.lastWhole(); whole != nil && whole.Status == Done {
		stage = s.again("edits", whole, true)
	}
	stage.Title = "Take in edits made by hand"
	return slices.Concat(events, addStage(stage), []Event{{Adopted: &Adoption{Stage: stage.ID, Work: work, Onto: s.Paused.Commit}}})
}

// judgeAgain drops what a stage was about to do and starts a pass with no author.
// An author who was cut short simply goes on from the person's version.
func (s *State) judgeAgain(stage *Stage, cause Cause) []Event {
	if stage.Status != Running {
		return nil
	}
	var events []Event
	for _, step := range stage.Steps {
		if step.Kind.Writes() && !step.Status.Over() && step.Begin.Try > 0 && step.Status != Waiting {
			return nil
		}
		for _, ask := range filter(step.asks, (*Ask).open) {
			events = append(events, Event{Withdrawn: &Ref{ask.ID}})
		}
		if !step.Status.Over() {
			events = append(events, Event{Superseded: &Ref{step.ID}})
		}
	}
	return append(events, redo(stage, Redo{Cause: cause})...)
}
