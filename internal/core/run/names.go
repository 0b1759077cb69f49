package run

import (
	"cmp"
	"path"
	"strings"

	"muster/internal/core/text"
)

const slugLength = 32

// Slug shortens a request to a word for paths and branch names.
func Slug(request string) string {
	return cmp.Or(text.Slug(text.Title(request, 4*slugLength), slugLength), "run")
}

// BranchName fills in the pattern of the settings.
func (start Start) BranchName(user string) string {
	name, _, _ := strings.Cut(user, "<")
	branch := strings.NewReplacer(
		"{id}", start.ID,
		"{slug}", Slug(start.Request),
		"{user}", cmp.Or(text.Slug(name, slugLength), "user"),
		"{issue}", text.Slug(path.Base("/"+start.Issue), slugLength),
	).Replace(start.Settings.Branch)
	// A run with no issue leaves a hole in the name.
	var parts []string
	for part := range strings.SplitSeq(branch, "/") {
		if part = strings.Trim(strings.ReplaceAll(part, "--", "-"), "-"); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "/")
}
