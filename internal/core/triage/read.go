package triage

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// MaxRequest is the size in bytes of the longest request that callers should accept.
const MaxRequest = 10 << 20

const (
	// Words are read from this much of a request's start and end, where people
	// say what they want. Paths are read from all of it.
	headBytes, tailBytes = 16 << 10, 4 << 10
	// maxTitle is how many words of a long first line count as its title.
	maxTitle = 40
	// maxHeading tells a form's heading from a whole form that has lost its line breaks.
	maxHeading = 16
	// maxPaths is how many paths are kept, besides those that raise the risk.
	maxPaths = 100
)

// reading is a request, taken apart.
type reading struct {
	*Routes
	words  []word
	title  int // words[:title] is the title, and the rest the body.
	hits   []hit
	paths  []string
	titled int  // paths[:titled] are named in the title.
	risk   Risk // The highest that a path sets.
	frames int  // Lines of a stack trace.
	items  int  // Lines of a list.
}

func (r *Routes) read(request string, repo *Repository) *reading {
	d := r.split(request, repo)
	for i, w := range d.words[:d.title] {
		if !r.model.Knows(w.stem) {
			d.words[i].stem = r.lexicon.respell(w.stem)
		}
	}
	d.findPhrases()
	return d
}

func (d *reading) findPhrases() {
	d.hits = d.lexicon.find(d.words, d.lists[key{"cues", "courtesy"}])
}

// split finds a request's words, title, paths and stack trace.
func (r *Routes) split(request string, repo *Repository) *reading {
	if repo == nil {
		repo = &Repository{}
	}
	d := &reading{Routes: r}
	request = withoutComments(strings.TrimPrefix(request, "\ufeff"))
	offset, fenced := 0, false
	for line := range strings.Lines(request) {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, "```") && strings.Count(trimmed, "```") == 1:
			fenced = !fenced
		case isFrame(trimmed):
			d.frames++
		default:
			d.readLine(trimmed, repo, fenced, headBytes-offset, len(request)-tailBytes-offset)
		}
		offset += len(line)
	}
	if d.title == 0 {
		d.title, d.titled = len(d.words), len(d.paths)
	}
	d.title = min(d.title, maxTitle)
	return d
}

// withoutComments drops HTML comments: in an issue they are the form's instructions, not the person's words.
func withoutComments(s string) string {
	var kept []string
	for {
		before, rest, opened := strings.Cut(s, "<!--")
		_, after, closed := strings.Cut(rest, "-->")
		if !opened || !closed {
			return strings.Join(append(kept, s), " ")
		}
		kept, s = append(kept, before), after
	}
}

// readLine takes a line's paths, and its words but for those between the offsets skip and resume.
// Pasted code opens no sentence, and so gives no order.
func (d *reading) readLine(line string, repo *Repository, code bool, skip, resume int) {
	if hasPrefix(line, "- ", "* ") || len(line) > 2 && line[0] <= '9' && line[0] >= '1' && hasPrefix(line[1:], ". ", ") ") {
		d.items++
		line = line[2:]
	}
	heading := hasPrefix(line, "##", "**") && strings.Count(line, " ") < maxHeading
	if heading || code {
		line = strings.ReplaceAll(line, "?", "") // A form's question is not the person's.
	} else {
		line = strings.ReplaceAll(line, "?**", ".")
	}
	// A form's tick boxes are promises to have read the rules, or short choices of which the ticked one counts.
	short := strings.Count(line, " ") < 6
	if strings.HasPrefix(line, "[ ]") && short {
		return
	}
	pasted := heading || code || hasPrefix(line, "[x]", "[X]") && !short && strings.Count(line, " ") < 2*maxHeading
	at, starts, previous, first := 0, true, "", len(d.words)
	for chunk := range strings.FieldsSeq(line) {
		var named []string
		link := strings.Contains(chunk, "://")
		if !link && !isInlineFrame(previous, chunk) {
			named = d.named(chunk, repo)
			d.keep(named)
		}
		previous = chunk
		if at += len(chunk) + 1; at > skip && at < resume || len(chunk) > headBytes {
			continue
		}
		if link || len(named) > 0 {
			// The words inside a name are no evidence: docs/auth/README.md is not about security.
			standIn := word{text: chunk, stem: address, starts: starts}
			if !link {
				standIn.text, standIn.stem = named[0], file
			}
			d.words, starts = append(d.words, standIn), false
			chunk = chunk[len(strings.TrimRight(chunk, ".,:?!")):]
		}
		d.words, starts = appendWords(d.words, chunk, starts && !code)
	}
	for i := range d.words[first:] {
		d.words[first+i].pasted = pasted
	}
	greeting := len(d.words) <= 3 && hasSuffix(line, ",", "!") || len(d.words) < 2
	if d.title == 0 && !greeting && !heading {
		d.title, d.titled = len(d.words), len(d.paths)
	}
}

