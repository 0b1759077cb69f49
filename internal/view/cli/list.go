package cli

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"muster/internal/app"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

func (c *console) listRuns(ctx context.Context, a *app.App, o scope) error {
	if c.json {
		return c.listAsJSON(ctx, a, o.everywhere)
	}
	overview, limit := a.Overview, recentRuns
	if o.everywhere {
		overview = a.OverviewEverywhere
	}
	if o.all {
		limit = 0
	}
	runs, total, err := overview(ctx, limit)
	switch {
	case err != nil:
		return err
	case total == 0 && o.everywhere:
		return say(c.out, "there are no runs anywhere yet", nextLine(`muster run "..."`, "muster demo"))
	case total == 0:
		return say(c.out, "there are no runs here yet", nextLine(`muster run "..."`, "muster demo", "muster status --everywhere"))
	}
	lines := groupLines(runs, o.everywhere, time.Now())
	if total > len(runs) {
		lines = append(lines, fmt.Sprintf("and %d more: %s", total-len(runs), o.command("status --all")))
	}
	next := []string{"muster status " + runs[0].ID}
	if !o.everywhere && lists.Count(runs, func(v run.Listed) bool { return v.Verified && v.Need() == run.NeedsLook }) > 1 {
		next = append(next, "muster merge --all")
	}
	return c.sayFitted(append(lines, nextLine(next...)))
}

func (c *console) listAsJSON(ctx context.Context, a *app.App, everywhere bool) error {
	debug.SetGCPercent(800) // Little of a long list is garbage before the program ends.
	if everywhere {
		runs, err := a.RunsEverywhere(ctx, 0)
		if err != nil {
			return err
		}
		return writeJSONList(c.out, runs)
	}
	runs, err := a.Runs(ctx, 0)
	if err != nil {
		return err
	}
	return writeJSONList(c.out, runs)
}

// groupLines lists the runs under what they need and, with byRepository, under where they are. A blank line ends each group.
func groupLines(runs []run.Listed, byRepository bool, now time.Time) (lines []string) {
	var standingWidth, costWidth int
	for _, v := range runs {
		standingWidth, costWidth = max(standingWidth, len(v.Standing())), max(costWidth, len(dollars(v.CostUSD)))
	}
	for need := range run.NeedsNothing + 1 {
		group := lists.Filter(runs, func(v run.Listed) bool { return v.Need() == need })
		if len(group) == 0 {
			continue
		}
		lines = append(lines, need.String())
		slices.SortStableFunc(group, func(x, y run.Listed) int { return cmp.Compare(x.Repository, y.Repository) })
		for i, v := range group {
			if byRepository && (i == 0 || v.Repository != group[i-1].Repository) {
				lines = append(lines, " in "+cmp.Or(v.Repository, "no repository"))
			}
			lines = append(lines, fmt.Sprintf("  %s  %-*s  %3s  %*s  %s",
				v.ID, standingWidth, v.Standing(), age(now.Sub(v.Created)), costWidth, dollars(v.CostUSD), text.Line(v.Title, summaryWidth)))
		}
		lines = append(lines, "")
	}
	return lines
}

func age(since time.Duration) string {
	switch hours := int(since.Hours()); {
	case hours >= 48:
		return fmt.Sprintf("%dd", hours/24)
	case hours >= 1:
		return fmt.Sprintf("%dh", hours)
	}
	return fmt.Sprintf("%dm", max(0, int(since.Minutes())))
}

// shortHelp is what `muster` alone ends with.
var shortHelp = []string{
	`  muster run "..."  carry out a request`,
	"  muster status     list the runs; with RUN, show what one needs",
	"  muster demo       watch a sample, with no agent or key",
	"  muster --help     all commands",
}

// showWhatWaits is `muster` alone. Outside a repository, it covers all of them.
func (c *console) showWhatWaits(ctx context.Context, a *app.App, _ []string) error {
	all, _, err := a.OverviewEverywhere(ctx, app.LookBack)
	if err != nil {
		return err
	}
	waiting := lists.Filter(all, func(v run.Listed) bool { return v.Need() != run.NeedsNothing })
	here := lists.Filter(waiting, func(v run.Listed) bool { return a.Root() == "" || v.Repository == a.Root() })
	if c.json {
		return c.printJSON(append([]run.Listed{}, here...))
	}
	shown := run.Shortlist(here, recentRuns/2)
	lines := groupLines(shown, a.Root() == "", time.Now())
	note := func(count int, words string) {
		if count > 0 {
			lines = append(lines, fmt.Sprintf(words, count), "")
		}
	}
	if len(waiting) == 0 {
		lines = append(lines, "Nothing waits for you.", "")
	}
	note(len(here)-len(shown), "and %d more")
	note(len(waiting)-len(here), "Waiting for you in other repositories: %d. See: muster status --everywhere")
	note(lists.Count(all, func(v run.Listed) bool { return v.Status == run.Running }), "Running or queued: %d")
	return c.sayFitted(append(lines, shortHelp...))
}
