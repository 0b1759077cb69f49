package cli

import (
	"context"
	"errors"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
)

// This file moves a run on for a command, and shows how it has stopped.

// driveOrDetach drives the run here, or with detach in a background process.
func (c *console) driveOrDetach(ctx context.Context, a *app.App, id string, detach bool) error {
	if !detach {
		return c.drive(ctx, a, id)
	}
	view, err := a.Detach(ctx, id)
	if err != nil {
		return c.showStopped(ctx, a, id, err)
	}
	return c.showRun(view)
}

// drive moves a run on until it ends or waits, shows that, and returns its exit code as an error.
// If another process has the run, the error matches app.ErrLive, and nothing has been shown.
func (c *console) drive(ctx context.Context, a *app.App, id string) error {
	var view run.View
	var err error
	if c.interactive() {
		view, err = c.showLive(ctx, a, id, true)
	} else {
		stop := c.printProgress(ctx, a, id)
		view, err = a.Drive(ctx, id)
		stop()
	}
	switch {
	case errors.Is(err, app.ErrLive):
		return err
	case err != nil:
		return c.showStopped(ctx, a, id, err)
	}
	return c.showOutcome(view)
}

// showStopped shows a run that an interrupt or an error has stopped, as it now stands.
func (c *console) showStopped(ctx context.Context, a *app.App, id string, cause error) error {
	view, err := a.View(context.WithoutCancel(ctx), id)
	if err != nil {
		return cause
	}
	code := exitInterrupted
	if ctx.Err() == nil && !errors.Is(cause, context.Canceled) {
		view.Error, code = fail.From(cause, fail.ToolExec), exitFailed
	}
	return errors.Join(c.showRun(view), exit(code))
}

// showOutcome is showRun for a run that has stopped, and returns its exit code as an error.
func (c *console) showOutcome(view run.View) error {
	if err := c.showRun(view); err != nil {
		return err
	}
	switch view.Status {
	case run.Done, run.Running:
		return nil
	case run.Waiting:
		return exit(exitWaiting)
	case run.Interrupted:
		return exit(exitInterrupted)
	}
	return exit(exitFailed)
}

// showRun prints where a run stands. If there is JSON or an answer, only that goes to stdout.
func (c *console) showRun(view run.View) error {
	if c.uselessVerbs != nil {
		view.Next = view.NextBut(c.uselessVerbs...)
	}
	var err error
	switch {
	case c.json:
		err = c.printJSON(view)
	case view.Answer != "" && view.Status.Over():
		err = c.markdown(view.Answer)
	default:
		return say(c.out, statusLines(view)...)
	}
	_ = say(c.err, statusLines(view)...)
	return err
}

// confirm ends a command that has no run to drive: it prints the confirmation, and what to type next.
func (c *console) confirm(ctx context.Context, a *app.App, id, confirmation string) error {
	view, err := a.View(ctx, id)
	if err != nil {
		return err
	}
	return c.show(view, confirmation, nextLine(view.Next...))
}
