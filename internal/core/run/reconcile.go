package run

import (
	"fmt"
	"slices"
	"time"

	"muster/internal/core/lists"
)

// Orders are what an engine is to do next. It stores the events first.
type Orders struct {
	Events []Event
	// Start are the steps to begin carrying out, and Stop the ids of those to interrupt.
	Start []*Step
	Stop  []string
	Wait
}

// Wait is what can move a run on, besides a step's outcome and a person.
type Wait struct {
	// Wake is when to ask again, or zero.
	Wake time.Time
	// Queues are what steps lack that could otherwise begin.
	Queues []Queue
}

// Reconcile applies what Decide returns until it has nothing more to say, and compares the steps that
// are then running with those that the engine has at work. nextDecision hands out the repository's
// decision numbers, each above the floor. Each step that begins uses up one of m.Spare.
func Reconcile(s *State, m Machine, now time.Time, atWork []string, nextDecision func(floor int) (int, error)) (orders Orders, err error) {
	for {
		var events []Event
		if events, orders.Wait = s.decide(now, m); len(events) == 0 {
			events = s.stoppedBeforeStart(atWork)
		}
		if len(events) == 0 {
			break
		}
		if m.mustShowTipBefore(events[0].Ended, s) {
			orders.Wake = now
			break
		}
		for _, event := range events {
			if event.Began != nil && m.Spare != nil {
				m.Spare[s.SlotsFor(s.steps[event.Began.Step])]--
			}
			if decision := event.Decided; decision != nil {
				number, err := nextDecision(s.Start.DecisionFloor)
				if err != nil {
					return Orders{}, err
				}
				decision.ID, decision.Date, decision.Run = fmt.Sprintf("D-%03d", number), now.UTC(), s.Start.ID
			}
		}
		s.Apply(Stamp(events, now, "")...)
		orders.Events = append(orders.Events, events...)
	}
	orders.Start = lists.Filter(s.Running(), func(step *Step) bool { return !slices.Contains(atWork, step.ID) })
	orders.Stop = lists.Filter(atWork, func(id string) bool { return s.steps[id].Stopping || s.steps[id].Status != Running })
	return orders, nil
}

// stoppedBeforeStart ends the steps that are to stop and that nothing is carrying out, since no outcome will come for them.
func (s *State) stoppedBeforeStart(atWork []string) (events []Event) {
	for _, step := range s.Running() {
		if step.Stopping && !slices.Contains(atWork, step.ID) {
			events = append(events, Event{Finished: &Outcome{Step: step.ID, Try: step.Begin.Try, Interrupted: true, NotCalled: true}})
		}
	}
	return events
}
