package suite

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A sample is a command in one of testdata/projects, and what its output says.
// The real test runs it, and with -update captures it in testdata/output.
type sample struct {
	name, project, command string
	failed                 []string // "name: a piece of its output", sorted
	ran                    string   // one of those that ran
	count                  int
	cut                    bool
	missing                string
}

var (
	goFailed     = []string{"shop/cart TestSum: wrong sum", "shop/cart TestTable/bad_one: wrong row", "shop/till TestSum: wrong change"}
	pytestFailed = []string{"test_cart.py::Cart::test_raises: no price", "test_cart.py::Cart::test_sum: wrong sum", "till.py::test_coin[a - b]: wrong coin", "till.py::test_open: stuck"}
	cargoFailed  = []string{"shop src/lib.rs - one: wrong example", "shop src/lib.rs sum: wrong sum", "till tests/till.rs sum: wrong change"}
	mavenFailed  = []string{"shop.CartTest.raises: no price", "shop.CartTest.rows(int)[2]: wrong row", "shop.CartTest.sum: wrong sum"}
	jestFailed   = []string{"jest/cart.test.js › cart › sum: wrong sum", "jest/till.test.js › cart › sum: wrong change"}
	vitestFailed = []string{"jest/cart.test.js > cart > sum: wrong sum", "jest/till.test.js > cart > sum: wrong change"}
)

