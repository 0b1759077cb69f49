package agent

import (
	"bytes"
	"encoding/json"
	"errors"

	"muster/internal/core/result"
)

const (
	maxTextLine = 8 << 10
	// Longer strings in an event are cut. A result with one this long is refused anyway, so no cut result is ever accepted.
	maxString   = result.MaxBytes + 16
	maxJSONLine = 6 * result.MaxBytes
)

// lines splits output into lines, and keeps at most limit bytes of each.
type lines struct {
	each  func(line []byte)
	limit int
	line  []byte

	// In JSON it is long strings that are cut, so that the fields after them survive.
	json bool
	// quoted counts the bytes of the open string, and escape those left of an escape sequence.
	quoted, escape int
	cutting        bool
}

func jsonLines(each func(line []byte)) *lines {
	return &lines{each: each, limit: maxJSONLine, json: true}
}

func (l *lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		part, whole := bytes.CutSuffix(part, []byte("\n"))
		if l.json {
			l.addJSON(part)
		} else {
			l.line = append(l.line, part[:min(len(part), l.limit-len(l.line))]...)
		}
		if whole {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lines) addJSON(part []byte) {
	const afterBackslash = -1
	for _, c := range part {
		if len(l.line) >= l.limit {
			return
		}
		if l.quoted > 0 {
			l.quoted++
		}
		switch {
		case l.escape == afterBackslash && c == 'u':
			l.escape = 4
		case l.escape != 0:
			l.escape = max(l.escape-1, 0)
		case c == '"' && l.quoted == 0:
			l.quoted = 1
		case c == '"':
			l.quoted, l.cutting = 0, false
		case l.quoted > 0:
			if l.cutting = l.quoted > maxString; c == '\\' {
				l.escape = afterBackslash
			}
		}
		if !l.cutting {
			l.line = append(l.line, c)
		}
	}
}

// flush ends the current line.
func (l *lines) flush() {
	if len(l.line) > 0 {
		l.each(l.line)
	}
	l.line, l.quoted, l.escape, l.cutting = l.line[:0], 0, 0, false
}

// events returns a writer that calls handle with each JSON object that the agent prints, one a line.
func events[E any](t *turn, handle func(E)) *lines {
	return jsonLines(func(line []byte) {
		if event, ok := decodeEvent[E](t.log, line); ok {
			t.locked(func() { handle(event) })
		}
	})
}

// decodeEvent parses a line of the agent's output. One that is no JSON object goes to the log.
func decodeEvent[E any](log *transcript, line []byte) (event E, ok bool) {
	// A field of an unforeseen type is skipped, and the rest still read.
	_, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &event))
	if broken || line[0] != '{' {
		log.print(string(line[:min(len(line), maxTextLine)]))
		return event, false
	}
	return event, true
}
