package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"muster/internal/core/lists"
	"muster/internal/core/run"
)

// acpClient talks to a server of the Agent Client Protocol. The protocol has no results, budgets or
// read-only roles: results come through an MCP tool, and rights are enforced by answering the agent's requests for permission.
type acpClient struct {
	*turn
	// onSession, if set, is told of the session before the prompt is sent. What it returns is called after the answer.
	onSession func(ctx context.Context, session string) (after func())
	// costElsewhere says that the caller counts the cost. sumContextSizes says that the agent reports
	// its context's size once for each request, so that these add up to the tokens it has used.
	costElsewhere, sumContextSizes bool
	// usersEffort, if set, returns the level in the user's settings, if any, for an agent that does not start with it.
	usersEffort func(context.Context) string

	// prompted is unset while an agent replays a conversation's past.
	prompted bool
	calls    map[string]acpUpdate
	message  *lines
	// agentError is an error that the agent sent, as opposed to one that the connection made up.
	agentError *acp.RequestError
}

func newACPClient(t *turn) *acpClient {
	return &acpClient{turn: t, calls: map[string]acpUpdate{}, message: t.log.writer()}
}

func runACP(ctx context.Context, t *turn) { newACPClient(t).run(ctx) }

// acpID is a conversation's id. It names the folder too: from another one gemini cannot find the session, and opencode works in the old one.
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

func (c *acpClient) run(ctx context.Context, args ...string) {
	if _, ok := acpSession(c.Conversation.ID, c.Dir); !ok {
		c.Conversation, c.resumed = run.Conversation{}, false
	}
	c.confine(c.Access < Run, false)
	stdin, toAgent := io.Pipe()
	fromAgent, toConnection := io.Pipe()
	wait := c.start(ctx, args, stdin, c.output(toConnection))
	connection := acp.NewConnection(c.serve, toAgent, fromAgent)
	connection.SetLogger(slog.New(slog.DiscardHandler))

	var talking sync.WaitGroup
	talking.Go(func() {
		c.end(c.sendPrompt(ctx, connection))
		_ = toAgent.Close()
	})
	wait()
	_, _ = stdin.Close(), toConnection.Close()
	talking.Wait()

	if c.answer = c.readResult(); c.answer != nil && ctx.Err() == nil {
		c.finished, c.fault = true, nil // Handing in the result is the last thing to do, so a later fault does not matter.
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
			c.locked(func() { c.agentError = cmp.Or(c.agentError, m.Error) })
			_, _ = connection.Write(append(line, '\n')) // It is open until the agent has ended.
		}
	})
}

type acpOptions struct {
	SessionID acp.SessionId `json:"sessionId"`
	Options   []acpOption   `json:"configOptions"`
}

type acpOption struct {
	ID       acp.SessionConfigId `json:"id"`
	Category string              `json:"category"`
	// Current is a string, or for a switch true or false.
	Current any                      `json:"currentValue"`
	Choices []struct{ Value string } `json:"options"`
}

func (s acpOptions) find(category string) acpOption {
	for _, option := range s.Options {
		if option.Category == category {
			return option
		}
	}
	return acpOption{}
}

func (c *acpClient) sendPrompt(ctx context.Context, conn *acp.Connection) (reply acp.PromptResponse, err error) {
	session, err := c.open(ctx, conn)
	if err != nil {
		return reply, err
	}
	if c.onSession != nil {
		defer c.onSession(ctx, string(session.SessionID))()
	}
	var prompt string
	c.locked(func() {
		prompt = asText(c.prompt("Finish by calling the " + resultTool + " tool of the MCP server " + resultServer + " with your result."))
		c.setConversation(acpID(string(session.SessionID), c.Dir))
	})
	if err := c.configure(ctx, conn, session); err != nil {
		return reply, err
	}
	c.locked(func() { c.prompted, c.agentError = true, nil }) // An effort that was refused is not why the turn ends.
	return acp.SendRequest[acp.PromptResponse](conn, ctx, acp.AgentMethodSessionPrompt,
		acp.PromptRequest{SessionId: session.SessionID, Prompt: []acp.ContentBlock{acp.TextBlock(prompt)}})
}

func (c *acpClient) open(ctx context.Context, conn *acp.Connection) (session acpOptions, err error) {
	capabilities, err := acp.SendRequest[acp.InitializeResponse](conn, ctx, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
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
	case !capabilities.AgentCapabilities.LoadSession:
		return session, errors.New("it cannot load a conversation")
	}
	session, err = acp.SendRequest[acpOptions](conn, ctx, acp.AgentMethodSessionLoad, acp.LoadSessionRequest{SessionId: acp.SessionId(id), Cwd: c.Dir, McpServers: servers})
	session.SessionID = acp.SessionId(id)
	return session, err
}

// configure chooses the model, and then one of the efforts that this offers.
func (c *acpClient) configure(ctx context.Context, conn *acp.Connection, session acpOptions) (err error) {
	id := session.SessionID
	set := func(option acpOption, value string) (acpOptions, error) {
		return acp.SendRequest[acpOptions](conn, ctx, acp.AgentMethodSessionSetConfigOption,
			acp.SetSessionConfigOptionValueId{SessionId: id, ConfigId: option.ID, Value: acp.SessionConfigValueId(value)})
	}
	if c.Model != "" {
		option := session.find("model")
		if option.ID == "" {
			return errors.New("it offers no choice of model: remove `model` for this agent")
		}
		if session, err = set(option, c.Model); err != nil {
			return err
		}
	}
	option := session.find("thought_level")
	offered := lists.Map(option.Choices, func(choice struct{ Value string }) string { return choice.Value })
	var level string
	switch {
	case c.Effort != "":
		level = c.effortAmong(offered)
	case c.usersEffort != nil && len(offered) > 0 && !strings.HasSuffix(c.Model, fmt.Sprint("/", option.Current)): // A model's name can end in a level.
		if level = c.usersEffort(ctx); !slices.Contains(offered, level) {
			level = "default"
		}
	}
	if level != "" && slices.Contains(offered, level) {
		if _, err := set(option, level); err != nil {
			c.log.print("The effort " + level + " is not set: " + err.Error())
		}
	}
	return nil
}

// end handles the answer to the prompt, or the error that came instead.
func (c *acpClient) end(reply acp.PromptResponse, err error) {
	const authRequired = -32000
	c.mu.Lock()
	defer c.mu.Unlock()
	c.message.flush()
	c.finish()
	_, broken := errors.AsType[*acp.RequestError](err)
	if c.agentError != nil {
		c.log.print(c.agentError.Message + " " + string(c.agentError.Data))
	}
	switch {
	case err == nil:
		if reply.Usage != nil && (c.sumContextSizes || c.usage.Tokens == 0) {
			c.usage.Tokens = max(reply.Usage.TotalTokens, 0)
		}
		if reply.StopReason == acp.StopReasonMaxTokens {
			c.modelFailed(run.Overflow, time.Time{})
		}
		if reply.StopReason == acp.StopReasonRefusal {
			c.fail(run.Blocked, modelRefused)
		}
	case broken && c.agentError == nil:
		c.finished = false // The agent is gone, and its exit says why.
	case broken && c.agentError.Code == authRequired:
		c.modelFailed(run.Login, time.Time{})
	case c.prompted:
		c.modelFailed(classOfError(max(c.agentError.Code, 0), c.agentError.Message+string(c.agentError.Data)), time.Time{})
	case c.began:
		c.fail(run.Blocked, "cannot use the model %q: %v", c.Model, err)
	default:
		c.fail(run.Crash, "could not open a conversation: %v", err)
	}
}
