package cli

import (
	"context"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/triage"
	"muster/internal/work/proc"
)

func (c *console) tellCommand() *cobra.Command {
	return &cobra.Command{
		Use: "tell [RUN] TEXT", Short: "Steer the authors now", Args: between(1, 2),
		Long: `Interrupt the authors, who go on with your words. Their edits are kept, and it costs no retry.
A judge rules on whether the words were followed. Work that waits at a gate goes back at once, in the background.`,
		Example: `  muster tell "Leave the parser alone"`,
		RunE: c.withRunToChange(targetRule{words: true, appliesTo: unfinished}, func(ctx context.Context, a *app.App, id, words string) error {
			switch sentBack, err := a.Tell(ctx, id, words); {
			case err != nil:
				return err
			case sentBack:
				if _, err := a.Detach(ctx, id); err != nil {
					return err
				}
				return c.confirm(ctx, a, id, "the work of run "+id+" has gone back to its authors, with your words")
			}
			view, err := a.View(ctx, id)
			if err != nil {
				return err
			}
			confirmation := "the authors of run " + id + " will go on with your words"
			if view.Status == run.Waiting && len(view.Asks) > 0 {
				confirmation += ", once you have replied to what it asks"
			}
			return c.show(view, confirmation, nextLine(view.Next...))
		}),
	}
}

func (c *console) openCommand() *cobra.Command {
	var task string
	cmd := &cobra.Command{
		Use: "open [RUN]", Short: "Take over the author's conversation and worktree", Args: between(0, 1),
		Long: `Pause the run, and open its author's conversation in a worktree; a shell, if the agent keeps none.
With no terminal, print where that worktree is. resume takes your edits in, and verifies again.`,
		Example: "  muster open\n  muster open 7k2 --task t2",
		RunE: c.withRunToChange(targetRule{}, func(ctx context.Context, a *app.App, id, _ string) error {
			taken, err := a.Takeover(ctx, id, task)
			if err != nil {
				return err
			}
			where, next := "run "+id+" is paused, and its work is in: "+taken.Dir, "muster resume "+id
			if c.json || !isTerminal(c.in) || !isTerminal(c.out) {
				view, err := a.View(ctx, id)
				if err != nil {
					return err
				}
				return c.show(struct {
					run.View
					Worktree string   `json:"worktree"`
					Command  []string `json:"command"`
				}{view, taken.Dir, taken.Command}, where, "edit it there, and leave the committing to muster", nextLine(next))
			}
			_ = say(c.err, where, "leave "+taken.Command[0]+" when you are done")
			// A failure of the person's shell or agent is no failure of this command.
			if err := proc.Interactive(ctx, taken.Command, taken.Dir, taken.Env); err != nil && ctx.Err() == nil {
				a.Notice(err.Error())
			}
			return say(c.out, nextLine(next))
		}),
	}
	cmd.Flags().StringVar(&task, "task", "", "the task's `ID`, in split work")
	return cmd
}

func (c *console) reviseCommand() *cobra.Command {
	var fromPR, detach bool
	var said app.Message
	var which run.WhichAttempt
	cmd := &cobra.Command{
		Use: "revise [RUN] FEEDBACK", Short: "Ask a finished run for more", Args: between(0, 2),
		Long: `Go on with a finished run, in plain words. A change is made on the same branch, and overrules
the criteria that it contradicts. A question gets an answer, and leaves the branch and its status as they are.`,
		Example: "  muster revise \"Also handle an empty title\"\n  muster revise \"Why did you change the parser?\"\n  muster revise 7k2 --fix F2,F3\n  muster revise 7k2 --from-pr\n  muster revise 7k2 --attempt 2",
		RunE: c.withRunToChange(targetRule{words: true}, func(ctx context.Context, a *app.App, id, feedback string) (err error) {
			anything := true
			switch said.Text = feedback; {
			case which.Number > 0 && feedback != "":
				err = fail.Invalid("--attempt takes a run's id and no words, such as %.40q\ntake the attempt first, and then ask for more: muster revise RUN FEEDBACK", feedback)
			case which.Number > 0:
				err = a.TakeAttempt(ctx, id, which)
			case fromPR:
				anything, err = a.ReviseFromPR(ctx, id, said)
			default:
				err = a.Revise(ctx, id, said)
			}
			switch {
			case err != nil:
				return err
			case !anything:
				return c.confirm(ctx, a, id, "the pull request has nothing new to work through")
			}
			return c.driveOrDetach(ctx, a, id, detach)
		}),
	}
	cmd.Flags().BoolVar(&fromPR, "from-pr", false, "work through the pull request's new commits, comments, reviews and failing CI")
	cmd.Flags().StringSliceVar(&said.Fix, "fix", nil, "have the findings `IDS` fixed, such as F2,F3, or all that are open")
	bindPin(cmd, "entry", "pin the `ENTRY` of this message", &said.Entry, triage.Entries)
	cmd.Flags().BoolVar(&said.Dirty, "dirty", false, "start a change that follows a question from your uncommitted edits")
	bindAttach(cmd, &said.Attach)
	bindWhichAttempt(cmd, "take the competing attempt `N` instead, and verify it", &which, "from-pr", "fix", "entry", "dirty", "attach")
	bindDetach(cmd, &detach)
	return cmd
}

func (c *console) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel [RUN]", Short: "Stop a run for good", Args: between(0, 1),
		Long: "Stop a run and all that it started, from any terminal. Its work is kept.", Example: "  muster cancel 7k2",
		RunE: c.withRunToChange(targetRule{appliesTo: unfinished}, func(ctx context.Context, a *app.App, id, _ string) error {
			view, err := a.Cancel(ctx, id)
			if err != nil {
				return err
			}
			return c.show(view, statusLines(view)...)
		}),
	}
}
