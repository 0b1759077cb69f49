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
	"muster/internal/work/paths"
)

// includedFiles lists the ignored files of the checkout that its .worktreeinclude names.
func (w *Worktree) includedFiles(ctx context.Context) ([]string, error) {
	return w.pool.includes.get(func() ([]string, error) {
		data, err := os.ReadFile(filepath.Join(w.repo.Root, ".worktreeinclude"))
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
		named, err := w.repo.git.fields(ctx, append([]string{"ls-files", "-z", "--others", "--ignored"}, patterns...)...)
		named = slices.DeleteFunc(named, func(file string) bool { return strings.HasSuffix(file, "/") })
		if err != nil || len(named) == 0 {
			return nil, err
		}
		ignored, err := w.repo.git.withStdinFields(named).fields(ctx, "check-ignore", "--no-index", "-z", "--stdin")
		if exitCode(err) == 1 {
			return nil, nil
		}
		return ignored, err
	})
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
	if inside := w.inWorktree(target); inside != "" {
		if target, err = filepath.Rel(filepath.Dir(to), inside); err != nil {
			return err
		}
	}
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// inWorktree returns the worktree's path for one in the checkout or its git folder, or else "".
func (w *Worktree) inWorktree(file string) string {
	for _, spelling := range []string{filepath.Clean(file), paths.Real(file)} {
		for _, pair := range [][2]string{{w.repo.CommonDir, w.privateDir()}, {w.repo.Root, w.Dir}} {
			if paths.Within(spelling, pair[0]) {
				return pair[1] + strings.TrimPrefix(spelling, pair[0])
			}
		}
	}
	return ""
}
