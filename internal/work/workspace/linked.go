package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"muster/internal/core/lists"
	"muster/internal/work/paths"
)

// linkedPool finds a run's worktrees through git, if an earlier version of muster made them with `git worktree add`.
func (r *Repo) linkedPool(run string) string {
	for _, gitDir := range r.linkedGitDirs() {
		// POOL/SLOT/w/NAME
		dir := linkedWorktreeDir(gitDir)
		slot := filepath.Dir(filepath.Dir(dir))
		link := strings.TrimPrefix(readLine(filepath.Join(dir, ".git")), "gitdir: ")
		ours := paths.Real(link) == gitDir || !paths.Exists(link)
		if filepath.Base(filepath.Dir(slot)) == run && paths.Exists(filepath.Join(slot, "state.json")) && ours {
			return filepath.Dir(slot)
		}
	}
	return ""
}

// linkedGitDirs lists the folders in which git keeps each linked worktree's HEAD and index.
func (r *Repo) linkedGitDirs() []string {
	folder := filepath.Join(r.CommonDir, "worktrees")
	entries, _ := os.ReadDir(folder)
	return lists.Map(entries, func(entry os.DirEntry) string { return filepath.Join(folder, entry.Name()) })
}

// linkedWorktreeDir returns the worktree that one of linkedGitDirs belongs to, or "".
func linkedWorktreeDir(gitDir string) string {
	link := readLine(filepath.Join(gitDir, "gitdir"))
	if link == "" {
		return ""
	}
	if !filepath.IsAbs(link) {
		link = filepath.Join(gitDir, link)
	}
	return filepath.Dir(link)
}

// unregisterWorktrees makes git forget the linked worktrees under dir. `git worktree prune`
// would also take the user's own, where their disk is not mounted.
func (r *Repo) unregisterWorktrees(ctx context.Context, dir string) error {
	gitDirs := slices.DeleteFunc(r.linkedGitDirs(), func(gitDir string) bool { return !paths.Below(linkedWorktreeDir(gitDir), dir) })
	if len(gitDirs) == 0 {
		return nil
	}
	return withWorktreeLock(ctx, r.CommonDir, func() error {
		var errs []error
		for _, gitDir := range gitDirs {
			// Git skips an entry that has no gitdir file, so none is seen half deleted.
			errs = append(errs, os.RemoveAll(filepath.Join(gitDir, "gitdir")), paths.RemoveAll(gitDir))
		}
		return errors.Join(errs...)
	})
}

// withWorktreeLock runs do while no other muster does so for the same git folder. Git fails
// on a worktree that is half added, so whatever adds, removes or lists them takes turns.
func withWorktreeLock(ctx context.Context, gitDir string, do func() error) error {
	lock := flock.New(filepath.Join(gitDir, "muster-worktrees.flock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("lock the worktrees of %s: %w", gitDir, err)
	}
	defer lock.Close()
	return do()
}
