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
	attributes, err := w.removeAllButTracked(ctx)
	if err != nil {
		return fileStatus{}, err
	}
	found, err := w.checkOutAndList(ctx, to)
	if err == nil && !slices.Equal(attributes, found.attributes) {
		err = errors.New("files that are the same may have to be written differently")
	}
	w.fresh = err == nil
	return found, err
}

// removeAllButTracked removes all but the index's files, and those too if their permissions have changed. Submodules go whole.
// Git's cleaning would overlook permissions, FIFOs, sockets and nested git folders. attributes are as in fileStatus.
func (w *Worktree) removeAllButTracked(ctx context.Context) (attributes []string, err error) {
	allowed, err := newFolderMode(w.slot)
	if err != nil {
		return nil, err
	}
	entries, err := w.git().fields(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	kinds := map[string]fs.FileMode{"100644": allowed &^ 0o111, "100755": allowed, "120000": fs.ModeSymlink, gitlink: fs.ModeIrregular}
	wanted := map[string]fs.FileMode{".": fs.ModeDir}
	for _, entry := range entries {
		about, plain := strings.CutPrefix(entry, "H ")
		if !plain {
			return nil, errors.New("the index has flags that hide edits")
		}
		_, file, _ := strings.Cut(about, "\t")
		if path.Base(file) == attributesFile {
			attributes = append(attributes, entry)
		}
		wanted[file] = kinds[about[:len(gitlink)]]
		for folder := path.Dir(file); wanted[folder] == 0; folder = path.Dir(folder) {
			wanted[folder] = fs.ModeDir
		}
	}
	return attributes, filepath.WalkDir(w.Dir, func(file string, entry fs.DirEntry, err error) error {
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
		case known && (want == info.Mode() || want == fs.ModeSymlink && want == info.Mode().Type()):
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
