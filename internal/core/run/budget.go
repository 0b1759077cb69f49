package run

import (
	"fmt"
	"math"
	"reflect"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/settings"
)

// BudgetLimit is a key of `budget`.
type BudgetLimit string

// The limits of a budget.
const (
	USDLimit    BudgetLimit = "usd"
	TokensLimit BudgetLimit = "tokens"
	StepsLimit  BudgetLimit = "steps"
)

// limitReached returns the limit that keeps the step from starting, if one does, and words that for the person.
func (s *State) limitReached(step *Step) (BudgetLimit, *fail.Error) {
	const raise = "\nraise %s in muster.yaml, then: muster resume %s"
	switch budget, spent := s.Settings.Budget, s.Spent; {
	case spent.USD != nil && *spent.USD >= budget.USD:
		return USDLimit, fail.New(fail.CostLimit, "the run has spent $%.2f of its $%.2f", *spent.USD, budget.USD).Advise("\nraise the budget with: muster resume %s --budget USD", s.Start.ID)
	case spent.Tokens >= budget.Tokens:
		return TokensLimit, fail.New(fail.CostLimit, "the run has used %d of its %d tokens", spent.Tokens, budget.Tokens).Advise(raise, "budget.tokens", s.Start.ID)
	case spent.Calls >= budget.Steps && step.Role != "":
		return StepsLimit, fail.New(fail.CostLimit, "the run has made all %d of its agent calls", budget.Steps).Advise(raise, "budget.steps", s.Start.ID)
	}
	return "", nil
}

// stillBinds reports whether the step that a budget's ask is about still waits for more. The daily limit does until the person resumes.
func (s *State) stillBinds(ask *Ask) bool {
	step := s.steps[ask.Step]
	limit, _ := s.limitReached(step)
	return step.Status == Pending && (ask.Daily || limit != "")
}

// budgetShare returns the dollars that the next agent may spend: an equal part, among the agents that
// could start beside it, of what is neither spent nor set aside for those at work.
func (s *State) budgetShare(running []*Step) float64 {
	left, atWork := s.Settings.Budget.USD-s.Spent.dollars(), 0
	for _, step := range running {
		if step.Role != "" {
			left, atWork = left-step.Begin.BudgetUSD, atWork+1
		}
	}
	// A stage that is between two agents will want one again.
	abreast := 0
	for _, stage := range s.Stages {
		agents := lists.Count(stage.Steps, func(step *Step) bool { return step.Role != "" && !step.Status.Over() })
		if stage.Status == Running && len(stage.children) == 0 {
			agents = max(agents, 1)
		}
		if abreast += agents; abreast >= s.Settings.Parallel {
			break
		}
	}
	share := left / float64(max(min(abreast, s.Settings.Parallel)-atWork, 1))
	if atWork == 0 {
		return share
	}
	// Less than a cent buys nothing, and may be only the rounding of the shares.
	return math.Floor(share*100+1e-6) / 100
}

// Adjust changes the settings of a run that is being driven, for the steps that have yet to begin. It plans nothing again.
func (s *State) Adjust(changes Changes) ([]Event, error) {
	changed := changes.Settings
	changed.Budget = s.settingsAfter(changes).Budget
	if err := s.checkBudget(changed.Budget); err != nil {
		return nil, err
	}
	return s.changeSettings(changed), nil
}

// Allow changes what the strict sandbox lets through, for the steps that have yet to begin.
func (s *State) Allow(allowed settings.SandboxAllow) []Event {
	changed := s.Settings
	changed.SandboxAllow = allowed
	return s.changeSettings(changed)
}

// changeSettings leaves a paused run paused.
func (s *State) changeSettings(changed settings.Settings) []Event {
	if reflect.DeepEqual(changed, s.Settings) || s.End != nil {
		return nil
	}
	events := []Event{{Resumed: &Resume{Settings: &changed}}}
	if s.Paused != nil {
		events = append(events, Event{Paused: s.Paused})
	}
	return events
}

// checkBudget refuses a new limit that the run has reached already.
func (s *State) checkBudget(budget settings.Budget) error {
	old, spent := s.Settings.Budget, s.Spent
	var used string
	switch {
	case budget.USD != old.USD && spent.dollars() >= budget.USD:
		used = fmt.Sprintf("spent $%.2f, so a budget of $%.2f", spent.dollars(), budget.USD)
	case budget.Tokens != old.Tokens && spent.Tokens >= budget.Tokens:
		used = fmt.Sprintf("used %d tokens, so a budget.tokens of %d", spent.Tokens, budget.Tokens)
	case budget.Steps != old.Steps && spent.Calls >= budget.Steps:
		used = fmt.Sprintf("made %d agent calls, so a budget.steps of %d", spent.Calls, budget.Steps)
	default:
		return nil
	}
	return fail.New(fail.CostLimit, "run %s has %s is too low, and nothing was changed\nthe budget is for the whole run: give a higher one", s.Start.ID, used)
}

func (s *State) budgetAsk() *Ask {
	return lists.Last(s.OpenAsks(), func(ask *Ask) bool { return ask.Kind == AskBudget })
}
