package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/tool/shadow"
	"muster/internal/view/report"
)

// shadowFlags are the flags of the shadow command.
type shadowFlags struct {
	options        app.Options
	against, file  string
	batch, execute bool
}

func (c *console) shadowCommand() *cobra.Command {
	var s shadowFlags
	cmd := &cobra.Command{
		Use: "shadow --against FILE [REQUEST]", Short: "Compare two configurations, or two sets of routes",
		Long: `Compare the plans and briefs of your configuration with those of another: on one request, on a
batch or, with neither, on this repository's past requests. That is free and offline.
FILE stands in for muster.yaml or, if it holds routes, for the routes.

--execute runs the request under both, in scratch clones, and so pays for two runs.`,
		Example: `  muster shadow --against cheap.yaml
  muster shadow --against routes.yaml --batch < requests.jsonl
  muster shadow --against cheap.yaml --execute "Fix the crash on save"`,
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error { return c.shadow(ctx, a, args, s) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&s.against, "against", "", "the other configuration or routes, as a `FILE`")
	bindFile(cmd, &s.file)
	flags.BoolVar(&s.batch, "batch", false, `read JSON Lines with "text" from stdin; with --json, print one comparison a line`)
	flags.BoolVar(&s.execute, "execute", false, "also run both, and compare outcome, calls, cost and time")
	bindOptions(cmd, &s.options)
	_ = cmd.MarkFlagRequired("against")
	return cmd
}

func (c *console) shadow(ctx context.Context, a *app.App, args []string, s shadowFlags) error {
	past := !s.batch && len(args) == 0 && s.file == ""
	switch {
	case s.batch && len(args) > 0:
		return errBatchWords
	case past && s.execute:
		return fail.Invalid("--execute pays for two runs of each request, so it does not replay the past\nname a request, or give a --batch")
	}
	sides, err := shadow.New(ctx, a, s.against, s.options)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(c.out)
	defer out.Flush()
	all, compared, differing := []shadow.Comparison{}, 0, 0
	compare := func(request string) error {
		comparison, err := sides.Compare(request)
		if err == nil && s.execute {
			comparison.Trials, err = sides.Execute(ctx, request, func(side string, clone *app.App, id string) func() {
				_ = say(c.err, "under "+side+":")
				return c.printProgress(ctx, clone, id)
			})
		}
		if compared++; !comparison.Same {
			differing++
		}
		switch {
		case err != nil:
			return err
		case c.json && past:
			all = append(all, comparison)
			return nil
		case c.json:
			return writeJSON(out, comparison)
		}
		return say(out, comparisonLines(comparison, !past && !s.batch)...)
	}
	switch {
	case s.batch:
		err = c.eachRequest(ctx, s.file, out, compare)
	case past:
		var requests []string
		requests, err = shadow.PastRequests(a)
		for i := 0; i < len(requests) && err == nil; i++ {
			err = cmp.Or(ctx.Err(), compare(requests[i]))
		}
	default:
		request, err := c.readRequest(ctx, args, s.file)
		if err != nil {
			return err
		}
		return compare(request)
	}
	switch {
	case err != nil || c.json && s.batch:
		return err
	case c.json:
		return writeJSON(out, all)
	}
	return say(out, fmt.Sprintf("%d of %s would go differently under %s", differing, text.Count(compared, "request"), s.against))
}

// comparisonLines words a comparison. One among many is short, and silent if nothing differs.
func comparisonLines(comparison shadow.Comparison, alone bool) []string {
	if comparison.Same && comparison.Trials == nil && !alone {
		return nil
	}
	lines := []string{comparison.Request}
	if comparison.Same {
		lines = append(lines, "  the same plan, and the same briefs")
	}
	for _, d := range comparison.Plan {
		lines = append(lines, fmt.Sprintf("  %s: %s → %s", d.What, d.Current, d.Other))
	}
	for _, d := range comparison.Briefs {
		lines = append(lines, fmt.Sprintf("  the brief of %s: %d → %d bytes", d.Step, d.CurrentBytes, d.OtherBytes))
		for _, line := range d.Lines {
			if alone {
				lines = append(lines, "    "+text.Line(line, 2*summaryWidth))
			}
		}
	}
	for _, trial := range comparison.Trials {
		outcome := []string{string(trial.Run.Status), "not verified", report.Cost(trial.Run), fmt.Sprintf("%.1f s", trial.Seconds)}
		if trial.Run.Verified {
			outcome[1] = "verified"
		}
		lines = append(lines, "  under "+trial.Side+": "+strings.Join(outcome, ", "), "    cd "+text.ShellQuote(trial.Dir)+" && muster report")
	}
	return lines
}
