package suite

import (
	"path"
	"strings"

	"muster/internal/core/text"
)

// tap reads the Test Anything Protocol, with what node:test and tape add to it.
func tap(t *parser) []rule {
	var groups outline
	var heading string // tape's name for the assertions that follow
	var begun, nested, inYAML, suite bool
	var last *failure // the one that the YAML block is about
	var yamlIndent, results, ran, failed int
	planned := -1
	finishIfComplete := func() {
		if results == planned {
			capturing := t.captured
			t.finish(ran, failed)
			t.captured, results, ran, failed, planned = capturing, 0, 0, 0, -1
		}
	}
	result := func(l line, _ []string) {
		m := text.Regexp(`^(not )?ok *(\d*) *(?:- )?(.*?)(?: # time=.*|(?:^| )# *(?i:(skip|todo)).*)?$`).FindStringSubmatch(l.text)
		if !begun && m[2] != "1" { // some other program's "ok 200"
			t.cut = t.cut || m[1] != ""
			return
		}
		name := groups.at(l, m[3])
		if heading != "" && !nested {
			name = heading + " > " + name
		}
		begun, t.open, t.captured, last, suite = true, true, nil, nil, false
		if m[4] == "" || m[1] != "" && strings.EqualFold(m[4], "skip") {
			ran++
			t.addRan(name)
			if m[1] != "" {
				failed++
				t.addFailure(name, t.capture())
				if len(t.failed) < maxFailed {
					last = &t.failed[len(t.failed)-1]
				}
			}
		}
		if l.indent == 0 {
			results++
			finishIfComplete()
		}
	}
	return []rule{
		{when: &inYAML, do: func(l line, _ []string) {
			key, value, _ := strings.Cut(l.text, ": ")
			value = strings.Trim(value, "'")
			switch {
			case l.indent <= yamlIndent && l.text == "...":
				inYAML, t.captured = false, nil
			case l.indent < yamlIndent && l.text != "": // never closed
				inYAML = false
				t.read(l)
			case l.indent > yamlIndent:
				t.captured.add(l.whole)
			case key == "type":
				if suite = value == "suite"; suite && t.open {
					ran--
				}
			case last == nil || key == "duration_ms":
			case key == "location":
				file, _, _ := strings.Cut(path.Base(value), ":")
				last.name = shorten(file + " > " + last.name)
			case key == "failureType" && value == "subtestsFailed": // they are named themselves
				t.failed, last = t.failed[:len(t.failed)-1], nil
			case key == "failureType":
				t.cut = t.cut || suite || value == "hookFailed"
			case key == "exitCode": // the file as a whole failed
				t.cut, last.name = true, strings.Split(last.name, " > ")[0]
			default:
				t.captured.add(l.whole)
			}
		}},
		{starts: "TAP version ", do: func(l line, m []string) {
			if l.indent == 0 {
				t.begin(l, m)
				begun, heading, nested, results, planned = true, "", false, 0, -1
			}
		}},
		{starts: "1..", pattern: `^1\.\.(\d+)(?: *#.*)?$`, do: func(l line, m []string) {
			if t.captured = nil; l.indent == 0 {
				begun, t.open, planned = true, true, number(m[1])
				finishIfComplete()
			}
		}},
		{starts: "ok ", pattern: `^ok \d`, do: result},
		{when: &begun, starts: "ok", pattern: `^ok(?: [^ \t]|$)`, do: result},
		{starts: "not ok", pattern: `^not ok(?: |$)`, do: result},
		{when: &begun, starts: "---", pattern: `^---$`, do: func(l line, _ []string) { inYAML, yamlIndent = l.indent > 0, l.indent }},
		{starts: "Bail out!", do: t.markCut},
		{starts: "# cancelled ", pattern: `^# cancelled [1-9]`, do: t.markCut},
		{starts: "# ", has: "asynchronous activity after the test ended", do: t.markCut},
		{starts: "# Subtest: ", do: func(l line, _ []string) {
			nested, t.captured = true, nil
			groups.enter(l, strings.TrimPrefix(l.text, "# Subtest: "))
		}},
		{when: &t.open, starts: "# ", do: func(l line, _ []string) {
			if t.captured != nil { // bats and Perl explain a failure in comments
				t.captured.add(l.whole)
			} else {
				heading = shorten(l.text[2:])
			}
		}},
	}
}
