package app

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/config"
	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/records"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/engine"
	"muster/internal/store"
	"muster/internal/work/step"
)

// State returns all that a run's log says, and whether anything is driving it.
func (a *App) State(ctx context.Context, id string) (state *run.State, owned bool, err error) {
	h, err := a.run(ctx, id)
	if err != nil {
		return nil, false, err
	}
	// The owner is looked at first: one that has left has stored all it had.
	owned = h.engine.Owned(ctx, id)
	if state, err = h.engine.Load(ctx, id); err == nil {
		h.doubt(ctx, state)
	}
	return state, owned, err
}

// doubt takes "verified" from a run whose branch a person has changed.
func (h handle) doubt(ctx context.Context, state *run.State) {
	b, _ := engine.ReadBranch(ctx, h.repo, state)
	*state = *state.WithBranch(b)
}

// View returns a run as it stands.
func (a *App) View(ctx context.Context, id string) (run.View, error) {
	state, owned, err := a.State(ctx, id)
	if err != nil {
		return run.View{}, err
	}
	return state.View(owned), nil
}

// doubtMoved looks again at the verified runs whose branch is not where their summary says.
func (a *App) doubtMoved(ctx context.Context, views []run.View) {
	var names []string
	for _, view := range views {
		if view.Verified && view.Branch != "" {
			names = append(names, "refs/heads/"+view.Branch)
		}
	}
	if len(names) == 0 || a.checkout == nil {
		return
	}
	const mostArguments = 100
	if len(names) > mostArguments {
		names = []string{"refs/heads/"}
	}
	at, _ := a.checkout.Refs(ctx, names...)
	for i, view := range views {
		if commit := at["refs/heads/"+view.Branch]; view.Verified && commit != "" && commit != view.Commit {
			if fresh, err := a.View(ctx, view.ID); err == nil {
				views[i] = fresh
			}
		}
	}
}

// Runs returns the latest runs, newest first; a limit of 0 means all.
// Those at rest come from the store's summaries, so no log of theirs is read.
func (a *App) Runs(ctx context.Context, limit int) ([]run.View, error) {
	a.catchUp(ctx, teamPace)
	s, err := a.reading(ctx)
	if err != nil {
		return []run.View{}, unlessNoStore(err)
	}
	rows, err := s.journal.Runs(limit)
	if err != nil {
		return nil, err
	}
	views := make([]run.View, len(rows))
	for i, row := range rows {
		if row.Summary != nil {
			err = json.Unmarshal(row.Summary.JSON, &views[i])
		} else {
			views[i], err = a.View(ctx, row.ID)
		}
		if err != nil {
			return nil, err
		}
	}
	a.doubtMoved(ctx, views)
	return views, nil
}

// Changes signals when any run may have changed, until ctx ends.
func (a *App) Changes(ctx context.Context) (<-chan struct{}, error) {
	s, err := a.writing(ctx)
	if err != nil {
		return nil, err
	}
	if a.configuredEngine().Temporal != "" {
		go func() {
			for ctx.Err() == nil {
				a.catchUp(ctx, teamPace)
				time.Sleep(teamPace)
			}
		}()
	}
	return s.journal.Watch(ctx), nil
}

func unlessNoStore(err error) error {
	if errors.Is(err, store.ErrNoStore) {
		return nil
	}
	return err
}

// Logs returns where a run's briefs and transcripts are.
func (a *App) Logs(ctx context.Context, id string) (step.Logs, error) {
	h, err := a.run(ctx, id)
	if err != nil {
		return "", err
	}
	if h.team != nil {
		h.team.ReadLogs(ctx, id)
	}
	return step.Logs(h.journal.LogDir(id)), nil
}

// Diff writes what the run has changed, or with stat a line for each file.
// Work that is not on the branch yet shows when the branch has none.
func (a *App) Diff(ctx context.Context, id string, w io.Writer, stat bool) error {
	h, state, err := a.load(ctx, id)
	if err != nil {
		return err
	}
	tip := state.Tip
	for _, stage := range slices.Backward(state.Stages) {
		if tip == "" {
			tip = stage.Work
		}
	}
	if tip == "" {
		tip = state.Head
	}
	return h.repo.Diff(ctx, w, state.TipBase, tip, stat)
}

// Decisions returns the repository's decisions: those of its log that no run here made, then the runs'.
func (a *App) Decisions(ctx context.Context) ([]run.Decision, error) {
	a.catchUp(ctx, teamPace)
	made := []run.Decision{}
	s, err := a.reading(ctx)
	if err == nil {
		made, err = s.journal.Decisions()
	}
	if err = unlessNoStore(err); err != nil || a.checkout == nil {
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
	a.catchUp(ctx, teamPace)
	s, err := a.reading(ctx)
	if err != nil {
		return []Lesson{}, unlessNoStore(err)
	}
	lessons, err := s.journal.Lessons()
	return append([]Lesson{}, lessons...), err
}

// Forget drops a lesson for good, and for the whole team.
func (a *App) Forget(ctx context.Context, lesson int) error {
	s, err := a.reading(ctx)
	if errors.Is(err, store.ErrNoStore) {
		return fail.Invalid("there are no lessons here yet")
	}
	if err != nil {
		return err
	}
	lessons, err := s.journal.Lessons()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(lessons, func(l Lesson) bool { return l.ID == lesson })
	if t := a.teamFor(s, a.configuredEngine()); t != nil && i >= 0 {
		if err := t.Forget(ctx, lessons[i].Text); err != nil {
			return err
		}
	}
	return s.journal.Forget(lesson)
}
