package agent

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

// exitGrace is how long an agent may take to exit once its turn is over. Tests shorten it.
var exitGrace = 3 * time.Second

// Run resumes the call's conversation if it can, and otherwise starts one.
func (a Agent) Run(ctx context.Context, c Call) Reply {
	log := newTranscript(c.Log, c.Env)
	if isRelative(a.command[0]) && c.Checkout != "" {
		// The checkout's copy may be untracked, and no agent can have edited it.
		program := filepath.Join(c.Checkout, a.command[0])
		if c.Original != "" && !paths.Exists(program) {
			program = filepath.Join(c.Original, a.command[0])
		}
		a.command = append([]string{program}, a.command[1:]...)
	}
	if c.Conversation.Agent != a.name || c.Conversation.ID == "" {
		c.Conversation = run.Conversation{}
	}
	t := a.newTurn(c, log)
	reply := t.run(ctx)
	if !t.resumed || reply.Fault == nil || reply.Conversation.ID != "" {
		return reply
	}
	log.print("The earlier conversation cannot go on; starting a new one.")
	c.Conversation = run.Conversation{}
	spent := reply.Usage
	reply = a.newTurn(c, log).run(ctx)
	reply.Usage.Tokens += spent.Tokens
	if spent.USD != nil {
		reply.Usage.USD = new(*spent.USD + *cmp.Or(reply.Usage.USD, new(0.0)))
	}
	return reply
}

// turn is one start of an agent's process, from the prompt to its exit, and what is learnt during it.
type turn struct {
	Call
	Agent
	log *transcript
	// scratch is a new folder for each turn, so that no earlier result is ever read.
	scratch string

	// mu is held while an event is handled.
	mu      sync.Mutex
	process *proc.Process
	exit    proc.Exit
	// running holds the ids of tool calls in progress.
	running map[string]bool

	// resumed is set when the turn goes on with an earlier conversation.
	resumed bool
	// began is set once the agent is in its conversation, and finished once it has sent its last event.
	began, finished bool
	answer          []byte
	fault           *run.Fault
	usage           run.Usage
	refused         []string
	hindrance       string
	// onStderr, if set, sees each line of the agent's standard error.
	onStderr func(line string)
}

func (a Agent) newTurn(c Call, log *transcript) *turn {
	return &turn{Call: c, Agent: a, log: log, resumed: c.Conversation.ID != "", running: map[string]bool{}}
}

func (t *turn) run(ctx context.Context) Reply {
	var err error
	if t.scratch, err = os.MkdirTemp(t.Tmp, "turn-"); err != nil {
		t.fail(run.Blocked, "cannot be given its files: %v", err)
	} else {
		t.setenv("CLAUDECODE", "")
		t.setenv("MUSTER_SCHEMA", t.writeFile("schema.json", result.Schema(t.Kind)))
		t.setenv("MUSTER_RESULT", t.resultFile())
		t.setenv("PWD", t.Dir)
		ways := t.enterSandbox()
		t.runTurn(ctx, t)
		_ = ways.Close()
	}
	_ = os.RemoveAll(t.scratch) // What is left goes with the worktree.

	reply := Reply{Usage: t.usage, Conversation: t.Conversation, Refused: t.refused, Hindrance: t.hindrance}
	if !t.resumed && t.usage.Tokens == 0 && t.answer == nil {
		reply.Conversation = run.Conversation{} // No model has answered, so it may lack the brief.
	}
	if ctx.Err() != nil {
		return reply
	}
	if reply.Result = t.parseResult(); reply.Result != nil {
		return reply
	}
	t.blameVersion(ctx)
	reply.Fault = t.fault
	// An agent that crashes before it is in its conversation has most likely lost it.
	if t.fault.Class == run.Overflow || t.fault.Class == run.Crash && !t.began {
		reply.Conversation = run.Conversation{}
	}
	if t.fault.Class == run.Login && t.login != "" {
		t.fault.Message += "; check its key, or run `" + t.login + "`"
	}
	if t.Sandbox != nil && (t.fault.Class == run.Crash || t.fault.Class == run.Offline) {
		t.fault.Message += "; if it needs a file, a variable or a host that the strict sandbox withholds, list that under sandbox_allow"
	}
	t.fault.Message = t.log.clean(t.fault.Message)
	if tail := t.log.tail(); tail != "" {
		t.fault.Message += "\nIts output ended:\n" + tail
	}
	return reply
}

