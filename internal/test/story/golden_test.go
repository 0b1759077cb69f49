package story_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"muster/internal/core/run"
	"muster/internal/store"
	"muster/internal/test/story"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// TestGoldens holds the whole event log of a run, and the JSON that scripts get, against a recording.
// In these stories `say CODE ARG...` is `exits` with --json, and is recorded. Nothing in them runs side by side.
func TestGoldens(t *testing.T) {
	params := story.Params(story.Options{Dir: "testdata/golden", Config: func(env *testscript.Env) string {
		// Two commits of the same work would otherwise be one or two, as the seconds happen to pass.
		env.Setenv("GIT_AUTHOR_DATE", "2030-01-01T00:00:00Z")
		env.Setenv("GIT_COMMITTER_DATE", "2030-01-01T00:00:00Z")
		return "parallel: 1\ncheck_parallel: 1"
	}})
	exits := params.Cmds["exits"]
	params.Cmds["say"] = func(ts *testscript.TestScript, negated bool, args []string) {
		exits(ts, negated, append(args, "--json"))
		ts.Setenv("SAID", ts.Getenv("SAID")+"$ muster "+strings.Join(args[1:], " ")+"\n"+ts.ReadFile("stdout"))
	}
	folder, err := filepath.Abs("testdata/golden")
	if err != nil {
		t.Fatal(err)
	}
	params.Cmds["golden"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		path, got := filepath.Join(folder, ts.Name()+".golden"), recording(ts)
		if *update {
			ts.Check(os.WriteFile(path, []byte(got), 0o600))
		}
		if diff := cmp.Diff(strings.Split(ts.ReadFile(path), "\n"), strings.Split(got, "\n")); diff != "" {
			ts.Fatalf("(-want +got)\n%s\naccept it with -update", diff)
		}
	}
	testscript.Run(t, params)
}

// varying is what differs from one day, or one machine, to the next.
var varying = regexp.MustCompile(`"(at|began|ended|created|updated|date|key)":"[^"]*"|,?"seconds":[\d.e-]+|,"set_up":\{[^}]*\}`)

// recording returns what was said and stored, with the run's id, its commits and its paths replaced by stable names.
func recording(ts *testscript.TestScript) string {
	runs := store.New(filepath.Join(ts.Getenv("REPO"), ".git", "muster"))
	defer runs.Close()
	rows, err := runs.Runs(1)
	ts.Check(err)
	log, err := runs.Events(rows[0].ID, 0)
	ts.Check(err)
	events, err := run.Encode(log)
	ts.Check(err)
	all := ts.Getenv("SAID") + "# the log\n" + string(bytes.Join(events, []byte("\n"))) + "\n"
	all = regexp.MustCompile(`"worktree":"[^"]*"`).ReplaceAllString(all, `"worktree":"FOLDER"`)
	all = varying.ReplaceAllStringFunc(all, func(field string) string {
		if name, _, _ := strings.Cut(field, ":"); !strings.Contains(name, "seconds") && !strings.Contains(name, "set_up") {
			return name + `:"*"`
		}
		return ""
	})
	commits := map[string]string{}
	all = regexp.MustCompile(`[0-9a-f]{40}`).ReplaceAllStringFunc(all, func(commit string) string {
		if commits[commit] == "" {
			commits[commit] = fmt.Sprint("COMMIT", len(commits)+1)
		}
		return commits[commit]
	})
	return regexp.MustCompile(`\b`+rows[0].ID+`\b`).ReplaceAllString(strings.ReplaceAll(all, ts.Getenv("WORK"), "WORK"), "RUN")
}
