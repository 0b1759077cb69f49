package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/work/paths"
)

// locate returns the folder of a run's worktrees: where they are, whatever home and the
// repository's path were when they were made, or else a new place under home.
func (r *Repo) locate(home, run string) string {
	repository, dir, _ := strings.Cut(readLine(whereabouts(r.CommonDir, run)), "\n")
	// A copy of a repository has its notes too, and must leave the original's worktrees alone.
	if paths.IsFolder(dir) && (paths.Real(repository) == r.CommonDir || !paths.Exists(whereabouts(repository, run))) {
		return dir
	}
	name := fmt.Sprintf("%.4x", sha256.Sum256([]byte(r.CommonDir)))
	return cmp.Or(r.linkedPool(run), filepath.Join(paths.Real(home), "worktrees", name, run))
}

// whereabouts is the file in a repository's store that says where a run's worktrees are.
func whereabouts(commonDir, run string) string {
	return filepath.Join(commonDir, "muster", "worktrees", run)
}

func (p *Pool) noteWhereabouts() error {
	file, note := whereabouts(p.repo.CommonDir, filepath.Base(p.dir)), p.repo.CommonDir+"\n"+p.dir
	if readLine(file) == note {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(note+"\n"), 0o600))
}

// linkedPool finds the worktrees that an earlier version made. They are linked ones, so git has a record of each.
func (r *Repo) linkedPool(run string) string {
	for _, record := range r.worktreeRecords() {
		// POOL/SLOT/w/NAME
		dir := recordedWorktree(record)
		slot := filepath.Dir(filepath.Dir(dir))
		link := strings.TrimPrefix(readLine(filepath.Join(dir, ".git")), "gitdir: ")
		ours := paths.Real(link) == record || !paths.Exists(link)
		if filepath.Base(filepath.Dir(slot)) == run && paths.Exists(filepath.Join(slot, "state.json")) && ours {
			return filepath.Dir(slot)
		}
	}
	return ""
}

// worktreeRecords lists the folders in which git keeps each linked worktree's HEAD and index.
func (r *Repo) worktreeRecords() []string {
	folder := filepath.Join(r.CommonDir, "worktrees")
	entries, _ := os.ReadDir(folder)
	var records []string
	for _, entry := range entries {
		records = append(records, filepath.Join(folder, entry.Name()))
	}
	return records
}

// recordedWorktree returns the folder that a record is of, or "".
func recordedWorktree(record string) string {
	link := readLine(filepath.Join(record, "gitdir"))
	if link == "" {
		return ""
	}
	if !filepath.IsAbs(link) {
		link = filepath.Join(record, link)
	}
	return filepath.Dir(link)
}

// forgetWorktrees deletes git's records of the linked worktrees under dir. `git worktree prune`
// would also take the user's own, where their disk is not mounted.
func (r *Repo) forgetWorktrees(ctx context.Context, dir string) error {
	records := slices.DeleteFunc(r.worktreeRecords(), func(record string) bool { return !paths.Below(recordedWorktree(record), dir) })
	if len(records) == 0 {
		return nil
	}
	return locked(ctx, r.CommonDir, func() error {
		var errs []error
		for _, record := range records {
			// Git skips a record that has no link, so none is seen half deleted.
			errs = append(errs, os.RemoveAll(filepath.Join(record, "gitdir")), removeAll(record))
		}
		return errors.Join(errs...)
	})
}
