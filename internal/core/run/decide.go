package run

import (
	"fmt"
	"slices"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/role"
	"muster/internal/core/triage"
)

// Decide returns the next events. With none to return, wake is when to ask
// again, or zero if only a step's outcome or a person can move the run on.
// It does not change s.
func Decide(s *State, now time.Time) (events []Event, wake time.Time) {
	events, wait := s.decide(now, Machine{})
	return events, wait.Wake
}

func (s *State) decide(now time.Time, m Machine) ([]Event, Wait) {
	switch {
	case s.End != nil:
		return nil, Wait{}
	case s.ending != nil && len(s.Running()) == 0:
		if s.course.keepsEnd() {
			return []Event{{Ended: s.course.standingEnd}}, Wait{}
		}
		return []Event{{Ended: s.ending}}, Wait{}
	case s.ending != nil || s.Paused != nil:
		return stop(s.Running()), Wait{}
	case s.HeldBack():
		return nil, Wait{Wake: s.awaitLeader(now)}
	}
	for _, reducer := range []func() []Event{s.logEmergency, s.logAnsweredDecisions, s.logHeldDecisions, s.steer, s.reduceStages, s.finish} {
		if events := reducer(); len(events) > 0 {
			return events, Wait{}
		}
	}
	return s.schedule(now, m)
}

// reduceStages lets the first stage that can move do so.
func (s *State) reduceStages() []Event {
	for _, stage := range s.Stages {
		if events := s.reduce(stage); len(events) > 0 {
			return events
		}
	}
	return nil
}

func (s *State) reduce(stage *Stage) []Event {
	switch {
	case stage.Status == Pending && s.unblocked(stage):
		return s.open(stage)
	case stage.Status != Running || stage.busy():
		return nil
	}
	for _, step := range stage.OwnSteps() {
		if !step.digested && step.Status != Skipped {
			return s.digest(stage, step)
		}
	}
	switch stage.Loop {
	case plan.Research:
		return s.research(stage)
	case plan.Dialogue:
		return s.dialogue(stage)
	case plan.Tasks:
		return s.tasks(stage)
	}
	if stage.competing() {
		return s.compete(stage)
	}
	return s.attempt(stage)
}

func (s *State) unblocked(stage *Stage) bool {
	return !slices.ContainsFunc(stage.Needs, func(id string) bool { return s.stages[id] != nil && !s.stages[id].Status.Over() })
}

// open starts a stage, or takes up one that was cut off. Where nobody has stated criteria, the request is one.
func (s *State) open(stage *Stage) []Event {
	// Work that the person made or finished by hand needs no author.
	events := nextPass(stage, !stage.JudgeFirst && !stage.byHand)
	if stage.Checked && len(stated(s.Criteria)) == 0 {
		events = append(events, Event{Added: &Addition{Criteria: []Criterion{s.firstCriterion()}}})
	}
	return events
}

// add returns the event that adds steps after whatever the stage did last.
func (s *State) add(stage *Stage, steps ...plan.Step) []Event {
	for i := range steps {
		steps[i].Needs = s.stepsBefore(stage, (*Stage).lastSteps)
	}
	return []Event{{Added: &Addition{Steps: steps}}}
}

func (st *Stage) lastSteps() []string { return st.lastAdded }