var samples = []sample{
	{name: "go", project: "go", command: "go test ./cart ./till ./fine", failed: goFailed, ran: "shop/fine"},
	{name: "go-verbose", project: "go", command: "go test -v ./cart ./till ./fine", failed: goFailed, ran: "shop/cart TestTable/good"},
	{name: "go-json", project: "go", command: "go test -json ./cart ./till ./fine", failed: goFailed, ran: "shop/fine TestFine"},
	{name: "go-panic", project: "go", command: "go test -trimpath ./panics", failed: []string{"shop/panics TestPanic: boom"}, cut: true},
	{name: "go-exit", project: "go", command: "go test ./exits", failed: []string{"shop/exits TestOld: old"}, cut: true},
	{name: "go-build", project: "go", command: "go test ./till ./broken", failed: goFailed[2:], cut: true},
	{name: "go-json-build", project: "go", command: "go test -json ./till ./broken", failed: goFailed[2:], cut: true},
	{name: "gotestsum", project: "go", command: "gotestsum -f testname ./till ./fine", failed: []string{"till TestSum: wrong change"}, count: 2},
	{name: "gotestsum-verbose", project: "go", command: "gotestsum -f standard-verbose ./cart ./till", count: 6,
		failed: []string{"cart TestSum: wrong sum", "cart TestTable: ", "cart TestTable/bad_one: wrong row", "till TestSum: wrong change"}},
	{name: "gotestsum-exit", project: "go", command: "gotestsum ./exits", failed: []string{"exits TestOld: old"}, count: 2, cut: true},

	{name: "pytest", project: "python", command: "pytest --color=yes test_cart.py till.py", failed: pytestFailed, ran: "till.py", count: 6},
	{name: "pytest-quiet", project: "python", command: "pytest -q --tb=no test_cart.py till.py", failed: pytestFailed, count: 6},
	{name: "pytest-verbose", project: "python", command: "pytest -v test_cart.py till.py", failed: pytestFailed, ran: "till.py::test_coin[c]", count: 6},
	{name: "pytest-xml", project: "python", command: "pytest test_cart.py till.py --junitxml=report.xml", failed: pytestFailed, ran: "till.test_coin[c]", count: 6},
	{name: "pytest-xml-alone", project: "python", command: "pytest -rN till.py --junitxml=report.xml", failed: []string{"till.test_coin[a - b]: wrong coin", "till.test_open: stuck"}, count: 3},
	{name: "pytest-subtests", project: "python", command: "pytest rows.py", failed: []string{"rows.py::Rows::test_rows (i=1): 1 != 0", "rows.py::Rows::test_rows (i=2): 2 != 0"}, count: 3},
	{name: "pytest-unnamed", project: "python", command: "pytest -rf till.py", failed: pytestFailed[2:3], count: 3, cut: true},
	{name: "pytest-first", project: "python", command: "pytest -x test_cart.py", failed: pytestFailed[:1], count: 2, cut: true},
	{name: "pytest-import", project: "python", command: "pytest broken.py", failed: []string{"broken.py: no_such_module"}, count: 1, cut: true, missing: "ModuleNotFoundError: No module named 'no_such_module'"},
	{name: "unittest", project: "python", command: "python3 -m unittest -v test_cart rows", ran: "test_cart.Cart.test_sum", count: 4,
		failed: []string{"rows.Rows.test_rows (i=1): 1 != 0", "rows.Rows.test_rows (i=2): 2 != 0", "test_cart.Cart.test_raises: no price", "test_cart.Cart.test_sum: wrong sum"}},
	{name: "unittest-import", project: "python", command: "python3 -m unittest broken", failed: []string{"unittest.loader._FailedTest.broken: no_such_module"}, count: 1, cut: true, missing: "ModuleNotFoundError: No module named 'no_such_module'"},

	{name: "node-tap", project: "node", command: "node --test --test-reporter=tap node/cart.test.js", failed: []string{"cart.test.js > cart > sum: wrong sum", "cart.test.js > table > sum: wrong row"}, ran: "cart > fine", count: 5},
	{name: "node-spec", project: "node", command: "node --test --test-reporter=spec node/cart.test.js", failed: []string{"node/cart.test.js > cart > sum: wrong sum", "node/cart.test.js > table > sum: wrong row"}, ran: "cart > fine", count: 5},
	{name: "node-tap-load", project: "node", command: "node --test --test-reporter=tap node/broken.test.js", failed: []string{"broken.test.js: test failed"}, count: 1, cut: true, missing: "Error: Cannot find module 'no-such-module'"},
	{name: "node-spec-load", project: "node", command: "node --test --test-reporter=spec node/broken.test.js", failed: []string{"node/broken.test.js: test failed"}, count: 1, cut: true, missing: "Error: Cannot find module 'no-such-module'"},
	{name: "jest", project: "node", command: "jest --colors jest/cart jest/till", failed: jestFailed, ran: "jest/till.test.js", count: 3},
	{name: "jest-load", project: "node", command: "jest jest/till jest/broken", failed: []string{"jest/broken.test.js: no-such-module", jestFailed[1]}, count: 1, cut: true, missing: "Cannot find module 'no-such-module' from 'jest/broken.test.js'"},
	{name: "jest-bail", project: "node", command: "jest --no-cache --bail -i jest/cart jest/till", failed: jestFailed[:1], count: 2, cut: true},
	{name: "vitest", project: "node", command: "vitest run --globals jest/cart jest/till", failed: vitestFailed, ran: "jest/till.test.js", count: 3},
	{name: "vitest-load", project: "node", command: "vitest run --globals jest/till jest/broken", failed: []string{"jest/broken.test.js: no-such-module", vitestFailed[1]}, count: 1, cut: true, missing: "Error: Cannot find module 'no-such-module'"},
	{name: "mocha", project: "node", command: "mocha --color mocha/cart.js", failed: []string{"cart > rows > sum: wrong row", "cart > sum: wrong sum"}, ran: "good", count: 3},
	{name: "mocha-hook", project: "node", command: "mocha mocha/hook.js", failed: []string{`till > "before all" hook for "opens": stuck`}, count: 1, cut: true},
	{name: "mocha-tap", project: "node", command: "mocha -R tap mocha/cart.js", failed: []string{"cart rows sum: wrong row", "cart sum: wrong sum"}, ran: "cart good", count: 3},
	{name: "ava", project: "node", command: "ava ava/cart.js", failed: []string{"sum: wrong sum", "throws: no price"}, ran: "good", count: 3},
	{name: "ava-load", project: "node", command: "ava ava/cart.js ava/broken.js", failed: []string{"cart › sum: wrong sum", "cart › throws: no price"}, count: 3, cut: true, missing: "Error: Cannot find module 'no-such-module'"},
	{name: "ava-first", project: "node", command: "ava --fail-fast -s ava/cart.js", failed: []string{"sum: wrong sum"}, count: 2, cut: true},
	{name: "tape", project: "node", command: "node tape/cart.js", failed: []string{"cart > should be strictly equal: wrong sum", "till > should be strictly equal: wrong change"}, count: 3},

	{name: "cargo", project: "rust", command: "cargo test --no-fail-fast", failed: cargoFailed, ran: "shop src/lib.rs good", count: 5},
	{name: "cargo-quiet", project: "rust", command: "cargo test -q --no-fail-fast --tests", failed: []string{"--lib sum: wrong sum", "--test till sum: wrong change"}, count: 4},
	{name: "cargo-first", project: "rust", command: "cargo test", failed: cargoFailed[1:2], count: 2, cut: true},
	{name: "cargo-abort", project: "rust", command: "ABORT=1 cargo test --no-fail-fast", failed: cargoFailed, count: 4, cut: true},

	{name: "maven", project: "maven", command: "mvn -B -ntp test -pl cart -Dsurefire=3.5.2; grep -v '<property' cart/target/surefire-reports/*.xml >report.xml", failed: mavenFailed, ran: "shop.CartTest.good", count: 5},
	{name: "maven-old", project: "maven", command: "mvn -B -ntp test -pl cart -Dsurefire=2.22.2", failed: []string{mavenFailed[0], "shop.CartTest.rows{int}[2]: wrong row", mavenFailed[2]}, ran: "shop.CartTest", count: 5},
	{name: "maven-skipped", project: "maven", command: "mvn -B -ntp test -Dsurefire=3.5.2", failed: mavenFailed, count: 5, cut: true},
	{name: "maven-quiet", project: "maven", command: "mvn -B -q test -Dsurefire=3.5.2", failed: mavenFailed, count: 5, cut: true},
}

