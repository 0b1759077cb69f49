package app

import (
	"context"
	"path/filepath"

	"muster/internal/core/run"
	"muster/internal/work/workspace"
)

// WithMerged adds the facts about the repository to a view that was made straight from a run's state.
func (a *App) WithMerged(ctx context.Context, view run.View) run.View {
	if a.Checkout == nil || !mayBeMerged(view) {
		return view
	}
	views := []run.View{view}
	if branches, err := a.Checkout.Branches(ctx); err == nil {
		a.fillMerged(ctx, views, branches)
	}
	return views[0]
}

// mayBeMerged is false for a run at work, which has more to come.
func mayBeMerged(view run.View) bool { return view.HasChange() && view.Status != run.Running }

// fillMerged notes whether each run's work has reached the person's branch, the branch that it started from, or a main
// branch, here or as last fetched. A view that is merged already has that from its pull request.
func (a *App) fillMerged(ctx context.Context, views []run.View, branches workspace.Branches) {
	var asked []*run.View
	var changes []workspace.Landing
	for i := range views {
		view := &views[i]
		if a.Checkout == nil || !mayBeMerged(*view) {
			view.Merged = false
			continue
		}
		at := branches.At(view.Branch)
		view.BranchDeleted = at == "" && view.Status.Over()
		view.Merged = view.Merged && (at == "" || at == view.Commit)
		asked = append(asked, view)
		changes = append(changes, workspace.Landing{Base: view.Base, Commit: view.Commit, BranchAt: at, Targets: branches.Targets(view.Branch, view.BaseRef)})
	}
	if len(changes) == 0 {
		return
	}
	fates, err := a.landed(ctx, changes...)
	if err != nil {
		if ctx.Err() == nil {
			a.Notice("it cannot be told which runs are merged: " + err.Error())
		}
		fates = make([]workspace.Fate, len(asked))
	}
	for i, view := range asked {
		view.Reverted, view.UndoneBy = fates[i].Reverted, fates[i].Revert
		view.SetMerged(fates[i].Landed || view.Merged && !view.Reverted)
	}
}

func (a *App) landed(ctx context.Context, changes ...workspace.Landing) ([]workspace.Fate, error) {
	return a.Checkout.Landed(ctx, changes, filepath.Join(a.Store.Dir(), "hunks"), a.Store.Tips)
}

// fateIn says what has become of the change from base to commit in the history of target. It is empty if that cannot be told.
func (a *App) fateIn(ctx context.Context, base, commit, target string) workspace.Fate {
	if target == "" {
		return workspace.Fate{}
	}
	fates, err := a.landed(ctx, workspace.Landing{Base: base, Commit: commit, Targets: []string{target}})
	if err != nil {
		return workspace.Fate{}
	}
	return fates[0]
}
