package run

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/triage"
)

// compete has several authors make a stage's work, and picks one attempt, with which the stage goes on as usual.
// It is called only while nothing in the stage is at work.
func (s *State) compete(stage *Stage) []Event {
	if events := s.callAuthors(stage); len(events) > 0 {
		return events
	}
	unchecked := lists.Filter(stage.entrants, func(e *entrant) bool { return e.author.Status == Done && stage.due(e.check) })
	if len(unchecked) > 0 {
		return s.add(stage, stage.stepsFor(unchecked, plan.PartCheck)...)
	}
	left := s.finalists(stage)
	switch len(left) {
	case 0:
		return s.salvage(stage)
	case 1:
		if lists.Count(stage.entrants, left[0].equals) > 1 {
			return stage.choose(left[0], "the attempts that remain are all the same")
		}
		return stage.choose(left[0], "no other attempt remains")
	}
	uncompared := lists.Filter(left, func(e *entrant) bool {
		return s.steps[stage.AttemptStep(plan.PartCompare, e.number, stage.Pass.Number).ID] == nil && len(e.check.Outcome.Checks) > 0 &&
			slices.ContainsFunc(left, func(rival *entrant) bool {
				return rival != e && slices.ContainsFunc(rival.change().Files, triage.IsTest)
			})
	})
	if len(uncompared) > 0 {
		return s.add(stage, stage.stepsFor(uncompared, plan.PartCompare)...)
	}
	selected := stage.current(plan.PartSelect)
	if len(selected) == 0 {
		return s.add(stage, stage.SelectStep(stage.Pass.Number))
	}
	said := selected[0].result()
	winner := lists.Last(left, func(e *entrant) bool { return strconv.Itoa(e.number) == said.Winner })
	return stage.choose(cmp.Or(winner, left[0]), said.Summary) // The step has refused a winner that was not on offer.
}

func (st *Stage) choose(e *entrant, why string) []Event {
	return []Event{{Picked: &Pick{Stage: st.ID, Attempt: e.number, Why: why}}}
}

func (st *Stage) stepsFor(entrants []*entrant, part plan.Part) []plan.Step {
	return lists.Map(entrants, func(e *entrant) plan.Step { return st.AttemptStep(part, e.number, st.Pass.Number) })
}

// due reports whether an attempt's step has yet to be taken, or was cut off by the end of the run.
func (st *Stage) due(step *Step) bool {
	return step == nil || step.Status == Skipped || step.Status == Failed && step.Pass < st.firstPass
}

// callAuthors adds the authors who have yet to work, or to hear what the person has said since they began.
func (s *State) callAuthors(stage *Stage) []Event {
	spokeAt := s.steeredAt
	for _, ask := range stage.asks() {
		if s.steps[ask.Step].Attempt > 0 && ask.Kind == AskQuestion && ask.reply != nil {
			spokeAt = max(spokeAt, ask.at)
		}
	}
	called := lists.Filter(stage.entrants, func(e *entrant) bool {
		return stage.due(e.author) || e.author.Status == Done && e.author.beganAt < spokeAt
	})
	switch {
	case len(called) == 0:
		return nil
	case slices.ContainsFunc(stage.Steps, func(step *Step) bool { return step.Pass == stage.Pass.Number }):
		return redo(stage, Redo{Cause: Answered})
	}
	return s.add(stage, stage.stepsFor(called, plan.PartAuthor)...)
}

// passed reports whether nothing that muster ran speaks against the attempt.
func (s *State) passed(stage *Stage, e *entrant) bool {
	return e.checked() && e.Commit != "" && len(e.author.Outcome.Problems)+len(s.objections(stage, e.check)) == 0
}

// outdoneBy returns a rival that mends some of the old failures which the attempt leaves, and leaves no others. Taking a test away mends nothing.
func (s *State) outdoneBy(stage *Stage, e *entrant) *entrant {
	own := e.failures()
	return lists.Last(stage.entrants, func(rival *entrant) bool {
		return s.passed(stage, rival) && len(rival.change().Weakened) == 0 && len(rival.failures()) < len(own) && len(lists.Without(rival.failures(), own...)) == 0
	})
}

// finalists returns the attempts that have passed, and of equal ones the first.
func (s *State) finalists(stage *Stage) (left []*entrant) {
	for _, e := range stage.entrants {
		if s.passed(stage, e) && s.outdoneBy(stage, e) == nil && !slices.ContainsFunc(left, e.equals) {
			left = append(left, e)
		}
	}
	return left
}

// salvage is for when no attempt has passed. If authors have stopped to ask, all go on with the answers. Otherwise the best attempt does.
func (s *State) salvage(stage *Stage) []Event {
	finished := lists.Filter(stage.entrants, func(e *entrant) bool { return e.author.Status == Done })
	for _, e := range finished {
		if e.stoppedToAsk() && !e.author.digested {
			return s.digest(stage, e.author)
		}
	}
	best := slices.MinFunc(finished, func(a, b *entrant) int { return slices.Compare(s.shortfall(a), s.shortfall(b)) })
	return stage.choose(best, "no attempt passed the checks, and this one came closest")
}

