package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// Markdown returns the full report.
func (r Report) Markdown() string {
	var p page
	p.paragraph("# " + Inline(r.Title))
	r.lead(&p)
	if strings.TrimSpace(r.Request) != r.Title {
		p.block("Request", r.Request)
	}
	p.list("What you said since", lists.Map(r.Said, Inline))
	r.asks(&p)
	p.block("Answer", r.Answer)
	p.list("What was done", lists.Map(r.Summaries, Inline))
	r.proof(&p)
	p.list("Attempts", lists.Map(r.Attempts, attempt))
	p.list("Requirements", lists.Map(r.Requirements, r.requirement))
	p.list("Tasks", lists.Map(r.Stories, story))
	p.list("Fixed findings", r.findingsThatAre(run.Fixed))
	p.list("Recommendations", lists.Map(r.Recommendations, Inline))
	p.list("Changed files", lists.Map(r.Files, code))
	p.list("Tests", lists.Map(r.Tests, code))
	p.list("Documentation", lists.Map(r.Documentation, code))
	r.choices(&p)
	p.list("Lessons", lists.Map(r.Lessons, Inline))
	p.list("Gaps", lists.Map(r.Gaps, Inline))
	p.list("Triage", append([]string{"**" + Announcement(r.Triage) + "**"}, lists.Map(r.Reasons, Inline)...))
	p.paragraph("## Cost")
	p.paragraph(Cost(r.View) + ".")
	return p.done()
}

// shortSection keeps all sections together within the 65,536 characters of a pull request's body.
const shortSection = 4000

// Short returns what a reviewer of the branch needs, as the body of a pull request.
func Short(state *run.State) string {
	r, p := Of(state, false), page{most: shortSection}
	r.lead(&p)
	r.asks(&p)
	p.list("What was done", slices.Concat(lists.Map(r.Summaries, Inline), lists.Map(r.Stories, taskLine)))
	r.proof(&p)
	r.choices(&p)
	p.paragraph(fmt.Sprintf("%s · %s. The full report: `muster report %s`", Announcement(r.Triage), Cost(r.View), r.ID))
	return p.done()
}

// Announcement is a triage in one line.
func Announcement(t run.Triage) string {
	return fmt.Sprintf("%s · %s · %s risk · %s", t.Type, t.Level, t.Risk, t.Mode)
}

// Cost says what a run has spent.
func Cost(v run.View) string {
	spent := text.Count(v.Calls, "agent call")
	if v.Tokens > 0 {
		spent += fmt.Sprintf(", %d tokens", v.Tokens)
	}
	switch {
	case v.CostUSD == nil:
		return spent + ", no cost reported"
	case v.Notional:
		return fmt.Sprintf("%s, $%.2f (notional, on a subscription)", spent, *v.CostUSD)
	}
	return fmt.Sprintf("%s, $%.2f", spent, *v.CostUSD)
}

// lead writes how the run stands, and what is still open.
func (r Report) lead(p *page) {
	p.paragraph(r.verdict())
	p.list("Open findings", lists.Map(run.OpenFindings(r.View.Findings), finding))
	p.list("Waived findings", r.findingsThatAre(run.Waived))
	p.list("Caveats", lists.Map(r.Caveats, Inline))
}

func (r Report) findingsThatAre(state run.FindingState) []string {
	return lists.Map(run.WithState(r.View.Findings, state), finding)
}

func (r Report) verdict() string {
	said := fmt.Sprintf("Run %s is **%s**", r.ID, r.Status)
	if r.Status.Over() && r.Status != run.Done {
		said = fmt.Sprintf("Run %s ended as **%s**", r.ID, r.Status)
	}
	if r.Branch != "" {
		said += fmt.Sprintf(", on %s at %.10s", code(r.Branch), r.Commit)
	}
	switch {
	case r.Verified && len(r.KnownFailures) > 0:
		said += ". **Verified**: every planned judge passed this code, and so did every check, but for tests that fail on the base too."
	case r.Verified:
		said += ". **Verified**: every check and planned judge passed on this code."
	case r.Unverified != "":
		said += ". **Not verified**: " + Inline(strings.TrimSuffix(r.Unverified, ".")) + "."
	case r.Status.Over():
		said += ". **Not verified**: it changed no code for a check to run on."
	default:
		said += ". **Not verified**: it has not finished."
	}
	if r.Error != nil && r.Status.Over() {
		said += "\n\n" + Inline(text.Line(r.Error.Message, 500))
	}
	return said
}

func (r Report) asks(p *page) {
	p.block("Waiting for you", strings.Join(lists.Map(r.Asks, func(ask run.Ask) string {
		return strings.Join(append([]string{ask.ID + ": " + ask.Text}, ask.Options...), "\n  - ")
	}), "\n\n"))
}

