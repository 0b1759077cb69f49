package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/tool/eval"
	"muster/internal/work/workspace"
)

func (c *console) evalCommand() *cobra.Command {
	experiment := eval.Experiment{Env: c.env, Progress: c.showTrial, Notice: func(words string) { _ = say(c.err, words) }}
	mining := eval.Mining{Progress: c.showMined}
	cmd := &cobra.Command{
		Use:   "eval TASKS.jsonl",
		Short: "Compare muster with the bare agent on tasks with hidden tests",
		Long: `Give each task to the bare agent and to muster, once for each --config, in scratch
clones. Then run its hidden tests on every result. Rank the arms by success and
by dollars a solved task, and say how often "verified" was wrong. Each trial may
spend the budget. If it is stopped, the same command goes on.

With --mine, write the file instead, from this repository's commits whose tests
fail before and pass after. That calls no agent. Each line is one task:

  {"id": "t1", "repo": "../app", "base": "v1.2", "request": "Fix ...", "tests": ["make test"]}

A test_patch is applied before the tests. SWE-bench's rows and a JSON array work too.`,
		Example: `  muster eval --mine 20 tasks.jsonl
  muster eval tasks.jsonl --config cheap.yaml --config strong.yaml --budget 5 --parallel 3
  muster eval swe.jsonl --test-command 'python -m pytest {tests}'`,
		Args: func(cmd *cobra.Command, args []string) error {
			given := cmd.Flags().Changed
			forTrials := lists.Filter([]string{"results", "agent", "model", "effort", "budget", "parallel"}, given)
			switch {
			case len(args) != 1:
				return fail.Invalid("eval takes one file of tasks")
			case given("mine") && len(forTrials) > 0:
				return fail.Invalid("--mine calls no agent, so it takes no --%s\ngive that when you run the tasks", forTrials[0])
			case given("mine") && len(experiment.Configs) > 1:
				return fail.Invalid("--mine takes its checks from one --config\ngive several when you run the tasks")
			case given("force") && !given("mine"):
				return fail.Invalid("--force goes with --mine\nto do the trials again, name a new file with --results")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			experiment.Configs = lists.Without(experiment.Configs, "")
			for i, file := range experiment.Configs {
				if !filepath.IsAbs(file) {
					experiment.Configs[i] = filepath.Join(c.dir, file)
				}
			}
			if mining.Want > 0 {
				mining.Tasks, mining.TestCommand, mining.Flags = args[0], experiment.TestCommand, experiment.Flags
				mining.Flags.File = cmp.Or(experiment.Configs...)
				return c.withApp(func(ctx context.Context, a *app.App, _ []string) error { return c.mine(ctx, a, mining) })(cmd, args)
			}
			experiment.Tasks = args[0]
			experiment.Results = cmp.Or(experiment.Results, strings.TrimSuffix(args[0], ".jsonl")+".results.jsonl")
			report, err := experiment.Run(cmd.Context())
			if err != nil {
				return err
			}
			return c.show(report, report.String(), "Each trial is in "+experiment.Results)
		},
	}
	flags := cmd.Flags()
	bindCount(cmd, "mine", "write up to `N` tasks from this repository's history, and run none", &mining.Want, noLimit)
	flags.BoolVar(&mining.Force, "force", false, "with --mine: replace the file if it is there")
	flags.StringVar(&experiment.Results, "results", "", "keep finished trials in `FILE` (default TASKS.results.jsonl)")
	flags.StringVar(&experiment.TestCommand, "test-command", "", "the `COMMAND` that runs FAIL_TO_PASS and PASS_TO_PASS, which replace {tests}; with --mine, the one that runs the tests")
	flags.StringArrayVar(&experiment.Configs, "config", nil, "read `FILE` instead of each repository's muster.yaml; give several for an arm each")
	flags.StringVar(&experiment.Flags.Agent, "agent", "", "the `AGENT` of every arm")
	flags.StringVar(&experiment.Flags.Model, "model", "", "the `MODEL` of every arm")
	bindPin(cmd, "effort", "the `EFFORT` of every arm", &experiment.Flags.Effort, settings.Efforts)
	bindPin(cmd, "sandbox", "the `SANDBOX` that holds agents and tests", &experiment.Flags.Sandbox, settings.Sandboxes)
	bindBudget(cmd, "the `USD` that each trial may spend", &experiment.Flags.BudgetUSD)
	bindCount(cmd, "parallel", "run `N` trials side by side (default 1)", &experiment.Parallel, noLimit)
	return cmd
}

func (c *console) showTrial(trial eval.Trial, left int) {
	verdict := "✗ failed"
	if trial.Passed {
		verdict = "✓ passed"
	}
	_ = say(c.err, fmt.Sprintf("%s  %-6s  %s (%s in %.0f s); %d left", verdict, text.Line(string(trial.Arm), 80), text.Line(trial.ID, 80), trial.Status, trial.Seconds, left))
}

func (c *console) showMined(commit workspace.Commit, why string, found int) {
	sign := "✗"
	if why == "" {
		sign, why = "✓", fmt.Sprint("task ", found)
	}
	_ = say(c.err, fmt.Sprintf("%s %.10s %s: %s", sign, commit.ID, text.Line(commit.Subject, 60), why))
}

// mine exits 1 if there is no task.
func (c *console) mine(ctx context.Context, a *app.App, mining eval.Mining) error {
	mined, err := mining.Run(ctx, a)
	if err != nil {
		if mined.Tasks > 0 {
			a.Notice(fmt.Sprintf("%s keeps the %s found so far", mined.File, text.Count(mined.Tasks, "task")))
		}
		return err
	}
	lines := []string{fmt.Sprintf("Found %s in %s.", text.Count(mined.Tasks, "task"), text.Count(mined.Commits, "commit"))}
	slices.SortStableFunc(mined.LeftOut, func(a, b eval.LeftOut) int { return len(b.Commits) - len(a.Commits) })
	for _, left := range mined.LeftOut {
		short := lists.Map(left.Commits, func(id string) string { return id[:10] })
		lines = append(lines, fmt.Sprintf("%5d left out: %s (%s)", len(short), left.Why, text.List(short, 2)))
		if left.Detail != "" {
			lines = append(lines, indent(left.Detail, "        "))
		}
	}
	if mined.Stopped != "" {
		lines = append(lines, fmt.Sprintf("That is fewer than %d, because %s", mining.Want, mined.Stopped))
	}
	if mined.Tasks == 0 {
		return c.showAndExit(exitFailed, mined, append(lines, "Nothing was written.")...)
	}
	return c.show(mined, append(lines, "To run them, each with the muster.yaml of its own time or with --config FILE: muster eval "+text.ShellQuote(mined.File))...)
}
