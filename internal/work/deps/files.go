package deps

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/work/paths"

	"golang.org/x/sys/unix"
)

const permissions = 0o7777

// outermost cleans paths of a worktree, and leaves out those inside another. It refuses any that leads outside or into .git.
func outermost(roots []string) (outer []string, err error) {
	all := map[string]bool{}
	for _, path := range roots {
		path = filepath.Clean(path)
		if !filepath.IsLocal(path) || path == "." || paths.Within(path, ".git") {
			return nil, fmt.Errorf("%q is not a path among a worktree's files", path)
		}
		all[path] = true
	}
	for path := range all {
		parent := filepath.Dir(path)
		for parent != "." && !all[parent] {
			parent = filepath.Dir(parent)
		}
		if parent == "." {
			outer = append(outer, path)
		}
	}
	slices.Sort(outer)
	return outer, nil
}

// makeParents is os.MkdirAll for the folders above path in dir, but refuses to go through a link.
func makeParents(dir, path string) error {
	if other := paths.NonFolderParent(dir, path); other != "" {
		return fmt.Errorf("%s is not a folder, so it cannot hold %s", other, path)
	}
	return os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o777)
}

func lstat(path string) (stat unix.Stat_t, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Lstat(path, &stat)
	}
	return stat, pathError("lstat", path, err)
}

func readNames(folder string) ([]string, error) {
	file, err := open(folder)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found, err := file.Readdirnames(-1)
	slices.Sort(found)
	return found, err
}

// open neither follows a link nor waits for a FIFO that has taken a file's place.
func open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

// create makes a new file, and has fill write it.
func create(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

func setAttributes(path string, want *node) error {
	if !want.is(unix.S_IFLNK) {
		if err := unix.Chmod(path, want.Mode&permissions); err != nil {
			return pathError("chmod", path, err)
		}
	}
	mtime := unix.NsecToTimespec(want.Mtime)
	return pathError("set the time of", path, unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{mtime, mtime}, unix.AT_SYMLINK_NOFOLLOW))
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// makeWritable lets a folder's owner change it. An error shows when that change fails.
func makeWritable(path string) {
	if info, err := os.Lstat(path); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(path, info.Mode()|0o700)
	}
}

// writeGob makes a new file. It uses gob, which unlike JSON is quick and keeps file names that are not UTF-8.
func writeGob[T any](path string, value T) error {
	return create(path, func(file io.Writer) error { return gob.NewEncoder(file).Encode(value) })
}

func readGob[T any](path string) (T, error) {
	var value, none T
	file, err := os.Open(path)
	if err != nil {
		return none, err
	}
	defer file.Close()
	if err := gob.NewDecoder(file).Decode(&value); err != nil {
		return none, err
	}
	return value, nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
