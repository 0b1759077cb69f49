package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"muster/internal/core/run"
)

var geminiTools = map[string][]string{
	"Read": {"read_file", "read_many_files", "list_directory"}, "Grep": {"grep_search"}, "Glob": {"glob"},
	"Bash": {"run_shell_command"}, "Edit": {"replace"}, "Write": {"write_file"},
	"WebSearch": {"google_web_search"}, "WebFetch": {"web_fetch"}, "Skill": {"activate_skill"},
}

func runGemini(ctx context.Context, t *turn) {
	policy := t.writeFile("policy.toml", []byte(geminiPolicy(t.Call)))
	// gemini splits the path at commas, and passes over a policy that it cannot find.
	if strings.Contains(policy, ",") {
		if policy, _ = filepath.Rel(t.Dir, policy); policy == "" || strings.Contains(policy, ",") {
			t.fail(run.Blocked, "cannot read its rights from %s, because of the comma: set MUSTER_HOME to a folder without one", t.Tmp)
			return
		}
	}
	t.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true") // --skip-trust comes too late for the project's settings.
	// Unlike --policy, --admin-policy leaves the user's own rules in force.
	args := []string{"--acp", "--approval-mode=default", "--admin-policy", policy}
	if t.Model != "" {
		args, t.Model = append(args, "--model="+t.Model), ""
	}
	client := newACPClient(t)
	client.sumContextSizes = true
	client.run(ctx, args...)
}

// geminiPolicy denies tools outright, because the model can leave gemini's own plan mode at will.
func geminiPolicy(c Call) string {
	var policy strings.Builder
	rule := func(tool, decision string, priority int) {
		fmt.Fprintf(&policy, "[[rule]]\ntoolName = %q\ndecision = %q\npriority = %d\n", tool, decision, priority)
	}
	rule("mcp_"+resultServer+"_"+resultTool, "allow", 900)
	for _, tool := range append(c.deniedTools(geminiTools), "enter_plan_mode", "exit_plan_mode", "ask_user") {
		rule(tool, "deny", 800)
	}
	switch {
	case c.Access == None:
		rule("*", "deny", 700)
	case !c.mayUseAnyServer():
		rule("mcp_*", "deny", 700)
	}
	if c.Access == Read {
		rule("run_shell_command", "ask_user", 600) // Whatever the user allows, muster decides.
		rule("activate_skill", "allow", 600)
	}
	return policy.String()
}
