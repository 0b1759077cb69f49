package proof

import (
	"strings"
	"syscall"
	"testing"

	"muster/internal/test/gittest"
	"muster/internal/tool/eval"
)

const oneTask = `{"repo": ".", "base": "HEAD", "request": "Fix the typo in README.md", "tests": ["grep small README.md"]}`

func TestEvalGoesOnAfterAKill(t *testing.T) {
	const fix = "echo small >README.md"
	p := newProject(t, scriptedEnv(t, gittest.Files{
		"build.1.sh": fix, "build.2.sh": `touch "$HOME/hangs"; sleep 600`, "build.3.sh": "echo tiny >README.md", "build.4.sh": "exit 1",
	}), agentConfig, nil)
	p.Write(gittest.Files{"tasks.jsonl": oneTask})
	interrupt(p, syscall.SIGKILL, "eval", "tasks.jsonl")
	if r := decode[eval.Report](t, p.exits(0, "eval", "tasks.jsonl", "--json")); r.Muster.Passed != 1 || r.Bare.Passed != 0 || r.Verified != 1 {
		t.Error(r)
	}
	if page := string(p.exits(0, "eval", "tasks.jsonl")); !strings.Contains(page, "Only muster passed 1") {
		t.Error(page)
	}
	if results := p.Read("tasks.results.jsonl"); strings.Count(results, "\n") != 2 || !strings.Contains(results, "+tiny") {
		t.Error(results)
	}
}
