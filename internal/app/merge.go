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
	"muster/internal/core/train"
	"muster/internal/work/workspace"
)

// Merged is what became of a merge.
type Merged struct {
	Run    string `json:"run"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Already is set when the checkout had the work before, even as a squash.
	Already bool `json:"already,omitempty"`
	// Verified is set when the checkout now holds the very tree that was verified; Unverified says why not.
	Verified   bool   `json:"verified"`
	Unverified string `json:"unverified,omitempty"`
	// Inherited are the commits from before the run that came along, because the checkout lacked them.
	Inherited []string `json:"inherited,omitempty"`
}

// Summary says what was done, and what is known of the result.
func (m Merged) Summary() []string {
	did, proof := fmt.Sprintf("merged %s; you are at %.10s", m.Branch, m.Commit), "this is the tree that was verified"
	if m.Already {
		did = "you have " + m.Branch + " already"
	}
	if !m.Verified {
		proof = "not verified: " + m.Unverified
	}
	return []string{did, proof}
}

// delivery is a run's finished work, as git is to merge it.
type delivery struct {
	state    *run.State
	work     run.Deliverable
	incoming workspace.Incoming
}

func (d delivery) id() string { return d.state.Start.ID }

func (a *App) deliveryOf(ctx context.Context, id string) (delivery, error) {
	r, err := a.load(ctx, id)
	if err != nil {
		return delivery{}, err
	}
	branch, err := a.branchFacts(ctx, r.State)
	if err != nil {
		return delivery{}, err
	}
	work, err := r.ToMerge(branch, r.owned(ctx))
	if err != nil {
		return delivery{}, err
	}
	own, err := a.Repo.Log(ctx, work.Base, work.Commit)
	examples := convention.Examples{Accepted: workspace.Messages(own), Request: r.Start.Request}
	subject, short := "Merge branch '"+r.Start.Branch+"'", "Merge run "+r.id
	return delivery{r.State, work, workspace.Incoming{
		Commit: work.Commit, Snapshot: r.Start.Snapshot,
		Messages: []string{subject, examples.Word(subject, ""), examples.Word(short, ""), examples.Word(short, r.Assessment.Type)},
	}}, err
}

func (a *App) beginMerge(ctx context.Context, shown *run.Shown) (*workspace.Merger, error) {
	merger, err := a.Repo.BeginMerge(ctx, func() { a.Notice("waiting for another merge in this checkout to end") })
	if err != nil {
		return nil, err
	}
	if err := shown.MayLandOn(merger.Branch); err != nil {
		merger.Close()
		return nil, err
	}
	return merger, nil
}

// ErrConflict is matched by the refusal of a merge that Sync can make possible.
var ErrConflict = errors.New("the branches conflict")

// Merge brings a finished run's branch into the person's checkout, or changes nothing.
func (a *App) Merge(ctx context.Context, id string, shown *run.Shown) (Merged, error) {
	d, err := a.deliveryOf(ctx, id)
	if err != nil {
		return Merged{}, err
	}
	state, work := d.state, d.work
	if !shown.Covers(d.id(), work.Commit) {
		return Merged{}, run.NotShown(d.id(), work.Commit)
	}
	merger, err := a.beginMerge(ctx, shown)
	if err != nil {
		return Merged{}, err
	}
	defer merger.Close()
	fate := a.fateIn(ctx, work.Base, work.Commit, merger.Head.Commit)
	if fate.Revert != "" {
		return Merged{}, undone(state, fate.Revert)
	}
	if fate.Landed && a.addsNothing(ctx, merger.Head.Commit, work.Commit) {
		same, err := a.Repo.SameFiles(ctx, merger.Head.Commit, work.Commit)
		return d.mergedAs(workspace.Merged{Commit: merger.Head.Commit, SameTree: same, Already: true}), err
	}
	inherited, err := a.inherited(ctx, merger.Head, d)
	if err != nil {
		return Merged{}, err
	}
	merged, err := merger.Merge(ctx, d.incoming)
	if refusal, ok := errors.AsType[*workspace.HookError](err); ok {
		return Merged{}, fail.New(fail.ToolExec, "nothing was merged, because %v\nmend that, or merge with a message of your own: git merge -m MESSAGE %s", refusal, state.Start.Branch)
	}
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		refusal := fail.New(fail.ToolExec, "%s conflicts with your branch in %s; nothing was changed", state.Start.Branch, strings.Join(conflict.Files, ", "))
		if fate.Landed || fate.Reverted {
			refusal.Message += "\nits work landed earlier and has been changed since, so it needs no merge unless you want it back"
		}
		return Merged{}, refusal.Because(ErrConflict).Advise("\nhave its author resolve that with: muster sync %s", id)
	}
	if err != nil {
		return Merged{}, err
	}
	report := d.mergedAs(merged)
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
	return report, nil
}

func undone(state *run.State, revert string) error {
	refusal := train.UndoneBy(revert)
	return fail.New(fail.ToolExec, "nothing was done with %s: %s\n%s", state.Start.Branch, refusal.Reason, refusal.WayOut)
}

func (d delivery) mergedAs(merged workspace.Merged) Merged {
	why := d.work.Unverified(merged.SameTree)
	return Merged{Run: d.id(), Branch: d.state.Start.Branch, Commit: merged.Commit, Already: merged.Already, Verified: why == "", Unverified: why}
}

// addsNothing reports whether a merge would leave the files as they are. That a squash has landed does not prove it: it may have been undone by hand.
func (a *App) addsNothing(ctx context.Context, head, work string) bool {
	merged, conflicts, err := a.Repo.MergeTrees(ctx, "", head, work)
	if err != nil || conflicts != nil {
		return false
	}
	same, err := a.Repo.SameFiles(ctx, merged, head)
	return same && err == nil
}

// inherited lists the commits beneath a run's own that the stack lacks. The person's own uncommitted edits are left out.
func (a *App) inherited(ctx context.Context, stack workspace.Stack, d delivery) ([]workspace.Commit, error) {
	if stack.Commit == "" {
		return nil, nil
	}
	commits, err := a.Repo.Log(ctx, stack.Commit, d.work.Base)
	return slices.DeleteFunc(commits, func(c workspace.Commit) bool { return c.ID == d.state.Start.Snapshot }), err
}
