package agent

import (
	"slices"
	"strings"
	"testing"
)

func TestTheStrictSandboxOpensTheModelsEndpointAlone(t *testing.T) {
	const claude, gemini, opencode = ".claude/settings.json", ".gemini/.env", ".config/opencode/opencode.json"
	for _, c := range []struct{ agent, file, content, env, want, unwanted string }{
		{"claude", claude, `{"env": {"JIRA_BASE_URL": "https://jira.invalid"}}`, "", "api.anthropic.com:443", "jira"},
		{"claude", claude, `{"env": {"ANTHROPIC_BASE_URL": "https://new.invalid"}}`, "ANTHROPIC_BASE_URL=https://old.invalid", "https://new.invalid", "old"},
		{"claude", claude, `{"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}}`, "CLAUDE_CODE_USE_BEDROCK=1", "api.anthropic.com:443", "bedrock"},
		{"claude", claude, `{"env": {"CLAUDE_CODE_USE_BEDROCK": 1, "ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION": "us-west-2", "AWS_REGION": "eu-west-1"}}`, "",
			"bedrock-runtime.eu-west-1.amazonaws.com:443", "anthropic"},
		{"gemini", gemini, "JIRA_BASE_URL=https://jira.invalid\n# GOOGLE_GEMINI_BASE_URL=https://jira.invalid", "", "generativelanguage.googleapis.com:443", "jira"},
		{"gemini", gemini, "A=b\r\nexport GOOGLE_GEMINI_BASE_URL=\"https://own.invalid\"\r\n", "", "https://own.invalid", "googleapis"},
		{"opencode", opencode, `{"mcp": {"j": {"environment": {"JIRA_BASE_URL": "https://jira.invalid"}}}, "provider": {"p": {"options": {"baseURL": "https://own.invalid"}}}}`, "",
			"https://own.invalid", "jira"},
		{"codex", ".codex/config.toml", "model_provider = 'p'\n[model_providers.p]\nbase_url = 'https://own.invalid'", "", "https://own.invalid", "openai"},
	} {
		home := t.TempDir()
		writeFile(t, home+"/"+c.file, c.content)
		hosts := byName(nil)[c.agent].needs(Call{Env: []string{"HOME=" + home, c.env}}).Hosts
		if !slices.Contains(hosts, c.want) || strings.Contains(strings.Join(hosts, " "), c.unwanted) {
			t.Errorf("%s with %s: got %q", c.agent, c.content, hosts)
		}
	}
}

func TestClaudeKeepsALongerLimitThatIsWrittenAsANumber(t *testing.T) {
	home := t.TempDir()
	writeFile(t, home+"/.claude/settings.json", `{"env": {"BASH_DEFAULT_TIMEOUT_MS": 1800000}}`)
	if got := claudeEnv(Call{}, readClaudeSettings([]string{"HOME=" + home}, ""), "")["BASH_DEFAULT_TIMEOUT_MS"]; got != "1800000" {
		t.Errorf("got %s", got)
	}
}
