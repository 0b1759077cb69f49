package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/text"
	"muster/internal/publish"
)

func (c *console) prCommand() *cobra.Command {
	var options publish.Options
	cmd := &cobra.Command{
		Use:   "pr [RUN]",
		Short: "Push a run's branch, and open or update its pull request",
		Long: `Push a run's branch, and open or update its pull request, through your own gh.

The body is the short report. A run that waits gets a draft with its question,
which a later pr makes ready. muster never pushes over someone else's commit:
take those in, with review comments and failing checks, by revise --from-pr.`,
		Example: `  muster pr 7k2
  muster pr 7k2 --remote fork --draft
  muster pr 7k2 --stack`,
		Args: between(0, 1),
		RunE: c.withRunToChange(targetRule{appliesTo: hasBranch}, func(ctx context.Context, a *app.App, id, _ string) error {
			done, err := a.Publish(ctx, id, options)
			if err != nil {
				return err
			}
			if c.json {
				return c.printJSON(done)
			}
			for _, pull := range append(done.Stack, done.PullRequest) {
				fmt.Fprintln(c.err, text.Plain(pull.String()))
				fmt.Fprintln(c.out, text.Plain(pull.URL))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&options.Stack, "stack", false, "open split work as one pull request an epic, each on the one before")
	cmd.Flags().BoolVar(&options.Draft, "draft", false, "open it as a draft, or make it one")
	cmd.Flags().StringVar(&options.Remote, "remote", "", "the remote to push to (default: as last time, remote.pushDefault, or origin)")
	return cmd
}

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
				return c.confirm(ctx, a, id, "the branch has all that its base has")
			}
			return c.driveOrDetach(ctx, a, id, detach)
		}),
	}
	cmd.Flags().StringVar(&base, "base", "", "bring in `REF`, not the branch that the run began on")
	bindDetach(cmd, &detach)
	return cmd
}

func (c *console) mergeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "merge [RUN]", Short: "Merge a finished run's branch into your checkout", Args: between(0, 1),
		Long:    "A merge that would conflict, or overwrite your uncommitted edits, changes nothing.",
		Example: "  muster merge 7k2",
		RunE: c.withRunToChange(targetRule{appliesTo: hasBranch}, func(ctx context.Context, a *app.App, id, _ string) error {
			merged, err := a.Merge(ctx, id)
			if err != nil {
				return err
			}
			did, proof := fmt.Sprintf("merged %s; you are at %.10s", merged.Branch, merged.Commit), "this is the tree that was verified"
			if merged.Already {
				did = "you have " + merged.Branch + " already"
			}
			if !merged.Verified {
				proof = "not verified: " + merged.Unverified
			}
			return c.show(merged, did, proof)
		}),
	}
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
