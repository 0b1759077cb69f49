//go:build real

package proof

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/internal/core/result"
	"muster/internal/core/role"
	"muster/internal/core/text"
	"muster/internal/test/gittest"
	"muster/internal/test/standin"
)

func init() { beforeTests = standin.Isolate }

// cast gives some roles a model of their own. The others do passing work.
type cast map[string]standin.Model

// rig is a project whose agents are the real CLIs, on a stand-in model.
type rig struct {
	project
	model *standin.Server
}

func newRig(t testing.TB, config string, files gittest.Files, own cast) rig {
	t.Helper()
	model := standin.Start(t, func(r standin.Request) standin.Reply {
		if model := own[roleOf(r)]; model != nil {
			return model(r)
		}
		return passing(r)
	})
	return rig{newProject(t, model.Env(), "agent: claude\n"+config, files), model}
}

// roleOf finds the role by the first sentence of its prompt. It is "" for a request that muster did not make.
func roleOf(r standin.Request) string {
	for _, name := range role.Names() {
		if opening, _, _ := strings.Cut(role.Prompt(name), "."); strings.Contains(r.Body, opening) {
			return name
		}
	}
	return ""
}

// of returns a role's requests, and fails if there are none.
func (r rig) of(name string) []standin.Request {
	r.t.Helper()
	requests := slices.DeleteFunc(r.model.Requests(), func(request standin.Request) bool { return roleOf(request) != name })
	if len(requests) == 0 {
		r.t.Fatalf("the model never heard from the role %q", name)
	}
	return requests
}

// bare runs claude as a person would, and returns its requests.
func (r rig) bare(request string) []standin.Request {
	r.t.Helper()
	cmd := r.command("claude", "-p", "--permission-mode=acceptEdits")
	cmd.Stdin = strings.NewReader(request)
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("claude -p: %v\n%s", err, out)
	}
	return r.of("")
}

// asksFor reports whether the schema of the wanted result has the field.
func asksFor(r standin.Request, field string) bool { return strings.Contains(r.Body, `"`+field+`":{`) }

var criterionID = regexp.MustCompile(`\bC\d+\b`)

// passing is a model whose authors make one edit, and whose other roles answer at once.
func passing(r standin.Request) standin.Reply {
	said := result.Result{Summary: "Done."}
	switch {
	case roleOf(r) == "":
		return r.Next(standin.WriteLine("src/change.txt", "changed"), standin.Say("Done."))
	case asksFor(r, "commit_message") && !strings.Contains(r.Prompt, "Write the document to:"):
		return r.Next(standin.Shell(`echo "$MUSTER_STEP" >"src/${MUSTER_TASK:-change}.txt"`), hand(said))
	case slices.Contains(r.Tools, "Write"):
		return r.Next(standin.Shell("printf %s "+text.ShellQuote(passingDocument())+` >"$MUSTER_OUTPUT"`), hand(said))
	case asksFor(r, "verdict"):
		said.Verdict = result.Approve
		for _, id := range slices.Compact(slices.Sorted(slices.Values(criterionID.FindAllString(r.Prompt, -1)))) {
			said.Criteria = append(said.Criteria, result.Criterion{ID: id, OK: true, Evidence: "the script says so"})
		}
	case asksFor(r, "tasks"):
		for _, id := range []string{"a", "b"} {
			said.Tasks = append(said.Tasks, result.Task{ID: id, Title: "Part " + id, Writes: []string{"src/" + id + ".txt"},
				Criteria: []result.Criterion{{Text: "part " + id + " serves FR-1"}}})
		}
	case asksFor(r, "scores"):
		said.Criteria = []result.Criterion{{Text: "the request is met"}}
	case asksFor(r, "delegation_plans"):
		said.DelegationPlans = []result.Delegation{{WorkerType: "researcher-codebase", Objective: "Read the code"}}
	case asksFor(r, "confidence"):
		said.Confidence = new(0.95)
	case roleOf(r) == "retro":
		return standin.Result(`{"summary": "Nothing to learn.", "lessons": []}`)
	}
	return hand(said)
}

func hand(said result.Result) standin.Reply {
	data, _ := json.Marshal(said) // A result always encodes.
	return standin.Result(string(data))
}
