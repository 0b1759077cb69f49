package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/work/proc"
)

// grace is how long an agent may linger once its turn is over. Tests shorten it.
var grace = 3 * time.Second

// Run resumes the call's conversation if it can, and otherwise starts one.
func (b backend) Run(ctx context.Context, c Call) Reply {
	log := newTranscript(c.Log, c.Env)
	if !filepath.IsAbs(b.command[0]) && strings.Contains(b.command[0], "/") && c.Checkout != "" {
		// The checkout's copy may be untracked, and no agent can have edited it.
		b.command = append([]string{filepath.Join(c.Checkout, b.command[0])}, b.command[1:]...)
	}
	if c.Conversation.Agent != b.name || c.Conversation.ID == "" {
		c.Conversation = run.Conversation{}
	}
	t := b.newTurn(c, log)
	reply := t.take(ctx)
	if !t.resumed || reply.Fault == nil || reply.Conversation.ID != "" {
		return reply
	}
	log.say("The earlier conversation cannot go on; starting a new one.")
	c.Conversation = run.Conversation{}
	spent := reply.Usage
	reply = b.newTurn(c, log).take(ctx)
	reply.Usage.Tokens += spent.Tokens
	if spent.USD != nil {
		reply.Usage.USD = new(*spent.USD + *cmp.Or(reply.Usage.USD, new(0.0)))
	}
	return reply
}

// turn is one life of an agent's process, and what a back end learns during it.
type turn struct {
	Call
	backend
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
	// began is set once the agent is in its conversation, and over once it has said its last word.
	began, over bool
	answer      []byte
	fault       *run.Fault
	usage       run.Usage
}

func (b backend) newTurn(c Call, log *transcript) *turn {
	return &turn{Call: c, backend: b, log: log, resumed: c.Conversation.ID != "", running: map[string]bool{}}
}

func (t *turn) take(ctx context.Context) Reply {
	if t.prepare() {
		t.talk(ctx, t)
	}
	_ = os.RemoveAll(t.scratch) // What is left goes with the worktree.

	reply := Reply{Usage: t.usage, Conversation: t.Conversation}
	if !t.resumed && t.usage.Tokens == 0 && t.answer == nil {
		reply.Conversation = run.Conversation{} // No model has answered, so it may lack the brief.
	}
	if ctx.Err() != nil {
		return reply
	}
	if reply.Result = t.conclude(); reply.Result != nil {
		return reply
	}
	reply.Fault = t.fault
	// An agent that crashes before it is in its conversation has most likely lost it.
	if t.fault.Class == run.Overflow || t.fault.Class == run.Crash && !t.began {
		reply.Conversation = run.Conversation{}
	}
	if t.fault.Class == run.Login && t.login != "" {
		t.fault.Message += "; check its key, or run `" + t.login + "`"
	}
	t.fault.Message = t.log.clean(t.fault.Message)
	if tail := t.log.tail(); tail != "" {
		t.fault.Message += "\nIts output ended:\n" + tail
	}
	return reply
}

func (t *turn) prepare() bool {
	var err error
	if t.scratch, err = os.MkdirTemp(t.Tmp, "turn-"); err != nil {
		t.fail(run.Blocked, "cannot be given its files: %v", err)
		return false
	}
	schema, ok := t.file("schema.json", result.Schema(t.Kind))
	t.setenv("CLAUDECODE", "")
	t.setenv("MUSTER_SCHEMA", schema)
	t.setenv("MUSTER_RESULT", t.resultFile())
	t.setenv("PWD", t.Dir)
	return ok
}

// file writes a file for the agent, or leaves a fault.
func (t *turn) file(name string, content []byte) (path string, ok bool) {
	path = filepath.Join(t.scratch, name)
	err := os.WriteFile(path, content, 0o600)
	if err != nil {
		t.fail(run.Blocked, "cannot be given its files: %v", err)
	}
	return path, err == nil
}

