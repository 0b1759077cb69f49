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
	// An excerpt starts before the sign of a failure, because many tools print the cause first.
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

func (s *outputSummary) writeLog(p []byte) {
	if s.log != nil {
		_, _ = s.log.Write(p) // A full disk must not change a verdict.
	}
}

func (s *outputSummary) Write(p []byte) (int, error) {
	s.writeLog(p)
	s.start = append(s.start, p[:min(len(p), startSize-len(s.start))]...)
	// Some old bytes are searched again, since a sign may be divided between writes.
	from := max(len(s.end)-beforeSign, 0)
	s.end, s.total = append(s.end, p...), s.total+len(p)
	for i, signs := range failureSigns {
		e := &s.excerpts[i]
		more := p
		if e.text == nil {
			at := firstSign(s.end[from:], signs)
			if at < 0 {
				continue
			}
			more = s.end[lineStart(s.end, from+at-beforeSign, from+at):]
			e.offset = s.total - len(more)
		}
		e.text = append(e.text, more[:min(len(more), excerptSize-len(e.text))]...)
	}
	if keep := endSize + excerptSize; len(s.end) > 2*keep {
		s.end = append(s.end[:0], s.end[len(s.end)-keep:]...)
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
func (s *outputSummary) String() string {
	end := text.Tail(string(s.end), endSize)
	endOffset := s.total - len(end)
	e := s.excerpts[0]
	if e.text == nil {
		e = s.excerpts[1]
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
