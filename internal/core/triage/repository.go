package triage

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// Repository is an index of a repository's files, which many requests can share.
type Repository struct {
	byName    map[string][]string // Files and folders, by their last element in lower case.
	codeFiles int                 // How many files hold code.
}

// NewRepository indexes the tracked files by name. Their paths are from the root, with forward slashes.
func NewRepository(files []string) *Repository {
	repo := &Repository{byName: make(map[string][]string, len(files))}
	folders := map[string]bool{}
	for _, name := range files {
		repo.add(name)
		if !IsProse(name) && !strings.HasPrefix(name, ".") && name != "muster.yaml" {
			repo.codeFiles++
		}
		for folder, _ := path.Split(name); len(folder) > 1 && !folders[folder]; folder, _ = path.Split(folder[:len(folder)-1]) {
			folders[folder] = true
			repo.add(folder)
		}
	}
	return repo
}

const (
	maxSameName = 3  // How many files may share a name before it names none of them.
	maxPerName  = 64 // Further files of one name, such as index.js, are found by their whole path alone.
)

func (repo *Repository) add(name string) {
	under := strings.ToLower(path.Base(name))
	if len(repo.byName[under]) >= maxPerName {
		under = "/" + strings.ToLower(strings.TrimSuffix(name, "/"))
	}
	repo.byName[under] = append(repo.byName[under], name)
}

// find returns the file or folder with the given path, or else those whose paths end in it.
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
	if len(found) > maxSameName {
		return nil
	}
	return found
}

const maxPathBytes = 300

// pathsIn returns the paths that a run of non-space characters in a request names, if any.
func (r *Routes) pathsIn(chunk string, repo *Repository) []string {
	if _, target, isLink := strings.Cut(chunk, "]("); isLink {
		chunk = target
	}
	name := strings.TrimLeft(chunk, "\"'`([<*@“‘")
	if end := strings.IndexAny(name, ":#\"'`()[]<>,;=?!"); end >= 0 {
		name = name[:end]
	}
	name = strings.TrimRight(name, "”’")
	name = strings.TrimPrefix(strings.ReplaceAll(strings.TrimRight(name, ".*"), `\`, "/"), "./")
	if len(name) < 3 || len(name) > maxPathBytes || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return nil
	}
	if !strings.ContainsAny(name, "./") {
		return r.pathsOfBareName(name, repo)
	}
	if found := repo.find(name); found != nil {
		return found
	}
	if r.lists[listKey{"files", "not", "paths"}].matchPath(name) != "" {
		return nil
	}
	folder := strings.HasSuffix(name, "/") && wordLength(strings.TrimLeft(name, "./")) > 0
	if folder || r.lists[listKey{"files", "known", "paths"}].matchPath(name) != "" {
		return []string{name}
	}
	return nil
}

// pathsOfBareName is for a name with no dot or slash. It tells a file such as AUTHORS, Dockerfile or pre-commit from an ordinary word.
func (r *Routes) pathsOfBareName(name string, repo *Repository) []string {
	lower := strings.ToLower(name)
	wellKnown := lower == "readme" || len(lower) > len("profile") && strings.HasSuffix(lower, "file") && r.lists[listKey{"files", "known", "paths"}].matchPath(name) != ""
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
