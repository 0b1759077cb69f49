package suite

import (
	"strings"

	"muster/internal/core/text"
)

// pytest names failures from its short summary, which alone gives their whole ids.
func pytest(t *parser) []rule {
	var details, summary bool
	return []rule{
		{starts: "=", has: " test session starts =", do: t.begin},
		{has: " in ", pattern: `^(?:=+ )?((?:\d+ (?:subtests )?(?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun)(?:, )?)+|no tests ran) in [\d.]+ ?s`, do: func(_ line, m []string) {
			failed := sumOf(m[1], "failed", "error", "errors")
			t.finish(failed+sumOf(m[1], "passed", "xfailed", "xpassed"), failed)
			details, summary, t.outputs = false, false, byTitle[*excerpt]{}
		}},
		{starts: "=", pattern: `^=+ (.+) =+$`, do: func(_ line, m []string) {
			details, summary, t.captured = m[1] == "FAILURES" || m[1] == "ERRORS", m[1] == "short test summary info", nil
		}},
		{when: &details, starts: "_", pattern: `^_+ (ERROR at \w+ of |ERROR collecting |\[doctest\] )?(.*[^_ ].*) _+$`, do: func(_ line, m []string) {
			t.cut = t.cut || m[1] == "ERROR collecting "
			t.outputs.put(m[2], t.capture())
		}},
		{when: &summary, pattern: `^(?:FAILED|ERROR|SUBFAIL(?:ED)?(.*?[\])])) ([^\[]+?(?:\[.*?\])?)(?: - (.*))?$`, do: func(_ line, m []string) {
			name := strings.TrimSpace(m[2] + " " + m[1])
			_, title, isTest := strings.Cut(name, "::")
			if !isTest { // a file could not be collected
				t.cut, title = true, name
			}
			output := t.outputs.take(strings.ReplaceAll(title, "::", "."))
			if output == nil {
				output = &excerpt{}
				output.add(m[3])
			}
			t.addFailure(name, output)
		}},
		{starts: "!", pattern: `^!+ .* !+$`, do: t.markCut}, // stopped, or interrupted
		{starts: "INTERNALERROR>", do: t.markCut},
		{starts: "+++", has: " Timeout +", do: t.markCut},
		{starts: "[gw", has: "node down", do: t.markCut},
		{starts: "[gw", pattern: `\] (?:PASSED|FAILED|ERROR|XFAIL|XPASS) (.+)`, do: func(_ line, m []string) { t.addRan(m[1]) }},
		{when: &t.open, has: "::", pattern: `^(\S+::.+?) (?:PASSED|FAILED|ERROR|XFAIL|XPASS)\b`, do: func(_ line, m []string) { t.addRan(m[1]) }},
		{when: &t.open, has: ".py ", pattern: `^(\S+\.py) s*[.FExX][.FEsxX]*(?: +\[.*\])?$`, do: func(_ line, m []string) { t.addRan(m[1]) }},
	}
}

func unittest(t *parser) []rule {
	var heading, closing bool
	var listed string // with -v, the test whose result is to come
	var ran int
	name := func(method, class string) string { // Python before 3.11 leaves the method out of the brackets
		return strings.TrimSuffix(class, "."+method) + "." + method
	}
	result := func(outcome string) {
		if listed != "" && !strings.HasPrefix(outcome, "skipped") {
			t.addRan(listed)
		}
		listed = ""
	}
	return []rule{
		{starts: strings.Repeat("=", 70), pattern: `^=+$`, do: func(line, []string) { heading, t.captured = true, nil }},
		{when: &heading, do: func(l line, _ []string) {
			heading = false
			if m := text.Regexp(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \((\S*)\)(.*)`).FindStringSubmatch(l.text); m != nil {
				// Each of these stands for tests that never ran.
				t.cut = t.cut || strings.HasPrefix(m[2], "unittest.loader.") || m[1] == "setUpClass" || m[1] == "setUpModule"
				t.addFailure(name(m[1], m[2])+m[3], t.capture())
			}
		}},
		{starts: strings.Repeat("-", 70), do: func(line, []string) {}},
		{starts: "Ran ", pattern: `^Ran (\d+) tests? in [\d.]+s$`, do: func(_ line, m []string) { ran, closing, t.captured = number(m[1]), true, nil }},
		{when: &closing, pattern: `^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$`, do: func(_ line, m []string) {
			counts := map[string]int{}
			for pair := range strings.SplitSeq(m[1], ", ") {
				word, n, _ := strings.Cut(pair, "=")
				counts[word] = max(number(n), 0)
			}
			t.finish(ran-counts["skipped"], counts["failures"]+counts["errors"]+counts["unexpected successes"])
			closing = false
		}},
		{starts: "test", pattern: `^(\w+) \(([\w.]+)\)( \.\.\. ?(.*))?$`, do: func(_ line, m []string) {
			if listed = name(m[1], m[2]); m[3] != "" {
				result(m[4])
			}
		}},
		{has: " ... ", pattern: ` \.\.\. (ok|FAIL|ERROR|skipped|expected failure|unexpected success)`, do: func(_ line, m []string) { result(m[1]) }},
	}
}
