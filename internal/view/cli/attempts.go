package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/view/report"
)

// bindWhichAttempt adds the flags that name an attempt, and refuses them beside the excluded ones.
func bindWhichAttempt(cmd *cobra.Command, usage string, which *run.WhichAttempt, excluded ...string) {
	bindCount(cmd, "attempt", usage, &which.Number, settings.MaxAttempts)
	cmd.Flags().StringVar(&which.Task, "task", "", "with --attempt: the task's `ID`, in split work")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if which.Number == 0 && which.Task != "" {
			return fail.Invalid("--task says whose attempt is meant\nadd --attempt N")
		}
		if given := lists.Filter(excluded, cmd.Flags().Changed); which.Number > 0 && len(given) > 0 {
			return fail.Invalid("--attempt takes an attempt as it is\nleave out --%s", given[0])
		}
		return nil
	}
}

// attemptLines compares a run's competing attempts, once one has something to show.
func attemptLines(v run.View) []string {
	if !slices.ContainsFunc(v.Attempts, func(a run.AttemptView) bool { return a.Files > 0 || v.Status != run.Running }) {
		return nil
	}
	rows, why := []string{"ATTEMPT\tAUTHOR\tCHANGE\tCOST\tRIVALS' TESTS\tRESULT"}, []string{}
	for _, a := range v.Attempts {
		name, size, tests := strings.TrimSpace(fmt.Sprint(text.Line(a.Task, 20), " ", a.Attempt)), "-", "-"
		if a.Files > 0 {
			size = fmt.Sprintf("+%d −%d", a.Added, a.Removed)
		}
		if len(a.RivalTests) > 0 {
			tests = fmt.Sprintf("passes %d of %d", lists.Count(a.RivalTests, func(ran run.RivalTests) bool { return ran.Status == run.CheckPassed }), len(a.RivalTests))
		}
		if a.Chosen {
			name, why = name+" ✓", append(why, "chose "+report.AttemptName(a.Task, a.Attempt)+": "+text.Line(a.Why, 300))
		}
		rows = append(rows, strings.Join([]string{name, cmp.Or(text.Line(a.String(), 40), "-"), size, dollars(a.CostUSD), tests, text.Line(a.Result, summaryWidth)}, "\t"))
	}
	which := v.ID + " --attempt N"
	if v.Attempts[len(v.Attempts)-1].Task != "" {
		which += " --task ID"
	}
	return slices.Concat([]string{table(rows)}, why, []string{"see one: muster diff " + which, "take it instead: muster revise " + which})
}

// choiceLines lists a plan's attempts or rungs, if it has any.
func choiceLines(label, between string, choices []settings.Choice) []string {
	if len(choices) == 0 {
		return nil
	}
	return []string{label + ": " + strings.Join(lists.Map(choices, func(c settings.Choice) string { return cmp.Or(c.String(), "the default agent") }), between)}
}
