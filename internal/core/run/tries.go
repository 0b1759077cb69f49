package run

import (
	"cmp"
	"fmt"
	"time"

	"muster/internal/core/lists"
)

// This file keeps each try of a step, since the step itself holds only its last.

// Try is one start of a step, as it went.
type Try struct {
	// StepView has this try's own status, time and cost. Its Tries is the try's number.
	StepView
	Outcome Outcome
	// Base is what the work is built on, and Found the work as the try found it. Left is the work as an author left it.
	Base, Found, Left string
}

type pastTry struct {
	begin        Begin
	outcome      Outcome
	began, ended time.Time
	base, found  string
}

func (s *State) newTry(stage *Stage, step *Step, at time.Time) pastTry {
	try := pastTry{begin: step.Begin, began: at, base: stage.Onto, found: cmp.Or(stage.Commit, stage.Work, stage.Onto)}
	if e := stage.entrantOf(step); e != nil {
		try.found = cmp.Or(e.Commit, e.Work, stage.Onto)
	}
	if stage.Whole {
		try.base = s.Base
	}
	return try
}

// Tries returns those of the step with the given id, oldest first.
func (s *State) Tries(id string) (tries []Try) {
	step := cmp.Or(s.steps[id], &Step{})
	for i, past := range step.tries {
		then := *step
		then.Begin, then.Outcome, then.Usage, then.setUpSeconds = past.begin, past.outcome, past.outcome.Usage, past.outcome.SetUp.Seconds
		then.Began, then.Ended, then.Elapsed = past.began, past.ended, max(past.ended.Sub(past.began), 0)
		switch {
		case past.outcome.Fault != nil:
			then.Status = Failed
		case past.outcome.Interrupted, i < len(step.tries)-1:
			then.Status = Skipped
		}
		try := Try{StepView: s.StepView(&then), Outcome: past.outcome, Base: past.base, Found: past.found}
		if step.Kind.Writes() {
			try.Left = past.outcome.Work
		}
		tries = append(tries, try)
	}
	return tries
}

// OfRetries counts a retry against those that a stage has, as in "1/2".
func OfRetries(retry int) string { return fmt.Sprintf("%d/%d", retry, maxRetries) }

// Leftover is work that an author began, and that the run's branch does not show.
type Leftover struct {
	Span
	// Step wrote it last.
	Step string
}

// Leftovers returns the work of the stages that the run's end cut off, and of their competing attempts.
func (s *State) Leftovers() (left []Leftover) {
	for _, stage := range lists.Filter(s.Stages, func(stage *Stage) bool { return stage.Status == Skipped }) {
		if stage.Work != "" && (stage.Commit == "" || stage.Commit != s.Tip) {
			left = append(left, Leftover{Span{stage.Onto, stage.Work}, s.MadeBy(stage.Work)})
		}
		for _, e := range stage.entrants {
			if stage.competing() && e.Work != "" {
				left = append(left, Leftover{Span{e.Onto, e.Work}, s.MadeBy(e.Work)})
			}
		}
	}
	return left
}