// proof writes the evidence for the verdict.
func (r Report) proof(p *page) {
	p.list("Criteria", lists.Map(r.Criteria, func(c Criterion) string { return ruling(c.Ruling, "  ") + r.tasks(c.Tasks) }))
	checks := lists.Map(r.Checks, check)
	if r.WithoutFix != "" {
		checks = append(checks, Inline(r.WithoutFix))
	}
	p.list("Checks", checks)
	p.list("Deleted or skipped tests, and changed scripts that a check runs", lists.Map(r.Weakened, Inline))
	p.list("Waived", lists.Map(r.Waived, Inline))
}

// choices writes what was decided or assumed along the way.
func (r Report) choices(p *page) {
	var conflicts, decisions []string
	for _, d := range r.Decisions {
		line := "**" + d.ID + "** " + Inline(d.Title)
		if d.Source != "" {
			line += " (" + Inline(d.Source) + ")"
		}
		if d.Rationale != "" {
			line += ": " + Inline(d.Rationale)
		}
		if by := d.ReplacedBy(r.Decisions); by != "" {
			line = "**" + d.ID + "** no longer stands, since " + by + " replaces it: " + Inline(d.Title)
		}
		if d.Conflict == nil {
			decisions = append(decisions, line)
			continue
		}
		conflict := Inline(d.Conflict.Topic)
		for _, role := range slices.Sorted(maps.Keys(d.Conflict.Positions)) {
			conflict += "\n  - " + Inline(role+": "+d.Conflict.Positions[role])
		}
		conflicts = append(conflicts, conflict+"\n  - ruling: "+line)
	}
	p.list("Conflicts", conflicts)
	p.list("Decisions", decisions)
	p.list("Assumed, and not confirmed", lists.Map(r.Assumed, func(e run.Exchange) string { return Inline(e.Asked + " → " + e.Reply) }))
}

func check(c Check) string {
	line := code(c.Run) + " " + string(c.Status)
	if c.Status == run.CheckSkipped && c.Output != "" && !c.SetAside() {
		line += ": " + Inline(c.Output)
	}
	if len(c.FlakyAt) > 0 {
		line += "; flaky at " + Inline(strings.Join(c.FlakyAt, ", ")) + " (it failed, then passed on the same tree)"
	}
	if len(c.FailedAt) > 0 && c.Status != run.CheckFailed {
		line += "; failed earlier, at " + Inline(strings.Join(c.FailedAt, ", "))
	}
	if c.FailsOnBase {
		line += "; it fails on the base too"
	}
	if len(c.Vanished) > 0 {
		line += "\n  - ran on the base, and no longer: " + Inline(text.List(c.Vanished, 10))
	}
	if c.Status == run.CheckFailed && len(c.Tests) > 0 {
		line += "\n  - " + Inline(text.Line(c.Failure(), 500))
	} else if c.Status == run.CheckFailed && c.Output != "" {
		line += "\n  - " + code(text.Tail(c.Output, 300))
	}
	return line
}

func ruling(r run.Ruling, indent string) string {
	line := "**" + r.ID + " " + r.Verdict() + "**: " + Inline(r.Subject())
	for _, evidence := range r.Evidence {
		line += "\n" + indent + "- " + Inline(evidence)
	}
	return line
}

func finding(f run.Finding) string {
	line := fmt.Sprintf("%s, **%s** from %s: %s", f.ID, f.Severity, Inline(f.Judge), Inline(f.Words()))
	if f.Path != "" {
		line += " " + code(f.Path)
	}
	return line
}

func (r Report) requirement(q Requirement) string {
	return "**" + q.ID + "** " + Inline(q.Text) + cmp.Or(r.tasks(q.Tasks), "\n  - no task names it")
}

// tasks lists the named tasks, each with its commit and the criteria that are its evidence.
func (r Report) tasks(ids []string) (lines string) {
	for _, s := range r.Stories {
		if slices.Contains(ids, s.Task.ID) {
			evidence := lists.Map(s.Criteria, func(c run.Ruling) string { return c.ID })
			lines += "\n  - " + taskLine(s) + "; evidence under " + strings.Join(evidence, ", ")
		}
	}
	return lines
}

func taskLine(s run.Story) string {
	line := "task " + code(s.Task.ID) + ", " + Inline(s.Task.Title)
	if !s.Done {
		return line + ": not merged"
	}
	return fmt.Sprintf("%s: commit %.10s", line, s.Commit)
}

func story(s run.Story) string {
	lines := []string{taskLine(s)}
	if s.Summary != "" {
		lines = append(lines, Inline(s.Summary))
	}
	return strings.Join(append(lines, lists.Map(s.Criteria, func(r run.Ruling) string { return ruling(r, "    ") })...), "\n  - ")
}
