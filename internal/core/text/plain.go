package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = '\x1b'

// sequence matches what follows an escape character (ECMA-48). Unlike in
// a terminal, a sequence that never ends does not swallow the text after it.
var sequence = regexp.MustCompile(`^(?:` +
	`[\]PX^_](?:[^\a\x1b\n]*[\a\x1b])?` + // a string, such as a title or a link
	`|\[[ -?]*[@-~]?` + // a control sequence, such as a colour
	`|[ -/]*[0-~]?)`)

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
			// An escape character that ends a string starts the next sequence.
			size += len(strings.TrimSuffix(sequence.FindString(s[size:]), string(escape)))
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
