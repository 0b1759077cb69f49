package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/batch"
	"muster/internal/core/fail"
)

func (c *console) runCommand() *cobra.Command {
	var request app.Request
	var file, issue string
	var labels []string
	var detach, dirty, many bool
	cmd := &cobra.Command{
		Use: "run REQUEST", Short: "Carry out a request",
		Long: fmt.Sprintf(`Carry out a request: a change becomes a checked branch, and a question an answer.
Your checkout is left alone. With no terminal, a run that needs you exits 3.
--batch and --label start up to %d detached runs, each with the other flags, or none if one is refused.`, batch.MaxRuns),
		Example: `  muster run "Fix the crash when a note is saved twice"
  muster run "Why is the first sync slow?" > answer.md
  muster run -f request.md --budget 5 --detach
  muster run --issue 123 --pr
  muster run --batch -f TODO.md
  muster run --label muster --pr --sandbox strict
  muster run --after 7k2 --detach "Document the new flag"`,
	}
	cmd.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) (err error) {
		fromIssue := cmd.Flags().Changed("issue")
		switch {
		case fromIssue && (many || labels != nil):
			return fail.Invalid("--issue starts one run, and --batch and --label many\ngive one or the other")
		case many && labels != nil && file != "":
			return fail.Invalid("the batch is given twice: with --label, and with -f %s\ngive one or the other", file)
		}
		if cmd.Flags().Changed("dirty") {
			request.Dirty = &dirty
		}
		if request.PullRequest {
			if err := a.CanPublish(ctx); err != nil {
				return err
			}
		}
		if many && labels == nil {
			return c.runBatch(ctx, a, request, args, file)
		}
		if request.Text, err = c.readRequest(ctx, args, file); err != nil {
			return err
		}
		if labels != nil {
			started, err := a.StartLabelled(ctx, labels, request)
			return c.showStarted(started, started, scope{}, err, "nothing to start: no open issue with that label is without a run")
		}
		if fromIssue {
			filed, err := a.Issue(ctx, issue)
			if err != nil {
				return err
			}
			request = request.WithIssue(filed)
		}
		id, err := a.Start(ctx, request)
		if err != nil {
			return err
		}
		return c.driveOrDetach(ctx, a, id, detach)
	})
	flags := cmd.Flags()
	bindFile(cmd, &file)
	flags.StringVar(&issue, "issue", "", "take the request from the GitHub issue `REF`: a number, OWNER/NAME#123, a URL, or a file from gh issue view --json")
	flags.BoolVar(&many, "batch", false, `start a run for each line of JSON Lines with "text", or each open item of a Markdown checklist`)
	flags.StringArrayVar(&labels, "label", nil, "start a run for each open issue that has the label `NAME` and no run; may be repeated")
	bindWord(cmd, "after", "start when `RUN` is done, from its branch; ask if it fails", &request.After)
	flags.BoolVar(&request.PullRequest, "pr", false, "push, and open a pull request; a draft if the run has to wait")
	flags.BoolVar(&dirty, "dirty", false, "start from your uncommitted edits; questions do, unless --dirty=false")
	bindAttach(cmd, &request.Attach)
	bindDetach(cmd, &detach)
	bindOptions(cmd, &request.Options)
	return cmd
}

func (c *console) reviewCommand() *cobra.Command {
	var options app.Options
	var dirty bool
	cmd := &cobra.Command{
		Use: "review [REF]", Short: "Put your own work before the checks and judges", Args: between(0, 1),
		Long: `Put your own work before the checks, and the judges that its risk calls for: REF, or
your checkout as it is, since --base. Nothing is changed. A rejection exits 1.`,
		Example: "  muster review\n  muster review my-branch --base main",
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			// A commit hook that calls review also runs for muster's own commits, whose judges come next.
			if a.Getenv("MUSTER_STEP") != "" && a.Getenv("GIT_INDEX_FILE") != "" {
				a.Notice("this commit belongs to a run, which has judges of its own")
				return nil
			}
			id, err := a.Review(ctx, argument(args, 0), dirty, options)
			if err != nil {
				return err
			}
			return c.drive(ctx, a, id)
		}),
	}
	cmd.Flags().BoolVar(&dirty, "dirty", true, "include your uncommitted edits")
	bindOptions(cmd, &options)
	cmd.Flag("base").Usage = "where the work began, as a `REF`; by default, the main branch"
	return cmd
}
