package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/text"
)

// exitNotFound is a shell's code for a command that it cannot find.
const exitNotFound = 127

func (c *console) execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "exec [RUN] -- COMMAND [ARG...]", Short: "Try a run's branch with a command", Args: commandAfterDashes,
		Long: `Run a command at the top of a new worktree of the run's branch, set up and confined like a judge's.
The run goes on undisturbed, and what the command leaves is thrown away.
It exits as the command does, or with 127 if there is no such command.`,
		Example: "  muster exec -- npm test\n  muster exec 7k2 -- sh -c 'npm start -- --port $PORT'\n  muster exec 7k2 -- bash",
	}
	cmd.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		named, command := args[:cmd.ArgsLenAtDash()], args[cmd.ArgsLenAtDash():]
		if len(named) > 0 && named[0] == "" {
			return errEmptyRun
		}
		id, err := a.Find(ctx, argument(named, 0))
		if err != nil {
			return err
		}
		setUpLog := io.Discard
		if isTerminal(c.err) {
			setUpLog = c.err
		}
		code, err := a.Exec(ctx, id, command, setUpLog)
		switch {
		case err == nil:
			return exit(code)
		case fail.From(err, fail.ToolExec).Code != fail.MissingTool:
			return err
		case strings.Contains(command[0], " "):
			err = fmt.Errorf("%w\nfor a line of shell: muster exec %s -- sh -c %s", err, id, text.ShellQuote(command[0]))
		}
		c.printError(err)
		return exit(exitNotFound)
	})
	return cmd
}

func commandAfterDashes(cmd *cobra.Command, args []string) error {
	dashes := cmd.ArgsLenAtDash()
	if dashes < 0 || dashes == len(args) || args[dashes] == "" {
		return fmt.Errorf("name a command after --, such as: muster exec -- sh\nusage: %s", cmd.UseLine())
	}
	return between(0, 1)(cmd, args[:dashes])
}
