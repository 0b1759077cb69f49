package deps

import (
	"bytes"
	"net/url"
	"path/filepath"
	"strings"

	"muster/internal/core/text"
)

// longestShebang is what every system reads of a #! line.
const longestShebang = 127

// move renames a worktree in what was installed there.
type move []struct{ old, new string }

func newMove(origin [2]string, dir string) (m move) {
	// The longer name comes first, since one may hold the other, as /private/tmp holds /tmp.
	names := move{{origin[1], realPath(dir)}, {origin[0], filepath.Clean(dir)}}
	if len(origin[0]) > len(origin[1]) {
		names[0], names[1] = names[1], names[0]
	}
	for _, name := range names {
		m = append(m, move{
			{fileURL(name.old), fileURL(name.new)},
			{"VIRTUAL_ENV=" + name.old, "VIRTUAL_ENV=" + text.ShellQuote(name.new)}, // unquoted in activate
			name,
		}...)
	}
	return m
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// namesOrigin reports whether content is text that has to move.
func namesOrigin(content []byte, origin [2]string) bool {
	if bytes.IndexByte(content, 0) >= 0 {
		return false
	}
	for i, name := range origin {
		if i > 0 && name == origin[0] {
			break
		}
		escaped := strings.TrimPrefix(fileURL(name), "file://")
		if bytes.Contains(content, []byte(name)) || escaped != name && bytes.Contains(content, []byte(escaped)) {
			return true
		}
	}
	return false
}

func (m move) link(target string) string {
	for _, name := range m {
		if filepath.IsAbs(target) && within(target, name.old) {
			return name.new + target[len(name.old):]
		}
	}
	return target
}

func (m move) text(s string) string {
	line, body, _ := strings.Cut(s, "\n")
	for _, name := range m {
		if rest, ok := strings.CutPrefix(line, "#!"+name.old+"/"); ok {
			program, flags, _ := strings.Cut(rest, " ")
			return shebang(name.new+"/"+program, flags) + "\n" + m.replace(body)
		}
	}
	return m.replace(s)
}

// shebang starts a script with a program whose path may be too long for a #! line, or hold a space.
func shebang(program, flags string) string {
	line := strings.TrimSpace("#!" + program + " " + flags)
	switch name := filepath.Base(program); {
	case len(line) <= longestShebang && !strings.ContainsAny(program, " \t"):
		return line
	case strings.HasPrefix(name, "python"), strings.HasPrefix(name, "pypy"):
		// To sh this is a command, and to Python a string.
		return "#!/bin/sh\n'''exec' " + text.ShellQuote(program) + " " + flags + ` "$0" "$@"` + "\n' '''"
	default:
		return strings.TrimSpace("#!/usr/bin/env -S " + text.ShellQuote(program) + " " + flags)
	}
}

// replace renames the worktree wherever it is the start of a path, in whole components.
func (m move) replace(s string) string {
	var out strings.Builder
	done := 0
	for i := 0; i < len(s); i++ {
		for _, name := range m {
			if end := i + len(name.old); s[i] == name.old[0] && strings.HasPrefix(s[i:], name.old) && startsPath(s[:i]) && (end == len(s) || !inName(s[end])) {
				out.WriteString(s[done:i])
				out.WriteString(name.new)
				done, i = end, end-1
				break
			}
		}
	}
	return out.String() + s[done:]
}

// startsPath reports whether a path may start after before: not within another, but after a flag such as -L, or after \n.
func startsPath(before string) bool {
	start := len(before)
	for start > 0 && (inName(before[start-1]) || before[start-1] == '/') {
		start--
	}
	word := strings.TrimRight(before[start:], "/")
	return word == "" || strings.HasSuffix(word, "+") ||
		!strings.Contains(word, "/") && (word[0] == '-' || start > 0 && before[start-1] == '\\')
}

func inName(c byte) bool {
	return c >= 0x80 || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-_.+~", c) >= 0
}
