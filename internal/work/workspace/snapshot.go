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
func (r *Repo) Snapshot(ctx context.Context, parent string) (commit string, err error) {
	err = withIndex(r.git, r.index(), func(g git) error {
		found, err := takeSurvey(ctx, g)
		if err != nil {
			return err
		}
		commit, err = r.commitFiles(ctx, g, append(found.changed, found.untracked...), parent)
		return err
	})
	return commit, err
}

// SnapshotPaths commits parent's tree with just the globs as the checkout has them now,
// untracked and ignored files too. It returns parent if that has the same files.
func (r *Repo) SnapshotPaths(ctx context.Context, parent string, globs []string) (commit string, err error) {
	err = withIndex(r.git, r.index(), func(g git) error {
		// Reading into a copy of the user's index keeps what it knows of unchanged and sparse files.
		if err := g.run(ctx, "read-tree", "--reset", "-i", parent); err != nil {
			return err
		}
		found, err := takeSurvey(ctx, g, evenIgnored(globs)...)
		if err != nil {
			return err
		}
		wanted := matcher(globs)
		files := slices.DeleteFunc(append(found.changed, found.untracked...), func(file string) bool { return !wanted(file) })
		if commit = parent; len(files) > 0 {
			commit, err = r.commitFiles(ctx, g, files, parent)
		}
		return err
	})
	return commit, err
}

func (r *Repo) index() string { return filepath.Join(r.gitDir, "index") }

func (r *Repo) commitFiles(ctx context.Context, g git, files []string, parent string) (string, error) {
	if err := stage(ctx, g, files); err != nil {
		return "", err
	}
	tree, err := g.line(ctx, "write-tree")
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
