package document

import (
	"regexp"
	"strconv"
	"strings"
)

// Entry is one decision of a decision log.
type Entry struct {
	ID          string
	Number      int
	Title, Body string
}

var (
	// A short number is a citation only after "implements": D-1 is also a day and a visa.
	citation     = regexp.MustCompile(`(?i:implements\s+D-(\d+))|(?:^|[^\w-])_*D-(\d{3,})`)
	anyID        = regexp.MustCompile(`(?i)\bD-?(\d{1,9})\b`)
	headingEntry = regexp.MustCompile(`(?i)^(.*?)[(\[*_\x60]*\bD-(\d{1,9})\b(.*)$`)
	lineEntry    = regexp.MustCompile(`(?i)^[\s|*_\x60\[]*()D-(\d{1,9})([*_\x60\]]+.*|\s*[:.|(—–-].*)$`)
)

// Cited returns the ids of the decisions that the text cites, once each.
func Cited(content string) []string {
	var ids []string
	seen := map[string]bool{}
	for _, m := range citation.FindAllStringSubmatch(content, -1) {
		if id := decisionID(m[1] + m[2]); !seen[id] {
			seen[id], ids = true, append(ids, id)
		}
	}
	return ids
}

// DecisionID returns the first id in the text as the log spells it, or nothing.
func DecisionID(s string) string {
	if m := anyID.FindStringSubmatch(s); m != nil {
		return decisionID(m[1])
	}
	return ""
}

// decisionID spells an id or its number as the log does: D-007.
func decisionID(s string) string {
	number := strings.TrimLeft(s, "Dd-0")
	return "D-" + strings.Repeat("0", max(0, 3-len(number))) + number
}

// ParseLog returns a log's decisions, whether they are headings, list items or rows of a table.
func ParseLog(content string) []Entry {
	lines := parse(content)
	var entries []Entry
	index, hasHeading := map[string]int{}, map[string]bool{}
	for i, l := range lines {
		e, ok := parseEntry(l)
		at, seen := index[e.ID]
		if !ok || hasHeading[e.ID] || seen && !l.startsSection() {
			continue
		}
		// An entry with a heading outranks a one-line entry, which may be only an index.
		if hasHeading[e.ID] = l.startsSection(); l.startsSection() {
			e.Body = entryBody(lines[i+1 : sectionEnd(lines, i)])
		}
		if seen {
			entries[at] = e
		} else {
			index[e.ID], entries = len(entries), append(entries, e)
		}
	}
	return entries
}

func parseEntry(l line) (Entry, bool) {
	var m []string
	if l.startsSection() {
		m = headingEntry.FindStringSubmatch(l.title)
	} else if !l.code {
		m = lineEntry.FindStringSubmatch(listItem.ReplaceAllString(l.text, ""))
	}
	if m == nil {
		return Entry{}, false
	}
	const marks = " \t*_]):.|—–-"
	title := strings.TrimLeft(m[3], marks)
	if title == "" {
		title = strings.TrimRight(m[1], marks)
	}
	number, _ := strconv.Atoi(m[2]) // at most nine digits
	title = strings.TrimRight(strings.ReplaceAll(title, "**", ""), " \t|")
	return Entry{ID: decisionID(m[2]), Number: number, Title: title}, true
}

// entryBody is the text below an entry's heading, which ends where another decision begins.
func entryBody(lines []line) string {
	for i, l := range lines {
		if _, ok := parseEntry(l); ok {
			lines = lines[:i]
			break
		}
	}
	return strings.TrimSpace(joinLines(lines))
}
