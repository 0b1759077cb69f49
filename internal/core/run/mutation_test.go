//go:build soak

package run_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestBrokenRules breaks one rule at a time, and requires the simulation to notice.
func TestBrokenRules(t *testing.T) {
	for name, m := range map[string]struct{ file, rule, broken string }{
		"a third retry":                   {"attempt.go", "retries >= maxRetries", "retries > maxRetries"},
		"judges after a failed check":     {"verdict.go", "check.Status == CheckFailed && !s.tolerated(check)", "false"},
		"a verdict outranks a finding":    {"verdict.go", "if finding.Blocks() {", "if finding.Blocks() && review.Verdict == result.Reject {"},
		"a criterion nobody ruled on":     {"ruling.go", "case len(rulings) == 0:", "case len(rulings) == 0:\ncase false:"},
		"a tell with no ruling":           {"ruling.go", "return c.Told && !slices", "return false && c.Told && !slices"},
		"a blocking finding stays open":   {"fold.go", "s.closeBlockingFindings(stage)", ""},
		"a waiver is verified":            {"proof.go", "func(p proof) bool { return p.waived }", "func(proof) bool { return false }"},
		"a blind check is verified":       {"proof.go", "case s.reach().readsNoSource():", "case false:"},
		"records that no check saw":       {"decide.go", "case s.owesRecheck():", "case false:"},
		"a new failure is excused":        {"check.go", "!c.MoreToRun && len(c.Tests) > 0 && len(c.newFailures()) == 0", "!c.MoreToRun && len(c.Tests) > 0"},
		"an old failure with no judge":    {"replan.go", `judges = []string{"reviewer"}`, "judges = nil"},
		"a proof outlives its code":       {"fold.go", "stage.changed() && (stage.Has(result.Build) || stage.everByHand)", "false"},
		"an interruption uses up a try":   {"fold.go", "case o.Interrupted:", "case o.Interrupted:\nstep.faults, step.Outcome.Fault = step.faults+2, &Fault{}"},
		"interrupted work is forgotten":   {"fold.go", `if o.Work != "" {`, `if o.Work != "" && !o.Interrupted {`},
		"a fourth try":                    {"schedule.go", "step.faults < maxTries", "step.faults <= maxTries"},
		"a step starts past the budget":   {"budget.go", "*spent.USD >= budget.USD", "*spent.USD >= 2*budget.USD"},
		"the whole budget for each agent": {"budget.go", "left-step.Begin.BudgetUSD", "left"},
		"one agent too many":              {"schedule.go", "< s.Settings.Parallel", "<= s.Settings.Parallel"},
		"two merges at once":              {"schedule.go", "step.Kind == result.Merge && s.merging()", "false"},
		"a fourth round of research":      {"research.go", "stage.Round() < s.Settings", "stage.Round() <= s.Settings"},
		"a third reroute":                 {"reroute.go", "const maxReroutes = 2", "const maxReroutes = 3"},
		"an author lowers the level":      {"reroute.go", "if codeBegun && a.Entry.ChangesCode() {", "if false {"},
		"edits become an answer":          {"reroute.go", " || !step.Outcome.empty() {", " {"},
		"handed-on edits are dropped":     {"course.go", "c.draft = stage", "c.draft = nil"},
		"a stale answer":                  {"answer.go", " && !s.stale(stage)", ""},
		"six questions":                   {"digest.go", "len(asks) > maxQuestions", "len(asks) > maxQuestions+1"},
		"a fault is neither run nor put":  {"schedule.go", "AskFault, Step: step.ID, Text: err.Message, Error: err, Environment", "AskBudget, Step: step.ID, Text: err.Message, Error: err, Environment"},
	} {
		t.Run(name, func(t *testing.T) {
			original, _ := filepath.Abs(m.file)
			source, err := os.ReadFile(original)
			if err != nil || strings.Count(string(source), m.rule) != 1 {
				t.Fatalf("%s does not hold %q exactly once (%v)", m.file, m.rule, err)
			}
			mutant, overlay := filepath.Join(t.TempDir(), m.file), filepath.Join(t.TempDir(), "overlay.json")
			replace, _ := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: mutant}})
			for path, content := range map[string]string{mutant: strings.Replace(string(source), m.rule, m.broken, 1), overlay: string(replace)} {
				if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			out, _ := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-run", "Simulation", ".", "-runs", "10000").CombinedOutput()
			caught, _, found := strings.Cut(string(out), "; replay with")
			if !found {
				t.Fatalf("the simulation did not notice:\n%s", out)
			}
			t.Log(caught[strings.LastIndex(caught, ": ")+2:])
		})
	}
}
