package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"muster/internal/core/run"
	"muster/internal/core/settings"
)

// serveFakeACP is an ACP agent that cannot load conversations, refuses the effort that it offers, and follows the first word of its prompt.
func serveFakeACP() {
	if len(os.Args) != 2 || os.Args[1] != "fake-acp" {
		return
	}
	var request struct {
		McpServers []acp.McpServerStdio
		Prompt     []struct{ Text string }
	}
	connected := make(chan *acp.Connection, 1)
	conn := acp.NewConnection(func(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
		if method == acp.AgentMethodSessionSetConfigOption {
			return nil, acp.NewInvalidParams(nil)
		}
		if _ = json.Unmarshal(params, &request); method != acp.AgentMethodSessionPrompt {
			return json.RawMessage(`{"protocolVersion":1,"sessionId":"s1","configOptions":[{"id":"e","category":"thought_level","options":[{"value":"low"}]}]}`), nil
		}
		switch strings.Fields(request.Prompt[0].Text)[0] {
		case "crash":
			fmt.Fprintln(os.Stderr, "out of ink")
			os.Exit(7)
		case "decline":
			return json.RawMessage(`{"stopReason":"refusal"}`), nil
		case "login":
			return nil, acp.NewAuthRequired(nil)
		}
		fakeWork(ctx, <-connected, request.McpServers[0])
		return json.RawMessage(`{"stopReason":"end_turn","usage":{"inputTokens":8,"outputTokens":1,"totalTokens":9}}`), nil
	}, os.Stdout, os.Stdin)
	connected <- conn
	<-conn.Done()
	os.Exit(0)
}

// fakeWork chatters, asks for permissions, and hands in the answers at its second try.
func fakeWork(ctx context.Context, conn *acp.Connection, server acp.McpServerStdio) {
	fmt.Println(strings.Repeat(`{"method":"session/update","params":{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"la"}}}}`+"\n", 5000))
	fmt.Println(`{"method":"session/update","params":{"padding":"` + strings.Repeat("x", 20<<20) + `","update":{"sessionUpdate":"usage_update","cost":{"amount":0.5,"currency":"USD"}}}}`)
	var answers []string
	for _, call := range []string{`"kind":"read"`, `"kind":"edit"`, `"kind":"execute","title":"git log"`, `"kind":"execute","title":"git log","rawInput":{"command":"rm a"}`, `"kind":"fetch"`, `"title":"poke"`} {
		answer, _ := acp.SendRequest[struct{ Outcome struct{ OptionID string } }](conn, ctx, acp.ClientMethodSessionRequestPermission, json.RawMessage(`{"toolCall":{`+call+
			`},"options":[{"optionId":"always","kind":"allow_always"},{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]}`))
		answers = append(answers, answer.Outcome.OptionID)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "fake"}, nil).Connect(ctx, &mcp.CommandTransport{Command: exec.Command(server.Command, server.Args...)}, nil)
	if err != nil {
		panic(err)
	}
	for _, try := range []string{`{}`, `{"summary":"` + strings.Join(answers, " ") + `"}`} {
		if said, err := session.CallTool(ctx, &mcp.CallToolParams{Name: resultTool, Arguments: json.RawMessage(try)}); err != nil || !said.IsError {
			return
		}
	}
}

func TestAnyACPAgent(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	ask := func(change func(*Call)) Reply {
		c := newCall(t)
		change(&c)
		return runOwn(t.Context(), t, settings.Agent{ACP: []string{self, "fake-acp"}}, c)
	}
	reply := ask(func(c *Call) { c.Conversation = run.Conversation{Agent: "mine", ID: acpID("old", c.Dir), USD: 0.25} })
	if wantSummary(t, reply, "yes yes yes yes no yes"); reply.Usage.Tokens != 9 || *reply.Usage.USD != 0.5 {
		t.Errorf("usage %+v", reply.Usage)
	}
	wantSummary(t, ask(func(c *Call) { c.Access, c.Web = Read, true }), "yes no yes no yes no")
	wantSummary(t, ask(func(c *Call) { c.Access = Run }), "yes no yes yes no no")
	wantSummary(t, ask(func(c *Call) { c.Access, c.Web = None, true }), "no no no no no no")
	wantFault(t, ask(func(c *Call) { c.Brief = "crash" }), run.Crash, "status 7", "out of ink")
	wantFault(t, ask(func(c *Call) { c.Brief = "decline" }), run.Blocked, "declined")
	wantFault(t, ask(func(c *Call) { c.Brief = "login" }), run.Login)
	wantFault(t, ask(func(c *Call) { c.Brief, c.Effort = "login", settings.LowEffort }), run.Login, "The effort low is not set")
	wantFault(t, ask(func(c *Call) { c.Model = "big" }), run.Blocked, "no choice of model")
}
