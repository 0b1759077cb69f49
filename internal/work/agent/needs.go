package agent

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
	"muster/internal/work/proc"
	"muster/internal/work/sandbox"
)

// This file says what each agent needs of the strict sandbox. It reads the
// person's own settings alone: a project's could send their login anywhere.

// endpoints returns the addresses in the variables whose names match the pattern, or else the usual hosts.
func endpoints(variables, name string, usual ...string) []string {
	if named := captured(variables, `(?m)^\s*(?:export\s+)?`+name+`\s*[:=]\s*["']?(https?://[^\s"']+)`); len(named) > 0 {
		return named
	}
	return overTLS(usual...)
}

func overTLS(hosts ...string) []string {
	return lists.Map(hosts, func(host string) string { return host + ":443" })
}

func captured(source, pattern string) (found []string) {
	for _, match := range text.Regexp(pattern).FindAllStringSubmatch(source, -1) {
		found = append(found, match[1])
	}
	return found
}

// settingsText joins the settings that variables give, and those in the files.
func settingsText(settings string, files ...string) string {
	for _, file := range files {
		data, _ := os.ReadFile(file) // There may be none.
		settings += "\n" + text.Decode(data)
	}
	return settings
}

var vertex = []string{"aiplatform.googleapis.com", "oauth2.googleapis.com"}

func claudeNeeds(c Call) sandbox.Agent {
	users := readClaudeSettings(c.Env, "")
	usual, logins := []string{"api.anthropic.com", "platform.claude.com"}, []string{"ANTHROPIC_*", "CLAUDE_CODE_*"}
	switch {
	case users.isOn("CLAUDE_CODE_USE_BEDROCK"):
		region := cmp.Or(proc.Getenv(users.environ, "AWS_REGION"), "us-east-1")
		usual, logins = []string{"bedrock-runtime." + region + ".amazonaws.com", "bedrock." + region + ".amazonaws.com"}, append(logins, "AWS_*")
	case users.isOn("CLAUDE_CODE_USE_VERTEX"):
		usual = append(slices.Clone(vertex), proc.Getenv(users.environ, "CLOUD_ML_REGION")+"-"+vertex[0])
	}
	return sandbox.Agent{Hosts: endpoints(strings.Join(users.environ, "\n"), `ANTHROPIC_\w*BASE_URL`, usual...), Logins: logins, Folders: []sandbox.Folder{
		{Real: claudeHome(c.Env), InHome: ".claude", Read: strings.Fields("settings.json CLAUDE.md rules skills commands agents plugins hooks output-styles"),
			Conversations: "projects", Login: ".credentials.json", Hidden: "projects/*/memory"},
		{Real: inHome(c.Env, "CLAUDE_CONFIG_DIR", ""), Copied: []string{".claude.json"}},
	}}
}

func codexNeeds(c Call) sandbox.Agent {
	config := readCodexConfig(c.Env)
	provider := config.Providers[config.Provider]
	needs := sandbox.Agent{Hosts: overTLS("api.openai.com", "chatgpt.com", "auth.openai.com"), Logins: []string{"OPENAI_*", "CODEX_*"}, Folders: []sandbox.Folder{
		{Real: codexHome(c.Env), InHome: ".codex", Read: strings.Fields("AGENTS.md AGENTS.override.md skills rules prompts"), Copied: []string{"config.toml"}, Conversations: "sessions", Login: "auth.json"},
		{Real: proc.Getenv(c.Env, "HOME"), Read: []string{".agents"}},
	}}
	if own := cmp.Or(provider.URL, config.OpenAIURL, proc.Getenv(c.Env, "OPENAI_BASE_URL")); own != "" {
		needs.Hosts = []string{own}
	}
	needs.Logins = append(slices.AppendSeq(needs.Logins, maps.Values(provider.Headers)), provider.Key)
	return needs
}

func geminiNeeds(c Call) sandbox.Agent {
	home := geminiHome(c.Env)
	settings := settingsText(strings.Join(c.Env, "\n"), filepath.Join(home, ".env"))
	usual := append([]string{"generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", proc.Getenv(c.Env, "GOOGLE_CLOUD_LOCATION") + "-" + vertex[0]}, vertex...)
	return sandbox.Agent{Hosts: endpoints(settings, `GOOGLE_\w+_BASE_URL`, usual...), Logins: []string{"GEMINI_*", "GOOGLE_API_KEY"}, Folders: []sandbox.Folder{{
		Real: home, InHome: ".gemini", Read: strings.Fields("GEMINI.md .env extensions skills policies commands"),
		Copied: strings.Fields("settings.json google_accounts.json projects.json installation_id"), Conversations: "tmp", Login: "oauth_creds.json",
	}}}
}

// opencodeProviders are the providers that opencode knows without configuration.
var opencodeProviders = map[string]struct{ hosts, login string }{
	"anthropic":      {"api.anthropic.com", "ANTHROPIC_API_KEY"},
	"openai":         {"api.openai.com chatgpt.com auth.openai.com", "OPENAI_API_KEY"},
	"google":         {"generativelanguage.googleapis.com", "G*_API_KEY"},
	"openrouter":     {"openrouter.ai", "OPENROUTER_API_KEY"},
	"opencode":       {"opencode.ai", "OPENCODE_API_KEY"},
	"github-copilot": {"api.githubcopilot.com", ""},
}

func opencodeNeeds(c Call) sandbox.Agent {
	folder := filepath.Join(inHome(c.Env, "XDG_CONFIG_HOME", ".config"), "opencode")
	settings := settingsText(proc.Getenv(c.Env, "OPENCODE_CONFIG_CONTENT"), proc.Getenv(c.Env, "OPENCODE_CONFIG"), filepath.Join(folder, "opencode.json"), filepath.Join(folder, "opencode.jsonc"))
	needs := sandbox.Agent{Hosts: captured(settings, `(?i)"base_?url"\s*:\s*"(https?://[^"]+)`), Logins: append(captured(settings, `\{env:(\w+)\}`), "OPENCODE_*"), Command: []string{proc.Getenv(c.Env, "OPENCODE_CONFIG")}, Folders: []sandbox.Folder{
		{Real: folder, InHome: ".config/opencode", Read: strings.Fields("AGENTS.md agent agents command commands skill skills plugin plugins node_modules"),
			Copied: strings.Fields("opencode.json opencode.jsonc config.json package.json")},
		{Real: inHome(c.Env, "XDG_DATA_HOME", ".local/share"), InHome: ".local/share", Conversations: "opencode"},
		{Real: filepath.Join(inHome(c.Env, "XDG_STATE_HOME", ".local/state"), "opencode"), InHome: ".local/state/opencode", Copied: []string{"model.json"}},
	}}
	// With no model named, opencode takes any provider for which it has a login.
	chosen, _, _ := strings.Cut(cmp.Or(c.Model, cmp.Or(captured(settings, `"model"\s*:\s*"([^"]+)`)...)), "/")
	for name, known := range opencodeProviders {
		if chosen == "" || chosen == name {
			needs.Hosts, needs.Logins = append(needs.Hosts, overTLS(strings.Fields(known.hosts)...)...), append(needs.Logins, known.login)
		}
	}
	return needs
}
