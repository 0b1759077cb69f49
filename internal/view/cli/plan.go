package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/view/report"
)

func (c *console) planCommand() *cobra.Command {
	var options app.Options
	var file string
	var batch, mermaid bool
	cmd := &cobra.Command{
		Use: "plan REQUEST", Short: "Show what run would do, and why",
		Long: `Show what run would do, and why. It is offline, needs no agent and changes nothing.
In a real run, the analyst and the diff may still correct it.`,
		Example: `  muster plan "Add user authentication"
  muster plan --mermaid -f request.md
  muster plan --batch < requests.jsonl`,
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			planner, err := a.Planner(ctx, options)
			if err != nil {
				return err
			}
			if batch {
				return c.planBatch(ctx, planner, args, file)
			}
			request, err := c.readRequest(ctx, args, file)
			if err != nil {
				return err
			}
			made, err := planner.Plan(request)
			switch {
			case err != nil:
				return err
			case mermaid:
				return say(c.out, strings.TrimSpace(plan.Mermaid(made.Steps)))
			}
			return c.show(made, planLines(made)...)
		}),
	}
	bindFile(cmd, &file)
	cmd.Flags().BoolVar(&batch, "batch", false, `read JSON Lines with "text" from stdin, and print one plan a line`)
	cmd.Flags().BoolVar(&mermaid, "mermaid", false, "print the graph as a Mermaid flowchart")
	bindOptions(cmd, &options)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if mermaid && (batch || c.json) {
			return fail.Invalid("--mermaid draws one plan, and is not JSON; leave out --batch and --json")
		}
		return nil
	}
	return cmd
}

var errBatchWords = fail.Invalid("--batch reads its requests from stdin, or from -f FILE\nleave out the words, or leave out --batch")

func (c *console) planBatch(ctx context.Context, planner *app.Planner, args []string, file string) error {
	if c.json = true; len(args) > 0 {
		return errBatchWords
	}
	out := bufio.NewWriterSize(c.out, 64<<10)
	return c.eachRequest(ctx, file, out, func(request string) error {
		made, err := planner.Plan(request)
		if err != nil {
			return err
		}
		return writeJSON(out, made)
	})
}

func planLines(p app.Plan) []string {
	lines := []string{report.Announcement(p.Triage), fmt.Sprintf("entry %s · %s autonomy · score %d of 15", p.Entry, p.Autonomy, p.Score), ""}
	width := 0
	for _, step := range p.Steps {
		width = max(width, len(step.ID))
	}
	lines = append(lines, graph(p.Steps, func(i int) string {
		step := p.Steps[i]
		doer := map[result.Kind]string{result.Ask: "you"}[step.Kind]
		return fmt.Sprintf(" %-*s  %s", width, step.ID, cmp.Or(step.Role, doer, "muster"))
	})...)
	lines = append(lines, "", "why:")
	hints := lists.Map(triage.Hints(p.Reasons), func(hint string) string { return "hint: " + hint })
	for _, reason := range lists.Without(p.Reasons, hints...) {
		lines = append(lines, "  "+reason)
	}
	lines = append(lines, "")
	if p.Entry.ChangesCode() {
		lines = append(lines, "checks: "+cmp.Or(strings.Join(p.Checks, " · "), "none found, so the result would not be verified; list yours in muster.yaml"))
		if len(p.Setup) > 0 {
			lines = append(lines, "set-up: "+strings.Join(p.Setup, " · "))
		}
		if len(p.NotRun) > 0 {
			lines = append(lines, "cannot run here: "+strings.Join(p.NotRun, " · "))
		}
		lines = append(lines, choiceLines("attempts", " · ", p.Attempts)...)
		lines = append(lines, choiceLines("after each rejection", " → ", p.Escalate)...)
	}
	cost := text.Count(p.Calls, "agent call") + " if nothing is rejected"
	if slices.ContainsFunc(p.Steps, func(step plan.Step) bool { return step.Kind == result.Split }) {
		cost += ", with the split work as one task"
	}
	if p.ExtraCalls > 0 {
		cost += fmt.Sprintf("; competing attempts add %d of those", p.ExtraCalls)
	}
	if p.EstimateUSD != nil {
		cost += fmt.Sprintf("; about $%.2f, going by past runs here", *p.EstimateUSD)
	}
	return append(append(lines, cost), hints...)
}
