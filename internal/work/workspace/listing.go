package workspace

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"muster/internal/core/document"
)

// Listing is the files of a commit. It is an fs.FS for the functions ReadDir, ReadFile and Stat of package fs.
type Listing struct {
	// Files are sorted by path.
	Files []string
	// entries holds git's "MODE TYPE ID" of each of Files, in the same order.
	entries []string
	read    func(path string) (string, bool, error)
}

// List returns the files of a commit, or none if commit is "".
func (r *Repo) List(ctx context.Context, commit string) (Listing, error) {
	if commit == "" {
		return Listing{}, nil
	}
	out, err := r.ask(ctx, commit, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return Listing{}, err
	}
	l := Listing{entries: splitFields(out), read: func(path string) (string, bool, error) { return r.ReadFile(ctx, commit, path) }}
	// Git lists them in this order already, unless another program wrote the tree.
	slices.SortFunc(l.entries, func(a, b string) int {
		return strings.Compare(a[strings.IndexByte(a, '\t'):], b[strings.IndexByte(b, '\t'):])
	})
	l.Files = make([]string, len(l.entries))
	for i, entry := range l.entries {
		l.entries[i], l.Files[i], _ = strings.Cut(entry, "\t")
	}
	return l, nil
}

// Citable returns the files of some commits, to read citations by. A commit that is gone has none.
func (r *Repo) Citable(ctx context.Context, commits ...string) document.Files {
	return document.FilesFrom(func() (files []string) {
		for _, commit := range distinctCommits(commits) {
			listing, _ := r.List(ctx, commit)
			files = append(files, listing.Files...)
		}
		return files
	})
}

// mode returns git's mode of a file, or "" if there is no such file.
func (l Listing) mode(name string) string {
	i, found := slices.BinarySearch(l.Files, name)
	if !found {
		return ""
	}
	mode, _, _ := strings.Cut(l.entries[i], " ")
	return mode
}

// IsLink reports whether the file is a symbolic link, whose content is only a path.
func (l Listing) IsLink(name string) bool { return l.mode(name) == "120000" }

// attributes identifies the .gitattributes files, which decide how git writes all others to disk.
func (l Listing) attributes() (found []string) {
	for i, file := range l.Files {
		if path.Base(file) == ".gitattributes" {
			found = append(found, file, l.entries[i])
		}
	}
	return found
}

// Open is not offered.
func (Listing) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
}

// ReadFile returns a file's content.
func (l Listing) ReadFile(name string) ([]byte, error) {
	if l.mode(name) == "" {
		return nil, fs.ErrNotExist
	}
	content, _, err := l.read(name)
	return []byte(content), err
}

// Stat tells files from folders, and which files are executable.
func (l Listing) Stat(name string) (fs.FileInfo, error) {
	switch mode := l.mode(name); {
	case mode == "100755":
		return listed{path.Base(name), 0o755}, nil
	case mode != "":
		return listed{path.Base(name), 0o644}, nil
	case len(l.under(name)) > 0:
		return listed{path.Base(name), fs.ModeDir | 0o755}, nil
	}
	return nil, fs.ErrNotExist
}

// ReadDir returns a folder's entries, sorted by name.
func (l Listing) ReadDir(dir string) ([]fs.DirEntry, error) {
	var names []string
	for _, file := range l.under(dir) {
		name, _, _ := strings.Cut(strings.TrimPrefix(file, dir+"/"), "/")
		if len(names) == 0 || names[len(names)-1] != name {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	entries := make([]fs.DirEntry, len(names))
	for i, name := range names {
		info, err := l.Stat(path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		entries[i] = fs.FileInfoToDirEntry(info)
	}
	return entries, nil
}

func (l Listing) under(dir string) []string {
	if dir == "." {
		return l.Files
	}
	// "0" is the character after "/".
	from, _ := slices.BinarySearch(l.Files, dir+"/")
	to, _ := slices.BinarySearch(l.Files, dir+"0")
	return l.Files[from:to]
}

type listed struct {
	name string
	mode fs.FileMode
}

func (f listed) Name() string      { return f.name }
func (f listed) Mode() fs.FileMode { return f.mode }
func (f listed) IsDir() bool       { return f.mode.IsDir() }
func (listed) Size() int64         { return 0 }
func (listed) ModTime() time.Time  { return time.Time{} }
func (listed) Sys() any            { return nil }
