package document

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"muster/internal/core/text"
)

// Item is one thing that a list of notes says: a bullet, a paragraph or a row of a table.
type Item struct {
	// Topic is the heading or label above it, unless that only says what kind of file this is.
	Topic, Text string
	// Ticked is set on an item whose box is.
	Ticked bool
}

func (i Item) String() string {
	if i.Topic == "" {
		return i.Text
	}
	return strings.TrimRight(i.Topic, ":.") + ": " + i.Text
}

// longParagraph is the length above which a paragraph is several items, so that its end can be found too.
const longParagraph = 400

var (
	comment      = regexp.MustCompile("(?s)`[^`\n]*`|<!--.*?(?:-->|\\z)")
	quoteOrDot   = regexp.MustCompile(`(?m)^ {0,3}(?:> ?)+|^([ \t]*)[•‣◦–]([ \t])`)
	struck       = regexp.MustCompile(`~~.+?~~`)
	bold         = regexp.MustCompile(`(^|[\s(])\*\*([^*]+)\*\*`)
	ticked       = regexp.MustCompile(`^\s*\S+\s+\[[xX]\]`)
	tableRule    = regexp.MustCompile(`^[\s:-]*\|[\s|:-]*-[\s|:-]*$`)
	sentenceEnd  = regexp.MustCompile(`[.!?]\s+`)
	provenance   = regexp.MustCompile(`(?i)^(?:source|frequency|date|author|(?:last )?updated)\s*:`)
	genericTitle = regexp.MustCompile(`(?i)^[\W\d]*(?:(?:our|project|the) )?(?:lessons?(?: learn(?:ed|t))?|learned in runs|context|notes|known issues|decisions?(?: log| records)?)?[\W\d]*$`)
	aboutTheFile = regexp.MustCompile(`(?i)^\W*(?:this (?:file|document|page|log)\b|how to use this\b|(?:add|record|write|list)\b[^.]*\b(?:here|below)\W*$)`)
	blankToFill  = regexp.MustCompile(`(\x60[^\x60]*\x60)|\[[^\]]*\]|<[^>]*>|\{+[^}]*\}+`)
	nothingYet   = regexp.MustCompile(`(?i)^(?:[^:]{0,40}(?::| - ))?[^\pL\pN]*(?:tbd|todo|n/a|to be (?:determined|done|filled in)|(?:none|nothing|no (?:known )?(?:lessons|issues|entries|decisions)(?: learned)?)(?: (?:here|known|recorded))?(?: yet| so far)?)?[^\pL\pN]*$`)
)

// Items returns what a file of notes says, in its order. Comments, what is struck out and a template's blanks say nothing.
func Items(content string) []Item {
	content = quoteOrDot.ReplaceAllStringFunc(text.WithoutFrontMatter(visible(content)), func(mark string) string {
		if strings.Contains(mark, ">") {
			return ""
		}
		return quoteOrDot.ReplaceAllString(mark, "$1-$2")
	})
	r := itemReader{lines: parse(content)}
	for r.at < len(r.lines) {
		switch l := r.lines[r.at]; {
		case l.code || l.isEmpty():
			r.at++
		case l.startsSection():
			r.heading()
		case startsTable(r.lines, r.at):
			r.table()
		case listItem.MatchString(l.text):
			r.listItem(r.topic)
		default:
			r.paragraph()
		}
	}
	return r.items
}

// visible returns what a reader sees of a file, with every line in its place.
func visible(content string) string {
	plain := strings.ReplaceAll(text.Plain(text.Decode([]byte(content))), "\u00a0", " ")
	return comment.ReplaceAllStringFunc(plain, func(found string) string {
		if found[0] == '`' {
			return found
		}
		return strings.Repeat("\n", strings.Count(found, "\n"))
	})
}

// isEmpty is also true of a rule, an underline and a bullet with nothing after it.
func (l line) isEmpty() bool { return strings.Trim(l.text, " \t-=*_+") == "" }

type itemReader struct {
	lines []line
	at    int
	topic string
	// titled is set once the file's own title has gone by.
	titled bool
	items  []Item
}

func (r *itemReader) add(item Item) {
	item.Text = inline(struck.ReplaceAllString(item.Text, ""))
	if !IsPlaceholder(item.Text) && !provenance.MatchString(item.Text) && !aboutTheFile.MatchString(item.Text) && !struck.MatchString(item.Topic) {
		r.items = append(r.items, item)
	}
}

// IsPlaceholder reports whether a text only holds the place of one: "TBD", "None yet", "Name: [what it is]".
func IsPlaceholder(s string) bool {
	return nothingYet.MatchString(blankToFill.ReplaceAllString(s, "$1"))
}

// inline puts text on one line, without bold.
func inline(s string) string {
	return strings.Join(strings.Fields(bold.ReplaceAllString(s, "$1$2")), " ")
}

func topicOf(title string) string {
	if title = strings.TrimSuffix(inline(title), ":"); genericTitle.MatchString(title) || IsPlaceholder(title) || aboutTheFile.MatchString(title) {
		return ""
	}
	return title
}

