// Package journal keeps runs in the store: events go in, states come out.
package journal

import (
	"encoding/json"

	"muster/internal/core/brief"
	"muster/internal/core/run"
	"muster/internal/store"
)

// Journal is the store, typed.
type Journal struct{ *store.Store }

// Create begins a run's log. It returns store.ErrTaken if the id is in use.
func (j Journal) Create(events []run.Event) error {
	encoded, err := run.Encode(events)
	if err != nil {
		return err
	}
	start := events[0].Started
	return j.Store.Create(start.ID, start.Request, events[0].At, encoded)
}

// Events returns what a run's log holds beyond its first `after` events.
func (j Journal) Events(id string, after int) ([]run.Event, error) {
	encoded, err := j.Store.Events(id, after)
	if err != nil {
		return nil, err
	}
	return run.Decode(encoded)
}

// Load returns a run's state.
func (j Journal) Load(id string) (*run.State, error) {
	events, err := j.Events(id, 0)
	if err != nil {
		return nil, err
	}
	return run.Fold(events), nil
}

// Append stores the events that were last applied to s, with the decisions and
// lessons in them. If the log has moved on, it returns store.ErrMoved, and s is of no more use.
func (j Journal) Append(s *run.State, applied []run.Event) error {
	encoded, err := run.Encode(applied)
	if err != nil {
		return err
	}
	var extra store.Extra
	for _, event := range applied {
		if event.Heard != nil {
			extra.Lessons = append(extra.Lessons, event.Heard.Lessons...)
		}
		if event.Decided != nil {
			data, err := json.Marshal(event.Decided)
			if err != nil {
				return err
			}
			extra.Decisions = append(extra.Decisions, store.Decision{ID: event.Decided.ID, JSON: data})
		}
	}
	if status := s.Status(true); status != run.Running {
		data, err := json.Marshal(s.View(false))
		if err != nil {
			return err
		}
		extra.Summary = &store.Summary{Status: string(status), JSON: data}
	}
	return j.Store.Append(s.Start.ID, s.Events-len(applied), encoded, extra)
}

// Decisions returns the decisions of all runs, oldest first.
func (j Journal) Decisions() ([]run.Decision, error) {
	rows, err := j.Store.Decisions()
	if err != nil {
		return nil, err
	}
	decisions := make([]run.Decision, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row.JSON, &decisions[i]); err != nil {
			return nil, err
		}
	}
	return decisions, nil
}

// Memory returns what runs so far have to tell a step.
func (j Journal) Memory() (brief.Memory, error) {
	lessons, err := j.Lessons()
	if err != nil {
		return brief.Memory{}, err
	}
	var memory brief.Memory
	for _, lesson := range lessons {
		memory.Lessons = append(memory.Lessons, lesson.Text)
	}
	memory.Decisions, err = j.Decisions()
	return memory, err
}
