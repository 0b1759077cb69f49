package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Untracked lists what the worktree holds beside its commit, ignored or not. A folder that is wholly untracked stands for its files.
func (w *Worktree) Untracked(ctx context.Context) ([]string, error) {
	files, err := w.git().fields(ctx, "ls-files", "-z", "--others", "--directory")
	for i, path := range files {
		files[i] = strings.TrimSuffix(path, "/")
	}
	return files, err
}

// Restore undoes what a command did to the commit's own files. The files that it added stay.
func (w *Worktree) Restore(ctx context.Context) error {
	found, err := takeSurvey(ctx, w.git())
	edited := slices.DeleteFunc(found.changed, func(file string) bool { return w.untouched(file) || found.submodules[file] != "" })
	if err != nil || len(edited) == 0 {
		return err
	}
	return w.git().givenPaths(edited).run(ctx, "checkout-index", "--force", "-u", "-z", "--stdin")
}

// emptyRoom makes a room that holds one commit hold another, and nothing else. Files that are
// the same in both keep their times. It says why not, if only a new checkout will do.
func (w *Worktree) emptyRoom(ctx context.Context, from, to string) error {
	if from == "" {
		return errors.New("what the room holds is not known")
	}
	edits, err := diffTrees(ctx, w.repo.git, from, to)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(edits, func(e edit) bool { return path.Base(e.path) == ".gitattributes" }) {
		return errors.New("files that are the same may have to be written differently")
	}
	if err := w.sweep(ctx); err != nil {
		return err
	}
	return w.checkOut(ctx, to)
}

// sweep removes all but the index's files, and those too if their permissions have changed. Submodules go whole.
// Git's cleaning would overlook permissions, FIFOs, sockets and nested git folders.
func (w *Worktree) sweep(ctx context.Context) error {
	allowed, err := newFolderMode(w.slot)
	if err != nil {
		return err
	}
	entries, err := w.git().fields(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	kinds := map[string]fs.FileMode{"100644": allowed &^ 0o111, "100755": allowed, "120000": fs.ModeSymlink, gitlink: fs.ModeIrregular}
	wanted := map[string]fs.FileMode{".": fs.ModeDir}
	for _, entry := range entries {
		_, file, _ := strings.Cut(entry, "\t")
		wanted[file] = kinds[entry[:len(gitlink)]]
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
		case known && (want == info.Mode() || want == fs.ModeSymlink && want == info.Mode().Type()):
			return nil
		case info.IsDir():
			return cmp.Or(removeAll(file), fs.SkipDir)
		}
		return os.Remove(file)
	})
}

// newFolderMode returns the permissions that a new folder in dir gets.
func newFolderMode(dir string) (fs.FileMode, error) {
	probe := filepath.Join(dir, "probe")
	if err := os.MkdirAll(probe, 0o777); err != nil {
		return 0, err
	}
	defer os.Remove(probe)
	info, err := os.Stat(probe)
	if err != nil {
		return 0, err
	}
	return info.Mode().Perm(), nil
}
