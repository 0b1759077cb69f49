package detect

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

const (
	maxFileSize = 1 << 20
	// repoRoot stands for the repository's absolute path, where a script asks for it.
	repoRoot = "/repository"
)

// repository reads and parses each file once. What cannot be read counts as absent.
type repository struct {
	fsys      fs.FS
	texts     map[string]string
	parsed    map[string]*data
	makefiles map[string]*makefile
	// unreadable holds the mistake in each file that may have named checks.
	unreadable map[string]string
	// files lists every file, each folder's together.
	files func() []string
}

// folder is a directory of a repository. Its dir is the path from the root.
type folder struct {
	*repository
	dir string
}

func openRepository(fsys fs.FS) folder {
	r := &repository{fsys: fsys, texts: map[string]string{}, parsed: map[string]*data{}, makefiles: map[string]*makefile{}, unreadable: map[string]string{}}
	r.files = sync.OnceValue(func() (files []string) {
		_ = fs.WalkDir(fsys, ".", func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil, entry.IsDir() && oneOf(entry.Name(), ".git node_modules .venv .tox"):
				return fs.SkipDir
			case !entry.IsDir():
				files = append(files, file)
			}
			return nil
		})
		slices.Sort(files)
		return files
	})
	return folder{r, "."}
}

// path returns the path from the root of a name as a command in f would write it.
func (f folder) path(name string) string {
	if rest, ok := strings.CutPrefix(name, repoRoot); ok {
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

// firstFile returns the first of the names that is a file, or "".
func (f folder) firstFile(names ...string) string {
	for _, name := range names {
		if mode, ok := f.mode(name); ok && mode.IsRegular() {
			return name
		}
	}
	return ""
}

func (f folder) has(names ...string) bool { return f.firstFile(names...) != "" }

// ancestors returns f and the folders around it, the nearest first.
func (f folder) ancestors() []folder {
	all := []folder{f}
	for f.dir != "." && fs.ValidPath(f.dir) {
		f = f.in("..")
		all = append(all, f)
	}
	return all
}

// nearest returns the first folder from f upward that has one of the files.
func (f folder) nearest(names ...string) (folder, bool) {
	for _, above := range f.ancestors() {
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
		source = text.Decode(content[:min(len(content), maxFileSize)])
		f.texts[file] = source
	}
	return source
}

// filesBelow returns the files under f, by their paths from f.
func (f folder) filesBelow() []string {
	all := f.files()
	if f.dir == "." {
		return all
	}
	from, _ := slices.BinarySearch(all, f.dir+"/")
	to, _ := slices.BinarySearch(all, f.dir+"0") // "0" is the character after "/".
	return lists.Map(all[from:to], func(file string) string { return file[len(f.dir)+1:] })
}

// glob returns the paths from f that match a pattern without "**".
func (f folder) glob(pattern string) []string {
	found, _ := fs.Glob(f.fsys, path.Join(text.EscapeGlob(f.dir), pattern)) // A broken pattern matches nothing.
	return lists.Map(found, func(file string) string { return relative(f.dir, file) })
}

// containsPath reports whether file is dir, or under it.
func containsPath(dir, file string) bool {
	return dir == "." || file == dir || strings.HasPrefix(file, dir+"/")
}

// relative returns the way from one folder of the repository to a path in it.
func relative(from, to string) string {
	way, _ := filepath.Rel(from, to) // It fails only for a path outside the repository.
	return way
}

// cd returns a command that runs another in f, from the repository's root.
func (f folder) cd(command string) string {
	switch {
	case f.dir == "." || command == "":
		return command
	case strings.HasPrefix(f.dir, "-"):
		return "cd " + quote("./"+f.dir) + " && " + command
	}
	return "cd " + quote(f.dir) + " && " + command
}

// ignores reports whether a .gitignore names a folder.
func (f folder) ignores(name string) bool {
	return slices.ContainsFunc(f.ancestors(), func(above folder) bool {
		for line := range strings.Lines(above.read(".gitignore")) {
			line = text.Regexp(`^\*\*/|/\**$`).ReplaceAllString(strings.TrimSpace(line), "")
			if line == name || line == "/"+relative(above.dir, f.path(name)) || line == path.Dir(name) && line != "." {
				return true
			}
		}
		return false
	})
}

// selfIgnore returns what to append to a set-up command so that git ignores a folder which it makes, unless git does already.
func (f folder) selfIgnore(name string) string {
	if f.ignores(name) {
		return ""
	}
	return " && echo '*' >" + name + "/.gitignore"
}
