package app

import (
	"context"
	"slices"

	"github.com/segmentio/encoding/json"
	"golang.org/x/sync/errgroup"

	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/store"
	"muster/internal/work/workspace"
)

// This file lists runs from the summaries that the store keeps, which spares reading their logs.

// Runs returns the latest runs, newest first; a limit of 0 means all.
func (a *App) Runs(ctx context.Context, limit int) ([]run.View, error) {
	// Only a review can have raised findings.
	return a.runs(ctx, limit, func(step run.StepView) bool { return step.Kind == result.Review })
}

// RunsWithModels returns all runs as Runs does, and is sure to name the model of each step.
func (a *App) RunsWithModels(ctx context.Context) ([]run.View, error) {
	return a.runs(ctx, 0, func(step run.StepView) bool { return step.Role != "" })
}

// runs reads the log only of runs that are at work, or whose branch is not where their summary says.
// An older muster's summary lacks findings and models, so it does not serve either if a step of it needsLog.
func (a *App) runs(ctx context.Context, limit int, needsLog func(run.StepView) bool) ([]run.View, error) {
	a.Engines.Refresh(ctx)
	rows, err := a.Store.Runs(limit)
	if err != nil {
		return nil, err
	}
	var branches workspace.Branches
	var listing errgroup.Group
	if a.Checkout != nil && len(rows) > 0 {
		listing.Go(func() (err error) { branches, err = a.Checkout.Branches(ctx); return err })
	}
	views := summaries(rows)
	if err := listing.Wait(); err != nil {
		return nil, err
	}
	for i := range views {
		view := &views[i]
		lacking := view.Status == "" || view.Findings == nil && slices.ContainsFunc(view.Steps, needsLog)
		if at := branches.At(view.Branch); lacking || view.Verified && at != "" && at != view.Commit {
			if *view, err = a.loggedView(ctx, view.ID); err != nil {
				return nil, err
			}
		}
		if view.Findings == nil {
			view.Findings = []run.Finding{}
		}
	}
	a.fillMerged(ctx, views, branches)
	return views, nil
}

// summaries returns the runs as they were when they stopped. One that is at work has only its id.
// The standard library's decoder would take most of the time of a long list.
func summaries(rows []store.Row) []run.View {
	return lists.MapParallel(rows, func(row store.Row) (view run.View) {
		if _, err := json.Parse(row.Summary, &view, json.DontCopyString); err != nil {
			return run.View{ID: row.ID}
		}
		return view
	})
}
