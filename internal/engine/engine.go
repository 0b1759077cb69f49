// Package engine says what the application needs of an engine. An engine holds
// no rules: it feeds run.Decide, stores what that returns, and starts steps.
package engine

import (
	"cmp"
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

// placedRef notes where muster last put the run's branch in this clone.
func placedRef(id string) string { return workspace.RunRefs(id) + "shown" }

// ReadBranch returns what git says of the run's branch.
func ReadBranch(ctx context.Context, repo *workspace.Repo, s *run.State) (run.Branch, error) {
	if !s.HasBranch() {
		return run.Branch{}, nil
	}
	name, placed := "refs/heads/"+s.Start.Branch, placedRef(s.Start.ID)
	refs, err := repo.Refs(ctx, name, placed)
	b := run.Branch{At: refs[name], Placed: refs[placed]}
	if b.HasTip = b.At == s.Tip; err != nil || b.HasTip {
		return b, err
	}
	// Either commit may be missing from this clone, and is then no ancestor.
	b.HasTip, _ = repo.IsAncestor(ctx, s.Tip, cmp.Or(b.At, "HEAD"))
	if b.Placed == "" && b.At != "" {
		b.Reflog = repo.Reflog(ctx, s.Start.Branch)
	}
	return b, nil
}

// Behind reports whether the run's branch has yet to get its tip.
func Behind(ctx context.Context, repo *workspace.Repo, s *run.State) bool {
	b, _ := ReadBranch(ctx, repo, s)
	move, _ := s.MustMoveBranch(b)
	return move
}

// UpdateBranch moves the run's branch to the tip, if the core says so.
func UpdateBranch(ctx context.Context, repo *workspace.Repo, s *run.State) error {
	b, err := ReadBranch(ctx, repo, s)
	if err != nil {
		return err
	}
	move, err := s.MustMoveBranch(b)
	if move {
		err = repo.MoveBranch(ctx, s.Start.Branch, b.At, s.Tip)
	}
	switch {
	case errors.Is(err, workspace.ErrCheckedOut):
		return fmt.Errorf("the run has new work for %s, which is checked out, and muster never changes a checkout\nswitch to another branch there, then: muster resume %s", s.Start.Branch, s.Start.ID)
	case err != nil || b.Placed == s.Tip || !move && b.At != s.Tip:
		return err
	}
	return repo.SetRef(ctx, placedRef(s.Start.ID), s.Tip)
}
