package environ

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// separators end a path in a list or a command line, unless a longer one exists.
	separators  = ":;, \t\n\"'=?#)]}"
	longestName = 255
	mostLinks   = 40
)

// locator tells which paths lead into the checkout.
type locator struct {
	root     string
	rootInfo fs.FileInfo
	// home and musterHome are relative to root, or empty if they are outside it.
	home, musterHome string
	holdsHome        bool
	seen             map[string]step
}

// step is what lstat says of a path.
type step struct {
	exists, isRoot bool
	target         string
}

// mention is a part of a value that names a path in the checkout.
type mention struct {
	start, end int
	path       string // relative to the checkout
}

func newLocator(root, home, musterHome string) *locator {
	l := &locator{root: filepath.Clean(root), seen: map[string]step{}}
	l.rootInfo, _ = os.Stat(root)
	l.home, l.holdsHome = l.follow(home)
	l.musterHome, _ = l.follow(musterHome)
	return l
}

// find returns the paths in a value that move to a worktree.
func (l *locator) find(value string) (found []mention) {
	for start := 0; start < len(value); start++ {
		if value[start] != '/' || !startsPath(value[:start]) || strings.HasPrefix(value[start:], "//") {
			continue
		}
		end := start + existingPrefix(value[start:])
		if path, ok := l.moves(value[start:end]); ok {
			found = append(found, mention{start, end, path})
		}
		start = max(start, end-1)
	}
	return found
}

// startsPath reports whether a path may follow: after a separator, a scheme's slashes, or a flag such as -I.
func startsPath(before string) bool {
	before = before[max(len(before)-longestName, 0):]
	word := strings.TrimRight(before[strings.LastIndexAny(before, separators+"@([{")+1:], "/")
	return word == "" || word[0] == '-' && !strings.Contains(word, "/")
}

// existingPrefix returns the length of the longest path that s starts with, and that exists.
func existingPrefix(s string) (length int) {
	for end := 1; end <= len(s) && end <= length+longestName+1; end++ {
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

// moves returns where in the checkout a path leads, unless that is no part of the project.
func (l *locator) moves(path string) (string, bool) {
	path, ok := l.follow(path)
	if !ok || within(path, ".git") || l.musterHome != "" && within(path, l.musterHome) {
		return "", false
	}
	if inHome, err := filepath.Rel(l.home, path); l.holdsHome && err == nil && filepath.IsLocal(inHome) && inHome != "." &&
		inHome[0] == '.' && !l.below(path, "pyvenv.cfg") {
		return "", false
	}
	// A conda environment cannot move. What it imports from the checkout is redirected like any other's.
	return path, !l.below(path, "conda-meta")
}

// below reports whether a path of the checkout is, or is in, a subfolder that holds marker.
func (l *locator) below(path, marker string) bool {
	for ; path != "."; path = filepath.Dir(path) {
		if exists(filepath.Join(l.root, path, marker)) {
			return true
		}
	}
	return false
}

// follow resolves links until a path enters the checkout, and returns the rest.
// Links inside it are left to the worktree.
func (l *locator) follow(path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	here, rest := "/", path
	for links := 0; links < mostLinks; {
		var name string
		name, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		next := filepath.Join(here, name)
		s := l.look(next)
		switch inside := filepath.Clean("./" + rest); {
		case name == "" || !s.exists:
			return "", false
		case s.isRoot && filepath.IsLocal(inside):
			return inside, true
		case s.target == "":
			here = next
		case filepath.IsAbs(s.target):
			here = "/"
			fallthrough
		default:
			rest, links = s.target+"/"+rest, links+1
		}
	}
	return "", false
}

func (l *locator) look(path string) step {
	s, ok := l.seen[path]
	if ok {
		return s
	}
	if info, err := os.Lstat(path); err == nil {
		s = step{exists: true, isRoot: os.SameFile(info, l.rootInfo)}
		if info.Mode()&fs.ModeSymlink != 0 {
			s.target, _ = os.Readlink(path)
		}
	}
	l.seen[path] = s
	return s
}
