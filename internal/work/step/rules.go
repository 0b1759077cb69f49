package step

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/suite"
	"muster/internal/work/check"
	"muster/internal/work/deps"
	"muster/internal/work/detect"
)

// The functions in this file run nothing. They decide what results mean and when an install is reused, from data alone.

// judgesCode reports whether the job is to rule on code, and so may try it out.
func judgesCode(job run.Job) bool { return job.Step.Part == plan.PartJudge && job.Stage.Checked }

// markOldFailures notes in each failed result how the same command did on the base. files are those of the commit that was checked.
func markOldFailures(results, onBase []check.Result, files fs.FS, checks []settings.Check, changed []string) {
	for i := range results {
		ran := &results[i]
		if ran.Passed() {
			continue
		}
		ran.MoreToRun = ran.OnlyTests && !ranToEnd(files, *ran)
		old, ok := find(onBase, ran.Run)
		if !ok {
			continue
		}
		ran.CompareWith(old)
		// Linters change with the toolchain, and a bare grep or diff may be about files that only CI makes.
		// Nobody chose one that muster found, so it must not make the repository unusable.
		detected := slices.ContainsFunc(checks, func(c settings.Check) bool { return c.Detected && c.Run == ran.Run })
		if detected && ran.NoWorseThan(old, changed) && (detect.OnlyLints(files, ran.Run) || detect.OnlyCompares(files, ran.Run)) {
			ran.Status = run.CheckSkipped
		}
	}
}

// markFlaky replaces each blocking failure among results that no longer blocked when its command ran a second time.
func markFlaky(results, second []check.Result, excused []string) {
	for i, first := range results {
		switch ran, ok := find(second, first.Run); {
		case !ok || !first.Blocks(excused):
		case ran.Passed():
			results[i].CheckResult = run.CheckResult{Run: first.Run, Status: run.CheckFlaky, Output: first.Output, Seconds: ran.Seconds}
		case !ran.Blocks(nil):
			results[i] = ran
		}
	}
}

// withPrerequisites returns the wanted checks, with those before them that may build something.
func withPrerequisites(files fs.FS, commands []string, wanted []check.Result) (needed []string) {
	for _, command := range slices.Backward(commands) {
		if _, ok := find(wanted, command); ok || len(needed) > 0 && !detect.OnlyLints(files, command) {
			needed = slices.Insert(needed, 0, command)
		}
	}
	return needed
}

// failedOutsideTests reports whether a command failed for more than its failing tests, as with a build error or a missing program.
func failedOutsideTests(ran check.Result) bool { return !ran.Passed() && !ran.OnlyTests }

// ranToEnd reports whether a suite that failed had nothing left to run. Its output does not always show fail-fast.
func ranToEnd(files fs.FS, ran check.Result) bool {
	return !suite.StopsEarly(ran.Run) && detect.RanToEnd(files, ran.Run, ran.Finished) &&
		!slices.ContainsFunc(detect.Scripts(files, ran.Run), func(script string) bool {
			content, _ := fs.ReadFile(files, script)
			return suite.Bails(string(content))
		})
}

// testSuites returns the checks that are more than linters, and that passed or had only old failures.
func testSuites(files fs.FS, checks []run.CheckResult) []run.CheckResult {
	return lists.Filter(checks, func(c run.CheckResult) bool {
		return c.Criterion == "" && (c.Passed() || c.OnlyOldFailures()) && !detect.OnlyLints(files, c.Run)
	})
}

// resultKey identifies all that a check's result depends on, so that a check that has passed is not run again on the same input.
func resultKey(tree string, c settings.Check, changed []string) string {
	input := tree + "\n" + c.Run
	if len(c.Paths) > 0 || strings.Contains(c.Run, changedFilesVariable) {
		input += "\n" + strings.Join(changed, "\n")
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(input)))
}

func find(results []check.Result, command string) (check.Result, bool) {
	if i := slices.IndexFunc(results, func(ran check.Result) bool { return ran.Run == command }); i >= 0 {
		return results[i], true
	}
	return check.Result{}, false
}

// setUpFailed reports whether results end in a set-up command that failed. Nothing runs after one.
func setUpFailed(results []check.Result) bool {
	return len(results) > 0 && results[len(results)-1].SetUp && !results[len(results)-1].Passed()
}

func checkResults(results []check.Result) []run.CheckResult {
	return lists.Map(results, func(ran check.Result) run.CheckResult { return ran.CheckResult })
}

// servesOtherCommits reports whether what set-up installed on a commit may be used for any other with the same manifests.
// Work that is not accepted yet may have tampered with the install, and a set-up of the person's own may have copied source files into it.
func servesOtherCommits(git run.Commits, commit string, onlyInstallers bool, holdsSource func() bool) bool {
	accepted := commit == git.Base || commit == git.Onto || commit == git.Head
	return accepted && (onlyInstallers || git.Snapshot == "" && !holdsSource())
}

// replacesSetUp reports whether a copy of a stored install is all that set-up would make of a tree.
func replacesSetUp(kept deps.Kept, tree string, onlyInstallers bool) bool {
	return !kept.Repeat && (kept.Tree == tree || onlyInstallers && len(kept.Built) == 0)
}
