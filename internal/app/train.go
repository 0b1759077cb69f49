package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/core/train"
	"muster/internal/work/workspace"
)

// Train is what became of a merge of all runs. Its JSON is part of the public contract.
type Train struct {
	// Commit is the checkout's HEAD now.
	Commit string `json:"commit"`
	// Merged are in the order that they landed. Left are the other verified runs, and Skipped those that are not verified yet.
	Merged  []TrainRun `json:"merged"`
	Left    []TrainRun `json:"left"`
	Skipped []TrainRun `json:"skipped"`
	// Verified is set when runs landed, and checks passed on their combined tree; Unverified says why none did.
	Verified   bool              `json:"verified"`
	Unverified string            `json:"unverified,omitempty"`
	Checks     []run.CheckResult `json:"checks"`
}

// TrainRun is one run of a Train, with why it did not land if it did not.
type TrainRun struct {
	Run    string `json:"run"`
	Title  string `json:"title"`
	Branch string `json:"branch"`
	*train.Refusal
}

// Summary says how many runs landed, and what is known of the result.
func (t Train) Summary() []string {
	switch {
	case len(t.Merged)+len(t.Left) == 0:
		return []string{"nothing to merge: no verified run is unmerged"}
	case len(t.Merged) == 0:
		return []string{"nothing was merged; " + text.Count(len(t.Left), "run") + " left"}
	}
	did, proof := "merged "+text.Count(len(t.Merged), "run"), "the checks passed on this tree"
	if len(t.Left) > 0 {
		did += fmt.Sprintf(" and left %d", len(t.Left))
	}
	if !t.Verified {
		proof = "not verified: " + t.Unverified
	}
	return append([]string{fmt.Sprintf("%s; you are at %.10s", did, t.Commit), proof}, checkCaveats(t.Checks)...)
}

// checkCaveats says what checks that did not stop a merge have left open.
func checkCaveats(checks []run.CheckResult) (lines []string) {
	for _, c := range checks {
		switch {
		case c.OnlyOldFailures():
			lines = append(lines, "these tests failed before too, and were excused: "+text.List(lists.Map(c.Tests, func(t run.FailedTest) string { return t.Name }), 10))
		case c.SetAside():
			lines = append(lines, "`"+c.Run+"` failed no less before, and was set aside")
		case c.Status == run.CheckFlaky:
			lines = append(lines, "`"+c.Run+"` is flaky: it failed, and then passed")
		}
	}
	return lines
}

func trainRun(v run.View, refusal *train.Refusal) TrainRun {
	return TrainRun{Run: v.ID, Title: v.Title, Branch: v.Branch, Refusal: refusal}
}

// MergeAll brings into the person's checkout those verified runs that pass the checks together.
// The checkout moves once, to the very commit that passed. With an error, it has not moved.
func (a *App) MergeAll(ctx context.Context, shown *run.Shown) (Train, error) {
	if a.Checkout == nil {
		return Train{}, fail.Invalid("runs are merged into a checkout, and %s is not in a git repository\ngo to your project", a.Dir)
	}
	// The runs are read only after any other merge has ended, so what that one landed counts as merged.
	merger, err := a.beginMerge(ctx, shown)
	if err != nil {
		return Train{}, err
	}
	defer merger.Close()
	views, err := a.Runs(ctx, 0)
	if err != nil {
		return Train{}, err
	}
	slices.Reverse(views)
	if i := slices.IndexFunc(views, func(v run.View) bool { return v.Branch != "" && v.Branch == merger.Branch }); i >= 0 {
		return Train{}, fail.Invalid("you are on %s, the branch of run %s\nswitch to the branch that the runs are to land on", merger.Branch, views[i].ID)
	}
	report := Train{Commit: merger.Head.Commit, Merged: []TrainRun{}, Left: []TrainRun{}, Skipped: []TrainRun{}, Checks: []run.CheckResult{}}
	boarding, err := a.board(ctx, merger, views, shown, &report)
	if err != nil || len(boarding) == 0 {
		return report, err
	}
	stacker, err := a.newStacker(ctx, merger, views, boarding)
	if err != nil {
		return Train{}, err
	}
	defer stacker.close()
	outcome, err := train.Search(lists.Map(boarding, delivery.id), stacker)
	if err != nil {
		return Train{}, err
	}
	for _, v := range views {
		if refusal, left := outcome.Left[v.ID]; left {
			report.Left = append(report.Left, trainRun(v, &refusal))
		}
	}
	if len(outcome.Landed) == 0 {
		return report, nil
	}
	for _, id := range outcome.Landed {
		report.Merged = append(report.Merged, trainRun(views[slices.IndexFunc(views, func(v run.View) bool { return v.ID == id })], nil))
	}
	passed := stacker.stacks[train.Key(outcome.Landed)]
	if err := merger.Land(ctx, passed.Stack); err != nil {
		return Train{}, err
	}
	report.Commit, report.Checks, report.Unverified = passed.Commit, append(report.Checks, passed.checks...), train.Unchecked(passed.checks)
	report.Verified = report.Unverified == ""
	return report, nil
}

// board returns the work of the runs that take part, and notes in the report those that cannot.
func (a *App) board(ctx context.Context, merger *workspace.Merger, views []run.View, shown *run.Shown, report *Train) (boarding []delivery, err error) {
	for _, v := range views {
		if !v.Merged && !v.Reverted && v.Commit != "" {
			// A detached HEAD counts here, though not for the run's status. A commit that cannot be read is in no history.
			v.Merged, _ = merger.Has(ctx, v.Commit)
		}
		boards, skipped := train.Boards(v)
		if skipped != nil {
			report.Skipped = append(report.Skipped, trainRun(v, skipped))
		}
		if !boards {
			continue
		}
		if !shown.Covers(v.ID, v.Commit) {
			report.Left = append(report.Left, trainRun(v, train.NotShown()))
			continue
		}
		if v.UndoneBy != "" {
			report.Left = append(report.Left, trainRun(v, train.UndoneBy(v.UndoneBy)))
			continue
		}
		d, err := a.deliveryOf(ctx, v.ID)
		switch refusal, refused := errors.AsType[*fail.Error](err); {
		case refused && refusal.Code == fail.ParamValidation:
			report.Left = append(report.Left, trainRun(v, train.NotDeliverable(refusal)))
		case err != nil:
			return nil, err
		case d.work.Commit != v.Commit:
			return nil, fail.New(fail.ToolExec, "nothing was merged, because %s has just moved: merge again", v.Branch)
		default:
			boarding = append(boarding, d)
		}
	}
	return boarding, nil
}