// setenv sets a variable for the agent, or with no value removes it.
func (t *turn) setenv(key, value string) {
	t.Env = slices.DeleteFunc(slices.Clone(t.Env), func(pair string) bool { return strings.HasPrefix(pair, key+"=") })
	if value != "" {
		t.Env = append(t.Env, key+"="+value)
	}
}

func (t *turn) resultFile() string { return filepath.Join(t.scratch, "result.json") }

// conclude returns the turn's result, or leaves a fault.
func (t *turn) conclude() *result.Result {
	switch {
	case t.over:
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
	words := t.Brief
	if t.resumed {
		words = cmp.Or(t.FollowUp, t.Brief)
	}
	return strings.TrimRight(words, "\n") + "\n\n" + how + "\n"
}

// start runs the agent's program with more arguments. The function it returns waits for the end.
func (t *turn) start(ctx context.Context, args []string, stdin io.Reader, stdout, stderr *lines) (wait func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var err error
	t.process, err = proc.Start(ctx, proc.Spec{
		Args: slices.Concat(t.command, args), Dir: t.Dir, Env: t.Env,
		Stdin: stdin, Stdout: stdout, Stderr: stderr,
		Timeout: t.Timeout, Idle: t.Idle, Confine: t.Confine, Hold: t.Hold,
	})
	if err != nil {
		t.fail(run.Blocked, "could not be started: %v", err)
		return func() {}
	}
	return func() {
		exit, err := t.process.Wait()
		stdout.flush()
		stderr.flush()
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.exit = exit; err != nil && !t.over {
			t.fail(run.Crash, "could not be run: %v", err)
		}
	}
}

// events feeds handle the JSON objects that the agent prints, one a line.
func events[E any](t *turn, handle func(E)) *lines {
	return jsonLines(func(line []byte) {
		if event, ok := decodeEvent[E](t.log, line); ok {
			t.locked(func() { handle(event) })
		}
	})
}

// decodeEvent sends a line that is no JSON object to the log.
func decodeEvent[E any](log *transcript, line []byte) (event E, ok bool) {
	// A field of an unforeseen type is skipped, and the rest still read.
	_, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &event))
	if broken || line[0] != '{' {
		log.say(string(line[:min(len(line), maxTextLine)]))
		return event, false
	}
	return event, true
}

func (t *turn) locked(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

// begin notes the conversation's id.
func (t *turn) begin(id string) {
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

// working tracks tool calls, during which quiet is not silence.
func (t *turn) working(id string, busy bool) {
	if delete(t.running, id); busy {
		t.running[id] = true
	}
	if t.process != nil {
		t.process.Busy(len(t.running) > 0)
	}
}

// finish notes that the agent has said its last word.
func (t *turn) finish() {
	if t.over = true; t.process != nil {
		t.process.StopAfter(grace)
	}
}

// since returns what a running total has gained, and remembers it as counted.
// A total that fell has started again.
func since[N int64 | float64](counted *N, total N) N {
	if total <= 0 {
		return 0
	}
	gained := total - *counted
	if *counted = total; gained < 0 {
		return total
	}
	return gained
}

// costs counts the conversation's running total of dollars.
func (t *turn) costs(total float64) {
	t.usage.USD = new(since(&t.Conversation.USD, total) + *cmp.Or(t.usage.USD, new(0.0)))
}

// sealWorktree has the confinement, where there is one, hold an agent that may not write
// whatever the user's own settings allow it.
func (t *turn) sealWorktree() {
	if t.Confine == nil || t.Access == Write {
		return
	}
	writable := slices.DeleteFunc(slices.Clone(t.Confine.Writable), func(path string) bool { return path == t.Dir })
	t.Confine = &proc.Confinement{
		ReadOnly: append(slices.Clone(t.Confine.ReadOnly), t.Dir),
		Writable: append(writable, filepath.Dir(t.scratch)),
	}
}
