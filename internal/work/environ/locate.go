package environ

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/work/paths"
)

const (
	// separators end a path in a list or a command line, unless a longer one exists.
	separators = ":;, \t\n\"'=?#)]}"
	maxName    = 255
	maxLinks   = 40
)

// locator tells which paths lead into the checkout.
type locator struct {
	root     string
	rootInfo fs.FileInfo
	// home and musterHome are relative to root, or empty if they are outside it.
	home, musterHome string
	holdsHome        bool
}

// mention is a part of a value that names a path in the checkout.
type mention struct {
	start, end int
	path       string // relative to the checkout
}

func newLocator(root, home, musterHome string) *locator {
	l := &locator{root: filepath.Clean(root)}
	l.rootInfo, _ = os.Stat(root)
	l.home, l.holdsHome = l.resolve(home)
	l.musterHome, _ = l.resolve(musterHome)
	return l
}

// find returns the paths in a variable's value that lead to the project's files.
func (l *locator) find(value string) (found []mention) {
	for start := 0; start < len(value); start++ {
		if value[start] != '/' || !startsPath(value[:start]) || strings.HasPrefix(value[start:], "//") {
			continue
		}
		end := start + existingPrefix(value[start:])
		if path, ok := l.projectPath(value[start:end]); ok {
			found = append(found, mention{start, end, path})
		}
		start = max(start, end-1)
	}
	return found
}

// startsPath reports whether a path may follow: after a separator, a scheme's slashes, or a flag such as -I.
func startsPath(before string) bool {
	before = before[max(len(before)-maxName, 0):]
	word := strings.TrimRight(before[strings.LastIndexAny(before, separators+"@([{")+1:], "/")
	return word == "" || word[0] == '-' && !strings.Contains(word, "/")
}

// existingPrefix returns the length of the longest path that s starts with, and that exists.
func existingPrefix(s string) (length int) {
	for end := 1; end <= len(s) && end <= length+maxName+1; end++ {
		if end < len(s) && s[end] != '/' && !strings.ContainsRune(separators, rune(s[end])) {
			continue
		}
		_, err := os.Lstat(s[:end])
		if err == nil {
			length = end
		} else if end < len(s) && s[end] == '/' {
			break
		}
	}
	return len(strings.TrimRight(s[:length], "/"))
}

// projectPath returns where in the checkout a path leads, unless that is no part of the project.
func (l *locator) projectPath(path string) (string, bool) {
	path, ok := l.resolve(path)
	if !ok || paths.Within(path, ".git") || l.musterHome != "" && paths.Within(path, l.musterHome) {
		return "", false
	}
	// Where the checkout holds the home folder, the dot folders there are the person's, not the project's.
	if inHome, err := filepath.Rel(l.home, path); l.holdsHome && err == nil && filepath.IsLocal(inHome) && inHome != "." &&
		inHome[0] == '.' && !l.hasMarkerAbove(path, "pyvenv.cfg") {
		return "", false
	}
	// A conda environment cannot be copied elsewhere. What it imports from the checkout is redirected like any other's.
	return path, !l.hasMarkerAbove(path, "conda-meta")
}

// hasMarkerAbove reports whether a path of the checkout is, or is in, a subfolder that holds marker.
func (l *locator) hasMarkerAbove(path, marker string) bool {
	for ; path != "."; path = filepath.Dir(path) {
		if exists(filepath.Join(l.root, path, marker)) {
			return true
		}
	}
	return false
}

// resolve resolves links until a path enters the checkout, and returns the rest.
// Links inside it are left to the worktree.
func (l *locator) resolve(path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	here, rest := "/", path
	for links := 0; links < maxLinks; {
		var name string
		name, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		next := filepath.Join(here, name)
		info, err := os.Lstat(next)
		switch inside := filepath.Clean("./" + rest); {
		case name == "" || err != nil:
			return "", false
		case os.SameFile(info, l.rootInfo) && filepath.IsLocal(inside):
			return inside, true
		case info.Mode()&fs.ModeSymlink == 0:
			here = next
		default:
			target, _ := os.Readlink(next)
			if rest, links = target+"/"+rest, links+1; filepath.IsAbs(target) {
				here = "/"
			}
		}
	}
	return "", false
}
