package step

import (
	"fmt"
	"testing"
	"testing/fstest"

	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/work/check"
)

func resultOf(command string, status run.CheckStatus, output string) check.Result {
	return check.Result{CheckResult: run.CheckResult{Run: command, Status: status}, Start: output}
}

func TestOnlyADetectedLinterThatIsNoWorseIsSetAside(t *testing.T) {
	for name, c := range map[string]struct {
		command, output string
		detected        bool
		want            run.CheckStatus
	}{
		"no worse":             {"ruff check .", "old.py:1: unused", true, run.CheckSkipped},
		"worse":                {"ruff check .", "old.py:1: unused\nnew.py:1: unused", true, run.CheckFailed},
		"chosen by the person": {"ruff check .", "old.py:1: unused", false, run.CheckFailed},
		"not a linter":         {"pytest", "old.py:1: unused", true, run.CheckFailed},
	} {
		results := []check.Result{resultOf(c.command, run.CheckFailed, c.output)}
		onBase := []check.Result{resultOf(c.command, run.CheckFailed, "old.py:1: unused")}
		markOldFailures(results, onBase, fstest.MapFS{}, []settings.Check{{Run: c.command, Detected: c.detected}}, []string{"new.py"})
		if got := results[0]; got.Status != c.want || !got.FailsOnBase {
			t.Errorf("%s: got %+v, want the status %v", name, got, c.want)
		}
	}
}

func TestAFailureIsFlakyOnlyIfItThenPasses(t *testing.T) {
	results := []check.Result{resultOf("a", run.CheckFailed, ""), resultOf("b", run.CheckFailed, ""), resultOf("c", run.CheckPassed, "")}
	markFlaky(results, []check.Result{resultOf("a", run.CheckPassed, ""), resultOf("b", run.CheckFailed, ""), resultOf("c", run.CheckFailed, "")}, nil)
	for i, want := range []run.CheckStatus{run.CheckFlaky, run.CheckFailed, run.CheckPassed} {
		if results[i].Status != want {
			t.Errorf("%s: got %v, want %v", results[i].Run, results[i].Status, want)
		}
	}
}

func TestPrerequisitesLeaveOutLintersAndLaterChecks(t *testing.T) {
	got := withPrerequisites(fstest.MapFS{}, []string{"make", "ruff check .", "pytest", "make docs"}, []check.Result{resultOf("pytest", run.CheckFailed, "")})
	if want := "[make pytest]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestWhichInstallsServeOtherCommits(t *testing.T) {
	for name, c := range map[string]struct {
		commit, snapshot                  string
		onlyInstallers, holdsSource, want bool
	}{
		"installers on the base":          {commit: "base", onlyInstallers: true, want: true},
		"installers on unaccepted work":   {commit: "work", onlyInstallers: true},
		"a script that copies no source":  {commit: "base", want: true},
		"a script that copies the source": {commit: "base", holdsSource: true},
		"a script on uncommitted edits":   {commit: "base", snapshot: "base"},
	} {
		got := servesOtherCommits(run.Commits{Base: "base", Snapshot: c.snapshot}, c.commit, c.onlyInstallers, func() bool { return c.holdsSource })
		if got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
