package triage

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file finds the names of files that have spaces in them.

// spacedName matches a quotation, or words joined by the backslashes that a terminal adds to a dropped file.
var (
	spacedName = regexp.MustCompile(`^(?:"([^"]+)"|'([^']+)'|“([^”]+)”|\x60([^\x60]+)\x60|((?:\S+\\ )+\S*\w))`)
	escaped    = regexp.MustCompile(`\\(.)`)
)

// cueReach is how many words before a name may be the cue to work from it.
const cueReach = 8

// nextChunk returns the start of a text up to its first space, or up to the end of a name with spaces, and then the paths that this names.
func (req *parsedRequest) nextChunk(rest string, repo *Repository) (chunk string, named []string) {
	chunk = rest
	if end := strings.IndexFunc(rest, unicode.IsSpace); end >= 0 {
		chunk = rest[:end]
	}
	if strings.IndexAny(chunk, "\"'“`") != 0 && !strings.HasSuffix(chunk, `\`) {
		return chunk, nil
	}
	m := spacedName.FindStringSubmatch(rest[:min(len(rest), maxPathBytes)])
	if m == nil || len(m[0]) <= len(chunk) {
		return chunk, nil
	}
	name := strings.TrimPrefix(strings.Join(m[1:5], "")+escaped.ReplaceAllString(m[5], "$1"), "./")
	if found := repo.find(name); found != nil {
		return m[0], found
	}
	if req.isUntrackedInput(name, repo) {
		return m[0], []string{name}
	}
	return chunk, nil
}

// isUntrackedInput tells a document to work from, which the repository does not have, from a quoted sentence that ends in a file.
func (req *parsedRequest) isUntrackedInput(name string, repo *Repository) bool {
	words := strings.Fields(name)
	if !IsInputFile(name) || strings.Contains(name, "://") || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) ||
		!strings.Contains(words[0], "/") && (strings.Contains(name, "/") || repo.find(words[len(words)-1]) != nil) {
		return false
	}
	before := slices.Clone(req.words[max(0, len(req.words)-cueReach):])
	return slices.ContainsFunc(req.phrases.find(before, nil), func(m match) bool { return m.list.key == listKey{"cues", "input"} })
}
