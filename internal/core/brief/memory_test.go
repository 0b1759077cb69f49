package brief

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/core/lists"
	"muster/internal/core/records"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

func TestOnlyDecisionsThatStandAreTold(t *testing.T) {
	const assumed = "The default, as nobody was asked."
	j := retry()
	j.Request += " (implements D-001, D-003)"
	j.Context.Decisions = []run.Decision{{ID: "D-005", Title: "Save in files", Replaces: "D-001"}, {ID: "D-006", Title: "Save hourly", Rationale: assumed}}
	brief := Write(j, Memory{Decisions: []run.Decision{
		{ID: "D-001", Title: "Save in SQLite"}, {ID: "D-002", Title: "Save as XML", Status: "rejected"},
		{ID: "D-003", Title: "Save daily", Rationale: assumed}, {Title: "Notes are saved whole"},
	}})
	holds(t, brief, "D-005: Save in files", "- Notes are saved whole")
	lacks(t, brief, "SQLite", "XML", "daily", "hourly")
}

func TestRecallGivesEachDecisionOneID(t *testing.T) {
	const log, context = "a/context/decision-log.md", "a/context/project-context.md"
	files := map[string]string{
		log:     "- D-001: Tabs\n",
		context: "<!-- muster b exploration -->\nRun b, 2026-03-04.\n> Herons wade.\n<!-- end of muster b exploration -->\n",
	}
	committed := records.Read(records.Files{Paths: []string{log, context}, Folders: "a", Read: func(path string) string { return files[path] }})
	blue := run.Decision{ID: "D-001", Title: "Blue", Run: "b"}
	j := run.Job{Run: "b", Context: run.Context{Decisions: []run.Decision{blue, {ID: "Proposed", Title: "Red"}}}}
	for _, learned := range []records.Learned{{}, {Decisions: []run.Decision{blue}}} {
		m, ours := Recall(j, committed, learned)
		got := lists.Map(slices.Concat(m.Decisions, ours), func(d run.Decision) string { return d.ID + " " + d.Title })
		if !slices.Equal(got, []string{"D-001 Tabs", "D-002 Blue", "D-002 Blue", "Proposed Red"}) || len(m.Observed) > 0 {
			t.Errorf("got %q, and of its own exploration %q", got, m.Observed)
		}
	}
}

func TestTheProjectIsToldWithinTheBound(t *testing.T) {
	many := crowded(300, "gadget").Lessons
	m := crowded(300, "typo in README.md")
	m.Context, m.Issues, m.Observed = append(slices.Clone(many), "README.md is in Dutch"), append([]string{"A typo hides"}, many...), many
	j := typo()
	without := len(Write(j, crowded(300, "typo in README.md")))
	j.Settings.Stack, j.Settings.Roles = "Go", map[string]settings.Role{j.Step.Role: {Notes: []string{"Be brief."}}}
	holds(t, Write(j, m), "- Be brief.", "Stack: Go", "README.md is in Dutch", "Known issue: A typo hides")

	j.Settings.Stack, j.Settings.Roles = strings.Repeat("Go, ", 5000), map[string]settings.Role{j.Step.Role: {Notes: many}}
	if size := len(Write(j, m)); size >= 3000 || size > without+300 {
		t.Errorf("%d bytes, and %d without the project", size, without)
	}
	j.Request += strings.Repeat(".", 3050-len(Write(j, m)))
	if size := len(Write(j, m)); size >= 3000 {
		t.Errorf("%d bytes with a long request", size)
	}
	j.Assessment.Level = triage.Moderate
	if size := len(brief{j}.project(m)); size > 3200 {
		t.Errorf("%d bytes", size)
	}
}

func TestAnArchitectSeesTheRunsMinorDecisionsToo(t *testing.T) {
	j := architecture()
	for n := range 12 {
		j.Context.Decisions = append(j.Context.Decisions, run.Decision{ID: fmt.Sprintf("D-%03d", n+1), Title: fmt.Sprint("Choice ", n)})
	}
	holds(t, Write(j, Memory{}), lists.Map(j.Context.Decisions, func(d run.Decision) string { return d.ID + ": " })...)
}
