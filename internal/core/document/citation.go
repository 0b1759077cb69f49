package document

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// NotFound follows a citation that points at nothing.
const NotFound = " [not found in the repository]"

// citedPath matches the word before a cited line's number. Its only brackets are those of routes, as in app/[id]/(group)/page.tsx.
const citedPath = "((?:[^\\s`'\"(\\[<*,;]|\\[+[\\w.-]+\\]|\\([\\w.-]+\\)/)+?)"

// lineCitation matches a whole word that ends in :LINE or :LINE-LINE, and a closing backtick.
var lineCitation = regexp.MustCompile(citedPath + ":(\\d+)(?:[-–](\\d+))?(?::\\d+)?\\b`?")

// MarkCitations marks each `path:line` in prose that is past the file's end.
// lines returns a file's length, or 0 if there is no such file.
func MarkCitations(prose string, lines func(path string) int) string {
	var marked strings.Builder
	done := 0
	for _, at := range lineCitation.FindAllStringSubmatchIndex(prose, -1) {
		parts := lineCitation.FindStringSubmatch(prose[at[0]:at[1]])
		first, _ := strconv.Atoi(parts[2])
		last, _ := strconv.Atoi(parts[3])
		holds := func(name string) bool { return first >= 1 && max(first, last) <= lines(path.Clean(name)) }
		marked.WriteString(prose[done:at[1]])
		if looksLikeFile(parts[1]) && !slices.ContainsFunc(readings(prose[done:at[0]], parts[1]), holds) {
			marked.WriteString(NotFound)
		}
		done = at[1]
	}
	return marked.String() + prose[done:]
}

// readings returns the paths that a cited word may stand for: it may be escaped as in a link, or the end of a name with spaces.
func readings(before, word string) []string {
	names := []string{word}
	if unescaped, err := url.PathUnescape(word); err == nil {
		names = append(names, unescaped)
	}
	const mostSpaces = 4
	before = before[strings.LastIndexAny(before, "\n`'\"([<*")+1:]
	for range mostSpaces {
		rest, spaced := strings.CutSuffix(before, " ")
		if !spaced {
			break
		}
		start := strings.LastIndexByte(rest, ' ') + 1
		before, word = rest[:start], rest[start:]+" "+word
		names = append(names, word)
	}
	return names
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
