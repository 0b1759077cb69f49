package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"muster/internal/text"
)

const largestFile = 4 << 20

// folder is one place that may hold a project. What cannot be read counts as absent.
type folder struct {
	fsys fs.FS
	dir  string
}

func (f folder) parent() folder { return folder{f.fsys, path.Dir(f.dir)} }

func (f folder) stat(name string) (fs.FileInfo, error) {
	return fs.Stat(f.fsys, path.Join(f.dir, name))
}

// has reports whether any of the names is a file.
func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := f.stat(name)
		return err == nil && info.Mode().IsRegular()
	})
}

func (f folder) read(name string) string {
	if !f.has(name) {
		return ""
	}
	content, _ := fs.ReadFile(f.fsys, path.Join(f.dir, name))
	return text.Decode(content[:min(len(content), largestFile)])
}

// find returns the paths, from f, of the first files below it whose names are wanted.
func (f folder) find(limit int, wanted func(name string) bool) (found []string) {
	_ = fs.WalkDir(f.fsys, f.dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case len(found) == limit:
			return fs.SkipAll
		case err != nil, entry.IsDir() && file != f.dir && foreign(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && wanted(entry.Name()):
			found = append(found, strings.TrimPrefix(file, f.dir+"/"))
		}
		return nil
	})
	return found
}

// wrapper returns the command of the project's own copy of a tool, or else the tool.
func (f folder) wrapper(script, tool string) string {
	info, err := f.stat(script)
	switch {
	case err != nil:
		return tool
	case info.Mode()&0o100 == 0: // As when it was committed on Windows.
		return "sh " + script
	}
	return "./" + script
}

// tomlKeys returns the dotted keys of a TOML file, with those of the tables around them.
func (f folder) tomlKeys(name string) map[string]bool {
	meta, _ := toml.Decode(f.read(name), &struct{}{}) // A broken file is for its own tool to report.
	keys := map[string]bool{}
	for _, key := range meta.Keys() {
		for i := range key {
			keys[key[:i+1].String()] = true
		}
	}
	return keys
}
