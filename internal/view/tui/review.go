package tui

import (
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"muster/internal/app"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// This file is the review of a run's work: its outcome, its findings, and what the person says to those.

func (m *model) reviewKeys() (keys []key) {
	if len(m.run.Findings) > 0 {
		first := run.OpenFirst(m.run.Findings)[0]
		keys = append(keys, key{"n", "findings", m.open(&page{title: "findings", findings: true, chosen: first.ID})})
	}
	if !m.run.revisable || m.busy {
		return keys
	}
	ask := func(words string) tea.Cmd { return m.revise(app.Question(words)) }
	more := func(words string) tea.Cmd { return m.revise(app.Message{Text: words, Change: true}) }
	return append(keys, key{"?", "ask", m.askFor("your question", ask)}, key{"m", "request more", m.askFor("what should change", more)})
}

func (m *model) revise(said app.Message) tea.Cmd {
	return m.do("", func(ctx context.Context, a *app.App) error { return a.Revise(ctx, m.id, said) })
}

// findingKeys are those of the page of findings.
func (m *model) findingKeys() []key {
	findings := run.OpenFirst(m.run.Findings)
	at := max(slices.IndexFunc(findings, func(f run.Finding) bool { return f.ID == m.page.chosen }), 0)
	move := func(by int) func() tea.Cmd {
		return func() tea.Cmd {
			to := (at + by + len(findings)) % len(findings)
			m.page.chosen, m.page.top = findings[to].ID, len(slices.Concat(m.findingBlocks()[:to]...))
			return nil
		}
	}
	fix := func(name, what string) func() tea.Cmd {
		return func() tea.Cmd {
			m.prompt = &prompt{question: "fix " + what + "; a note, if you like", optional: true, send: func(note string) tea.Cmd {
				return m.revise(app.Message{Text: note, Fix: []string{name}})
			}}
			return nil
		}
	}
	var keys []key
	if len(findings) > 1 {
		keys = []key{{"↑↓", "choose", nil}, {"up", "", move(-1)}, {"k", "", move(-1)}, {"down", "", move(1)}, {"j", "", move(1)}}
	}
	if chosen := findings[at]; chosen.Fixable {
		keys = append(keys, key{"x", "fix " + chosen.ID, fix(chosen.ID, chosen.ID)})
	}
	if open := lists.Count(findings, func(f run.Finding) bool { return f.IsOpen() && f.Fixable }); open > 1 {
		keys = append(keys, key{"X", "fix all open", fix("all", text.Count(open, "finding"))})
	}
	return keys
}

// findingBlocks lays out each finding in full.
func (m *model) findingBlocks() [][]string {
	return lists.Map(run.OpenFirst(m.run.Findings), func(f run.Finding) []string {
		style := faint
		if f.IsOpen() {
			style = bold
		}
		head := m.colours.paint(style, oneLine(fmt.Sprintf("%s %s · %s · %s", f.ID, f.State, f.Severity, f.Judge)))
		block := []string{m.pointer(f.ID == m.page.chosen) + head}
		for _, line := range wrap(f.Path+"\n"+f.Words(), min(m.width, 120)-4) {
			block = append(block, "    "+line)
		}
		return block
	})
}

// pointer is the margin of a line that can be chosen.
func (s *screen) pointer(chosen bool) string {
	if chosen {
		return s.colours.paint(cyan, "› ")
	}
	return "  "
}

// outcome is the panel of a run that has ended, or did once: what is open, and then the conversation.
// It starts at the person's last words, while those are worked on or have an answer.
func (m *model) outcome(width int) (title string, lines []string, start int) {
	v := m.run
	if title = "conversation"; v.Status.Over() {
		title = v.Standing()
		for _, words := range openPoints(v.View) {
			lines = append(lines, wrap(words, width)...)
		}
	}
	for _, remark := range v.remarks {
		if len(lines) > 0 {
			lines = append(lines, "")
		}
		if remark.Kind == run.Revised {
			start, lines = len(lines), append(lines, m.yours(remark.Text, width)...)
		} else {
			lines = append(lines, wrap(remark.Text, width)...)
		}
	}
	if v.Status.Over() && v.Answer == "" {
		start = 0
	}
	return title, lines, start
}

// openPoints says what is left to do about a run that has ended, but for what has a key.
func openPoints(v run.View) (points []string) {
	if v.Error != nil {
		points = append(points, "error: "+v.Error.Message)
	}
	if v.Unverified != "" {
		points = append(points, "not verified: "+v.Unverified)
	}
	for _, f := range run.OpenFindings(v.Findings) {
		points = append(points, "open: "+text.Line(f.String(), 150))
	}
	for _, caveat := range v.Caveats {
		points = append(points, "note: "+caveat)
	}
	for _, command := range v.NextBut("revise", "diff") {
		points = append(points, "next: "+command)
	}
	return points
}
