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
	// Only and Except are globs. What they leave out stays as it was when the lease began.
	// What Only names is taken even if git ignores it.
	Only   []string `json:"only,omitempty"`
	Except []string `json:"except,omitempty"`
}

// Entrust says that someone is about to work here. Should the lease end without a Checkpoint, the files are saved as keep says.
func (w *Worktree) Entrust(ctx context.Context, keep Keep) (err error) {
	if w.state.Written, err = w.written(ctx); err != nil {
		return err
	}
	if len(keep.Only) == 0 {
		if err := w.tellDisowned(ctx); err != nil {
			return err
		}
	}
	w.state.Salvage = &keep
	return w.save()
}

// Checkpoint saves the files as an unsigned commit, which becomes the worktree's HEAD. That ends the
// need for salvage, unless a person holds the worktree. Notices tells of work that it cannot hold.
// Beside a *SubmoduleError or a *PrivateLinesError, the commit is made and returned.
func (w *Worktree) Checkpoint(ctx context.Context, keep Keep) (string, error) {
	commit, unkept, err := w.checkpoint(ctx, keep)
	if err != nil {
		return "", fmt.Errorf("save the work in %s, where it stays: %w", w.Dir, err)
	}
	return commit, errors.Join(unkept...)
}

// Edited lists the files that differ from the worktree's commit, and that git does not ignore.
func (w *Worktree) Edited(ctx context.Context) ([]string, error) {
	found, err := takeSurvey(ctx, w.git())
	if err != nil {
		return nil, err
	}
	wanted, err := w.wanted(ctx, Keep{})
	return slices.DeleteFunc(slices.Concat(found.changed, found.untracked), func(file string) bool { return !wanted(file) }), err
}

// EditedWhileHeld reports whether a held worktree has had a checkpoint or an edit since Hold gave it out.
func (w *Worktree) EditedWhileHeld(ctx context.Context) (bool, error) {
	edited, err := w.Edited(ctx)
	return len(edited) > 0 || w.state.Salvage != nil && w.state.Commit != w.state.Salvage.Parent, err
}

