package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/config"
	"muster/internal/core/text"
	"muster/internal/tool/doctor"
	"muster/internal/tool/setup"
)

func (c *console) initCommand() *cobra.Command {
	var infer bool
	cmd := &cobra.Command{
		Use: "init", Short: "Write a short muster.yaml", Args: between(0, 0),
		Long: `Write a commented muster.yaml with the agent and checks that were found. muster works without one, and never overwrites one.
With --infer, an agent reads the project and proposes them, and only those that muster then sees run are written.`,
		Example: "  muster init\n  muster init --infer",
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			path, content, err := setup.Init(ctx, a, infer)
			if err != nil {
				return err
			}
			return c.show(map[string]string{"path": path}, "wrote "+path+":", "", indent(content, "  "), "", nextLine("muster doctor", "muster checks", `muster run "..."`))
		}),
	}
	cmd.Flags().BoolVar(&infer, "infer", false, "have an agent propose the checks and set-up, and try them")
	return cmd
}

func (c *console) checksCommand() *cobra.Command {
	return &cobra.Command{
		Use: "checks", Short: "Run set-up and the checks on HEAD, as a run would", Args: between(0, 0),
		Long: `Run set-up and every check on HEAD in a clean room, and say what passed and how long it took.
No agent is called. Exit 1 if one fails, if there is none, or if the main suite cannot run here.`,
		Example: "  muster checks",
		RunE: c.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			checked, err := setup.Checks(ctx, a)
			if err != nil {
				return err
			}
			return c.showAndExit(failedUnless(checked.OK), checked, checkedLines(checked)...)
		}),
	}
}

func checkedLines(checked setup.Checked) (lines []string) {
	for _, ran := range slices.Concat(checked.Setup, checked.Checks) {
		sign, name := "✓", ran.Run
		if ran.SetUp {
			name = "set-up: " + name
		}
		if len(ran.Rewrote) > 0 {
			name += "  (it rewrites " + text.List(ran.Rewrote, 5) + ")"
		}
		if !ran.Passed() {
			sign, name = "✗", name+"\n"+indent(ran.Failure(), "    ")
		}
		lines = append(lines, fmt.Sprintf("%s %6.1f s  %s", sign, ran.Seconds, name))
	}
	for _, gate := range checked.NotRun {
		lines = append(lines, "– cannot run here: "+gate)
	}
	return append(lines, fmt.Sprintf("at %.10s, after %.1f s: %s", checked.Commit, checked.Seconds, checked.Verdict))
}

func (c *console) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check that runs can work here", Args: between(0, 0),
		Long: `Look at git, the configuration, the agents and their logins, the checks, confinement and the store,
and say what each role sees. No model is called. Exit 1 if there is a problem.`,
		Example: "  muster doctor",
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := doctor.Examine(cmd.Context(), c.dir, c.env)
			var rows []string
			for _, f := range findings {
				sign, said := "✓", f.Text
				if f.Fix != "" {
					sign, said = "!", said+"\nfix: "+f.Fix
				}
				if f.Problem {
					sign = "✗"
				}
				rows = append(rows, sign+" "+f.Topic+"\t"+strings.NewReplacer("\t", " ", "\n", "\n\t").Replace(said))
			}
			healthy := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Problem })
			return c.showAndExit(failedUnless(healthy), struct {
				OK       bool             `json:"ok"`
				Findings []doctor.Finding `json:"findings"`
			}{healthy, findings}, table(rows))
		},
	}
}

func (c *console) configCommand() *cobra.Command {
	var schema bool
	cmd := &cobra.Command{
		Use: "config", Short: "Show each setting, and where it came from", Args: between(0, 0),
		Long:    "Show each effective setting. Strongest first: a policy, flags, MUSTER_* variables, muster.yaml, your own file, the default.",
		Example: "  muster config\n  muster config --schema > muster.schema.json",
		RunE: c.withApp(func(_ context.Context, a *app.App, _ []string) error {
			if schema {
				_, err := c.out.Write(config.Schema())
				return err
			}
			values, err := setup.Configuration(a)
			if err != nil {
				return err
			}
			rows := []string{"KEY\tFROM\tVALUE"}
			for _, v := range values {
				rows = append(rows, v.Key+"\t"+v.Source+"\t"+strings.Join(strings.Fields(v.Value), " "))
			}
			return c.show(values, table(rows))
		}),
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of muster.yaml")
	return cmd
}
