package web

import (
	"fmt"
	"net/http"
	"slices"

	"muster/internal/app"
	"muster/internal/core/lists"
	"muster/internal/core/run"
)

type attemptColumn struct {
	run.AttemptView
	// Diff is the page of its change, if it left any work.
	Diff    string
	Changed []diffFile
}

// attempts shows one competition side by side: that of the task which the address names, or else the first.
func (s *Server) attempts(r *http.Request, of subject) (any, error) {
	var body struct {
		Task    string
		Tasks   []string
		Columns []attemptColumn
	}
	all := of.view.Attempts
	if len(all) == 0 {
		return body, nil
	}
	body.Tasks = lists.Unique(lists.Map(all, func(a run.AttemptView) string { return a.Task }))
	if body.Task = r.FormValue("task"); !slices.Contains(body.Tasks, body.Task) {
		body.Task = body.Tasks[0]
	}
	all = lists.Filter(all, func(a run.AttemptView) bool { return a.Task == body.Task })
	all = lists.Filter(all, func(a run.AttemptView) bool { return a.Stage == all[len(all)-1].Stage })
	for _, attempt := range all {
		column := attemptColumn{AttemptView: attempt}
		if span, noWork := of.AttemptRange(run.WhichAttempt{Number: attempt.Attempt, Task: attempt.Task}); noWork == nil {
			changes, err := s.app.Changes(r.Context(), of.State, span, app.DiffRoom{PerFile: maxFileLines / len(all), Total: maxDiffLines / len(all)})
			if err != nil {
				return nil, err
			}
			changes.Findings = nil // Only one attempt has met the judges.
			column.Diff, column.Changed = diffURL(of.view.ID, span.From, span.To), filesOf(of, changes, span, fmt.Sprint("attempt-", attempt.Attempt, "-"))
		}
		body.Columns = append(body.Columns, column)
	}
	return body, nil
}
