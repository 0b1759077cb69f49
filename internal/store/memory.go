package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"strings"

	"muster/internal/core/brief"
	"muster/internal/core/fail"
	"muster/internal/core/run"
)

// Lesson is something that a run learned, for later ones.
type Lesson struct {
	ID   int    `json:"id"`
	Text string `json:"text"`
	Run  string `json:"run"`
}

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

// Lessons lists the lessons that were not dropped, oldest first.
func (s *Store) Lessons() ([]Lesson, error) {
	return query(s, func(l *Lesson) []any { return []any{&l.ID, &l.Text, &l.Run} }, "SELECT id, text, run FROM lessons WHERE NOT dropped ORDER BY id")
}

// Memory returns what runs so far have to tell a step.
func (s *Store) Memory() (memory brief.Memory, err error) {
	if memory.Lessons, err = query(s, only[string], "SELECT text FROM lessons WHERE NOT dropped ORDER BY id"); err == nil {
		memory.Decisions, err = s.Decisions()
	}
	return memory, err
}

// LessonText returns the words of a lesson, dropped or not.
func (s *Store) LessonText(id int) (string, error) {
	return queryOne[string](s, fail.Invalid("there is no lesson %d; list them with: muster lessons", id), "SELECT text FROM lessons WHERE id = ?", id)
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
