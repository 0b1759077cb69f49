package triage

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"muster/internal/core/text"
	"muster/internal/core/triage/model"
)

// MaxRequest is the size in bytes of the longest request that callers should accept.
const MaxRequest = 10 << 20

const (
	// Words are read from this much of a request's start and end, where people
	// say what they want. Paths are read from all of it.
	headBytes, tailBytes = 16 << 10, 4 << 10
	// maxTitle is how many words of a long first line count as its title.
	maxTitle = 40
	// maxHeading is how many words a heading of an issue form may have. A longer line is a whole form that has lost its line breaks.
	maxHeading = 16
	// maxPaths is how many paths are kept, besides those that raise the risk.
	maxPaths = 100
)

// parsedRequest is a request, taken apart.
type parsedRequest struct {
	*Routes
	words       []word
	titleEnd    int // words[:titleEnd] is the title, and the rest the body.
	matches     []match
	paths       []string
	inputs      []string
	hasCode     bool // The repository has some.
	harmless    bool // See isHarmless.
	titlePaths  int  // paths[:titlePaths] are named in the title.
	highestRisk Risk // The highest that any of the paths sets.
	traceLines  int  // How many lines belong to a stack trace.
	listItems   int  // How many lines are items of a list.
}

// parse takes a request apart, corrects misspelt words in its title, and finds the phrases of the routes in it.
func (r *Routes) parse(request string, repo *Repository) *parsedRequest {
	req := r.split(request, repo)
	for i, w := range req.words[:req.titleEnd] {
		if !model.Shipped.Knows(w.stem) {
			req.words[i].stem = r.phrases.correctSpelling(w.stem)
		}
	}
	req.findPhrases()
	req.setInputsApart()
	req.harmless = req.isHarmless()
	req.ignorePlaces()
	return req
}

func (req *parsedRequest) findPhrases() {
	req.matches = req.phrases.find(req.words, req.lists[listKey{"cues", "courtesy"}])
}

// split finds a request's words, title, paths and stack trace.
func (r *Routes) split(request string, repo *Repository) *parsedRequest {
	if repo == nil {
		repo = &Repository{}
	}
	req := &parsedRequest{Routes: r, hasCode: repo.codeFiles > 0}
	request = withoutComments(text.WithoutFrontMatter(request))
	offset, fenced := 0, false
	for line := range strings.Lines(request) {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, "```") && strings.Count(trimmed, "```") == 1:
			fenced = !fenced
		case isFrame(trimmed):
			req.traceLines++
		default:
			req.readLine(trimmed, repo, fenced, headBytes-offset, len(request)-tailBytes-offset)
		}
		offset += len(line)
	}
	if req.titleEnd == 0 {
		req.titleEnd, req.titlePaths = len(req.words), len(req.paths)
	}
	req.titleEnd = min(req.titleEnd, maxTitle)
	return req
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

// readLine collects a line's paths, and its words except for those between the byte offsets skip and resume.
// A word in a code block never starts a sentence, so that code is not taken for an instruction.
func (req *parsedRequest) readLine(line string, repo *Repository, code bool, skip, resume int) {
	if text.HasAnyPrefix(line, "- ", "* ") || len(line) > 2 && line[0] <= '9' && line[0] >= '1' && text.HasAnyPrefix(line[1:], ". ", ") ") {
		req.listItems++
		line = line[2:]
	}
	heading := text.HasAnyPrefix(line, "##", "**") && strings.Count(line, " ") < maxHeading
	if heading || code {
		line = strings.ReplaceAll(line, "?", "") // A question in an issue form's heading, or in code, is not the person's.
	} else {
		line = withoutQuotedMarks(strings.ReplaceAll(line, "?**", "."))
	}
	// In an issue form, a short tick box is a choice, which counts only if ticked. A long one promises to have read the rules.
	short := strings.Count(line, " ") < 6
	if strings.HasPrefix(line, "[ ]") && short {
		return
	}
	pasted := heading || code || text.HasAnyPrefix(line, "[x]", "[X]") && !short && strings.Count(line, " ") < 2*maxHeading
	at, starts, previous, first := 0, true, "", len(req.words)
	for rest := strings.TrimSpace(line); rest != ""; {
		chunk, named := req.nextChunk(rest, repo)
		rest = strings.TrimLeftFunc(rest[len(chunk):], unicode.IsSpace)
		link := strings.Contains(chunk, "://")
		if link || isInlineFrame(previous, chunk) {
			named = nil
		} else if named == nil {
			named = req.pathsIn(chunk, repo)
		}
		req.addPaths(named)
		previous = chunk
		if at += len(chunk) + 1; at > skip && at < resume || len(chunk) > headBytes {
			continue
		}
		if link || len(named) > 0 {
			// The words inside a name are no evidence: docs/auth/README.md is not about security.
			standIn := word{text: chunk, stem: linkStem, startsSentence: starts}
			if !link {
				standIn.text, standIn.stem = named[0], fileStem
			}
			req.words, starts = append(req.words, standIn), false
			chunk = chunk[len(strings.TrimRight(chunk, ".,:?!")):]
		}
		req.words, starts = appendWords(req.words, chunk, starts && !code)
	}
	for i := range req.words[first:] {
		req.words[first+i].pasted = pasted
	}
	greeting := len(req.words) <= 3 && hasSuffix(line, ",", "!") || len(req.words) < 2
	if req.titleEnd == 0 && !greeting && !heading {
		req.titleEnd, req.titlePaths = len(req.words), len(req.paths)
	}
}

var quotation = regexp.MustCompile(`"[^"]{1,200}"|“[^”]{1,200}”|\x60[^\x60]{1,200}\x60|\B['‘][^'’]{1,200}['’]\B`)

// withoutQuotedMarks drops the question marks in quotations, which are text to show or to find, and not the person's own question.
func withoutQuotedMarks(line string) string {
	if !strings.Contains(line, "?") || len(line) > headBytes {
		return line
	}
	return quotation.ReplaceAllStringFunc(line, func(quoted string) string {
		if quoted == line {
			return line
		}
		return strings.ReplaceAll(quoted, "?", "")
	})
}

// addPaths adds the paths that are new. Beyond maxPaths, it adds only those that raise the risk.
func (req *parsedRequest) addPaths(paths []string) {
	for _, name := range paths {
		if slices.Contains(req.paths, name) {
			continue
		}
		if risk := req.pathRisk([]string{name}).Value; !req.highestRisk.AtLeast(risk) {
			req.highestRisk = risk
		} else if len(req.paths) >= maxPaths {
			continue
		}
		req.paths = append(req.paths, name)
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
	case len(first) > 1 && first[0] == '#' && stem(first[1:]) == numberStem: // PHP, gdb.
		return strings.Contains(rest, "(") && strings.ContainsAny(rest, "/\\:")
	}
	return hasLineNumber(first) && (text.HasAnyPrefix(rest, "+0x", "in ") || strings.HasSuffix(first, ":in") || rest == "" && first[0] == '/') || // Go; Ruby; pytest.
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
