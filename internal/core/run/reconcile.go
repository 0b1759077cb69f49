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
	// Wake is when to ask again, or zero if only a step's outcome or a person can move the run on.
	Wake time.Time
}

// Reconcile applies what Decide returns until it has nothing more to say, and compares the steps that
// are then running with those that the engine has at work. nextDecision hands out the repository's
// decision numbers, each above the floor.
func Reconcile(s *State, now time.Time, atWork []string, nextDecision func(floor int) (int, error)) (orders Orders, err error) {
	for {
		var events []Event
		if events, orders.Wake = Decide(s, now); len(events) == 0 {
			events = s.stoppedBeforeStart(atWork)
		}
		if len(events) == 0 {
			break
		}
		for _, event := range events {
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