func read(output string) Report {
	var r Reader
	_, _ = r.Write([]byte(output))
	return r.Report()
}

func names(r Report) (all []string) {
	for _, f := range r.Failed {
		all = append(all, f.Name)
	}
	return all
}

// check reads the output in pieces of the size given.
func (s sample) check(t *testing.T, output, xml []byte, size int) {
	t.Helper()
	var r Reader
	for piece := range slices.Chunk(output, size) {
		_, _ = r.Write(piece)
	}
	if xml != nil {
		if err := r.JUnit(bytes.NewReader(xml)); err != nil {
			t.Fatal(err)
		}
	}
	got := r.Report()
	slices.SortFunc(got.Failed, func(a, b Failure) int { return strings.Compare(a.Name, b.Name) })
	if !slices.EqualFunc(got.Failed, s.failed, func(f Failure, want string) bool {
		piece, ok := strings.CutPrefix(want, f.Name+": ")
		return ok && strings.Contains(f.Output, piece)
	}) {
		t.Errorf("failed: %q\nwant %q", got.Failed, s.failed)
	}
	if s.ran != "" && !slices.Contains(got.Ran, s.ran) || strings.Contains(strings.ToLower(fmt.Sprint(got.Ran)), "skipped") {
		t.Errorf("ran %q, want %q and nothing skipped", got.Ran, s.ran)
	}
	if got.Count != s.count || got.Finished != 1 || got.Cut != s.cut || got.Missing != s.missing {
		t.Errorf("count %d, finished %d, cut %v, missing %q; want %d, 1, %v, %q", got.Count, got.Finished, got.Cut, got.Missing, s.count, s.cut, s.missing)
	}
}

func captured(t testing.TB, name string) string {
	t.Helper()
	b, err := os.ReadFile(filepath.Join("testdata", "output", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func TestCapturedOutput(t *testing.T) {
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			output := captured(t, s.name)
			xml, _ := os.ReadFile(filepath.Join("testdata", "output", s.name+".xml"))
			s.check(t, []byte(output), xml, 1<<20)
			s.check(t, []byte("\ufeff"+strings.ReplaceAll(output, "\n", "\r\n")), xml, 7)
		})
	}
}

// However early the output ends, a failure is never lost in silence.
func TestUnfinishedOutputIsNeverWhole(t *testing.T) {
	for _, s := range samples {
		// Nothing closes a run of go test, so it may end after any package.
		if s.project == "go" || s.name == "pytest-xml-alone" {
			continue
		}
		var part string
		for l := range strings.Lines(captured(t, s.name)) {
			part += l
			if r := read(part); r.Finished > 0 && !r.Cut && len(r.Failed) > 0 && len(r.Failed) < len(s.failed) {
				t.Errorf("%s: only %q, and not cut, after %q", s.name, names(r), l)
			}
		}
	}
}

