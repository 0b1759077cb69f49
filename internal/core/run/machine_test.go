package run_test

import (
	"slices"
	"testing"
	"time"

	"muster/internal/core/run"
)

// started returns a run that has yet to begin its first agent.
func started(t *testing.T, settings string) *run.State {
	events, err := (&player{t: t}).start("Fix the typo in README.md", `"settings": {`+settings+`}}`)
	if err != nil {
		t.Fatal(err)
	}
	return run.Fold(run.Stamp(events, epoch, ""))
}

func reconcileOn(m run.Machine, s *run.State) run.Orders {
	orders, _ := run.Reconcile(s, m, epoch, nil, nil)
	s.Apply(s.Enqueue(orders)...)
	return orders
}

func TestAStepBeginsOnlyWithASlot(t *testing.T) {
	s := started(t, "")
	orders := reconcileOn(run.Machine{Spare: map[run.Slots]int{run.CheckSlots: 1}}, s)
	if v := s.View(true); !slices.Equal(orders.Queues, []run.Queue{{Slots: run.AgentSlots}}) || v.Status != run.Running || !v.Queued || v.Calls != 0 {
		t.Fatalf("%+v, with the view %+v", orders, v)
	}
	if s.Enqueue(orders) != nil || s.View(false).Queued {
		t.Error("a run is queued once, and only while it is driven")
	}
	spare := map[run.Slots]int{run.AgentSlots: 1}
	if orders = reconcileOn(run.Machine{Spare: spare}, s); len(orders.Start) != 1 || spare[run.AgentSlots] != 0 || s.View(true).Queued {
		t.Errorf("%+v, with %v to spare", orders, spare)
	}
}

func TestAnotherRunsUsageLimitIsNotTried(t *testing.T) {
	reset := epoch.Add(time.Hour)
	m := run.Machine{LimitResets: map[string]time.Time{"first": reset}}
	s := started(t, "")
	if orders := reconcileOn(m, s); len(orders.Start) != 0 || !orders.Wake.Equal(reset) || !s.View(true).Queued {
		t.Errorf("with no fallback: %+v", orders)
	}
	if orders := reconcileOn(m, started(t, `"fallback": ["second"]`)); len(orders.Start) != 1 || orders.Start[0].Begin.Agent != "second" {
		t.Errorf("with a fallback: %+v", orders)
	}
}

func TestAnAgentGetsNoMoreThanIsLeftOfTheDay(t *testing.T) {
	orders := reconcileOn(run.Machine{USDPerDay: 5, SpentToday: 3}, started(t, ""))
	if len(orders.Start) != 1 || orders.Start[0].Begin.BudgetUSD != 2 {
		t.Errorf("%+v", orders)
	}
}
