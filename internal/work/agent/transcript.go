package agent

import (
	"cmp"
	"io"
	"strings"
	"sync"

	"muster/internal/core/text"
)

const (
	maxTranscript = 16 << 20
	maxTail       = 2 << 10
	maxAction     = 200
)

// transcript is what a person reads of a call: plain, masked and bounded.
type transcript struct {
	masker *text.Masker

	mu      sync.Mutex
	to      io.Writer
	written int
	recent  []byte
}

func newTranscript(to io.Writer, env []string) *transcript {
	return &transcript{to: cmp.Or(to, io.Discard), masker: text.NewMasker(env)}
}

// clean masks keys and drops control characters. It masks before and after, because a key may hold such characters, or be broken up by them.
func (t *transcript) clean(s string) string { return t.masker.Mask(text.Plain(t.masker.Mask(s))) }

func (t *transcript) print(s string) {
	if s = strings.TrimRight(s, " \r\n"); s == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// The margin lets a key that straddles the tail's start be masked whole.
	const keep = maxTail + maxTextLine
	if t.recent = append(append(t.recent, s[max(len(s)-keep, 0):]...), '\n'); len(t.recent) > 2*keep {
		t.recent = append(t.recent[:0], t.recent[len(t.recent)-keep:]...)
	}
	if t.written > maxTranscript {
		return
	}
	line := t.clean(s) + "\n"
	if t.written += len(line); t.written > maxTranscript {
		line = "(The log is full; later output is left out.)\n"
	}
	_, _ = io.WriteString(t.to, line) // The work matters more than its log.
}

// action logs a tool call on one line.
func (t *transcript) action(tool, subject string) {
	t.print(tool + " " + text.Line(t.masker.Mask(subject), maxAction))
}

// writer logs a program's output, line by line.
func (t *transcript) writer() *lines {
	return &lines{each: func(line []byte) { t.print(string(line)) }, limit: maxTextLine}
}

func (t *transcript) tail() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return text.Tail(strings.TrimSpace(t.clean(string(t.recent))), maxTail)
}
