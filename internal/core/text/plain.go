package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = '\x1b'

// Plain makes s safe for a terminal: it drops escape sequences, control
// characters but for "\n" and "\t", and the marks that reorder text. A carriage
// return ends a line, so that no text can overwrite another.
func Plain(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case ' ' <= r && r <= '~', r == '\n', r == '\t':
			out.WriteByte(s[0])
		case r == escape:
			size += sequenceLength(s[size:])
		case r == '\r':
			if !strings.HasPrefix(s[size:], "\n") {
				out.WriteByte('\n')
			}
		case !unicode.IsControl(r) && !unicode.Is(unicode.Bidi_Control, r):
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}

// sequenceLength measures what follows an escape character (ECMA-48). Unlike in
// a terminal, a sequence that never ends does not swallow the text after it.
func sequenceLength(s string) int {
	if s == "" {
		return 0
	}
	n, lastInner := 0, byte('/')
	switch s[0] {
	case ']', 'P', 'X', '^', '_':
		if end := strings.IndexAny(s, "\a\x1b\n"); end >= 0 && s[end] != '\n' {
			return end
		}
		return 1
	case '[':
		n, lastInner = 1, '?'
	}
	for n < len(s) && ' ' <= s[n] && s[n] <= lastInner {
		n++
	}
	if n < len(s) && lastInner < s[n] && s[n] <= '~' {
		n++
	}
	return n
}
