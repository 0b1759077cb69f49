package suite

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/text"
)

// line is a line of output, whole and without its indentation.
type line struct {
	whole, text string
	indent      int
}

func newLine(s string) line {
	s = strings.TrimRight(s, " \t\n")
	bare := strings.TrimLeft(s, " \t")
	return line{s, bare, len(s) - len(bare)}
}

// A rule acts on one kind of line. A test runner's format is a list of rules, and the first
// that fits wins. The plain conditions come before the pattern, which is far slower.
type rule struct {
	when        *bool  // if set, this must be true
	starts, has string // the line's text starts with one, and contains the other
	pattern     string // if set, the text matches this; do gets the groups
	do          func(l line, m []string)
}

type failure struct {
	name      string
	output    *excerpt
	nameWords string // in an XML report, the words of the name without its class
}

// parser reads the output in one runner's format, and holds what it has found so far.
type parser struct {
	rules []rule

	failed     []failure
	ran        []string
	count      int
	finished   int
	failedRuns int  // summaries that told of failures
	unnamed    int  // failures that summaries counted, less those that were named
	open       bool // a runner has begun, and has not been seen to reach its end
	cut        bool // as Report.Cut

	captured *excerpt          // gets the lines that no rule takes
	outputs  byTitle[*excerpt] // of failures that a later line will name
}

func (t *parser) read(l line) {
	for i := range t.rules {
		r := &t.rules[i]
		if r.when != nil && !*r.when || !strings.HasPrefix(l.text, r.starts) || !strings.Contains(l.text, r.has) {
			continue
		}
		var m []string
		if r.pattern != "" {
			if m = text.Regexp(r.pattern).FindStringSubmatch(l.text); m == nil {
				continue
			}
		}
		r.do(l, m)
		return
	}
	t.captured.add(l.whole)
}

// markCut, stopCapture and begin are actions that many rules share.
func (t *parser) markCut(line, []string)     { t.cut, t.captured = true, nil }
func (t *parser) stopCapture(line, []string) { t.captured = nil }
func (t *parser) begin(line, []string) {
	t.cut = t.cut || t.open
	t.open, t.captured = true, nil
}

// addFailure names a failure. Its output is the excerpt given, which may still grow.
func (t *parser) addFailure(name string, output *excerpt) {
	t.unnamed--
	if len(t.failed) == maxFailed {
		t.cut = true
		return
	}
	t.failed = append(t.failed, failure{name: shorten(name), output: output})
}

// capture gives the lines that follow to a new excerpt.
func (t *parser) capture() *excerpt {
	t.captured = &excerpt{}
	return t.captured
}

func (t *parser) addRan(name string) {
	if len(t.ran) < maxRan {
		t.ran = append(t.ran, shorten(name))
	}
}

// finish notes a runner's closing summary.
func (t *parser) finish(ran, failed int) {
	t.finished++
	t.count += max(ran, 0)
	t.unnamed += failed
	t.failedRuns += min(failed, 1)
	t.open, t.captured = false, nil
}

// shorten bounds a name's length, with a checksum that keeps long names distinct. The result shares no memory with the line.
func shorten(name string) string {
	if len(name) <= maxName {
		return strings.Clone(name)
	}
	return fmt.Sprintf("%s…%08x", strings.ToValidUTF8(name[:maxName-11], ""), crc32.ChecksumIEEE([]byte(name)))
}

// number reads a count. One that is absurd stays large without overflowing a sum.
func number(s string) int {
	n, _ := strconv.ParseInt(s, 10, 32)
	return int(n)
}

// sumOf adds up the numbers before the words, in a summary like "2 failed, 1 passed".
func sumOf(summary string, words ...string) int {
	sum := 0
	for _, m := range text.Regexp(`(\d+) ([a-z]+)`).FindAllStringSubmatch(summary, -1) {
		if slices.Contains(words, m[2]) {
			sum += number(m[1])
		}
	}
	return sum
}

// byTitle keeps a bounded number of values by title, until a later line asks for them.
type byTitle[T any] struct {
	titles []string
	values []T
}

func (s *byTitle[T]) put(title string, value T) {
	if len(s.titles) < maxFailed {
		s.titles, s.values = append(s.titles, shorten(title)), append(s.values, value)
	}
}

// take removes the oldest value of that title.
func (s *byTitle[T]) take(title string) (value T) {
	if i := slices.Index(s.titles, shorten(title)); i >= 0 {
		value = s.values[i]
		s.titles, s.values = slices.Delete(s.titles, i, i+1), slices.Delete(s.values, i, i+1)
	}
	return value
}

// outline is the groups that enclose a line of an indented listing.
type outline []line

// at leaves the groups that do not enclose l, and returns title's full name there.
func (o *outline) at(l line, title string) string {
	*o = slices.DeleteFunc(*o, func(group line) bool { return group.indent >= l.indent })
	if len(*o) == 0 {
		return shorten(title)
	}
	return shorten((*o)[len(*o)-1].text + " > " + title)
}

func (o *outline) enter(l line, title string) {
	name := o.at(l, title)
	*o = append(*o, line{text: name, indent: l.indent})
}

// excerpt keeps both ends of a test's output: some runners lead with the cause, and some end on it.
type excerpt struct {
	kept    []byte
	dropped bool
}

const halfOutput = maxOutput/2 - 4

func (e *excerpt) add(s string) {
	if e == nil || strings.Contains(s, "(node:") {
		return
	}
	e.kept = append(append(e.kept, s...), '\n')
	if n := len(e.kept); n > maxOutput {
		e.kept, e.dropped = append(e.kept[:halfOutput], e.kept[n-halfOutput:]...), true
	}
}

func (e *excerpt) String() string {
	if e == nil {
		return ""
	}
	s := string(e.kept)
	if e.dropped {
		s = s[:halfOutput] + "\n…\n" + s[len(s)-halfOutput:]
	}
	return strings.Trim(strings.ToValidUTF8(s, ""), "\n")
}
