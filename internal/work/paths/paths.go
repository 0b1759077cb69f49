// Package paths answers small questions about paths on this machine, and removes stubborn ones.
package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Within reports whether path is folder or lies below it. Both must be clean.
func Within(path, folder string) bool { return path == folder || Below(path, folder) }

// Below reports whether path lies below folder, and is not folder itself. Both must be clean.
func Below(path, folder string) bool { return strings.HasPrefix(path, folder+"/") }

// Exists reports whether anything is at path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsFolder reports whether path is a folder, and not a link to one.
func IsFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// Real makes path absolute, and resolves the links in as much of it as exists.
func Real(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(Real(filepath.Dir(path)), filepath.Base(path))
}

// IsProgram reports whether path leads to a file that may be executed.
func IsProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// NonFolderParent returns the file or link under root that stands where path needs a folder, or "". path is relative to root.
func NonFolderParent(root, path string) string {
	for i, c := range []byte(path) {
		if c != '/' {
			continue
		}
		if info, err := os.Lstat(filepath.Join(root, path[:i])); err == nil && !info.IsDir() {
			return path[:i]
		}
	}
	return ""
}

// Reachable reports whether no link or file stands in the way from root to path.
func Reachable(root, path string) bool { return NonFolderParent(root, path) == "" }

// RemoveAll is os.RemoveAll, but also removes read-only folders, such as Go's module cache has.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(inner string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(inner, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Replace writes a private file whole or not at all, however many processes do so at once.
func Replace(file string, data []byte) error { return replace(file, data, false) }

// ReplaceDurably is Replace for a file that must outlast a power cut.
func ReplaceDurably(file string, data []byte) error {
	if err := replace(file, data, true); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(file))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func replace(file string, data []byte, sync bool) error {
	draft, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".*.new")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if _, err = draft.Write(data); err == nil && sync {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}
