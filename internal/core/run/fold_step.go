package run

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// This file folds the tries of steps, and what they leave.

func (s *State) began(b Begin, at time.Time) {
	step := s.steps[b.Step]
	stage := s.stages[step.Stage]
	s.queued = nil
	step.Status, step.Begin, step.beganAt = Running, b, s.Events
	if step.Began.IsZero() {
		step.Began = at
	}
	// A stage starts from the branch as it is when its first step gets a slot.
	if stage.Onto == "" {
		stage.Onto = s.Head
		s.inheritDraft(stage)
	}
	step.tries = append(step.tries, s.newTry(stage, step, at))
	if step.Role != "" {
		s.Spent.Calls++
	}
	if step.Kind.Writes() {
		stage.authoredAt, s.authoredAt = s.Events, s.Events
	}
	if step.Kind == result.Command && step.Part == plan.PartAuthor {
		stage.freshAt = s.Events
	}
	if step.Kind == result.Learn {
		s.learnedAt = s.Events
	}
	step.saw = cmp.Or(s.seenBy(stage, step), stage.Commit, stage.Work, stage.Onto)
}

// finished ignores the outcome of any try but the current one.
func (s *State) finished(o Outcome, at time.Time) {
	step := s.steps[o.Step]
	if step == nil || step.Status != Running || step.Begin.Try != o.Try {
		return
	}
	stage := s.stages[step.Stage]
	step.Outcome, step.Stopping, step.Ended = o, false, at
	try := &step.tries[len(step.tries)-1]
	try.outcome, try.ended = o, at
	step.Elapsed += at.Sub(try.began)
	step.setUpSeconds += o.SetUp.Seconds
	s.noteCommits(o)
	step.Usage.add(o.Usage)
	s.Spent.add(o.Usage)
	if o.Conversation.ID != "" {
		step.Conversation = o.Conversation
	}
	if e := stage.entrantOf(step); e != nil {
		e.finished(stage, step)
	} else {
		s.keepWork(stage, o)
	}
	switch {
	case o.Interrupted:
		step.Status = Pending
		if o.WorkerLost {
			step.lostWorkers++
		}
		if step.Role != "" && o.NotCalled {
			s.Spent.Calls--
		}
	case o.Fault != nil:
		step.Status = Pending
		if o.Fault.Environment || step.Role != "" && o.NotCalled {
			s.Spent.Calls-- // The agent never started.
		}
		s.faulted(step, *o.Fault, at)
	default:
		s.endStep(step, Done)
		if step.Attempt == 0 {
			s.moveToOutcome(stage, step)
		}
		s.learnChecks(step)
		s.noteFindings(step)
	}
}

// keepWork keeps what a try left, however it ended.
func (s *State) keepWork(stage *Stage, o Outcome) {
	for _, notice := range o.Notices {
		s.notices = append(s.notices, note{text: notice, stage: stage.ID})
	}
	if o.Work != "" {
		stage.Work, stage.Commit = o.Work, ""
	}
}

// moveToOutcome moves the stage, and perhaps the branch, to where a finished step left the work.
func (s *State) moveToOutcome(stage *Stage, step *Step) {
	o := step.Outcome
	if o.Onto != "" {
		stage.Onto, stage.SecondParent = o.Onto, o.SecondParent
	}
	// An author who only resolves a sync's conflicts does not rename the work.
	if message := o.Message + step.result().CommitMessage; message != "" && (stage.Sync == "" || stage.Message == "") {
		stage.Message = message
	}
	if step.Part == plan.PartSync {
		s.Base, s.Head = stage.Sync, stage.Onto
		s.voidProofs()
	}
	if o.Commit == "" {
		return
	}
	stage.Commit = o.Commit
	if stage.Task == nil && stage.Onto == s.Head && (o.Commit != s.Head || stage.Sync != "") {
		s.moveTip(o.Commit)
	}
}

// learnChecks remembers passes, and takes checks that were found while the run had none.
func (s *State) learnChecks(step *Step) {
	for _, check := range step.Outcome.Checks {
		if check.Seconds > 0 {
			s.checkSeconds[check.Run] = check.Seconds
		}
		if check.Key != "" && check.Status == CheckPassed && !check.Remembered {
			s.remembered = append(s.remembered, check.Key)
		}
	}
	found := step.Outcome.Found
	if found == nil || step.Attempt > 0 {
		return
	}
	var taken Found
	if s.Settings.Checks == nil && len(found.Checks) > 0 {
		s.Settings.Checks, taken.Checks, s.Settings.NotRun = found.Checks, found.Checks, found.NotRun
	}
	if s.Settings.Setup == nil && len(found.Setup) > 0 {
		s.Settings.Setup, taken.Setup = found.Setup, found.Setup
	}
	if step.Kind == result.Infer {
		s.Inferred = taken
	}
}

func (s *State) endStep(step *Step, status Status) {
	step.Status = status
	s.active = slices.DeleteFunc(s.active, func(other *Step) bool { return other == step })
}

func (s *State) keepDigest(d Digest) {
	step := s.steps[d.Step]
	stage := s.stages[step.Stage]
	step.digested, step.objections, step.questioned = true, d.Objections, step.questioned || len(d.Assumed) > 0
	step.overtaken = d.Overtaken
	for _, assumed := range d.Assumed {
		s.exchanges = append(s.exchanges, exchange{Exchange: assumed})
	}
	if d.ForGate != nil {
		s.hold(step.Role, *d.ForGate)
	}
	s.Lessons = append(s.Lessons, d.Lessons...)
	stage.gaps = append(lists.Filter(stage.gaps, func(gap Gap) bool { return !slices.Contains(d.Closed, gap.ID) }), d.Gaps...)
	stage.gapsOpened += len(d.Gaps)
}
