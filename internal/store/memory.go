package store

import (
	"database/sql"
	"strings"

	"muster/internal/core/fail"
)

// Decision is one of the repository's decisions. Appending its id again replaces it.
type Decision struct {
	ID   string
	JSON []byte
}

// Lesson is something that a run learned, for later ones.
type Lesson struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
	Run  string `json:"run"`
}

// NextDecision hands out a number above floor and above every one before it.
func (s *Store) NextDecision(floor int) (number int, err error) {
	err = transact(s.db, func(tx *sql.Tx) error {
		return tx.QueryRow("UPDATE counters SET decision = max(decision, ?) + 1 RETURNING decision", floor).Scan(&number)
	})
	return number, s.explain(err)
}

// Decisions lists every decision, oldest first.
func (s *Store) Decisions() ([]Decision, error) {
	return query(s, func(d *Decision) []any { return []any{&d.ID, &d.JSON} }, "SELECT id, json FROM decisions ORDER BY seq")
}

// Lessons lists the lessons that were not dropped, oldest first.
func (s *Store) Lessons() ([]Lesson, error) {
	return query(s, func(l *Lesson) []any { return []any{&l.ID, &l.Text, &l.Run} }, "SELECT id, text, run FROM lessons WHERE NOT dropped ORDER BY id")
}

// Forget drops a lesson. Its row stays, so that no run can teach it again.
func (s *Store) Forget(id int) error {
	dropped, err := query(s, only[int], "UPDATE lessons SET dropped = 1 WHERE id = ? RETURNING id", id)
	if err == nil && len(dropped) == 0 {
		return fail.Invalid("there is no lesson %d; list them with: muster lessons", id)
	}
	return err
}

func remember(tx *sql.Tx, run string, extra Extra) error {
	for _, d := range extra.Decisions {
		if _, err := tx.Exec("INSERT INTO decisions (id, json) VALUES (?, ?) ON CONFLICT DO UPDATE SET json = excluded.json", d.ID, d.JSON); err != nil {
			return err
		}
	}
	for _, lesson := range extra.Lessons {
		if gist(lesson) == "" {
			continue
		}
		if _, err := tx.Exec("INSERT INTO lessons (gist, text, run) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", gist(lesson), strings.TrimSpace(lesson), run); err != nil {
			return err
		}
	}
	return nil
}

// gist is the same for lessons that differ only in case, spacing and end punctuation.
func gist(lesson string) string {
	return strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(lesson)), " "), " .,;:!?…。")
}
