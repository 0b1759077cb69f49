package suite

import (
	"path"
	"strings"

	"muster/internal/core/text"
)

// nodeSpec reads node:test's spec reporter. Its listing has a test's groups, and
// the section after the summary has its file and output.
func nodeSpec(t *parser) []rule {
	var groups outline
	var names byTitle[string]
	var details bool
	var file string
	var crosses, leaves, passed, failed int
	result := func(l line, m []string) {
		isGroup := len(groups) > 0 && groups[len(groups)-1].indent >= l.indent
		name := groups.at(l, m[2])
		if m[3] != "" {
			return
		}
		t.addRan(name)
		if m[1] == "✖" {
			crosses++
			names.put(m[2], name)
			if !isGroup {
				leaves++
			}
		}
	}
	const outcome = `^(✔|✖) (.*) \([\d.]+ms\)( # .*)?$`
	return []rule{
		{starts: "✖ failing tests:", do: func(line, []string) { details = true }},
		{when: &details, starts: "test at ", pattern: `^test at (.*):\d+:\d+$`, do: func(_ line, m []string) {
			if file, t.captured = m[1], nil; path.IsAbs(file) || strings.HasPrefix(file, "file:") {
				file = path.Base(file)
			}
		}},
		{when: &details, starts: "✖ ", pattern: outcome, do: func(l line, m []string) {
			switch name := names.take(m[2]); {
			case file == "": // another run's listing
				details = false
				result(l, m)
			case m[3] != "":
			case name == "" || strings.HasSuffix(m[2], file): // the file as a whole failed
				t.cut = true
				t.addFailure(file, t.capture())
			default:
				t.addFailure(file+" > "+name, t.capture())
			}
			file = ""
		}},
		{starts: "▶ ", do: func(l line, _ []string) {
			if t.captured = nil; strings.HasSuffix(l.text, "ms)") { // how older versions close a group
				groups.at(l, "")
			} else {
				groups.enter(l, strings.TrimPrefix(l.text, "▶ "))
			}
		}},
		{starts: "✔ ", pattern: outcome, do: result},
		{starts: "✖ ", pattern: outcome, do: result},
		{starts: "ℹ ", has: "asynchronous activity after the test ended", do: t.markCut},
		{starts: "ℹ ", pattern: `^ℹ (pass|fail|cancelled) (\d+)$`, do: func(_ line, m []string) {
			switch n := number(m[2]); m[1] {
			case "pass":
				passed = n
			case "fail":
				failed = n
			default:
				// The summary counts a test with failed subtests, and never a suite.
				t.cut = t.cut || n > 0 || failed > crosses || failed < leaves
				t.finish(passed+failed, leaves)
				crosses, leaves, details = 0, 0, false
			}
		}},
	}
}

func jest(t *parser) []rule {
	var file, last string
	var failing, recap bool
	heading := func(_ line, m []string) {
		file, last, failing, t.captured = m[2], "", m[1] == "FAIL" && !recap, nil
		t.addRan(file)
	}
	const result = `^(PASS|FAIL) +([^>]*?\.\w+)(?: \(.*\))?$`
	return []rule{
		{starts: "PASS ", pattern: result, do: heading},
		{starts: "FAIL ", pattern: result, do: heading},
		{starts: "Summary of all failing tests", do: func(line, []string) { recap, failing, t.captured = true, false, nil }},
		{starts: "● Test suite failed to run", do: func(line, []string) {
			if t.cut = true; failing {
				t.addFailure(file, t.capture())
			}
		}},
		{starts: "● Console", pattern: `^● Console$`, do: t.stopCapture},
		{when: &failing, starts: "● ", do: func(l line, _ []string) {
			if l.indent == 2 && l.text != last { // a test is headed once for each of its errors
				last = l.text
				t.addFailure(file+" › "+strings.TrimPrefix(l.text, "● "), t.capture())
			}
		}},
		{starts: "Test Suites: ", pattern: `\d+ of \d+ total`, do: func(l line, _ []string) {
			t.cut = t.cut || sumOf(l.text, "failed", "passed", "skipped") < sumOf(l.text, "total")
			t.captured = nil
		}},
		{starts: "Test Suites: ", do: t.stopCapture},
		{starts: "Tests: ", pattern: `^Tests: +(\d+ \w+, )*\d+ total$`, do: func(l line, _ []string) {
			t.finish(sumOf(l.text, "failed", "passed"), sumOf(l.text, "failed"))
			failing, recap = false, false
		}},
	}
}

