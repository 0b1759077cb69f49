package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/lists"
	"muster/internal/core/run"
)

func (c *console) waitCommand() *cobra.Command {
	var timeout *time.Duration
	bounded := func(ctx context.Context) (context.Context, func()) {
		if timeout == nil {
			return ctx, func() {}
		}
		return context.WithTimeout(ctx, *timeout)
	}
	cmd := &cobra.Command{
		Use: "wait [RUN]", Short: "Wait until a run ends, or needs you", Args: between(0, 1),
		Long: `Wait until a run ends or needs you, and exit as run would have. After --timeout, exit 124; the run goes on.
--all waits for each run that has not ended. It exits 0 if all of those are done, 3 if any needs you, and else 1.`,
		Example: "  muster wait 7k2 --timeout 30m && muster merge 7k2\n  muster wait --all",
		RunE: c.withRunToRead(func(ctx context.Context, a *app.App, id string) error {
			waiting, stop := bounded(ctx)
			defer stop()
			view, err := c.waitWithProgress(waiting, a, id)
			if errors.Is(err, context.DeadlineExceeded) {
				if view, err = a.View(ctx, id); err == nil && view.Status == run.Running {
					return errors.Join(c.showRun(view), exit(exitTimeout))
				}
			}
			if err != nil {
				return c.showStopped(ctx, a, id, err)
			}
			return c.showOutcome(view)
		}),
	}
	var which scope
	which.bind(c, cmd, "wait for all runs that have not ended", func(ctx context.Context, a *app.App) error {
		waiting, stop := bounded(ctx)
		defer stop()
		return c.waitForAll(waiting, a, which)
	})
	bindTime(cmd, "timeout", "give up after this `TIME`, such as 90s or 2h; a bare number is seconds", &timeout)
	return cmd
}

// waitForAll prints the runs once all have stopped, and returns the exit code as an error.
func (c *console) waitForAll(ctx context.Context, a *app.App, which scope) error {
	runs, cause := a.WaitAll(ctx, which.everywhere)
	if runs == nil {
		return cause
	}
	views := lists.Map(runs, listedView)
	has := func(status run.Status) bool {
		return slices.ContainsFunc(views, func(v run.View) bool { return v.Status == status })
	}
	lines := []string{which.foundNone("nothing to wait for: no run is unfinished", "wait")}
	if next := []string{which.command("status")}; len(runs) > 0 {
		if has(run.Interrupted) {
			next = append(next, which.command("resume --all"))
		}
		lines = append(runRows(views), nextLine(next...))
	}
	code := failedUnless(!slices.ContainsFunc(views, func(v run.View) bool { return v.Status != run.Done }))
	switch {
	case errors.Is(cause, context.DeadlineExceeded):
		code = exitTimeout
	case cause != nil:
		code = exitInterrupted
	case has(run.Waiting):
		code = exitWaiting
	}
	return c.showAndExit(code, runs, lines...)
}

// waitWithProgress prints the progress of a run that something else drives, until it ends or waits.
func (c *console) waitWithProgress(ctx context.Context, a *app.App, id string) (run.View, error) {
	defer c.printProgress(ctx, a, id)()
	return a.Wait(ctx, id)
}
