package agent

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/result"
	"muster/internal/core/text"
)

// claudeArgs returns claude's options for a call. It lists just the tools that the call may use, which also keeps every request small.
func claudeArgs(c Call, servers []string) []string {
	tools, denied := c.tools(), slices.Clone(c.Denied)
	// Under dontAsk and with no grant, claude reads only the worktree, and runs only commands that it knows to be read-only.
	mode, grants := "dontAsk", []string{"WebSearch", "WebFetch"}
	switch {
	case c.editsFreely(): // This mode keeps edits to the worktree, which a grant would not.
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
	usesServer := false
	for _, server := range servers {
		rules := c.rules(server)
		if len(rules) == 0 {
			denied = append(denied, server)
			continue
		}
		// Nobody can tell what an MCP tool changes, so a reader gets only those that the user allows.
		if usesServer = true; c.Access == Write {
			allowed = append(allowed, rules...)
		}
	}
	if len(c.rules("mcp")) == 0 && !usesServer {
		denied = append(denied, "mcp__*") // A company's servers load whatever the options say.
	}
	if usesServer {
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
		args = append(args, claudeNoServersFlag)
	}
	return args
}

func (c Call) editsFreely() bool { return c.hasWhole("Edit") || c.hasWhole("Write") }

func claudeHome(env []string) string {
	return inHome(env, "CLAUDE_CONFIG_DIR", ".claude")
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
	Refused []string                   `json:"disabledMcpjsonServers,omitempty"`
	Off     []string                   `json:"disabledMcpServers,omitempty"`
}

type claudeConfig struct {
	claudeProject
	Projects map[string]claudeProject `json:"projects"`
}

func readClaudeConfig(env []string) (config claudeConfig) {
	readJSON(filepath.Join(inHome(env, "CLAUDE_CONFIG_DIR", ""), ".claude.json"), &config)
	return config
}

// claudeServers names MCP servers as permission rules do. Every project's are named, and most rules go unused.
func claudeServers(config claudeConfig, dir string) []string {
	var shared claudeProject
	readJSON(filepath.Join(dir, ".mcp.json"), &shared)
	names := map[string]bool{}
	for _, project := range append(slices.Collect(maps.Values(config.Projects)), config.claudeProject, shared) {
		for name := range project.Servers {
			names["mcp__"+inToolName(name)] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// inToolName spells an MCP server's name as it stands in the names of its tools.
func inToolName(server string) string { return text.Regexp(`[^\w-]`).ReplaceAllString(server, "_") }
