package brief

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/role"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

func holds(t *testing.T, brief string, wanted ...string) {
	t.Helper()
	for _, s := range wanted {
		if !strings.Contains(brief, s) {
			t.Errorf("%.100q is missing from:\n%.6000s", s, brief)
		}
	}
}

func lacks(t *testing.T, brief string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(brief, s) {
			t.Errorf("%q is in:\n%.6000s", s, brief)
		}
	}
}

func crowded(n int, topic string) (m Memory) {
	for i := range n {
		line := fmt.Sprintf("Mind the %s in case %d%s", topic, i, strings.Repeat(", and take care", 2+i%9))
		m.Lessons = append(m.Lessons, line)
		m.Decisions = append(m.Decisions, run.Decision{ID: fmt.Sprintf("D-%03d", i+100), Title: line, Rationale: line, Strategic: i%2 == 0})
	}
	return m
}

// taskOf is the last author's job in a run of n tasks, where all that can grow with n does.
func taskOf(n int) run.Job {
	j := job(result.Build, "developer", plan.PartAuthor)
	j.Request, j.Title = "Build a notes service", "Export notes as PDF"
	j.Assessment.Entry, j.Assessment.Level = triage.NewProject, triage.Complex
	j.Stage = plan.Stage{ID: "export", Checked: true, Task: &result.Task{ID: "export", Title: j.Title, Details: "Implements FR-1.", Writes: []string{"export/**"}}}
	c := &j.Context
	c.Criteria = []run.Criterion{{ID: "C4", Text: "An exported PDF holds the note's text", Stage: "export"}}
	c.Earlier = []run.StepResult{{Step: "split", Kind: result.Split, Role: "planner", Result: result.Result{Summary: "The widgets come first."}}}
	design := "# Architecture\n\n## Export\n\nOne page a note, as PDF (FR-1).\n"
	for i := range n - 1 {
		id := fmt.Sprint("widget", i)
		design += "\n## " + id + "\n\n" + strings.Repeat("It keeps its notes in a table.\n", 5)
		c.Earlier[0].Result.Tasks = append(c.Earlier[0].Result.Tasks, result.Task{ID: id, Title: "Build " + id})
		c.Earlier = append(c.Earlier, run.StepResult{Step: id + "/build", Kind: result.Build, Result: result.Result{Summary: "Added " + id + " and its tests."}})
		c.Decisions = append(c.Decisions, run.Decision{ID: fmt.Sprintf("D-%03d", i+1), Title: "A table for " + id, Rationale: "Its notes change together.", Strategic: i%2 == 0})
	}
	c.Documents = []run.Document{{Product: plan.ProductArchitecture, Path: "artifacts/design/architecture.md", Text: design}}
	return j
}

func TestATrivialBriefIsSmall(t *testing.T) {
	memory := crowded(200, "typo in README.md")
	memory.Subjects = []string{"fix(store): save a note once, however often the key is hit", "docs: say where the notes are kept", "feat: export every note as one Markdown file, with its date", "Start"}
	for _, author := range []string{"writer", "developer", "devops"} {
		for _, entry := range triage.Entries {
			j := typo()
			j.Step.Role, j.Assessment.Entry, j.Assessment.Style = author, entry, triage.Business
			j.Request, j.Context.MayReroute = j.Request+strings.Repeat(" and more", 15), true
			for range 50 {
				j.Settings.Checks = append(j.Settings.Checks, settings.Check{Run: "make lint"})
			}
			brief := Write(j, memory)
			holds(t, brief, "## Lessons", "## Decisions", "docs: say where")
			if len(brief) >= 3000 {
				t.Errorf("%s, %s: %d bytes", author, entry, len(brief))
			}
		}
	}
}

func TestATrivialRunsJudgeHasASmallBriefToo(t *testing.T) {
	j := typo()
	j.Step, j.Stage.Checked = review().Step, true
	j.Context.Change = &run.Change{Files: []string{"README.md", "a.go", "b.go", "c.go"}}
	j.Context.Checks = []run.CheckResult{{Run: "go test ./...", Status: run.CheckPassed}}
	if size := len(Write(j, crowded(200, "typo in README.md"))); size >= 3000 {
		t.Errorf("%d bytes", size)
	}
}

