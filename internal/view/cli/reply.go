package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/run"
)

func (c *console) approveCommand() *cobra.Command {
	return c.replyCommand(run.Approve, &cobra.Command{
		Use: "approve [RUN]", Short: "Say yes to what a run asks, and carry on", Args: between(0, 1),
		Long: `Pass a gate, take a question's default, end a conversation, or try a faulted step again.
Rejected work is only accepted with --waive, and the run is then not verified.
Tests that fail on the base too are accepted with --known, and the run can still be verified.`,
		Example: "  muster approve\n  muster approve 7k2 --ask A2\n  muster approve 7k2 --known\n  muster approve 7k2 --waive",
	})
}

func (c *console) answerCommand() *cobra.Command {
	return c.replyCommand(run.Answer, &cobra.Command{
		Use: "answer [RUN] TEXT", Short: "Answer what a run asks, and carry on", Args: between(0, 2),
		Long:    "Answer a question, take your turn in a conversation, or give rejected work one more try.",
		Example: "  muster answer \"Use PostgreSQL\"\n  muster answer 7k2 \"C2 was a mistake\" --drop C2",
	})
}

func (c *console) rejectCommand() *cobra.Command {
	return c.replyCommand(run.Reject, &cobra.Command{
		Use: "reject [RUN] -m WHY", Short: "Say no to what a run asks", Args: between(0, 1),
		Long:    "At a gate, the work goes back to its author with your words. Anywhere else the run fails, and its work is kept.",
		Example: `  muster reject -m "It must work offline"`,
	})
}

// replyCommand completes a command that replies to an ask.
func (c *console) replyCommand(action run.Action, cmd *cobra.Command) *cobra.Command {
	reply := run.Reply{Action: action}
	var detach bool
	cmd.RunE = c.withApp(func(ctx context.Context, a *app.App, args []string) error {
		id, words, err := findTarget(ctx, a, args, targetRule{words: action == run.Answer && reply.Text == "", appliesTo: unfinished})
		if err != nil {
			return err
		}
		reply.Text = strings.TrimSpace(words + "\n\n" + reply.Text)
		for i, criterion := range reply.Drop {
			reply.Drop[i] = strings.ToUpper(strings.TrimSpace(criterion))
		}
		if err := a.Reply(ctx, id, reply); err != nil {
			return err
		}
		if err := c.driveOrDetach(ctx, a, id, detach); !errors.Is(err, app.ErrLive) {
			return err
		}
		return c.confirm(ctx, a, id, "noted; the process that has the run carries on")
	})
	flags := cmd.Flags()
	flags.StringVarP(&reply.Text, "message", "m", "", "your words, as `TEXT`")
	flags.StringVar(&reply.Ask, "ask", "", "the ask's `ID`, when several are open")
	flags.StringSliceVar(&reply.Drop, "drop", nil, "remove the criterion `ID`, such as C2")
	if action == run.Approve {
		flags.BoolVar(&reply.Waive, "waive", false, "accept rejected work as it is, unverified")
		flags.BoolVar(&reply.Known, "known", false, "accept the tests that fail on the base too, in this repository, until they pass again")
	}
	bindDetach(cmd, &detach)
	return cmd
}
