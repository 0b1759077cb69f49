package check

import (
	"bytes"
	"io"
	"strings"

	"muster/internal/core/text"
)

const (
	startSize = 256 << 10
	endSize   = 3 << 10
	// An excerpt starts before its sign, because many tools print the cause first.
	beforeSign  = 400
	excerptSize = 1600
)

// failureSigns are what test runners print at a failure and, as a second choice, what compilers do.
var failureSigns = [...][]string{
	{"FAIL", "not ok ", "panic: ", "panicked at", "AssertionError", "● ", "✖ "},
	{"error:", "error[", "error TS", "Error:", "ERROR", "Traceback ("},
}

// outputSummary keeps, in bounded memory, the start and the end of an output, and its first failure.
type outputSummary struct {
	log        io.Writer
	start, end []byte
	total      int
	excerpts   [len(failureSigns)]excerpt
}

type excerpt struct {
	offset int
	text   []byte
}

func (d *outputSummary) writeLog(p []byte) {
	if d.log != nil {
		_, _ = d.log.Write(p) // A full disk must not change a verdict.
	}
}

func (d *outputSummary) Write(p []byte) (int, error) {
	d.writeLog(p)
	d.start = append(d.start, p[:min(len(p), startSize-len(d.start))]...)
	// Some old bytes are searched again, since a sign may be divided between writes.
	from := max(len(d.end)-beforeSign, 0)
	d.end, d.total = append(d.end, p...), d.total+len(p)
	for i, signs := range failureSigns {
		e := &d.excerpts[i]
		more := p
		if e.text == nil {
			at := firstSign(d.end[from:], signs)
			if at < 0 {
				continue
			}
			more = d.end[lineStart(d.end, from+at-beforeSign, from+at):]
			e.offset = d.total - len(more)
		}
		e.text = append(e.text, more[:min(len(more), excerptSize-len(e.text))]...)
	}
	if keep := endSize + excerptSize; len(d.end) > 2*keep {
		d.end = append(d.end[:0], d.end[len(d.end)-keep:]...)
	}
	return len(p), nil
}

func firstSign(b []byte, signs []string) int {
	first := -1
	for _, sign := range signs {
		if at := bytes.Index(b, []byte(sign)); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

// lineStart returns the first start of a line in b between from and limit, or else from.
func lineStart(b []byte, from, limit int) int {
	if from <= 0 {
		return 0
	}
	return from + bytes.IndexByte(b[from:limit], '\n') + 1
}

// String returns the end as plain text, after the first failure if that has scrolled away.
func (d *outputSummary) String() string {
	end := text.Tail(string(d.end), endSize)
	endOffset := d.total - len(end)
	e := d.excerpts[0]
	if e.text == nil {
		e = d.excerpts[1]
	}
	var start string
	switch {
	case endOffset == 0:
	case e.text == nil || e.offset >= endOffset:
		start = "[…]\n"
	case e.offset+len(e.text) >= endOffset:
		start = string(e.text[:endOffset-e.offset])
	default:
		start = strings.ToValidUTF8(string(e.text), "")
		if last := strings.LastIndexByte(start, '\n'); last > 2*beforeSign {
			start = start[:last]
		}
		start += "\n[…]\n"
	}
	return strings.TrimRight(text.Plain(start+end), " \t\n")
}
