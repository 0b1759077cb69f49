package run

import (
	"cmp"

	"muster/internal/core/result"
	"muster/internal/core/settings"
)

// Outcome is how one try of a step ended. With neither Fault nor Interrupted, the step is done.
type Outcome struct {
	Step string `json:"step"`
	Try  int    `json:"try"`

	Fault       *Fault `json:"fault,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`
	// NotCalled is set when an interruption or a fault came before the step's agent was called.
	NotCalled bool `json:"not_called,omitempty"`
	// WorkerLost is set when the interruption was the death of a team's worker, which the step itself may have caused.
	WorkerLost bool `json:"worker_lost,omitempty"`

	Result       *result.Result `json:"result,omitempty"`
	Usage        Usage          `json:"usage,omitzero"`
	Conversation Conversation   `json:"conversation,omitzero"`

	// Work is a checkpoint of what an author or a merge left, finished or not.
	Work string `json:"work,omitempty"`
	// Onto is set when a merge moved the work onto another commit, and SecondParent when it is a merge commit.
	Onto         string `json:"onto,omitempty"`
	SecondParent string `json:"also,omitempty"`
	// Commit is the work as the branch would hold it.
	Commit string `json:"commit,omitempty"`
	// Tree names the files of a competing attempt's Commit, so that equal attempts count once.
	Tree string `json:"tree,omitempty"`
	// Message is the commit message of work that a sync took apart.
	Message string `json:"message,omitempty"`
	// Change describes Commit, or an author's Work.
	Change *Change `json:"change,omitempty"`
	// Text is a document as its author left it.
	Text string `json:"text,omitempty"`

	Checks []CheckResult `json:"checks,omitempty"`
	// Problems are what fails the attempt besides checks: a hook's complaint, a missing section.
	Problems  []string `json:"problems,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
	// Notices are what the person should hear of when the run stops, and later agents of the stage at once.
	Notices []string `json:"notices,omitempty"`
	// Found are checks and set-up that were detected or inferred in this step.
	Found *Found `json:"found,omitempty"`
	// WithoutFix says what a bug fix's new tests do without the fix.
	WithoutFix string `json:"without_fix,omitempty"`
	Reach      *Reach `json:"reach,omitempty"`
	// RivalTests is how a competing attempt does with the others' tests.
	RivalTests []RivalTests `json:"rival_tests,omitempty"`
	// SetUp is the part of the try that went into making worktrees ready.
	SetUp SetUp `json:"set_up,omitzero"`
}

func (o Outcome) change() Change { return *cmp.Or(o.Change, &Change{}) }

// empty reports whether a check found nothing to commit.
func (o Outcome) empty() bool { return o.Change != nil && len(o.Change.Files) == 0 }

// What a bug fix's new tests show when they run without the fix. One that no check runs must not be said to pass.
const (
	BugCaught    = "the new test fails without the fix"
	BugNotCaught = "no check fails without the fix, so none catches the bug"
)

// SetUp says what set-up cost.
type SetUp struct {
	Seconds float64 `json:"seconds"`
	// Reused is set when the dependencies were those of an earlier install.
	Reused bool `json:"reused,omitempty"`
}

// Reach is what the probe found out about the changed source and test files.
type Reach struct {
	Read      []string `json:"read,omitempty"`
	Unchecked []string `json:"unchecked,omitempty"`
	// Undecided are those that the probes had no time for, or could not tell.
	Undecided []string `json:"undecided,omitempty"`
}

// Found holds settings that the configuration left open.
type Found struct {
	Checks []settings.Check  `json:"checks,omitempty"`
	Setup  []settings.Check  `json:"setup,omitempty"`
	NotRun []settings.NotRun `json:"not_run,omitempty"`
}

// Usage is what one call of an agent cost.
type Usage struct {
	// USD is nil when the agent reports no cost.
	USD    *float64 `json:"usd,omitempty"`
	Tokens int64    `json:"tokens,omitempty"`
	// Notional dollars are what a subscription's use would have cost.
	Notional bool `json:"notional,omitempty"`
}

// Conversation lets an agent go on where it stopped. Some agents report
// running totals, so it remembers those that were already counted.
type Conversation struct {
	Agent  string  `json:"agent,omitempty"`
	ID     string  `json:"id,omitempty"`
	USD    float64 `json:"usd,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
}

// Change describes a diff.
type Change struct {
	Files   []string `json:"files,omitempty"`
	Added   int      `json:"added,omitempty"`
	Removed int      `json:"removed,omitempty"`
	// Weakened names the tests that were deleted or skipped, and the changed scripts that a check runs, each as "path: what happened".
	Weakened []string `json:"weakened,omitempty"`
	// Sources are the files of a programming language that were added or changed, tests too.
	Sources []string `json:"sources,omitempty"`
	// Bulky names the large files and new binary files, each as "path (what it is)".
	Bulky []string `json:"bulky,omitempty"`
}
