package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/text"
	"muster/internal/work/paths"
)

// Keep says what a checkpoint holds, and where it goes.
type Keep struct {
	Parent string `json:"parent,omitempty"`
	// Ref is a private ref, or "" for none.
	Ref string `json:"ref,omitempty"`
	// Only and Except are globs. A file that they leave out stays as it was when the lease began.
	// What Only names is taken even if git ignores it.
	Only   []string `json:"only,omitempty"`
	Except []string `json:"except,omitempty"`
}

// BeginWork says that an author is about to edit the files. Should the lease end without a Checkpoint, as when muster is killed, they are saved as keep says.
func (w *Worktree) BeginWork(ctx context.Context, keep Keep) (err error) {
	if w.state.UntrackedBefore, err = w.scanUntracked(ctx); err != nil {
		return err
	}
	if len(keep.Only) == 0 {
		if err := w.noticeGenerated(ctx); err != nil {
			return err
		}
	}
	w.state.Unsaved = &keep
	return w.save()
}

// Checkpoint saves the files as an unsigned commit, which becomes the worktree's HEAD. That ends what
// BeginWork began, unless a person holds the worktree. Notices tells of work that the commit cannot hold.
// With a *SubmoduleError or an *UncommittedLinesError, the commit is still made and returned.
func (w *Worktree) Checkpoint(ctx context.Context, keep Keep) (string, error) {
	commit, unkept, err := w.checkpoint(ctx, keep)
	if err != nil {
		return "", fmt.Errorf("save the work in %s, where it stays: %w", w.Dir, err)
	}
	return commit, errors.Join(unkept...)
}

// Edited lists the files that differ from the worktree's commit, and that git does not ignore.
func (w *Worktree) Edited(ctx context.Context) ([]string, error) {
	found, err := listFiles(ctx, w.git())
	if err != nil {
		return nil, err
	}
	wanted, err := w.workFilter(ctx, Keep{})
	return slices.DeleteFunc(slices.Concat(found.changed, found.untracked), func(file string) bool { return !wanted(file) }), err
}

// EditedWhileHeld reports whether a held worktree has had a checkpoint or an edit since Hold gave it out.
func (w *Worktree) EditedWhileHeld(ctx context.Context) (bool, error) {
	edited, err := w.Edited(ctx)
	return len(edited) > 0 || w.state.Unsaved != nil && w.state.Commit != w.state.Unsaved.Parent, err
}

// saveUnfinished makes the checkpoint that BeginWork asked for, if none was made.
func (w *Worktree) saveUnfinished(ctx context.Context) error {
	if w.state.Unsaved == nil {
		return nil
	}
	if !paths.IsFolder(w.Dir) {
		w.state.Unsaved, w.state.Held = nil, ""
		return nil
	}
	if commit, err := w.Checkpoint(ctx, *w.state.Unsaved); commit == "" {
		return err
	}
	return nil
}

func (w *Worktree) checkpoint(ctx context.Context, keep Keep) (commit string, unkept []error, err error) {
	if keep.Ref != "" {
		if err := mustBePrivate(keep.Ref); err != nil {
			return "", nil, err
		}
	}
	work, err := w.findWork(ctx, keep)
	if err != nil {
		return "", nil, err
	}
	g := w.git()
	refused, err := stageSkippingRefused(ctx, g, work.files)
	if err := errors.Join(err, unstage(ctx, g, work.untracked)); err != nil {
		return "", nil, err
	}
	if files := slices.Sorted(maps.Keys(refused)); len(files) > 0 {
		w.addNotice(fmt.Sprintf("git refuses to add %s, so the change leaves it out: %s", text.List(files, maxListed), refused[files[0]]))
	}
	tree, err := g.line(ctx, "write-tree")
	if err != nil {
		return "", nil, err
	}
	if commit, err = w.repo.commitAsMuster(ctx, tree, "Checkpoint", keep.Parent); err != nil {
		return "", nil, err
	}
	if keep.Ref != "" {
		if err := w.repo.SetRef(ctx, keep.Ref, commit); err != nil {
			return "", nil, err
		}
	}
	beside := cmp.Or(keep.Ref, privateRefs+commit)
	if len(work.inside.paths) > 0 {
		inside, err := w.repo.savePatch(ctx, work.inside, beside+"-submodules")
		if err != nil {
			return "", nil, err
		}
		unkept = append(unkept, inside)
	}
	if len(work.mixed.Files) > 0 {
		if err := w.withhold(ctx, &work.mixed, commit, beside+"-private"); err != nil {
			return "", nil, err
		}
		unkept = append(unkept, &work.mixed)
	}
	if err := errors.Join(w.saveLeftOut(ctx, work.leftOut, commit, beside), w.saveSideWork(ctx, beside)); err != nil {
		return "", nil, err
	}
	if err := w.renewPrivate(ctx, commit); err != nil {
		return "", nil, err
	}
	for _, file := range work.files {
		delete(w.state.NotWork, file)
	}
	if w.state.Commit = commit; w.state.Held == "" {
		w.state.Unsaved, w.state.UntrackedBefore = nil, nil
	}
	return commit, unkept, w.save()
}

