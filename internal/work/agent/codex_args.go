package agent

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/core/lists"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/work/proc"
)

func codexHome(env []string) string {
	return inHome(env, "CODEX_HOME", ".codex")
}

// codexConfig is what muster reads of codex's configuration.
type codexConfig struct {
	Model     string `toml:"model"`
	Workspace struct {
		Network *bool `toml:"network_access"`
	} `toml:"sandbox_workspace_write"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`

	Provider  string `toml:"model_provider"`
	OpenAIURL string `toml:"openai_base_url"`
	Providers map[string]struct {
		URL     string            `toml:"base_url"`
		Key     string            `toml:"env_key"`
		Headers map[string]string `toml:"env_http_headers"`
	} `toml:"model_providers"`
}

// readCodexConfig reads the user's own. If that is broken, codex is about to say so.
func readCodexConfig(env []string) (config codexConfig) {
	_, _ = toml.DecodeFile(filepath.Join(codexHome(env), "config.toml"), &config)
	return config
}

// codexProject adds the project's configuration if the user trusts the checkout.
// It also returns the options that have codex trust the worktree as far.
func codexProject(c Call) (config codexConfig, trust []string) {
	config = readCodexConfig(c.Env)
	for _, path := range projectPaths(c.Checkout) {
		level := config.Projects[path].Trust
		if level == "trusted" {
			_, _ = toml.DecodeFile(filepath.Join(c.Dir, ".codex", "config.toml"), &config)
		}
		if level != "" {
			return config, []string{"-c", "projects={" + strconv.Quote(c.Dir) + "={trust_level=" + strconv.Quote(level) + "}}"}
		}
	}
	return config, nil
}

// codexRights returns the options that give codex the call's tools and no others.
func codexRights(c Call, mode string, servers []string) (args []string) {
	config := []string{`approval_policy="never"`, `web_search="disabled"`, "memories.generate_memories=false"}
	if c.may("WebSearch") {
		config[1] = `web_search="live"`
	}
	if !c.may("Read") && !c.may("Bash") { // codex reads through its shell.
		config = append(config, "features.shell_tool=false", "features.view_image=false")
	}
	if c.Access == None {
		config = append(config, "features.multi_agent=false", "agents.enabled=false", "features.goals=false")
	}
	if len(c.rules("mcp")) == 0 {
		config = append(config, "features.apps=false", "features.plugins=false")
	}
	for _, server := range servers {
		switch {
		// Without its own sandbox, codex would ask no approval for a reader's call.
		case !c.mayUseServer(server), mode == codexUnconfined && c.Access != Write:
			config = append(config, "mcp_servers."+server+".enabled=false")
		case c.Access == Write: // A reader keeps to the tools that need no approval.
			config = append(config, "mcp_servers."+server+`.default_tools_approval_mode="approve"`)
		}
	}
	for _, setting := range config {
		args = append(args, "-c", setting)
	}
	return args
}

// codexServers names the MCP servers in the user's and the project's configuration.
func codexServers(ctx context.Context, t *turn, trust []string) (names []string) {
	var servers []struct {
		Name string `json:"name"`
	}
	out, _ := t.query(ctx, append(slices.Clip(trust), "-c", "features.plugins=false", "mcp", "list", "--json")...)
	_ = json.Unmarshal([]byte(out), &servers) // If its configuration is broken, codex is about to say so.
	for _, server := range servers {
		if server.Name == inToolName(server.Name) { // No other name can be part of a key.
			names = append(names, server.Name)
		}
	}
	return names
}

// codexEffort returns the option for the turn's effort. codex would send a level that the model lacks, and be refused.
func codexEffort(ctx context.Context, t *turn, model string) []string {
	if t.Effort == "" {
		return nil
	}
	offered := []string{"low", "medium", "high"}
	if t.Effort == settings.MaxEffort {
		var catalog struct {
			Models []struct {
				Slug   string
				Levels []struct{ Effort string } `json:"supported_reasoning_levels"`
			}
		}
		out, _ := t.query(ctx, "debug", "models")
		_ = json.Unmarshal([]byte(out), &catalog) // Then only the common levels are known.
		for _, known := range catalog.Models {
			if known.Slug == model || model == "" { // The first is the default.
				offered = append(offered, lists.Map(known.Levels, func(level struct{ Effort string }) string { return level.Effort })...)
				break
			}
		}
	}
	return []string{"-c", "model_reasoning_effort=" + t.effortAmong(offered)}
}

// withoutCodexMentions keeps codex from loading a skill, an app or a plugin that the prompt names, which nothing turns off.
// $name becomes ${name}, which reads the same in quoted code.
func withoutCodexMentions(c Call, prompt string) string {
	var skills []string
	if strings.Contains(prompt, "$") {
		skills = codexSkills(c)
	}
	prompt = text.Regexp(`\[([$@])([\w:.-]+)\]\(((?:app|mcp|plugin|skill)://|[^)\n]*SKILL\.md)`).ReplaceAllString(prompt, "[$1{$2}]($3")
	return text.Regexp(`\$[\w:-]+`).ReplaceAllStringFunc(prompt, func(mention string) string {
		// A plugin's skill is named plugin:skill.
		if name := mention[1:]; slices.Contains(skills, name[strings.LastIndex(name, ":")+1:]) {
			return "${" + name + "}"
		}
		return mention
	})
}

// codexSkills names the skills that codex may find.
func codexSkills(c Call) (names []string) {
	home := codexHome(c.Env)
	for _, root := range []string{home + "/skills", home + "/plugins", proc.Getenv(c.Env, "HOME") + "/.agents/skills", c.Dir + "/.agents/skills", c.Dir + "/.codex/skills", "/etc/codex/skills"} {
		files, _ := doublestar.Glob(os.DirFS(root), "**/SKILL.md") // A missing folder has none.
		for _, file := range files {
			content, _ := os.ReadFile(filepath.Join(root, file))
			names = append(names, filepath.Base(filepath.Dir(file)))
			if name := text.Regexp(`(?m)^name:\s*["']?([\w:-]+)`).FindSubmatch(content); name != nil {
				names = append(names, string(name[1]))
			}
		}
	}
	return names
}
