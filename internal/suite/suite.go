// Package suite reads what test runners print: which tests failed, and whether
// that is the whole story. It does no I/O.
package suite

import "io"

// Failure is a test that failed.
type Failure struct {
	Name   string // the same in every run, wherever the project lies
	Output string // the test's own; kept for the first few failures only
}

// Report is what the output of one command says about its tests.
type Report struct {
	Failed   []Failure
	Ran      []string // tests that passed or failed, as far as they are named
	Count    int      // tests that ran, by the runners' own summaries
	Finished int      // runners that gave their closing report
	Cut      bool     // Failed may not be all that is wrong
	Missing  string   // the line that says a program or module was not found
}

// Reader takes a command's output as it streams. The zero value is ready.
type Reader struct{}

func (r *Reader) Write(p []byte) (int, error) { return len(p), nil }

// JUnit adds a JUnit XML report that the command wrote.
func (r *Reader) JUnit(io.Reader) error { return nil }

// Report returns what has been read.
func (r *Reader) Report() Report { return Report{} }

// StopsEarly reports whether a command line asks a runner to stop at a failure.
func StopsEarly(string) bool { return false }
