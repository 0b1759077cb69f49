package document

import (
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"

	"muster/internal/core/text"
)

// Place is where a finding or a citation points. Path is as it was written. Line and Last are 0 if it names only a file.
type Place struct {
	Path       string
	Line, Last int
}

// Spellings returns the paths that may be meant, the likeliest first.
// One may be escaped as in a link, be copied from a diff's header, or start at the root of a disk.
func (p Place) Spellings() []string {
	paths := []string{p.Path}
	if unescaped, err := url.PathUnescape(p.Path); err == nil && unescaped != p.Path {
		paths = append(paths, unescaped)
	}
	for _, name := range paths {
		if text.HasAnyPrefix(name, "a/", "b/") {
			paths = append(paths, name[2:])
		}
		for i, c := range name {
			if c == '/' && path.IsAbs(name) {
				paths = append(paths, name[i+1:])
			}
		}
	}
	return paths
}

// Files read places by asking which paths exist, since a name may hold any character. They guess only at one that does not.
// The zero value has no files.
type Files struct {
	// byEnd has each path, and each end of one that follows a slash. An end that several files share leads to "".
	byEnd func() map[string]string
}

// FilesFrom calls list only once a path is asked for, which most texts never do.
func FilesFrom(list func() []string) Files {
	return Files{sync.OnceValue(func() map[string]string {
		byEnd := map[string]string{}
		for _, file := range list() {
			byEnd[file] = file
			for _, end, more := strings.Cut(file, "/"); more; _, end, more = strings.Cut(end, "/") {
				if other, taken := byEnd[end]; !taken {
					byEnd[end] = file
				} else if other != file && other != end {
					byEnd[end] = ""
				}
			}
		}
		return byEnd
	})}
}

// FilesOf is FilesFrom for paths that are at hand.
func FilesOf(paths []string) Files { return FilesFrom(func() []string { return paths }) }

// Find returns the file that a path means, or "". The end of a path will do if only one file has it.
func (f Files) Find(written string) string {
	if f.byEnd == nil || written == "" {
		return ""
	}
	written = path.Clean(written)
	for _, spelling := range (Place{Path: written}).Spellings() {
		if spelling != "" && f.byEnd()[spelling] == spelling {
			return spelling
		}
	}
	return f.byEnd()[written]
}

const (
	// delimiters set a path apart from the text before it, unless they are part of its name.
	delimiters = " \t\n`'\"“‘([<>*,;|—"
	// maxPath bounds the text that is tried as one path.
	maxPath = 300
)

// has reports whether the text is a file's path and no more. Find alone would take "/etc and src/a.go" for one from the root of a disk.
func (f Files) has(written string) bool {
	pieces := func(s string) int {
		return len(strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(delimiters, r) }))
	}
	file := f.Find(written)
	return file != "" && pieces(written) <= pieces(file)
}

// Place reads a path as agents write it: with `:4`, `:4-9`, `#L4`, `line 4` or `:name` after it, or with nothing.
func (f Files) Place(written string) (p Place) {
	written = strings.TrimSpace(strings.NewReplacer(NotFound, "", "`", "").Replace(written))
	known := min(len(written), maxPath)
	for known > 0 && !f.has(written[:known]) {
		known = max(0, strings.LastIndexAny(written[:known], ":#, "))
	}
	rest := written[known:]
	if m := text.Regexp(`^(.*?)(?::L?|#L|,? \(?lines? )(\d+)(?:[-–]L?(\d+))?`).FindStringSubmatch(rest); m != nil {
		p.Line, p.Last = lineRange(m[2], m[3])
		rest = m[1]
	}
	if known > 0 {
		p.Path = path.Clean(written[:known])
	} else if guess := text.Regexp(`[:#][^/]*$`).ReplaceAllString(rest, ""); guess != "" {
		p.Path = path.Clean(guess)
	}
	return p
}

func lineRange(from, to string) (first, last int) {
	first, _ = strconv.Atoi(from)
	last, _ = strconv.Atoi(to)
	return first, max(first, last)
}
