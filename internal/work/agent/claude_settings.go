package agent

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/core/text"
	"muster/internal/work/proc"
)

// claudeSettings is what muster reads of claude's settings files.
type claudeSettings struct {
	// Env may hold numbers and booleans, which claude takes as text.
	Env              map[string]json.RawMessage
	Permissions      struct{ Allow, Ask, Deny []string }
	Sandbox          struct{ Enabled bool }
	ManagedRulesOnly bool `json:"allowManagedPermissionRulesOnly"`

	// environ is claude's environment once Env has overridden it.
	environ []string
}

// claudeOverrides are the settings that muster gives a call.
type claudeOverrides struct {
	Env         map[string]string `json:"env,omitempty"`
	Permissions struct {
		Allow []string `json:"allow"`
	} `json:"permissions,omitzero"`
	RefusedServers []string `json:"disabledMcpjsonServers,omitempty"`
}

// claudePolicyFolder is where a company keeps its settings for claude.
func claudePolicyFolder() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

// readClaudeSettings reads the user's settings, the project's in dir, if any, and the company's. Of the rules, only those that ask are gathered.
func readClaudeSettings(env []string, dir string) (s claudeSettings) {
	files := []string{filepath.Join(claudeHome(env), "settings.json")}
	if dir != "" {
		files = append(files, dir+"/.claude/settings.json", dir+"/.claude/settings.local.json")
	}
	parts, _ := filepath.Glob(claudePolicyFolder() + "/managed-settings.d/*.json")
	for _, file := range slices.Concat(files, []string{claudePolicyFolder() + "/managed-settings.json"}, parts) {
		asks := s.Permissions.Ask
		s.Permissions.Ask = nil
		readJSON(file, &s)
		s.Permissions.Ask = append(s.Permissions.Ask, asks...)
	}
	s.environ = env
	for key, written := range s.Env {
		value := string(written)
		_ = json.Unmarshal(written, &value) // Then it is no string, and stands as it is written.
		s.environ = proc.Setenv(s.environ, key, value)
	}
	return s
}

// asksAbout reports whether a rule may want a person asked about any part of a command.
func (s claudeSettings) asksAbout(command string) bool {
	return slices.ContainsFunc(s.Permissions.Ask, func(rule string) bool {
		start := text.Regexp(`^Bash(?:$|\(([^*:)]*))`).FindStringSubmatch(rule)
		return start != nil && strings.Contains(strings.Join(strings.Fields(command), " "), strings.TrimSpace(start[1]))
	})
}

// isOn reads a variable as claude reads a switch.
func (s claudeSettings) isOn(key string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(proc.Getenv(s.environ, key))))
}

// usesGateway reports whether a claude without an API key goes through a gateway or a cloud.
func (s claudeSettings) usesGateway() bool {
	return proc.Getenv(s.environ, "ANTHROPIC_AUTH_TOKEN") != "" ||
		slices.ContainsFunc([]string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"}, s.isOn)
}

// claudeKeepsAttachments is the oldest claude known to leave `@path` alone without also dropping
// the list of skills and the CLAUDE.md of folders.
const claudeKeepsAttachments = "2.1.330"

// commandTime is how long one of claude's commands may run unless the model, or the user, asks for more.
const commandTime = 10 * time.Minute

// claudeEnv returns the variables that a call sets. They go into settings, because the user's would override the environment.
func claudeEnv(c Call, users claudeSettings, version string) map[string]string {
	env := map[string]string{
		// Whoever writes an issue must not choose which files reach the model.
		"CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
		// An author's notes would reach its judges, and the user's own conversations.
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
		// A slow command would move to the background, and end with the turn.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
	}
	for key, least := range map[string]time.Duration{"BASH_DEFAULT_TIMEOUT_MS": commandTime, "BASH_MAX_TIMEOUT_MS": max(commandTime, c.Timeout)} {
		own, _ := strconv.ParseInt(proc.Getenv(users.environ, key), 10, 64) // Then the user has set none.
		env[key] = strconv.FormatInt(max(own, least.Milliseconds()), 10)
	}
	if !isAtLeast(version, claudeKeepsAttachments) {
		env["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
	}
	if c.Effort != "" {
		env["CLAUDE_CODE_EFFORT_LEVEL"] = string(c.Effort) // Unlike --effort, this outranks the user's variable.
	}
	return env
}

// claudeProjectArgs returns the options that set env, and give claude what the user has set for the checkout alone:
// allow rules and MCP servers. It also adds the checkout's local deny rules to the turn.
func claudeProjectArgs(t *turn, config claudeConfig, env map[string]string) (args []string) {
	// claude drops a project's allow rules in a folder that nobody has trusted by hand.
	var shared claudeSettings
	if t.Access != Write { // An author may have edited them.
		readJSON(filepath.Join(t.Dir, ".claude", "settings.json"), &shared)
	}
	own := claudeOverrides{Env: env}
	own.Permissions.Allow = shared.Permissions.Allow
	checkouts := projectPaths(t.Checkout)
	for _, path := range checkouts {
		var local claudeSettings
		readJSON(filepath.Join(path, ".claude", "settings.local.json"), &local)
		t.Denied = slices.Concat(t.Denied, local.Permissions.Deny)
	}
	if len(t.rules("mcp")) > 0 {
		project := config.Projects[checkouts[len(checkouts)-1]]
		for _, name := range project.Off {
			delete(project.Servers, name)
			t.Denied = append(slices.Clip(t.Denied), "mcp__"+inToolName(name))
		}
		if own.RefusedServers = project.Refused; len(project.Servers) > 0 {
			// A file keeps their keys off the command line.
			content, _ := json.Marshal(claudeProject{Servers: project.Servers})
			args = append(args, claudeServersFlag+t.writeFile("mcp.json", content))
		}
	}
	content, _ := json.Marshal(own) // Strings always encode.
	return append(args, "--settings="+string(content))
}

// A company that manages claude's MCP servers forbids these two options.
const claudeServersFlag, claudeNoServersFlag = "--mcp-config=", "--strict-mcp-config"
