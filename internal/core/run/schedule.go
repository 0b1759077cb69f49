package run

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// schedule starts the pending steps that have a slot, an agent and budget. It knows no roles.
func (s *State) schedule(now time.Time, m Machine) (events []Event, wait Wait) {
	budgetAsk := s.budgetAsk()
	if budgetAsk != nil && !s.stillBinds(budgetAsk) {
		return []Event{{Withdrawn: &Ref{budgetAsk.ID}}}, Wait{}
	}
	running, backlog := s.Running(), s.backlog()
	for _, step := range s.queue() {
		if step.outOfTries() {
			if events := s.giveUp(step); events != nil {
				return events, Wait{}
			}
			continue
		}
		if _, err := s.limitReached(step); err != nil {
			if budgetAsk == nil {
				return s.asks(Ask{Kind: AskBudget, Step: step.ID, Error: err}), Wait{}
			}
			continue
		}
		if step.Role != "" && budgetAsk != nil && budgetAsk.Daily {
			continue
		}
		if err := m.OverBudget(); err != nil && step.Role != "" && budgetAsk == nil {
			return s.asks(Ask{Kind: AskBudget, Daily: true, Step: step.ID, Error: err.Advise(", then: muster resume %s", s.Start.ID)}), Wait{}
		}
		if !s.hasSlot(step, running, backlog) {
			continue
		}
		begin, ready := s.assign(step, now, m)
		if s.holdsUpRivals(step, begin, ready.Sub(now) > maximumWait) {
			return []Event{{GaveUp: &Ref{step.ID}}}, Wait{}
		}
		if step.Role != "" {
			// With nothing left to share, the step waits to see what the agents at work leave over.
			if begin.BudgetUSD = m.Allowance(s.budgetShare(running)); begin.BudgetUSD <= 0 {
				continue
			}
		}
		switch slots := s.SlotsFor(step); {
		case ready.After(now):
			if wait.Wake.IsZero() || ready.Before(wait.Wake) {
				wait.Wake = ready
			}
			if reset := m.LimitResets[begin.Agent]; reset.After(s.limitResets[begin.Agent]) {
				wait.Queues = lists.Union(wait.Queues, Queue{Agent: begin.Agent, Until: reset})
			}
		case m.lacks(slots):
			wait.Queues = lists.Union(wait.Queues, Queue{Slots: slots})
		default:
			return []Event{{Began: &begin}}, Wait{}
		}
	}
	return nil, wait
}

// queue orders the pending steps: the longest remaining path first, then work that has begun.
func (s *State) queue() []*Step {
	pending := lists.Filter(s.active, func(step *Step) bool { return step.Status == Pending })
	slices.SortStableFunc(pending, func(a, b *Step) int {
		first, second := s.stages[a.Stage], s.stages[b.Stage]
		return cmp.Or(cmp.Compare(second.Rank, first.Rank), cmp.Compare(len(second.Steps), len(first.Steps)))
	})
	return pending
}

// hasSlot keeps agents within `parallel`, muster's own steps within `check_parallel`, and merges in single file.
func (s *State) hasSlot(step *Step, running []*Step, backlog int) bool {
	if step.Role != "" {
		// A task that begins while checks and merges are queueing would only grow stale.
		if stage := s.stages[step.Stage]; stage.Task != nil && stage.Onto == "" && backlog > s.Settings.Parallel {
			return false
		}
		return lists.Count(running, func(other *Step) bool { return other.Role != "" }) < s.Settings.Parallel
	}
	if step.Kind == result.Merge && s.merging() {
		return false
	}
	if step.Part == plan.PartMerge {
		if first := s.firstInLine(); first != nil && first.ID != step.Stage {
			return false
		}
	}
	return lists.Count(running, func(other *Step) bool { return other.Role == "" }) < s.Settings.CheckParallel
}

// firstInLine returns a task that has lost the race to merge twice and is at work again, or nil.
// Others wait for it, or tasks that all touch one file would each be sent back once for every rival.
func (s *State) firstInLine() *Stage {
	for _, stage := range s.Stages {
		if lists.Count(stage.redos, func(r Redo) bool { return r.LostRace }) >= maxRetries &&
			slices.ContainsFunc(stage.Steps, func(step *Step) bool { return step.Status == Pending || step.Status == Running }) {
			return stage
		}
	}
	return nil
}

func (s *State) backlog() int {
	return lists.Count(s.active, func(step *Step) bool { return step.Role == "" && step.Status == Pending })
}

func (s *State) merging() bool {
	return slices.ContainsFunc(s.active, func(step *Step) bool { return step.Kind == result.Merge && step.Status == Running })
}

// assign picks the step's agent, or the fallback that is free soonest, and says when it may start.
func (s *State) assign(step *Step, now time.Time, m Machine) (Begin, time.Time) {
	begin, ready := Begin{Step: step.ID, Try: step.Begin.Try + 1}, step.retryAt()
	if step.Role == "" {
		return begin, ready
	}
	stage := s.stages[step.Stage]
	begin.Rung = s.rung(stage, step)
	begin.Choice = s.Settings.ChoiceFor(step.Role, stage.attemptOf(step), begin.Rung)
	resetOf := func(agent string) time.Time { return later(s.limitResets[agent], m.LimitResets[agent]) }
	for _, fallback := range s.Settings.Fallback {
		if reset := resetOf(begin.Agent); reset.After(now) && resetOf(fallback).Before(reset) {
			begin.Agent, begin.Model = fallback, ""
		}
	}
	return begin, later(ready, resetOf(begin.Agent))
}