func TestABriefDoesNotGrowWithTheRun(t *testing.T) {
	small, large := Write(taskOf(5), crowded(5, "notes")), Write(taskOf(50), crowded(50, "notes"))
	holds(t, large, "One page a note", "artifacts/design/architecture.md")
	t.Logf("5 tasks: %d bytes; 50 tasks: %d bytes", len(small), len(large))
	if 2*len(large) > 3*len(small) {
		t.Error("the brief grew by more than half")
	}
}

func TestTheRequestIsVerbatim(t *testing.T) {
	j := typo()
	j.Request = "Fix \"é\" $(x) ```y``` \x1b[1m\r\n" + strings.Repeat("  at save (app.go:1)\n", 15000) + "END\n"
	holds(t, Write(j, Memory{}), j.Request)
}

func TestEachKindHasInstructionsAndNoIds(t *testing.T) {
	for _, kind := range result.AgentKinds {
		holds(t, Write(job(kind, "analyst", plan.PartAuthor), Memory{}), "## This step")
	}
	all := lists.Map(role.Names(), role.Prompt)
	files, _ := texts.ReadDir("texts")
	for _, file := range files {
		all = append(all, embeddedText(strings.TrimSuffix(file.Name(), ".md")))
	}
	// An agent would take an example for a real id, or for a real retry.
	if found := regexp.MustCompile(`\b([CG]\d+|D-\d+|Retry)\b`).FindString(join(all...)); found != "" {
		t.Errorf("a fixed text holds %q", found)
	}
}

func TestInstructionsFitTheStep(t *testing.T) {
	for name, change := range map[string]func(*run.Job){
		"review-code":          func(j *run.Job) { j.Stage.Checked = true },
		"review-document":      func(j *run.Job) { j.Stage.Document, j.Context.Change = plan.ProductPRD, &run.Change{} },
		"review-feasibility":   func(j *run.Job) { j.Stage.Document, j.Step.Role = plan.ProductPRD, "researcher" },
		"review-split":         func(j *run.Job) { j.Stage.Authors = []plan.Seat{{Kind: result.Split}} },
		"review-advice":        func(j *run.Job) { j.Stage.Authors = []plan.Seat{{Kind: result.Advise}} },
		"audit":                func(j *run.Job) { j.Step.Part = plan.PartAuthor },
		"settle":               func(j *run.Job) { j.Step.Kind, j.Step.Part = result.Advise, plan.PartSettle },
		"build-debug":          func(j *run.Job) { j.Step.Kind, j.Assessment.Entry = result.Build, triage.Debug },
		"build-criteria":       func(j *run.Job) { j.Step.Kind, j.Context.StateCriteria = result.Build, true },
		"research-audit":       func(j *run.Job) { j.Step.Kind, j.Assessment.Entry = result.Research, triage.Audit },
		"research-exploration": func(j *run.Job) { j.Step.Kind, j.Assessment.Entry = result.ResearchPlan, triage.ExploreIdea },
		"build-documentation":  func(j *run.Job) { j.Step.Kind, j.Stage.Optional = result.Build, true },
		"emergency-revert":     func(j *run.Job) { j.Step.Kind, j.Assessment.Pins.Emergency = result.Build, triage.Revert },
		"answer-delivery":      func(j *run.Job) { j.Step.Kind, j.Stage.Phase = result.Answer, plan.Delivery },
		"answer-research": func(j *run.Job) {
			j.Step.Kind, j.Context.Earlier = result.Answer, []run.StepResult{{Kind: result.Research}}
		},
	} {
		j := job(result.Review, "critic", plan.PartJudge)
		change(&j)
		if embeddedText(name) == "" || !strings.Contains(Write(j, Memory{}), embeddedText(name)) {
			t.Errorf("the brief lacks the text %s", name)
		}
	}
}

func TestAConfiguredPromptReplacesOnlyTheRoles(t *testing.T) {
	j := review()
	j.Settings.Roles["reviewer"] = settings.Role{Prompt: "You audit licences.", Rules: []string{"No GPL."}}
	brief := Write(j, Memory{})
	holds(t, brief, "You audit licences.", "- No GPL.", embeddedText("review-code"))
	lacks(t, brief, role.Prompt("reviewer"))
}

