package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/view/report"
)

func (c *console) diffCommand() *cobra.Command {
	var stat bool
	var which run.WhichAttempt
	cmd := &cobra.Command{
		Use: "diff [RUN]", Short: "Show what a run has changed", Args: between(0, 1),
		Long:    "Show what a run has changed since its base. A pipe gets the exact patch.",
		Example: "  muster diff --stat\n  muster diff 7k2 > change.patch\n  muster diff 7k2 --attempt 2",
		RunE: c.withRunToRead(func(ctx context.Context, a *app.App, id string) error {
			if !c.json && !isTerminal(c.out) {
				return a.Diff(ctx, id, which, c.out, stat)
			}
			var patch strings.Builder
			switch err := a.Diff(ctx, id, which, &patch, stat); {
			case err != nil:
				return err
			case c.json:
				return c.printJSON(map[string]string{"run": id, "diff": patch.String()})
			case patch.Len() == 0 && which.Number > 0:
				return say(c.err, fmt.Sprintf("attempt %d of run %s has changed nothing", which.Number, id))
			case patch.Len() == 0:
				return say(c.err, "run "+id+" has changed nothing")
			}
			_, err := fmt.Fprint(c.out, safePatch(patch.String(), c.styled()))
			return err
		}),
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "one line for each file")
	bindWhichAttempt(cmd, "show the competing attempt `N`, as it competed", &which)
	return cmd
}

func (c *console) reportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "report [RUN]", Short: "Show what a run did, and what proves it", Args: between(0, 1),
		Long:    "Show a run's criteria with their evidence, its checks, findings, decisions and cost. A pipe gets Markdown.",
		Example: "  muster report\n  muster report 7k2 > report.md",
		RunE: c.withRunToRead(func(ctx context.Context, a *app.App, id string) error {
			state, owned, err := a.State(ctx, id)
			if err != nil {
				return err
			}
			whole := text.Masked(a.Masker(), report.Of(state, owned))
			if c.json {
				return c.printJSON(whole)
			}
			return c.markdown(whole.Markdown())
		}),
	}
}
