package run

import (
	"cmp"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
)

// This file keeps the attempts of a competition apart, until one becomes the stage's work.

// competition is what a stage keeps of its competing attempts. It is empty for any other.
type competition struct {
	entrants []*entrant
	pick     *Pick
	// pickedAt is the number of the pick's event, pickedIn its pass, and stepsBeforePick how many steps the stage had then.
	pickedAt, pickedIn, stepsBeforePick int
	// landed is what the branch holds of the stage's work, oldest first.
	landed []Span
}

// Span is the change between two commits.
type Span struct{ From, To string }

// entrant is one of a stage's competing attempts.
type entrant struct {
	number int
	// As in Commits.
	Onto, Work, Commit, Message string
	// author is its latest. check and rivalTests are about the work of that one.
	author, check *Step
	rivalTests    []RivalTests
	notices       []string
	// findings are those that it had when the person last replaced it.
	findings []*Finding
}

func (e *entrant) checked() bool { return e.check != nil && e.check.Status == Done }

func (e *entrant) change() Change { return cmp.Or(e.check, &Step{}).Outcome.change() }

func (e *entrant) stoppedToAsk() bool {
	return len(e.change().Files) == 0 && len(e.author.result().Questions) > 0
}

// failures returns the tests that fail, or no longer run, on an attempt that has been checked.
func (e *entrant) failures() (failures []KnownFailure) {
	for _, check := range e.check.Outcome.Checks {
		for _, test := range append(names(check.Tests), check.Vanished...) {
			failures = lists.Union(failures, KnownFailure{check.Run, test})
		}
	}
	return failures
}

func (e *entrant) equals(other *entrant) bool {
	return e.checked() && other.checked() && e.check.Outcome.Tree != "" && e.check.Outcome.Tree == other.check.Outcome.Tree
}

// competing reports whether an attempt is yet to be picked. Work that the person has edited has no rival.
func (st *Stage) competing() bool { return st.Attempts > 0 && st.pick == nil && !st.everByHand }

// latestWork is the stage's checkpoint or, before the pick, that of the first attempt that has one.
func (st *Stage) latestWork() string {
	if i := slices.IndexFunc(st.entrants, func(e *entrant) bool { return e.Work != "" }); i >= 0 && st.competing() {
		return st.entrants[i].Work
	}
	return st.Work
}

// entrantOf returns the attempt that the step belongs to, or nil.
func (st *Stage) entrantOf(step *Step) *entrant {
	if step.Attempt == 0 {
		return nil
	}
	return st.entrants[step.Attempt-1]
}

// chosen returns the attempt that was picked, or nil.
func (st *Stage) chosen() *entrant {
	if st.pick == nil {
		return nil
	}
	return st.entrants[st.pick.Attempt-1]
}

func (st *Stage) chosenNumber() int { return cmp.Or(st.pick, &Pick{}).Attempt }

// attemptOf returns the number of the attempt that a step works on: its own, or the one that was picked.
func (st *Stage) attemptOf(step *Step) int {
	if step.Part != plan.PartAuthor && step.Part != plan.PartCheck {
		return 0
	}
	return cmp.Or(step.Attempt, st.chosenNumber())
}

// OwnSteps returns the steps that bear on the stage's work. Of a competition, that is only the author who was picked.
func (st *Stage) OwnSteps() []*Step {
	if len(st.entrants) == 0 {
		return st.Steps
	}
	steps := lists.Filter(st.Steps[st.stepsBeforePick:], func(step *Step) bool { return step.Attempt == 0 })
	if e := st.chosen(); e != nil && e.author.Status == Done {
		return slices.Insert(steps, 0, e.author)
	}
	return steps
}

// stepsBehind returns the steps whose work a step goes on with.
func (st *Stage) stepsBehind(step *Step) []*Step {
	if step.Attempt == 0 {
		return st.OwnSteps()
	}
	return lists.Filter(st.Steps, func(other *Step) bool { return other.Attempt == step.Attempt })
}

func newEntrants(n int) (entrants []*entrant) {
	for number := 1; number <= n; number++ {
		entrants = append(entrants, &entrant{number: number})
	}
	return entrants
}

func (e *entrant) added(step *Step) {
	switch step.Part {
	case plan.PartAuthor:
		e.author, e.check, e.rivalTests = step, nil, nil
	case plan.PartCheck:
		e.check = step
	}
}

// finished keeps what a try left from the stage and the branch, where rivals would see it.
func (e *entrant) finished(stage *Stage, step *Step) {
	o := step.Outcome
	if o.Work != "" {
		e.Onto, e.Work, e.Commit = stage.Onto, o.Work, ""
	}
	e.Commit, e.Message = cmp.Or(o.Commit, e.Commit), cmp.Or(step.result().CommitMessage, e.Message)
	e.notices = lists.Union(e.notices, o.Notices...)
	if step.Part == plan.PartCompare {
		e.rivalTests = o.RivalTests
	}
}

func (s *State) picked(p Pick) {
	stage := s.stages[p.Stage]
	e := stage.entrants[p.Attempt-1]
	if old := stage.chosen(); old != nil {
		s.notices = lists.Filter(s.notices, func(n note) bool { return n.stage != stage.ID || !slices.Contains(old.notices, n.text) })
		s.exchangeFindings(stage, old, e)
	}
	stage.pick, stage.pickedAt, stage.pickedIn, stage.stepsBeforePick = &p, s.Events, stage.Pass.Number, len(stage.Steps)
	stage.Onto, stage.Work, stage.Commit, stage.Message = cmp.Or(p.Onto, e.Onto), cmp.Or(p.Work, e.Work), "", e.Message
	for _, notice := range e.notices {
		s.notices = append(s.notices, note{text: notice, stage: stage.ID})
	}
	if !p.ByPerson {
		return
	}
	stage.firstPass, stage.redos, s.dropped = stage.Pass.Number, nil, lists.Union(s.dropped, p.Drop...)
	s.course.standingEnd = nil
	if p.Rewind {
		s.Head, stage.landed = stage.Onto, nil
		s.voidProofs()
	}
}

// noteLanding is for when the branch takes the stage's commit for good.
func (st *Stage) noteLanding() {
	if len(st.entrants) > 0 && st.changed() {
		st.landed = append(st.landed, Span{st.Onto, st.Commit})
	}
}

// competitionCommits returns those that it takes to show an attempt, or to take it instead.
func (st *Stage) competitionCommits() (commits []string) {
	for _, e := range st.entrants {
		commits = append(commits, e.Onto, e.Work, e.Commit)
	}
	for _, span := range st.landed {
		commits = append(commits, span.From, span.To)
	}
	return commits
}
