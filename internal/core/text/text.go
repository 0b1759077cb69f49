// Package text makes text from files, users and agents safe to show, to
// shorten and to pass on. It does no I/O.
package text

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"muster/internal/core/lists"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

const ellipsis = "…"

// Line returns the first line of s that is not blank, as plain text of at most limit runes.
func Line(s string, limit int) string {
	for raw := range strings.Lines(s) {
		line, _, _ := strings.Cut(strings.TrimSpace(Plain(raw)), "\n")
		if line != "" {
			return shorten(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), limit)
		}
	}
	return ""
}

var frontMatter = regexp.MustCompile(`\A\s*(?:---[ \t]*\r?\n(?:[ \t]*(?:#.*)?\r?\n)*[\w"-][\w "-]*:(?s:.*?)\n(?:---|\.\.\.)|\+\+\+[ \t]*\r?\n(?s:.*?)\n\+\+\+)[ \t]*(?:\r?\n|\z)`)

// WithoutFrontMatter drops the block of keys that a Markdown file may begin with, unless that is all there is.
func WithoutFrontMatter(s string) string {
	s = strings.TrimPrefix(s, "\ufeff")
	if rest := s[len(frontMatter.FindString(s[:min(len(s), 16<<10)])):]; strings.TrimSpace(rest) != "" {
		return rest
	}
	return s
}

// Title is Line for a request or a document: no front matter, opening comment or heading's mark is part of it.
func Title(s string, limit int) string {
	s = strings.TrimSpace(WithoutFrontMatter(s))
	for strings.HasPrefix(s, "<!--") {
		_, rest, _ := strings.Cut(s, "-->")
		if rest = strings.TrimSpace(rest); rest == "" {
			break
		}
		s = rest
	}
	if heading := strings.TrimLeft(s, "#"); strings.HasPrefix(heading, " ") {
		s = heading
	}
	return Line(s, limit)
}

func shorten(s string, limit int) string {
	switch {
	case utf8.RuneCountInString(s) <= limit:
		return s
	case limit <= 0:
		return ""
	}
	kept := fmt.Sprintf("%.*s", limit-1, s)
	// It ends between two words, unless that would lose much.
	if space := strings.LastIndexByte(s[:len(kept)+1], ' '); space >= len(kept)*3/4 {
		kept = kept[:space]
	}
	return strings.TrimSpace(kept) + ellipsis
}

// Tail returns the end of s in at most maxBytes bytes, from the start of a line if one is near.
func Tail(s string, maxBytes int) string {
	if maxBytes = max(maxBytes, 0); len(s) <= maxBytes {
		return s
	}
	cut := len(s) - maxBytes
	if i := strings.IndexByte(s[cut-1:], '\n'); i >= 0 && i <= maxBytes/4 {
		return s[cut+i:]
	}
	for cut < len(s) && !utf8.RuneStart(s[cut]) {
		cut++
	}
	return s[cut:]
}

// Slug names s in at most limit ASCII letters, digits and hyphens, for a branch
// or a path. Where s has nothing to make a name from, it is "work".
func Slug(s string, limit int) string {
	words := strings.Map(func(r rune) rune {
		switch r = unicode.ToLower(r); {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		case r == '\'', r == '’', unicode.Is(unicode.Mn, r):
			return -1 // An apostrophe or an accent does not end a word.
		}
		return ' '
	}, norm.NFKD.String(s[:min(len(s), 4096)]))
	name := cmp.Or(strings.Join(strings.Fields(words), "-"), "work")
	if limit = max(limit, 0); len(name) <= limit {
		return name
	}
	if word := strings.LastIndexByte(name[:limit+1], '-'); word > 0 {
		return name[:word]
	}
	return name[:limit]
}

// ShellQuote makes s one word of a POSIX shell command.
func ShellQuote(s string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@"
	if s != "" && strings.Trim(s, safe) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// EscapeGlob returns a glob that matches just the path.
func EscapeGlob(path string) string { return Regexp(`[\\*?[\]{}]`).ReplaceAllString(path, `\$0`) }

// Nearest returns the valid word that was probably meant, or "" if none is close.
func Nearest(word string, valid []string) string {
	word = strings.ToLower(word)
	nearest, least := "", 0
	for _, candidate := range valid {
		lower := strings.ToLower(candidate)
		if len(word) > 2*len(lower)+2 {
			continue
		}
		distance := levenshtein.ComputeDistance(word, lower)
		clipped := min(len(word), len(lower)) >= 3 && (strings.HasPrefix(lower, word) || strings.HasPrefix(word, lower))
		near := clipped || distance <= max(2, len(lower)/3) && distance < len(lower)
		// Swapped letters are one slip.
		if slices.Equal(slices.Sorted(slices.Values([]byte(word))), slices.Sorted(slices.Values([]byte(lower)))) {
			distance = min(distance, 1)
		}
		if near && (nearest == "" || distance < least) {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Words returns the runs of letters and digits in s, in lower case.
func Words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Gist is the same for texts that differ only in case, spacing and punctuation.
func Gist(s string) string { return strings.Join(Words(Plain(s)), " ") }

const commonWords = " the and for with that this from not are was has have its into when then than but all any each can must should will use add fix make "

// Stems returns the words of s that are not too common, once each and without their endings, so that "saves" matches "saving".
func Stems(s string) (found []string) {
	for _, word := range Words(s) {
		if len(word) < 3 && !strings.ContainsAny(word, "0123456789") || strings.Contains(commonWords, " "+word+" ") {
			continue
		}
		for _, ending := range []string{"s", "ing", "ed", "e"} {
			if stem := strings.TrimSuffix(word, ending); len(stem) >= 3 {
				word = stem
			}
		}
		found = append(found, word)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Fence returns a run of at least so many backticks that s does not hold.
func Fence(s string, length int) string {
	for _, found := range Regexp("`+").FindAllString(s, -1) {
		length = max(length, len(found)+1)
	}
	return strings.Repeat("`", length)
}

// HasAnyPrefix reports whether s begins with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// Strings converts values of a named string type.
func Strings[T ~string](values []T) []string {
	return lists.Map(values, func(v T) string { return string(v) })
}

var compiled sync.Map

// Regexp compiles a pattern once, so that it can be written where it is used. It is for muster's own patterns, and panics at a bad one.
func Regexp(pattern string) *regexp.Regexp {
	re, ok := compiled.Load(pattern)
	if !ok {
		re, _ = compiled.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return re.(*regexp.Regexp)
}

// Count returns "1 file" or "3 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// List names the first few items, and says how many others there are.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:most], ", ") + " and " + strconv.Itoa(len(items)-most) + " more"
}