func TestRunnersInOneCommandAddUp(t *testing.T) {
	var all string
	var failed, count, finished int
	for _, s := range samples {
		if slices.Contains([]string{"go", "pytest", "unittest", "node-tap", "node-spec", "jest", "vitest", "mocha", "cargo", "maven-old"}, s.name) {
			all, failed, count, finished = all+captured(t, s.name), failed+len(s.failed), count+s.count, finished+1
		}
	}
	if r := read(all); len(r.Failed) != failed || r.Count != count || r.Finished != finished || r.Cut {
		t.Errorf("failed %q, count %d, finished %d, cut %v; want %d, %d, %d, false", names(r), r.Count, r.Finished, r.Cut, failed, count, finished)
	}
}

func TestTroubleBesideAWholeSuiteCuts(t *testing.T) {
	for after, cut := range map[string]bool{
		"make: *** [Makefile:2: test] Error 1":                                 false,
		"  py311: FAIL code 1 (0.5 seconds)":                                   false,
		"  py311: FAIL code 1 (0.5 seconds)\n  typing: FAIL code 1 (1 second)": true,
		"FAIL Required test coverage of 90% not reached. Total coverage: 80%":  true,
		`Jest: "global" coverage threshold for lines (90%) not met: 80%`:       true,
		"ERROR: Coverage for lines (80%) does not meet global threshold (90%)": true,
		"src/a.ts(1,1): error TS2304: Cannot find name 'x'.":                   true,
		"./a.go:3:2: unreachable code":                                         true,
		"SyntaxError: invalid syntax":                                          true,
		"== ERRORS ==\n__ ERROR collecting a.py __":                            true,
		"===== test session starts =====":                                      true,
		"TAP version 13\n1..2\nok 1 - a":                                       true,
		"TAP version 13\nok 1 - a\nBail out!":                                  true,
		"--- FAIL: TestA (0.00s)":                                              true,
	} {
		if r := read(captured(t, "pytest") + after); r.Cut != cut {
			t.Errorf("cut is %v after %q", r.Cut, after)
		}
	}
}

func TestNames(t *testing.T) {
	for output, want := range map[string][]string{
		"no newline--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tp\t0.1s":                                                      {"p TestA"},
		strings.Repeat("x", 1<<20) + "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tp\t0.1s":                                   {"p TestA"},
		"--- FAIL: TestA (0s)\n    --- FAIL: TestA/b (0s)\n        a.go:1: x\n    a.go:2: own\nFAIL\nFAIL\tp\t0.1s\n": {"p TestA", "p TestA/b"},
		"1..3\nnot ok 1 - a\nnot ok 2 - a\nnot ok 3 - a (2)":                                                          {"a", "a (2)", "a (2) (2)"},
	} {
		if r := read(output); !slices.Equal(names(r), want) || r.Cut {
			t.Errorf("%q, cut %v; want %q", names(r), r.Cut, want)
		}
	}
}

func TestMissing(t *testing.T) {
	for l, want := range map[string]bool{
		"sh: 1: jest: not found":                                           true,
		"/bin/bash: line 1: tox: command not found":                        true,
		"/bin/sh: ./gradlew: No such file or directory":                    true,
		"make: golangci-lint: No such file or directory":                   true,
		"make: *** [Makefile:2: lint] Error 127":                           true,
		"/usr/bin/env: 'node': No such file or directory":                  true,
		"/usr/bin/python3: No module named pytest":                         true,
		"error: no such command: `nextest`":                                true,
		"error: Failed to spawn: `pytest`":                                 true,
		`ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL Command "x" not found`:         true,
		"    a_test.go:3: user not found":                                  false,
		"SKIPPED [1] a.py:1: could not import 'b': No module named 'b'":    false,
		"[ERROR] The environment variable JAVA_HOME is not correctly set.": true,
		"open data.txt: No such file or directory":                         false,
	} {
		if got := read("starting\n" + l + "\n").Missing; (got == l) != want || !want && got != "" {
			t.Errorf("%q gives %q", l, got)
		}
	}
}

