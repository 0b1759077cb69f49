package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/work/paths"
)

// Switch makes the files those of commit. Ignored files stay, unless it is a room or a throw-away, and all else goes.
func (w *Worktree) Switch(ctx context.Context, commit string) error {
	if err := w.saveUnfinished(ctx); err != nil {
		return err
	}
	if err := w.reset(ctx, commit, false); err != nil {
		return fmt.Errorf("switch the worktree %s: %w", w.Dir, err)
	}
	return w.save()
}

// reset reuses the worktree if it can, and builds it anew if not.
func (w *Worktree) reset(ctx context.Context, commit string, newLease bool) (err error) {
	// A name such as HEAD would mean another commit inside the worktree.
	if !isID(commit) {
		if commit, err = w.repo.Resolve(ctx, commit); err != nil {
			return err
		}
	}
	if w.strict != nil {
		w.strict.Services.Stop()
	}
	from, built := w.state.Commit, w.state.Dir != "" && paths.IsFolder(w.Dir) && paths.Exists(w.index())
	w.state.Commit, w.state.OverlayAdded, w.state.OverlayEdited, w.state.UntrackedBefore = "", nil, nil, nil
	w.state.Generated, w.state.Uncommitted = nil, uncommittedInstructions{}
	clear(w.state.NotWork)
	if w.state.keepsNothing() {
		w.state.Stamp = ""
		w.beforeClear()
	}
	if err := cmp.Or(os.MkdirAll(w.slot, 0o700), os.RemoveAll(w.index()+".lock"), w.repo.unregisterWorktrees(ctx, w.slot)); err != nil {
		return err
	}
	if newLease || w.state.keepsNothing() {
		if err := w.renewTmp(); err != nil {
			return err
		}
	}
	if built {
		if err := w.save(); err != nil {
			return err
		}
		found, err := w.reuse(ctx, from, commit)
		if err == nil {
			err = w.completeCheckout(ctx, commit, found)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		// A commit that does not exist is no reason to throw away what set-up made.
		if _, err := w.repo.Resolve(ctx, commit); err != nil {
			return err
		}
	}
	return w.build(ctx, commit)
}

func (w *Worktree) build(ctx context.Context, commit string) error {
	if !w.state.keepsNothing() {
		w.beforeClear()
	}
	w.state.Dir, w.state.Stamp, w.state.Stamped, w.state.PostCheckoutDone = "", "", nil, false
	clear(w.state.NotWork)
	err := cmp.Or(w.save(), paths.RemoveAll(w.surroundings()), os.RemoveAll(w.index()), os.MkdirAll(w.Dir, 0o777))
	if err != nil {
		return err
	}
	found, err := w.checkOutAndList(ctx, commit)
	if err != nil {
		return err
	}
	return w.completeCheckout(ctx, commit, found)
}

// reuse takes the files from one commit, if that is known, to another.
func (w *Worktree) reuse(ctx context.Context, from, commit string) (fileStatus, error) {
	if w.state.keepsNothing() {
		return w.resetRoom(ctx, from, commit)
	}
	found, err := w.checkOutAndList(ctx, commit)
	if err != nil || found.onlyTracked() {
		return found, err
	}
	// Each round may uncover more: files that a .gitignore hid until it was removed.
	for range 5 {
		if cleaned, err := w.clean(ctx); err != nil || !cleaned {
			return found, err
		}
	}
	return fileStatus{}, errors.New("files are left that git does not clean away")
}

func (w *Worktree) checkOut(ctx context.Context, commit string) error {
	return w.git().run(ctx, "read-tree", "--reset", "-u", commit)
}

// checkOutAndList lists ignored files too, and a folder that is wholly untracked as one entry.
func (w *Worktree) checkOutAndList(ctx context.Context, commit string) (fileStatus, error) {
	if err := w.checkOut(ctx, commit); err != nil {
		return fileStatus{}, err
	}
	return compareWithIndex(ctx, w.git(), "--directory")
}

// clean removes what is neither tracked nor ignored, and says whether there was any.
func (w *Worktree) clean(ctx context.Context) (bool, error) {
	out, err := w.git().withConfig("core.quotePath=false").output(ctx, "clean", "-ffd")
	for line := range strings.Lines(out) {
		if slices.Contains(w.state.Stamped, strings.TrimRight(strings.TrimPrefix(line, "Removing "), "/\n")) {
			w.state.Stamp = ""
		}
	}
	return out != "", err
}

// completeCheckout adds what git's checkout lacks: submodules, neighbours, the files of .worktreeinclude, the private
// repository, and what the post-checkout hook makes. It also removes the nested repositories that `git clean` overlooks.
func (w *Worktree) completeCheckout(ctx context.Context, commit string, found fileStatus) error {
	for folder := range found.folders {
		if nested := filepath.Join(w.Dir, folder, ".git"); paths.Exists(nested) {
			if err := paths.RemoveAll(nested); err != nil {
				return err
			}
		}
	}
	// Some files differ as soon as they are checked out, as when line ends were committed against .gitattributes.
	for _, file := range found.changed {
		if found.submodules[file] == "" {
			w.state.NotWork[file] = fingerprint(filepath.Join(w.Dir, file))
		}
	}
	if err := w.distrustSubmodules(found.submodules, paths.RemoveAll); err != nil {
		return err
	}
	if err := errors.Join(w.linkNeighbours(), w.repo.fillSubmodules(ctx, w.Dir, w.repo.Root, found.submodules)); err != nil {
		return err
	}
	included, err := w.includedFiles(ctx)
	if err != nil {
		return err
	}
	for _, file := range included {
		if to := filepath.Join(w.Dir, file); !paths.Exists(to) && paths.Reachable(w.Dir, file) {
			if err := w.copyIn(filepath.Join(w.repo.Root, file), to); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("copy %s, which .worktreeinclude names: %w", file, err)
			}
		}
	}
	if err := w.renewPrivate(ctx, commit); err != nil {
		return err
	}
	if w.state.keepsNothing() || !w.state.PostCheckoutDone {
		if err := w.postCheckout(ctx, commit); err != nil {
			return err
		}
	}
	w.state.Dir, w.state.Commit = w.Dir, commit
	return nil
}
