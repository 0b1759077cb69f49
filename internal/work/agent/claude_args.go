package agent

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/result"
	"muster/internal/core/text"
	"muster/internal/work/proc"
)

// claudeArgs returns claude's options for a call. It lists just the tools that the call may use, which also keeps every request small.
func claudeArgs(c Call) []string {
	tools, denied := c.tools(), slices.Clone(c.Denied)
	// Under dontAsk and with no grant, claude reads only the worktree, and runs only commands that it knows to be read-only.
	mode, grants := "dontAsk", []string{"WebSearch", "WebFetch"}
	switch {
	case c.may("Edit") || c.may("Write"): // This mode keeps edits to the worktree, which a grant would not.
		mode, grants = "acceptEdits", append(grants, "Bash", "Read")
	case c.Access == Write:
		grants = tools
	case c.Access == Run:
		grants = append(grants, "Bash")
	}
	var allowed []string
	for _, tool := range tools {
		if slices.Contains(grants, tool) {
			allowed = append(allowed, c.rules(tool)...)
		}
	}
	if len(c.rules("Skill")) > 0 && claudeHasSkills(c) {
		tools, allowed = append(tools, "Skill"), append(allowed, c.rules("Skill")...)
	}
	servers := 0
	for _, server := range claudeServers(c) {
		rules := c.rules(server)
		if len(rules) == 0 {
			denied = append(denied, server)
			continue
		}
		// Nobody can tell what an MCP tool changes, so a reader gets only those that the user allows.
		if servers++; c.Access == Write {
			allowed = append(allowed, rules...)
		}
	}
	if servers > 0 {
		tools = append(tools, "ToolSearch") // It keeps their descriptions out of requests until needed.
	}

	args := []string{"-p", "--output-format=stream-json", "--verbose", "--permission-mode=" + mode,
		"--json-schema=" + string(result.Schema(c.Kind)), "--tools=" + strings.Join(tools, ",")}
	option := func(flag, value string) {
		if value != "" {
			args = append(args, flag+"="+value)
		}
	}
	option("--allowedTools", strings.Join(allowed, ","))
	option("--disallowedTools", strings.Join(denied, ","))
	option("--model", c.Model)
	option("--resume", c.Conversation.ID)
	if c.BudgetUSD > 0 {
		option("--max-budget-usd", strconv.FormatFloat(c.BudgetUSD, 'f', -1, 64))
	}
	if len(c.rules("mcp")) == 0 {
		args = append(args, "--strict-mcp-config")
	}
	return args
}

func claudeHome(env []string) string {
	return cmp.Or(proc.Getenv(env, "CLAUDE_CONFIG_DIR"), filepath.Join(proc.Getenv(env, "HOME"), ".claude"))
}

// claudeHasSkills reports whether the user, the project or a plugin may offer skills.
func claudeHasSkills(c Call) bool {
	for _, root := range []string{claudeHome(c.Env), filepath.Join(c.Dir, ".claude")} {
		for _, folder := range []string{"skills", "commands", "plugins/cache"} {
			if entries, _ := os.ReadDir(filepath.Join(root, folder)); len(entries) > 0 {
				return true
			}
		}
	}
	return false
}

// claudeProject is what claude keeps of the MCP servers of one project, or of all.
type claudeProject struct {
	Servers map[string]json.RawMessage `json:"mcpServers"`
	Refused []string                   `json:"disabledMcpjsonServers"`
	Off     []string                   `json:"disabledMcpServers"`
}

type claudeConfig struct {
	claudeProject
	Projects map[string]claudeProject `json:"projects"`
}

func readClaudeConfig(env []string) (config claudeConfig) {
	readJSON(filepath.Join(cmp.Or(proc.Getenv(env, "CLAUDE_CONFIG_DIR"), proc.Getenv(env, "HOME")), ".claude.json"), &config)
	return config
}

// claudeServers names MCP servers as permission rules do. Every project's are named, and most rules go unused.
func claudeServers(c Call) []string {
	config := readClaudeConfig(c.Env)
	readJSON(filepath.Join(c.Dir, ".mcp.json"), &config.claudeProject)
	names := map[string]bool{}
	for _, project := range append(slices.Collect(maps.Values(config.Projects)), config.claudeProject) {
		for name := range project.Servers {
			names["mcp__"+inToolName(name)] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// inToolName spells an MCP server's name as it stands in the names of its tools.
func inToolName(server string) string { return text.Regexp(`[^\w-]`).ReplaceAllString(server, "_") }

// claudeUsesGateway reports whether a claude without an API key goes through a gateway or a cloud.
func claudeUsesGateway(env []string) bool {
	return slices.ContainsFunc([]string{"ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"},
		func(key string) bool { return proc.Getenv(env, key) != "" })
}

// claudeProjectArgs returns the options that give claude the MCP servers that the user added, or turned off, for the checkout alone.
// It also adds the checkout's local deny rules to the turn.
func claudeProjectArgs(t *turn) (args []string) {
	paths := projectPaths(t.Checkout)
	for _, path := range paths {
		var local struct {
			Permissions struct{ Deny []string }
		}
		readJSON(filepath.Join(path, ".claude", "settings.local.json"), &local)
		t.Denied = slices.Concat(t.Denied, local.Permissions.Deny)
	}
	if len(t.rules("mcp")) == 0 {
		return nil
	}
	project := readClaudeConfig(t.Env).Projects[paths[len(paths)-1]]
	for _, name := range project.Off {
		delete(project.Servers, name)
		t.Denied = append(slices.Clip(t.Denied), "mcp__"+inToolName(name))
	}
	if len(project.Refused) > 0 {
		settings, _ := json.Marshal(map[string]any{"disabledMcpjsonServers": project.Refused})
		args = append(args, "--settings="+string(settings))
	}
	if len(project.Servers) == 0 {
		return args
	}
	// A file keeps their keys off the command line.
	content, _ := json.Marshal(map[string]any{"mcpServers": project.Servers})
	return append(args, "--mcp-config="+t.writeFile("mcp.json", content))
}
