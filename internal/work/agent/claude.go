package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"muster/internal/core/run"
)

func runClaude(ctx context.Context, t *turn) {
	t.makeReadOnly()
	prompt := t.prompt("Finish by calling the StructuredOutput tool with your result.")
	stream := claudeStream{turn: t}
	own := claudeProjectArgs(t) // First, since it adds deny rules.
	t.start(ctx, append(claudeArgs(t.Call), own...), strings.NewReader(prompt), events(t, stream.handle))()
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

	Error       string `json:"error"`
	Attempt     int    `json:"attempt"`
	RetryMillis int64  `json:"retry_delay_ms"`
	RateLimit   struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`

	IsError        bool            `json:"is_error"`
	TerminalReason string          `json:"terminal_reason"`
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
}

// toolInput holds the arguments that say most about a tool call.
type toolInput struct {
	Command string `json:"command"`
	Path    string `json:"file_path"`
	Pattern string `json:"pattern"`
	URL     string `json:"url"`
	Query   string `json:"query"`
	Skill   string `json:"skill"`
	Summary string `json:"summary"`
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
	// message is the latest one's id: each of its blocks repeats its usage.
	message string
	// apiError names the latest message's error, and reset is when a limit lifts.
	apiError string
	reset    time.Time
	// reported counts the tokens in results.
	reported int64
}

func (s *claudeStream) handle(e claudeEvent) {
	switch e.Type {
	case "system":
		s.system(e)
	case "assistant":
		if s.apiError = e.Error; e.Message.ID != s.message {
			s.message = e.Message.ID
			s.usage.Tokens += e.Message.Usage.tokens() // All that is known of a call that is cut short.
		}
		s.blocks(e.Message.Content)
	case "user":
		for _, block := range e.Message.Content {
			s.setBusy(block.ToolUseID, false)
		}
	case "rate_limit_event":
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			s.reset = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "result":
		s.result(e)
	}
}

func (s *claudeStream) system(e claudeEvent) {
	switch e.Subtype {
	case "init":
		s.setConversation(e.SessionID)
		s.usage.Notional = e.KeySource == "none" && !claudeUsesGateway(s.Env)
	case "api_retry":
		s.log.action("Retrying a request:", e.Error)
		delay := time.Duration(e.RetryMillis) * time.Millisecond
		switch {
		case e.Error == "authentication_failed" && e.Attempt > 1: // The first retry may bring a renewed token.
			s.modelFailed(run.Login, time.Time{})
		case e.Error == "rate_limit" && delay > longWait:
			s.modelFailed(run.UsageLimit, cmp.Or(s.reset, time.Now().Add(delay)))
		}
	}
}

func (s *claudeStream) blocks(content []claudeBlock) {
	for _, block := range content {
		switch in := block.Input; block.Type {
		case "text":
			s.log.print(block.Text)
		case "tool_use":
			s.setBusy(block.ID, true)
			path := strings.TrimPrefix(in.Path, s.Dir+"/")
			s.log.action(block.Name, cmp.Or(in.Command, path, in.Pattern, in.URL, in.Query, in.Skill, in.Summary))
		}
	}
}

func (s *claudeStream) result(e claudeEvent) {
	s.finish()
	s.addCost(e.TotalUSD)
	if s.reported += e.Usage.tokens(); s.reported > 0 {
		s.usage.Tokens = s.reported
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
	case e.APIError == "connection_failed":
		s.modelFailed(run.Offline, s.reset)
	default:
		s.modelFailed(cmp.Or(claudeErrors[s.apiError], classOfStatus(e.APIStatus)), s.reset)
	}
}

var claudeErrors = map[string]run.FaultClass{
	"authentication_failed": run.Login,
	"rate_limit":            run.UsageLimit,
	"billing_error":         run.Blocked,
	"overloaded":            run.Overload,
	"server_error":          run.Overload,
}
