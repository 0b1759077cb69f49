// Package document reads the Markdown that large work leaves in a repository,
// as people write it. It is pure: it touches no clock, disk or process.
package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// line is one line of a document.
type line struct {
	text string
	// level is 1 to 6 for a heading, boldLevel or labelLevel for bold that stands in for one, and otherwise 0.
	level int
	title string
	// code is set inside a fence or a comment.
	code bool
}

const (
	boldLevel  = 7 // **Vision**
	labelLevel = 8 // **Vision:** and the text after it
)

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// startsSection reports whether the line is a heading. A bold label with text after it is not.
func (l line) startsSection() bool { return l.level > 0 && l.level < labelLevel }

var (
	boldStart = regexp.MustCompile(`^(?:\d[\d.]*\)?\s+)?(?:\*\*|__)(.+?)(?:\*\*|__)(.*)$`)
	listItem  = regexp.MustCompile(`^\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?`)
	numbering = regexp.MustCompile(`^\W*(?:(?:section|part)\s+)?(?:\d[\d.]*|(?:[ivx]+|[a-z])[.)])\W*\s`)
)

// parse splits a document into lines, and finds its headings and code. It forgives more than
// CommonMark does, such as bold text for a heading, or no space after the #.
func parse(document string) []line {
	raw := strings.Split(strings.TrimSuffix(text.Decode([]byte(document)), "\n"), "\n")
	lines := make([]line, len(raw))
	var fence string
	for i, s := range raw {
		l, trimmed := &lines[i], strings.TrimSpace(s)
		l.text = s
		if fence != "" {
			l.code = true
			if closesFence(fence, trimmed) {
				fence = ""
			}
			continue
		}
		if fence = fenceOpenedBy(trimmed); fence != "" {
			l.code = true
		} else if level := underlineLevel(trimmed); level > 0 && i > 0 && lines[i-1].canBeUnderlined() {
			lines[i-1].level, lines[i-1].title = level, strings.TrimSpace(lines[i-1].text)
		} else if !strings.HasPrefix(s, "    ") && !strings.HasPrefix(s, "\t") {
			l.level, l.title = heading(trimmed)
		}
	}
	return lines
}

// fenceOpenedBy returns what ends the fence or comment that the line opens, if it opens one.
func fenceOpenedBy(s string) string {
	if strings.HasPrefix(s, "<!--") && !strings.Contains(s, "-->") {
		return "-->"
	}
	for _, mark := range []string{"`", "~"} {
		info := strings.TrimLeft(s, mark)
		if n := len(s) - len(info); n >= 3 && !strings.Contains(info, "`") {
			return s[:n]
		}
	}
	return ""
}

func closesFence(fence, s string) bool {
	if fence == "-->" {
		return strings.Contains(s, fence)
	}
	return strings.HasPrefix(s, fence) && strings.Trim(s, fence[:1]) == ""
}

func underlineLevel(s string) int {
	switch {
	case len(s) < 2:
	case strings.Trim(s, "=") == "":
		return 1
	case strings.Trim(s, "-") == "":
		return 2
	}
	return 0
}

// canBeUnderlined reports whether an underline would make the line a heading.
func (l line) canBeUnderlined() bool {
	s := strings.TrimSpace(l.text)
	return !l.code && (l.level == 0 || l.level == boldLevel) && s != "" && underlineLevel(s) == 0 &&
		!strings.HasPrefix(s, "- ") && !strings.HasPrefix(s, "* ") && s[0] != '|'
}

func heading(s string) (level int, title string) {
	rest := strings.TrimLeft(s, "#")
	if level = len(s) - len(rest); level > 0 {
		// A missing space is forgiven, except where it would make "#123" a heading.
		if level > 6 || rest == "" || level == 1 && unicode.IsDigit(rune(rest[0])) {
			return 0, ""
		}
		return level, strings.Trim(rest, "# \t")
	}
	switch m := boldStart.FindStringSubmatch(s); {
	case m == nil:
	case strings.Trim(m[2], ": ") == "":
		return boldLevel, m[1]
	case strings.HasSuffix(m[1], ":") || strings.HasPrefix(m[2], ":"):
		return labelLevel, m[1]
	}
	return 0, ""
}

// sectionEnd returns the index of the first line after the section that starts at i.
func sectionEnd(lines []line, i int) int {
	for j := i + 1; j < len(lines); j++ {
		if lines[j].level > 0 && lines[j].level <= lines[i].level {
			return j
		}
	}
	return len(lines)
}

// titleKey is a title without its case, number and punctuation, between spaces.
func titleKey(title string) string {
	k := " " + strings.Join(text.Words(numbering.ReplaceAllString(strings.ToLower(title), "")), " ") + " "
	return strings.ReplaceAll(k, " non functional ", " nonfunctional ")
}

// findSection returns the index of the first heading that stands for a section, or -1.
// "2. Target users" and "User" do for Users, and "User journeys" does not.
func findSection(lines []line, section string) int {
	wanted := titleKey(section)
	return slices.IndexFunc(lines, func(l line) bool {
		if l.level == 0 {
			return false
		}
		heading := titleKey(l.title)
		return strings.Contains(heading, wanted) || strings.TrimRight(heading, "s ") == strings.TrimRight(wanted, "s ")
	})
}

func joinLines(lines []line) string {
	return strings.Join(lists.Map(lines, func(l line) string { return l.text }), "\n")
}

// kindInTitle matches the words with which a title only says what kind of document follows.
var kindInTitle = regexp.MustCompile(`(?i)^(?:product )?brief\b[\s:–—-]*(?:for |of )?|[\s:–—-]*\b(?:product )?brief$`)

// Subject returns what a product brief is about, by its title.
func Subject(brief string) string {
	return cmp.Or(kindInTitle.ReplaceAllString(text.Title(brief, 200), ""), "what the product brief describes")
}
