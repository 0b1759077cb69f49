package suite

import (
	"strings"

	"muster/internal/core/text"
)

// trouble is what goes wrong around the tests, whichever runner has them.
type trouble struct {
	missing    string
	failedJobs int // of tox and nox, which carry on; each must be explained by a failed suite
}

func (tr *trouble) rules(t *tally) []rule {
	missing := func(l line, _ []string) {
		if tr.missing == "" {
			tr.missing = text.Line(strings.TrimPrefix(strings.TrimPrefix(l.text, "E  "), "# "), 300)
		}
	}
	job := func(line, []string) { tr.failedJobs++ }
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

		{has: "overage", pattern: `(?i)coverage.*(not met|not meet|not reached|less than fail)`, do: t.doubt},
		{has: "Error", pattern: `^(E +|# )?(Syntax|Indentation|Tab)Error\b`, do: func(l line, _ []string) {
			t.cut = t.cut || !strings.Contains(l.text, "JSON") // which is bad data, not bad code
		}},
		{has: ".go:", pattern: `^(vet: )?\S+\.go:\d+:\d+: `, do: func(l line, _ []string) { t.cut = t.cut || l.indent == 0 }},
		{has: "error TS", pattern: `error TS\d+:`, do: t.doubt},
		{starts: "✖ ", pattern: `^✖ \d+ problems? \([1-9]`, do: t.doubt},
		{starts: "Found ", pattern: `^Found [1-9]\d* errors?\b`, do: t.doubt},
		{starts: "Execution failed for task ", do: t.doubt}, // Gradle does not say which tasks it left
		{starts: "Segmentation fault", do: t.doubt},
		{starts: "Killed", pattern: `^Killed(: 9)?$`, do: t.doubt},
		{starts: "Fatal Python error", do: t.doubt},
		{starts: "FATAL ERROR: ", do: t.doubt},
		{starts: "Node.js v", pattern: `^Node\.js v[\d.]+$`, do: t.doubt},
		{starts: "# Node.js v", do: t.doubt},
	}
}
