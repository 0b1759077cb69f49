package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

// origin is where a value was set: a line of a file, a variable or a flag.
type origin struct {
	name string
	line int
	// dir is where a relative path starts from.
	dir string
}

func (o origin) String() string {
	if o.line == 0 {
		return o.name
	}
	return fmt.Sprintf("%s line %d", o.name, o.line)
}

// blame puts the origin, with the mistake's own line, before a message.
func (o origin) blame(err error) error {
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok {
		o.line = mistake.Line
		return fail.Invalid("%s: %s", o, text.Plain(mistake.Message))
	}
	return err
}

// lay puts a tree of values over the settings.
func (l *loader) lay(from origin, tree yamlfile.Node) error {
	return from.blame(keys().read("", tree, &l.settings, func(key string, line int) {
		l.origins[key] = origin{from.name, line, from.dir}
	}))
}

// set puts one value, at a dotted path, over the settings.
func (l *loader) set(from origin, key string, value yamlfile.Node) error {
	for _, name := range slices.Backward(strings.Split(key, ".")) {
		value.Key = name
		value = yamlfile.Node{Kind: yamlfile.Map, Line: value.Line, Items: []yamlfile.Node{value}}
	}
	return l.lay(from, value)
}

func scalar(value string) yamlfile.Node { return yamlfile.Node{Kind: yamlfile.Text, Text: value} }

func (l *loader) notice(format string, args ...any) {
	l.notices = append(l.notices, text.Plain(fmt.Sprintf(format, args...)))
}

func (l *loader) readUserFile() error {
	dir := l.env.folder("XDG_CONFIG_HOME", ".config")
	if dir == "" {
		return nil
	}
	dir = filepath.Join(dir, "muster")
	if name := l.choose(dir, "config.yaml", "muster.yaml", "config.yml", "muster.yml"); name != "" {
		return l.readFile(filepath.Join(dir, name), filepath.Join(dir, name))
	}
	return nil
}

// projectFiles are muster.yaml, and what it is mistakenly called.
var projectFiles = []string{"muster.yaml", "muster.yml", ".muster.yaml", ".muster.yml", "muster.yaml.txt"}

func (l *loader) readProjectFile(instead string) error {
	if instead != "" {
		return l.readFile(instead, instead)
	}
	l.nameInnerFiles()
	if name := l.choose(l.root, projectFiles...); name != "" {
		if name != "muster.yaml" {
			l.notice("%s is read as muster.yaml; please rename it", name)
		}
		return l.readFile(name, filepath.Join(l.root, name))
	}
	if name := l.choose(l.root, "swarm.yaml"); name != "" {
		return l.readSwarm(name)
	}
	return nil
}

// nameInnerFiles gives notice of each muster.yaml from the current folder up to the root, since none of them is read.
func (l *loader) nameInnerFiles() {
	for folder := Folder(l.root, "."); folder != "" && folder != "."; folder = filepath.Dir(folder) {
		for _, name := range present(filepath.Join(l.root, folder), projectFiles) {
			l.notice("%s is not read: move its settings into the muster.yaml at the repository's root, where commands also start\n"+
				"a check for that folder alone is: {run: %q, paths: [%q]}", filepath.Join(folder, name), "cd "+text.ShellQuote(folder)+" && COMMAND", folder+"/**")
		}
	}
}

// Folder returns where dir is below root, whatever links lead to it, or "" if it is not below.
func Folder(root, dir string) string {
	dir, _ = filepath.Abs(dir)
	dir, err := filepath.EvalSymlinks(dir)
	top, unknown := os.Stat(root)
	if err != nil || unknown != nil {
		return ""
	}
	// Folders are compared, and not their names, which a disk may take in any letter case.
	for folder := ""; dir != filepath.Dir(dir); dir, folder = filepath.Dir(dir), filepath.Join(filepath.Base(dir), folder) {
		if here, err := os.Stat(dir); err == nil && os.SameFile(here, top) {
			return folder
		}
	}
	return ""
}

