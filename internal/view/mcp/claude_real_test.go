//go:build real

package mcp_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/core/run"
	"muster/internal/test/gittest"
	"muster/internal/test/standin"
)

// The CLIs get no network but loopback. Copies of this binary that play muster have another name.
func init() {
	if strings.HasSuffix(os.Args[0], ".test") {
		standin.Isolate()
	}
}

// shell runs a script in the repository, where the agent CLIs have only the stand-in model.
func (c *client) shell(model *standin.Server, script string) {
	cmd := exec.CommandContext(c.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = c.repo.Dir, model.Env()
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func TestClaudeAsTheClient(t *testing.T) {
	c := connect(t, "", gittest.Files{"build.1.sh": "echo fixed >README.md"})
	model := standin.Start(t, standin.Script(
		standin.MCP("muster", "plan", typo), standin.MCP("muster", "run", typo),
		standin.MCP("muster", "wait", `{}`), standin.MCP("muster", "diff", `{}`), standin.Say("It is on a branch."),
	))
	c.shell(model, "claude mcp add muster -- muster mcp; echo Fix the typo | claude -p --allowedTools mcp__muster")
	requests := model.Requests()
	for i, want := range []string{`"level":"trivial"`, `"status":"running"`, `"verified":true`, "+fixed"} {
		if len(requests) <= i+1 || !strings.Contains(strings.ReplaceAll(requests[i+1].Output, `\"`, `"`), want) {
			t.Fatalf("the model was not shown %s, in %d requests: %s", want, len(requests), requests[min(i+1, len(requests)-1)].Output)
		}
	}
	c.reaches(run.Done)
}

func TestCodexAsTheClient(t *testing.T) {
	c := connect(t, "", nil)
	model := standin.Start(t, standin.Script(standin.MCP("muster", "plan", typo), standin.Say("It is trivial.")))
	c.shell(model, "codex mcp add muster -- muster mcp; echo Plan the fix | codex exec")
	if requests := model.Requests(); !strings.Contains(requests[len(requests)-1].Output, "trivial") {
		t.Errorf("the model was shown: %s", requests[len(requests)-1].Output)
	}
}
