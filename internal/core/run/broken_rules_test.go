package run_test

import (
	"os"
	"strings"
	"testing"
)

// brokenRule is a piece of a file's source, and what it is replaced with.
type brokenRule struct{ file, rule, broken string }

var brokenRules = map[string]brokenRule{
	"a third retry":                     {"attempt.go", "retries >= maxRetries", "retries > maxRetries"},
	"judges after a failed check":       {"verdict.go", "check.Status == CheckFailed && !s.tolerated(check)", "false"},
	"a verdict outranks a finding":      {"verdict.go", "if finding.Blocks() {", "if finding.Blocks() && review.Verdict == result.Reject {"},
	"a criterion nobody ruled on":       {"ruling.go", "case len(rulings) == 0:", "case len(rulings) == 0:\ncase false:"},
	"a tell with no ruling":             {"ruling.go", "return c.Told && !slices", "return false && c.Told && !slices"},
	"a blocking finding stays open":     {"fold_plan.go", "s.closeBlockingFindings(stage)", ""},
	"a waiver is verified":              {"proof.go", "func(p proof) bool { return p.waived }", "func(proof) bool { return false }"},
	"a blind check is verified":         {"proof.go", "case s.reach().readsNoSource():", "case false:"},
	"records that no check saw":         {"decide.go", "case s.owesRecheck():", "case false:"},
	"a new failure is excused":          {"check.go", "!c.MoreToRun && len(c.Tests) > 0 && len(c.newFailures()) == 0", "!c.MoreToRun && len(c.Tests) > 0"},
	"an old failure with no judge":      {"verdict.go", "slices.ContainsFunc(step.Outcome.Checks, undecided)", "false && undecided(CheckResult{})"},
	"a proof outlives its code":         {"fold_plan.go", "stage.changed() && (stage.Has(result.Build) ||", "false && (stage.Has(result.Build) ||"},
	"an interruption uses up a try":     {"fold_step.go", "case o.Interrupted:", "case o.Interrupted:\nstep.faults, step.Outcome.Fault = step.faults+2, &Fault{}"},
	"interrupted work is forgotten":     {"fold_step.go", `if o.Work != "" {`, `if o.Work != "" && !o.Interrupted {`},
	"a fourth try":                      {"fault.go", "step.faults >= maxTries", "step.faults > maxTries"},
	"a step starts past the budget":     {"budget.go", "*spent.USD >= budget.USD", "*spent.USD >= 2*budget.USD"},
	"the whole budget for each agent":   {"budget.go", "left-step.Begin.BudgetUSD", "left"},
	"one agent too many":                {"schedule.go", "< s.Settings.Parallel", "<= s.Settings.Parallel"},
	"two merges at once":                {"schedule.go", "step.Kind == result.Merge && s.merging()", "false"},
	"a fourth round of research":        {"research.go", "stage.Round() < s.Settings", "stage.Round() <= s.Settings"},
	"a third reroute":                   {"reroute.go", "const maxReroutes = 2", "const maxReroutes = 3"},
	"an author lowers the level":        {"reroute.go", "if codeBegun && a.Entry.ChangesCode() {", "if false {"},
	"edits become an answer":            {"reroute.go", " || !step.Outcome.empty() {", " {"},
	"handed-on edits are dropped":       {"course.go", "c.draft = stage", "c.draft = nil"},
	"a stale answer":                    {"answer.go", " && !s.stale(stage)", ""},
	"a start before the leader's end":   {"decide.go", "case s.HeldBack():", "case false:"},
	"a failed leader's work is taken":   {"after.go", "if l.done() {", "if l.End != nil {"},
	"rejected work stays on the branch": {"fold_plan.go", " || stage.Writes() && stage.Waived()", ""},
	"six questions":                     {"digest.go", "len(asks) > maxQuestions", "len(asks) > maxQuestions+1"},
	"a fault is neither run nor put":    {"fault.go", "AskFault, Step: step.ID, Error: err, Environment", "AskBudget, Step: step.ID, Error: err, Environment"},
}

// source returns the file with the rule broken.
func (b brokenRule) source(t *testing.T) string {
	source, err := os.ReadFile(b.file)
	if err != nil || strings.Count(string(source), b.rule) != 1 {
		t.Fatalf("%s does not hold %q exactly once (%v)", b.file, b.rule, err)
	}
	return strings.Replace(string(source), b.rule, b.broken, 1)
}

// TestRulesCanBeBroken keeps the table up with the code, since TestBrokenRules is seldom run.
func TestRulesCanBeBroken(t *testing.T) {
	for name, b := range brokenRules {
		t.Run(name, func(t *testing.T) { b.source(t) })
	}
}
