package plan

import (
	"path"
	"slices"
	"strings"

	"muster/internal/core/lists"

	"github.com/bmatcuk/doublestar/v4"
)

const wildcards = `*?[]{}\`

// glob is a path pattern, cut into the segments before its first ** and those after its
// last. What lies between is taken to match anything, which errs towards overlap.
type glob struct {
	leading, trailing []segment
	hasDoubleStar     bool
}

// segment is one element of a path pattern, with the literal text at either end of it.
type segment struct {
	pattern, prefix, suffix string
	literal                 bool
}

func validGlob(pattern string) bool {
	return strings.TrimSpace(pattern) != "" && len(pattern) <= 1024 && doublestar.ValidatePattern(pattern) &&
		!path.IsAbs(pattern) && !slices.Contains(strings.Split(pattern, "/"), "..")
}

func parseGlobs(patterns []string) []glob {
	return lists.Map(patterns, func(pattern string) glob { return parseGlob(strings.ToLower(strings.TrimSpace(pattern))) })
}

func parseGlob(pattern string) glob {
	parts := strings.Split(path.Clean(pattern), "/")
	// A last name with no extension may be a folder.
	if last := parts[len(parts)-1]; strings.HasSuffix(pattern, "/") || strings.LastIndex(last, ".") < 1 {
		parts = append(parts, "**")
	}
	var g glob
	for _, part := range parts {
		n := segment{pattern: part, literal: true}
		if first := strings.IndexAny(part, wildcards); first >= 0 {
			n = segment{pattern: part, prefix: part[:first], suffix: part[strings.LastIndexAny(part, wildcards)+1:]}
		}
		switch {
		case part == ".":
		case strings.Count(part, "{") != strings.Count(part, "}"): // the alternatives span folders
			return glob{leading: g.leading, hasDoubleStar: true}
		case strings.Contains(part, "**"):
			g.hasDoubleStar, g.trailing = true, nil
		case g.hasDoubleStar:
			g.trailing = append(g.trailing, n)
		default:
			g.leading = append(g.leading, n)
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
	if other.hasDoubleStar && !g.hasDoubleStar || g.hasDoubleStar == other.hasDoubleStar && len(g.leading) > len(other.leading) {
		g, other = other, g
	}
	shared := min(len(g.leading), len(other.leading))
	switch {
	case !allOverlap(g.leading[:shared], other.leading[:shared]):
		return false
	case !g.hasDoubleStar:
		// conf.d is a folder after all, if the other goes on below it.
		return len(other.leading) == shared || g.leading[shared-1] == other.leading[shared-1]
	case other.hasDoubleStar:
		shared = min(len(g.trailing), len(other.trailing))
		return allOverlap(g.trailing[len(g.trailing)-shared:], other.trailing[len(other.trailing)-shared:])
	case len(other.leading) <= len(g.leading) && g.leading[shared-1] == other.leading[shared-1]:
		return true
	}
	rest := len(other.leading) - len(g.trailing)
	return rest >= len(g.leading) && allOverlap(g.trailing, other.leading[rest:])
}

func allOverlap(a, b []segment) bool {
	for i := range a {
		if !a[i].overlaps(&b[i]) {
			return false
		}
	}
	return true
}

func (n *segment) overlaps(other *segment) bool {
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

// Touches reports whether a path is one of the files that the patterns name, or a folder that holds one.
func Touches(patterns []string, file string) bool {
	return anyOverlap(parseGlobs(patterns), parseGlobs([]string{file}))
}
