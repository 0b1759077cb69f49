package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/text"
)

// Snapshot commits the checkout as it is now, untracked files too, on top of parent.
// It returns parent if that has the same files.
func (r *Repo) Snapshot(ctx context.Context, parent string) (string, error) {
	return r.snapshot(ctx, parent, func(g git) ([]string, error) {
		found, err := takeSurvey(ctx, g)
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
		found, err := takeSurvey(ctx, g, evenIgnored(globs)...)
		return Matching(append(found.changed, found.untracked...), globs), err
	})
}

func (r *Repo) index() string { return filepath.Join(r.gitDir, "index") }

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
	return r.standIn(ctx, tree, "Take in the uncommitted edits", parent)
}

// included lists the ignored files of the checkout that its .worktreeinclude names.
func (r *Repo) included(ctx context.Context) ([]string, error) {
	return r.includes.get(func() ([]string, error) {
		data, err := os.ReadFile(filepath.Join(r.Root, ".worktreeinclude"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		var patterns []string
		for line := range strings.Lines(text.Decode(data)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				patterns = append(patterns, "--exclude="+strings.TrimPrefix(line, "./"))
			}
		}
		if len(patterns) == 0 {
			return nil, nil
		}
		named, err := r.git.fields(ctx, append([]string{"ls-files", "-z", "--others", "--ignored"}, patterns...)...)
		named = slices.DeleteFunc(named, func(file string) bool { return strings.HasSuffix(file, "/") })
		if err != nil || len(named) == 0 {
			return nil, err
		}
		ignored, err := r.git.givenPaths(named).fields(ctx, "check-ignore", "--no-index", "-z", "--stdin")
		if exitCode(err) == 1 {
			return nil, nil
		}
		return ignored, err
	})
}
