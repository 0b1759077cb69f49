package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/records"
	"muster/internal/core/run"
)

// NextDecision hands out a number above floor and above every one before it.
func (s *Store) NextDecision(floor int) (number int, err error) {
	err = s.write(func(tx *sql.Tx) error {
		return tx.QueryRow("UPDATE counters SET decision = max(decision, ?) + 1 RETURNING decision", floor).Scan(&number)
	})
	return number, err
}

// LastDecision returns the highest number that has been handed out or skipped.
func (s *Store) LastDecision() (int, error) {
	return queryOne[int](s, nil, "SELECT decision FROM counters")
}

// SkipDecisions keeps NextDecision above a number that was handed out in another clone.
func (s *Store) SkipDecisions(number int) error {
	return s.exec("UPDATE counters SET decision = max(decision, ?)", number)
}

// Decisions lists every decision, oldest first.
func (s *Store) Decisions() ([]run.Decision, error) {
	rows, err := query(s, only[[]byte], "SELECT json FROM decisions ORDER BY seq")
	decisions := make([]run.Decision, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		err = json.Unmarshal(rows[i], &decisions[i])
	}
	return decisions, err
}

// RenumberDecisions gives the decisions the ids that change does, which returns them in their order.
// The runs' own logs stay as they are.
func (s *Store) RenumberDecisions(change func([]run.Decision) []run.Decision) error {
	old, err := s.Decisions()
	changed := change(old)
	if err != nil || slices.EqualFunc(old, changed, func(a, b run.Decision) bool { return a.ID == b.ID && a.Replaces == b.Replaces }) {
		return err
	}
	err = s.write(func(tx *sql.Tx) error {
		// One may take the id that another gives up, so all are set aside first.
		for _, d := range old {
			if err := tx.QueryRow("UPDATE decisions SET id = 'was ' || id WHERE id = ? AND CAST(json AS TEXT) ->> 'title' = ? RETURNING seq", d.ID, d.Title).Scan(new(int)); err != nil {
				return err
			}
		}
		for i, d := range changed {
			data, err := json.Marshal(d)
			if err == nil {
				err = tx.QueryRow("UPDATE OR IGNORE decisions SET id = ?, json = ? WHERE id = 'was ' || ? RETURNING seq", d.ID, data, old[i].ID).Scan(new(int))
			}
			if err == nil {
				_, err = tx.Exec("UPDATE counters SET decision = max(decision, ?)", document.DecisionNumber(d.ID))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil // Another process came first. Whoever reads them numbers them in the same way.
	}
	return err
}

// Learned returns the decisions and the lessons, also those that were dropped.
func (s *Store) Learned() (learned records.Learned, err error) {
	columns := func(l *records.Lesson) []any { return []any{&l.ID, &l.Text, &l.Run, &l.Dropped} }
	if learned.Lessons, err = query(s, columns, "SELECT id, text, run, dropped FROM lessons ORDER BY id"); err == nil {
		learned.Decisions, err = s.Decisions()
	}
	if err != nil || len(learned.Decisions) == 0 {
		return learned, err
	}
	abandoned, err := query(s, only[string], "SELECT id FROM runs WHERE status IN (?, ?)", run.Cancelled, run.Failed)
	learned.Decisions = run.Abandoned(learned.Decisions, abandoned)
	return learned, err
}

// Forget drops a lesson, whether or not a run has taught it here yet. Its row stays, so that no run can teach it again.
func (s *Store) Forget(lesson string) error {
	return s.exec("INSERT INTO lessons (gist, text, run, dropped) VALUES (?, ?, '', 1) ON CONFLICT DO UPDATE SET dropped = 1", gist(lesson), lesson)
}

// insertMemory adds the decisions and lessons in a run's events. A decision with the id of an earlier one replaces it.
func insertMemory(tx *sql.Tx, id string, events []run.Event) error {
	for _, event := range events {
		if event.Decided != nil {
			data, err := json.Marshal(event.Decided)
			if err == nil {
				_, err = tx.Exec("INSERT INTO decisions (id, json) VALUES (?, ?) ON CONFLICT DO UPDATE SET json = excluded.json", event.Decided.ID, data)
			}
			if err != nil {
				return err
			}
		}
		for _, lesson := range cmp.Or(event.Digested, &run.Digest{}).Lessons {
			if gist(lesson) == "" {
				continue
			}
			if _, err := tx.Exec("INSERT INTO lessons (gist, text, run) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", gist(lesson), strings.TrimSpace(lesson), id); err != nil {
				return err
			}
		}
	}
	return nil
}

// gist is the same for lessons that differ only in case, spacing and end punctuation.
func gist(lesson string) string {
	return strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(lesson)), " "), " .,;:!?…。")
}