// present returns those of the names that dir holds, in any letter case.
func present(dir string, names []string) (found []string) {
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

// choose returns the first of the names that dir holds, in any letter case, and gives notice of the others.
func (l *loader) choose(dir string, names ...string) string {
	found := present(dir, names)
	if len(found) == 0 {
		return ""
	}
	for _, other := range found[1:] {
		l.notice("%s is ignored, because %s is beside it; keep one", filepath.Join(dir, other), found[0])
	}
	return found[0]
}

func (l *loader) readFile(name, path string) error {
	source, err := l.readText(path)
	if err != nil {
		return err
	}
	from := origin{name: name, dir: filepath.Dir(path)}
	tree, err := yamlfile.Parse(source)
	if err != nil {
		return from.blame(err)
	}
	// Editors find the schema of a JSON file by this key.
	tree.Items = slices.DeleteFunc(tree.Items, func(n yamlfile.Node) bool { return n.Key == "$schema" })
	return l.lay(from, tree)
}

// readText only warns of a file that is not UTF-8, since the stray byte is often in a comment.
func (l *loader) readText(path string) (string, error) {
	data, err := readBytes(path)
	if garbled := text.CheckEncoding(data); garbled != nil {
		l.notice("%s %v, which is read as \ufffd; %s", path, garbled, text.SaveAsUTF8)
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

// notSettings are the variables that muster reads for another purpose, or hands to its children.
var notSettings = []string{"HOME", "POLICY", "RUN", "STEP", "KIND", "ROLE", "TASK", "OUTPUT", "SCHEMA", "RESULT", "STATUS", "MESSAGE", "CHANGED_FILES"}

// readVariables sets each scalar key from MUSTER_ and its path in capitals, with _ between the words.
func (l *loader) readVariables() error {
	names, paths := []string{"BUDGET"}, []string{"budget.usd"} // Short, like --budget; the full name beats it.
	underscores := strings.NewReplacer(".", "_", "-", "_")
	for _, path := range keys().scalars("") {
		names, paths = append(names, strings.ToUpper(underscores.Replace(path))), append(paths, path)
	}
	for i, name := range names {
		if value := strings.TrimSpace(l.env.get("MUSTER_" + name)); value != "" {
			if err := l.set(origin{name: "MUSTER_" + name}, paths[i], scalar(value)); err != nil {
				return err
			}
		}
	}
	for _, pair := range l.env {
		variable, _, _ := strings.Cut(pair, "=")
		name, ours := strings.CutPrefix(variable, "MUSTER_")
		if !ours || slices.Contains(names, name) || slices.Contains(notSettings, name) {
			continue
		}
		if keys().schema().Properties[strings.ToLower(name)] != nil {
			l.notice("%s is ignored: a variable sets a single value; put %s in muster.yaml", variable, strings.ToLower(name))
		} else if nearest := text.Nearest(name, names); nearest != "" {
			l.notice("%s is not a setting; did you mean MUSTER_%s?", variable, nearest)
		}
	}
	return nil
}

func (l *loader) readFlags(flags Flags) error {
	err := cmp.Or(
		setFlag(l, "--agent", "agent", flags.Agent),
		setFlag(l, "--model", "model", flags.Model),
		setFlag(l, "--parallel", "parallel", flags.Parallel),
		setFlag(l, "--budget", "budget.usd", flags.BudgetUSD))
	for name, role := range l.settings.Roles {
		// A model that was chosen for one agent means nothing to another.
		if flags.Model != "" || flags.Agent != "" && role.Agent != "" && role.Agent != flags.Agent {
			role.Model = ""
		}
		if flags.Agent != "" {
			role.Agent = ""
		}
		l.settings.Roles[name] = role
	}
	return err
}

func setFlag[T comparable](l *loader, flag, key string, value T) error {
	if value == *new(T) {
		return nil
	}
	return l.set(origin{name: flag}, key, scalar(fmt.Sprint(value)))
}
