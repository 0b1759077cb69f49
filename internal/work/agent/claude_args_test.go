package agent

import (
	"os"
	"slices"
	"testing"
)

func TestClaudeGetsTheCheckoutsOwnServers(t *testing.T) {
	c, home := newCall(t), t.TempDir()
	c.Checkout, c.Env = t.TempDir(), []string{"HOME=" + home}
	writeFile(t, c.Dir+"/.mcp.json", `{"mcpServers": {"shared": {}}}`)
	writeFile(t, home+"/.claude.json", `{"mcpServers": {"every.where": {}}, "projects": {"`+c.Checkout+`": {
		"mcpServers": {"on": {"command": "a"}, "off": {}}, "disabledMcpServers": ["off"], "disabledMcpjsonServers": ["shared"]}}}`)
	config := readClaudeConfig(c.Env)
	if got, want := claudeServers(config, c.Dir), []string{"mcp__every_where", "mcp__off", "mcp__on", "mcp__shared"}; !slices.Equal(got, want) {
		t.Errorf("got the servers %q, want %q", got, want)
	}
	turn := &turn{Call: c, scratch: c.Tmp}
	want := []string{"--mcp-config=" + c.Tmp + "/mcp.json", `--settings={"disabledMcpjsonServers":["shared"]}`}
	if got := claudeProjectArgs(turn, config, nil); !slices.Equal(got, want) || !slices.Equal(turn.Denied, []string{"mcp__off"}) {
		t.Errorf("got %q, denying %q", got, turn.Denied)
	}
	if got, _ := os.ReadFile(c.Tmp + "/mcp.json"); string(got) != `{"mcpServers":{"on":{"command":"a"}}}` {
		t.Errorf("the file holds %s", got)
	}
}