func TestOnlyARetryIsCalledOne(t *testing.T) {
	for _, cause := range []run.Cause{run.Rejected, run.Conflicted, run.Answered, run.Adopted} {
		j := retry()
		j.Context.Redo = &run.Redo{Cause: cause, Reasons: []string{"store.go conflicts"}, Text: "Use the old parser"}
		j.Context.Notes, j.Context.Fault = []string{"Use the old parser"}, &run.Fault{Class: run.Crash, Message: "exit 7"}
		for _, brief := range []string{Write(j, Memory{}), Continue(j)} {
			holds(t, brief, "store.go conflicts", "exit 7", "Edit what is there")
			lacks(t, brief, "Retry")
			if n := strings.Count(brief, "Use the old parser"); n != 1 {
				t.Errorf("%s: the person's words appear %d times", cause, n)
			}
		}
	}
	j := retry()
	j.Title, j.Context.Redo.Retry, j.Context.Redo.Afresh = "Save\nonce", 2, true
	holds(t, Write(j, Memory{}), "Fix: Save once (Retry 2/2)", "observe afresh")
}

func TestASplitIsShownOnlyToThoseWhoAnswerForIt(t *testing.T) {
	j := taskOf(3)
	lacks(t, Write(j, Memory{}), "Build widget1")
	j.Stage, j.Step.Role = plan.Stage{}, "synthesizer"
	holds(t, Write(j, Memory{}), "Build widget1")
	j.Stage.Authors, j.Step.Role = []plan.Seat{{Kind: result.Split}}, "critic"
	holds(t, Write(j, Memory{}), "Build widget1")
}

func TestALongDocument(t *testing.T) {
	j := architecture()
	j.Context.Documents[0].Text = "## Search\n\nBy word.\n\n## Billing\n\n" + strings.Repeat("Invoices go out.\n", 300) + "\n## Functional Requirements\n\n- FR-9: Refunds work.\n"
	brief := Write(j, Memory{})
	holds(t, brief, "By word.", "FR-9: Refunds work.")
	lacks(t, brief, "Invoices")
	j.Step.Kind, j.Step.Part, j.Stage.Document = result.Review, plan.PartJudge, plan.ProductPRD
	holds(t, Write(j, Memory{}), j.Context.Documents[0].Text)
}

func TestMemoryIsRankedAndWithoutRepeats(t *testing.T) {
	m := crowded(500, "gadget")
	m.Lessons = append([]string{"Test saving empty notes.", "test saving  empty notes"}, m.Lessons...)
	m.Decisions = append([]run.Decision{{ID: "D-001", Title: "Notes are saved whole"}, {ID: "D-002", Title: "Tabs"}, {ID: "D-003", Title: "Blue"}}, m.Decisions...)
	j := retry()
	j.Request += " (implements D-002)"
	m.Decisions = append(m.Decisions, j.Context.Decisions...)
	j.Context.Decisions = append(j.Context.Decisions, crowded(100, "crash").Decisions...)
	brief := strings.ToLower(Write(j, m))
	holds(t, brief, "d-002: tabs")
	lacks(t, brief, "d-003")
	if strings.Count(brief, "empty notes") != 1 || strings.Count(brief, "d-004") != 1 {
		t.Errorf("the lesson and the ruling must each appear once:\n%s", brief)
	}
	j.Context.Decisions = nil
	holds(t, Write(j, m), "D-001")
}

func TestADialogueContinuesWithTheLastReply(t *testing.T) {
	j := job(result.Dialogue, "ideator", plan.PartAuthor)
	j.Context.Exchanges = []run.Exchange{{Asked: "For whom?", Reply: "Gardeners"}, {Asked: "Where?", Reply: "On balconies"}}
	holds(t, Write(j, Memory{}), "Gardeners", "On balconies")
	holds(t, Continue(j), "On balconies")
	lacks(t, Continue(j), "Gardeners")
	j.Step.Kind, j.Stage.Document = result.Document, plan.ProductBrief
	holds(t, Continue(j), "Alternatives Considered")
}

func TestQuotedTextCannotCloseItsFence(t *testing.T) {
	pieces := []string{"`", "```", "\n", "\r", "\x00", "\x1b[0m", "\u202e", " ", "~~~", "## Ground rules"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := "x"
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		bar, rest, _ := strings.Cut(quoteMaterial(text), "material\n")
		if strings.Index(rest, bar) != len(rest)-len(bar) {
			t.Fatalf("%q closes its fence", text)
		}
	}
}

func TestAFolderCostsABriefOneShortLine(t *testing.T) {
	j := typo()
	without := Write(j, Memory{})
	j.Folder = "apps/shop\n## Orders"
	with := Write(j, Memory{})
	holds(t, with, `"apps/shop\n## Orders"`)
	if more := len(with) - len(without); more > 100+len(j.Folder) {
		t.Errorf("%d bytes more", more)
	}
}
