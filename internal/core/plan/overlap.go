package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const wildcards = `*?[]{}\`

// glob is a pattern cut into the names before its first ** and those after its
// last. What lies between is taken to match anything, which errs towards overlap.
type glob struct {
	head, tail []name
	deep       bool
}

// name is one element of a path, with the literal text at either end of it.
type name struct {
	pattern, prefix, suffix string
	literal                 bool
}

func validGlob(pattern string) bool {
	return strings.TrimSpace(pattern) != "" && len(pattern) <= 1024 && doublestar.ValidatePattern(pattern) &&
		!path.IsAbs(pattern) && !slices.Contains(strings.Split(pattern, "/"), "..")
}

func parseGlobs(patterns []string) []glob {
	globs := make([]glob, len(patterns))
	for i, pattern := range patterns {
		globs[i] = parseGlob(strings.ToLower(strings.TrimSpace(pattern)))
	}
	return globs
}

func parseGlob(pattern string) glob {
	parts := strings.Split(path.Clean(pattern), "/")
	// A last name with no extension may be a folder.
	if last := parts[len(parts)-1]; strings.HasSuffix(pattern, "/") || strings.LastIndex(last, ".") < 1 {
		parts = append(parts, "**")
	}
	var g glob
	for _, part := range parts {
		n := name{pattern: part, literal: true}
		if first := strings.IndexAny(part, wildcards); first >= 0 {
			n = name{pattern: part, prefix: part[:first], suffix: part[strings.LastIndexAny(part, wildcards)+1:]}
		}
		switch {
		case part == ".":
		case strings.Count(part, "{") != strings.Count(part, "}"): // the alternatives span folders
			return glob{head: g.head, deep: true}
		case strings.Contains(part, "**"):
			g.deep, g.tail = true, nil
		case g.deep:
			g.tail = append(g.tail, n)
		default:
			g.head = append(g.head, n)
		}
	}
	return g
}

func anyOverlap(a, b []glob) bool {
	for i := range a {
		for j := range b {
			if a[i].overlaps(&b[j]) {
				return true
			}
		}
	}
	return false
}

// overlaps reports whether some path might match both.
func (g *glob) overlaps(other *glob) bool {
	if other.deep && !g.deep || g.deep == other.deep && len(g.head) > len(other.head) {
		g, other = other, g
	}
	shared := min(len(g.head), len(other.head))
	switch {
	case !alike(g.head[:shared], other.head[:shared]):
		return false
	case !g.deep:
		// conf.d is a folder after all, if the other goes on below it.
		return len(other.head) == shared || g.head[shared-1] == other.head[shared-1]
	case other.deep:
		shared = min(len(g.tail), len(other.tail))
		return alike(g.tail[len(g.tail)-shared:], other.tail[len(other.tail)-shared:])
	case len(other.head) <= len(g.head) && g.head[shared-1] == other.head[shared-1]:
		return true
	}
	rest := len(other.head) - len(g.tail)
	return rest >= len(g.head) && alike(g.tail, other.head[rest:])
}

func alike(a, b []name) bool {
	for i := range a {
		if !a[i].overlaps(&b[i]) {
			return false
		}
	}
	return true
}

func (n *name) overlaps(other *name) bool {
	switch {
	case n.pattern == other.pattern:
		return true
	case n.literal && other.literal:
		return false
	case n.literal:
		return doublestar.MatchUnvalidated(other.pattern, n.pattern)
	case other.literal:
		return doublestar.MatchUnvalidated(n.pattern, other.pattern)
	}
	return (strings.HasPrefix(n.prefix, other.prefix) || strings.HasPrefix(other.prefix, n.prefix)) &&
		(strings.HasSuffix(n.suffix, other.suffix) || strings.HasSuffix(other.suffix, n.suffix))
}
