package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/convention"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/workspace"
)

// Merged is what became of a merge.
type Merged struct {
	Run    string `json:"run"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Already is set when the checkout had the branch before.
	Already bool `json:"already,omitempty"`
	// Verified is set when the checkout now holds the very tree that was verified; Unverified says why not.
	Verified   bool   `json:"verified"`
	Unverified string `json:"unverified,omitempty"`
	// Inherited are the commits from before the run that came along, because the checkout lacked them.
	Inherited []string `json:"inherited,omitempty"`
}

// Merge brings a finished run's branch into the person's checkout, or changes nothing.
func (a *App) Merge(ctx context.Context, id string) (Merged, error) {
	h, state, err := a.load(ctx, id)
	if err != nil {
		return Merged{}, err
	}
	branch, err := a.branchFacts(ctx, state)
	if err != nil {
		return Merged{}, err
	}
	work, err := state.ToMerge(branch, h.engine.Owned(ctx, id))
	if err != nil {
		return Merged{}, err
	}
	commit := work.Commit
	subject := "Merge branch '" + state.Start.Branch + "'"
	own, err := a.Repo.Log(ctx, work.Base, commit)
	if err != nil {
		return Merged{}, err
	}
	inherited, err := a.inherited(ctx, work.Base, state.Start)
	if err != nil {
		return Merged{}, err
	}
	examples := convention.Examples{Accepted: workspace.Messages(own), Request: state.Start.Request}
	merged, err := a.Repo.Merge(ctx, commit, subject, state.Start.Snapshot,
		examples.Word(subject, ""), examples.Word("Merge run "+id, ""), examples.Word("Merge run "+id, state.Assessment.Type))
	if refusal, ok := errors.AsType[*workspace.HookError](err); ok {
		return Merged{}, fail.New(fail.ToolExec, "nothing was merged, because %v\nmend that, or merge with a message of your own: git merge -m MESSAGE %s", refusal, state.Start.Branch)
	}
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		return Merged{}, fail.New(fail.ToolExec, "%s conflicts with your branch in %s; nothing was changed\nhave its author resolve that with: muster sync %s", state.Start.Branch, strings.Join(conflict.Files, ", "), id)
	}
	if err != nil {
		return Merged{}, err
	}
	report := Merged{Run: id, Branch: state.Start.Branch, Commit: merged.Commit, Already: merged.Already}
	var subjects []string
	for _, c := range inherited {
		report.Inherited, subjects = append(report.Inherited, c.ID), append(subjects, fmt.Sprintf("%.10s %s", c.ID, text.Line(c.Subject, 60)))
	}
	if len(inherited) > 0 {
		a.Notice(fmt.Sprintf("the run began on %s, so the merge also brought %s of that, which the run did not judge: %s",
			cmp.Or(state.Start.BaseRef, "a detached HEAD"), text.Count(len(inherited), "commit"), text.List(subjects, 5)))
	}
	if work.Earlier {
		a.Notice(fmt.Sprintf("run %s is %s, so this is its earlier result, without what it began after that", id, state.End.Status))
	}
	report.Unverified = work.Unverified(merged.SameTree)
	report.Verified = report.Unverified == ""
	return report, nil
}

// inherited lists the commits beneath a run's own that the checkout lacks. The person's own uncommitted edits are left out.
func (a *App) inherited(ctx context.Context, base string, start run.Start) ([]workspace.Commit, error) {
	head, _, err := a.Repo.Head(ctx)
	if err != nil || head == "" {
		return nil, err
	}
	commits, err := a.Repo.Log(ctx, head, base)
	return slices.DeleteFunc(commits, func(c workspace.Commit) bool { return c.ID == start.Snapshot }), err
}
