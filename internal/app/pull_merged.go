package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/watch"
	"muster/internal/publish"
	"muster/internal/publish/github"
	"muster/internal/store"
	"muster/internal/work/paths"
)

// Bounds on asking about pull requests, so that a list of runs stays quick.
const pullsAtOnce, pullsTimeout = 8, 2 * time.Second

// NoteMergedPulls asks the forge whether the pull requests of the latest runs are merged, here or everywhere, and stores what is.
// With an id, it asks for that run alone. What cannot be told in time stays as it is.
func (a *App) NoteMergedPulls(ctx context.Context, id string, everywhere bool) {
	repositories := a.hereOrEverywhere(ctx, everywhere)
	asking, stop := context.WithTimeout(ctx, pullsTimeout)
	defer stop()
	var all sync.WaitGroup
	defer all.Wait()
	turns := make(chan struct{}, pullsAtOnce)
	for _, there := range repositories {
		for _, view := range there.withPullRequests(ctx, id) {
			if view.PullRequest != "" && !view.Merged && view.Status.Over() {
				turns <- struct{}{}
				all.Go(func() {
					there.noteIfMerged(asking, view)
					<-turns
				})
			}
		}
	}
}

// withPullRequests returns one run or, of the latest, those that may have a pull request.
func (a *App) withPullRequests(ctx context.Context, id string) []run.View {
	if id != "" {
		view, _ := a.loggedView(ctx, id)
		return []run.View{view}
	}
	rows, _ := a.Store.Runs(LookBack)
	return summaries(lists.Filter(rows, func(row store.Row) bool { return bytes.Contains(row.Summary, []byte(`"pull_request"`)) }))
}

// noteIfMerged asks, if the allowance has room. That is kept in a file, and is full again once the run has changed.
func (a *App) noteIfMerged(ctx context.Context, view run.View) {
	file := filepath.Join(a.Store.Dir(), "pull-asked-"+view.ID)
	var kept struct {
		watch.Allowance
		RunUpdated time.Time `json:"run_updated"`
	}
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &kept) != nil || !kept.RunUpdated.Equal(view.Updated) {
		kept.Allowance, kept.RunUpdated = watch.Allowance{}, view.Updated
	}
	if ctx.Err() != nil || !kept.Has(time.Now()) {
		return
	}
	pull, err := github.NewClient(a.Dir, a.Env).PullAt(ctx, view.PullRequest)
	if pull.State == publish.Merged {
		_, err = a.change(context.WithoutCancel(ctx), view.ID, func(r loaded) ([]run.Event, error) { return r.SawMerge(pull.Commit), nil })
	}
	var wait time.Duration
	if forge, unavailable := errors.AsType[*publish.Unavailable](err); unavailable {
		wait = forge.Wait
	} else if err == nil && pull.State != publish.Open {
		wait = watch.AskAgainIfOver
	}
	kept.Allowance = kept.Spend(time.Now(), wait)
	if data, err := json.Marshal(kept); err == nil {
		_ = paths.Replace(file, data) // It only saves requests.
	}
}
