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
	"muster/internal/work/agent"
)

// Review stores a run that puts the person's own work before the checks and
// judges: ref or, with none, the checkout as it is, since options.Base.
func (a *App) Review(ctx context.Context, ref string, dirty bool, options Options) (string, error) {
	if a.checkout == nil {
		return "", fail.Invalid("a review needs a git repository, and %s is not in one\ngo to your project, or run git init", a.Dir)
	}
	if err := a.outsideStep(); err != nil {
		return "", err
	}
	start := run.Start{Review: true}
	p, err := a.plannerAt(ctx, options, func() (string, error) {
		err := a.placeReview(ctx, &start, ref, dirty, options.Base)
		return start.Head, err
	})
	if err != nil {
		return "", err
	}
	start.Settings, start.Origin = p.settings, start.Head
	if p.settings.Engine.Temporal == "" {
		if start.Origin, err = a.checkout.SnapshotPaths(ctx, start.Head, agent.InstructionPaths); err != nil {
			return "", err
		}
	}
	diff, err := a.checkout.Change(ctx, start.Base, start.Head)
	if err != nil {
		return "", err
	}
	if len(diff.Files) == 0 {
		return "", fail.Invalid("there is nothing to review: %s does not differ from %s\nname the work, or where it began: muster review BRANCH --base REF", cmp.Or(ref, "your checkout"), start.BaseRef)
	}
	commits, err := a.checkout.Log(ctx, start.Base, start.Head)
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
	if err := a.findAgents(&start.Settings, []plan.Step{{Role: "reviewer"}}); err != nil {
		return "", err
	}
	s, err := a.writing(ctx)
	if err != nil {
		return "", err
	}
	return a.create(ctx, s, start, assessment, "")
}

func (a *App) placeReview(ctx context.Context, start *run.Start, ref string, dirty bool, baseRef string) (err error) {
	repo := a.checkout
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
		if start.Base, _, err = a.base(ctx, baseRef); err != nil {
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
