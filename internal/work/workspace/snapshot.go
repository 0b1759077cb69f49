package workspace

import (
	"context"
)

// Snapshot commits the checkout as it is now, untracked files too, on top of parent.
// It returns parent if that has the same files.
func (r *Repo) Snapshot(ctx context.Context, parent string) (string, error) {
	return r.snapshot(ctx, parent, func(g git) ([]string, error) {
		found, err := listFiles(ctx, g)
		return append(found.changed, found.untracked...), err
	})
}

// SnapshotPaths commits parent's tree with just the globs as the checkout has them now,
// untracked and ignored files too. It returns parent if that has the same files.
func (r *Repo) SnapshotPaths(ctx context.Context, parent string, globs []string) (string, error) {
	return r.snapshot(ctx, parent, func(g git) ([]string, error) {
		// Reading into a copy of the user's index keeps what it knows of unchanged and sparse files.
		if err := g.run(ctx, "read-tree", "--reset", "-i", parent); err != nil {
			return nil, err
		}
		found, err := listFiles(ctx, g, includeIgnored(globs)...)
		return Matching(append(found.changed, found.untracked...), globs), err
	})
}

// snapshot commits a copy of the user's index, with the files that choose returns as they are on disk.
func (r *Repo) snapshot(ctx context.Context, parent string, choose func(git) ([]string, error)) (string, error) {
	tree, err := buildTree(ctx, r.git, r.index(), func(g git) error {
		files, err := choose(g)
		if err != nil {
			return err
		}
		return stage(ctx, g, files)
	})
	if err != nil {
		return "", err
	}
	if parent != "" {
		if old, err := r.Tree(ctx, parent); err != nil || old == tree {
			return parent, err
		}
	}
	return r.commitUnsigned(ctx, tree, "Take in the uncommitted edits", parent)
}
