package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

func runCodex(ctx context.Context, t *turn) {
	mode := codexSandbox(t.Call)
	if t.Sandbox != nil {
		// The strict sandbox holds more than codex's own, which cannot start inside it everywhere.
		t.confine(mode == codexReadOnly, false)
		mode = codexUnconfined
	} else {
		t.confine(t.Access < Run, true)
	}
	config, trust := codexProject(t.Call)
	// Each of these starts codex, which is slow.
	var cause string
	var trying sync.WaitGroup
	if mode != codexUnconfined && t.Access != None {
		trying.Go(func() { cause = codexSandboxFailure(ctx, t.Agent, mode, t.where()) })
	}
	servers := codexServers(ctx, t, trust)
	if trying.Wait(); cause != "" {
		if !t.SandboxOff {
			t.block(ownSandboxFails, cause, codexSandboxFix)
			return
		}
		t.log.print("codex's own sandbox cannot start, so with `sandbox: off` it runs with none.")
		mode = codexUnconfined
	}
	schema := t.writeFile("strict.json", result.StrictSchema(t.Kind))
	args := slices.Concat([]string{"exec", "--json", "--skip-git-repo-check", "--cd", t.Dir, "--output-schema", schema, "--sandbox=" + mode},
		trust, codexRights(t.Call, mode, servers), codexEffort(ctx, t, cmp.Or(t.Model, config.Model)))
	if mode == codexWorkspace {
		opened, tidy := openCodexWorkspace(t.Call, config)
		defer tidy()
		args = append(args, opened...)
	}
	if t.Model != "" {
		args = append(args, "--model="+t.Model)
	}
	if t.Conversation.ID != "" {
		args = append(args, "resume", t.Conversation.ID)
	}
	prompt := t.prompt("Finish by answering with your result alone, as JSON in the given schema.")
	stream := codexStream{turn: t}
	t.onStderr = stream.noteRefusal
	t.start(ctx, append(args, "-"), strings.NewReader(withoutCodexMentions(t.Call, prompt)), events(t, stream.handle))()
	stream.readSessionLog()
}

func codexReopen(id, dir string) []string { return []string{"codex", "resume", "--cd", dir, id} }

