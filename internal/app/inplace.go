package app

import (
	"context"
	"strings"

	"muster/internal/core/run"
)

// DiffText returns the first bytes of the run's diff, and whether there are more.
// Given a step of a task, it returns that task's work, which may not be on the branch.
func (a *App) DiffText(ctx context.Context, id, step string, limit int) (diff string, more bool, err error) {
	h, state, err := a.load(ctx, id)
	if err != nil {
		return "", false, err
	}
	first := &head{room: limit}
	var stage *run.Stage
	if found := state.Step(step); found != nil {
		stage = state.Stage(found.Stage)
	}
	if stage != nil && stage.Task != nil && stage.Work != "" {
		err = h.repo.Diff(ctx, first, stage.Onto, stage.Work, false)
	} else {
		err = a.Diff(ctx, id, first, false)
	}
	return strings.ToValidUTF8(first.kept.String(), "\uFFFD"), first.room < 0, err
}

// head keeps the first bytes that are written to it.
type head struct {
	kept strings.Builder
	room int
}

func (h *head) Write(p []byte) (int, error) {
	h.kept.Write(p[:min(len(p), max(h.room, 0))])
	h.room -= len(p)
	return len(p), nil
}
