package store

import (
	"database/sql"
	"errors"

	"muster/internal/core/fail"
	"muster/internal/core/run"
)

const logLength = "(SELECT coalesce(max(n), 0) FROM events WHERE run = runs.seq)"

// Create begins a run's log. It returns ErrTaken if the id is in use.
func (s *Store) Create(events []run.Event) error {
	start := events[0].Started
	return s.write(func(tx *sql.Tx) error {
		var key int64
		err := tx.QueryRow("INSERT INTO runs (id, created) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING seq", start.ID, events[0].At.UnixNano()).Scan(&key)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrTaken
		} else if err != nil {
			return err
		}
		if _, err := tx.Exec("INSERT INTO requests VALUES (?, ?)", key, start.Request); err != nil {
			return err
		}
		return insertEvents(tx, key, 0, events)
	})
}

// Append stores the events that were last applied to the state, with the decisions and lessons in them.
// It returns nil only once all of it would survive a crash. If the log has grown since the state
// was loaded, it stores nothing and returns ErrMoved, and the state is of no more use.
func (s *Store) Append(state *run.State, applied []run.Event) error {
	id, after := state.Start.ID, state.Events-len(applied)
	return s.write(func(tx *sql.Tx) error {
		var key int64
		var length int
		switch err := tx.QueryRow("SELECT seq, "+logLength+" FROM runs WHERE id = ?", id).Scan(&key, &length); {
		case errors.Is(err, sql.ErrNoRows):
			return unknownRun(id)
		case err != nil:
			return err
		case length != after:
			return ErrMoved
		}
		if err := insertEvents(tx, key, after, applied); err != nil {
			return err
		}
		if err := insertMemory(tx, id, applied); err != nil {
			return err
		}
		return summarise(tx, key, state)
	})
}

func insertEvents(tx *sql.Tx, key int64, after int, events []run.Event) error {
	encoded, err := run.Encode(events)
	for i := 0; i < len(encoded) && err == nil; i++ {
		_, err = tx.Exec("INSERT INTO events (run, n, json) VALUES (?, ?, ?)", key, after+i+1, encoded[i])
	}
	return err
}

// Events returns what the run's log holds beyond its first `after` events.
func (s *Store) Events(id string, after int) ([]run.Event, error) {
	encoded, err := query(s, only[[]byte], "SELECT json FROM events WHERE run = (SELECT seq FROM runs WHERE id = ?) AND n > ? ORDER BY n", id, after)
	if err == nil && len(encoded) == 0 {
		_, err = s.Count(id) // Tells nothing new from no such run.
	}
	if err != nil {
		return nil, err
	}
	return run.Decode(encoded)
}

// Load returns a run's state.
func (s *Store) Load(id string) (*run.State, error) {
	events, err := s.Events(id, 0)
	if err != nil {
		return nil, err
	}
	return run.Fold(events), nil
}

// Start returns what a run began with, and reads no more of its log.
func (s *Store) Start(id string) (run.Start, error) {
	first, err := queryOne[[]byte](s, unknownRun(id), "SELECT json FROM events JOIN runs ON run = runs.seq WHERE id = ? AND n = 1", id)
	if err != nil {
		return run.Start{}, err
	}
	events, err := run.Decode([][]byte{first})
	return run.Fold(events).Start, err
}

// Count returns the length of the run's log.
func (s *Store) Count(id string) (int, error) {
	return queryOne[int](s, unknownRun(id), "SELECT "+logLength+" FROM runs WHERE id = ?", id)
}

func unknownRun(id string) error {
	return fail.New(fail.Session, "there is no run %q here; list the runs with: muster status", id)
}
