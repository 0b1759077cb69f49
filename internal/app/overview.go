package app

import (
	"context"
	"slices"

	"muster/internal/core/run"
)

// Overview returns the latest runs and any older that are unfinished, those that
// need the person first, and how many runs there are. A limit of 0 means all.
func (a *App) Overview(ctx context.Context, limit int) (views []run.View, total int, err error) {
	if views, err = a.Runs(ctx, limit); err != nil || len(views) == 0 {
		return nil, 0, err
	}
	s, err := a.reading(ctx)
	if err != nil {
		return nil, 0, err
	}
	unfinished, err := s.journal.Unfinished()
	if err != nil {
		return nil, 0, err
	}
	for _, id := range unfinished {
		if !slices.ContainsFunc(views, func(v run.View) bool { return v.ID == id }) {
			view, err := a.View(ctx, id)
			if err != nil {
				return nil, 0, err
			}
			views = append(views, view)
		}
	}
	urgency := map[run.Status]int{run.Waiting: 3, run.Interrupted: 2, run.Running: 1}
	slices.SortStableFunc(views, func(a, b run.View) int { return urgency[b.Status] - urgency[a.Status] })
	total, err = s.journal.Total()
	return views, total, err
}
