package cli

import (
	"github.com/spf13/cobra"

	"muster/internal/core/fail"
	"muster/internal/view/mcp"
)

func (c *console) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Let a coding agent start and follow runs, as an MCP server",
		Long: `Serve the Model Context Protocol on stdin and stdout, for the repository in this folder.

A model can plan, start, follow, steer and cancel runs, settle their asks, and read
their reports and diffs. Runs outlive the client. Waiving a failure, raising a budget
and merging stay with you.`,
		Example: `  claude mcp add muster -- muster mcp
  codex mcp add muster -- muster mcp`,
		RunE: func(cmd *cobra.Command, args []string) error {
			c.json = false // Even an error must stay off stdout.
			if len(args) > 0 {
				return fail.Invalid("muster mcp takes no arguments: it serves the repository that it starts in\nsee: muster mcp --help")
			}
			return mcp.Serve(cmd.Context(), buildVersion(), c.dir, c.env, c.in, c.out)
		},
	}
}
