package cli

import (
	"context"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/lists"
)

func (c *console) resumeCommand() *cobra.Command {
	var options app.Options
	var detach bool
	cmd := &cobra.Command{
		Use: "resume [RUN]", Short: "Carry on where a run stopped", Args: between(0, 1),
		Long: `Carry on after an interrupt, a crash or a fault, with any edits and commits that you made.
No finished step runs again. Flags plan again what has not started.
While another process has the run, the budget can be changed. So can the agent,
model and effort if the run only waits, as for a usage limit.
--all carries on, detached, each run whose process has died, as after a reboot,
and each that the daily limit stopped, once there is room.`,
		Example: "  muster resume\n  muster resume 7k2 --budget 40\n  muster resume 7k2 --risk high\n  muster resume --all",
		RunE: c.withRunToChange(targetRule{appliesTo: unfinished}, func(ctx context.Context, a *app.App, id, _ string) error {
			busy, err := a.Resume(ctx, id, options)
			switch {
			case err != nil:
				return err
			case busy:
				return c.confirm(ctx, a, id, "that is set; the process that has the run carries on")
			}
			return c.driveOrDetach(ctx, a, id, detach)
		}),
	}
	var which scope
	which.bind(c, cmd, "carry on all runs whose process has died", func(ctx context.Context, a *app.App) error {
		resumed, err := a.ResumeAll(ctx, which.everywhere, options)
		return c.showStarted(resumed, lists.Map(resumed, listedView), which, err, which.foundNone("nothing to resume: no run is interrupted", "resume"))
	})
	bindDetach(cmd, &detach)
	bindOptions(cmd, &options)
	return cmd
}
