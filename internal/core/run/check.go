package run

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// CheckStatus is how a check or a criterion's command went.
type CheckStatus string

// The statuses of a check.
const (
	CheckPassed CheckStatus = "passed"
	// CheckFlaky failed, then passed on the same tree.
	CheckFlaky  CheckStatus = "flaky"
	CheckFailed CheckStatus = "failed"
	// CheckSkipped did not apply to the change, is a criterion's command that could not run, or was set aside.
	CheckSkipped CheckStatus = "skipped"
)

// CheckResult is one command's verdict on one tree.
type CheckResult struct {
	Run string `json:"run"`
	// Criterion is the id of the criterion that the command decides, if it is not a check.
	Criterion string      `json:"criterion,omitempty"`
	Status    CheckStatus `json:"status"`
	// Output is the end of a failure's output, or why the command was skipped.
	Output  string  `json:"output,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// SetUp is set on a set-up command, which is only listed if it failed.
	SetUp    bool `json:"set_up,omitempty"`
	TimedOut bool `json:"timed_out,omitempty"`
	// Rewrote are the tracked files that the command changed. Only `muster checks` looks.
	Rewrote []string `json:"rewrote,omitempty"`
	// Missing is the line of the output which says that a program or module is not there.
	Missing string `json:"missing,omitempty"`
	// OnlyInCheckout are files that the output says are not there, and that the person's checkout has outside git.
	OnlyInCheckout []string `json:"only_in_checkout,omitempty"`

	// Tests are those that failed. OnlyTests is set if their runner came to its end, and nothing else went wrong.
	Tests     []FailedTest `json:"tests,omitempty"`
	OnlyTests bool         `json:"only_tests,omitempty"`
	// MoreToRun is set when the failure may have kept the rest of the command from running.
	MoreToRun bool `json:"more_to_run,omitempty"`

	FailsOnBase bool `json:"fails_on_base,omitempty"`
	// MissingOnBase is set when a program, a module or a file of OnlyInCheckout is not there on the base either.
	MissingOnBase  bool `json:"missing_on_base,omitempty"`
	TimedOutOnBase bool `json:"timed_out_on_base,omitempty"`
	// Vanished are the tests that ran on the base, and no longer do.
	Vanished []string `json:"vanished,omitempty"`

	// Key identifies the command and its input, so that a pass can be remembered.
	Key        string `json:"key,omitempty"`
	Remembered bool   `json:"remembered,omitempty"`
}

// FailedTest is one test that a check names as failing.
type FailedTest struct {
	Name   string `json:"name"`
	Output string `json:"output,omitempty"`
	// Old tests fail on the base too.
	Old bool `json:"old,omitempty"`
	// BaseOutput is what an old test printed there, if that is something else.
	BaseOutput string `json:"base_output,omitempty"`
}

// Passed is true of a flaky check too.
func (c CheckResult) Passed() bool { return c.Status == CheckPassed || c.Status == CheckFlaky }

// OnlyOldFailures reports whether the check failed for no reason but tests that fail on the base too.
func (c CheckResult) OnlyOldFailures() bool {
	return c.Status == CheckFailed && c.Criterion == "" && c.OnlyTests && !c.MoreToRun && len(c.Tests) > 0 && len(c.newFailures()) == 0
}

// SetAside reports whether the check is a detected linter that is of no use here, since it fails on the base no less.
func (c CheckResult) SetAside() bool { return c.Status == CheckSkipped && c.FailsOnBase }

// Blocks reports whether the result sends the work back. The excused commands are broken on the base, and were waived.
func (c CheckResult) Blocks(excused []string) bool {
	return c.Status == CheckFailed && !c.OnlyOldFailures() && (c.Criterion != "" || !slices.Contains(excused, c.Run))
}

// BrokenEnvironment reports whether the command cannot do its job here, with the change or without.
func (c CheckResult) BrokenEnvironment() bool {
	return c.Status == CheckFailed && c.FailsOnBase && (c.SetUp || c.MissingOnBase && len(c.newFailures()) == 0)
}

func (c CheckResult) newFailures() []FailedTest {
	return lists.Filter(c.Tests, func(test FailedTest) bool { return !test.Old })
}

// NewlyFailed names the tests that fail, and are not old failures.
func (c CheckResult) NewlyFailed() []string { return names(c.newFailures()) }

func (c CheckResult) oldFailures() []FailedTest {
	return lists.Filter(c.Tests, func(test FailedTest) bool { return test.Old })
}

const (
	outputsShown = 5
	// environmentRoom is, in bytes, how much output it takes to see why a command cannot run.
	environmentRoom = 1200
)

func names(tests []FailedTest) []string {
	return lists.Map(tests, func(test FailedTest) string { return test.Name })
}

// Failure says why the command failed. Its first line names the tests, and what follows is their own output, if that is known.
func (c CheckResult) Failure() string { return c.describe("") }

// Gist returns the few lines that say why a command cannot run.
func (c CheckResult) Gist() string {
	end := text.Tail(c.Output, environmentRoom)
	if !strings.Contains(end, c.Missing) {
		end = c.Missing + "\n[…]\n" + end
	}
	return paragraphs(end, c.checkoutDifference())
}

func (c CheckResult) checkoutDifference() string {
	if len(c.OnlyInCheckout) == 0 {
		return ""
	}
	return "The checkout has " + text.List(c.OnlyInCheckout, namesShown) + ", but no commit does. To have an ignored file copied into worktrees, list it in .worktreeinclude."
}

// describe lets the caller say when the command failed.
func (c CheckResult) describe(when string) string {
	what := "The check `" + c.Run + "` failed" + when
	switch {
	case c.Criterion != "":
		what = fmt.Sprintf("The command of criterion %s, `%s`, failed", c.Criterion, c.Run)
	case c.SetUp:
		what = "The set-up `" + c.Run + "` failed" + when
	}
	shown, rest := c.newFailures(), ""
	if old := c.oldFailures(); len(shown) == 0 {
		shown = old
	} else if len(old) > 0 {
		rest = "These fail on the base too, and are not the change's doing: " + text.List(names(old), namesShown)
	}
	if c.FailsOnBase && len(c.newFailures()) == 0 {
		what += ", and fails on the base too"
	}
	var outputs []string
	for _, test := range shown[:min(len(shown), outputsShown)] {
		if test.Output != "" {
			outputs = append(outputs, test.Name+":\n"+test.Output)
		}
	}
	// Unless the tests are all that went wrong, the rest of the output may matter more.
	if len(outputs) == 0 || !c.OnlyTests {
		outputs = []string{c.Output}
	}
	if outputs = append(outputs, c.checkoutDifference()); c.BrokenEnvironment() {
		outputs = []string{c.Gist()}
	}
	if c.MoreToRun && len(c.Tests) > 0 && len(c.newFailures()) == 0 {
		rest = "The command may have stopped there with more to run, so that cannot be excused. As a check of its own, the suite could be."
	}
	details := paragraphs(append(outputs, rest)...)
	switch {
	case len(shown) > 0:
		return strings.TrimSpace(what + ": " + text.List(names(shown), namesShown) + "\n" + details)
	case details == "":
		return what + "."
	}
	return what + ":\n" + details
}
