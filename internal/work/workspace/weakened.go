package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// namedTest matches the line that starts a test, and captures the test's name.
var namedTest = pattern(
	`^\s*func (?:\([^)]*\) )?((?:Test|Fuzz|Example|test)\w*)\(`,             // Go, Swift
	`^\s*(?:async )?def (test\w*)`,                                          // Python, Ruby
	`^\s*(?:public )?(?:function|void) (test\w*)\(`,                         // PHP, JUnit 3
	`^\s*(?:[fx]?it|x?test|specify|scenario|@test)(?:\.\w+)*[( ]\s*`+quoted, // JavaScript, RSpec, ExUnit, bats
	`^\s*(?:t\.Run|It|TEST_CASE)\(`+quoted,                                  // Go's subtests, Ginkgo, Catch2
	`^\s*TEST(?:_[FP])?\((\w+, *\w+)\)`,                                     // GoogleTest
)

const quoted = "(?:\"([^\"]*)\"|'([^']*)'|`([^`]*)`)"

// markedTest matches what marks a function as a test, on a line that need not hold its name.
var markedTest = pattern(
	`^\s*#\[(?:\w+::)?(?:test|rstest)\b`,          // Rust
	`^\s*@(?:Test|ParameterizedTest)\b`,           // JUnit, Swift Testing
	`^\s*\[(?:Fact|Theory|Test|TestMethod)[\](,]`, // .NET
)

// skipMarker matches what keeps a test from running or from counting, or all the others from running.
var skipMarker = pattern(
	`\b\w+(?:\(\))?\.Skip(?:f|Now)\(`, `\b(?:[tbf]|tb|T\(\))\.Skip\(`, `^//go:build ignore`, `^\s*[XPF](?:It|Describe|Context)\(`, // Go
	`\b(?:it|test|describe|context|suite|this)(?:\.\w+)?\.(?:skip|skipIf|only|todo|fixme|failing|fails)\b`, // JavaScript
	`^\s*(?:[xf]it|xtest|[xf]describe|xcontext|xspecify)[( ]`, `\bskip: *(?:true|["'])`,
	`\bpytest\.(?:mark\.)?(?:skip|skipif|xfail|importorskip)\b`, `@(?:unittest\.)?(?:skip(?:If|Unless)?|expectedFailure)\b`, // Python
	`\b[sS]kipTest\b`, `^\s*__test__ *= *False`,
	`#\[ignore\b`, `#\[cfg_attr\(.*\bignore\b`, // Rust
	`@(?:Disabled\w*|Ignore)\b`, `\benabled *= *false`, `\bassumeTrue\(false`, // JUnit, TestNG
	`\[Ignore\b`, `\bSkip *= *"`, `\bAssert\.(?:Ignore|Inconclusive)\(`, // .NET
	`^\s*(?:skip|pending)(?:$|\(| +["'])`, `@tag :skip`, `\bmarkTest(?:Skipped|Incomplete)\(`, // Ruby, bats, ExUnit, PHP
	`\bGTEST_SKIP\b`, `\bDISABLED_\w+`, `\bXCTSkip\w*`, // C++, Swift
)

func pattern(alternatives ...string) *regexp.Regexp {
	return regexp.MustCompile(strings.Join(alternatives, "|"))
}

const (
	// maxNames bounds the test names that are remembered. Past it, tests are only counted.
	maxNames = 20_000
	// maxCode is as much of a line as is searched.
	maxCode = 300
)

// testTracker follows a diff, to find the tests that it removes or skips.
type testTracker struct {
	files []*trackedTests
	// current is nil in a file that holds no tests.
	current *trackedTests
	names   int
}

// trackedTests counts what a file gains; a loss is negative.
type trackedTests struct {
	changedFile
	named   map[string]int
	unnamed int
	skips   map[string]int
}

func (t *testTracker) open(file changedFile) {
	t.current = nil
	// Rust keeps tests beside the code.
	if triage.IsTest(file.old) || triage.IsTest(file.new) || strings.HasSuffix(file.new, ".rs") {
		t.current = &trackedTests{changedFile: file, named: map[string]int{}, skips: map[string]int{}}
		t.files = append(t.files, t.current)
	}
}

func (t *testTracker) line(code []byte, gain int) {
	f := t.current
	if f == nil {
		return
	}
	code = code[:min(len(code), maxCode)]
	if marker := skipMarker.Find(code); marker != nil && len(f.skips) < 100 {
		f.skips[strings.Trim(string(marker), " \t(\"'")] += gain
	}
	if match := namedTest.FindSubmatch(code); match != nil && t.names < maxNames {
		t.names++
		f.named[string(slices.Concat(match[1:]...))] += gain
	} else if match != nil || markedTest.Match(code) {
		f.unnamed += gain
	}
}

// findings lists each loss as "path: what happened".
func (t *testTracker) findings() []string {
	// A test that another file gains has only moved.
	moved := map[string]int{}
	for _, f := range t.files {
		for name, gain := range f.named {
			moved[name] += max(gain, 0)
		}
	}
	var found []string
	for _, f := range t.files {
		report := func(format string, args ...any) { found = append(found, f.old+": "+fmt.Sprintf(format, args...)) }
		if f.status == 'D' && triage.IsTest(f.old) {
			report("deleted")
			continue
		}
		if triage.IsTest(f.old) && !triage.IsTest(f.new) {
			report("renamed to %s, which is not a test file", f.new)
		}
		var removed, skips []string
		for _, name := range slices.Sorted(maps.Keys(f.named)) {
			if lost := -f.named[name]; lost > 0 {
				if moved[name] -= lost; moved[name] < 0 {
					removed = append(removed, cmp.Or(name, "a test"))
				}
			}
		}
		if f.unnamed < 0 {
			removed = append(removed, fmt.Sprintf("%d of its tests", -f.unnamed))
		}
		if len(removed) > 0 {
			report("removed %s", text.List(removed, maxListed))
		}
		for _, marker := range slices.Sorted(maps.Keys(f.skips)) {
			if f.skips[marker] > 0 {
				skips = append(skips, marker)
			}
		}
		if len(skips) > 0 {
			report("skips tests with %s", text.List(skips, maxListed))
		}
	}
	return found
}
