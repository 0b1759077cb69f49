package app

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/config"
	"muster/internal/core/document"
	"muster/internal/core/records"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/store"
)

// Decisions returns the repository's decisions: those of its log that no run here made, then the runs'.
func (a *App) Decisions(ctx context.Context) ([]run.Decision, error) {
	a.Engines.Refresh(ctx)
	made, err := a.Store.Decisions()
	if err != nil || a.Checkout == nil {
		return made, err
	}
	loaded, err := config.Load(a.Root(), a.Env, config.Flags{})
	if err != nil {
		return nil, err
	}
	log, _ := os.ReadFile(filepath.Join(a.Root(), records.LogPath(loaded.Settings.Artifacts)))
	logged := []run.Decision{}
	for _, entry := range document.ParseLog(text.Decode(log)) {
		if !slices.ContainsFunc(made, func(d run.Decision) bool { return d.ID == entry.ID }) {
			logged = append(logged, run.Decision{ID: entry.ID, Title: entry.Title, Rationale: entry.Body, Source: "the decision log"})
		}
	}
	return append(logged, made...), nil
}

// Lesson is something that a run learned, for later ones.
type Lesson = store.Lesson

// Lessons returns the repository's lessons, oldest first.
func (a *App) Lessons(ctx context.Context) ([]Lesson, error) {
	a.Engines.Refresh(ctx)
	lessons, err := a.Store.Lessons()
	return append([]Lesson{}, lessons...), err
}

// Forget drops a lesson for good, and for the whole team.
func (a *App) Forget(ctx context.Context, lesson int) error {
	words, err := a.Store.LessonText(lesson)
	if err != nil {
		return err
	}
	return a.Engines.Forget(ctx, words)
}
