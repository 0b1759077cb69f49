package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/view/report"
)

func (c *console) statusCommand() *cobra.Command {
	var watch bool
	var list scope
	cmd := &cobra.Command{
		Use: "status [RUN]", Short: "List the runs, or show one", Args: between(0, 1),
		Long:    "List the latest runs by what they need: an answer, a look, or nothing. With RUN, show its steps and asks.\n--json lists all, newest first.",
		Example: "  muster status\n  muster status --everywhere\n  muster status 7k2 --watch",
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if len(args) == 0 && !watch {
				a.NoteMergedPulls(ctx, "", list.everywhere)
				return c.listRuns(ctx, a, list)
			}
			if len(args) == 0 && list.everywhere {
				return fail.Invalid("--watch follows one run, so name it\nlist them with: muster status --everywhere")
			}
			id, err := a.Find(ctx, argument(args, 0))
			if err != nil {
				return err
			}
			if watch {
				return c.watchRun(ctx, a, id)
			}
			a.NoteMergedPulls(ctx, id, false)
			view, err := a.View(ctx, id)
			if err != nil {
				return err
			}
			return c.show(view, runLines(view)...)
		}),
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "follow the run until it ends or waits")
	cmd.Flags().BoolVar(&list.all, "all", false, fmt.Sprintf("list more than the latest %d", recentRuns))
	cmd.Flags().BoolVar(&list.everywhere, "everywhere", false, "list the runs of all repositories")
	return cmd
}

func runLines(v run.View) []string {
	steps := make([]plan.Step, len(v.Steps))
	var idWidth, roleWidth int
	for i, step := range v.Steps {
		steps[i], idWidth, roleWidth = step.Step, max(idWidth, len(step.ID)), max(roleWidth, len(step.Role))
	}
	lines := append([]string{v.Title, report.Announcement(v.Triage), ""}, graph(steps, func(i int) string {
		return stepLine(v.Steps[i], fmt.Sprintf("%-*s  %-*s", idWidth, steps[i].ID, roleWidth, steps[i].Role))[1:]
	})...)
	if len(v.Asks) == 0 || len(v.Attempts) > 0 {
		lines = append(lines, "")
	}
	return append(lines, statusLines(v)...)
}

func (c *console) watchRun(ctx context.Context, a *app.App, id string) (err error) {
	var view run.View
	if c.interactive() {
		view, err = c.showLive(ctx, a, id, false)
	} else {
		view, err = c.waitWithProgress(ctx, a, id)
	}
	if err != nil {
		return c.showStopped(ctx, a, id, err)
	}
	return c.showRun(view)
}
