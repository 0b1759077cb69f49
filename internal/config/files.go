package config

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
)

var userFiles = []string{"config.yaml", "muster.yaml", "config.yml", "muster.yml"}

// userFolder is "" for a user with no home.
func (e environment) userFolder() string {
	if dir := e.folder("XDG_CONFIG_HOME", ".config"); dir != "" {
		return filepath.Join(dir, "muster")
	}
	return ""
}

// UserFiles returns the paths of which one changes whenever the user's own configuration does.
func UserFiles(env []string) []string {
	dir := environment(env).userFolder()
	return append(lists.Map(filesPresent(dir, userFiles), func(name string) string { return filepath.Join(dir, name) }), dir)
}

func (l *loader) readUserFile() error {
	dir := l.env.userFolder()
	if name := l.chooseFile(dir, userFiles...); name != "" {
		path := filepath.Join(dir, name)
		return l.readFile(origin{name: path, personal: true}, path)
	}
	return nil
}

// projectFiles are muster.yaml, and the names that people mistakenly give it.
var projectFiles = []string{"muster.yaml", "muster.yml", ".muster.yaml", ".muster.yml", "muster.yaml.txt"}

func (l *loader) readProjectFile(instead string) error {
	if instead != "" {
		return l.readFile(origin{name: instead}, instead)
	}
	l.warnOfInnerFiles()
	if name := l.chooseFile(l.root, projectFiles...); name != "" {
		if name != "muster.yaml" {
			l.notice("%s is read as muster.yaml; please rename it", name)
		}
		return l.readFile(origin{name: name}, filepath.Join(l.root, name))
	}
	if name := l.chooseFile(l.root, "swarm.yaml"); name != "" {
		return l.readSwarm(name)
	}
	return nil
}

// warnOfInnerFiles gives notice of each muster.yaml from the current folder up to the root, since none of them is read.
func (l *loader) warnOfInnerFiles() {
	for folder := Folder(l.root, "."); folder != "" && folder != "."; folder = filepath.Dir(folder) {
		for _, name := range filesPresent(filepath.Join(l.root, folder), projectFiles) {
			l.notice("%s is not read: move its settings into the muster.yaml at the repository's root, where commands also start\n"+
				"a check for that folder alone is: {run: %q, paths: [%q]}", filepath.Join(folder, name), "cd "+text.ShellQuote(folder)+" && COMMAND", folder+"/**")
		}
	}
}

// filesPresent returns those of the names that dir holds, in any letter case.
func filesPresent(dir string, names []string) (found []string) {
	entries, _ := os.ReadDir(dir) // No folder, no file.
	for _, name := range names {
		for _, entry := range slices.Backward(entries) { // Lower case sorts last.
			if strings.EqualFold(entry.Name(), name) {
				found = append(found, entry.Name())
			}
		}
	}
	return found
}

// chooseFile returns the first of the names that dir holds, in any letter case, and gives notice of the others.
func (l *loader) chooseFile(dir string, names ...string) string {
	found := filesPresent(dir, names)
	if len(found) == 0 {
		return ""
	}
	for _, other := range found[1:] {
		l.notice("%s is ignored, because %s is beside it; keep one", filepath.Join(dir, other), found[0])
	}
	return found[0]
}

func (l *loader) readFile(from origin, path string) error {
	source, err := l.readText(path)
	if err != nil {
		return err
	}
	from.dir = filepath.Dir(path)
	return l.applyText(from, source)
}

// applyText sets the values in the text of a file.
func (l *loader) applyText(from origin, source string) error {
	tree, err := yamlfile.Parse(source)
	if err != nil {
		return from.wrap(err)
	}
	tree.Items = slices.DeleteFunc(tree.Items, func(n yamlfile.Node) bool {
		// A project may be a stranger's, and must not set the limits of all others.
		if n.Key == machineKey && !from.personal {
			l.notice("%s: machine is ignored, because a project cannot set the limits of the whole machine\n"+
				"move it to your own file, ~/.config/muster/config.yaml, or set MUSTER_MACHINE_AGENTS and so on", origin{name: from.name, line: n.Line})
			return true
		}
		return n.Key == "$schema" // Editors find the schema of a JSON file by it.
	})
	return l.apply(from, tree)
}

// readText reads a file, and only warns if it is not UTF-8, since the stray byte is often in a comment.
func (l *loader) readText(path string) (string, error) {
	data, err := readBytes(path)
	if encodingErr := text.CheckEncoding(data); encodingErr != nil {
		l.notice("%s %v, which is read as \ufffd; %s", path, encodingErr, text.SaveAsUTF8)
	}
	return text.Decode(data), err
}

func readText(path string) (string, error) {
	data, err := readBytes(path)
	return text.Decode(data), err
}

func readBytes(path string) ([]byte, error) {
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, yamlfile.MaxBytes+1))
		_ = file.Close()
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	switch {
	case err != nil:
		return nil, fail.Invalid("cannot read %s: %v; check the path and its permissions", path, err)
	case len(data) > yamlfile.MaxBytes:
		return nil, fail.Invalid("%s is larger than %d KB; shorten it", path, yamlfile.MaxBytes>>10)
	}
	return data, nil
}

// readRoutes replaces the name of the routes file with its text.
func (l *loader) readRoutes() error {
	path, from := l.settings.Routes, l.origins["routes"]
	if path == "" {
		return nil
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(l.env.get("HOME"), rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(from.dir, path)
	}
	routes, err := l.readText(path)
	if err != nil {
		return fail.Invalid("%s: routes: %v", from, err)
	}
	if _, err := yamlfile.Parse(routes); err != nil { // First, for its limits.
		return origin{name: l.settings.Routes}.wrap(err)
	}
	_, err = triage.ParseRoutes(routes)
	if err = cmp.Or(err, plan.CheckTeams(routes)); err != nil {
		return fail.Invalid("%s %s", l.settings.Routes, text.Plain(err.Error()))
	}
	l.settings.Routes = routes
	return nil
}
