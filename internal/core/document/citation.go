package document

import (
	"path"
	"slices"
	"strings"

	"muster/internal/core/text"
)

// NotFound follows a citation that points at nothing.
const NotFound = " [not found in the repository]"

// Reference is a part of some prose that cites lines of a file, or else a decision.
type Reference struct {
	Start, End int
	Place      Place
	Decision   string
}

// References returns what prose cites, in order. What is marked as NotFound is left out.
func (f Files) References(prose string) (found []Reference) {
	done := 0
	for _, at := range text.Regexp(`(?::L?(\d+)(?:[-–]L?(\d+))?(?::\d+)?|#L(\d+)(?:-L?(\d+))?)\b|(?:^|[^\w-])(D-\d{3,})\b`).FindAllStringSubmatchIndex(prose, -1) {
		group := func(n int) string { return prose[max(at[2*n], 0):max(at[2*n+1], 0)] }
		if id := group(5); id != "" {
			found = append(found, Reference{Start: at[1] - len(id), End: at[1], Decision: decisionID(id)})
			continue
		}
		from := max(done, at[0]-maxPath)
		written := f.pathEnding(prose[from:at[0]])
		if written == "" {
			// Only the last word is read again, so that a text full of numbers is read quickly.
			done = from + max(0, strings.LastIndexAny(prose[from:at[0]], delimiters))
			continue
		}
		cited := Reference{Start: at[0] - len(written), End: at[1], Place: Place{Path: path.Clean(written)}}
		cited.Place.Line, cited.Place.Last = lineRange(group(1)+group(3), group(2)+group(4))
		// An id in a file's name is no citation of its own.
		for len(found) > 0 && found[len(found)-1].End > cited.Start {
			found = found[:len(found)-1]
		}
		if done = cited.End; !strings.HasPrefix(prose[cited.closedAt(prose):], NotFound) {
			found = append(found, cited)
		}
	}
	return found
}

// pathEnding returns the longest end of a text that is a file's path, or else its last word if that looks like one.
func (f Files) pathEnding(before string) string {
	word, delimited := "", len(before) < maxPath
	for i, r := range before {
		if end := before[i:]; delimited {
			// A plain word such as the "node" of node:22 is not taken for the end of a longer path.
			if f.has(end) && (looksLikeFile(end) || strings.Contains(end, "/") || f.Find(end) == end) {
				return end
			}
			word = end
		}
		delimited = strings.ContainsRune(delimiters, r)
	}
	if delimited || !looksLikeFile(word) {
		return ""
	}
	return word
}

// closedAt returns where the code span or the Markdown link ends that the citation is the last part of, or else where that ends itself.
func (r Reference) closedAt(prose string) int {
	rest := prose[r.End:min(len(prose), r.End+maxPath)]
	if strings.HasSuffix(prose[:r.Start], "](") {
		return r.End + len(text.Regexp(`^(?: "[^"]*")?\)`).FindString(rest))
	}
	return r.End + len(text.Regexp("^(?:>\\)|`)").FindString(rest))
}

// MarkCitations marks each `path:line` in prose whose file is not there, or is too short. lines returns a file's length,
// and elsewhere tells a path that is known to be none of the files, whatever it ends in.
func (f Files) MarkCitations(prose string, lines func(file string) int, elsewhere func(path string) bool) string {
	var marked strings.Builder
	done := 0
	for _, cited := range f.References(prose) {
		if cited.Decision != "" || cited.Start < done {
			continue
		}
		if file := f.Find(cited.Place.Path); file == "" || elsewhere(cited.Place.Path) || cited.Place.Line < 1 || cited.Place.Last > lines(file) {
			end := cited.closedAt(prose)
			marked.WriteString(prose[done:end] + NotFound)
			done = end
		}
	}
	return marked.String() + prose[done:]
}

// looksLikeFile tells a path from an address with a port, an image with a tag, a time or a ratio.
func looksLikeFile(word string) bool {
	if strings.Contains(word, ":") {
		return false
	}
	name := path.Base(word)
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	if extension == "" {
		return strings.HasSuffix(name, "file") && name != "file" || name == strings.ToUpper(name) && name != strings.ToLower(name) && len(name) > 5
	}
	host := name == word && slices.Contains([]string{"com", "org", "net", "io", "dev", "local", "internal"}, extension)
	return !host && extension[0] >= 'a' && extension[0] <= 'z'
}
