package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
)

const (
	good     = `echo '{"summary":"Done."}' >"$MUSTER_RESULT"`
	hostPath = "PATH=/usr/bin:/bin"
)

func newCall(t testing.TB) Call {
	return Call{Kind: result.Build, Access: Write, Brief: "The brief.", Dir: t.TempDir(), Tmp: t.TempDir(), Env: []string{hostPath, "HOME=" + t.TempDir()}}
}

func runOwn(ctx context.Context, t testing.TB, own settings.Agent, c Call) Reply {
	t.Helper()
	a, err := Find("mine", map[string]settings.Agent{"mine": own}, c.Env)
	if err != nil {
		t.Fatal(err)
	}
	return a.Run(ctx, c)
}

func runScript(t testing.TB, script string, c Call) Reply {
	t.Helper()
	return runOwn(t.Context(), t, settings.Agent{Command: []string{"sh", "-c", script}}, c)
}

func TestCommandGetsBriefSchemaAndEnvironment(t *testing.T) {
	c := newCall(t)
	c.Brief, c.Model = strings.Repeat("long ", 1<<20), "big"
	c.Env = append(c.Env, "CLAUDECODE=1", "MUSTER_RESULT=/outer")
	wantSummary(t, runScript(t, `set -e; cat >brief; cp "$MUSTER_SCHEMA" schema; test -z "$CLAUDECODE" -a "$MUSTER_MODEL" = big; `+good, c), "Done.")
	brief, _ := os.ReadFile(c.Dir + "/brief")
	if how, ok := strings.CutPrefix(string(brief), c.Brief); !ok || !strings.Contains(how, "MUSTER_RESULT") || len(how) > 150 {
		t.Errorf("the brief ends %q", brief[max(len(brief)-200, 0):])
	}
	if schema, _ := os.ReadFile(c.Dir + "/schema"); string(schema) != string(result.Schema(c.Kind)) {
		t.Errorf("the schema is %s", schema)
	}
}

func TestCommandFaults(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		class  run.FaultClass
		words  string
		usd    float64
	}{
		"a crash":                 {"echo rate limit 429; sleep 0.1; echo out of ink >&2; exit 3", run.Crash, "status 3 before it finished\nIts output ended:\nrate limit 429\nout of ink", 0},
		"a crash after a result":  {`echo '{"summary":"x","cost_usd":2}' >"$MUSTER_RESULT"; exit 1`, run.Crash, "status 1", 2},
		"no result":               {"true", run.Invalid, "without a result", 0},
		"half a result":           {`echo '{"summary": ' >"$MUSTER_RESULT"`, run.Invalid, "not valid JSON", 0},
		"a cost and nothing else": {`echo '{"summary":7,"cost_usd":1.5}' >"$MUSTER_RESULT"`, run.Invalid, "summary", 1.5},
		"a negative cost":         {`echo '{"cost_usd":-4}' >"$MUSTER_RESULT"`, run.Invalid, "", 0},
		"an endless result":       {`ln -s /dev/zero "$MUSTER_RESULT"`, run.Invalid, "over the limit", 0},
		"a named pipe":            {`mkfifo "$MUSTER_RESULT"`, run.Invalid, "", 0},
		"a folder":                {`mkdir "$MUSTER_RESULT"`, run.Invalid, "without a result", 0},
		"a key and an escape":     {`printf '\033]0;x\007key %s\n' "$MY_API_KEY"; exit 1`, run.Crash, "ended:\nkey ", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var log strings.Builder
			call := newCall(t)
			call.Env, call.Log = append(call.Env, "MY_API_KEY=sk-0123456789abcdef"), &log
			reply := runScript(t, c.script, call)
			wantFault(t, reply, c.class, c.words)
			if shown := log.String() + reply.Fault.Message; strings.Contains(shown, "0123456789") || strings.Contains(shown, "\033") {
				t.Errorf("it shows %q", shown)
			}
			if usd := reply.Usage.USD; (usd != nil) != (c.usd > 0) || usd != nil && *usd != c.usd {
				t.Errorf("usage %+v, want $%g", reply.Usage, c.usd)
			}
		})
	}
}

func TestCommandResultAsEditorsSaveIt(t *testing.T) {
	const plain = "{\r\n\"summary\": \"Done.\",\r\n\"cost_usd\": 1}\r\n\r\n"
	for _, saved := range []string{plain, "\ufeff" + plain, "\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00"} {
		c := newCall(t)
		writeFile(t, c.Dir+"/saved", saved)
		reply := runScript(t, `cp saved "$MUSTER_RESULT"`, c)
		if wantSummary(t, reply, "Done."); reply.Usage.USD == nil {
			t.Errorf("no cost in %q", saved)
		}
	}
}

func TestCommandNeverReadsAnEarlierResult(t *testing.T) {
	c := newCall(t)
	wantSummary(t, runScript(t, good+`; echo "$MUSTER_RESULT" >old`, c), "Done.")
	wantFault(t, runScript(t, `MUSTER_RESULT=$(cat old); mkdir -p "$(dirname "$MUSTER_RESULT")"; `+good, c), run.Invalid, "without a result")
}

