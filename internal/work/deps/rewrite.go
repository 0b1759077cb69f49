package deps

import (
	"bytes"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/text"
	"muster/internal/work/paths"
)

// longestShebang is what every system reads of a #! line.
const longestShebang = 127

// rewriter replaces one worktree's path by another's, in the files and links that an installer wrote.
type rewriter []struct{ old, new string }

func newRewriter(origin [2]string, dir string) (r rewriter) {
	// The longer name comes first, since one may hold the other, as /private/tmp holds /tmp.
	names := rewriter{{origin[1], paths.Real(dir)}, {origin[0], filepath.Clean(dir)}}
	if len(origin[0]) > len(origin[1]) {
		names[0], names[1] = names[1], names[0]
	}
	for _, name := range names {
		r = append(r, rewriter{
			{fileURL(name.old), fileURL(name.new)},
			{"VIRTUAL_ENV=" + name.old, "VIRTUAL_ENV=" + text.ShellQuote(name.new)}, // unquoted in activate
			name,
		}...)
	}
	return r
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// mentionsOrigin reports whether content is text that holds a path of the origin, plain or as in a URL.
func mentionsOrigin(content []byte, origin [2]string) bool {
	if bytes.IndexByte(content, 0) >= 0 {
		return false
	}
	for _, name := range slices.Compact(origin[:]) {
		escaped := strings.TrimPrefix(fileURL(name), "file://")
		if bytes.Contains(content, []byte(name)) || escaped != name && bytes.Contains(content, []byte(escaped)) {
			return true
		}
	}
	return false
}

// link returns the new target of a symbolic link.
func (r rewriter) link(target string) string {
	for _, name := range r {
		if filepath.IsAbs(target) && paths.Within(target, name.old) {
			return name.new + target[len(name.old):]
		}
	}
	return target
}

// text returns the new content of a text file.
func (r rewriter) text(s string) string {
	line, body, _ := strings.Cut(s, "\n")
	for _, name := range r {
		if rest, ok := strings.CutPrefix(line, "#!"+name.old+"/"); ok {
			program, flags, _ := strings.Cut(rest, " ")
			return shebang(name.new+"/"+program, flags) + "\n" + r.replace(body)
		}
	}
	return r.replace(s)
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

// replace rewrites the worktree's path wherever it starts a path, in whole components.
func (r rewriter) replace(s string) string {
	var out strings.Builder
	done := 0
	for i := 0; i < len(s); i++ {
		for _, name := range r {
			if end := i + len(name.old); s[i] == name.old[0] && strings.HasPrefix(s[i:], name.old) && startsPath(s[:i]) && (end == len(s) || !isNameByte(s[end])) {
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
	for start > 0 && (isNameByte(before[start-1]) || before[start-1] == '/') {
		start--
	}
	word := strings.TrimRight(before[start:], "/")
	return word == "" || strings.HasSuffix(word, "+") ||
		!strings.Contains(word, "/") && (word[0] == '-' || start > 0 && before[start-1] == '\\')
}

func isNameByte(c byte) bool {
	return c >= 0x80 || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-_.+~", c) >= 0
}

// dropStaleBytecode leaves out Python's caches of the files that get rewritten. They hold
// the old path, and would pass for fresh where the new one is as long.
func (x index) dropStaleBytecode() {
	for path := range x.Nodes {
		if parent, name, ok := strings.Cut(path, "/__pycache__/"); ok {
			module, _, _ := strings.Cut(name, ".")
			if source := x.Nodes[parent+"/"+module+".py"]; source != nil && source.Moves {
				delete(x.Nodes, path)
			}
		}
	}
}
