package agent

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

// Health is what can be learned of an agent without calling a model.
type Health struct {
	Version string
	// LoggedIn says whether the agent has a login or a key, not whether that is good. It is nil when there is no telling.
	LoggedIn     *bool
	Subscription bool
	// Fix is empty when Problem says what to do.
	Problem, Fix string
	// RunsWithSandboxOff says that the problem does not stop a run whose sandbox is off.
	RunsWithSandboxOff bool
	// Warnings are limits with which a run may still succeed.
	Warnings []Warning
}

// Warning is a limit, and how to lift it.
type Warning struct {
	Text, Fix string
}

// Probe looks at an agent's installation and login. A program of the user's own is looked for, never run.
func Probe(ctx context.Context, name string, own map[string]settings.Agent, env []string) (h Health) {
	a, err := Find(name, own, env)
	switch {
	case a.install != "" && err != nil:
		return Health{Problem: name + " is not on PATH", Fix: a.install}
	case err != nil:
		return Health{Problem: err.Error()}
	case a.install == "":
		return h
	}
	version, exit := a.queryIn(ctx, proc.Spec{Env: env}, "--version")
	if exit.Code != 0 {
		return Health{Problem: "`" + name + " --version` failed: " + text.Line(exit.Tail, maxAction), Fix: a.install}
	}
	if h.Version = text.Line(version, maxAction); isOlder(version, a.oldest) {
		h.Problem, h.Fix = name+" "+a.tooOld(version), a.install
		return h
	}
	if isOlder(version, a.sound) {
		h.Warnings = append(h.Warnings, Warning{"it is older than " + a.sound + ", so runs may lack some of what docs/agents.md describes", a.install})
	}
	if a.obstacles != nil {
		a.obstacles(ctx, a, env, &h)
	}
	if a.account != nil {
		h.LoggedIn, h.Subscription = a.account(ctx, a, env)
	}
	if h.LoggedIn != nil && !*h.LoggedIn {
		h.Problem, h.Fix, h.RunsWithSandboxOff = name+" is not logged in", a.login, false
	}
	return h
}

func claudeAccount(ctx context.Context, a Agent, env []string) (*bool, bool) {
	var status struct {
		LoggedIn                 *bool
		AuthMethod, APIKeySource string
	}
	out, _ := a.queryIn(ctx, proc.Spec{Env: env}, "auth", "status")
	_ = json.Unmarshal([]byte(out), &status) // Then there is no telling.
	byAccount := status.AuthMethod == "claude.ai" || status.AuthMethod == "oauth_token"
	return status.LoggedIn, byAccount && status.APIKeySource == "" && !readClaudeSettings(env, "").usesGateway()
}

func codexAccount(ctx context.Context, a Agent, env []string) (*bool, bool) {
	_, exit := a.queryIn(ctx, proc.Spec{Env: env}, "login", "status")
	switch {
	case exit.Code == 0:
		return new(true), strings.Contains(exit.Tail, "ChatGPT")
	case proc.Getenv(env, "CODEX_API_KEY") != "":
		return new(true), false
	}
	// Another provider needs no login of codex's own.
	if config := readCodexConfig(env); config.Provider != "" || len(config.Providers) > 0 || !strings.Contains(exit.Tail, "Not logged in") {
		return nil, false
	}
	return new(false), false
}

// geminiAccount never says no, because gemini also finds keys in .env files and the system's keychain.
func geminiAccount(_ context.Context, _ Agent, env []string) (*bool, bool) {
	if paths.Exists(filepath.Join(geminiHome(env), "oauth_creds.json")) && readGeminiSettings(env).Security.Auth.SelectedType == "oauth-personal" {
		return new(true), true
	}
	if proc.Getenv(env, "GEMINI_API_KEY") != "" {
		return new(true), false
	}
	return nil, false
}
