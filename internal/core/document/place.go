package document

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// Place is where a finding or a citation points. Line and Last are 0 if it names only a file.
type Place struct {
	Path       string
	Line, Last int
}

// ParsePlace reads a path as agents write it: with `:4`, `:4-9`, `#L4`, `line 4` or `:name` after it, or with nothing.
func ParsePlace(written string) (p Place) {
	written = strings.TrimSpace(strings.NewReplacer(NotFound, "", "`", "").Replace(written))
	if m := text.Regexp(`^(.+?)(?::L?|#L|,? \(?lines? )(\d+)(?:[-–]L?(\d+))?`).FindStringSubmatch(written); m != nil {
		p.Line, _ = strconv.Atoi(m[2])
		p.Last, _ = strconv.Atoi(m[3])
		written, p.Last = m[1], max(p.Line, p.Last)
	}
	if written = text.Regexp(`[:#][^/]*$`).ReplaceAllString(written, ""); written != "" {
		p.Path = path.Clean(written)
	}
	return p
}

// Spellings returns the paths that may be meant, the likeliest first. One may be copied from a diff's header, or start at the root of a disk.
func (p Place) Spellings() []string {
	paths := []string{p.Path}
	if text.HasAnyPrefix(p.Path, "a/", "b/") {
		return append(paths, p.Path[2:])
	}
	for i, c := range p.Path {
		if c == '/' && path.IsAbs(p.Path) {
			paths = append(paths, p.Path[i+1:])
		}
	}
	return paths
}

// Among returns which of a repository's files is meant, or "". The end of a path will do if only one file has it.
func (p Place) Among(files []string) string {
	for _, spelling := range p.Spellings() {
		if slices.Contains(files, spelling) {
			return spelling
		}
	}
	// In prose, a name with a space is read from its last word.
	for _, boundary := range []string{"/", " "} {
		if like := lists.Unique(lists.Filter(files, func(file string) bool { return strings.HasSuffix(file, boundary+p.Path) })); len(like) == 1 {
			return like[0]
		}
	}
	return ""
}

// Reference is a part of some prose that cites lines of a file, or else a decision.
type Reference struct {
	Start, End int
	Place      Place
	Decision   string
}

// References returns what prose cites, in order. What is marked as NotFound is left out.
func References(prose string) (found []Reference) {
	pattern := text.Regexp(citedPath + `(?::\d+(?:[-–]\d+)?(?::\d+)?|#L\d+(?:-L?\d+)?)\b|(?:^|[^\w-])(D-\d{3,})\b`)
	for _, at := range pattern.FindAllStringSubmatchIndex(prose, -1) {
		start, end := max(at[2], at[4]), at[1]
		switch cited := prose[start:end]; {
		case at[4] >= 0:
			found = append(found, Reference{Start: start, End: end, Decision: decisionID(cited)})
		case looksLikeFile(prose[start:at[3]]) && !strings.HasPrefix(strings.TrimPrefix(prose[end:], "`"), NotFound):
			found = append(found, Reference{Start: start, End: end, Place: ParsePlace(cited)})
		}
	}
	return found
}