type codexEvent struct {
	Type     string `json:"type"`
	ThreadID string `json:"thread_id"`
	Message  string `json:"message"`
	Item     struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Text     string `json:"text"`
		Command  string `json:"command"`
		Tool     string `json:"tool"`
		Query    string `json:"query"`
		Message  string `json:"message"`
		Status   string `json:"status"`
		ExitCode int    `json:"exit_code"`
		Output   string `json:"aggregated_output"`
		Changes  []struct {
			Path string `json:"path"`
		} `json:"changes"`
	} `json:"item"`
	Usage codexUsage `json:"usage"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

// codexUsage is a conversation's running total. Cached tokens are among its input.
type codexUsage struct {
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
}

type codexStream struct {
	*turn
	completed bool
}

func (s *codexStream) handle(e codexEvent) {
	switch item := e.Item; e.Type {
	case "thread.started":
		s.setConversation(e.ThreadID)
	case "item.started":
		if subject := cmp.Or(item.Command, item.Tool); subject != "" {
			s.setBusy(item.ID, true)
			s.log.action("Run", subject)
		}
	case "item.completed":
		s.setBusy(item.ID, false)
		for _, change := range item.Changes {
			if item.Status == "completed" {
				s.log.action("Edit", strings.TrimPrefix(change.Path, s.Dir+"/"))
			} else {
				s.refuse("Edit " + change.Path)
			}
		}
		switch item.Type {
		case "command_execution":
			if item.ExitCode != 0 {
				s.log.action("Exit "+strconv.Itoa(item.ExitCode)+":", text.Tail(strings.TrimSpace(s.log.clean(item.Output)), maxAction))
			} else if item.Status != "completed" {
				s.refuse("Run " + item.Command)
			}
		case "error":
			s.log.print(item.Message)
			s.checkPolicy(item.Message)
		case "agent_message":
			s.answer = []byte(item.Text)
			var said toolInput
			_ = json.Unmarshal(s.answer, &said) // Then it is prose.
			s.log.print(cmp.Or(said.Summary, item.Text))
		case "web_search":
			s.log.action("Search", item.Query)
		}
	case "error":
		// Good turns have errors too. After these, though, codex would try in vain or wait unseen.
		s.log.print(e.Message)
		class := classOfError(0, e.Message)
		if strings.HasPrefix(e.Message, "Reconnecting") &&
			(class == run.Login || strings.Contains(e.Message, "status: 429") || strings.Contains(e.Message, "waiting for network")) {
			s.modelFailed(class, time.Time{})
		}
	case "turn.completed":
		s.finish()
		s.completed = true
		s.count(e.Usage)
	case "turn.failed":
		s.finish()
		s.modelFailed(classOfError(0, e.Error.Message), time.Time{})
	}
}

// noteRefusal reads codex's log, because what its rules reject leaves no event.
func (s *codexStream) noteRefusal(line string) {
	if found := text.Regexp("tools::router: error=.*?(`.*` rejected: [^\"]*?|patch rejected: [^;]*)(\\\\\"|;|$)").FindStringSubmatch(line); found != nil {
		s.refuse(found[1])
	}
}

// checkPolicy stops a codex that its company's requirements have left unable to do the step. It would carry on with less.
func (s *codexStream) checkPolicy(warning string) {
	_, details, _ := strings.Cut(warning, "Details: ")
	switch {
	case !strings.Contains(warning, "disallowed by requirements"):
	case strings.Contains(warning, "required value UnlessTrusted") && s.Access != None:
		s.block(codexNeedsApproval, details, policyFix)
	case strings.Contains(details, "`sandbox_mode`") && s.Access == Write:
		s.block(codexMayNotWrite, details, policyFix)
	}
}

const (
	codexNeedsApproval = "needs a person's approval for each edit and command, by your company's policy"
	codexMayNotWrite   = "may not write, by your company's policy"
)

func (s *codexStream) count(total codexUsage) {
	s.usage.Tokens += increase(&s.Conversation.Tokens, total.Input+total.Output)
}

// codexLogLine is a line of the file in which codex keeps a conversation.
type codexLogLine struct {
	Payload struct {
		Info struct {
			Total codexUsage `json:"total_token_usage"`
		} `json:"info"`
		Limits struct{ Primary, Secondary codexWindow } `json:"rate_limits"`
	} `json:"payload"`
}

type codexWindow struct {
	Used     float64 `json:"used_percent"`
	ResetsAt int64   `json:"resets_at"`
}

// readSessionLog looks up what codex's output does not tell of an unfinished turn: its tokens, and when a usage limit lifts.
func (s *codexStream) readSessionLog() {
	if s.completed || !s.began {
		return
	}
	paths, _ := filepath.Glob(filepath.Join(codexHome(s.Env), "sessions/*/*/*/rollout-*"+s.Conversation.ID+".jsonl"))
	if len(paths) == 0 {
		return
	}
	file, err := os.Open(paths[0])
	if err != nil {
		return
	}
	defer file.Close()
	var last codexLogLine // Each record overwrites only the fields that it has.
	_, _ = io.Copy(jsonLines(func(line []byte) { _ = json.Unmarshal(line, &last) }), file)
	s.count(last.Payload.Info.Total)
	if s.fault == nil || s.fault.Class != run.UsageLimit {
		return
	}
	limits := last.Payload.Limits
	for _, window := range []codexWindow{limits.Primary, limits.Secondary} {
		if reset := time.Unix(window.ResetsAt, 0); window.Used >= 100 && reset.After(s.fault.Until) && reset.After(time.Now()) {
			s.fault.Until = reset
		}
	}
}