func (d *reading) keep(paths []string) {
	for _, name := range paths {
		if slices.Contains(d.paths, name) {
			continue
		}
		if risk := d.pathRisk([]string{name}).Value; !d.risk.AtLeast(risk) {
			d.risk = risk
		} else if len(d.paths) >= maxPaths {
			continue
		}
		d.paths = append(d.paths, name)
	}
}

// isFrame recognises a line of a stack trace from the common runtimes.
func isFrame(line string) bool {
	first, rest, _ := strings.Cut(line, " ")
	switch {
	case first == "at" || first == "from": // Java, JavaScript, .NET, Rust; Ruby.
		return hasLineNumber(rest) && strings.Count(rest, " ") < 4 || strings.Contains(rest, "(") && (strings.HasSuffix(rest, ")") || strings.Contains(rest, ":line "))
	case first == "File": // Python.
		return strings.Contains(rest, `", line `)
	case len(first) > 1 && first[0] == '#' && stem(first[1:]) == number: // PHP, gdb.
		return strings.Contains(rest, "(") && strings.ContainsAny(rest, "/\\:")
	}
	return hasLineNumber(first) && (hasPrefix(rest, "+0x", "in ") || strings.HasSuffix(first, ":in") || rest == "" && first[0] == '/') || // Go; Ruby; pytest.
		strings.Contains(first, ".") && strings.Contains(first, "(") && strings.HasSuffix(line, ")") && (strings.Contains(line, "0x") || hasSuffix(line, "(...)", "()") && rest == "")
}

// isInlineFrame recognises a frame's file in a trace whose line breaks were lost.
func isInlineFrame(previous, chunk string) bool {
	return previous == "File" && strings.HasSuffix(chunk, `",`) || previous == "at" && strings.Count(chunk, ":") >= 2 || strings.Contains(chunk, "(") && hasLineNumber(chunk)
}

func hasLineNumber(s string) bool {
	_, after, _ := strings.Cut(s[max(0, strings.LastIndexByte(s, '.')):], ":")
	return after != "" && after[0] >= '0' && after[0] <= '9'
}

// anywhere returns the first words of the request that the list at k matches, in quotes, or "".
func (d *reading) anywhere(k ...string) string { return d.before(len(d.words), k...) }

// inTitle is like anywhere, for the title alone.
func (d *reading) inTitle(k ...string) string { return d.before(d.title, k...) }

func (d *reading) before(end int, k ...string) string {
	if h := d.firstHit(k...); h.from < end {
		return d.quote(h)
	}
	return ""
}

// firstHit lies past the last word if the list matches nothing.
func (d *reading) firstHit(at ...string) hit {
	l := d.lists[keyOf(at)]
	if i := slices.IndexFunc(d.hits, func(h hit) bool { return h.list == l }); i >= 0 {
		return d.hits[i]
	}
	return hit{from: len(d.words)}
}

func (d *reading) quote(h hit) string {
	var b strings.Builder
	for _, w := range d.words[h.from:h.to] {
		if b.Len() > 0 && !w.isMark() {
			b.WriteByte(' ')
		}
		b.WriteString(w.text)
	}
	return quote(b.String())
}

// stems returns words as the model reads them: with a path's extension, which says more than its name.
func stems(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.stem
		if w.stem == file {
			all[i] = strings.ToLower(cmp.Or(path.Ext(w.text), w.text))
		}
	}
	return all
}
