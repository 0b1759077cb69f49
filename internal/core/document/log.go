package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"muster/internal/core/text"
)

// Entry is one decision of a decision log.
type Entry struct {
	// ID is empty if the log gives it no D-number.
	ID string
	// Body holds the other cells of a table's row as fields.
	Title, Body string
	// Under is the title of the section that holds it.
	Under string
	// From and To are the indexes of its first line and of the one after its last.
	From, To int
	Form     Form
}

// Form is how an entry is written. Each says more than the one before.
type Form int

// The forms.
const (
	Row Form = iota
	Line
	Section
)

var (
	headingEntry = regexp.MustCompile(`(?i)^(.*?)[(\[*_\x60]*\bD-(\d{1,9})\b(.*)$`)
	lineEntry    = regexp.MustCompile(`(?i)^[\s|*_\x60\[]*(~~)?[*_\x60\[]*D-(\d{1,9})([*_\x60\]~]+.*|\s*[:.|(—–-].*)$`)
	fieldLine    = regexp.MustCompile(`(?i)^[\s>#*_+-]*(date|source|run|status|decision|rationale|why|reasons?|context|consequences|options|alternatives(?: considered)?|affects|replaces|supersedes|(?:superseded|replaced) by)[*_]*\s*(?::(?:\*\*|__)?\s*(.*))?$`)
	titleColumn  = regexp.MustCompile(`(?i)^(?:decision|title|summary|what)`)
)

// ParseLog returns a log's decisions, whether they are headings, list items or rows of a table.
// Two that have one id are both returned, unless one only lists the other.
func ParseLog(content string) []Entry {
	lines := parse(visible(content))
	var entries []Entry
	var headings []line
	var header []string
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		if l.startsSection() {
			headings = slices.DeleteFunc(headings, func(above line) bool { return above.level >= l.level })
		}
		e := Entry{From: i}
		switch {
		case l.code:
		case startsTable(lines, i):
			header, i = cells(l.text), i+1
		case l.startsSection():
			e, header = sectionEntry(lines, i), nil
		case header != nil && strings.Contains(l.text, "|"):
			e = rowEntry(header, cells(l.text), i)
		default:
			e, header = itemEntry(lines, i), nil
		}
		if e.ID == "" && (topicOf(e.Title) == "" || e.Form == Line && len(headings) > 0 && aboutTheFile.MatchString(headings[len(headings)-1].title)) {
			if l.startsSection() {
				headings = append(headings, l)
			}
			continue
		}
		if len(headings) > 0 {
			e.Under = headings[len(headings)-1].title
		}
		entries, i = append(entries, e), e.To-1
	}
	return withoutIndex(entries)
}

// withoutIndex keeps, of the entries with one id, the fullest, and those that are another decision. A status in the index counts.
func withoutIndex(all []Entry) (entries []Entry) {
	withID := map[string][]int{}
	for _, e := range all {
		i := slices.IndexFunc(withID[e.ID], func(at int) bool { return e.ID != "" && listsOther(entries[at], e) })
		if i < 0 {
			if e.ID != "" {
				withID[e.ID] = append(withID[e.ID], len(entries))
			}
			entries = append(entries, e)
			continue
		}
		kept := &entries[withID[e.ID][i]]
		if e.Form > kept.Form {
			*kept, e = e, *kept
		}
		if status := e.Fields()["status"]; status != "" {
			kept.Body += "\nStatus: " + status
		}
	}
	return entries
}

// listsOther reports whether two entries with one id are one decision. A line that ends with its date is no index.
func listsOther(a, b Entry) bool {
	if a.Form > b.Form {
		a, b = b, a
	}
	return text.Gist(a.Title) == text.Gist(b.Title) || a.Form != b.Form && !text.Regexp(`\(\d{4}-\d\d-\d\d, .*\)$`).MatchString(a.Title)
}

// numbered returns an entry with the id and title that the pattern finds, if it does.
func numbered(pattern *regexp.Regexp, s string) (Entry, bool) {
	m := pattern.FindStringSubmatch(s)
	if m == nil {
		return Entry{}, false
	}
	const marks = " \t*_`~]):.|—–-"
	title := cmp.Or(text.Regexp("^[*_`~\\])]*\\s*[:.|—–-]?(?:\\*\\*)?\\s*").ReplaceAllString(m[3], ""), strings.TrimRight(m[1], marks))
	// What stands before the id may say that the decision no longer holds.
	if before := strings.TrimSpace(m[1]); strings.HasSuffix(before, "~~") || strings.HasPrefix(before, "[") {
		title = before + " " + title
	}
	return Entry{ID: decisionID(m[2]), Title: strings.Trim(strings.TrimSuffix(inline(title), "**"), " |")}, true
}

