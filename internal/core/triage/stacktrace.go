package triage

import "strings"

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
	return hasLineNumber(first) && (hasPrefix(rest, "+0x", "in ") || strings.HasSuffix(first, ":in") || rest == "" && first[0] == '/') || // Go; Ruby; pytest.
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
