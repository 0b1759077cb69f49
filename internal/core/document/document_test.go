package document

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"muster/internal/core/lists"
)

// complete is a document that would do for any product, with each heading in the given form.
func complete(form string) string {
	var content strings.Builder
	n := 0
	for _, product := range []string{"brief", "research", "prd", "architecture"} {
		for _, section := range Sections(product) {
			n++
			body := map[string]string{
				"Functional Requirements":     "- FR-1: A user can save a note.",
				"Non-Functional Requirements": "- NFR-1: A save takes under 200 ms.",
			}[section]
			if body == "" {
				body = "This part bears on FR-1 and NFR-1."
			}
			heading := strings.NewReplacer("{n}", fmt.Sprint(n), "{title}", section, "{TITLE}", strings.ToUpper(section)).Replace(form)
			content.WriteString(heading + "\n\n" + body + "\n\n")
		}
	}
	return content.String()
}

var plain = complete("## {title}")

func TestHeadingsAsPeopleWriteThem(t *testing.T) {
	for _, form := range []string{
		"## {title}", "# {TITLE} #", "#### {n}. {title}", "### {n}.2) {title}:", "##{title}", "## IV. 🚀 **{title}**",
		"**{title}**", "{n}. __{title}__:", "**{title}:** in short", "{title}\n=====", "{n}. {title}\n---",
	} {
		content := complete(form)
		for _, saved := range []string{content, "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n")} {
			for _, product := range []string{"brief", "research", "prd", "architecture"} {
				if problems := Check(product, saved, Known{PRD: saved, Previous: content}); problems != nil {
					t.Errorf("%q as %s: %q", form, product, problems)
				}
			}
		}
	}
}

func TestCheck(t *testing.T) {
	swap := func(old, content string) string { return strings.Replace(plain, old, content, 1) }
	const nfr = "- NFR-1: A save takes under 200 ms."
	for _, c := range []struct {
		product, content string
		known            Known
		want             string
	}{
		{"prd", " \n", Known{}, "empty"},
		{"prd", swap("## User Journeys", "## Stories"), Known{}, "Missing sections: User Journeys."},
		{"prd", swap("## User Journeys", "```\n## User Journeys\n```"), Known{}, "Missing sections: User Journeys."},
		{"prd", swap("## User Journeys", "<!--\n## User Journeys\n-->"), Known{}, "Missing sections: User Journeys."},
		{"prd", swap("## User Journeys", "User Journeys come later."), Known{}, "Missing sections: User Journeys."},
		{"prd", swap("## Functional", "## Other"), Known{}, "Missing sections: Functional Requirements."},
		{"prd", swap("## Non-Functional", "## Nonfunctional"), Known{}, ""},
		{"brief", swap("## Users", "## People"), Known{}, "Missing sections: Users."},
		{"brief", swap("## Users", "## Target users"), Known{}, ""},
		{"prd", swap("- FR-1:", "-"), Known{}, "numbered like FR-1."},
		{"prd", swap(nfr, "3. NFR-1: Fast, as FR-1 needs (implements D-002)."), Known{Decisions: []string{"D-002"}}, "No measurable target in NFR-1."},
		{"prd", swap(nfr, "- NFR-1: Fast.\n- NFR-2: Up 99% of the time."), Known{}, "No measurable target in NFR-1."},
		{"prd", swap(nfr, "### NFR-1: Speed\n\n**Target:** 200 ms"), Known{}, ""},
		{"prd", swap(nfr, "- **NFR-1** Speed\n  - under 200 ms"), Known{}, ""},
		{"prd", swap(nfr, "| id | target |\n|---|---|\n| NFR-1 | 200 ms |"), Known{}, ""},
		{"architecture", plain + "FR-10", Known{PRD: "- FR-01: a\n- FR-10: b\n- NFR-10: c\n- FR-2: d"}, "NFR-10, FR-2 must be named"},
		{"architecture", plain + "(implements D-777), D-003, 3D-100", Known{Decisions: []string{"D-003"}}, "the id D-777."},
		{"prd", plain, Known{Previous: plain + "- FR-7: Export.\n"}, "FR-7 must not be dropped"},
		{"prd", plain, Known{Previous: "# Old\n\n## Pricing\n\nFree.\n"}, `what it held: "Old", "Pricing".`},
		{"prd", plain, Known{Previous: "Only a paragraph.\n"}, "replaced, not extended"},
		{"prd", plain + "Free.\n", Known{Previous: "# Old title\n\nFree.\n"}, ""},
	} {
		got := Check(c.product, c.content, c.known)
		if c.want == "" && got != nil || c.want != "" && (len(got) != 1 || !strings.Contains(got[0], c.want)) {
			t.Errorf("want %q, got %q", c.want, got)
		}
	}
}

