package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/batch"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// This file has what run, wait and resume do with many runs at once.

// runBatch starts a run for each request in the file, or on stdin.
func (c *console) runBatch(ctx context.Context, a *app.App, shared app.Request, args []string, file string) error {
	if len(lists.Without(args, "-")) > 0 || file == "" && len(args) == 0 && isTerminal(c.in) {
		return errBatchWords
	}
	file = cmp.Or(file, "-")
	data, err := c.readInput(ctx, file, batch.MaxBytes)
	if err != nil {
		return err
	}
	if file == "-" {
		file = "stdin"
	}
	started, err := a.StartBatch(ctx, file, data, shared)
	return c.showStarted(started, started, scope{}, err, "nothing to start: "+file+" has no open request")
}

func listedView(l run.Listed) run.View { return l.View }

// showStarted prints the runs that now go on in the background, even if an error kept others from it. value is their JSON.
func (c *console) showStarted(value any, runs []run.View, which scope, err error, none string) error {
	if len(runs) == 0 {
		if err != nil {
			return err
		}
		return c.show([]run.View{}, none)
	}
	shown := c.show(value, append(runRows(runs), nextLine(which.command("wait --all"), which.command("status")))...)
	if err != nil {
		// Stdout has its one value, and "bad usage" would say that nothing happened.
		_ = say(c.err, "muster: "+fail.From(err, fail.ToolExec).Message)
		return exit(exitFailed)
	}
	return shown
}

// runRows gives a line to each run, within 80 columns.
func runRows(views []run.View) []string {
	width := 0
	for _, v := range views {
		width = max(width, len(v.Standing()))
	}
	return lists.Map(views, func(v run.View) string {
		row := fmt.Sprintf("%s  %-*s  ", v.ID, width, v.Standing())
		return row + text.Line(v.Title, 80-len(row))
	})
}

// scope is the flags with which a command takes all runs: this repository's, or those of each.
type scope struct{ all, everywhere bool }

// command returns what to type to have another command look as far.
func (s *scope) command(words string) string {
	if s.everywhere {
		words += " --everywhere"
	}
	return "muster " + words
}

// foundNone ends the words for an empty result, so that nobody takes one repository for all.
func (s *scope) foundNone(words, command string) string {
	if s.everywhere {
		return words
	}
	return words + " here\n" + nextLine("muster "+command+" --everywhere")
}

// bind adds the flags, and has the command call many in the place of its RunE if either is given.
func (s *scope) bind(c *console, cmd *cobra.Command, usage string, many func(context.Context, *app.App) error) {
	cmd.Flags().BoolVar(&s.all, "all", false, usage)
	cmd.Flags().BoolVar(&s.everywhere, "everywhere", false, "as --all, in all of your repositories; implied outside any")
	one := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !s.all && !s.everywhere:
			return one(cmd, args)
		case len(args) > 0:
			return fail.Invalid("--all and --everywhere take no RUN\ngive one or the other")
		}
		return c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			// A login script and cron start outside any repository.
			s.everywhere = s.everywhere || a.Root() == ""
			return many(ctx, a)
		})(cmd, args)
	}
}
