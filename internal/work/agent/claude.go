package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"muster/internal/core/run"
	"muster/internal/core/text"
)

func runClaude(ctx context.Context, t *turn) {
	users, config := readClaudeSettings(t.Env, t.Dir), readClaudeConfig(t.Env)
	t.confine(t.Access < Run, users.Sandbox.Enabled)
	version, _ := t.query(ctx, "--version")
	// Only a claude that edits has anything to ask. Any other gets plain text and the end of its input.
	answered := t.editsFreely() && isAtLeast(version, t.oldest)
	own := claudeProjectArgs(t, config, claudeEnv(t.Call, users, version)) // First, since it adds deny rules.
	args := append(claudeArgs(t.Call, claudeServers(config, t.Dir)), own...)
	talkToClaude(ctx, t, users, args, answered)
	if !t.began && strings.Contains(t.exit.Tail, "enterprise MCP config") {
		t.log.print("Your company manages claude's MCP servers; starting it with those alone.")
		args = slices.DeleteFunc(args, func(arg string) bool { return text.HasAnyPrefix(arg, claudeServersFlag, claudeNoServersFlag) })
		talkToClaude(ctx, t, users, args, answered)
	}
}

func talkToClaude(ctx context.Context, t *turn, users claudeSettings, args []string, answered bool) {
	prompt := asText(t.prompt("Finish by calling the StructuredOutput tool with your result."))
	stream := claudeStream{turn: t, users: users}
	input := io.Reader(strings.NewReader(prompt))
	if answered {
		args = append(args, "--input-format=stream-json", "--permission-prompt-tool=stdio")
		var end func()
		input, end = stream.openInput(prompt)
		defer end()
		ctx, end = stream.interruptible(ctx)
		defer end()
	}
	t.start(ctx, args, input, events(t, stream.handle))()
}

// interruptGrace is how long claude has to say what an interrupted call has cost.
const interruptGrace = 2 * time.Second

// interruptible returns a context for claude's process that outlasts ctx a little, while claude is asked to stop.
// It then ends with a result, which alone has the dollars.
func (s *claudeStream) interruptible(ctx context.Context) (context.Context, func()) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		defer stop()
		if s.locked(func() { s.interrupted = s.usage.Tokens > 0 && !s.finished }); !s.interrupted {
			return
		}
		go func() {
			_, _ = io.WriteString(s.input, `{"type":"control_request","request_id":"stop","request":{"subtype":"interrupt"}}`+"\n")
		}()
		select {
		case <-lasting.Done():
		case <-time.After(interruptGrace):
			s.locked(func() {
				if !s.finished {
					s.log.print("claude did not stop in time to say what this call cost.")
				}
			})
		}
	})
	return lasting, func() { forget(); stop() }
}

func claudeReopen(id, _ string) []string { return []string{"claude", "--resume", id} }

type claudeEvent struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	SessionID string `json:"session_id"`
	KeySource string `json:"apiKeySource"`
	Message   struct {
		ID      string        `json:"id"`
		Content []claudeBlock `json:"content"`
		Usage   claudeUsage   `json:"usage"`
	} `json:"message"`

	RequestID string        `json:"request_id"`
	Request   claudeRequest `json:"request"`
	Denials   []struct {
		CallID string    `json:"tool_use_id"`
		Tool   string    `json:"tool_name"`
		Input  toolInput `json:"tool_input"`
	} `json:"permission_denials"`
	Returned []struct {
		ID         string                    `json:"id"`
		Permission struct{ Decision string } `json:"permission_decision"`
	} `json:"tool_result_meta"`

	Error       string `json:"error"`
	Attempt     int    `json:"attempt"`
	RetryMillis int64  `json:"retry_delay_ms"`
	RateLimit   struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`

	IsError        bool            `json:"is_error"`
	TerminalReason string          `json:"terminal_reason"`
	StopReason     string          `json:"stop_reason"`
	APIError       string          `json:"api_error"`
	APIStatus      int             `json:"api_error_status"`
	Errors         []string        `json:"errors"`
	TotalUSD       float64         `json:"total_cost_usd"`
	Usage          claudeUsage     `json:"usage"`
	Output         json.RawMessage `json:"structured_output"`
}

type claudeBlock struct {
	Type      string    `json:"type"`
	Text      string    `json:"text"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Input     toolInput `json:"input"`
	ToolUseID string    `json:"tool_use_id"`
	IsError   bool      `json:"is_error"`
	// Output is left empty where a tool returns more than text.
	Output string `json:"content"`
}

type claudeUsage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (u claudeUsage) tokens() int64 { return max(u.Input+u.CacheRead+u.CacheWrite+u.Output, 0) }

type claudeStream struct {
	*turn
	users claudeSettings
	// input is nil unless claude's requests are answered. heard is set by its first event.
	input *io.PipeWriter
	heard bool
	// interrupted is set once claude has been asked to stop, which it reports as an error.
	interrupted bool
	// calls are the tool calls that have not returned, and denied the ids of those that were refused.
	calls  []claudeBlock
	denied []string
	// message is the latest one's id: each of its blocks repeats its usage.
	message string
	// apiError names the latest message's error, and reset is when a limit lifts.
	apiError string
	reset    time.Time
	// reported counts the tokens in results.
	reported int64
}

