package story

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// patience is long, so that a loaded machine fails no story. Only a broken one waits it out.
const patience = 2 * time.Minute

type command = func(ts *testscript.TestScript, negated bool, args []string)

func commands() map[string]command {
	return map[string]command{
		"on":     needs(2, "on WHO [SHELL] [JSON]: the agent's next reply; JSON begins with {", on),
		"calls":  needs(2, "calls WHO N: the agent was called so often", calls),
		"config": needs(1, "config LINE...: sets keys of muster.yaml, and commits it", configure),
		"sh":     shell,
		"sql":    needs(1, "sql STATEMENT: runs it on the store", onStore),
		"exits":  needs(2, "exits CODE ARG...: muster exits with that code", exits),
		"is":     needs(2, "is PATH VALUE: the JSON on stdout has that value, at a path such as asks.0.kind or asks.length", is),
		"keep":   needs(2, "keep NAME PATH: sets a variable from the JSON on stdout", keep),
		"await":  needs(1, "await SHELL: waits until the command succeeds", await),
		"start":  needs(2, "start NAME ARG...: starts muster in the background", start),
		"signal": needs(2, "signal NAME INT|KILL", signal),
		"ends":   needs(2, "ends NAME CODE: waits for it, and takes its output; -1 is death by a signal", ends),
	}
}

func needs(least int, usage string, do func(ts *testscript.TestScript, args []string)) command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("usage: %s", usage)
		}
		do(ts, args)
	}
}

// presets stand for the flags that most stories pin, so that they do not hang on triage.
var presets = map[string]string{
	"+fix":      "--type bug_fix --level simple --risk medium --entry bug-fix --autonomy auto",
	"+project":  "--type feature --level complex --risk medium --entry new-project --autonomy auto",
	"+research": "--type research --level moderate --risk low --entry question --autonomy auto",
}

func expand(args []string) (expanded []string) {
	for _, arg := range args {
		if preset, ok := presets[arg]; ok {
			expanded = append(expanded, strings.Fields(preset)...)
		} else {
			expanded = append(expanded, arg)
		}
	}
	return expanded
}

func count(ts *testscript.TestScript, folder, who string) (most int) {
	entries, _ := os.ReadDir(filepath.Join(ts.Getenv("WORK"), "agent", folder))
	for _, entry := range entries {
		if parts := strings.Split(entry.Name(), "."); parts[0] == who && len(parts) > 1 {
			n, _ := strconv.Atoi(parts[1])
			most = max(most, n)
		}
	}
	return most
}

func on(ts *testscript.TestScript, args []string) {
	who := args[0]
	next := max(count(ts, "replies", who), count(ts, "calls", who)) + 1
	for _, part := range args[1:] {
		extension := "sh"
		if strings.HasPrefix(part, "{") {
			extension = "json"
		}
		ts.Check(write(filepath.Join(ts.Getenv("WORK"), "agent", "replies", fmt.Sprintf("%s.%d.%s", who, next, extension)), part))
	}
}

func calls(ts *testscript.TestScript, args []string) {
	if got := strconv.Itoa(count(ts, "calls", args[0])); got != args[1] {
		ts.Fatalf("%s calls of %s, not %s; all were:\n%s", got, args[0], args[1], ts.ReadFile(filepath.Join(ts.Getenv("CALLS"), "order")))
	}
}

func configure(ts *testscript.TestScript, args []string) {
	lines := strings.Split(strings.TrimSpace(ts.ReadFile("muster.yaml")), "\n")
	for _, line := range args {
		key, _, _ := strings.Cut(line, ":")
		lines = append(slices.DeleteFunc(lines, func(old string) bool { return strings.HasPrefix(old, key+":") }), line)
	}
	ts.Check(write(ts.MkAbs("muster.yaml"), strings.Join(lines, "\n")+"\n"))
	ts.Check(ts.Exec("git", "commit", "-qm", "Configure muster", "muster.yaml"))
}

