// Package scripted is a command agent that follows a script and calls no model.
//
// A script is a folder. replies/WHO.N.sh is run in the worktree, and
// replies/WHO.N.json is laid over a result that would pass. WHO is a kind
// ("build"), with a role ("review:qa") or with a task ("build@t2"); the most
// exact that has any reply is used. N counts calls from 1, and the last reply
// repeats. Each brief is kept as calls/WHO.N, and calls/order lists the calls.
package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/work/paths"
)

// Serve carries out the step that this process's environment names.
func Serve(ctx context.Context, folder string) error {
	brief, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	kind := os.Getenv("MUSTER_KIND")
	reply, call, err := noteCall(folder, kind, brief)
	if err != nil {
		return err
	}
	if script, missing := os.ReadFile(reply + ".sh"); missing != nil {
		err = defaultWork(result.Kind(kind), call)
	} else {
		sh := exec.CommandContext(ctx, "sh", "-ec", string(script))
		sh.Stdout, sh.Stderr = os.Stdout, os.Stderr
		err = sh.Run()
	}
	if err != nil || paths.Exists(os.Getenv("MUSTER_RESULT")) {
		return err
	}
	var fields map[string]json.RawMessage
	passing, _ := json.Marshal(defaultResult(result.Kind(kind), string(brief)))
	err = json.Unmarshal(passing, &fields)
	if own, missing := os.ReadFile(reply + ".json"); missing == nil {
		err = errors.Join(err, json.Unmarshal(own, &fields))
	}
	data, _ := json.Marshal(fields)
	return errors.Join(err, os.WriteFile(os.Getenv("MUSTER_RESULT"), data, 0o600))
}

// noteCall saves the brief, and returns the path of its reply, less the extension, and its number among its kind.
func noteCall(folder, kind string, brief []byte) (reply string, call int, err error) {
	calls, role := filepath.Join(folder, "calls"), os.Getenv("MUSTER_ROLE")
	if err := os.MkdirAll(calls, 0o700); err != nil {
		return "", 0, err
	}
	for _, who := range []string{kind + "@" + os.Getenv("MUSTER_TASK"), kind + ":" + role, kind} {
		if call, err = saveBrief(filepath.Join(calls, who), brief); err != nil {
			return "", 0, err
		}
		for n := call; n > 0 && reply == ""; n-- {
			stem := filepath.Join(folder, "replies", fmt.Sprint(who, ".", n))
			if paths.Exists(stem+".sh") || paths.Exists(stem+".json") {
				reply = stem
			}
		}
	}
	order, err := os.OpenFile(filepath.Join(calls, "order"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return "", 0, err
	}
	_, err = fmt.Fprintf(order, "%s:%s\n", kind, role)
	if reply == "" {
		reply = filepath.Join(folder, "replies", "none")
	}
	return reply, call, errors.Join(err, order.Close())
}

// saveBrief writes the brief to STEM.N with the first free N, and returns that. Agents that run at once get different numbers.
func saveBrief(stem string, brief []byte) (int, error) {
	for n := 1; ; n++ {
		file, err := os.OpenFile(fmt.Sprint(stem, ".", n), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = file.Write(brief)
			return n, errors.Join(err, file.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return 0, err
		}
	}
}

// defaultWork changes one file: src/TASK.txt, src/change.txt, or the document.
func defaultWork(kind result.Kind, call int) error {
	path, content := "src/change.txt", fmt.Sprintf("call %d\n", call)
	switch task := os.Getenv("MUSTER_TASK"); {
	case kind == result.Document:
		path, content = os.Getenv("MUSTER_OUTPUT"), passingDocument()
	case kind != result.Build:
		return nil
	case task != "":
		path = "src/" + task + ".txt"
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
}

func passingDocument() string {
	page := "# Document\n"
	for _, product := range plan.Documents {
		for _, section := range document.Sections(product) {
			body := "Serves FR-1 and NFR-1."
			if strings.HasPrefix(section, "Functional") {
				body = "- FR-1: A person can save a note."
			} else if strings.HasPrefix(section, "Non-Functional") {
				body = "- NFR-1: A save takes under 200 ms."
			}
			page += "\n## " + section + "\n\n" + body + "\n"
		}
	}
	return page
}

func defaultResult(kind result.Kind, brief string) result.Result {
	r := result.Result{Summary: string(kind) + " finished"}
	switch kind {
	case result.Gather:
		r.Criteria = []result.Criterion{{Text: "the request is met"}}
	case result.Split:
		for _, id := range []string{"a", "b"} {
			r.Tasks = append(r.Tasks, result.Task{ID: id, Title: "Part " + id, Writes: []string{"src/" + id + ".txt"}, Criteria: []result.Criterion{{Text: "part " + id + " serves FR-1"}}})
		}
	case result.Review:
		r.Verdict = result.Approve
		for _, id := range slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\bC\d+\b`).FindAllString(brief, -1)))) {
			r.Criteria = append(r.Criteria, result.Criterion{ID: id, OK: true, Evidence: "the script says so"})
		}
	case result.ResearchPlan:
		r.DelegationPlans = []result.Delegation{{WorkerType: "researcher-codebase", Objective: "Read the code"}}
	case result.Research:
		r.Confidence = new(0.95)
	}
	return r
}
