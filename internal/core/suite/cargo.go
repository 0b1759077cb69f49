package suite

import (
	"strings"

	"muster/internal/core/text"
)

// cargo reads cargo test, whose every target is a program with a report of its own.
func cargo(t *parser) []rule {
	var target string
	var running, listing, explained bool
	var first int // the target's first failure
	name := func(test string) string {
		return strings.TrimSpace(target + " " + text.Regexp(` \(line \d+\)`).ReplaceAllString(test, ""))
	}
	return []rule{
		{starts: "Running ", pattern: `^Running (?:unittests )?(\S+) \(.*?([^/]+)-[0-9a-f]{16}\)$`, do: func(_ line, m []string) { target = m[2] + " " + m[1] }},
		{starts: "Doc-tests ", do: func(l line, _ []string) { target = strings.TrimPrefix(l.text, "Doc-tests ") }},
		{starts: "running ", pattern: `^running \d+ tests?$`, do: func(line, []string) {
			t.cut = t.cut || running
			running, explained, first = true, false, len(t.failed)
		}},
		{starts: "test result: ", pattern: `^test result: (?:ok|FAILED)\. \d+ passed`, do: func(l line, _ []string) {
			failed, stopped := sumOf(l.text, "failed"), t.open
			t.finish(failed+sumOf(l.text, "passed"), failed)
			t.finished, t.open = 1, stopped || failed > 0 // until cargo shows that it went on to the end
			running, listing, explained, t.outputs = false, false, failed > 0, byTitle[*excerpt]{}
		}},
		{when: &running, starts: "test ", pattern: `^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (?:ok|FAILED)`, do: func(_ line, m []string) { t.addRan(name(m[1])) }},
		{when: &running, starts: "---- ", pattern: `^---- (.+) stdout ----$`, do: func(_ line, m []string) {
			listing = false
			t.outputs.put(m[1], t.capture())
		}},
		{when: &running, starts: "failures:", pattern: `^failures:$`, do: func(line, []string) { listing, t.captured = true, nil }},
		{when: &listing, do: func(l line, _ []string) {
			if l.indent == 4 {
				t.addFailure(name(l.text), t.outputs.take(l.text))
			}
		}},
		{when: &running, starts: "stack backtrace:", do: t.stopCapture},
		{starts: "Couldn't compile the test", do: t.markCut},
		{starts: "error: could not compile ", do: t.markCut},
		{starts: "error: ", pattern: "^error: (?:doc)?test failed, to rerun pass [`'](.*)[`']", do: func(_ line, m []string) {
			t.cut = t.cut || !explained    // a crash, or a harness of the project's own
			if target == "" && explained { // --quiet names the target only now
				for i := first; i < len(t.failed); i++ {
					t.failed[i].name = shorten(m[1] + " " + t.failed[i].name)
				}
			}
			// A lone package's examples are the last target.
			t.open, explained = m[1] != "--doc", false
		}},
		{starts: "error: ", pattern: `^error: \d+ targets? failed`, do: func(line, []string) { t.open = false }},
	}
}
