package workspace

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/work/paths"
)

// What an author says through the private index, and the files alone cannot.

// privateIndex is in the user's git folder if the worktree is a linked one, as the first version made them.
func (w *Worktree) privateIndex() string { return filepath.Join(gitDirOf(w.Dir), "index") }

// indexWasUsed says whether any git has written the private index since muster did.
func (w *Worktree) indexWasUsed() bool {
	return paths.Exists(w.privateIndex()) && fingerprint(w.privateIndex()) != fingerprint(w.index())
}

// privateExcludes makes git ls-files heed the private info/exclude.
func (w *Worktree) privateExcludes() []string {
	file := filepath.Join(w.privateDir(), "info", "exclude")
	if _, ok := readText(file); !ok {
		return nil
	}
	return []string{"--exclude-from=" + file}
}

// tellDisowned names the tracked files whose edits a checkpoint would leave out.
func (w *Worktree) tellDisowned(ctx context.Context) error {
	if len(w.state.Disowned) == 0 {
		return nil
	}
	found, err := takeSurvey(ctx, w.git())
	if tracked := lacking(found.changed, lacking(found.changed, w.state.Disowned)); len(tracked) > 0 {
		w.tell("set-up or a hook changed " + text.List(tracked, maxListed) + ", which stays out of the change unless an author edits it or runs `git add` on it")
	}
	return err
}

// claim makes work of the disowned files that the author has added as they are.
func (w *Worktree) claim(ctx context.Context) {
	if len(w.state.Disowned) == 0 {
		return
	}
	g := w.git().using(w.privateIndex())
	added, broken := g.fields(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", w.state.Commit, "--")
	differ, err := g.fields(ctx, "ls-files", "-z", "--modified")
	if broken != nil || err != nil {
		return
	}
	for _, file := range lacking(added, slices.Concat(differ, lacking(added, w.state.Disowned))) {
		delete(w.state.Planted, file)
	}
}

// forced returns the ignored files that the author has added with `git add --force`, and taken out with `git rm --cached`.
func (w *Worktree) forced(ctx context.Context, parent string) (added, removed []string) {
	ignored := append([]string{"ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}, w.privateExcludes()...)
	theirs, broken := w.git().using(w.privateIndex()).fields(ctx, ignored...)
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

// lacking returns the files that are not among others.
func lacking(files, others []string) []string {
	excluded := setOf(others)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return excluded[file] })
}

// labelConflicts gives the markers that a merge in the worktree left, as by `git stash pop`,
// a commit for their label. That is how Change tells a merge's markers from an example.
func (w *Worktree) labelConflicts(ctx context.Context, changed []string) error {
	var merged []string
	entries, _ := w.git().using(w.privateIndex()).fields(ctx, "ls-files", "-z", "--unmerged", "--resolve-undo")
	for _, entry := range entries {
		_, file, _ := strings.Cut(entry, "\t")
		merged = append(merged, file)
	}
	// A rebase or a reset makes the index forget its conflicts. Then only files that show examples get the benefit of the doubt.
	if paths.Exists(filepath.Join(gitDirOf(w.Dir), "ORIG_HEAD")) {
		merged = append(merged, slices.DeleteFunc(slices.Clone(changed), func(file string) bool {
			return triage.IsProse(file) || triage.IsTest(file) || below(file, fixtureFolders)
		})...)
	}
	for _, file := range slices.Compact(merged) {
		name := filepath.Join(w.Dir, file)
		content, ok := readText(name)
		if !ok || !filepath.IsLocal(file) || blocker(w.Dir, file) != "" || !bytes.Contains(content, []byte("<<<<<<<")) && !bytes.Contains(content, []byte(">>>>>>>")) {
			continue
		}
		before, _, err := w.repo.ReadFile(ctx, w.state.Commit, file)
		if err != nil {
			return err
		}
		var labelled []byte
		for line := range bytes.Lines(content) {
			if label, ok := markerLabel(line); ok && !bytes.HasPrefix(label, []byte(w.state.Commit)) && !strings.Contains(before, string(line)) {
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
