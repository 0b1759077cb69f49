package records

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/internal/core/document"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/yamlfile"
)

type tree map[string]string

func (t tree) files() Files {
	return Files{Paths: slices.Sorted(maps.Keys(t)), Read: func(path string) string { return t[path] }, Folders: "artifacts"}
}

// render applies the records, and returns the files that changed.
func (t tree) render(r run.Records) map[string]string {
	files := Render(r, t.files())
	maps.Copy(t, files)
	return files
}

// sample has the given words wherever an agent's can stand.
func sample(id, words string) run.Records {
	date, yes := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC), true
	story := run.Story{
		Task: result.Task{ID: words, Title: words, Details: words, Writes: []string{"src/**"}}, Done: true, Summary: words,
		Criteria: []run.Ruling{{Criterion: run.Criterion{ID: "C1", Text: words}, OK: &yes, Evidence: []string{"seen"}}},
		Reviews:  []run.StepResult{{Step: "a/review-qa", Role: "qa", Result: result.Result{Summary: words, Verdict: result.Approve, Findings: []result.Finding{{Text: words}}}}},
	}
	return run.Records{
		Dir: "artifacts", Run: id, Title: words, Date: date, Phase: plan.Delivery, Finished: true,
		Decisions: []run.Decision{
			{ID: "D-042", Title: words, Rationale: words, Strategic: true, Options: []string{"a", "b"}, Source: "architect", Date: date, Run: id},
			{ID: "D-043", Title: words, Rationale: words, Source: "developer", Date: date, Run: id},
		},
		Lessons: []string{words}, Issues: []string{words}, Stories: []run.Story{story}, Final: &story,
		Explored: []run.StepResult{{Role: "researcher", Result: result.Result{Summary: words}}},
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestAWholeRun(t *testing.T) {
	files := tree{}.render(sample("7k2", "Save notes"))
	want := []string{
		"artifacts/context/decision-log.md", "artifacts/context/lessons-learned.md", "artifacts/context/project-context.md",
		"artifacts/design/decisions/D-042-save-notes.md", "artifacts/implementation/stories/save-notes.md",
		"artifacts/reviews/final-review.md", "artifacts/reviews/story-save-notes.md", "project.yaml",
	}
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		t.Fatalf("wrote %q", got)
	}
	holds(t, files[want[0]], "## D-042: Save notes\n", "**Options:** a; b", "**Status:** accepted", "\n- **D-043**: Save notes — Save notes (2026-03-04, developer, run 7k2)\n")
	holds(t, files[want[4]], "- [x] C1: Save notes (met; seen)")
	holds(t, files[want[6]], "## qa (a/review-qa): approve", "- **blocking** Save notes")
	if !document.Finished(files[ProjectPath]) {
		t.Errorf("not finished:\n%s", files[ProjectPath])
	}
}

func TestTheLogIsExtendedByteForByte(t *testing.T) {
	for _, log := range []string{
		"# Decision Log\n\n## D-041: Keep one database\n\nIt is simpler.\n",
		"\uFEFF# Log\r\n\r\n### D-041 - Keep one database\r\ncaf\xe9, and no last newline",
	} {
		repo := tree{theLog: log}
		repo.render(sample("7k2", "Save notes"))
		got := repo[theLog]
		mixed := strings.Contains(log, "\r") && strings.Count(got, "\n") != strings.Count(got, "\r\n")
		if !strings.HasPrefix(got, log) || mixed || len(document.ParseLog(got)) != 3 {
			t.Errorf("got %q", got)
		}
	}
}

func TestALaterRunClobbersNothing(t *testing.T) {
	repo := tree{"artifacts/implementation/stories/save-notes.md": "A person's own story.\n"}
	repo.render(sample("one", "Save notes"))
	earlier := maps.Clone(repo)
	repo.render(sample("two", "Save notes"))
	delete(earlier, ProjectPath)
	for path, content := range earlier {
		if !strings.HasPrefix(repo[path], content) {
			t.Errorf("%s became:\n%s", path, repo[path])
		}
	}
	holds(t, repo["artifacts/implementation/stories/save-notes-3.md"], "muster two")
	holds(t, repo["artifacts/reviews/final-review.md"], "Run one", "Run two")
	holds(t, repo[ProjectPath], "(run one)", "(run two)")
}

