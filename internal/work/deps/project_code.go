package deps

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"muster/internal/work/paths"
)

// This file finds the project's own code among its dependencies, where it would stand in for a later version.

// HoldsCopies reports whether dir's folders hold a copy of one of its files, under the same name.
func HoldsCopies(dir string, folders, files []string) (found bool) {
	named := map[string][]string{}
	for _, file := range files {
		named[path.Base(file)] = append(named[path.Base(file)], filepath.Join(dir, file))
	}
	for _, folder := range folders {
		_ = filepath.WalkDir(filepath.Join(dir, folder), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && slices.ContainsFunc(named[entry.Name()], func(source string) bool { return sameContent(source, name) }) {
				found = true
				return fs.SkipAll
			}
			return nil
		})
	}
	return found
}

func sameContent(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	if err != nil || otherErr != nil || first.Size() != second.Size() || first.Size() == 0 {
		return false
	}
	content, _ := os.ReadFile(a)
	other, _ := os.ReadFile(b)
	return bytes.Equal(content, other)
}

// DropOwnPackages removes from dir's virtual environments what pip has copied there from the project itself. Editable installs stay.
func DropOwnPackages(dir string, venvs []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, venv := range venvs {
		origins, _ := fs.Glob(root.FS(), venv+"/lib/*/site-packages/*.dist-info/direct_url.json")
		for _, file := range origins {
			var origin struct {
				URL    string
				Folder *struct{ Editable bool } `json:"dir_info"`
			}
			content, _ := root.ReadFile(file)
			if json.Unmarshal(content, &origin) != nil || origin.Folder == nil || origin.Folder.Editable {
				continue
			}
			if from, bad := url.Parse(origin.URL); bad != nil || !paths.Within(from.Path, dir) {
				continue
			}
			record, _ := root.ReadFile(path.Join(path.Dir(file), "RECORD"))
			rows, _ := csv.NewReader(bytes.NewReader(record)).ReadAll()
			for _, row := range rows {
				if installed := path.Join(path.Dir(path.Dir(file)), row[0]); paths.Within(installed, venv) {
					err = errors.Join(err, root.RemoveAll(installed))
				}
			}
			err = errors.Join(err, root.RemoveAll(path.Dir(file)))
		}
	}
	return err
}

// markBuilt sets Built on the nodes that were made from the project's own source, also inside the folders of dependencies.
func (x index) markBuilt(dir string, kept Kept) {
	for _, path := range kept.Built {
		if n := x.Nodes[filepath.Clean(path)]; n != nil {
			n.Built = true
		}
	}
	for _, folder := range kept.Folders {
		folder = filepath.Clean(folder)
		if n := x.Nodes[folder]; n != nil {
			n.Built = false
		}
		if x.Nodes[folder+"/.rustc_info.json"] != nil {
			x.markProjectCrates(dir, folder)
		}
	}
}

// markProjectCrates marks the project's own crates in cargo's target folder. Cargo goes
// by time stamps, so it would take them for fresh in a worktree whose files are older.
func (x index) markProjectCrates(dir, target string) {
	for path, n := range x.Nodes {
		// Beside NAME and libNAME.rlib, rustc lists their sources in NAME.d.
		crate, ok := strings.CutSuffix(filepath.Base(path), ".d")
		if !ok || !n.is(unix.S_IFREG) || !paths.Within(path, target) {
			continue
		}
		rules, _ := os.ReadFile(filepath.Join(dir, path))
		_, sources, _ := strings.Cut(strings.ReplaceAll(string(rules), `\ `, " "), ": ")
		inProject := !filepath.IsAbs(sources) || paths.Within(sources, x.Origin[0]) || paths.Within(sources, x.Origin[1])
		if !inProject || !strings.Contains(sources, ".rs") {
			continue
		}
		parent := filepath.Dir(path)
		for _, name := range x.Nodes[parent].Children {
			stem, _, _ := strings.Cut(name, ".")
			if n := x.Nodes[parent+"/"+name]; n != nil && (stem == crate || stem == "lib"+crate) {
				n.Built = true
			}
		}
	}
}
