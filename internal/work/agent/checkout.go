package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// claude and codex keep some settings by a project's path. A worktree is a repository of its own, so it is told the checkout's.

// projectPaths returns the checkout and, if that is a linked worktree, the main one.
func projectPaths(checkout string) []string {
	link, _ := os.ReadFile(filepath.Join(checkout, ".git"))
	if main, _, linked := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/"); linked {
		if !filepath.IsAbs(main) {
			main = filepath.Join(checkout, main)
		}
		return []string{checkout, main}
	}
	return []string{checkout}
}

func claudeConfig(env []string) string {
	return filepath.Join(cmp.Or(getenv(env, "CLAUDE_CONFIG_DIR"), getenv(env, "HOME")), ".claude.json")
}

// claudeCheckout returns the options that give claude the MCP servers that the user added, or turned off, for the checkout alone.
// It also adds the checkout's local deny rules to the turn.
func claudeCheckout(t *turn) (args []string, ok bool) {
	type servers struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	type refused struct {
		Refused []string `json:"disabledMcpjsonServers"`
	}
	var config struct {
		Projects map[string]struct {
			servers
			refused
			Off []string `json:"disabledMcpServers"`
		} `json:"projects"`
	}
	paths := projectPaths(t.Checkout)
	for _, path := range paths {
		var local struct {
			Permissions struct{ Deny []string }
		}
		readJSON(filepath.Join(path, ".claude", "settings.local.json"), &local)
		t.Denied = slices.Concat(t.Denied, local.Permissions.Deny)
	}
	if len(t.rules("mcp")) == 0 {
		return nil, true
	}
	readJSON(claudeConfig(t.Env), &config)
	project := config.Projects[paths[len(paths)-1]]
	for _, name := range project.Off {
		delete(project.Servers, name)
		t.Denied = append(slices.Clip(t.Denied), "mcp__"+strings.Map(toolNameRune, name))
	}
	if len(project.Refused) > 0 {
		settings, _ := json.Marshal(project.refused)
		args = append(args, "--settings="+string(settings))
	}
	if len(project.Servers) == 0 {
		return args, true
	}
	// A file keeps their keys off the command line.
	content, _ := json.Marshal(project.servers)
	file, ok := t.file("mcp.json", content)
	return append(args, "--mcp-config="+file), ok
}

// codexTrust returns the options that have codex trust the worktree as far as the user trusts the checkout.
func codexTrust(c Call) []string {
	var config struct {
		Projects map[string]struct {
			Trust string `toml:"trust_level"`
		} `toml:"projects"`
	}
	_, _ = toml.DecodeFile(filepath.Join(codexHome(c.Env), "config.toml"), &config) // If it is broken, codex is about to say so.
	for _, path := range projectPaths(c.Checkout) {
		if trust := config.Projects[path].Trust; trust != "" {
			return []string{"-c", "projects={" + strconv.Quote(c.Dir) + "={trust_level=" + strconv.Quote(trust) + "}}"}
		}
	}
	return nil
}