func TestCommandTimeouts(t *testing.T) {
	t.Parallel()
	c := newCall(t)
	wantSummary(t, runScript(t, good+"; sleep 600", c), "Done.")
	c.Idle = 200 * time.Millisecond
	wantFault(t, runScript(t, "sleep 600", c), run.TimedOut, "timeouts.idle")
	c.Idle, c.Timeout = 0, 200*time.Millisecond
	wantFault(t, runScript(t, "while sleep 0.05; do echo still here; done", c), run.TimedOut, "timeouts.step")
}

// cancelling ends a call at its first line of output.
type cancelling context.CancelFunc

func (c cancelling) Write(p []byte) (int, error) { c(); return len(p), nil }

func TestCommandCancelledStillCountsItsCost(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := newCall(t)
	c.Log = cancelling(cancel)
	reply := runOwn(ctx, t, settings.Agent{Command: []string{"sh", "-c", `echo '{"cost_usd":3}' >"$MUSTER_RESULT"; echo now; sleep 600`}}, c)
	if reply.Result != nil || reply.Fault != nil || reply.Usage.USD == nil {
		t.Errorf("got %+v", reply)
	}
}

func TestCommandThatCannotStartIsBlocked(t *testing.T) {
	for _, own := range []settings.Agent{{Command: []string{"./missing"}}, {ACP: []string{"./missing"}}} {
		wantFault(t, runOwn(t.Context(), t, own, newCall(t)), run.Blocked, "./missing")
	}
}

func TestAnAgentThatLacksItsFilesIsNotStarted(t *testing.T) {
	c := newCall(t)
	a := Agent{name: "mine", command: []string{"touch", "started"}, runTurn: func(ctx context.Context, t *turn) {
		t.writeFile("no/such/folder", nil)
		runCommand(ctx, t)
	}}
	wantFault(t, a.Run(t.Context(), c), run.Blocked, "cannot be given its files")
	if _, err := os.Stat(c.Dir + "/started"); err == nil {
		t.Error("it was started")
	}
}

func TestRelativeCommandIsTheCheckouts(t *testing.T) {
	c := newCall(t)
	c.Checkout = t.TempDir()
	writeFile(t, c.Checkout+"/bin/agent", "#!/bin/sh\n"+good)
	writeFile(t, c.Dir+"/bin/agent", "#!/bin/sh\nexit 1")
	wantSummary(t, runOwn(t.Context(), t, settings.Agent{Command: []string{"bin/agent"}}, c), "Done.")
}

func TestFloodIsNeitherKeptNorLogged(t *testing.T) {
	c := newCall(t)
	var log counter
	c.Log = &log
	before := liveHeap()
	out := newTranscript(c.Log, nil).writer()
	for range 3 * maxTranscript / 4000 {
		fmt.Fprintf(out, "%4000s\n", "x")
	}
	if grown := liveHeap() - before; grown > 1<<20 || log > maxTranscript+100 {
		t.Errorf("the heap grew by %d bytes, and the log by %d", grown, log)
	}
	runtime.KeepAlive(out)
	wantSummary(t, runScript(t, "head -c 60000000 /dev/zero | tr '\\0' x; "+good, c), "Done.")
}

type counter int

func (c *counter) Write(p []byte) (int, error) { *c += counter(len(p)); return len(p), nil }

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestFind(t *testing.T) {
	bin := t.TempDir()
	env := []string{"PATH=.:" + bin}
	own := map[string]settings.Agent{"mine": {Command: []string{"/no/such"}}}
	for name, words := range map[string]string{"cluade": "use claude", "zzzzzz": "codex, gemini, mine", "codex": "npm install", "mine": "/no/such"} {
		_, err := Find(name, own, env)
		if coded, ok := errors.AsType[*fail.Error](err); !ok || coded.Code != fail.MissingTool || !strings.Contains(coded.Message, words) {
			t.Errorf("%s: got %v, want %q", name, err, words)
		}
		if h := Probe(t.Context(), name, own, env); !strings.Contains(h.Problem+h.Fix, words) {
			t.Errorf("%s: probed %+v", name, h)
		}
	}
	if _, err := Default(env); err == nil {
		t.Error("an agent was found on an empty PATH")
	}
	for _, name := range slices.Backward([]string{"claude", "codex", "gemini", "opencode"}) {
		writeFile(t, filepath.Join(bin, name), "#!/bin/sh\necho broken >&2; exit 1")
		if got, _ := Default(env); got != name {
			t.Errorf("the default is %q, want %s", got, name)
		}
	}
	if h := Probe(t.Context(), "claude", nil, env); !strings.Contains(h.Problem, "broken") {
		t.Errorf("probed %+v", h)
	}
}

func TestReopen(t *testing.T) {
	for c, want := range map[run.Conversation]string{
		{Agent: "claude", ID: "1"}:                  "claude --resume 1",
		{Agent: "codex", ID: "1"}:                   "codex resume --cd /new 1",
		{Agent: "gemini", ID: acpID("1", "/new")}:   "gemini --resume 1",
		{Agent: "opencode", ID: acpID("1", "/old")}: "",
		{Agent: "mine", ID: "1"}:                    "",
		{Agent: "claude"}:                           "",
	} {
		if got := strings.Join(Reopen(c, "/new"), " "); got != want {
			t.Errorf("%+v: got %q, want %q", c, got, want)
		}
	}
}
