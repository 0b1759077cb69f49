//go:build real

package proof

import (
	"strings"
	"sync/atomic"
	"testing"

	"muster/internal/test/gittest"
	"muster/internal/test/standin"
	"muster/internal/tool/eval"
)

func TestEvalThroughClaude(t *testing.T) {
	var loggedIn atomic.Bool
	author := func(word string) standin.Model {
		return func(r standin.Request) standin.Reply {
			if !loggedIn.Load() {
				return standin.Fail(401)
			}
			return r.Next(standin.Shell("echo "+word+" >README.md"), done)
		}
	}
	r := newRig(t, "", nil, cast{"writer": author("tiny"), "": author("small")})
	r.Write(gittest.Files{"tasks.jsonl": oneTask})
	if r.exits(1, "eval", "tasks.jsonl"); r.Read("tasks.results.jsonl") != "" {
		t.Fatal("a failed login was counted as a trial")
	}

	loggedIn.Store(true)
	report := decode[eval.Report](t, r.exits(0, "eval", "tasks.jsonl", "--json"))
	if report.OnlyBare != 1 || report.VerifiedWrong != 1 {
		t.Error(report)
	}
	for _, arm := range []eval.Scores{report.Muster, report.Bare} {
		if arm.CostUSD.Value <= 0 || arm.Tokens.Value != 2*standin.TokensPerReply {
			t.Error(report)
		}
	}
	if prompt := r.of("")[0].Prompt; !strings.HasPrefix(prompt, typo+"\n\nFinish by ") {
		t.Errorf("the bare agent was told:\n%s", prompt)
	}
	for _, request := range r.model.Requests() {
		if strings.Contains(request.Body, "grep small") {
			t.Fatal("the hidden test reached the model")
		}
	}
}
