package app

import (
	"cmp"
	"context"

	"muster/internal/core/run"
	"muster/internal/work/agent"
	"muster/internal/work/workspace"
)

// Takeover is a run's work, handed to the person.
type Takeover struct {
	// Dir is the worktree. Command, to be run there with Env, opens the author's conversation or a shell.
	Dir     string
	Command []string
	Env     []string
}

// Takeover pauses the run and puts its work, or one task's, into a worktree for the person. Resume takes their edits in.
func (a *App) Takeover(ctx context.Context, id, task string) (Takeover, error) {
	state, err := a.change(ctx, id, func(r loaded) ([]run.Event, error) { return r.Pause(task) })
	if err != nil {
		return Takeover{}, err
	}
	_, err = a.driveOrWait(ctx, id)
	worktrees := a.Worktrees(id)
	if err == nil && state.Paused.Commit == "" {
		// A kill may have left the hold of an earlier takeover, whose edits are in the log.
		err = worktrees.EndHolds(ctx)
	}
	if err != nil {
		return Takeover{}, err
	}
	var work run.Takeover
	if _, err := a.change(ctx, id, func(r loaded) (events []run.Event, err error) {
		work, events, err = r.HandOver(task)
		return events, err
	}); err != nil {
		return Takeover{}, err
	}
	tree, err := worktrees.Hold(ctx, work.Worktree(), work.Commit, state.Start.Branch)
	if err != nil {
		return Takeover{}, err
	}
	takeover := Takeover{Dir: tree.Dir, Command: agent.Reopen(work.Conversation, tree.Dir), Env: append(workspace.Env(a.Env), tree.PersonsEnv()...)}
	if takeover.Command == nil {
		takeover.Command = []string{cmp.Or(a.Getenv("SHELL"), "sh")}
	}
	return takeover, nil
}

// heldWorktree returns the one that the person has taken over, or nil.
func (a *App) heldWorktree(state *run.State) (*workspace.Worktree, error) {
	if state.Paused == nil || state.Paused.Commit == "" {
		return nil, nil
	}
	return a.Worktrees(state.Start.ID).Held(state.Paused.Worktree())
}

// branchFacts returns all that the person's commands need to know of the run's branch.
func (a *App) branchFacts(ctx context.Context, state *run.State) (run.Branch, error) {
	branch, err := a.ReadBranch(ctx, state)
	if err == nil && state.Start.Branch != "" {
		branch.CheckedOut, err = a.Repo.CheckedOut(ctx, state.Start.Branch)
	}
	if err != nil {
		return branch, err
	}
	tree, err := a.heldWorktree(state)
	if tree == nil || err != nil {
		return branch, err
	}
	edited, err := tree.EditedWhileHeld(ctx)
	if edited {
		branch.OpenEdits = tree.Dir
	}
	return branch, err
}

// takeInEdits is the command that takes in the worktree that the person took over.
func (a *App) takeInEdits(ctx context.Context) command {
	return func(r loaded) ([]run.Event, error) {
		if r.Paused == nil || r.Ending() {
			return nil, nil
		}
		work, err := a.saveEdits(ctx, r.State)
		return r.TakeInEdits(work), err
	}
}

// saveEdits returns a checkpoint of the person's worktree, or nothing if they changed nothing.
func (a *App) saveEdits(ctx context.Context, state *run.State) (string, error) {
	tree, err := a.heldWorktree(state)
	if tree == nil || err != nil {
		return "", err
	}
	work, err := tree.Checkpoint(ctx, workspace.Keep{Parent: state.EditsParent(), Ref: workspace.Ref(state.Start.ID, "by-hand", state.Events)})
	for _, notice := range tree.Notices() {
		a.Notice(notice)
	}
	if err != nil {
		return "", err
	}
	diff, err := a.Repo.Change(ctx, state.Paused.Commit, work)
	if err != nil || len(diff.Files) == 0 {
		return "", err
	}
	return work, nil
}

// takeInCommits is the command that takes in the branch as the person left it or, if given, what others have pushed.
func (a *App) takeInCommits(ctx context.Context, pushed string) command {
	return func(r loaded) ([]run.Event, error) {
		if a.Store.Locked(r.id) {
			return nil, nil // The branch is in the hands of the process that drives the run.
		}
		branch, err := a.branchFacts(ctx, r.State)
		if branch.Replacement = pushed; err == nil && r.MustReplay(branch) {
			branch.Replacement, err = a.replay(ctx, r.State, branch)
		}
		if err != nil {
			return nil, err
		}
		return r.TakeInCommits(branch)
	}
}

// replay returns the person's commits on top of the run's tip, or nothing if they do not fit there. It leaves the branch alone.
func (a *App) replay(ctx context.Context, state *run.State, branch run.Branch) (string, error) {
	from := state.LastPlaced(branch)
	if follow, _ := a.Repo.IsAncestor(ctx, from, branch.At); !follow {
		return "", nil
	}
	tree, err := a.Worktrees(state.Start.ID).Lease(ctx, workspace.Want{Commit: branch.At})
	if err != nil {
		return "", err
	}
	defer tree.Release()
	replayed, _, err := tree.Rebase(ctx, from, branch.At, state.Tip)
	return replayed, err
}
