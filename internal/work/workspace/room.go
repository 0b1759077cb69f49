package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"muster/internal/work/paths"
)

// resetRoom makes a room that holds one commit hold another, and nothing else. Files that are the same
// in both are not written again, which saves a large project seconds. After an error, only a new checkout will do.
func (w *Worktree) resetRoom(ctx context.Context, from, to string) (fileStatus, error) {
	if from == "" {
		return fileStatus{}, errors.New("what the room holds is not known")
	}
	before, err := w.repo.List(ctx, from)
	if err != nil {
		return fileStatus{}, err
	}
	after, err := w.repo.List(ctx, to)
	if err != nil || !slices.Equal(before.attributes(), after.attributes()) {
		return fileStatus{}, cmp.Or(err, errors.New("files that are the same may have to be written differently"))
	}
	if err := w.removeAllBut(before); err != nil {
		return fileStatus{}, err
	}
	found, err := w.checkOutAndList(ctx, to)
	if err == nil && found.hidesEdits {
		err = errors.New("the index has flags that hide edits")
	}
	return found, err
}

// discard takes away what was left in a throw-away worktree. The commit's unedited files stay, which saves a large project the next checkout.
func (w *Worktree) discard(ctx context.Context) {
	w.beforeClear()
	_ = w.removeTmp() // The next lease takes another name if it must.
	files, err := w.repo.List(ctx, w.state.Commit)
	if cmp.Or(err, w.removeAllBut(files), w.linkNeighbours()) != nil {
		_ = paths.RemoveAll(w.surroundings()) // The next lease resets whatever is left.
	}
}

// removeAllBut removes all but a commit's files, and those too if their time or permissions show a change. Submodules go whole.
// Git's cleaning would overlook permissions, FIFOs, sockets and nested git folders.
func (w *Worktree) removeAllBut(kept Listing) error {
	allowed, err := newFolderMode(w.slot)
	index, noIndex := os.Stat(w.index())
	if err := cmp.Or(err, noIndex); err != nil {
		return err
	}
	kinds := map[string]fs.FileMode{"100644": allowed &^ 0o111, "100755": allowed, "120000": fs.ModeSymlink, gitlink: fs.ModeIrregular}
	wanted := map[string]fs.FileMode{".": fs.ModeDir}
	for _, file := range kept.Files {
		wanted[file] = kinds[kept.mode(file)]
		for folder := path.Dir(file); wanted[folder] == 0; folder = path.Dir(folder) {
			wanted[folder] = fs.ModeDir
		}
	}
	return filepath.WalkDir(w.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		switch want, known := wanted[cmp.Or(strings.TrimPrefix(file[len(w.Dir):], "/"), ".")]; {
		case known && want == fs.ModeDir && info.IsDir():
			if info.Mode().Perm() != allowed {
				return os.Chmod(file, allowed)
			}
			return nil
		case known && !info.ModTime().After(index.ModTime()) && (want == info.Mode() || want == fs.ModeSymlink && want == info.Mode().Type()):
			return nil
		case info.IsDir():
			return cmp.Or(paths.RemoveAll(file), fs.SkipDir)
		}
		return os.Remove(file)
	})
}

// seal changes when anything does in the room, its git repository, its index or its TMPDIR, since no program can set a file's ctime.
// A room in which checks have run holds more than its commit, so git cannot tell. It is "" if something cannot be read.
func (w *Worktree) seal() string {
	sum := sha256.New()
	for _, top := range []string{w.surroundings(), w.index(), w.Tmp} {
		err := filepath.WalkDir(top, func(file string, _ fs.DirEntry, err error) error {
			var stat unix.Stat_t
			err = cmp.Or(err, unix.Lstat(file, &stat))
			fmt.Fprintln(sum, file, stat.Ino, stat.Mode, stat.Size, stat.Ctim.Nano())
			return err
		})
		if err != nil {
			return ""
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// untouched reports whether a room is just as it was at SetStamp.
func (w *Worktree) untouched() bool { return w.state.Seal != "" && w.state.Seal == w.seal() }

// newFolderMode returns the permissions that a new folder in dir gets.
func newFolderMode(dir string) (fs.FileMode, error) {
	sample := filepath.Join(dir, "sample")
	if err := os.MkdirAll(sample, 0o777); err != nil {
		return 0, err
	}
	defer os.Remove(sample)
	info, err := os.Stat(sample)
	if err != nil {
		return 0, err
	}
	return info.Mode().Perm(), nil
}
