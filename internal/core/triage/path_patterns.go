package triage

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// pattern matches paths at any depth, ignoring case.
type pattern struct {
	text    string
	glob    string
	literal string // Text that every match contains. Testing for it first keeps a request with thousands of paths fast.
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

// matchPath returns the first of the list's patterns that name matches, or "".
func (l *list) matchPath(name string) string {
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
		patterns := r.lists[listKey{"risk", string(risk), "paths"}]
		for _, name := range paths {
			if matched := patterns.matchPath(name); matched != "" && !IsProse(name) {
				return Finding[Risk]{risk, name + " matches " + matched}
			}
		}
	}
	return Finding[Risk]{}
}

// pathOfType returns the first of the paths that suggests the type, or "". A prose file suggests only documentation.
func (r *Routes) pathOfType(t Type, paths []string) string {
	patterns := r.lists[listKey{"types", string(t), "paths"}]
	for _, name := range paths {
		prose := IsProse(name)
		if prose && t == Documentation || !prose && patterns.matchPath(name) != "" {
			return name
		}
	}
	return ""
}
