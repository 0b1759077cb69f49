package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/text"
)

func (c *console) syncCommand() *cobra.Command {
	var base string
	var detach bool
	cmd := &cobra.Command{
		Use: "sync [RUN]", Short: "Bring in what the base has gained, and verify again", Args: between(0, 1),
		Long:    "Rebase the run's branch on its base, or merge once it has been pushed. Conflicts go to the author.",
		Example: "  muster sync\n  muster sync 7k2 --base origin/main",
		RunE: c.withRunToChange(targetRule{appliesTo: hasBranch}, func(ctx context.Context, a *app.App, id, _ string) error {
			moved, err := a.Sync(ctx, id, base)
			switch {
			case err != nil:
				return err
			case !moved:
				return c.confirm(ctx, a, id, "the branch needs nothing from its base")
			}
			return c.driveOrDetach(ctx, a, id, detach)
		}),
	}
	cmd.Flags().StringVar(&base, "base", "", "bring in `REF`, not the branch that the run began on")
	bindDetach(cmd, &detach)
	return cmd
}

func (c *console) cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use: "clean [RUN]", Short: "Free the disk", Args: between(0, 1),
		Long:    "Remove the worktrees of one run, or of all that are not at work. Their edits go on refs first; runs and branches stay.\nWith no run named, the dependencies that are kept between runs go too.",
		Example: "  muster clean",
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) (err error) {
			var id string
			if len(args) > 0 {
				if id, _, err = findTarget(ctx, a, args, targetRule{}); err != nil {
					return err
				}
			}
			cleaned, err := a.Clean(ctx, id)
			if err != nil {
				return err
			}
			lines := []string{"freed the worktrees of " + text.Count(len(cleaned.Freed), "run")}
			if len(cleaned.Freed) == 0 {
				lines[0] = "there were no worktrees to free"
			}
			if cleaned.Dependencies {
				lines = append(lines, "freed the kept dependencies, which the next run installs again")
			}
			if cleaned.RemoteRefs > 0 {
				lines = append(lines, "deleted "+text.Count(cleaned.RemoteRefs, "private ref")+" on the team's remote")
			}
			if len(cleaned.Kept) > 0 {
				lines = append(lines, "kept, because they are in use: "+strings.Join(cleaned.Kept, ", "))
			}
			return c.show(cleaned, lines...)
		}),
	}
}
