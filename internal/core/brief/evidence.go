package brief

import (
	"cmp"
	"fmt"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// Bounds in bytes.
const (
	maxFilesBytes  = 4000
	maxOutputBytes = 1500
)

const vanishedShown = 30

// evidence is what muster itself has seen of the work, and what judges have said of it.
func (b brief) evidence() string {
	c := b.Context
	return join(
		b.change(),
		section("What muster noticed", quoteMaterial(bulletsWithin(c.Notices, maxFilesBytes))),
		section("What muster ran",
			quoteMaterial(bullets(lists.Map(c.Checks, describeCheck))),
			when(b.judgesCode() && len(c.Checks) == 0, "No check has run on this change, so assume nothing about whether it builds or works."),
			when(slices.ContainsFunc(c.Checks, run.CheckResult.OnlyOldFailures),
				"Tests that fail on the base too are excused if you approve. Reject if making them pass was the job, or if the change makes them fail for a new reason."),
			introduced("The new tests, run without the fix:", quoteMaterial(c.WithoutFix)),
		),
		b.judged(), b.findings(),
	)
}

func (b brief) change() string {
	change := b.Context.Change
	if change == nil && !b.judgesCode() {
		return ""
	}
	command := when(b.Git.Since != "", "See it with `git diff "+b.Git.Since+" HEAD`.")
	if change == nil {
		return section("The change", command)
	}
	return section("The change",
		command,
		introduced(fmt.Sprintf("Changed files (%d; +%d −%d lines):", len(change.Files), change.Added, change.Removed),
			quoteMaterial(bulletsWithin(change.Files, maxFilesBytes))),
		introduced("Tests were deleted or skipped, or what a check runs was changed. A weaker test or check is blocking, unless the request calls for it or its behaviour is gone or tested elsewhere:",
			quoteMaterial(bulletsWithin(change.Weakened, maxFilesBytes))),
		introduced("Large or binary files were added. One that was built or downloaded along the way is blocking:",
			quoteMaterial(bulletsWithin(change.Bulky, maxFilesBytes))),
	)
}

func describeCheck(c run.CheckResult) string {
	status := string(c.Status)
	switch {
	case c.Status == run.CheckFlaky:
		status = "flaky (failed, then passed on the same code)"
	case c.Criterion != "" && c.TimedOut:
		status = "timed out, so it is yours to decide; the work may hang"
	case c.Status == run.CheckSkipped && c.Criterion != "":
		status = "could not run, so it is yours to decide"
	case c.SetAside():
		status = "set aside, since it fails without this change too; reject if making it pass was the job"
	case c.FailsOnBase:
		status += " (it fails without this change too)"
	}
	details := when(c.Status != run.CheckPassed, text.Tail(c.Output, maxOutputBytes))
	if c.Status == run.CheckFailed && len(c.Tests) > 0 {
		details = clip(c.Failure(), 2*maxOutputBytes)
		for _, test := range c.Tests[:min(len(c.Tests), 3)] {
			details = joinWith("\n", details, labelled("On the base, "+test.Name+" printed instead:\n", clip(test.BaseOutput, maxOutputBytes)))
		}
	}
	return joinWith("\n",
		status+": "+cmp.Or(labelled("the command of ", c.Criterion), c.Run),
		details,
		labelled("These ran on the base, and no longer do: ", text.List(c.Vanished, vanishedShown)),
	)
}