func (s *claudeStream) handle(e claudeEvent) {
	switch s.heard = true; e.Type {
	case "system":
		s.system(e)
	case "assistant":
		if s.apiError = e.Error; e.Message.ID != s.message {
			s.message = e.Message.ID
			s.usage.Tokens += e.Message.Usage.tokens() // All that is known of a call that is cut short.
		}
		s.blocks(e.Message.Content)
	case "user":
		s.returned(e)
	case "control_request":
		s.decide(e.RequestID, e.Request)
	case "rate_limit_event":
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			s.reset = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "result":
		s.result(e)
	}
}

// returned notes the end of tool calls. The result lists refusals too, but a turn that is cut short has none.
func (s *claudeStream) returned(e claudeEvent) {
	for _, meta := range e.Returned {
		if at := slices.IndexFunc(s.calls, func(call claudeBlock) bool { return call.ID == meta.ID }); at >= 0 && meta.Permission.Decision == "reject" {
			s.refuseCall(meta.ID, s.calls[at].Name, s.calls[at].Input)
		}
	}
	for _, block := range e.Message.Content {
		s.calls = slices.DeleteFunc(s.calls, func(call claudeBlock) bool { return call.ID == block.ToolUseID })
		if s.setBusy(block.ToolUseID, false); block.IsError && s.users.Sandbox.Enabled {
			s.checkSandbox(block.Output)
		}
	}
}

// checkSandbox stops claude if a command's whole output is that its sandbox did not start.
func (s *claudeStream) checkSandbox(output string) {
	_, output, _ = strings.Cut(strings.TrimSpace(output), "\n") // The first line is the exit code.
	if cause := sandboxFailure(output); cause != "" && cause == output {
		s.block(ownSandboxFails, cause, claudeSandboxFix)
	}
}

func (s *claudeStream) system(e claudeEvent) {
	switch e.Subtype {
	case "init":
		s.setConversation(e.SessionID)
		s.usage.Notional = e.KeySource == "none" && !s.users.usesGateway()
	case "api_retry":
		s.log.action("Retrying a request:", e.Error)
		delay := time.Duration(e.RetryMillis) * time.Millisecond
		switch {
		case claudeErrors[e.Error] == run.Login && e.Attempt > 1: // The first retry may bring a renewed token.
			s.modelFailed(run.Login, time.Time{})
		case e.Error == "rate_limit" && delay > longWait:
			s.modelFailed(run.UsageLimit, cmp.Or(s.reset, time.Now().Add(delay)))
		}
	}
}

func (s *claudeStream) blocks(content []claudeBlock) {
	for _, block := range content {
		switch block.Type {
		case "text":
			s.log.print(block.Text)
		case "tool_use":
			s.calls = append(s.calls, block)
			s.setBusy(block.ID, true)
			s.log.action(block.Name, strings.TrimPrefix(block.Input.subject(), s.Dir+"/"))
		}
	}
}

func (s *claudeStream) result(e claudeEvent) {
	if s.finish(); s.input != nil {
		_ = s.input.Close()
	}
	for _, denial := range e.Denials {
		s.refuseCall(denial.CallID, denial.Tool, denial.Input)
	}
	s.addCost(e.TotalUSD)
	if s.reported += e.Usage.tokens(); s.reported > 0 {
		s.usage.Tokens = s.reported
	}
	if s.interrupted {
		return
	}
	s.log.print(strings.Join(e.Errors, "\n"))
	if len(e.Output) > 0 && string(e.Output) != "null" {
		s.answer = e.Output
	}
	switch {
	case s.answer != nil, !e.IsError && s.apiError == "":
	case e.Subtype == "error_max_budget_usd":
		s.fail(run.ShareSpent, "stopped at the end of its share of the run's budget")
	case e.Subtype == "error_max_structured_output_retries":
		s.fail(run.Invalid, "could not make its result fit the schema")
	case e.TerminalReason == "prompt_too_long":
		s.modelFailed(run.Overflow, s.reset)
	case e.StopReason == "refusal":
		s.fail(run.Blocked, modelRefused)
	case e.APIError == "connection_failed":
		s.modelFailed(run.Offline, s.reset)
	default:
		s.modelFailed(cmp.Or(claudeErrors[s.apiError], classOfStatus(e.APIStatus)), s.reset)
	}
}

var claudeErrors = map[string]run.FaultClass{
	"authentication_failed":  run.Login,
	"cloud_credential_error": run.Login,
	"oauth_org_not_allowed":  run.Blocked,
	"account_on_hold":        run.Blocked,
	"rate_limit":             run.UsageLimit,
	"billing_error":          run.Blocked,
	"overloaded":             run.Overload,
	"server_error":           run.Overload,
}
