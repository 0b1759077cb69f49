package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/work/paths"
)

// maxListed is how many files a message names.
const maxListed = 20

// matcher matches paths against globs. A glob also matches a file with that very name,
// such as pages/[id].tsx, and all that is in a folder with that name.
func matcher(globs []string) func(string) bool {
	names := map[string]bool{}
	var patterns []string
	for _, glob := range globs {
		glob = path.Clean(glob)
		names[glob] = true
		if strings.ContainsAny(glob, `*?[{\`) {
			patterns = append(patterns, glob)
		}
	}
	return func(file string) bool {
		for name := file; name != "." && name != "/"; name = path.Dir(name) {
			if names[name] {
				return true
			}
		}
		return slices.ContainsFunc(patterns, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
	}
}

// Matching returns the files that match the globs.
func Matching(files, globs []string) []string {
	matches := matcher(globs)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !matches(file) })
}

// makeReadable gives the user the right to read a file or enter a folder, and says whether they lacked it.
func makeReadable(file string) bool {
	info, err := os.Lstat(file)
	if err != nil {
		return false
	}
	needed := fs.FileMode(0o400)
	if info.IsDir() {
		needed = 0o500
	}
	return info.Mode()&needed != needed && os.Chmod(file, info.Mode()|needed|0o200) == nil
}

// isUnreadable says whether git cannot take a file in: a FIFO, a socket, or one that it may not read.
func isUnreadable(file string) bool {
	info, err := os.Lstat(file)
	if err == nil && info.Mode().IsRegular() {
		var f *os.File
		if f, err = os.Open(file); err == nil {
			f.Close()
		}
	}
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	return info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
}

// readLine returns a one-line file's text, or "" if it cannot be read.
func readLine(file string) string {
	data, _ := os.ReadFile(file)
	return strings.TrimSuffix(string(data), "\n")
}

// fingerprint changes when a file's content or kind does.
func fingerprint(file string) string {
	info, err := os.Lstat(file)
	if err != nil || info.IsDir() {
		return "none"
	}
	sum := sha256.New()
	if target, err := os.Readlink(file); err == nil {
		io.WriteString(sum, target) //nolint:errcheck // A hash takes all it is given.
	} else if info.Mode().IsRegular() {
		if f, err := os.Open(file); err == nil {
			io.Copy(sum, f) //nolint:errcheck // A file that cannot be read counts as changed.
			f.Close()
		}
	}
	return fmt.Sprintf("%v %x", info.Mode(), sum.Sum(nil))
}

// copyFile replaces to with a copy of a file or link. It keeps the time, by which git
// tells the entries of an index that it must not trust.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// writeFiles writes files under dir, and the folders that they need.
func writeFiles(dir string, files map[string]string) error {
	var errs []error
	for name, content := range files {
		file := filepath.Join(dir, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o666))
	}
	return errors.Join(errs...)
}

// removeFile removes a file under root, and the folders that this leaves empty. It follows no link.
func removeFile(root, file string) error {
	if !paths.Reachable(root, file) || paths.IsFolder(filepath.Join(root, file)) {
		return nil
	}
	if err := os.Remove(filepath.Join(root, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		if os.Remove(filepath.Join(root, folder)) != nil {
			break
		}
	}
	return nil
}

// readText returns the content of a plain file of text that is not large.
func readText(file string) ([]byte, bool) {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxTextSize {
		return nil, false
	}
	content, err := os.ReadFile(file)
	return content, err == nil && bytes.IndexByte(content, 0) < 0
}

// subtract returns the files that are not among others.
func subtract(files, others []string) []string {
	excluded := setOf(others)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return excluded[file] })
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
