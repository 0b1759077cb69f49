package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"muster/internal/core/run"
)

func TestCheck(t *testing.T) {
	for command, want := range map[string]run.CheckResult{
		"echo fine": {Status: run.CheckPassed},
		"false":     {Status: run.CheckFailed, Output: "(exit code 1)"},
		`printf '\033[31mred\033[0m\n'; echo "$API_KEY" >&2; exit 3`: {Status: run.CheckFailed, Output: "red\n***\n(exit code 3)"},
	} {
		var log strings.Builder
		r := Runner{Dir: t.TempDir(), Env: append(os.Environ(), "API_KEY=made-up-key"), Log: &log}
		if got, err := r.Once(t.Context(), command); got.Run != command || got.Status != want.Status || got.Output != want.Output || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
		if !strings.HasPrefix(log.String(), "$ "+command+"\n") || strings.Contains(log.String(), "made-up-key") {
			t.Errorf("the log is %q", &log)
		}
	}
}

func TestATimeoutFailsACheckAndSkipsACriterion(t *testing.T) {
	r := Runner{Dir: t.TempDir(), Timeout: 200 * time.Millisecond}
	const command = "trap 'exit 0' TERM; sleep 600 & wait"
	if got, err := r.Once(t.Context(), command); got.Status != run.CheckFailed || !strings.Contains(got.Output, "timed out after 200ms") {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := r.Criterion(t.Context(), "C1", command); got.Status != run.CheckSkipped || !strings.Contains(got.Output, "timed out") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestACriterionThatCannotRunIsSkipped(t *testing.T) {
	for command, want := range map[string]run.CheckStatus{
		"true": run.CheckPassed, "false": run.CheckFailed, "grep x absent": run.CheckFailed,
		"no-such-tool": run.CheckSkipped, "touch a; ./a": run.CheckSkipped, "if then": run.CheckSkipped,
		"it's fast": run.CheckSkipped, " ": run.CheckSkipped, "a\x00": run.CheckSkipped, "-x": run.CheckSkipped,
	} {
		got, err := Runner{Dir: t.TempDir()}.Criterion(t.Context(), "C2", command)
		if err != nil || got.Status != want || got.Criterion != "C2" || got.Run != command {
			t.Errorf("%q: got %+v, %v", command, got, err)
		}
	}
}

func TestCancellationAndAMissingFolderAreNoVerdicts(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := (Runner{Dir: t.TempDir()}).Once(ctx, "sleep 600"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if _, err := (Runner{Dir: t.TempDir() + "/gone"}).Once(t.Context(), "true"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestTheFirstFailureDoesNotScrollAway(t *testing.T) {
	noise := func(lines int) string {
		var s strings.Builder
		for i := range lines {
			fmt.Fprintf(&s, "é passed %d\n", i)
		}
		return s.String()
	}
	const failure = "a_test.go:9: got 1, want 2\n--- FAIL: TestSave\n"
	for _, after := range []int{0, 200, 230, 260, 300, 400, 20000} {
		output := "error: only a log line\n" + noise(500) + failure + noise(after) + "1 failed"
		for _, size := range []int{1, 7, 4096, len(output)} {
			var d outputSummary
			for rest := output; rest != ""; rest = rest[min(size, len(rest)):] {
				_, _ = d.Write([]byte(rest[:min(size, len(rest))]))
			}
			got := d.String()
			if strings.Count(got, failure) != 1 || !strings.HasSuffix(got, "1 failed") || len(got) > 5000 || strings.Contains(got, "\ufffd") {
				t.Fatalf("%d lines after it, in writes of %d: got\n%s", after, size, got)
			}
			if held := cap(d.end); size < len(output) && held > 32<<10 {
				t.Fatalf("it holds %d bytes", held)
			}
		}
	}
}

func TestAFailureNamesFilesFromTheRoot(t *testing.T) {
	got, err := Runner{Dir: t.TempDir()}.Once(t.Context(), `echo "$PWD/src/a.go:3"; no-such-runner`)
	if err != nil || !strings.HasPrefix(got.Output, "src/a.go:3\n") || !strings.Contains(got.Missing, "no-such-runner") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReportsThatWereThereBeforeAreNotRead(t *testing.T) {
	const report = `echo '<testsuite tests="1"><testcase classname="T" name="%s"><failure>no</failure></testcase></testsuite>' >out/%[1]s.xml`
	r := Runner{Dir: t.TempDir(), Reports: func() []string { return []string{"out"} }}
	got, err := r.Once(t.Context(), "mkdir out; "+fmt.Sprintf(report, "stale")+"; touch -t 202001010000 out/*; "+fmt.Sprintf(report, "fresh")+"; false")
	if err != nil || len(got.Tests) != 1 || !strings.Contains(got.Tests[0].Name, "fresh") || !got.OnlyTests {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCompareWith(t *testing.T) {
	failing := func(count int, ran []string, names ...string) Result {
		r := Result{CheckResult: run.CheckResult{Status: run.CheckFailed, OnlyTests: true}, Count: count, Ran: ran}
		for _, name := range names {
			r.Tests = append(r.Tests, run.FailedTest{Name: name})
		}
		return r
	}
	base := failing(5, []string{"a", "b", "c"}, "a")
	twice := failing(5, nil, "a", "a")
	if twice.CompareWith(base); twice.OnlyOldFailures() {
		t.Error("one old failure excuses two of its name")
	}
	other, was := failing(5, nil, "a", "b"), failing(5, nil, "a", "b")
	other.Tests[0].Output, other.Tests[1].Output, was.Tests[0].Output, was.Tests[1].Output = "boom", "slow (0.2s)", "got 1", "slow (0.31s)"
	if other.CompareWith(was); other.Tests[0].BaseOutput != "got 1" || other.Tests[1].BaseOutput != "" {
		t.Errorf("got %+v", other.Tests)
	}
	fewer := failing(2, []string{"a", "c"}, "a")
	if fewer.CompareWith(base); !fewer.OnlyOldFailures() || strings.Join(fewer.Vanished, "; ") != "b; 2 tests that the output does not name" {
		t.Errorf("got %+v", fewer)
	}
}
