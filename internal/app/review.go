package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// Review stores a run that puts the person's own work before the checks and
// judges: ref or, with none, the checkout as it is, since options.Base.
func (a *App) Review(ctx context.Context, ref string, dirty bool, options Options) (string, error) {
	if a.Checkout == nil {
		return "", fail.Invalid("a review needs a git repository, and %s is not in one\ngo to your project, or run git init", a.Dir)
	}
	if err := a.OutsideStep(); err != nil {
		return "", err
	}
	start := run.Start{Review: true}
	if err := a.findReviewed(ctx, &start, ref, dirty, options.Base); err != nil {
		return "", err
	}
	p, err := a.PlannerAt(ctx, options, start.Head)
	if err != nil {
		return "", err
	}
	keeper := a.Engines.For(p.Settings.Engine)
	start.Settings = p.Settings
	if start.Origin, err = keeper.Origin(ctx, start, start.Head); err != nil {
		return "", err
	}
	diff, err := a.Checkout.Change(ctx, start.Base, start.Head)
	if err != nil {
		return "", err
	}
	if len(diff.Files) == 0 {
		return "", fail.Invalid("there is nothing to review: %s does not differ from %s\nname the work, or where it began: muster review BRANCH --base REF", cmp.Or(ref, "your checkout"), start.BaseRef)
	}
	commits, err := a.Checkout.Log(ctx, start.Base, start.Head)
	if err != nil {
		return "", err
	}
	start.Request = fmt.Sprintf("The changes since %s do what they set out to do, and break nothing", start.BaseRef)
	for _, commit := range commits {
		start.Material += "Commit: " + strings.TrimSpace(commit.Message) + "\n"
	}

	// The diff is known, so it decides the risk; the words only say how much there is to judge.
	pins := options.Pins
	pins.Entry, pins.Level = cmp.Or(pins.Entry, triage.Maintain), cmp.Or(pins.Level, triage.Simple)
	assessment := p.routes.Assess(start.Request, p.facts, pins, triage.Preferences{Autonomy: triage.Auto})
	assessment = p.routes.Inspect(assessment, diff.Files)
	planned, err := run.FirstPlan(start, assessment, "")
	if err = cmp.Or(keeper.FindAgents(&start.Settings, []plan.Step{{Role: "reviewer"}}), err); err != nil {
		return "", err
	}
	return a.create(ctx, start, planned)
}

// findReviewed sets the commits between which the work to review lies.
func (a *App) findReviewed(ctx context.Context, start *run.Start, ref string, dirty bool, baseRef string) (err error) {
	repo := a.Checkout
	head, _, err := repo.Head(ctx)
	if err != nil {
		return err
	}
	if ref != "" {
		if head, err = repo.Resolve(ctx, ref); err != nil {
			return fail.Invalid("%s names no commit in this repository\nsee the branches with: git branch --all", ref)
		}
	}
	switch {
	case head == "":
		head, err = repo.EmptyCommit(ctx)
		start.Base, start.BaseRef = head, "the start"
	case baseRef == "":
		if baseRef, err = repo.DefaultBase(ctx); err != nil {
			baseRef = "HEAD"
		}
		fallthrough
	default:
		if start.Base, _, err = a.Base(ctx, baseRef); err != nil {
			return err
		}
		start.BaseRef = baseRef
		if start.Base, err = repo.MergeBase(ctx, start.Base, head); err == nil && start.Base == "" {
			err = fail.Invalid("%s shares no history with the work to review\nname where the work began with --base, or fetch more history", baseRef)
		}
	}
	if start.Head = head; err == nil && ref == "" && dirty {
		start.Head, err = repo.Snapshot(ctx, head)
	}
	return err
}
