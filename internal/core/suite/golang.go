package suite

import (
	"encoding/json"
	"strings"

	"muster/internal/core/text"
)

// goTest reads go test, plain, with -v or with -json, and gotestsum's summary.
func goTest(t *parser) []rule {
	plain := newGoPackage(t)
	streams := map[string]*goPackage{} // -json interleaves packages
	unfinished := func() { t.open = len(streams) > 0 || len(plain.failed) > 0 || plain.verbose }
	var summary bool
	var kept, early int // failures from gotestsum's earlier summaries, and those named since
	return []rule{
		{starts: `{"`, has: `"Action":"`, do: func(l line, _ []string) {
			var e struct{ Action, Package, Test, Output string }
			if json.Unmarshal([]byte(l.text), &e) != nil || e.Action == "build-fail" || len(streams) > maxFailed || len(e.Package) > maxName {
				t.cut = true
				return
			}
			if e.Package == "" {
				return
			}
			if streams[e.Package] == nil {
				streams[e.Package] = newGoPackage(t)
			}
			if p := streams[e.Package]; e.Action == "output" {
				p.read(newLine(e.Output))
			} else if e.Test == "" && (e.Action == "pass" || e.Action == "fail" || e.Action == "skip") {
				t.cut = t.cut || len(p.failed) > 0 || e.Action == "fail" && !p.saidFail
				delete(streams, e.Package)
			}
			unfinished()
		}},

		{starts: "=== ", pattern: `^=== (Skipped|Failed)$`, do: func(line, []string) {
			// gotestsum passes on some of go's lines, with the packages mixed up. Only its summary counts.
			if !summary {
				summary, early, t.cut, t.failed = true, len(t.failed)-kept, t.cut && kept > 0, t.failed[:kept]
			}
		}},
		{starts: "=== Errors", do: t.markCut},
		{when: &summary, starts: "=== SKIP: ", do: t.stopCapture},
		{when: &summary, starts: "=== FAIL: ", do: func(l line, _ []string) {
			m := text.Regexp(`^=== FAIL: (\S+ \S+) \([\d.]+s\)$`).FindStringSubmatch(l.text)
			if m == nil { // a package failed, or a test never ended
				t.cut = true
			} else {
				t.addFailure(m[1], t.capture())
			}
		}},
		{starts: "DONE ", pattern: `^DONE (\d+ runs, )?\d+ tests?\b.* in `, do: func(l line, _ []string) {
			failed := sumOf(l.text, "failure", "failures")
			t.cut = t.cut || early > failed
			t.finish(sumOf(l.text, "test", "tests")-sumOf(l.text, "skipped"), failed)
			t.finished, t.ran, summary, early, kept, plain = 1, nil, false, 0, len(t.failed), newGoPackage(t)
		}},
		{when: &summary, starts: "panic: ", do: t.markCut},
		{when: &summary, do: func(l line, _ []string) { t.captured.add(l.whole) }},

		{do: func(l line, _ []string) { plain.read(l); unfinished() }},
	}
}

// goPackage gathers a package's tests, until the last line says which package it was.
type goPackage struct {
	parser
	verbose  bool
	ended    bool // the test binary gave its own verdict
	saidFail bool // the package's last line said that it failed
}

func newGoPackage(all *parser) *goPackage {
	p := &goPackage{}
	outputs := map[string]*excerpt{} // of tests that are running or have failed
	current, level := "", 0
	switchTo := func(name string) {
		if outputs[name] == nil && len(outputs) < maxFailed && len(name) <= maxName {
			outputs[strings.Clone(name)] = &excerpt{}
		}
		current, p.captured = name, outputs[name]
	}
	end := func(_ line, m []string) {
		p.saidFail = m[1] == "FAIL"
		all.cut = all.cut || p.cut || p.saidFail && (!p.ended || len(p.failed) == 0 || m[3] != "")
		all.addRan(m[2])
		for _, name := range p.ran {
			all.addRan(m[2] + " " + name)
		}
		parents := map[string]bool{}
		for _, f := range p.failed {
			for name := f.name; strings.LastIndexByte(name, '/') > 0; parents[name] = true {
				name = name[:strings.LastIndexByte(name, '/')]
			}
		}
		for _, f := range p.failed {
			// A silent parent failed only through its subtests. Naming it would excuse a later fault of its own.
			if !parents[f.name] || f.output == nil || f.output.String() != "" {
				all.addFailure(m[2]+" "+f.name, f.output)
				all.unnamed++
			}
		}
		all.finished, all.failedRuns = 1, min(len(all.failed), 1)
		p.parser, p.verbose, p.ended = parser{rules: p.rules}, false, false
		clear(outputs)
	}
	crash := func(l line, _ []string) {
		p.ended = false
		p.captured.add(l.whole)
	}
	p.rules = []rule{
		{starts: "=== ", pattern: `^=== (?:RUN|CONT|NAME|PAUSE) +(\S+)$`, do: func(_ line, m []string) {
			p.verbose = true
			switchTo(m[1])
		}},
		// Not anchored: what a test prints need not end its line.
		{has: "--- ", pattern: `--- (PASS|FAIL|SKIP): (\S+)(?: \(-?[\d.]+s\))?$`, do: func(l line, m []string) {
			p.ended, p.captured, level = false, nil, l.indent/4+1
			if p.verbose && m[1] != "SKIP" {
				p.addRan(m[2])
			}
			if m[1] != "FAIL" {
				delete(outputs, m[2])
				return
			}
			switchTo(m[2])
			p.addFailure(m[2], p.captured)
		}},
		{has: "--- FAIL: ", do: p.markCut},
		{starts: "FAIL", pattern: `^FAIL$`, do: func(line, []string) { p.ended, p.captured = true, nil }},
		{starts: "ok  \t", pattern: `^(ok)  \t(\S+)()\s`, do: end},
		{has: "FAIL\t", pattern: `(FAIL)\t(\S+)(?:\t[\d.]+s| (\[.* failed\]))`, do: end},
		{starts: "panic: ", do: crash},
		{starts: "fatal error: ", do: crash},
		{has: ".go:", do: func(l line, _ []string) {
			// Without -v, only the indentation shows that a subtest's lines are over.
			if depth := l.indent / 4; !p.verbose && p.captured != nil && 0 < depth && depth < level {
				parts := strings.Split(current, "/")
				level = depth
				switchTo(strings.Join(parts[:min(depth, len(parts))], "/"))
			}
			p.captured.add(l.whole)
		}},
	}
	return p
}
