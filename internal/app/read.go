package app

import (
	"context"
	"io"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/work/step"
)

// State returns a run as views are to show it, and whether anything is driving it.
func (a *App) State(ctx context.Context, id string) (state *run.State, owned bool, err error) {
	h, err := a.handle(ctx, id)
	if err != nil {
		return nil, false, err
	}
	// The owner is looked at first: one that has left has stored all it had.
	owned = h.owned(ctx)
	if state, err = h.engine.Load(ctx, h.id); err != nil {
		return nil, false, err
	}
	return a.shown(ctx, state), owned, nil
}

// View returns a run as it stands.
func (a *App) View(ctx context.Context, id string) (run.View, error) {
	view, err := a.loggedView(ctx, id)
	return a.WithMerged(ctx, view), err
}

func (a *App) loggedView(ctx context.Context, id string) (run.View, error) {
	state, owned, err := a.State(ctx, id)
	if err != nil {
		return run.View{}, err
	}
	return state.View(owned), nil
}

// LookBack is how many of a repository's runs are searched for those that need a look, unless all are asked for.
const LookBack = 100

// Overview returns the runs that are unfinished, and up to limit of the others, in the order of what they need.
// It says how many runs there are too. A limit of 0 means all.
func (a *App) Overview(ctx context.Context, limit int) (runs []run.Listed, total int, err error) {
	searched := 0
	if limit > 0 {
		searched = max(limit, LookBack)
	}
	if runs, err = a.listed(ctx, searched); err != nil {
		return nil, 0, err
	}
	unfinished, err := a.Store.Unfinished()
	if err != nil {
		return nil, 0, err
	}
	for _, id := range unfinished {
		if !slices.ContainsFunc(runs, func(v run.Listed) bool { return v.ID == id }) {
			view, err := a.View(ctx, id)
			if err != nil {
				return nil, 0, err
			}
			runs = append(runs, a.withRepository(view))
		}
	}
	total, err = a.Store.Total()
	return run.Shortlist(runs, limit), total, err
}

func (a *App) listed(ctx context.Context, limit int) ([]run.Listed, error) {
	views, err := a.Runs(ctx, limit)
	return lists.Map(views, a.withRepository), err
}

func (a *App) withRepository(view run.View) run.Listed {
	return run.Listed{View: view, Repository: a.Root()}
}

// Logs returns where a run's briefs and transcripts are.
func (a *App) Logs(ctx context.Context, id string) (step.Logs, error) {
	h, err := a.handle(ctx, id)
	if err != nil {
		return "", err
	}
	return h.engine.Logs(ctx, h.id), nil
}

// Diff writes what the run has changed or, if one is named, an attempt. With stat, it writes a line for each file.
func (a *App) Diff(ctx context.Context, id string, which run.WhichAttempt, w io.Writer, stat bool) error {
	r, err := a.load(ctx, id)
	if err != nil {
		return err
	}
	var span run.Span
	if which.Number == 0 {
		if span.From, span.To = r.DiffRange(""); span.From == span.To && len(r.View(false).Attempts) > 0 {
			a.Notice("the run's attempts are kept apart; see one with: muster diff " + r.id + " --attempt N")
		}
	} else if span, err = r.AttemptRange(which); err != nil {
		return err
	}
	return a.Repo.Diff(ctx, w, span.From, span.To, stat)
}

// DiffText returns the first bytes of the run's diff or, given a step of a task or an attempt, of that one's. It reports whether there are more.
func (a *App) DiffText(ctx context.Context, id, step string, limit int) (diff string, more bool, err error) {
	r, err := a.load(ctx, id)
	if err != nil {
		return "", false, err
	}
	from, to := r.DiffRange(step)
	return a.Repo.DiffStart(ctx, from, to, limit)
}