// writeFile writes a file for the agent in the turn's scratch folder, or sets a fault, which keeps the agent from starting.
func (t *turn) writeFile(name string, content []byte) (path string) {
	path = filepath.Join(t.scratch, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.fail(run.Blocked, "cannot be given its files: %v", err)
	}
	return path
}

// setenv sets a variable for the agent, or with no value removes it.
func (t *turn) setenv(key, value string) { t.Env = proc.Setenv(t.Env, key, value) }

const resultName = "result.json"

func (t *turn) resultFile() string { return filepath.Join(t.scratch, resultName) }

// parseResult returns the turn's result, or sets a fault.
func (t *turn) parseResult() *result.Result {
	switch {
	case t.finished:
	case t.exit.TimedOut:
		t.fail(run.TimedOut, "did not finish within %s (timeouts.step)", t.Timeout)
	case t.exit.Silent:
		t.fail(run.TimedOut, "was silent for %s (timeouts.idle)", t.Idle)
	default:
		t.fail(run.Crash, "exited with status %d before it finished", t.exit.Code)
	}
	if t.answer == nil {
		t.fail(run.Invalid, "finished without a result")
	}
	if t.fault != nil {
		return nil
	}
	r, err := result.Parse(t.Kind, t.answer)
	if err != nil {
		t.fail(run.Invalid, "returned an invalid result: %v", err)
		return nil
	}
	return &r
}

// prompt is what the agent is told, ending with how to hand back its result.
func (t *turn) prompt(how string) string {
	message := t.Brief
	if t.resumed {
		message = cmp.Or(t.FollowUp, t.Brief)
	}
	return strings.TrimRight(message, "\n") + "\n\n" + how + "\n"
}

// asText keeps a CLI from taking the start of a prompt for a command of its own.
func asText(prompt string) string {
	if text.HasAnyPrefix(strings.TrimSpace(prompt), "/", "!", "$") {
		return "Your brief:\n\n" + prompt
	}
	return prompt
}

// start runs the agent's program with more arguments, unless the turn has a fault already. The function it returns waits for the end.
func (t *turn) start(ctx context.Context, args []string, stdin io.Reader, stdout *lines) (wait func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.fault != nil {
		return func() {}
	}
	stderr := &lines{limit: maxTextLine, each: func(line []byte) {
		if t.log.print(string(line)); t.onStderr != nil {
			t.locked(func() { t.onStderr(string(line)) })
		}
	}}
	process, err := proc.Start(ctx, proc.Spec{
		Args: slices.Concat(t.command, args), Dir: t.Dir, Env: t.Env,
		Stdin: stdin, Stdout: stdout, Stderr: stderr,
		Timeout: t.Timeout, Idle: t.Idle, Confine: t.Confine, Hold: t.Hold,
	})
	if err != nil {
		t.fail(run.Blocked, "could not be started: %v", err)
		return func() {}
	}
	t.process = process
	return func() {
		exit, err := t.process.Wait()
		stdout.flush()
		stderr.flush()
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.exit = exit; err != nil && !t.finished {
			t.fail(run.Crash, "could not be run: %v", err)
		}
	}
}

func (t *turn) locked(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

// setConversation notes the conversation's id, the first time that the agent gives one.
func (t *turn) setConversation(id string) {
	if t.began || id == "" {
		return
	}
	if t.began = true; id != t.Conversation.ID {
		t.Conversation = run.Conversation{Agent: t.name, ID: id}
	}
	if t.Began != nil {
		t.Began(t.Conversation)
	}
}

// setBusy notes that a tool call begins or ends. While one runs, the idle timeout does not count.
func (t *turn) setBusy(id string, busy bool) {
	if delete(t.running, id); busy {
		t.running[id] = true
	}
	if t.process != nil {
		t.process.Busy(len(t.running) > 0)
	}
}

// finish notes that the agent has sent its last event, and stops it unless it soon exits.
func (t *turn) finish() {
	if t.finished = true; t.process != nil {
		t.process.StopAfter(exitGrace)
	}
}

// increase returns what a running total has gained since it was last counted, and updates counted.
// A total that fell has started again from zero.
func increase[N int64 | float64](counted *N, total N) N {
	if total <= 0 {
		return 0
	}
	gained := total - *counted
	if *counted = total; gained < 0 {
		return total
	}
	return gained
}

// addCost adds to the turn's cost what the conversation's running total of dollars has gained.
func (t *turn) addCost(total float64) {
	t.usage.USD = new(increase(&t.Conversation.USD, total) + *cmp.Or(t.usage.USD, new(0.0)))
}
