package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/core/watch"
	"muster/internal/publish"
)

func (c *console) prCommand() *cobra.Command {
	var options publish.Options
	var watching bool
	var grace, timeout *time.Duration
	cmd := &cobra.Command{
		Use:   "pr [RUN]",
		Short: "Push a run's branch, and open or update its pull request",
		Long: `Push a run's branch, and open or update its pull request, through your own gh.

The body is the short report. A run that waits gets a draft with its question,
which a later pr makes ready. muster never pushes over someone else's commit:
take those in, with review comments and failing checks, by revise --from-pr.

--watch then waits for CI and reviews, with no model. It revises for failing
checks, a moved base and the words of people with write access, pushes, and
replies. It never merges. It exits 0 once the pull request is green with nothing
open, or merged; 3 if the run needs you; and 1 if it is closed, cannot be
mended, or still has something open after three rounds.`,
		Example: `  muster pr 7k2
  muster pr 7k2 --remote fork --draft
  muster pr 7k2 --stack
  muster pr 7k2 --watch --timeout 8h`,
		Args: between(0, 1),
		RunE: c.withRunToChange(targetRule{appliesTo: hasBranch}, func(ctx context.Context, a *app.App, id, _ string) error {
			if watching {
				return c.watchPull(ctx, a, id, app.WatchOptions{Options: options, Grace: *cmp.Or(grace, new(watch.DefaultGrace)), Timeout: timeout})
			}
			if grace != nil || timeout != nil {
				return fail.Invalid("--grace and --timeout are for a watch\nadd --watch, or leave them out")
			}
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
	cmd.Flags().BoolVar(&watching, "watch", false, "see it through: wait for CI and reviews, revise, push and reply")
	bindTime(cmd, "timeout", "stop watching after this `TIME`, such as 8h, and exit 124", &timeout)
	bindTime(cmd, "grace", "the `TIME` that CI may take to report a push (default "+watch.DefaultGrace.String()+")", &grace)
	return cmd
}

// watchPull shows a watch, and returns its exit code as an error.
func (c *console) watchPull(ctx context.Context, a *app.App, id string, options app.WatchOptions) error {
	options.Say = func(line string) { _ = say(c.err, line) }
	options.Working = func() func() { return c.printProgress(ctx, a, id) }
	end, err := a.Watch(ctx, id, options)
	if err != nil {
		return err
	}
	again, code := "muster pr "+id+" --watch", exitFailed
	lines := []string{end.Message, end.URL}
	switch end.Outcome {
	case watch.Ready, watch.Merged:
		code = 0
	case watch.RunWaits, watch.RunFailed:
		view, err := a.View(ctx, id)
		if err != nil {
			return err
		}
		if lines = append(statusLines(view), end.Message, "then: "+again); end.Outcome == watch.RunWaits {
			code = exitWaiting
		}
	case watch.Unverified:
		lines = append(lines, "push it as it is with: muster pr "+id, "then: "+again)
	case watch.NoRounds, watch.NotGreen:
		lines = append(lines, nextLine("muster revise "+id+" --from-pr FEEDBACK", again))
	case watch.TimedOut:
		lines, code = append(lines, nextLine(again)), exitTimeout
	}
	return c.showAndExit(code, end, lines...)
}
