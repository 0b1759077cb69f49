package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/tool/eval"
)

func (c *console) evalCommand() *cobra.Command {
	experiment := eval.Experiment{Env: c.env, Progress: c.showTrial}
	cmd := &cobra.Command{
		Use:   "eval TASKS.jsonl",
		Short: "Compare muster with the bare agent on tasks with hidden tests",
		Long: `Give each task to muster and to the bare agent, in scratch clones, then run its
hidden tests on both results. Report success, cost and time, and how often
"verified" was wrong. Each line of the file is one task:

  {"id": "t1", "repo": "../app", "base": "v1.2", "request": "Fix ...", "tests": ["make test"]}

A test_patch is applied before the tests. SWE-bench's field names work too.
Each task may spend the budget twice. If it is stopped, the same command goes on.`,
		Example: "  muster eval tasks.jsonl --agent claude --budget 5\n  muster eval swe.jsonl --test-command 'python -m pytest {tests}'",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fail.Invalid("eval takes one file of tasks")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			experiment.Tasks = args[0]
			experiment.Results = cmp.Or(experiment.Results, strings.TrimSuffix(args[0], ".jsonl")+".results.jsonl")
			if file := &experiment.Flags.File; *file != "" && !filepath.IsAbs(*file) {
				*file = filepath.Join(c.dir, *file)
			}
			report, err := experiment.Run(cmd.Context())
			if err != nil {
				return err
			}
			if c.json {
				return c.printJSON(report)
			}
			_, err = fmt.Fprintf(c.out, "%sEach trial is in %s\n", report, text.Plain(experiment.Results))
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&experiment.Results, "results", "", "keep finished trials in `FILE` (default TASKS.results.jsonl)")
	flags.StringVar(&experiment.TestCommand, "test-command", "", "the `COMMAND` that runs FAIL_TO_PASS and PASS_TO_PASS, which replace {tests}")
	flags.StringVar(&experiment.Flags.File, "config", "", "read `FILE` instead of each repository's muster.yaml")
	flags.StringVar(&experiment.Flags.Agent, "agent", "", "the `AGENT` of both arms")
	flags.StringVar(&experiment.Flags.Model, "model", "", "the `MODEL` of both arms")
	flags.Float64Var(&experiment.Flags.BudgetUSD, "budget", 0, "the `USD` that each trial may spend")
	return cmd
}

func (c *console) showTrial(trial eval.Trial, left int) {
	verdict := "✗ failed"
	if trial.Passed {
		verdict = "✓ passed"
	}
	fmt.Fprintf(c.err, "%s  %-6s  %s (%s in %.0f s); %d left\n", verdict, trial.Arm, text.Line(trial.ID, 80), trial.Status, trial.Seconds, left)
}
