package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/proc"
)

// rested does what is due when a run has ended or begun to wait.
func (a *App) rested(ctx context.Context, h handle, state *run.State) (run.View, error) {
	view := state.View(h.engine.Owned(ctx, h.id))
	if view.Status == run.Done && len(state.Start.Known)+len(state.Accepted) > 0 {
		if err := h.journal.ChangeKnownFailures(state.StillFailing); err != nil {
			a.Notice(err.Error())
		}
	}
	var err error
	if state.Start.PullRequest {
		err = a.publishAtRest(ctx, state, &view)
	}
	var trouble string
	if err != nil {
		trouble = "its pull request failed"
	}
	a.notify(ctx, state.Settings.Notify, view, trouble)
	if err != nil && view.Status == run.Waiting {
		// What the run waits for matters more.
		a.Notice(err.Error())
		return view, nil
	}
	return view, err
}

// publishAtRest is `run --pr`: a pull request when the run is done, and a draft while it waits.
func (a *App) publishAtRest(ctx context.Context, state *run.State, view *run.View) error {
	changes := slices.ContainsFunc(state.Stages, (*run.Stage).Writes)
	if view.Status == run.Done && view.Branch == "" {
		a.Notice("the run changed nothing, so there is no pull request")
	}
	if (view.Status != run.Done || view.Branch == "") && (view.Status != run.Waiting || view.Paused || !changes) {
		return nil
	}
	done, err := a.Publish(ctx, view.ID, PublishOptions{})
	if err != nil {
		said := err.Error()
		if retry := "muster pr " + view.ID; !strings.Contains(said, retry) {
			said += "\nthen: " + retry
		}
		return fail.New(fail.ToolExec, "run %s is %s, and its work is kept, but its pull request failed: %s", view.ID, view.Status, said)
	}
	view.PullRequest = done.URL
	a.Notice(done.String() + ": " + done.URL)
	return nil
}

const notifyTimeout = 30 * time.Second

func (a *App) notify(ctx context.Context, command string, view run.View, trouble string) {
	if command == "" || view.Status == run.Running {
		return
	}
	message := fmt.Sprintf("%s %s: %s", view.ID, view.Status, view.Title)
	if len(view.Asks) > 0 {
		message += " (" + text.Line(view.Asks[0].Text, 120) + ")"
	}
	if trouble != "" {
		message += " (" + trouble + ")"
	}
	env := append([]string{}, a.Env...)
	env = append(env, "MUSTER_RUN="+view.ID, "MUSTER_STATUS="+string(view.Status), "MUSTER_MESSAGE="+message)
	exit, err := proc.Run(ctx, proc.Spec{Args: []string{"sh", "-c", command}, Dir: a.Dir, Env: env, Timeout: notifyTimeout})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("exit %d: %s", exit.Code, text.Line(exit.Tail, 200))
	}
	if err != nil {
		a.Notice("the notify command failed: " + err.Error())
	}
}
