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
			if err == nil && entry.Type().IsRegular() && slices.ContainsFunc(named[entry.Name()], func(own string) bool { return same(own, name) }) {
				found = true
				return fs.SkipAll
			}
			return nil
		})
	}
	return found
}

func same(a, b string) bool {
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
			if from, bad := url.Parse(origin.URL); bad != nil || !within(from.Path, dir) {
				continue
			}
			record, _ := root.ReadFile(path.Join(path.Dir(file), "RECORD"))
			rows, _ := csv.NewReader(bytes.NewReader(record)).ReadAll()
			for _, row := range rows {
				if installed := path.Join(path.Dir(path.Dir(file)), row[0]); within(installed, venv) {
					err = errors.Join(err, root.RemoveAll(installed))
				}
			}
			err = errors.Join(err, root.RemoveAll(path.Dir(file)))
		}
	}
	return err
}
