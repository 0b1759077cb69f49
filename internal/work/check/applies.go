package check

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// Applies reports whether a change to these files calls for c and, if not, why.
func Applies(c settings.Check, changed []string) (ok bool, why string) {
	if len(c.Paths) > 0 {
		changed = slices.DeleteFunc(slices.Clone(changed), func(file string) bool {
			return !slices.ContainsFunc(c.Paths, func(glob string) bool { return matches(glob, file) })
		})
		if len(changed) == 0 {
			return false, "no changed file matches " + strings.Join(c.Paths, ", ")
		}
	}
	isCode := func(file string) bool { return !triage.IsProse(file) }
	if c.Detected && !c.Prose && len(changed) > 0 && !slices.ContainsFunc(changed, isCode) {
		return false, "only prose changed"
	}
	return true, ""
}

// matches reads a glob generously, because a check that is skipped by mistake
// goes unnoticed: a folder stands for its files, "*.go" matches at any depth,
// and a broken glob matches everything.
func matches(glob, file string) bool {
	glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
	if strings.HasPrefix(glob, "*") && !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	return glob == "" || glob == "." || !doublestar.ValidatePattern(glob) ||
		doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
}