func TestStopsEarly(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {"go test -failfast ./...", "pytest -x", "uv run pytest -xvs tests", "pytest --maxfail=2", "python -m unittest -f", "python -m unittest discover -vf",
			"mocha -b", "mocha --bail test", "npm test -- --bail", "vitest run --bail=1", "ava --fail-fast", "./mvnw -B verify", `{"bail": true}`, `addopts = "-x"`, "pytest \\\n -x"},
		false: {"go test -x ./...", "cargo test --no-fail-fast", "make -f ci.mk test", "set -x; pytest", "pytest -rx", "pytest && rm -f a", "python -m unittest -b",
			"jest --bail=0", "mocha --no-bail", "go test -failfast=false", "mvn -B test", "tsc -b && mocha", "bail: false"},
	} {
		for _, command := range commands {
			if StopsEarly(command) != want {
				t.Errorf("StopsEarly(%q) is not %v", command, want)
			}
		}
	}
}

func TestJUnit(t *testing.T) {
	const failing = `<testcase classname="A" name="b"><failure message="no` + "\x1b" + `"/></testcase>`
	for _, c := range []struct {
		xml  string
		bad  bool
		want Report
	}{
		{xml: "\ufeff" + `<?xml version="1.0" encoding="ISO-8859-1"?><testsuite>` + failing + `<testcase name="c"><skipped/></testcase></testsuite>`,
			want: Report{Failed: []Failure{{"A.b", "no"}}, Ran: []string{"A.b"}, Count: 1, Finished: 1}},
		{xml: `<testsuite failures="2">` + failing + `</testsuite>`,
			want: Report{Failed: []Failure{{"A.b", "no"}}, Ran: []string{"A.b"}, Count: 1, Finished: 1, Cut: true}},
		{xml: `<testsuite><testcase`, bad: true, want: Report{Cut: true}},
		{xml: ``, bad: true, want: Report{Cut: true}},
		{xml: `<project/>`, bad: true},
	} {
		var r Reader
		err := r.JUnit(strings.NewReader(c.xml))
		if diff := cmp.Diff(c.want, r.Report()); diff != "" || (err != nil) != c.bad {
			t.Errorf("%s: %v\n%s", c.xml, err, diff)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	var r Reader
	before, noise := heap(), strings.Repeat("noise ", 1000)
	for i := range 3 * maxFailed {
		fmt.Fprintf(&r, "--- FAIL: Test%d (0.00s)\n%s\n%s\n", i, noise, noise)
	}
	_, _ = r.Write(bytes.Repeat([]byte("x"), 32<<20))
	_, _ = r.Write([]byte("\nFAIL\nFAIL\tp\t1s\n"))
	if grown := heap() - before; grown > 20<<20 {
		t.Errorf("holds %d MB", grown>>20)
	}
	if got := r.Report(); !got.Cut || len(got.Failed) != maxFailed || got.Failed[maxOutputs-1].Output == "" || got.Failed[maxOutputs].Output != "" {
		t.Errorf("cut %v, %d failures", got.Cut, len(got.Failed))
	}
}

func FuzzReader(f *testing.F) {
	for _, s := range samples {
		f.Add(captured(f, s.name), uint8(3))
	}
	f.Add(`<testsuite><testcase name="a"><error>b</error></testcase></testsuite>`, uint8(0))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		var r Reader
		for piece := range slices.Chunk([]byte(output), int(size)+1) {
			_, _ = r.Write(piece)
		}
		if diff := cmp.Diff(read(output), r.Report()); diff != "" {
			t.Errorf("the size of the writes matters:\n%s", diff)
		}
		_ = r.JUnit(strings.NewReader(output))
		seen := map[string]bool{}
		for _, failure := range r.Report().Failed {
			if seen[failure.Name] || len(failure.Output) > maxOutput || strings.ContainsAny(failure.Name+failure.Output, "\x1b\r") {
				t.Errorf("repeated, too long or not plain: %q", failure)
			}
			seen[failure.Name] = true
		}
	})
}

func BenchmarkReader(b *testing.B) {
	chunk := []byte(strings.Repeat("2024-01-02 10:11:12 INFO request served in 12 ms (path=/items/42, status=200)\n", 1000))
	b.SetBytes(int64(len(chunk)))
	var r Reader
	for b.Loop() {
		_, _ = r.Write(chunk)
	}
}