func TestRequirements(t *testing.T) {
	got := Requirements("## Summary\nFR-2 matters most.\n## Functional Requirements\n1. **FR-1**: Save\n   a note.\n2. Search (fr2)\n\nAfterword.\n```\nFR-9: an example\n```\n## Trace\n| FR-1 | a.go |\n")
	if want := []Requirement{{"FR-2", "Search"}, {"FR-1", "Save a note."}}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestParseLog(t *testing.T) {
	got := ParseLog("# Log\r\n| D-041 | index |\r\n\r\n## D-041: Keep one database\r\n\r\nIt is simpler.\r\nD-007 said so too.\r\n" +
		"- **D-042**: Tabs\r\n### Decision D-9 — Queues\r\n**Date:** today\r\n## Notes\r\n```\r\n## D-500: a template\r\n```\r\n")
	want := []string{"D-041|Keep one database|It is simpler.\nD-007 said so too.", "D-042|Tabs|", "D-009|Queues|**Date:** today"}
	if !slices.Equal(lists.Map(got, func(e Entry) string { return e.ID + "|" + e.Title + "|" + e.Body }), want) {
		t.Errorf("got %+v", got)
	}
}

func TestCited(t *testing.T) {
	if got := Cited("D-001,D-002 (implements D-7), _D-001_, HD-100, on D-1"); !slices.Equal(got, []string{"D-001", "D-002", "D-007"}) {
		t.Errorf("got %q", got)
	}
}

func TestMostlyUnknown(t *testing.T) {
	for assumptions, want := range map[string]bool{
		"- People pay (unknown)\n- It rains: validated":                         true,
		"| a | Unknown |\n| b | Assumed |\n| c | Validated |":                   false,
		"- [assumed] Unknown plants are rare\n- [validated] b\n- [unknown] c":   false,
		"Each is validated, assumed or unknown.\n### Unknown\n- a\n- b":         true,
		"- nothing is marked\n## Risks\n- the market is unknown":                false,
		"**Validated**\n- a\n- b\n\n**Unknown**\n- c\n  - with detail\n  - too": false,
	} {
		if MostlyUnknown("## 6. Assumptions\n"+assumptions) != want {
			t.Errorf("%q: want %v", assumptions, want)
		}
	}
}

func TestFinished(t *testing.T) {
	for project, want := range map[string]bool{
		"\uFEFFphase: delivery\r\nstatus: Complete\r\n": true, "phase: delivery\nstatus: in-progress": false,
		"tasks:\n  - status: complete": false, "status: [": false, "": false,
	} {
		if Finished(project) != want {
			t.Errorf("%q: want %v", project, want)
		}
	}
}

func long(features int) string {
	content := "# PRD\n\n## Functional Requirements\n\n"
	for i := range features {
		content += fmt.Sprintf("- FR-%d: The user can use feature f%dx.\n", i, i)
	}
	for i := range features {
		content += fmt.Sprintf("\n## Feature f%dx\n\nThe user gets detail %d.\n", i, i)
	}
	return content
}

func TestRelevant(t *testing.T) {
	if Relevant(plain, "anything", 200) != plain {
		t.Error("a short document was cut")
	}
	got := Relevant(long(500), "Build feature f70x for the user (FR-71)", 200)
	for _, want := range []string{"## Functional Requirements", "- FR-71:", "- FR-70:", "detail 70.", "Other sections: PRD, Feature f0x"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
	if strings.Contains(got, "detail 7.") || len(got) > 1000 {
		t.Errorf("too much:\n%s", got)
	}
	withFormat := long(500) + "\n## Wire format\n\nOne entry a line.\n"
	if got := Relevant(withFormat+"\n## Birds\n\nherons egrets storks ibises cranes rails coots\n", "herons egrets storks ibises cranes rails coots, as in Wire format", 80); !strings.Contains(got, "One entry a line.") {
		t.Errorf("a section that was asked for by name is missing from:\n%s", got)
	}
	if got := Relevant(long(500), "zebra", 50); !strings.HasPrefix(got, "# PRD") || strings.Count(got, "\n") > 53 {
		t.Errorf("with no match:\n%s", got)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(plain)
	f.Add(long(5))
	f.Add("Assumptions\n--\n- unknown\n~~~\n**D-1**\n#")
	f.Fuzz(func(t *testing.T, content string) {
		for _, problem := range Check("architecture", content, Known{PRD: content, Previous: content, Decisions: Cited(content)}) {
			if !strings.HasPrefix(problem, "Missing sections") && !strings.Contains(problem, "empty") {
				t.Errorf("a document fails against itself: %s", problem)
			}
		}
		for _, e := range ParseLog(content) {
			if e.Fields(); e.From >= e.To || e.ID != "" && e.ID != fmt.Sprintf("D-%03d", DecisionNumber(e.ID)) {
				t.Errorf("got %+v", e)
			}
		}
		if got := Relevant(content, content, 8); strings.Count(got, "\n") > 11 {
			t.Errorf("too long: %q", got)
		}
		Check("prd", content, Known{})
		MostlyUnknown(content)
		Items(content)
		Recite(content, map[string]string{"D-001": "D-002"})
		Finished(content)
	})
}

func BenchmarkCheck(b *testing.B) {
	content := plain + long(2000)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		Check("prd", content, Known{Previous: content})
	}
}
