package detect

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/core/text"
)

const (
	largestFile = 1 << 20
	// top stands for the repository's absolute path, where a script asks for it.
	top = "/repository"
)

// repository reads and parses each file once. What cannot be read counts as absent.
type repository struct {
	fsys      fs.FS
	texts     map[string]string
	parsed    map[string]*data
	makefiles map[string]*makefile
	// files lists every file, each folder's together.
	files func() []string
	// packages lists the folders with a package.json.
	packages func() []string
}

// folder is a place in a repository.
type folder struct {
	*repository
	dir string
}

func open(fsys fs.FS) folder {
	r := &repository{fsys: fsys, texts: map[string]string{}, parsed: map[string]*data{}, makefiles: map[string]*makefile{}}
	r.files = sync.OnceValue(func() (files []string) {
		_ = fs.WalkDir(fsys, ".", func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil, entry.IsDir() && among(entry.Name(), ".git node_modules .venv .tox"):
				return fs.SkipDir
			case !entry.IsDir():
				files = append(files, file)
			}
			return nil
		})
		slices.Sort(files)
		return files
	})
	r.packages = sync.OnceValue(func() (dirs []string) {
		for _, file := range r.files() {
			if path.Base(file) == "package.json" {
				dirs = append(dirs, path.Dir(file))
			}
		}
		return dirs
	})
	return folder{r, "."}
}

// path returns the path from the root of a name as a command in f would write it.
func (f folder) path(name string) string {
	if rest, ok := strings.CutPrefix(name, top); ok {
		return path.Join(".", rest)
	}
	if path.IsAbs(name) {
		return name
	}
	return path.Join(f.dir, name)
}

func (f folder) in(name string) folder { return folder{f.repository, f.path(name)} }

func (f folder) mode(name string) (fs.FileMode, bool) {
	if name == "" || !fs.ValidPath(f.path(name)) {
		return 0, false
	}
	info, err := fs.Stat(f.fsys, f.path(name))
	if err != nil {
		return 0, false
	}
	return info.Mode(), true
}

func (f folder) exists(name string) bool {
	_, ok := f.mode(name)
	return ok
}

func (f folder) isDir(name string) bool {
	mode, _ := f.mode(name)
	return mode.IsDir()
}

// first returns the first of the names that is a file, or "".
func (f folder) first(names ...string) string {
	for _, name := range names {
		if mode, ok := f.mode(name); ok && mode.IsRegular() {
			return name
		}
	}
	return ""
}

func (f folder) has(names ...string) bool { return f.first(names...) != "" }

// upward returns f and the folders around it, the nearest first.
func (f folder) upward() []folder {
	all := []folder{f}
	for f.dir != "." && fs.ValidPath(f.dir) {
		f = f.in("..")
		all = append(all, f)
	}
	return all
}

// nearest returns the first folder from f upward that has one of the files.
func (f folder) nearest(names ...string) (folder, bool) {
	for _, above := range f.upward() {
		if above.has(names...) {
			return above, true
		}
	}
	return f, false
}

func (f folder) read(name string) string {
	file := f.path(name)
	source, ok := f.texts[file]
	if !ok && f.has(name) {
		content, _ := fs.ReadFile(f.fsys, file)
		source = text.Decode(content[:min(len(content), largestFile)])
		f.texts[file] = source
	}
	return source
}

// below returns the files under f, by their paths from f.
func (f folder) below() []string {
	all := f.files()
	if f.dir == "." {
		return all
	}
	from, _ := slices.BinarySearch(all, f.dir+"/")
	to, _ := slices.BinarySearch(all, f.dir+"0") // "0" is the character after "/".
	files := make([]string, 0, to-from)
	for _, file := range all[from:to] {
		files = append(files, file[len(f.dir)+1:])
	}
	return files
}

// glob returns the paths from f that match a pattern without "**".
func (f folder) glob(pattern string) []string {
	found, _ := fs.Glob(f.fsys, path.Join(escapeGlob(f.dir), pattern)) // A broken pattern matches nothing.
	for i := range found {
		found[i] = relative(f.dir, found[i])
	}
	return found
}

// within reports whether file is dir, or under it.
func within(dir, file string) bool {
	return dir == "." || file == dir || strings.HasPrefix(file, dir+"/")
}

// relative returns the way from one folder of the repository to a path in it.
func relative(from, to string) string {
	up := "."
	for ; !within(from, to) && from != "/"; from = path.Dir(from) {
		up += "/.."
	}
	if from != "." {
		to = strings.TrimPrefix(to, from)
	}
	return path.Join(up, to)
}

func escapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`).Replace(name)
}

// among reports whether word is in a list divided by spaces.
func among(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

// add appends the items that list lacks.
func add(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

var compiled sync.Map

// re compiles one of this package's own patterns on first use.
func re(pattern string) *regexp.Regexp {
	r, ok := compiled.Load(pattern)
	if !ok {
		r, _ = compiled.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return r.(*regexp.Regexp)
}

func match(pattern, s string) bool { return re(pattern).MatchString(s) }

// captures returns the first group of each match.
func captures(pattern, s string) (all []string) {
	for _, found := range re(pattern).FindAllStringSubmatch(s, -1) {
		all = append(all, found[1])
	}
	return all
}