// work is what has been done in a worktree.
type work struct {
	// files go into the checkpoint as they are on disk, and untracked go out of it.
	files, untracked []string
	// leftOut were written, and cannot go in.
	leftOut []string
	inside  submoduleChanges
	mixed   UncommittedLinesError
}

func (w *Worktree) findWork(ctx context.Context, keep Keep) (done work, err error) {
	if err := cmp.Or(w.readyPrivate(ctx), w.repairIndex(ctx)); err != nil {
		return done, err
	}
	var written map[string]string
	if w.state.UntrackedBefore != nil && len(keep.Only) == 0 {
		if written, err = w.scanUntracked(ctx); err != nil {
			return done, err
		}
	}
	found, err := w.listWork(ctx, keep.Only)
	if err != nil {
		return done, err
	}
	var forced []string
	if len(keep.Only) == 0 && w.indexWasUsed() {
		forced, done.untracked = w.forcedFiles(ctx, keep.Parent)
		w.claimGenerated(ctx)
		if err := w.labelConflicts(ctx, slices.DeleteFunc(slices.Concat(found.changed, found.untracked), w.isNotWork)); err != nil {
			return done, err
		}
	}
	wanted, err := w.workFilter(ctx, keep)
	if err != nil {
		return done, err
	}
	if err := w.distrustSubmodules(found.submodules, func(gitDir string) error { return replaceConfig(gitDir, "") }); err != nil {
		return done, err
	}
	if done.inside, err = w.repo.submoduleEdits(ctx, w.Dir, "", found.submodules, wanted); err != nil {
		return done, err
	}
	unwanted := func(file string) bool { return !wanted(file) || slices.Contains(done.inside.paths, file) }
	done.untracked = slices.DeleteFunc(done.untracked, unwanted)
	var unreadable []string
	for _, file := range slices.DeleteFunc(slices.Concat(found.changed, found.untracked, found.nested, forced), unwanted) {
		if name := filepath.Join(w.Dir, file); paths.Reachable(w.Dir, file) && isUnreadable(name) && (!makeReadable(name) || isUnreadable(name)) {
			unreadable = append(unreadable, file)
		} else {
			done.files = append(done.files, file)
		}
	}
	if len(unreadable) > 0 {
		w.addNotice("git cannot read " + text.List(unreadable, maxListed) + " as a plain file, so the change leaves it out")
	}
	except := matcher(keep.Except)
	done.leftOut = slices.DeleteFunc(subtract(slices.Sorted(maps.Keys(written)), slices.Concat(done.files, unreadable)), func(file string) bool {
		taken := strings.HasSuffix(file, "/") && slices.ContainsFunc(done.files, func(other string) bool { return strings.HasPrefix(other, file) })
		return taken || written[file] == w.state.UntrackedBefore[file] || except(file) || w.isNotWork(file)
	})
	done.mixed, err = w.removeUsersEdits(ctx, done.files)
	done.files = subtract(done.files, done.mixed.Files)
	return done, err
}

// repairIndex undoes what a git that was killed may have done to muster's index.
func (w *Worktree) repairIndex(ctx context.Context) error {
	if err := os.RemoveAll(w.index() + ".lock"); err != nil || paths.Exists(w.index()) {
		return err
	}
	return w.git().run(ctx, "read-tree", w.state.Commit)
}

// listWork is listFiles, after turning the repositories that an agent made or cloned into plain folders,
// so that their files are kept. Those that .gitmodules declares stay, and are left in nested.
func (w *Worktree) listWork(ctx context.Context, named []string) (fileStatus, error) {
	for {
		found, err := listFiles(ctx, w.git(), append(w.privateExcludes(), includeIgnored(named)...)...)
		opened := false
		for folder := range found.folders {
			opened = paths.Reachable(w.Dir, folder) && makeReadable(filepath.Join(w.Dir, folder)) || opened
		}
		if opened {
			continue
		}
		// Git does not list a repository that has taken the place of a tracked file.
		repositories := slices.DeleteFunc(slices.Concat(found.nested, found.changed), func(file string) bool {
			return found.submodules[file] != "" || !paths.IsFolder(filepath.Join(w.Dir, file)) || !paths.Reachable(w.Dir, file) ||
				!paths.Exists(filepath.Join(w.Dir, file, ".git"))
		})
		if err != nil || len(repositories) == 0 {
			return found, err
		}
		declared, again := w.repo.declaredSubmodules(ctx, w.Dir), false
		for _, folder := range repositories {
			if _, ok := declared[folder]; ok {
				continue
			}
			if err := paths.RemoveAll(filepath.Join(w.Dir, folder, ".git")); err != nil {
				return found, err
			}
			again = true
		}
		if !again {
			return found, nil
		}
	}
}

// workFilter returns a test for the files that are an author's work, and that keep asks for.
func (w *Worktree) workFilter(ctx context.Context, keep Keep) (func(string) bool, error) {
	included, err := w.includedFiles(ctx)
	never := setOf(slices.Concat(included, w.state.OverlayAdded))
	only, except := matcher(keep.Only), matcher(keep.Except)
	return func(file string) bool {
		return (len(keep.Only) == 0 || only(file)) && !except(file) && !never[file] && !w.isNotWork(file)
	}, err
}
