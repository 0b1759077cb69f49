package run

import (
	"fmt"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// Slots names one of the kinds of slot that all runs on a machine share.
type Slots string

// The kinds, by their keys under `machine`.
const (
	AgentSlots Slots = "agents"
	CheckSlots Slots = "checks"
)

// SlotsFor returns the kind of slot that a step needs, or "" if it neither calls an agent nor runs the project's commands.
func SlotsFor(step plan.Step, stage plan.Stage) Slots {
	switch {
	case step.Role != "":
		return AgentSlots
	case step.Kind == result.Command, stage.Checked && step.Part != plan.PartSync:
		return CheckSlots
	}
	return ""
}

// SlotsFor returns the kind of slot that one of the run's steps needs.
func (s *State) SlotsFor(step *Step) Slots { return SlotsFor(step.Step, s.stages[step.Stage].Stage) }

// Machine is what a run is told of the machine that it shares with other runs. The zero value holds nothing back.
type Machine struct {
	// Spare counts the slots that the run holds for steps yet to begin. If it is nil, steps need none.
	Spare map[Slots]int
	// LimitResets holds when each usage limit resets that a run has met, and that still stands.
	LimitResets map[string]time.Time
	// USDPerDay is 0 if there is no such limit.
	USDPerDay, SpentToday float64
	// ShownTip is the tip that the run's branch was last brought up to. If it is nil, the run may end before its branch follows.
	ShownTip *string
}

// Queue is what a run waits for that other runs have used: a slot, or the end of an agent's usage limit.
type Queue struct {
	Slots Slots     `json:"slots,omitempty"`
	Agent string    `json:"agent,omitempty"`
	Until time.Time `json:"until,omitzero"`
}

func (q Queue) String() string {
	if q.Slots == "" {
		return fmt.Sprintf("waits until %s, since %s has reached a usage limit", q.Until.Local().Format("Jan 2 15:04"), q.Agent)
	}
	return fmt.Sprintf("waits for its turn, since the slots of machine.%s are taken", q.Slots)
}

// Queued returns what a run that has nothing at work waits for, or nil. It says nothing of whether the run is still driven.
func (s *State) Queued() *Queue { return s.queued }

// queuedFor says why a run that is driven stands still, or nothing if it does not.
func (s *State) queuedFor() string {
	switch {
	case s.HeldBack():
		return "starts when run " + s.Start.After + " is done"
	case s.queued != nil:
		return s.queued.String()
	}
	return ""
}

// Enqueue returns the event that tells others of a wait that the engine could not end at once, unless they know.
func (s *State) Enqueue(orders Orders) []Event {
	if len(orders.Queues) == 0 || len(s.Running()) > 0 || s.queued != nil && *s.queued == orders.Queues[0] {
		return nil
	}
	return []Event{{Queued: &orders.Queues[0]}}
}

// AsksForDailyBudget reports whether the machine's daily limit is all that the run needs its person for.
func (s *State) AsksForDailyBudget() bool {
	asks := s.OpenAsks()
	return len(asks) == 1 && asks[0].Daily && s.Paused == nil
}

// mustShowTipBefore holds an end back until the branch has the work. Nobody resumes a run that has ended, so after a kill
// between the two, its branch would pass for one that the person had deleted.
func (m Machine) mustShowTipBefore(end *End, s *State) bool {
	return end != nil && end.Status != Cancelled && m.ShownTip != nil && *m.ShownTip != s.Tip
}

func (m Machine) lacks(slots Slots) bool { return m.Spare != nil && slots != "" && m.Spare[slots] <= 0 }

// OverBudget returns why no agent may be called today, or nil.
func (m Machine) OverBudget() *fail.Error {
	if m.USDPerDay == 0 || m.SpentToday < m.USDPerDay {
		return nil
	}
	return fail.New(fail.CostLimit, "this machine has spent $%.2f today, and its daily limit is $%.2f\n"+
		"wait until tomorrow, or raise machine.usd_per_day in your own configuration or MUSTER_MACHINE_USD_PER_DAY", m.SpentToday, m.USDPerDay)
}

// Refusal is the fault of a call that is not to be made, or nil. It is for calls that this machine's scheduler has not seen.
func (m Machine) Refusal(agent string) *Fault {
	if err := m.OverBudget(); err != nil {
		return &Fault{Class: Blocked, Message: err.Message}
	}
	if reset, limited := m.LimitResets[agent]; limited {
		return &Fault{Class: UsageLimit, Message: agent + " has reached a usage limit in another run", Until: reset}
	}
	return nil
}

// Allowance lowers what an agent may spend to what is left of the day's budget, though not below a cent.
func (m Machine) Allowance(usd float64) float64 {
	if m.USDPerDay == 0 {
		return usd
	}
	return min(usd, max(m.USDPerDay-m.SpentToday, 0.01))
}