func TestARunUpdatesItsOwnStory(t *testing.T) {
	const file = "artifacts/implementation/stories/a.md"
	repo, r := tree{}, sample("7k2", "a")
	r.Stories[0].Done = false
	repo.render(r)
	repo[file] += "A note by hand.\n"
	r.Stories[0].Done = true
	if changed := repo.render(r); len(changed) != 1 || strings.Contains(repo[file], "not finished") {
		t.Errorf("changed %q", changed)
	}
	holds(t, repo[file], "**Status:** done", "A note by hand.")
}

const ownProject = `# Our state
project:
  name: "@acme/notes"
  status: beta

phase: not-started  # set by the tool
status: 'initialized'
known_issues:
- slow start # since May
created: '2026-02-09'
`

func TestProjectKeepsThePersonsLayout(t *testing.T) {
	repo, r := tree{ProjectPath: ownProject}, sample("7k2", `Say "hi": #1`)
	r.Finished, r.Phase = false, plan.Design
	repo.render(r)
	holds(t, repo[ProjectPath], "phase: design  # set by the tool\nstatus: in-progress\n", "active_work:\n  - \"Say")
	r.Finished, r.Phase = true, plan.Delivery
	repo.render(r)
	want := `# Our state
project:
  name: "@acme/notes"
  status: beta

phase: delivery  # set by the tool
status: complete
known_issues:
- "Say \"hi\": #1 (run 7k2)"
- slow start # since May
created: '2026-02-09'
active_work:
finished_work:
  - "Say \"hi\": #1 (run 7k2)"
`
	if repo[ProjectPath] != want {
		t.Errorf("got:\n%s", repo[ProjectPath])
	}
}

func TestAFinishedPlanIsNotAFinishedProject(t *testing.T) {
	r := sample("7k2", "Plan")
	r.Phase = plan.Design
	if project := (tree{}).render(r)[ProjectPath]; project == "" || document.Finished(project) {
		t.Errorf("got:\n%s", project)
	}
}

func TestAProjectThatCannotBeEditedIsLeftAlone(t *testing.T) {
	for _, project := range []string{"a: [1\n", "- a list\n", "just words\n", `{"phase": "x", "name": "y"}`, "a: 1\n---\nb: 2\n"} {
		if got, ok := (tree{ProjectPath: project}).render(sample("7k2", "Save"))[ProjectPath]; ok {
			t.Errorf("%q became %q", project, got)
		}
	}
}

func FuzzRender(f *testing.F) {
	f.Add("../../.git/hooks/x", ownProject)
	f.Add("x\n## D-999: forged\n```\n<!-- end of muster 7k2 review -->\n", "phase: &p one\nother: *p\nknown_issues: [a]\n")
	f.Add("", "\uFEFFstatus:\r\n  a: 1\r\nactive_work: []\r\n")
	f.Fuzz(func(t *testing.T, words, project string) {
		repo, r := tree{ProjectPath: project}, sample("7k2", words)
		for path := range repo.render(r) {
			if path != ProjectPath && (!strings.HasPrefix(path, "artifacts/") || strings.Contains(path, "..") || len(path) > 120) {
				t.Errorf("wrote %q", path)
			}
		}
		if entries := document.ParseLog(repo[theLog]); len(entries) != 2 {
			t.Errorf("the log holds %+v", entries)
		}
		if again := repo.render(r); len(again) > 0 {
			t.Errorf("a second rendering changed %q", again)
		}
		before, err := yamlfile.Parse(project)
		after, _ := yamlfile.Parse(repo[ProjectPath])
		if err == nil && strings.ToValidUTF8(project, "") == project && !strings.ContainsAny(project, "\r\uFEFF") && len(after.Items) < len(before.Items) {
			t.Errorf("keys were lost:\n%s", repo[ProjectPath])
		}
	})
}
