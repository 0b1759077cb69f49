package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/work/paths"
)

// beingWritten stands for the fingerprint of a file that muster is writing.
const beingWritten = "in flux"

// Overlay makes the files that match the globs as commit has them, and removes those that it lacks.
// No checkpoint takes that for work, and none holds a file that it added. undo restores each file
// that has not been edited since. Call it before any edits, which it would overwrite.
func (w *Worktree) Overlay(ctx context.Context, commit string, globs []string) (undo func() error, err error) {
	edits, err := w.differences(ctx, commit, globs)
	if err != nil {
		return nil, err
	}
	return w.overlay(ctx, commit, globs, edits)
}

// OverlayForAuthor is Overlay for an author, with a commit that holds the user's uncommitted edits. A file that the work has
// changed since base stays as it is. Of any other, a checkpoint takes the author's edits and not the user's.
func (w *Worktree) OverlayForAuthor(ctx context.Context, commit, base string, globs []string) (undo func() error, err error) {
	edits, err := w.differences(ctx, commit, globs)
	if err != nil {
		return nil, err
	}
	uncommitted, err := diffTrees(ctx, w.repo.git, base, commit)
	if err != nil {
		return nil, err
	}
	w.state.Uncommitted = uncommittedInstructions{From: base, To: commit}
	w.state.Uncommitted.Files = lists.Map(uncommitted, func(e edit) string { return e.path })
	w.state.Uncommitted.Files = Matching(w.state.Uncommitted.Files, globs)
	if len(edits) > 0 {
		worked, err := w.differences(ctx, base, globs)
		if err != nil {
			return nil, err
		}
		edits = slices.DeleteFunc(edits, func(e edit) bool {
			return e.old != "" && slices.Contains(w.state.NotOverlaid, e.path) || slices.ContainsFunc(worked, func(other edit) bool { return other.path == e.path })
		})
	}
	overlaid := map[string]overlaidFile{}
	for _, e := range edits {
		if committed, ok := readText(filepath.Join(w.Dir, e.path)); ok && e.old != "" {
			overlaid[e.path] = overlaidFile{Committed: committed}
		}
	}
	if undo, err = w.overlay(ctx, commit, globs, edits); err != nil || len(overlaid) == 0 {
		return undo, err
	}
	for file, versions := range overlaid {
		versions.Shown, _ = readText(filepath.Join(w.Dir, file))
		overlaid[file] = versions
	}
	w.state.OverlayEdited = overlaid
	return undo, w.save()
}

func (w *Worktree) differences(ctx context.Context, commit string, globs []string) ([]edit, error) {
	edits, err := diffTrees(ctx, w.repo.git, w.state.Commit, commit)
	wanted := matcher(globs)
	return slices.DeleteFunc(edits, func(e edit) bool { return !wanted(e.path) || e.old.isSubmodule() || e.new.isSubmodule() }), err
}

func (w *Worktree) overlay(ctx context.Context, commit string, globs []string, edits []edit) (undo func() error, err error) {
	if err := w.removeLeftovers(ctx, globs); err != nil {
		return nil, err
	}
	for _, e := range edits {
		if e.old == "" {
			w.state.OverlayAdded = append(w.state.OverlayAdded, e.path)
		}
	}
	if err := w.writeOverlay(ctx, commit, edits); err != nil {
		return nil, err
	}
	return func() error {
		var back []edit
		for _, e := range edits {
			if w.isNotWork(e.path) {
				back = append(back, edit{path: e.path, new: e.old})
			}
		}
		// The overlay must be undone even if the step was interrupted.
		return w.writeOverlay(context.WithoutCancel(ctx), w.state.Commit, back)
	}, nil
}

// removeLeftovers removes the matching files that git ignores, whether an earlier step left them or set-up wrote them.
func (w *Worktree) removeLeftovers(ctx context.Context, globs []string) error {
	included, err := w.includedFiles(ctx)
	if err != nil {
		return err
	}
	leftovers, err := w.git().fields(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, includeIgnored(globs)...)...)
	if err != nil {
		return err
	}
	for _, file := range Matching(leftovers, globs) {
		if slices.Contains(w.state.OverlayAdded, file) {
			continue
		}
		if original := filepath.Join(w.repo.Root, file); slices.Contains(included, file) && paths.Exists(original) {
			err = w.copyIn(original, filepath.Join(w.Dir, file))
		} else {
			err = removeFile(w.Dir, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeOverlay writes files so that, whenever muster is killed, none of them is taken for an author's work.
func (w *Worktree) writeOverlay(ctx context.Context, commit string, edits []edit) error {
	if len(edits) == 0 {
		return nil
	}
	var files []string
	for _, e := range edits {
		files, w.state.NotWork[e.path] = append(files, e.path), beingWritten
	}
	if err := w.save(); err != nil {
		return err
	}
	if err := checkOutFiles(ctx, w.repo.git.at(w.repo.gitDir, w.Dir), commit, edits); err != nil {
		return fmt.Errorf("put files in place in %s: %w", w.Dir, err)
	}
	w.state.Generated = subtract(w.state.Generated, files)
	return w.markNotWork(files)
}

// MarkGenerated says that set-up or a hook wrote the files. A checkpoint takes one only if it is edited later, or given to `git add`.
func (w *Worktree) MarkGenerated(files []string) error {
	w.state.Generated = append(w.state.Generated, files...)
	return w.markNotWork(files)
}

func (w *Worktree) markNotWork(files []string) error {
	for _, file := range files {
		w.state.NotWork[file] = fingerprint(filepath.Join(w.Dir, file))
	}
	return w.save()
}

// isNotWork says whether a file is still as muster, set-up or a hook wrote it.
func (w *Worktree) isNotWork(file string) bool {
	was, ok := w.state.NotWork[file]
	return ok && (was == beingWritten || was == fingerprint(filepath.Join(w.Dir, file)))
}
