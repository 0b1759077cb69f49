package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"muster/internal/core/run"
)

// acpClient talks to a server of the Agent Client Protocol. The protocol has no results, budgets or
// read-only roles: results come through an MCP tool, and rights are held by answering for permissions.
type acpClient struct {
	*turn
	// around, if set, is told of the session before the prompt, and what it returns is called after.
	around func(ctx context.Context, session string) (after func())
	// metered says that usage is counted elsewhere, and
	// estimate that the agent reports its context's size once a request, and so its tokens.
	metered, estimate bool

	// prompted is unset while an agent replays a conversation's past.
	prompted bool
	calls    map[string]acpUpdate
	speech   *lines
	// refusal is an error that the agent sent, as opposed to one that the connection made up.
	refusal *acp.RequestError
}

func newACPClient(t *turn) *acpClient {
	return &acpClient{turn: t, calls: map[string]acpUpdate{}, speech: t.log.plain()}
}

func talkToACP(ctx context.Context, t *turn) { newACPClient(t).talk(ctx) }

// A conversation's id names its folder too: elsewhere gemini cannot find it, and opencode works in the old one.
func acpID(session, dir string) string { return session + " in " + dir }

func acpSession(id, dir string) (string, bool) { return strings.CutSuffix(id, acpID("", dir)) }

func reopenACP(command ...string) func(id, dir string) []string {
	return func(id, dir string) []string {
		if session, ok := acpSession(id, dir); ok {
			return append(slices.Clone(command), session)
		}
		return nil
	}
}

func (c *acpClient) talk(ctx context.Context, args ...string) {
	if _, ok := acpSession(c.Conversation.ID, c.Dir); !ok {
		c.Conversation, c.resumed = run.Conversation{}, false
	}
	c.sealWorktree()
	stdin, toAgent := io.Pipe()
	fromAgent, toConnection := io.Pipe()
	wait := c.start(ctx, args, stdin, c.output(toConnection), c.log.plain())
	connection := acp.NewConnection(c.serve, toAgent, fromAgent)
	connection.SetLogger(slog.New(slog.DiscardHandler))

	var talking sync.WaitGroup
	talking.Go(func() {
		c.end(c.converse(ctx, connection))
		_ = toAgent.Close()
	})
	wait()
	_, _ = stdin.Close(), toConnection.Close()
	talking.Wait()

	if c.answer = readResult(c.resultFile()); c.answer != nil && ctx.Err() == nil {
		c.over, c.fault = true, nil // The result was the work's last act, whatever came after.
	}
}

// output handles updates as they come, and passes the rest on. The connection would queue updates, and close if flooded.
func (c *acpClient) output(connection io.Writer) *lines {
	type message struct {
		ID     json.RawMessage   `json:"id"`
		Error  *acp.RequestError `json:"error"`
		Params struct {
			Update acpUpdate `json:"update"`
		} `json:"params"`
	}
	return jsonLines(func(line []byte) {
		m, ok := decodeEvent[message](c.log, line)
		switch {
		case !ok:
		case m.ID == nil:
			c.locked(func() { c.update(m.Params.Update) })
		default:
			c.locked(func() { c.refusal = cmp.Or(c.refusal, m.Error) })
			_, _ = connection.Write(append(line, '\n')) // It is open until the agent has ended.
		}
	})
}

type acpOptions struct {
	SessionID acp.SessionId `json:"sessionId"`
	Options   []struct {
		ID       acp.SessionConfigId `json:"id"`
		Category string              `json:"category"`
	} `json:"configOptions"`
}

var (
	errCannotLoad  = errors.New("it cannot load a conversation")
	errNoModelKnob = errors.New("it offers no choice of model: remove `model` for this agent")
)

func (c *acpClient) converse(ctx context.Context, conn *acp.Connection) (reply acp.PromptResponse, err error) {
	session, err := c.open(ctx, conn)
	if err != nil {
		return reply, err
	}
	if c.around != nil {
		defer c.around(ctx, string(session.SessionID))()
	}
	var prompt string
	c.locked(func() {
		prompt = c.prompt("Finish by calling the " + resultTool + " tool of the MCP server " + resultServer + " with your result.")
		c.begin(acpID(string(session.SessionID), c.Dir))
	})
	if err := c.chooseModel(ctx, conn, session); err != nil {
		return reply, err
	}
	c.locked(func() { c.prompted = true })
	return acp.SendRequest[acp.PromptResponse](conn, ctx, acp.AgentMethodSessionPrompt,
		acp.PromptRequest{SessionId: session.SessionID, Prompt: []acp.ContentBlock{acp.TextBlock(prompt)}})
}

func (c *acpClient) open(ctx context.Context, conn *acp.Connection) (session acpOptions, err error) {
	hello, err := acp.SendRequest[acp.InitializeResponse](conn, ctx, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	if err != nil {
		return session, err
	}
	self, err := os.Executable()
	if err != nil {
		return session, err
	}
	servers := []acp.McpServer{{Stdio: &acp.McpServerStdio{
		Name: resultServer, Command: self, Args: []string{resultFlag, string(c.Kind), c.resultFile()}, Env: []acp.EnvVariable{},
	}}}
	id, resume := acpSession(c.Conversation.ID, c.Dir)
	switch {
	case !resume:
		return acp.SendRequest[acpOptions](conn, ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: c.Dir, McpServers: servers})
	case !hello.AgentCapabilities.LoadSession:
		return session, errCannotLoad
	}
	session, err = acp.SendRequest[acpOptions](conn, ctx, acp.AgentMethodSessionLoad, acp.LoadSessionRequest{SessionId: acp.SessionId(id), Cwd: c.Dir, McpServers: servers})
	session.SessionID = acp.SessionId(id)
	return session, err
}

func (c *acpClient) chooseModel(ctx context.Context, conn *acp.Connection, session acpOptions) error {
	if c.Model == "" {
		return nil
	}
	for _, option := range session.Options {
		if option.Category == "model" {
			return conn.SendRequestNoResult(ctx, acp.AgentMethodSessionSetConfigOption,
				acp.SetSessionConfigOptionValueId{SessionId: session.SessionID, ConfigId: option.ID, Value: acp.SessionConfigValueId(c.Model)})
		}
	}
	return errNoModelKnob
}

// end takes the answer to the prompt, or the error that came instead.
func (c *acpClient) end(reply acp.PromptResponse, err error) {
	const authRequired = -32000
	c.mu.Lock()
	defer c.mu.Unlock()
	c.speech.flush()
	c.finish()
	_, broken := errors.AsType[*acp.RequestError](err)
	if c.refusal != nil {
		c.log.say(c.refusal.Message + " " + string(c.refusal.Data))
	}
	switch {
	case err == nil:
		if reply.Usage != nil && (c.estimate || c.usage.Tokens == 0) {
			c.usage.Tokens = max(reply.Usage.TotalTokens, 0)
		}
		if reply.StopReason == acp.StopReasonMaxTokens {
			c.refused(run.Overflow, time.Time{})
		}
	case broken && c.refusal == nil:
		c.over = false // The agent is gone, and its exit says why.
	case broken && c.refusal.Code == authRequired:
		c.refused(run.Login, time.Time{})
	case c.prompted:
		c.refused(classOfError(max(c.refusal.Code, 0), c.refusal.Message+string(c.refusal.Data)), time.Time{})
	case c.began:
		c.fail(run.Blocked, "cannot use the model %q: %v", c.Model, err)
	default:
		c.fail(run.Crash, "could not open a conversation: %v", err)
	}
}
