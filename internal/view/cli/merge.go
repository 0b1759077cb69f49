package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/text"
)

func (c *console) mergeCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "merge [RUN]", Short: "Merge a finished run's branch into your checkout", Args: between(0, 1),
		Long: `A merge that would conflict, or overwrite your uncommitted edits, changes nothing.

--all stacks the verified, unmerged runs, oldest first, and checks the combined
tree in a clean room. It leaves those that conflict or break it, says why, and
moves your checkout once, to a tree that passed. Exit 1 if any was left.`,
		Example: "  muster merge 7k2\n  muster merge --all",
		RunE: func(cmd *cobra.Command, args []string) error {
			if all {
				return c.withApp(c.mergeAll)(cmd, args)
			}
			return c.withRunToChange(targetRule{appliesTo: hasBranch}, c.mergeOne)(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "merge all verified runs that pass the checks together")
	return cmd
}

func (c *console) mergeOne(ctx context.Context, a *app.App, id, _ string) error {
	merged, err := a.Merge(ctx, id, nil)
	if err != nil {
		return err
	}
	return c.show(merged, merged.Summary()...)
}

func (c *console) mergeAll(ctx context.Context, a *app.App, args []string) error {
	if len(args) > 0 {
		return fail.Invalid("--all takes no RUN\nmerge one run with: muster merge RUN, or all that are verified with: muster merge --all")
	}
	train, err := a.MergeAll(ctx, nil)
	if err != nil {
		return err
	}
	return c.showAndExit(failedUnless(len(train.Left) == 0), train, trainLines(train)...)
}

func trainLines(train app.Train) (lines []string) {
	list := func(label string, runs []app.TrainRun) {
		for _, r := range runs {
			lines = append(lines, fmt.Sprintf("%-9s %s  %s", label, r.Run, text.Line(r.Title, 60)))
			if r.Refusal != nil {
				lines = append(lines, indent(r.Reason+"\n"+r.WayOut, "    "))
			}
		}
	}
	list("✓ merged", train.Merged)
	list("✗ left", train.Left)
	list("– skipped", train.Skipped)
	return append(lines, train.Summary()...)
}