func vitest(t *parser) []rule {
	var details, stacked bool
	var last string
	var shared *excerpt
	file := func(_ line, m []string) { t.addRan(m[1]) }
	return []rule{
		{starts: "RUN  v", do: t.begin},
		{starts: "⎯", pattern: `^⎯+ (Failed Tests|Failed Suites|Unhandled|Uncaught|Startup Error)`, do: func(_ line, m []string) {
			t.cut = t.cut || m[1] != "Failed Tests"
			details, stacked, t.captured = strings.HasPrefix(m[1], "Failed"), false, nil
		}},
		{starts: "⎯", do: func(line, []string) { stacked, t.captured = false, nil }},
		{when: &details, starts: "FAIL  ", pattern: `^FAIL +(.+?)(?: \[ .* \])?$`, do: func(_ line, m []string) {
			if !stacked { // tests with the same error are headed together
				stacked, shared = true, t.capture()
			}
			if m[1] != last {
				last = m[1]
				t.addFailure(m[1], shared)
			}
		}},
		{when: &t.open, starts: "Test", pattern: `^(Test Files|Tests)  (.*) \((\d+)\)$`, do: func(_ line, m []string) {
			t.cut = t.cut || sumOf(m[2], "failed", "passed", "skipped", "todo", "expected") < number(m[3])
			if m[1] == "Tests" {
				t.finish(sumOf(m[2], "failed", "passed"), sumOf(m[2], "failed"))
				details, last = false, ""
			}
		}},
		{starts: "Errors  ", pattern: `^Errors  \d+ error`, do: t.markCut},
		{when: &t.open, starts: "✓ ", pattern: `^✓ +((?:\S+ +)?\S+\.\w+)(?: \(\d+ tests?\b| > )`, do: file},
		{when: &t.open, starts: "❯ ", pattern: `^❯ +((?:\S+ +)?\S+\.\w+) \(\d+ tests?\b`, do: file},
	}
}

func mocha(t *parser) []rule {
	var details, inTitle bool
	var title []string
	var next, failing int
	return []rule{
		{when: &inTitle, do: func(l line, _ []string) {
			if l.indent >= 7 && len(title) < 50 { // the error is indented less than the title's parts
				title = append(title, shorten(l.text))
				return
			}
			name, ended := strings.CutSuffix(strings.Join(title, " > "), ":")
			t.cut = t.cut || !ended || text.Regexp(`"(before|after) (all|each)" hook|Uncaught error outside`).MatchString(name)
			t.addFailure(name, t.capture())
			t.captured.add(l.whole)
			inTitle = false
		}},
		{has: " passing (", pattern: `^(\d+) passing \(\d+\w+\)$`, do: func(_ line, m []string) {
			t.finish(number(m[1]), 0)
			details, next, failing = true, 1, 0
		}},
		{when: &details, has: " failing", pattern: `^(\d+) failing$`, do: func(_ line, m []string) {
			failing = number(m[1])
			t.finish(failing, failing)
			t.finished--
		}},
		{has: ") ", pattern: `^(\d+)\) ?(.*)`, do: func(l line, m []string) {
			if details && l.indent == 2 && number(m[1]) == next && next <= failing {
				next, inTitle, title = next+1, true, []string{m[2]}
			} else if next > failing || !details {
				t.addRan(m[2])
			}
		}},
		{starts: "✔ ", pattern: `^✔ (.*?)(?: \(\d+ms\))?$`, do: func(_ line, m []string) { t.addRan(m[1]) }},
		{starts: "✓ ", pattern: `^✓ (.*?)(?: \(\d+ms\))?$`, do: func(_ line, m []string) { t.addRan(m[1]) }},
	}
}

// ava runs a failure's title and message together in its listing, so the title
// is taken from the details, which come in the same order.
func ava(t *parser) []rule {
	var listed []string
	var details bool
	var ran int
	return []rule{
		{starts: "✘ [fail]: ", do: func(l line, _ []string) {
			if ran++; len(listed) < maxFailed {
				listed = append(listed, strings.TrimPrefix(l.text, "✘ [fail]: ")+" ")
			}
			t.open = true
		}},
		{starts: "✘ ", do: t.markCut},
		{starts: "✔ ", pattern: `^✔ (.*?)(?: \((?:[\d.]+m?s? ?)+\))?$`, do: func(_ line, m []string) { ran++; t.addRan(m[1]) }},
		{starts: "─", pattern: `^─$`, do: func(line, []string) { details, t.captured = true, nil }},
		{when: &details, starts: "`--fail-fast` is on", do: t.markCut},
		{when: &details, pattern: `^\d+ (hooks? failed|uncaught exception|unhandled rejection|tests? remained pending)`, do: t.markCut},
		{when: &details, pattern: `^(\d+) tests? (passed|failed)$`, do: func(l line, _ []string) {
			failed := 0
			if strings.HasSuffix(l.text, "failed") {
				failed = sumOf(l.text, "test", "tests")
			}
			t.finish(ran, failed)
			ran, listed = 0, nil
		}},
		{when: &details, do: func(l line, _ []string) {
			if len(listed) == 0 || l.indent != 2 || !strings.HasPrefix(listed[0], l.text+" ") {
				t.captured.add(l.whole)
				return
			}
			listed = listed[1:]
			t.addRan(l.text)
			t.addFailure(l.text, t.capture())
		}},
	}
}
