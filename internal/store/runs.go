package store

import (
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"muster/internal/core/fail"
)

// Row is a run in a listing.
type Row struct {
	ID      string
	Created time.Time
	// Summary is nil unless the run's last append brought one.
	Summary *Summary
}

// Summary caches the view of a run at rest, so that a listing need not read its log.
type Summary struct {
	Status string
	JSON   []byte
}

// Extra is what an append stores in the same transaction as its events.
type Extra struct {
	Decisions []Decision
	Lessons   []string
	Summary   *Summary
}

const (
	newestFirst = " ORDER BY created DESC, seq DESC"
	logLength   = "(SELECT coalesce(max(n), 0) FROM events WHERE run = runs.seq)"
)

// Create begins a run's log. It returns ErrTaken if the id is in use.
func (s *Store) Create(id, request string, at time.Time, first [][]byte) error {
	return s.record(first, func(tx *sql.Tx) error {
		var run int64
		err := tx.QueryRow("INSERT INTO runs (id, created) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING seq", id, at.UnixNano()).Scan(&run)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrTaken
		} else if err != nil {
			return err
		}
		if _, err := tx.Exec("INSERT INTO requests VALUES (?, ?)", run, request); err != nil {
			return err
		}
		return addEvents(tx, run, 0, first)
	})
}

// Append returns nil only once all of it would survive a crash. It stores
// nothing, and returns ErrMoved, unless the log holds exactly `after` events.
func (s *Store) Append(id string, after int, events [][]byte, extra Extra) error {
	return s.record(events, func(tx *sql.Tx) error {
		var run int64
		var length int
		switch err := tx.QueryRow("SELECT seq, "+logLength+" FROM runs WHERE id = ?", id).Scan(&run, &length); {
		case errors.Is(err, sql.ErrNoRows):
			return unknownRun(id)
		case err != nil:
			return err
		case length != after:
			return ErrMoved
		}
		if err := addEvents(tx, run, after, events); err != nil {
			return err
		}
		if err := remember(tx, id, extra); err != nil {
			return err
		}
		return summarise(tx, run, extra.Summary)
	})
}

// record commits work that adds the events, and then tells the watchers.
func (s *Store) record(events [][]byte, work func(*sql.Tx) error) error {
	err := transact(s.db, work)
	if err == nil && len(events) > 0 {
		s.signal()
	}
	return s.explain(err)
}

func addEvents(tx *sql.Tx, run int64, after int, events [][]byte) error {
	for i, event := range events {
		if _, err := tx.Exec("INSERT INTO events (run, n, json) VALUES (?, ?, ?)", run, after+i+1, event); err != nil {
			return err
		}
	}
	return nil
}

func summarise(tx *sql.Tx, run int64, summary *Summary) error {
	if summary == nil {
		_, err := tx.Exec("UPDATE runs SET status = NULL WHERE seq = ?1 AND status NOT NULL; DELETE FROM summaries WHERE run = ?1", run)
		return err
	}
	_, err := tx.Exec("UPDATE runs SET status = ?2 WHERE seq = ?1; REPLACE INTO summaries VALUES (?1, ?3)", run, summary.Status, summary.JSON)
	return err
}

// Events returns what the run's log holds beyond its first `after` events.
func (s *Store) Events(id string, after int) ([][]byte, error) {
	events, err := query(s, only[[]byte], "SELECT json FROM events WHERE run = (SELECT seq FROM runs WHERE id = ?) AND n > ? ORDER BY n", id, after)
	if err == nil && len(events) == 0 {
		_, err = s.Count(id) // Tells nothing new from no such run.
	}
	return events, err
}

// Count returns the length of the run's log.
func (s *Store) Count(id string) (int, error) {
	return ofRun[int](s, id, "SELECT "+logLength+" FROM runs WHERE id = ?")
}

// Request returns the words that the run was created with.
func (s *Store) Request(id string) (string, error) {
	return ofRun[string](s, id, "SELECT text FROM requests JOIN runs ON run = seq WHERE id = ?")
}

func ofRun[T any](s *Store, id, statement string) (value T, err error) {
	if err = s.db.QueryRow(statement, id).Scan(&value); errors.Is(err, sql.ErrNoRows) {
		err = unknownRun(id)
	}
	return value, s.explain(err)
}

func unknownRun(id string) error {
	return fail.New(fail.Session, "there is no run %q here; list the runs with: muster status", id)
}

// Find returns the run with exactly this id, or the only one that begins with it in any case.
func (s *Store) Find(prefix string) (string, error) {
	ids, err := query(s, only[string], "SELECT id FROM runs WHERE lower(substr(id, 1, length(?1))) = lower(?1)"+newestFirst, prefix)
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 || prefix == "":
		return "", unknownRun(prefix)
	case len(ids) == 1:
		return ids[0], nil
	case slices.Contains(ids, prefix):
		return prefix, nil
	}
	const most = 10
	count := len(ids)
	if count > most {
		ids = append(ids[:most], "...")
	}
	return "", fail.New(fail.Session, "%d runs begin with %q: %s; give more of the id", count, prefix, strings.Join(ids, ", "))
}

// Runs lists the latest runs, newest first; a limit of 0 means all.
func (s *Store) Runs(limit int) ([]Row, error) {
	type stored struct {
		id      string
		created int64
		status  sql.NullString
		json    []byte
	}
	if limit == 0 {
		limit = -1
	}
	found, err := query(s, func(r *stored) []any { return []any{&r.id, &r.created, &r.status, &r.json} },
		"SELECT id, created, status, json FROM runs LEFT JOIN summaries ON run = seq"+newestFirst+" LIMIT ?", limit)
	rows := make([]Row, len(found))
	for i, r := range found {
		rows[i] = Row{ID: r.id, Created: time.Unix(0, r.created)}
		if r.status.Valid {
			rows[i].Summary = &Summary{Status: r.status.String, JSON: r.json}
		}
	}
	return rows, err
}

// Unfinished lists the runs that are not known to have ended, newest first.
func (s *Store) Unfinished() ([]string, error) {
	return query(s, only[string], "SELECT id FROM runs WHERE coalesce(status, '') NOT IN ('done', 'failed', 'cancelled')"+newestFirst)
}

// Total counts the runs.
func (s *Store) Total() (total int, err error) {
	err = s.db.QueryRow("SELECT count(*) FROM runs").Scan(&total)
	return total, s.explain(err)
}
