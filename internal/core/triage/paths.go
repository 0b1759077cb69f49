package triage

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// pattern matches paths at any depth, ignoring case.
type pattern struct {
	text    string
	glob    string
	literal string // A part that every match holds: a cheap test first.
}

func newPattern(text string) pattern {
	lower := strings.TrimPrefix(strings.TrimLeft(strings.ToLower(text), "/"), "./")
	p := pattern{text: text, glob: "**/" + lower, literal: strings.TrimLeft(lower, "*/")}
	if strings.HasSuffix(lower, "/") {
		p.glob += "*"
	}
	if end := strings.IndexAny(p.literal, `*?[{\`); end >= 0 {
		p.literal = p.literal[:end]
	}
	p.literal = strings.TrimSuffix(p.literal, "/")
	return p
}

// match returns the first of the list's patterns that name matches, or "".
func (l *list) match(name string) string {
	name = strings.ToLower(name)
	if strings.HasSuffix(name, "/") {
		name += "_" // A folder stands for any file in it.
	}
	for _, p := range l.patterns {
		// A pattern that matches a folder matches all that it holds.
		for end := len(name); end > 0 && strings.Contains(name[:end], p.literal); end = strings.LastIndexByte(name[:end], '/') {
			if doublestar.MatchUnvalidated(p.glob, name[:end]) {
				return p.text
			}
		}
	}
	return ""
}

// pathRisk returns the highest risk that any of the paths sets.
func (r *Routes) pathRisk(paths []string) Finding[Risk] {
	for _, risk := range slices.Backward(Risks[1:]) {
		patterns := r.lists[key{"risk", string(risk), "paths"}]
		for _, name := range paths {
			if matched := patterns.match(name); matched != "" && !IsProse(name) {
				return Finding[Risk]{risk, name + " matches " + matched}
			}
		}
	}
	return Finding[Risk]{}
}

// pathOfType returns the first of the paths that speaks for a type, or "". Prose speaks for documentation alone.
func (r *Routes) pathOfType(t Type, paths []string) string {
	patterns := r.lists[key{"types", string(t), "paths"}]
	for _, name := range paths {
		prose := IsProse(name)
		if prose && t == Documentation || !prose && patterns.match(name) != "" {
			return name
		}
	}
	return ""
}

// IsProse reports whether a file is for people alone to read.
func IsProse(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch path.Ext(base) {
	case ".md", ".markdown", ".rst", ".adoc", ".asciidoc":
		return true
	}
	switch strings.TrimSuffix(base, ".txt") {
	case "readme", "authors", "contributors", "contributing", "changelog", "license", "licence", "copying", "notice":
		return true
	}
	return false
}

// IsTest reports whether a file is a test, by the conventions of the common languages.
func IsTest(name string) bool {
	if IsProse(name) {
		return false
	}
	folders, base := path.Split(name)
	for folder := range strings.SplitSeq(strings.ToLower(folders), "/") {
		if slices.Contains([]string{"test", "tests", "__tests__", "spec", "testdata", "e2e"}, folder) || strings.HasSuffix(folder, ".tests") {
			return true
		}
	}
	base = strings.TrimSuffix(base, path.Ext(base))
	lower := strings.ToLower(base)
	return slices.Contains([]string{"test", "tests", "conftest"}, lower) || hasPrefix(lower, "test_", "test-") ||
		hasSuffix(lower, "_test", "_tests", "-test", ".test", "_spec", ".spec") || hasSuffix(base, "Test", "Tests")
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(p string) bool { return strings.HasSuffix(s, p) })
}

// Facts are what triage is told about a repository.
type Facts struct {
	// Files are the tracked files, from the root, with forward slashes.
	Files []string
}

// Repository is a digest of Facts that many requests can share.
type Repository struct {
	byName map[string][]string // Files and folders, by their last element in lower case.
	code   int                 // How many files hold code.
}

// Look digests the file list.
func (r *Routes) Look(f Facts) *Repository {
	repo := &Repository{byName: make(map[string][]string, len(f.Files))}
	folders := map[string]bool{}
	for _, name := range f.Files {
		repo.add(name)
		if !IsProse(name) && !strings.HasPrefix(name, ".") && name != "muster.yaml" {
			repo.code++
		}
		for folder, _ := path.Split(name); len(folder) > 1 && !folders[folder]; folder, _ = path.Split(folder[:len(folder)-1]) {
			folders[folder] = true
			repo.add(folder)
		}
	}
	return repo
}

const (
	maxNamesakes = 3  // How many files may share a name before it names none of them.
	maxSearched  = 64 // Further files of one name, such as index.js, are found by their whole path alone.
)

func (repo *Repository) add(name string) {
	under := strings.ToLower(path.Base(name))
	if len(repo.byName[under]) >= maxSearched {
		under = "/" + strings.ToLower(strings.TrimSuffix(name, "/"))
	}
	repo.byName[under] = append(repo.byName[under], name)
}

// find returns the files or folders that name is the whole, or else the end, of.
func (repo *Repository) find(name string) []string {
	name = strings.TrimSuffix(name, "/")
	if exact := repo.byName["/"+strings.ToLower(name)]; exact != nil {
		return []string{exact[0]}
	}
	var found []string
	for _, full := range repo.byName[strings.ToLower(path.Base(name))] {
		bare := strings.TrimSuffix(full, "/")
		cut := len(bare) - len(name)
		switch {
		case cut < 0 || !strings.EqualFold(bare[cut:], name):
		case cut == 0:
			return []string{full}
		case bare[cut-1] == '/':
			found = append(found, full)
		}
	}
	if len(found) > maxNamesakes {
		return nil
	}
	return found
}

// named returns the paths that a run of characters in a request names, if any.
func (r *Routes) named(chunk string, repo *Repository) []string {
	name := strings.TrimLeft(chunk, "\"'`([<*@“‘")
	if end := strings.IndexAny(name, ":#\"'`()[]<>,;=?!"); end >= 0 {
		name = name[:end]
	}
	name = strings.TrimRight(name, "”’")
	name = strings.TrimPrefix(strings.ReplaceAll(strings.TrimRight(name, ".*"), `\`, "/"), "./")
	if len(name) < 3 || len(name) > 300 || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return nil
	}
	if !strings.ContainsAny(name, "./") {
		return r.namedPlainly(name, repo)
	}
	if found := repo.find(name); found != nil {
		return found
	}
	if r.lists[key{"files", "not", "paths"}].match(name) != "" {
		return nil
	}
	folder := strings.HasSuffix(name, "/") && wordLength(strings.TrimLeft(name, "./")) > 0
	if folder || r.lists[key{"files", "known", "paths"}].match(name) != "" {
		return []string{name}
	}
	return nil
}

// namedPlainly tells a file such as AUTHORS, Dockerfile or pre-commit from an ordinary word.
func (r *Routes) namedPlainly(name string, repo *Repository) []string {
	lower := strings.ToLower(name)
	wellKnown := lower == "readme" || len(lower) > len("profile") && strings.HasSuffix(lower, "file") && r.lists[key{"files", "known", "paths"}].match(name) != ""
	if !wellKnown && name == lower && !strings.ContainsAny(name, "-_") {
		return nil
	}
	found := slices.DeleteFunc(repo.find(name), func(full string) bool {
		return strings.HasSuffix(full, "/") || !wellKnown && path.Base(full) != name
	})
	if len(found) == 0 && wellKnown {
		return []string{name}
	}
	return found
}