func (w *Worktree) salvage(ctx context.Context) error {
	if w.state.Salvage == nil {
		return nil
	}
	if !paths.IsFolder(w.Dir) {
		w.state.Salvage, w.state.Held = nil, ""
		return nil
	}
	if commit, err := w.Checkpoint(ctx, *w.state.Salvage); commit == "" {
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
	refused, err := stageMost(ctx, g, work.files)
	if err := errors.Join(err, unstage(ctx, g, work.untracked)); err != nil {
		return "", nil, err
	}
	if files := slices.Sorted(maps.Keys(refused)); len(files) > 0 {
		w.tell(fmt.Sprintf("git refuses to add %s, so the change leaves it out: %s", text.List(files, maxListed), refused[files[0]]))
	}
	tree, err := g.line(ctx, "write-tree")
	if err != nil {
		return "", nil, err
	}
	if commit, err = w.repo.checkpoint(ctx, tree, "Checkpoint", keep.Parent); err != nil {
		return "", nil, err
	}
	if keep.Ref != "" {
		if err := w.repo.SetRef(ctx, keep.Ref, commit); err != nil {
			return "", nil, err
		}
	}
	beside := cmp.Or(keep.Ref, private+commit)
	if len(work.inside.paths) > 0 {
		inside, err := w.repo.keepPatch(ctx, work.inside, beside+"-submodules")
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
	if err := errors.Join(w.keepLeftOut(ctx, work.leftOut, commit, beside), w.keepShelved(ctx, beside)); err != nil {
		return "", nil, err
	}
	if err := w.renewPrivate(ctx, commit); err != nil {
		return "", nil, err
	}
	for _, file := range work.files {
		delete(w.state.Planted, file)
	}
	if w.state.Commit, w.fresh = commit, false; w.state.Held == "" {
		w.state.Salvage, w.state.Written = nil, nil
	}
	return commit, unkept, w.save()
}

// work is what has been done in a worktree.
type work struct {
	// files go into the checkpoint as they are on disk, and untracked go out of it.
	files, untracked []string
	// leftOut were written, and cannot go in.
	leftOut []string
	inside  innerEdits
	mixed   PrivateLinesError
}

func (w *Worktree) findWork(ctx context.Context, keep Keep) (done work, err error) {
	if err := cmp.Or(w.pointAtCheckout(), w.mendIndex(ctx)); err != nil {
		return done, err
	}
	var written map[string]string
	if w.state.Written != nil && len(keep.Only) == 0 {
		if written, err = w.written(ctx); err != nil {
			return done, err
		}
	}
	found, err := w.surveyWork(ctx, w.git(), keep.Only)
	if err != nil {
		return done, err
	}
	var forced []string
	if len(keep.Only) == 0 && w.indexWasUsed() {
		forced, done.untracked = w.forced(ctx, keep.Parent)
		w.claim(ctx)
		if err := w.labelConflicts(ctx, slices.DeleteFunc(slices.Concat(found.changed, found.untracked), w.untouched)); err != nil {
			return done, err
		}
	}
	wanted, err := w.wanted(ctx, keep)
	if err != nil {
		return done, err
	}
	if done.inside, err = w.repo.submoduleEdits(ctx, w.Dir, "", found.submodules, wanted); err != nil {
		return done, err
	}
	unwanted := func(file string) bool { return !wanted(file) || slices.Contains(done.inside.paths, file) }
	done.untracked = slices.DeleteFunc(done.untracked, unwanted)
	var odd []string
	for _, file := range slices.DeleteFunc(slices.Concat(found.changed, found.untracked, found.nested, forced), unwanted) {
		if name := filepath.Join(w.Dir, file); blocker(w.Dir, file) == "" && isOdd(name) && (!openUp(name) || isOdd(name)) {
			odd = append(odd, file)
		} else {
			done.files = append(done.files, file)
		}
	}
	if len(odd) > 0 {
		w.tell("git cannot read " + text.List(odd, maxListed) + " as a plain file, so the change leaves it out")
	}
	except := matcher(keep.Except)
	done.leftOut = slices.DeleteFunc(lacking(slices.Sorted(maps.Keys(written)), slices.Concat(done.files, odd)), func(file string) bool {
		taken := strings.HasSuffix(file, "/") && slices.ContainsFunc(done.files, func(other string) bool { return strings.HasPrefix(other, file) })
		return taken || written[file] == w.state.Written[file] || except(file) || w.untouched(file)
	})
	done.mixed, err = w.takeBack(ctx, done.files)
	done.files = lacking(done.files, done.mixed.Files)
	return done, err
}

// mendIndex undoes what a git that was killed may have done to muster's index.
func (w *Worktree) mendIndex(ctx context.Context) error {
	if err := os.RemoveAll(w.index() + ".lock"); err != nil || paths.Exists(w.index()) {
		return err
	}
	return w.git().run(ctx, "read-tree", w.state.Commit)
}

// surveyWork turns the repositories that an agent made or cloned into plain folders, so that
// their files are kept. Those that .gitmodules declares stay, and are left in nested.
func (w *Worktree) surveyWork(ctx context.Context, g git, named []string) (survey, error) {
	for {
		found, err := takeSurvey(ctx, g, append(w.privateExcludes(), evenIgnored(named)...)...)
		opened := false
		for folder := range found.folders {
			opened = blocker(w.Dir, folder) == "" && openUp(filepath.Join(w.Dir, folder)) || opened
		}
		if opened {
			continue
		}
		// Git does not list a repository that has taken the place of a tracked file.
		repositories := slices.DeleteFunc(slices.Concat(found.nested, found.changed), func(file string) bool {
			return found.submodules[file] != "" || !paths.IsFolder(filepath.Join(w.Dir, file)) || blocker(w.Dir, file) != "" ||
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
			if err := removeAll(filepath.Join(w.Dir, folder, ".git")); err != nil {
				return found, err
			}
			again = true
		}
		if !again {
			return found, nil
		}
	}
}

// wanted tells the files that are the agent's work, and that keep asks for.
func (w *Worktree) wanted(ctx context.Context, keep Keep) (func(string) bool, error) {
	included, err := w.repo.included(ctx)
	never := setOf(slices.Concat(included, w.state.Borrowed))
	only, except := matcher(keep.Only), matcher(keep.Except)
	return func(file string) bool {
		return (len(keep.Only) == 0 || only(file)) && !except(file) && !never[file] && !w.untouched(file)
	}, err
}
