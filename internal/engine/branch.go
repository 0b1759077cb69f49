package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"muster/internal/core/run"
	"muster/internal/work/workspace"
)

// PlacedRef notes where muster last put the run's branch in this clone.
func PlacedRef(id string) string { return workspace.RunRefs(id) + "shown" }

// ReadBranch returns what git says of the run's branch.
func (h *Host) ReadBranch(ctx context.Context, s *run.State) (run.Branch, error) {
	if !s.HasBranch() {
		return run.Branch{}, nil
	}
	name, placed := "refs/heads/"+s.Start.Branch, PlacedRef(s.Start.ID)
	refs, err := h.Repo.Refs(ctx, name, placed)
	b := run.Branch{At: refs[name], Placed: refs[placed]}
	if b.HasTip = b.At == s.Tip; err != nil || b.HasTip {
		return b, err
	}
	if b.Placed == "" && b.At != "" {
		b.Reflog = h.Repo.Reflog(ctx, s.Start.Branch)
	}
	if b.At == "" || s.MovedByPerson(b) {
		// Either commit may be missing from this clone, and is then no ancestor.
		b.HasTip, _ = h.Repo.IsAncestor(ctx, s.Tip, cmp.Or(b.At, "HEAD"))
	}
	return b, nil
}

// BranchLags reports whether the run's branch has yet to get its tip.
func (h *Host) BranchLags(ctx context.Context, s *run.State) bool {
	b, _ := h.ReadBranch(ctx, s)
	move, _ := s.MustMoveBranch(b)
	return move
}

// UpdateBranch moves the run's branch to the tip, if the core says so.
func (h *Host) UpdateBranch(ctx context.Context, s *run.State) error {
	b, err := h.ReadBranch(ctx, s)
	if err != nil {
		return err
	}
	move, err := s.MustMoveBranch(b)
	if move {
		err = h.Repo.MoveBranch(ctx, s.Start.Branch, b.At, s.Tip, PlacedRef(s.Start.ID))
	}
	switch {
	case err != nil && s.Abandoned():
		return nil // Nothing may keep a run from being cancelled.
	case errors.Is(err, workspace.ErrCheckedOut):
		return fmt.Errorf("the run has new work for %s, which is checked out, and muster never changes a checkout\nswitch to another branch there, then: muster resume %s", s.Start.Branch, s.Start.ID)
	case err != nil || move || b.Placed == s.Tip || b.At != s.Tip:
		return err
	}
	return h.Repo.SetRef(ctx, PlacedRef(s.Start.ID), s.Tip)
}
