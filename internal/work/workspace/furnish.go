package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/work/paths"
)

// furnish adds what a checkout of commit lacks, and removes the repositories that git's cleaning overlooks.
func (w *Worktree) furnish(ctx context.Context, commit string, found survey) error {
	for folder := range found.folders {
		if nested := filepath.Join(w.Dir, folder, ".git"); paths.Exists(nested) {
			if err := removeAll(nested); err != nil {
				return err
			}
		}
	}
	// Some files differ as soon as they are checked out, as when line ends were committed against .gitattributes.
	for _, file := range found.changed {
		if found.submodules[file] == "" {
			w.state.Planted[file] = fingerprint(filepath.Join(w.Dir, file))
		}
	}
	if err := errors.Join(w.linkNeighbours(), w.repo.fillSubmodules(ctx, w.Dir, w.repo.Root, found.submodules)); err != nil {
		return err
	}
	included, err := w.repo.included(ctx)
	if err != nil {
		return err
	}
	for _, file := range included {
		if to := filepath.Join(w.Dir, file); !paths.Exists(to) && blocker(w.Dir, file) == "" {
			if err := w.copyIn(filepath.Join(w.repo.Root, file), to); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("copy %s, which .worktreeinclude names: %w", file, err)
			}
		}
	}
	if err := w.renewPrivate(ctx, commit); err != nil {
		return err
	}
	if w.state.Room || !w.state.Hooked {
		if err := w.postCheckout(ctx, commit); err != nil {
			return err
		}
	}
	w.state.Dir, w.state.Commit = w.Dir, commit
	return nil
}

// copyIn copies a file of the user's. A link to something in the checkout then leads into the worktree, and any other where it did.
func (w *Worktree) copyIn(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return copyFile(from, to)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(from), target)
	}
	if inside := w.counterpart(target); inside != "" {
		if target, err = filepath.Rel(filepath.Dir(to), inside); err != nil {
			return err
		}
	}
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// counterpart returns the worktree's path for one in the checkout or its git folder, or else "".
func (w *Worktree) counterpart(file string) string {
	for _, spelling := range []string{filepath.Clean(file), paths.Real(file)} {
		for _, pair := range [][2]string{{w.repo.CommonDir, w.privateDir()}, {w.repo.Root, w.Dir}} {
			if paths.Within(spelling, pair[0]) {
				return pair[1] + strings.TrimPrefix(spelling, pair[0])
			}
		}
	}
	return ""
}
