package cli

import (
	"fmt"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/view/report"
)

// This file words where a run stands.

// statusLines gives the run's open asks and its status, and what to type next.
func statusLines(v run.View) []string {
	lines := attemptLines(v)
	if len(lines) > 0 && len(v.Asks) == 0 {
		lines = append(lines, "")
	}
	for _, ask := range v.Asks {
		lines = append(lines, askLines(v.ID, ask)...)
	}
	if v.Error != nil && (len(v.Asks) == 0 || v.Asks[0].Error == nil || *v.Asks[0].Error != *v.Error) {
		lines = append(lines, "error: "+v.Error.Message)
	}
	if v.Status.Over() {
		lines = append(lines, findingLines(v)...)
	}
	lines = append(lines, headline(v))
	if v.Queued {
		lines = append(lines, "it "+text.Plain(v.QueuedFor))
	}
	if v.BranchDeleted {
		lines = append(lines, fmt.Sprintf("note: the branch was deleted, or is only in a teammate's clone; get it with: git branch %s %.10s", v.Branch, v.Commit))
	}
	if v.Unverified != "" {
		lines = append(lines, "not verified: "+v.Unverified)
	}
	for _, caveat := range v.Caveats {
		lines = append(lines, "note: "+caveat)
	}
	if v.PullRequest != "" {
		lines = append(lines, "pull request: "+v.PullRequest)
	}
	return append(lines, nextLine(v.Next...))
}

func askLines(id string, ask run.Ask) []string {
	lines := []string{"", fmt.Sprintf("%s %s, at %s:", ask.Kind, ask.ID, ask.Step), indent(ask.Text, "  ")}
	for _, option := range ask.Options {
		lines = append(lines, "  option: "+option)
	}
	if ask.Document != "" {
		lines = append(lines, "  read the document with: muster diff "+id)
	}
	if ask.Default != "" {
		lines = append(lines, "  default: "+ask.Default)
	}
	return append(lines, "")
}

func headline(v run.View) string {
	line := fmt.Sprintf("%s: run %s", v.Status, v.ID)
	if v.Paused {
		line = "paused for your edits: run " + v.ID
	}
	add := func(holds bool, words string) {
		if holds {
			line += words
		}
	}
	open := len(run.OpenFindings(v.Findings))
	add(v.Branch != "", " on "+v.Branch)
	add(v.Queued, ", queued")
	add(v.After != "", ", after "+v.After)
	add(v.Verified, ", verified")
	add(v.Merged, ", merged")
	add(v.Reverted, ", merged and then reverted")
	add(open > 0, ", with "+text.Count(open, "open finding"))
	add(v.Status != run.Running, " ("+report.Cost(v)+")")
	return line
}

// findingLines names the first of the open and waived findings, but for those that the answer of an audit or a review lists.
func findingLines(v run.View) (lines []string) {
	const shown, width = 10, 300
	oneLine := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	answer := oneLine(v.Answer)
	left := lists.Filter(append(run.OpenFindings(v.Findings), run.WithState(v.Findings, run.Waived)...), func(f run.Finding) bool {
		return v.Branch != "" || !strings.Contains(answer, oneLine(f.Text))
	})
	for _, f := range left[:min(len(left), shown)] {
		f.Text, f.Remark = text.Line(f.Text, width), ""
		lines = append(lines, string(f.State)+": "+oneLine(f.String()))
	}
	if len(left) > shown {
		lines = append(lines, fmt.Sprintf("and %d more, in: muster report %s", len(left)-shown, v.ID))
	}
	return lines
}
