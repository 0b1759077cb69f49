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
	view := state.View(h.engine.Owned(ctx, id))
	switch {
	case !view.Status.Over():
		return Merged{}, fail.Invalid("run %s is %s, so it is too early to merge\nsee what it needs: muster status %[1]s", id, view.Status)
	case view.Branch == "":
		return Merged{}, fail.Invalid("run %s has no branch to merge\nsee what it did: muster report %[1]s", id)
	case view.Status != run.Done:
		return Merged{}, fail.Invalid("run %s is %s, and its work was not accepted\ngo on with: muster revise %[1]s FEEDBACK, or take it as it is: git merge %[3]s", id, view.Status, view.Branch)
	}
	if err := a.handedBack(ctx, h, state); err != nil {
		return Merged{}, err
	}
	commit := cmp.Or(h.personsCommit(ctx, state), state.Tip)
	subject := "Merge branch '" + view.Branch + "'"
	own, err := h.repo.Log(ctx, state.TipBase, commit)
	if err != nil {
		return Merged{}, err
	}
	inherited, err := a.inherited(ctx, state.TipBase, state.Start)
	if err != nil {
		return Merged{}, err
	}
	examples := convention.Examples{Accepted: workspace.Messages(own), Request: state.Start.Request}
	merged, err := h.repo.Merge(ctx, commit, subject, state.Start.Snapshot,
		examples.Word(subject, ""), examples.Word("Merge run "+id, ""), examples.Word("Merge run "+id, state.Assessment.Type))
	if refusal, ok := errors.AsType[*workspace.HookError](err); ok {
		return Merged{}, fail.New(fail.ToolExec, "nothing was merged, because %v\nmend that, or merge with a message of your own: git merge -m MESSAGE %s", refusal, view.Branch)
	}
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		return Merged{}, fail.New(fail.ToolExec, "%s conflicts with your branch in %s; nothing was changed\nhave its author resolve that with: muster sync %s", view.Branch, strings.Join(conflict.Files, ", "), id)
	}
	if err != nil {
		return Merged{}, err
	}
	report := Merged{Run: id, Branch: view.Branch, Commit: merged.Commit, Already: merged.Already}
	var subjects []string
	for _, c := range inherited {
		report.Inherited, subjects = append(report.Inherited, c.ID), append(subjects, fmt.Sprintf("%.10s %s", c.ID, text.Line(c.Subject, 60)))
	}
	if len(inherited) > 0 {
		a.Notice(fmt.Sprintf("the run began on %s, so the merge also brought %s of that, which the run did not judge: %s",
			cmp.Or(state.Start.BaseRef, "a detached HEAD"), text.Count(len(inherited), "commit"), text.List(subjects, 5)))
	}
	switch {
	case !view.Verified:
		report.Unverified = view.Unverified
	case commit != state.Tip:
		report.Unverified = "the branch has commits that the run has not seen"
	case !merged.SameTree:
		report.Unverified = "your branch had moved on, so the result is not the tree that was verified; run your checks"
	}
	report.Verified = report.Unverified == ""
	return report, nil
}

// inherited lists the commits beneath a run's own that the checkout lacks. The person's own uncommitted edits are left out.
func (a *App) inherited(ctx context.Context, base string, start run.Start) ([]workspace.Commit, error) {
	head, _, err := a.checkout.Head(ctx)
	if err != nil || head == "" {
		return nil, err
	}
	commits, err := a.checkout.Log(ctx, head, base)
	return slices.DeleteFunc(commits, func(c workspace.Commit) bool { return c.ID == start.Snapshot }), err
}
