package app

import (
	"cmp"
	"context"
	"errors"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/engine"
	"muster/internal/work/agent"
	"muster/internal/work/workspace"
)

// desk names the worktree that a person takes over: the author's own, which its conversation knows.
func desk(pause run.Pause) string { return cmp.Or(pause.Stage, plan.ChangeStage) }

// Takeover is a run's work, handed to the person.
type Takeover struct {
	// Dir is the worktree. Command, to be run there with Env, opens the author's conversation or a shell.
	Dir     string
	Command []string
	Env     []string
}

// Takeover pauses the run and puts its work, or one task's, into a worktree for the person. Resume takes their edits in.
func (a *App) Takeover(ctx context.Context, id, task string) (Takeover, error) {
	// The first pause stops the authors, and the second records where they stopped.
	err := a.change(ctx, id, func(_ handle, state *run.State) ([]run.Event, error) {
		if _, _, err := state.Desk(task); err != nil || state.Paused != nil {
			return nil, err
		}
		return []run.Event{{Paused: &run.Pause{}}}, nil
	})
	if err != nil {
		return Takeover{}, err
	}
	if _, err = a.Drive(ctx, id); errors.Is(err, ErrLive) {
		_, err = a.Wait(ctx, id)
	}
	if err != nil {
		return Takeover{}, err
	}

	takeover := Takeover{Command: []string{cmp.Or(a.Getenv("SHELL"), "sh")}}
	err = a.change(ctx, id, func(h handle, state *run.State) ([]run.Event, error) {
		stage, author, err := state.Desk(task)
		if err != nil {
			return nil, err
		}
		pause, pool := state.PauseAt(stage), a.pool(h.session, id)
		// A second `open` finds the worktree as the person left it.
		if state.Paused != nil && state.Paused.Commit != "" {
			pause = *state.Paused
		} else if err := pool.EndHolds(ctx); err != nil {
			return nil, err
		}
		tree, err := pool.Hold(ctx, desk(pause), pause.Commit, state.Start.Branch)
		if err != nil {
			return nil, err
		}
		takeover.Dir, takeover.Env = tree.Dir, append(workspace.Env(a.Env), tree.PersonsEnv()...)
		if author != nil {
			if command := agent.Reopen(author.Conversation, tree.Dir); command != nil {
				takeover.Command = command
			}
		}
		return []run.Event{{Paused: &pause}}, nil
	})
	return takeover, err
}

// adoptEdits takes in what the person did in the worktree that they took over, and lifts the pause.
func (a *App) adoptEdits(ctx context.Context) decider {
	return func(h handle, state *run.State) ([]run.Event, error) {
		if state.Paused == nil || state.End == nil && state.Abandoned() {
			return nil, nil
		}
		work, err := a.edits(ctx, h, state)
		if err != nil || work == "" {
			return []run.Event{{Resumed: &run.Resume{}}}, err
		}
		return append(state.AdoptEdits(work), run.Event{Resumed: &run.Resume{}}), nil
	}
}

// adoptCommits takes in the commits that the person put on the branch.
func (a *App) adoptCommits(ctx context.Context) decider {
	return func(h handle, state *run.State) ([]run.Event, error) {
		head := h.personsCommit(ctx, state)
		if head == "" || h.journal.Locked(h.id) || state.End == nil && state.Abandoned() {
			return nil, nil
		}
		head, err := a.bringUpToTip(ctx, h, state, head)
		if err != nil {
			return nil, err
		}
		return state.AdoptCommits(head), nil
	}
}

// bringUpToTip is for a person who committed while the run was at work, on a
// branch that did not have the run's latest yet. It replays their commits on that.
func (a *App) bringUpToTip(ctx context.Context, h handle, state *run.State, head string) (string, error) {
	branch := state.Start.Branch
	b, err := engine.ReadBranch(ctx, h.repo, state)
	from := state.LastPlaced(b)
	if err != nil || b.HasTip || from == state.Tip {
		return head, err
	}
	byHand := fail.New(fail.ToolExec, "your commits on %s do not fit what run %s has done since\nput them on its work with: git rebase --onto %.12s %.12s %[1]s, switch away from that branch, then: muster resume %[2]s",
		branch, h.id, state.Tip, cmp.Or(from, state.TipBase))
	if has, _ := h.repo.IsAncestor(ctx, from, head); !has {
		return "", byHand
	}
	tree, err := a.pool(h.session, h.id).Lease(ctx, workspace.Want{Commit: head})
	if err != nil {
		return "", err
	}
	defer tree.Release()
	replayed, clean, err := tree.Rebase(ctx, from, head, state.Tip)
	if err != nil || !clean {
		return "", cmp.Or[error](err, byHand)
	}
	return replayed, h.repo.MoveBranch(ctx, branch, head, replayed)
}

// handedBack refuses to go past edits that the person made after `open`.
func (a *App) handedBack(ctx context.Context, h handle, state *run.State) error {
	if state.Paused == nil {
		return nil
	}
	tree, err := a.pool(h.session, h.id).Held(ctx, desk(*state.Paused))
	if err != nil || tree == nil {
		return err
	}
	if edited, err := tree.EditedWhileHeld(ctx); err != nil || !edited {
		return err
	}
	return fail.Invalid("your edits in %s are not on the branch yet\ntake them in first: muster resume %s", tree.Dir, h.id)
}

// edits returns a checkpoint of the worktree that the person took over, or nothing if they changed nothing.
func (a *App) edits(ctx context.Context, h handle, state *run.State) (string, error) {
	tree, err := a.pool(h.session, h.id).Held(ctx, desk(*state.Paused))
	if err != nil || tree == nil || state.Paused.Commit == "" {
		return "", err
	}
	keep := workspace.Keep{Parent: state.Paused.Commit, Ref: workspace.Ref(h.id, "by-hand", state.Events)}
	if stage := state.Stage(state.Paused.Stage); stage != nil {
		keep.Parent = stage.Onto
	}
	work, err := tree.Checkpoint(ctx, keep)
	for _, notice := range tree.Notices() {
		a.Notice(notice)
	}
	if err != nil {
		return "", err
	}
	diff, err := h.repo.Change(ctx, state.Paused.Commit, work)
	if err != nil || len(diff.Files) == 0 {
		return "", err
	}
	return work, nil
}

// personsCommit returns the branch's commit if muster did not put it there.
func (h handle) personsCommit(ctx context.Context, state *run.State) string {
	if b, _ := engine.ReadBranch(ctx, h.repo, state); state.MovedByPerson(b) {
		return b.At
	}
	return ""
}

func (a *App) branch(ctx context.Context, h handle, state *run.State) (run.Branch, error) {
	b, err := engine.ReadBranch(ctx, h.repo, state)
	if err != nil || state.Paused == nil {
		return b, err
	}
	tree, err := a.pool(h.session, h.id).Held(ctx, desk(*state.Paused))
	if err != nil || tree == nil {
		return b, err
	}
	edited, err := tree.EditedWhileHeld(ctx)
	if edited {
		b.OpenEdits = tree.Dir
	}
	return b, err
}
