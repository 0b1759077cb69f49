package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/app"
	"muster/internal/core/text"
	"muster/internal/tool/demo"
	"muster/internal/tool/demo/scripted"
	"muster/internal/work/agent"
	"muster/internal/work/proc"
)

func (c *console) demoCommand() *cobra.Command {
	var agentName string
	cmd := &cobra.Command{
		Use: "demo [project|research]", Short: "Watch a run on a small sample, with no agent or key",
		Long: `Make a small repository in a temporary folder, and run a request on it, with real git and real checks.
The agent is scripted, and calls no model, unless --agent names a real one.

With no argument: a bug fix that fails a check, and is mended. project: documents, a split and
two authors side by side. research: a question that takes two rounds.`,
		Example:   "  muster demo\n  muster demo project\n  muster demo --agent claude",
		ValidArgs: []string{"project", "research"}, Args: between(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			self, err := os.Executable()
			if err != nil {
				return err
			}
			sample, err := demo.Make(ctx, cmp.Or(argument(args, 0), "fix"), agentName, []string{self, "demo-agent"}, c.env)
			if err != nil {
				return err
			}
			a, err := app.Open(ctx, sample.Dir, sample.Env)
			if err != nil {
				return err
			}
			defer a.Close()
			a.Notice = c.notice
			id, err := a.Start(ctx, sample.Request)
			if err != nil {
				return errors.Join(err, sample.Remove())
			}
			who := "The agent is scripted: no model is called, and nothing is spent. Git and the checks are real."
			if agentName != "" {
				who = "The agent is " + agentName + ", and its calls are paid for as usual."
			}
			c.notice(who)
			_ = say(c.err, "", "$ muster run "+text.ShellQuote(sample.Request.Text))
			c.uselessVerbs = []string{"pr"} // The sample has no remote.
			err = c.drive(ctx, a, id)
			_ = say(c.err, c.demoHints(sample, self)...)
			return err
		},
	}
	cmd.Flags().StringVar(&agentName, "agent", "", "give the sample to the real agent `NAME`")
	completeFlag(cmd, "agent", agent.Names(nil)...)
	return cmd
}

// demoAgentCommand is the scripted agent of the demo.
func demoAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo-agent SCRIPT", Hidden: true, Args: between(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return scripted.Serve(cmd.Context(), args[0]) },
	}
}

func (c *console) demoHints(sample demo.Sample, self string) []string {
	lines := []string{"", "The sample is yours to explore, and to delete:"}
	if _, err := proc.LookPath("muster", c.dir, c.env); err != nil {
		if strings.Contains(self, "go-build") { // go run may delete it.
			self = sample.Keep(self)
		}
		lines = append(lines, "  alias muster="+text.ShellQuote(self))
	}
	lines = append(lines, "  cd "+text.ShellQuote(sample.Dir))
	for _, try := range [][2]string{{"status", "the runs"}, {"report", "what was done, and what proves it"}, {"diff", "the change"}, {"logs --brief", "what each agent was told"}, {"serve", "all of that in a browser"}} {
		if try[0] != "diff" || sample.Request.Pins.Entry.ChangesCode() {
			lines = append(lines, fmt.Sprintf("  muster %-13s # %s", try[0], try[1]))
		}
	}
	return lines
}
