package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"muster/internal/work/paths"
)

// inFlux stands for the fingerprint of a file that muster is writing.
const inFlux = "in flux"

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

// Lend is Overlay for an author, and a commit that holds the user's uncommitted edits. A file that the work has
// changed since base stays as it is. Of any other, a checkpoint takes the author's edits and not the user's.
func (w *Worktree) Lend(ctx context.Context, commit, base string, globs []string) (undo func() error, err error) {
	edits, err := w.differences(ctx, commit, globs)
	if err != nil {
		return nil, err
	}
	private, err := diffTrees(ctx, w.repo.git, base, commit)
	if err != nil {
		return nil, err
	}
	w.state.Uncommitted = uncommitted{From: base, To: commit}
	for _, e := range private {
		w.state.Uncommitted.Files = append(w.state.Uncommitted.Files, e.path)
	}
	w.state.Uncommitted.Files = Matching(w.state.Uncommitted.Files, globs)
	if len(edits) > 0 {
		worked, err := w.differences(ctx, base, globs)
		if err != nil {
			return nil, err
		}
		edits = slices.DeleteFunc(edits, func(e edit) bool {
			return e.old != "" && slices.Contains(w.state.Unlent, e.path) || slices.ContainsFunc(worked, func(other edit) bool { return other.path == e.path })
		})
	}
	loans := map[string]lent{}
	for _, e := range edits {
		if committed, ok := readText(filepath.Join(w.Dir, e.path)); ok && e.old != "" {
			loans[e.path] = lent{Committed: committed}
		}
	}
	if undo, err = w.overlay(ctx, commit, globs, edits); err != nil || len(loans) == 0 {
		return undo, err
	}
	for file, loan := range loans {
		loan.Shown, _ = readText(filepath.Join(w.Dir, file))
		loans[file] = loan
	}
	w.state.Lent = loans
	return undo, w.save()
}

func (w *Worktree) differences(ctx context.Context, commit string, globs []string) ([]edit, error) {
	edits, err := diffTrees(ctx, w.repo.git, w.state.Commit, commit)
	wanted := matcher(globs)
	return slices.DeleteFunc(edits, func(e edit) bool { return !wanted(e.path) || e.old.isSubmodule() || e.new.isSubmodule() }), err
}

func (w *Worktree) overlay(ctx context.Context, commit string, globs []string, edits []edit) (undo func() error, err error) {
	if err := w.removeStrays(ctx, globs); err != nil {
		return nil, err
	}
	for _, e := range edits {
		if e.old == "" {
			w.state.Borrowed = append(w.state.Borrowed, e.path)
		}
	}
	if err := w.plant(ctx, commit, edits); err != nil {
		return nil, err
	}
	return func() error {
		var back []edit
		for _, e := range edits {
			if w.untouched(e.path) {
				back = append(back, edit{path: e.path, new: e.old})
			}
		}
		// A step that was interrupted is undone like any other.
		return w.plant(context.WithoutCancel(ctx), w.state.Commit, back)
	}, nil
}

// removeStrays removes the matching files that an earlier step left behind because they are ignored.
func (w *Worktree) removeStrays(ctx context.Context, globs []string) error {
	if w.fresh {
		return nil
	}
	included, err := w.repo.included(ctx)
	if err != nil {
		return err
	}
	strays, err := w.git().fields(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, evenIgnored(globs)...)...)
	if err != nil {
		return err
	}
	for _, file := range Matching(strays, globs) {
		if slices.Contains(w.state.Borrowed, file) {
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

// plant writes files so that, wherever muster is killed, none of them passes for an agent's work.
func (w *Worktree) plant(ctx context.Context, commit string, edits []edit) error {
	if len(edits) == 0 {
		return nil
	}
	var files []string
	for _, e := range edits {
		files, w.state.Planted[e.path] = append(files, e.path), inFlux
	}
	if err := w.save(); err != nil {
		return err
	}
	if err := place(ctx, w.repo.git.at(w.repo.gitDir, w.Dir), commit, edits); err != nil {
		return fmt.Errorf("put files in place in %s: %w", w.Dir, err)
	}
	w.state.Disowned = lacking(w.state.Disowned, files)
	return w.markPlanted(files)
}

// Disown says that the files, as they are now, are nobody's work, as when set-up made them.
// A checkpoint, or a salvage, takes one only if it is edited later, or given to `git add`.
func (w *Worktree) Disown(files []string) error {
	w.state.Disowned = append(w.state.Disowned, files...)
	return w.markPlanted(files)
}

func (w *Worktree) markPlanted(files []string) error {
	for _, file := range files {
		w.state.Planted[file] = fingerprint(filepath.Join(w.Dir, file))
	}
	return w.save()
}

// untouched says whether a file is still as muster planted it.
func (w *Worktree) untouched(file string) bool {
	planted, ok := w.state.Planted[file]
	return ok && (planted == inFlux || planted == fingerprint(filepath.Join(w.Dir, file)))
}
