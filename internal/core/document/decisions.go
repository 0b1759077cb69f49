package document

import (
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
	citation     = lazy(`(?i:implements\s+D-(\d+))|(?:^|[^\w-])_*D-(\d{3,})`)
	headingEntry = lazy(`(?i)^(.*?)[(\[*_\x60]*\bD-(\d{1,9})\b(.*)$`)
	lineEntry    = lazy(`(?i)^[\s|*_\x60\[]*()D-(\d{1,9})([*_\x60\]]+.*|\s*[:.|(—–-].*)$`)
)

// Cited returns the ids of the decisions that the text cites, once each.
func Cited(text string) []string {
	var ids []string
	seen := map[string]bool{}
	for _, m := range citation().FindAllStringSubmatch(text, -1) {
		if id := decisionID(m[1] + m[2]); !seen[id] {
			seen[id], ids = true, append(ids, id)
		}
	}
	return ids
}

// decisionID spells an id or its number as the log does: D-007.
func decisionID(s string) string {
	number := strings.TrimLeft(s, "Dd-0")
	return "D-" + strings.Repeat("0", max(0, 3-len(number))) + number
}

// ParseLog returns a log's decisions, whether they are headings, list items or rows of a table.
func ParseLog(text string) []Entry {
	lines := parse(text)
	var entries []Entry
	index, headed := map[string]int{}, map[string]bool{}
	for i, l := range lines {
		e, ok := entry(l)
		at, seen := index[e.ID]
		if !ok || headed[e.ID] || seen && !l.heads() {
			continue
		}
		// A full record outranks a line, which may be only an index.
		if headed[e.ID] = l.heads(); l.heads() {
			e.Body = body(lines[i+1 : end(lines, i)])
		}
		if seen {
			entries[at] = e
		} else {
			index[e.ID], entries = len(entries), append(entries, e)
		}
	}
	return entries
}

func entry(l line) (Entry, bool) {
	var m []string
	if l.heads() {
		m = headingEntry().FindStringSubmatch(l.title)
	} else if !l.code {
		m = lineEntry().FindStringSubmatch(listItem().ReplaceAllString(l.text, ""))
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

// body is the text of a record, which ends where another decision begins.
func body(lines []line) string {
	for i, l := range lines {
		if _, ok := entry(l); ok {
			lines = lines[:i]
			break
		}
	}
	return strings.TrimSpace(join(lines))
}
