package run

import (
	"cmp"
	"fmt"

	"muster/internal/core/lists"
	"muster/internal/core/settings"
	"muster/internal/core/text"
)

// AttemptStatus is how far a competing attempt came.
type AttemptStatus string

// The statuses of an attempt.
const (
	AttemptUnfinished AttemptStatus = "unfinished"
	AttemptPassed     AttemptStatus = "passed"
	AttemptFailed     AttemptStatus = "failed"
	// AttemptDuplicate has passed with the very files of an earlier attempt.
	AttemptDuplicate AttemptStatus = "duplicate"
	AttemptEmpty     AttemptStatus = "empty"
	AttemptFaulted   AttemptStatus = "faulted"
)

// AttemptView is a competing attempt, as it competed. Its JSON is part of the public contract.
type AttemptView struct {
	Attempt int    `json:"attempt"`
	Stage   string `json:"stage"`
	Task    string `json:"task,omitempty"`
	settings.Choice
	Status AttemptStatus `json:"status"`
	// Result says the same in a line, and Summary is what its author says that it did.
	Result  string `json:"result"`
	Summary string `json:"summary,omitempty"`
	// Chosen is set on the attempt that the stage went on with, and Why says why.
	Chosen bool   `json:"chosen"`
	Why    string `json:"why,omitempty"`

	Commit     string       `json:"commit,omitempty"`
	Files      int          `json:"files"`
	Added      int          `json:"added"`
	Removed    int          `json:"removed"`
	RivalTests []RivalTests `json:"rival_tests,omitempty"`
	CostUSD    *float64     `json:"cost_usd,omitempty"`
}

func (s *State) attemptViews() (views []AttemptView) {
	for _, stage := range s.Stages {
		for _, e := range lists.Filter(stage.entrants, func(e *entrant) bool { return e.author != nil }) {
			views = append(views, s.attemptView(stage, e))
		}
	}
	return views
}

func (s *State) attemptView(stage *Stage, e *entrant) AttemptView {
	change := e.change()
	v := AttemptView{
		Attempt: e.number, Stage: stage.ID, Task: stage.taskID(), Choice: e.author.Begin.Choice, Summary: text.Line(e.author.result().Summary, summaryLength),
		Commit: e.span().To, Files: len(change.Files), Added: change.Added, Removed: change.Removed,
		RivalTests: lists.Map(e.rivalTests, func(ran RivalTests) RivalTests { ran.Output = ""; return ran }),
	}
	var spent Usage
	for _, step := range stage.stepsBehind(e.author) {
		spent.add(step.Usage)
	}
	v.CostUSD = spent.USD
	if e == stage.chosen() {
		v.Chosen, v.Why = true, stage.pick.Why
	}
	v.Status, v.Result = s.fate(stage, e)
	return v
}

func (s *State) fate(stage *Stage, e *entrant) (AttemptStatus, string) {
	switch last := cmp.Or(e.check, e.author); {
	case last.Status == Failed:
		return AttemptFaulted, "gave up: " + text.Line(cmp.Or(last.Outcome.Fault, &Fault{Message: "its agent was out of reach"}).Message, summaryLength)
	case e.author.Status != Done:
		return AttemptUnfinished, "not finished"
	case !e.checked():
		return AttemptUnfinished, "not checked"
	case e.check.Outcome.empty() && e.stoppedToAsk():
		return AttemptEmpty, "stopped to ask: " + text.Line(e.author.result().Questions[0].Text, summaryLength)
	case e.check.Outcome.empty():
		return AttemptEmpty, "changed nothing"
	case !s.passed(stage, e):
		return AttemptFailed, summarise(append(s.objections(stage, e.check), e.author.Outcome.Problems...))
	}
	if rival := s.outdoneBy(stage, e); rival != nil {
		return AttemptFailed, fmt.Sprintf("leaves old failures that attempt %d mends", rival.number)
	}
	if first := lists.Last(s.finalists(stage), e.equals); first != nil && first != e {
		return AttemptDuplicate, fmt.Sprint("the same as attempt ", first.number)
	}
	if len(e.check.Outcome.Checks) == 0 {
		return AttemptPassed, "no check ran"
	}
	if len(e.failures()) > 0 {
		return AttemptPassed, "passed the checks, but for old failures"
	}
	return AttemptPassed, "passed the checks"
}

// String words the result, to follow the name of the attempt that the tests ran on.
func (r RivalTests) String() string {
	switch {
	case r.Status == CheckSkipped:
		return fmt.Sprintf("could not be tried with the tests of attempt %d", r.Of)
	case r.Status == CheckPassed:
		return fmt.Sprintf("passes the tests of attempt %d", r.Of)
	case len(r.Failed) == 0:
		return fmt.Sprintf("fails with the tests of attempt %d", r.Of)
	}
	return fmt.Sprintf("fails the tests of attempt %d: %s", r.Of, text.List(r.Failed, namesShown))
}
