package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/lists"
	"muster/internal/core/text"
	"muster/internal/view/report"
)

func (c *console) statsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stats", Short: "Show how this repository's runs have fared, by agent, model and level", Args: between(0, 0),
		Long: `Show how often code passed its checks and judges at the first try, the dollars spent for
each verified run, and how many runs were merged. A run counts for its first author of code or, with none, of documents.`,
		Example: "  muster stats",
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			views, err := a.RunsWithModels(ctx)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return err
			}
			stats := report.StatsOf(views)
			return c.show(stats, statsLines(stats)...)
		}),
	}
}

func statsLines(stats report.Stats) []string {
	var leftOut []string
	if stats.LeftOut > 0 {
		leftOut = []string{"Left out, as at work or without code or documents: " + text.Count(stats.LeftOut, "run")}
	}
	if stats.Total.Runs == 0 {
		return append(leftOut, "There is no run to sum up here yet. Start one with: muster run REQUEST")
	}
	groups := stats.Groups
	// A sum is shown only where it says something new.
	for _, sums := range [][]report.Group{stats.ByAgent, stats.ByModel, stats.ByLevel} {
		if len(sums) > 1 && len(sums) < len(stats.Groups) {
			groups = append(groups, sums...)
		}
	}
	if len(groups) > 1 {
		groups = append(groups, stats.Total)
	}
	rows := []string{"AGENT\tMODEL\tLEVEL\tRUNS\tFIRST TRY\tVERIFIED\tEACH\tMERGED"}
	notes := []string{"FIRST TRY: passed the checks and judges at once. EACH: dollars a verified run."}
	for _, g := range groups {
		rate, price := "-", dollars(g.USDPerVerified)
		if g.FirstTryRate != nil {
			rate = fmt.Sprintf("%.0f%% of %d", 100**g.FirstTryRate, g.FirstTries)
		}
		if g.USDPerVerified != nil && g.Priced < g.Runs {
			price, notes = price+"*", lists.Union(notes, "* Without the runs that reported no cost.")
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%d\t%s\t%d\t%s\t%d",
			text.Line(cmp.Or(g.Agent, "all"), 40), text.Line(cmp.Or(g.Model, "all"), 60), cmp.Or(g.Level, "all"), g.Runs, rate, g.Verified, price, g.Merged))
	}
	return slices.Concat([]string{table(rows), ""}, notes, leftOut)
}
