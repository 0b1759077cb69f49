// Package suite reads what test runners print: which tests failed, and whether
// that is the whole story. It does no I/O.
//
// A check that fails only in tests which fail on the base too is let through. So wherever
// the output may not name all that is wrong, the report says that it is cut.
package suite

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/text"
)

// Bounds on what is kept, whatever the size of the output.
const (
	maxLine    = 16 << 10 // of a longer line, both ends are read
	maxName    = 400
	maxFailed  = 1000
	maxRan     = 100_000
	maxOutput  = 1500
	maxOutputs = 20
)

// Failure is a test that failed.
type Failure struct {
	// Name is the same in every run, wherever the project lies. Where the runner
	// gives two failures one name, the second ends in " (2)".
	Name   string
	Output string // the test's own; kept for the first few failures only
}

// Report is what the output of one command says about its tests.
type Report struct {
	Failed []Failure
	// Ran lists what passed or failed, as finely as the runner names both: tests,
	// or else files, classes or packages. Compare it with another Ran, not with Failed.
	Ran      []string
	Count    int    // tests that ran, by the runners' own summaries
	Finished int    // closing summaries; all of go test, cargo or Maven counts once
	Cut      bool   // Failed may not be all that is wrong
	Missing  string // the first line that says a program or module was not found
}

// Reader takes a command's output as it streams, with both its streams in the
// order written. The zero value is ready. It is for one goroutine at a time.
type Reader struct {
	partial []byte
	parsers []*parser
	others  otherErrors
	xml     parser
}

// Write never fails.
func (r *Reader) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		for part := range slices.Chunk(piece, maxLine) {
			r.partial = append(r.partial, part...)
			if n := len(r.partial); n > maxLine {
				r.partial = append(r.partial[:maxLine/2], r.partial[n-maxLine/2:]...)
			}
		}
		if piece[len(piece)-1] == '\n' {
			r.flush()
		}
	}
	return len(p), nil
}

// flush gives a line to every parser, since one command may start several runners.
func (r *Reader) flush() {
	if r.parsers == nil {
		for _, format := range []func(*parser) []rule{r.others.rules, goTest, pytest, unittest, tap, nodeSpec, jest, vitest, mocha, ava, cargo, surefire} {
			t := &parser{}
			t.rules = format(t)
			r.parsers = append(r.parsers, t)
		}
	}
	lines := text.Plain(strings.TrimPrefix(string(r.partial), "\ufeff"))
	r.partial = r.partial[:0]
	for whole := range strings.Lines(lines) {
		l := newLine(whole)
		for _, t := range r.parsers {
			t.read(l)
		}
	}
}

// Report returns what has been read. Call it once the command has ended.
func (r *Reader) Report() Report {
	r.flush()
	report := Report{Missing: r.others.missing}
	var failed []failure
	unnamed, failedRuns := 0, 0
	for _, t := range r.parsers {
		failed = append(failed, t.failed...)
		unnamed += max(t.unnamed, 0)
		failedRuns += t.failedRuns
		report.Cut = report.Cut || t.cut || t.open || t.unnamed < 0
		if t.finished > 0 {
			report.Ran = append(report.Ran, t.ran...)
			report.Count += t.count
			report.Finished += t.finished
			report.Cut = report.Cut || len(t.ran) == maxRan
		}
	}

	// XML reports mostly tell of the same tests again.
	extra := unmatched(r.xml.failed, failed)
	failed = append(failed, extra...)
	if len(r.xml.ran) >= len(report.Ran) {
		report.Ran = slices.Clone(r.xml.ran)
	}
	report.Count = max(report.Count, r.xml.count)
	report.Finished = max(report.Finished, r.xml.finished)
	report.Cut = report.Cut || r.xml.cut || len(r.xml.ran) == maxRan || unnamed > len(extra) || r.others.failedJobs > failedRuns

	slices.Sort(report.Ran)
	report.Ran = slices.Compact(report.Ran)
	seen := map[string]int{}
	for i, f := range failed {
		name := f.name
		for seen[name]++; seen[name] > 1; seen[name]++ {
			name = fmt.Sprintf("%s (%d)", name, seen[name])
		}
		report.Failed = append(report.Failed, Failure{Name: name})
		if i < maxOutputs {
			report.Failed[i].Output = f.output.String()
		}
	}
	return report
}
