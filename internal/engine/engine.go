// Package engine says what the application needs of an engine. An engine holds
// no rules: it feeds run.Decide, stores what that returns, and starts steps.
package engine

import (
	"context"
	"errors"
	"fmt"

	"muster/internal/core/run"
	"muster/internal/store"
	"muster/internal/work/workspace"
)

// ErrLive is returned by Drive when another process is driving the run.
var ErrLive = store.ErrLocked

// Engine keeps runs and moves them on. Whatever it keeps is also in the repository's journal once Load returns.
type Engine interface {
	// Create begins a run's log, or returns store.ErrTaken.
	Create(ctx context.Context, events []run.Event) error
	// Load returns a run as it stands.
	Load(ctx context.Context, id string) (*run.State, error)
	// Append stores the events that were last applied to s, or returns store.ErrMoved.
	Append(ctx context.Context, s *run.State, applied []run.Event) error
	// Drive returns when the run has ended or waits, or when ctx ends and the steps in this process have stopped.
	Drive(ctx context.Context, id string) error
	// Owned reports whether anything is driving the run.
	Owned(ctx context.Context, id string) bool
	// Watch signals when the run's log may have grown, until ctx ends.
	Watch(ctx context.Context, id string) <-chan struct{}
}

// Executor carries out the steps of one run.
type Executor interface {
	Do(ctx context.Context, job run.Job) run.Outcome
	// Recover returns what a job left behind when its process died.
	Recover(ctx context.Context, job run.Job) (run.Outcome, error)
	// Tidy frees the disk of a run that has ended.
	Tidy(ctx context.Context) error
}

// Behind reports whether the run's branch has yet to get its tip.
func Behind(ctx context.Context, repo *workspace.Repo, s *run.State) bool {
	if s.Start.Branch == "" || s.Tip == "" {
		return false
	}
	at, err := repo.Ref(ctx, "refs/heads/"+s.Start.Branch)
	if err != nil || at != "" {
		return at != s.Tip && s.Showed(at)
	}
	// A branch that was merged has been deleted on purpose.
	merged, _ := repo.IsAncestor(ctx, s.Tip, "HEAD")
	return !merged
}

// ShowBranch puts the run's branch at its tip. It never moves the branch away from a commit that a person put there.
func ShowBranch(ctx context.Context, repo *workspace.Repo, s *run.State) error {
	branch := s.Start.Branch
	if branch == "" || s.Tip == "" {
		return nil
	}
	// It is nearly always where the tip was before.
	if repo.MoveBranch(ctx, branch, s.TipBefore(), s.Tip) == nil {
		return nil
	}
	at, err := repo.Ref(ctx, "refs/heads/"+branch)
	switch {
	case err != nil || at == s.Tip:
		return err
	case at != "" && !s.Showed(at):
		return fmt.Errorf("someone committed to %s while the run was at work\ntake their commits in with: muster resume %s", branch, s.Start.ID)
	}
	err = repo.MoveBranch(ctx, branch, at, s.Tip)
	if errors.Is(err, workspace.ErrCheckedOut) {
		return fmt.Errorf("the run has new work for %s, which is checked out, and muster never changes a checkout\nswitch to another branch there, then: muster resume %s", branch, s.Start.ID)
	}
	return err
}
