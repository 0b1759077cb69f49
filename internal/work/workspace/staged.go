package workspace

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"muster/internal/core/text"
	"muster/internal/work/paths"
)

// A checkpoint takes the files as they are on disk. This file reads what only the index of the private
// repository can tell: which ignored and generated files an author has added.

// privateIndex is in the user's git folder if the worktree is a linked one, as the first version made them.
func (w *Worktree) privateIndex() string { return filepath.Join(gitDirOf(w.Dir), "index") }

// indexWasUsed says whether any git has written the private index since muster did.
func (w *Worktree) indexWasUsed() bool {
	return paths.Exists(w.privateIndex()) && fingerprint(w.privateIndex()) != fingerprint(w.index())
}

// privateExcludes returns the options that make git ls-files use the private repository's info/exclude.
func (w *Worktree) privateExcludes() []string {
	file := filepath.Join(w.privateDir(), "info", "exclude")
	if _, ok := readText(file); !ok {
		return nil
	}
	return []string{"--exclude-from=" + file}
}

// noticeGenerated names the tracked files whose edits a checkpoint would leave out.
func (w *Worktree) noticeGenerated(ctx context.Context) error {
	if len(w.state.Generated) == 0 {
		return nil
	}
	found, err := listFiles(ctx, w.git())
	if tracked := subtract(found.changed, subtract(found.changed, w.state.Generated)); len(tracked) > 0 {
		w.addNotice("set-up or a hook changed " + text.List(tracked, maxListed) + ", which stays out of the change unless an author edits it or runs `git add` on it")
	}
	return err
}

// claimGenerated counts as work the generated files that the author has given to `git add`.
func (w *Worktree) claimGenerated(ctx context.Context) {
	if len(w.state.Generated) == 0 {
		return
	}
	g := w.git().withIndexFile(w.privateIndex())
	added, broken := g.fields(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", w.state.Commit, "--")
	differ, err := g.fields(ctx, "ls-files", "-z", "--modified")
	if broken != nil || err != nil {
		return
	}
	for _, file := range subtract(added, slices.Concat(differ, subtract(added, w.state.Generated))) {
		delete(w.state.NotWork, file)
	}
}

// forcedFiles returns the ignored files that the author has added with `git add --force`, and taken out with `git rm --cached`.
func (w *Worktree) forcedFiles(ctx context.Context, parent string) (added, removed []string) {
	ignored := append([]string{"ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}, w.privateExcludes()...)
	theirs, broken := w.git().withIndexFile(w.privateIndex()).fields(ctx, ignored...)
	ours, err := w.git().fields(ctx, ignored...)
	if broken != nil || err != nil {
		return nil, nil
	}
	if removed = subtract(ours, theirs); len(removed) > 0 {
		// What an earlier try added is also missing after a `git reset`, and is not to be dropped for that.
		earlier, err := diffTrees(ctx, w.repo.git, cmp.Or(parent, w.state.Commit), w.state.Commit)
		removed = slices.DeleteFunc(removed, func(file string) bool {
			return err != nil || slices.ContainsFunc(earlier, func(e edit) bool { return e.path == file })
		})
	}
	return subtract(theirs, ours), removed
}
