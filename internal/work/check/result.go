package check

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/internal/core/run"
	"muster/internal/core/suite"
	"muster/internal/core/text"
)

// Result is a command's verdict, with what is too long to be stored of a failure.
type Result struct {
	run.CheckResult
	// Start is the beginning of the output.
	Start string
	// Ran, Count and Finished are those of a suite.Report.
	Ran             []string
	Count, Finished int
	// shellMissed is the line in which the shell says that a program is not there, if the command passed all the same.
	shellMissed string
	exitCode    int
}

const maxVanished = 200

var duration = regexp.MustCompile(`[\d.]+ ?m?s\b|duration_ms: [\d.]+`)

// CompareWith notes what a failure has in common with the same command's result on the base.
func (r *Result) CompareWith(base Result) {
	r.FailsOnBase, r.TimedOutOnBase = base.Status == run.CheckFailed, base.TimedOut
	r.MissingOnBase = r.Missing != "" && r.Missing == base.Missing || len(r.OnlyInCheckout) > 0 && slices.Equal(r.OnlyInCheckout, base.OnlyInCheckout)
	// Two tests may share a name, and then each old failure excuses one.
	old, printed := map[string]int{}, map[string]string{}
	// Two runs of a test print different times, whatever else they do.
	withoutTimes := func(output string) string { return duration.ReplaceAllString(output, "") }
	for _, test := range base.Tests {
		old[test.Name]++
		printed[test.Name] = test.Output
	}
	for i, test := range r.Tests {
		r.Tests[i].Old = old[test.Name] > 0
		old[test.Name]--
		if was := printed[test.Name]; withoutTimes(was) != withoutTimes(test.Output) {
			r.Tests[i].BaseOutput = was
		}
	}
	if !r.OnlyOldFailures() {
		return
	}
	still := slices.Sorted(slices.Values(r.Ran))
	for _, name := range base.Ran {
		if _, ok := slices.BinarySearch(still, name); !ok && len(r.Vanished) < maxVanished {
			r.Vanished = append(r.Vanished, name)
		}
	}
	if unnamed := base.Count - r.Count - len(r.Vanished); r.Count > 0 && unnamed > 0 {
		r.Vanished = append(r.Vanished, text.Count(unnamed, "test")+" that the output does not name")
	}
}

// NoWorseThan reports whether a linter that fails on the base too has no more to say of any changed file than it had there.
func (r Result) NoWorseThan(base Result, changed []string) bool {
	return r.FailsOnBase && !r.TimedOut && len(r.Start) < startSize/2 && !slices.ContainsFunc(changed, func(file string) bool {
		return strings.Count(r.Start, path.Base(file)) > strings.Count(base.Start, path.Base(file))
	})
}

// addReport adds what a failed command's tests reported. plain cleans each text that comes from the output.
func (r *Result) addReport(report suite.Report, plain func(string) string) {
	for _, failure := range report.Failed {
		r.Tests = append(r.Tests, run.FailedTest{Name: plain(failure.Name), Output: plain(failure.Output)})
	}
	for _, name := range report.Ran {
		r.Ran = append(r.Ran, plain(name))
	}
	r.OnlyTests = report.Finished > 0 && !report.Cut && !r.TimedOut && len(r.Tests) > 0
	r.Count, r.Finished = report.Count, report.Finished
	// One test's lazy import may fail in a suite that started well.
	if !r.OnlyTests {
		r.Missing = plain(report.Missing)
	}
}

// readReports gives the reader the JUnit files that were written under the paths since a moment.
func readReports(reader *suite.Reader, dir string, paths []string, since time.Time) {
	for _, path := range paths {
		_ = filepath.WalkDir(filepath.Join(dir, path), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, ".xml") {
				readReport(reader, name, since)
			}
			return nil
		})
	}
}

func readReport(reader *suite.Reader, name string, since time.Time) {
	file, err := os.Open(name)
	if err != nil {
		return
	}
	defer file.Close()
	// The kernel stamps files with a coarser clock, which may be a little behind.
	const lag = 20 * time.Millisecond
	start, _ := io.ReadAll(io.LimitReader(file, 1<<10))
	if info, err := file.Stat(); err == nil && info.ModTime().After(since.Add(-lag)) && bytes.Contains(start, []byte("<testsuite")) {
		_ = reader.JUnit(io.MultiReader(bytes.NewReader(start), file)) // The reader counts a damaged report as cut short.
	}
}
