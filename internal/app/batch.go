package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/batch"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/publish/github"
)

// This file starts many runs at once. Each has the flags of one shared request.

// batchItem is a request of a batch, and where the person finds it.
type batchItem struct {
	Request
	place string
}

// StartBatch starts a detached run for each request in a file that package batch reads, or none if any is refused.
// It returns the runs in the file's order: with an error, those that had started by then.
func (a *App) StartBatch(ctx context.Context, name string, data []byte, shared Request) ([]run.View, error) {
	entries, err := batch.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return a.startAll(ctx, shared, lists.Map(entries, func(entry batch.Entry) batchItem {
		item := batchItem{shared, fmt.Sprintf("%s line %d", name, entry.Line)}
		item.Text = entry.Text
		return item
	}))
}

// StartEach is StartBatch for requests that are given one by one.
func (a *App) StartEach(ctx context.Context, requests []string, shared Request) ([]run.View, error) {
	items := make([]batchItem, len(requests))
	for i, words := range requests {
		items[i] = batchItem{shared, fmt.Sprint("request ", i+1)}
		items[i].Text = words
	}
	return a.startAll(ctx, shared, items)
}

// StartLabelled is StartBatch for the open issues that have all of the labels and no run yet, the oldest first.
// The shared request's words, if any, are added to each.
func (a *App) StartLabelled(ctx context.Context, labels []string, shared Request) ([]run.View, error) {
	if err := a.OutsideStep(); err != nil {
		return nil, err
	}
	// A script's unset variable must not stand for all issues.
	if len(labels) == 0 || slices.ContainsFunc(labels, func(label string) bool { return strings.TrimSpace(label) == "" }) {
		return nil, fail.Invalid("the label is empty\ngive its name; list them with: gh label list")
	}
	issues, err := github.NewClient(a.Dir, a.Env).Labelled(ctx, a.Checkout, labels)
	if err != nil {
		return nil, err
	}
	if len(issues) == github.MaxLabelled {
		a.Notice(fmt.Sprintf("GitHub lists only the newest %d issues with that label", len(issues)))
	}
	// A call that overlaps this one looks for runs only once these are stored.
	lock, err := a.awaitLock(ctx, "labelled-issues", "waiting for another batch of issues to start")
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if issues, err = a.withoutRuns(ctx, issues); err != nil {
		return nil, err
	}
	if len(issues) > batch.MaxRuns {
		a.Notice(fmt.Sprintf("a batch takes at most %d, so %s left for the next call", batch.MaxRuns, text.Count(len(issues)-batch.MaxRuns, "issue")))
		issues = issues[:batch.MaxRuns]
	}
	return a.startAll(ctx, shared, lists.Map(issues, func(issue github.Issue) batchItem {
		return batchItem{shared.WithIssue(issueRequest(issue)), issue.URL}
	}))
}

func issueRequest(issue github.Issue) Request {
	return Request{Text: issue.Request(), Material: issue.Material(), Issue: issue.URL}
}

// WithIssue returns the request about an issue, with its own words after the issue's title.
func (r Request) WithIssue(filed Request) Request {
	r.Text, r.Material, r.Issue = strings.TrimSpace(filed.Text+"\n\n"+r.Text), filed.Material, filed.Issue
	return r
}

// withoutRuns leaves out the issues that any run came from, however that ended.
func (a *App) withoutRuns(ctx context.Context, issues []github.Issue) ([]github.Issue, error) {
	a.Engines.RefreshNow(ctx)
	taken, err := a.Store.Issues()
	taken = lists.Map(taken, github.Key)
	return lists.Filter(issues, func(issue github.Issue) bool { return !slices.Contains(taken, github.Key(issue.URL)) }), err
}

// startAll plans every item before it starts the first.
func (a *App) startAll(ctx context.Context, shared Request, items []batchItem) (started []run.View, err error) {
	prepared, err := a.prepare(ctx, shared)
	if err != nil {
		return nil, err
	}
	plans := make([]Plan, len(items))
	for i, item := range items {
		if plans[i], err = prepared.planRun(item.Request); err != nil {
			return nil, at(item.place, err)
		}
	}
	for i, item := range items {
		// An interrupt comes between two runs, so that none is left stored and not started.
		lasting := context.WithoutCancel(ctx)
		var id string
		if err = ctx.Err(); err == nil {
			id, err = a.StartPlanned(lasting, plans[i], item.Request)
		}
		if err != nil && i == 0 {
			return nil, err
		} else if err != nil {
			return started, fmt.Errorf("%w\nthe first %d of %d have started; those from %s on have not", err, i, len(items), item.place)
		}
		view, err := a.Detach(lasting, id)
		if err != nil {
			return started, fmt.Errorf("%w\nthe first %d of %d have started; %s is stored as run %s, and those after it are not", err, i, len(items), item.place, id)
		}
		started = append(started, view)
	}
	return started, nil
}

// at says which of many things an error is about, and keeps its code.
func at(place string, err error) error { return fmt.Errorf("%s: %w", place, err) }