func shell(ts *testscript.TestScript, negated bool, args []string) {
	if err := ts.Exec("sh", "-ec", strings.Join(args, " ")); (err != nil) != negated {
		ts.Fatalf("the command ended with: %v", err)
	}
}

func onStore(ts *testscript.TestScript, args []string) {
	db, err := sql.Open("sqlite", filepath.Join(ts.Getenv("REPO"), ".git", "muster", "muster.db"))
	ts.Check(err)
	_, err = db.Exec(args[0])
	ts.Check(errors.Join(err, db.Close()))
}

func checkExit(ts *testscript.TestScript, err error, want string) {
	code := 0
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit %d, not %s", code, want)
	}
}

func exits(ts *testscript.TestScript, args []string) {
	checkExit(ts, ts.Exec("muster", expand(args[1:])...), args[0])
}

func field(ts *testscript.TestScript, path string) string {
	value := json.RawMessage(ts.ReadFile("stdout"))
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		if json.Unmarshal(value, &object) == nil {
			value = object[key]
			continue
		}
		ts.Check(json.Unmarshal(value, &array))
		if key == "length" {
			return strconv.Itoa(len(array))
		}
		index, err := strconv.Atoi(key)
		if err != nil || index >= len(array) {
			ts.Fatalf("stdout has no %s", path)
		}
		value = array[index]
	}
	if value == nil {
		ts.Fatalf("stdout has no %s", path)
	}
	if text := ""; value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

func is(ts *testscript.TestScript, args []string) {
	if got := field(ts, args[0]); got != args[1] {
		ts.Fatalf("%s is %q, not %q", args[0], got, args[1])
	}
}

func keep(ts *testscript.TestScript, args []string) { ts.Setenv(args[0], field(ts, args[1])) }

// scene is what the commands of one story share.
type scene struct {
	env     *testscript.Env
	started map[string]*background
}

type sceneKey struct{}

func sceneOf(ts *testscript.TestScript) *scene { return ts.Value(sceneKey{}).(*scene) }

// shellCommand runs with the variables that the story began with, as they are now.
func shellCommand(ts *testscript.TestScript, args ...string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-c"}, args...)...)
	cmd.Dir = ts.MkAbs(".")
	for _, entry := range append(slices.Clone(sceneOf(ts).env.Vars), "ID=") {
		name, _, _ := strings.Cut(entry, "=")
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	return cmd
}

func await(ts *testscript.TestScript, args []string) {
	for deadline := time.Now().Add(patience); shellCommand(ts, args[0]).Run() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("waited %s in vain", patience)
		}
	}
}

type background struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func start(ts *testscript.TestScript, args []string) {
	b := &background{cmd: shellCommand(ts, append([]string{`exec muster "$@"`, "sh"}, expand(args[1:])...)...)}
	b.cmd.Stdout, b.cmd.Stderr, b.cmd.WaitDelay = &b.stdout, &b.stderr, patience
	ts.Check(b.cmd.Start())
	sceneOf(ts).started[args[0]] = b
	ts.Defer(func() {
		if b.cmd.Process.Kill() == nil {
			_ = b.cmd.Wait()
		}
	})
}

func signal(ts *testscript.TestScript, args []string) {
	ts.Check(sceneOf(ts).started[args[0]].cmd.Process.Signal(map[string]os.Signal{"INT": syscall.SIGINT, "KILL": syscall.SIGKILL}[args[1]]))
}

func ends(ts *testscript.TestScript, args []string) {
	b := sceneOf(ts).started[args[0]]
	defer time.AfterFunc(patience, func() { _ = b.cmd.Process.Kill() }).Stop()
	err := b.cmd.Wait()
	_, _ = b.stdout.WriteTo(ts.Stdout())
	_, _ = b.stderr.WriteTo(ts.Stderr())
	checkExit(ts, err, args[1])
}