// sectionEntry reads a heading with an id, or one without that has prose or fields under it and no other decision.
func sectionEntry(lines []line, i int) Entry {
	e, hasID := numbered(headingEntry, lines[i].title)
	end := sectionEnd(lines, i)
	inner := slices.IndexFunc(lines[i+1:end], func(l line) bool {
		if l.startsSection() {
			return !fieldLine.MatchString(l.title) && (!hasID || headingEntry.MatchString(l.title))
		}
		return !l.code && l.startsWithID()
	})
	if inner >= 0 {
		end = i + 1 + inner
	}
	body := lines[i+1 : end]
	if !hasID {
		isListed := func(l line) bool { return listItem.MatchString(l.text) || tableRule.MatchString(l.text) }
		hasFields := slices.ContainsFunc(body, func(l line) bool { return !l.code && !indented(l.text) && fieldLine.MatchString(l.text) })
		if inner >= 0 || lines[i].level == 1 || !hasFields && (slices.ContainsFunc(body, isListed) || len(Items(joinLines(body))) == 0) {
			return Entry{}
		}
		e.Title = inline(lines[i].title)
	}
	e.Body, e.From, e.To, e.Form = strings.TrimSpace(joinLines(body)), i, end, Section
	return e
}

func (l line) startsWithID() bool {
	return lineEntry.MatchString(listItem.ReplaceAllString(l.text, ""))
}

// itemEntry reads a line that begins with an id, or a list item, with what is indented under it.
func itemEntry(lines []line, i int) Entry {
	if !lines[i].startsWithID() && !listItem.MatchString(lines[i].text) {
		return Entry{}
	}
	wrap := i + 1
	for wrap < len(lines) && wrap < wrapEnd(lines[:wrap+1], wrap-1) && !lines[wrap].startsWithID() && !fieldLine.MatchString(lines[wrap].text) {
		wrap++
	}
	end := wrap
	for end < len(lines) && !lines[end].startsWithID() && !lines[end].blank() &&
		(indentOf(lines[end].text) > indentOf(lines[i].text) || !listItem.MatchString(lines[end].text) && fieldLine.MatchString(lines[end].text)) {
		end++
	}
	title := strings.Join(strings.Fields(listItem.ReplaceAllString(joinLines(lines[i:wrap]), "")), " ")
	e, ok := numbered(lineEntry, title)
	if !ok {
		e.Title = inline(title)
	}
	e.Body, e.From, e.To, e.Form = strings.TrimSpace(joinLines(lines[wrap:end])), i, end, Line
	return e
}

func rowEntry(header, row []string, i int) Entry {
	e := Entry{From: i, To: i + 1}
	named := slices.IndexFunc(header, titleColumn.MatchString)
	for column, cell := range row[:min(len(row), len(header))] {
		switch {
		case e.ID == "" && column < 2 && text.Regexp(`(?i)^\W*D-\d{1,9}\b(?:\W*|\]\(.*)$`).MatchString(cell):
			e.ID = DecisionID(cell)
		case e.Title == "" && (column == named || column > named && !fieldLine.MatchString(header[column]) && text.Regexp(`\pL`).MatchString(cell)):
			e.Title = cell
		case fieldLine.MatchString(header[column]):
			e.Body += header[column] + ": " + cell + "\n"
		}
	}
	return e
}

// Fields returns the labelled parts of an entry's body, by their labels in lower case. What has no label is under "".
func (e Entry) Fields() map[string]string {
	fields, label := map[string]string{}, ""
	for _, l := range parse(e.Body) {
		value := l.text
		switch m := fieldLine.FindStringSubmatch(l.text); {
		case l.code || l.isEmpty():
			if fields[label] != "" {
				label = ""
			}
			continue
		case m != nil:
			if label, value = strings.ToLower(m[1]), m[2]; fields[label] != "" {
				fields[label] += ";"
			}
		case listItem.MatchString(l.text) && !indented(l.text) && fields[label] != "":
			label = ""
		}
		fields[label] += " " + listItem.ReplaceAllString(value, "")
	}
	for label, value := range fields {
		fields[label] = inline(value)
	}
	return fields
}