// stepsBefore returns the steps that a stage's next step comes after, given each stage's own last steps.
func (s *State) stepsBefore(stage *Stage, own func(*Stage) []string) []string {
	ids := append([]string{}, own(stage)...)
	if len(ids) > 0 {
		return ids
	}
	before := stage.children
	if len(before) == 0 {
		before = s.needed(stage)
	}
	for _, other := range before {
		ids = append(ids, s.stepsBefore(other, own)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (s *State) needed(stage *Stage) []*Stage {
	return lists.Without(lists.Map(stage.Needs, s.Stage), nil)
}

func accept(stage *Stage) []Event { return []Event{{Accepted: &Ref{stage.ID}}} }

// nextPass starts one that no earlier pass is the reason for; see redo.
func nextPass(stage *Stage, authored bool) []Event {
	return []Event{{Pass: &Pass{Stage: stage.ID, Number: stage.Pass.Number + 1, Authored: authored}}}
}

func failRun(code fail.Code, format string, args ...any) []Event {
	return []Event{{Ending: &End{Status: Failed, Error: fail.New(code, format, args...)}}}
}

func stop(steps []*Step) []Event {
	var events []Event
	for _, step := range steps {
		if !step.Stopping {
			events = append(events, Event{Stopping: &Ref{step.ID}})
		}
	}
	return events
}

// steer interrupts the authors who began before the person last spoke.
func (s *State) steer() []Event {
	return stop(lists.Filter(s.active, func(step *Step) bool {
		return step.Status == Running && step.Role != "" && step.Part == plan.PartAuthor && step.beganAt < s.steeredAt
	}))
}

const emergencySource = "--emergency"

func (s *State) logEmergency() []Event {
	emergency := s.Assessment.Pins.Emergency
	if emergency == "" || slices.ContainsFunc(s.Decisions, func(d Decision) bool { return d.Source == emergencySource }) {
		return nil
	}
	return []Event{{Decided: &Decision{
		Title:     fmt.Sprintf("Handle as an emergency (%s): %s", emergency, s.Title()),
		Rationale: "The person asked for the emergency team in place of the usual one.",
		Source:    emergencySource,
	}}}
}

// finish ends a run whose stages have all passed, unless something is still owed.
func (s *State) finish() []Event {
	if s.hasStage(func(stage *Stage) bool { return !stage.Status.Over() }) {
		return nil
	}
	if s.course.keepsEnd() {
		return []Event{{Ended: s.course.standingEnd}}
	}
	// One step of a run that had failed was asked for; the run as a whole has not come any further.
	if s.lastEnd != nil && s.hasStage(func(stage *Stage) bool { return stage.Status == Skipped }) {
		return []Event{{Ended: s.lastEnd}}
	}
	whole, stale := s.lastWhole(), s.staleCommands()
	switch {
	case whole != nil && (!s.proven() || s.owesRuling() || whole.Writes() && s.steeredAt > s.authoredAt):
		return addStage(s.stageOnWholeBranch("verify", whole))
	case len(stale) > 0:
		return nextPass(stale[0], true)
	case s.owesRecords():
		return s.addLast(plan.RecordsStage, s.lastStage(isRecords).Stage)
	case s.owesRecheck():
		recheck := s.stageOnWholeBranch("recheck", whole)
		recheck.Recheck, recheck.Judges = true, nil
		return s.addLast(recheck.ID, recheck)
	case s.owesRetro():
		return s.addLast(plan.RetroStage, plan.Retro())
	}
	return []Event{{Ended: &End{Status: Done, Verified: s.unverified() == ""}}}
}

func addStage(stages ...plan.Stage) []Event { return []Event{{Added: &Addition{Stages: stages}}} }

// addLast adds a stage after all the others.
func (s *State) addLast(name string, stage plan.Stage) []Event {
	stage.ID, stage.Needs = s.freeStageID(name), []string{s.Stages[len(s.Stages)-1].ID}
	return addStage(stage)
}

// lastWhole returns the last stage that judges the whole branch, or nil.
func (s *State) lastWhole() *Stage {
	return s.lastStage(func(stage *Stage) bool { return stage.Whole })
}

// stageOnWholeBranch returns a new stage that puts the whole branch before the checks and all of the run's judges.
func (s *State) stageOnWholeBranch(name string, whole *Stage) plan.Stage {
	return plan.Stage{
		ID: s.freeStageID(name), Loop: plan.Attempt, Phase: whole.Phase, Needs: []string{whole.ID},
		Authors: whole.Authors, Judges: lists.Union(s.codeJudges(), whole.Judges...),
		JudgeFirst: true, Checked: true, Whole: true,
	}
}

// stageOnDocuments takes its place on a branch without code. Its writer is called only if something goes wrong.
func (s *State) stageOnDocuments(name string) plan.Stage {
	return plan.Stage{ID: s.freeStageID(name), Loop: plan.Attempt, JudgeFirst: true, Authors: []plan.Seat{{Kind: result.Build, Role: "writer"}}}
}

// codeJudges returns every role that has judged this run's code.
func (s *State) codeJudges() []string {
	var judges []string
	for _, stage := range s.Stages {
		if stage.Checked && (stage.Status.Over() || s.isRetired(stage)) && stage.Task == nil {
			judges = lists.Union(judges, stage.Judges...)
		}
	}
	return judges
}

func (s *State) owesRetro() bool {
	skipped := slices.ContainsFunc(s.Settings.Skip, func(name string) bool {
		canonical, _ := role.Canonical(name)
		return canonical == "retro"
	})
	return s.setbackAt > s.learnedAt && s.Assessment.Level != triage.Trivial && !skipped &&
		s.Target == "" && !s.Start.Review && s.Assessment.Pins.Emergency != triage.Revert
}