// heading sets the topic. A sentence with nothing under it is an item itself.
func (r *itemReader) heading() {
	l := r.lines[r.at]
	isTitle := l.level == 1 && !r.titled
	bare := !slices.ContainsFunc(r.lines[r.at+1:sectionEnd(r.lines, r.at)], func(l line) bool { return !l.isEmpty() })
	if r.topic = ""; !isTitle {
		r.topic = topicOf(l.title)
	}
	if bare && len(strings.Fields(r.topic)) > 3 {
		r.add(Item{Text: r.topic})
	}
	r.titled = true
	r.at++
}

// wrapped returns the line with those that continue it, and the code that it announces.
func (r *itemReader) wrapped() string {
	from := r.at
	r.at = wrapEnd(r.lines, from)
	s := listItem.ReplaceAllString(joinLines(r.lines[from:r.at]), "")
	if !strings.HasSuffix(strings.TrimSpace(s), ":") {
		return s
	}
	for r.skipEmpty(); r.at < len(r.lines) && r.lines[r.at].code; r.at++ {
		if code := r.lines[r.at].text; fenceOpenedBy(strings.TrimSpace(code)) == "" {
			s += " " + code
		}
	}
	return s
}

// wrapEnd returns the index of the first line that does not continue the one at i.
func wrapEnd(lines []line, i int) int {
	for i++; i < len(lines); i++ {
		if l := lines[i]; l.code || l.isEmpty() || l.level > 0 && !indented(l.text) || listItem.MatchString(l.text) || startsTable(lines, i) {
			break
		}
	}
	return i
}

// skipEmpty reports whether a line is left.
func (r *itemReader) skipEmpty() bool {
	for r.at < len(r.lines) && r.lines[r.at].isEmpty() {
		r.at++
	}
	return r.at < len(r.lines)
}

func indentOf(s string) int {
	s = strings.ReplaceAll(s, "\t", "    ")
	return len(s) - len(strings.TrimLeft(s, " "))
}

// listItem reads an item with all that is indented under it. One that is only a label is the topic of those.
func (r *itemReader) listItem(topic string) {
	first := r.lines[r.at].text
	item := Item{Topic: topic, Text: r.wrapped(), Ticked: ticked.MatchString(first)}
	before := len(r.items)
	for r.skipEmpty() && indentOf(r.lines[r.at].text) > indentOf(first)+1 {
		if r.lines[r.at].code {
			r.at++
		} else {
			r.listItem(inline(item.Text))
		}
	}
	if label := inline(item.Text); len(r.items) > before && (strings.HasSuffix(label, ":") || len(strings.Fields(label)) < 3) {
		return
	}
	for _, nested := range r.items[before:] {
		item.Text = strings.TrimRight(item.Text, ". ") + "; " + nested.Text
	}
	r.items = r.items[:before]
	r.add(item)
}

// paragraph reads one, and the list that follows it. Over a list of blanks, it is a template's advice.
func (r *itemReader) paragraph() {
	s, topic, before := inline(r.wrapped()), r.topic, len(r.items)
	if strings.HasSuffix(s, ":") && r.atList() {
		topic = cmp.Or(topicOf(s), topic)
	} else {
		r.addProse(s)
	}
	from, prose := r.at, len(r.items)
	for r.atList() {
		r.listItem(topic)
	}
	if len(r.items) == prose && blankToFill.MatchString(joinLines(r.lines[from:r.at])) {
		r.items = r.items[:before]
	}
}

func (r *itemReader) atList() bool { return r.skipEmpty() && listItem.MatchString(r.lines[r.at].text) }

func (r *itemReader) addProse(s string) {
	part := ""
	for _, sentence := range sentencesOf(s) {
		if part != "" && len(part)+len(sentence) > longParagraph {
			r.add(Item{Topic: r.topic, Text: part})
			part = ""
		}
		part += sentence
	}
	r.add(Item{Topic: r.topic, Text: part})
}

// FirstSentence returns how a text begins, without a full stop.
func FirstSentence(s string) string { return strings.TrimRight(sentencesOf(s)[0], ". \t\r\n") }

// sentencesOf cuts text after each sentence. The parts add up to it.
func sentencesOf(s string) (sentences []string) {
	from := 0
	for _, end := range sentenceEnd.FindAllStringIndex(s, -1) {
		sentences, from = append(sentences, s[from:end[1]]), end[1]
	}
	return append(sentences, s[from:])
}

func startsTable(lines []line, i int) bool {
	return i+1 < len(lines) && strings.Contains(lines[i].text, "|") && tableRule.MatchString(lines[i+1].text)
}

func cells(row string) []string {
	all := strings.Split(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(row), "|"), "|"), `\|`, "\x00"), "|")
	for i, cell := range all {
		all[i] = inline(strings.ReplaceAll(cell, "\x00", "|"))
	}
	return all
}

func (r *itemReader) table() {
	header := cells(r.lines[r.at].text)
	for r.at += 2; r.at < len(r.lines) && strings.Contains(r.lines[r.at].text, "|"); r.at++ {
		var said []string
		for i, cell := range cells(r.lines[r.at].text) {
			counts := i < len(header) && (provenance.MatchString(header[i]+":") || slices.Contains([]string{"#", "no", "no.", "id"}, strings.ToLower(header[i])))
			if !counts && !IsPlaceholder(cell) {
				said = append(said, cell)
			}
		}
		r.add(Item{Topic: r.topic, Text: strings.Join(said, " — ")})
	}
}