// shortfall counts what is wrong with an attempt, the gravest first. A check that fails outside its tests may not even have built.
func (s *State) shortfall(e *entrant) []int {
	var unchanged, unchecked, broken, tests, criteria int
	if len(e.change().Files) == 0 {
		unchanged = 1
	}
	if !e.checked() || len(e.check.Outcome.Problems) > 0 {
		unchecked = 1
	}
	for _, check := range e.check.Outcome.Checks {
		switch {
		case check.Status != CheckFailed || s.tolerated(check):
		case check.Criterion != "":
			criteria++
		case check.OnlyTests:
			tests += len(check.newFailures())
		default:
			broken++
		}
	}
	return []int{unchanged, unchecked, broken, tests, criteria}
}

// rivalSteps returns the same step of each of the other attempts that has come so far.
func (s *State) rivalSteps(step *Step) (steps []*Step) {
	for _, e := range s.stages[step.Stage].entrants {
		if rival := map[plan.Part]*Step{plan.PartAuthor: e.author, plan.PartCheck: e.check}[step.Part]; step.Attempt > 0 && rival != nil && rival != step {
			steps = append(steps, rival)
		}
	}
	return steps
}

// dispensable reports whether a competition can go on without a step that keeps failing.
func (s *State) dispensable(step *Step) bool {
	return step.Part == plan.PartCompare || slices.ContainsFunc(s.rivalSteps(step), func(rival *Step) bool { return rival.Status == Done })
}

// awaitsRivals reports whether it is too early to ask about a step that keeps failing: a rival may yet finish, or has asked already.
func (s *State) awaitsRivals(step *Step) bool {
	return slices.ContainsFunc(s.rivalSteps(step), func(rival *Step) bool {
		return rival.Status == Running || rival.Status == Waiting || rival.Status == Pending && !rival.outOfTries()
	})
}

// holdsUpRivals reports whether an author's agent is out of reach for long, while another agent has finished an attempt.
func (s *State) holdsUpRivals(step *Step, begin Begin, longWait bool) bool {
	offline := cmp.Or(step.Outcome.Fault, &Fault{}).Class == Offline && step.waits >= maxTries
	return (longWait || offline) && slices.ContainsFunc(s.rivalSteps(step), func(rival *Step) bool {
		return rival.Status == Done && rival.Begin.Agent != begin.Agent
	})
}

// expectedOfCompetition returns the waves that are still to come before the pick.
func (s *State) expectedOfCompetition(stage *Stage) [][]plan.Step {
	unchecked := lists.Filter(stage.entrants, func(e *entrant) bool { return e.check == nil && (e.author == nil || e.author.Status != Failed) })
	return [][]plan.Step{stage.stepsFor(unchecked, plan.PartCheck), {stage.SelectStep(stage.Pass.Number)}}[:min(stage.Attempts, 2)]
}

// Finalist is an attempt that has passed the checks, with nothing that tells who made it.
type Finalist struct {
	Attempt int `json:"attempt"`
	// Commit holds its files, and Change describes that.
	Commit     string        `json:"commit"`
	Change     Change        `json:"change"`
	Checks     []CheckResult `json:"checks,omitempty"`
	WithoutFix string        `json:"without_fix,omitempty"`
	RivalTests []RivalTests  `json:"rival_tests,omitempty"`
	// Diff is filled in by the step. It may be only the start, and then Clipped is set.
	Diff    string `json:"-"`
	Clipped bool   `json:"-"`
}

// DiffPath is where the agent who selects finds the whole diff.
func (f Finalist) DiffPath() string {
	return fmt.Sprintf("%s/attempts/%d.diff", plan.StoreOnly, f.Attempt)
}

// RivalTests is how an attempt's code does with the tests of another in place of its own.
type RivalTests struct {
	// Of is the attempt whose tests ran. They are skipped if they could not.
	Of     int         `json:"of"`
	Status CheckStatus `json:"status"`
	Failed []string    `json:"failed,omitempty"`
	// Output says why they failed.
	Output string `json:"output,omitempty"`
}

// finalistsFor returns the attempts that a step is to compare, or to choose among.
func (s *State) finalistsFor(stage *Stage, step *Step) []Finalist {
	if step.Part != plan.PartCompare && step.Kind != result.Select {
		return nil
	}
	return lists.Map(s.finalists(stage), func(e *entrant) Finalist {
		o := e.check.Outcome
		return Finalist{Attempt: e.number, Commit: e.Commit, Change: e.change(), Checks: o.Checks, WithoutFix: o.WithoutFix, RivalTests: e.rivalTests}
	})
}
