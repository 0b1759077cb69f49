package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/run"
)

const (
	newestFirst = " ORDER BY created DESC, seq DESC"
	notEnded    = "coalesce(status, '') NOT IN ('done', 'failed', 'cancelled')"
)

// Row is a run in a listing.
type Row struct {
	ID string
	// Summary is the JSON of its view if it has ended or waits, so that a listing need not read its log.
	Summary []byte
}

func summarise(tx *sql.Tx, key int64, state *run.State) error {
	status := state.Status(true)
	if status == run.Running {
		_, err := tx.Exec("UPDATE runs SET status = NULL WHERE seq = ?1 AND status NOT NULL; DELETE FROM summaries WHERE run = ?1", key)
		return err
	}
	view, err := json.Marshal(state.View(false))
	if err == nil {
		_, err = tx.Exec("UPDATE runs SET status = ?2 WHERE seq = ?1; REPLACE INTO summaries VALUES (?1, ?3)", key, string(status), view)
	}
	return err
}

// Requests lists the different requests that runs were given, newest first.
func (s *Store) Requests() ([]string, error) {
	return query(s, only[string], "SELECT text FROM requests JOIN runs ON run = seq GROUP BY text ORDER BY max(created) DESC")
}

// Issues lists the different issues that runs came from.
func (s *Store) Issues() ([]string, error) {
	return query(s, only[string], "SELECT DISTINCT CAST(json AS TEXT) ->> '$.started.issue' AS issue FROM runs JOIN events ON run = runs.seq AND n = 1 WHERE issue NOT NULL")
}

// Find returns the run with exactly this id, or the only one that begins with it in any case.
func (s *Store) Find(prefix string) (string, error) {
	ids, err := s.Matching(prefix)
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

// Matching lists the runs that begin with prefix in any case, newest first.
func (s *Store) Matching(prefix string) ([]string, error) {
	return query(s, only[string], "SELECT id FROM runs WHERE lower(substr(id, 1, length(?1))) = lower(?1)"+newestFirst, prefix)
}

// Tips lists the last commit of each run that has ended or waits.
func (s *Store) Tips() ([]string, error) {
	return query(s, only[string], "SELECT coalesce(CAST(json AS TEXT) ->> 'commit', '') FROM summaries")
}

// Runs lists the latest runs, newest first; a limit of 0 means all.
func (s *Store) Runs(limit int) ([]Row, error) {
	return query(s, func(r *Row) []any { return []any{&r.ID, &r.Summary} },
		"SELECT id, json FROM runs LEFT JOIN summaries ON run = seq"+newestFirst+" LIMIT ?", cmp.Or(limit, -1))
}

// Unfinished lists the runs that are not known to have ended, newest first.
func (s *Store) Unfinished() ([]string, error) {
	return query(s, only[string], "SELECT id FROM runs WHERE "+notEnded+newestFirst)
}

// UnfinishedOrSince is Unfinished, with the runs that were created since a time, however they stand.
func (s *Store) UnfinishedOrSince(then time.Time) ([]string, error) {
	return query(s, only[string], "SELECT id FROM runs WHERE "+notEnded+" OR created >= ?"+newestFirst, then.UnixNano())
}

// Total counts the runs.
func (s *Store) Total() (int, error) { return queryOne[int](s, nil, "SELECT count(*) FROM runs") }
