package suite

import (
	"strings"

	"muster/internal/core/text"
)

// otherErrors finds the failures that are no test's, such as a missing program, a compiler's error or a crash.
type otherErrors struct {
	missing    string
	failedJobs int // of tox and nox, which carry on; each must be explained by a failed suite
}

func (o *otherErrors) rules(t *parser) []rule {
	missing := func(l line, _ []string) {
		if o.missing == "" {
			o.missing = text.Line(strings.TrimPrefix(strings.TrimPrefix(l.text, "E  "), "# "), 300)
		}
	}
	job := func(line, []string) { o.failedJobs++ }
	return []rule{
		{has: "not found", pattern: `^\S*sh: .*not found|: command not found$|executable file not found in|^(\S+ )*Command "\S+" not found|^Command not found: `, do: missing},
		{has: "No such file or directory", pattern: `^(\S*(sh|env)|g?make(\[\d+\])?): (line \d+: )?\S+: No such file`, do: missing},
		{has: "No module named ", pattern: `(Error|python[\d.]*): No module named `, do: missing},
		{has: "Cannot find ", pattern: `Cannot find (module|package) '`, do: missing},
		{has: "JAVA_HOME", pattern: `JAVA_HOME.* (is not|invalid directory)`, do: missing},
		{has: "] Error 127", do: missing},
		{starts: "error: ", pattern: `^error: (no such (sub)?command|Failed to spawn|'\S+' is not installed)`, do: missing},

		{has: ": FAIL code ", do: job},
		{starts: "nox > * ", has: ": failed", do: job},

		{has: "overage", pattern: `(?i)coverage.*(not met|not meet|not reached|less than fail)`, do: t.markCut},
		{has: "Error", pattern: `^(E +|# )?(Syntax|Indentation|Tab)Error\b`, do: func(l line, _ []string) {
			t.cut = t.cut || !strings.Contains(l.text, "JSON") // which is bad data, not bad code
		}},
		{has: ".go:", pattern: `^(vet: )?\S+\.go:\d+:\d+: `, do: func(l line, _ []string) { t.cut = t.cut || l.indent == 0 }},
		{has: "error TS", pattern: `error TS\d+:`, do: t.markCut},
		{starts: "✖ ", pattern: `^✖ \d+ problems? \([1-9]`, do: t.markCut},
		{starts: "Found ", pattern: `^Found [1-9]\d* errors?\b`, do: t.markCut},
		{starts: "Execution failed for task ", do: t.markCut}, // Gradle does not say which tasks it left
		{starts: "Segmentation fault", do: t.markCut},
		{starts: "Killed", pattern: `^Killed(: 9)?$`, do: t.markCut},
		{starts: "Fatal Python error", do: t.markCut},
		{starts: "FATAL ERROR: ", do: t.markCut},
		{starts: "Node.js v", pattern: `^Node\.js v[\d.]+$`, do: t.markCut},
		{starts: "# Node.js v", do: t.markCut},
	}
}
