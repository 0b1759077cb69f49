package workspace

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
)

// What an author says through the private index, and the files alone cannot.

// indexWasUsed says whether any git has written the private index since muster did.
func (w *Worktree) indexWasUsed() bool {
	theirs := filepath.Join(w.privateDir(), "index")
	return exists(theirs) && fingerprint(theirs) != fingerprint(w.index())
}

// forced returns the ignored files that the author has added with `git add --force`, and taken out with `git rm --cached`.
func (w *Worktree) forced(ctx context.Context, parent string) (added, removed []string) {
	ignored := []string{"ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}
	theirs, broken := w.git().using(filepath.Join(w.privateDir(), "index")).fields(ctx, ignored...)
	ours, err := w.git().fields(ctx, ignored...)
	if broken != nil || err != nil {
		return nil, nil
	}
	if removed = lacking(ours, theirs); len(removed) > 0 {
		// What an earlier try added is also missing after a `git reset`, and is not to be dropped for that.
		earlier, err := diffTrees(ctx, w.repo.git, cmp.Or(parent, w.state.Commit), w.state.Commit)
		removed = slices.DeleteFunc(removed, func(file string) bool {
			return err != nil || slices.ContainsFunc(earlier, func(e edit) bool { return e.path == file })
		})
	}
	return lacking(theirs, ours), removed
}

// lacking returns the files that others does not have.
func lacking(files, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, has := slices.BinarySearch(others, file)
		return has
	})
}

// labelConflicts gives the markers of a merge that the author left unfinished, as by `git stash pop`,
// a commit for their label. That is how Change tells a merge's markers from an example.
func (w *Worktree) labelConflicts(ctx context.Context) error {
	entries, _ := w.git().using(filepath.Join(w.privateDir(), "index")).fields(ctx, "ls-files", "-z", "--unmerged")
	for _, entry := range entries {
		_, file, _ := bytes.Cut([]byte(entry), []byte("\t"))
		name := filepath.Join(w.Dir, string(file))
		content, ok := readText(name)
		if !ok || blocker(w.Dir, string(file)) != "" {
			continue
		}
		var labelled []byte
		for line := range bytes.Lines(content) {
			if label, ok := markerLabel(line); ok && !bytes.HasPrefix(label, []byte(w.state.Commit)) {
				line = slices.Concat(line[:len(line)-len(label)], []byte(w.state.Commit+" "), label)
			}
			labelled = append(labelled, line...)
		}
		if err := os.WriteFile(name, labelled, 0o666); err != nil {
			return err
		}
	}
	return nil
}
