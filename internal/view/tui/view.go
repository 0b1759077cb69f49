package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"muster/internal/core/lists"
	"muster/internal/core/run"
)

// page is a document, a diff, the findings or the whole graph, to scroll through.
type page struct {
	title, text           string
	diff, graph, findings bool
	top                   int
	// chosen is the id of the finding that the keys are for.
	chosen string
	// lines are the text as it was last laid out, for width.
	lines []string
	width int
}

func (m *model) View() tea.View {
	if m.run.ID == "" {
		return tea.View{AltScreen: true}
	}
	return m.frame(m.header(), m.body, m.keys())
}

// summary is what stays in the terminal after the view closes.
func (m *model) summary() string {
	return m.join(append(m.header(), m.drawRows(fit(m.rows(), 14))...))
}

func (m *model) header() []string {
	v, width := m.run, min(m.width, 120)
	var figures []string
	if v.Tasks > 0 {
		const cells = 10
		bar, full := "", cells*v.TasksDone/v.Tasks
		if width >= 80 {
			bar = m.colours.paint(green, strings.Repeat("█", full)) + m.colours.paint(faint, strings.Repeat("░", cells-full)) + " "
		}
		figures = append(figures, fmt.Sprintf("%s%d/%d tasks", bar, v.TasksDone, v.Tasks))
	}
	if v.TasksWaived > 0 {
		figures = append(figures, m.colours.paint(yellow, fmt.Sprint(v.TasksWaived, " waived")))
	}
	switch {
	case v.CostUSD != nil && v.Notional:
		figures = append(figures, "~"+dollars(*v.CostUSD)+" of "+dollars(v.BudgetUSD))
	case v.CostUSD != nil:
		figures = append(figures, dollars(*v.CostUSD)+" of "+dollars(v.BudgetUSD))
	case v.Tokens > 0:
		figures = append(figures, fmt.Sprintf("%d tokens", v.Tokens))
	}
	status := string(m.status())
	if v.Paused {
		status = "paused"
	} else if v.Queued {
		status = "queued"
	}
	kind, spend := fmt.Sprintf("%s · %s · %s risk", v.Type, v.Level, v.Risk), strings.Join(figures, " · ")
	if withMode := kind + " · " + string(v.Mode); ansi.StringWidth(withMode+"  "+spend) <= width {
		kind = withMode
	}
	return []string{
		justify(m.colours.paint(bold, oneLine(v.Title)), v.ID+" "+status, width),
		justify(m.colours.paint(faint, kind), spend, width),
	}
}

// body is the page, or the graph above what the person is asked. It keeps their scrolling within bounds.
func (m *model) body(height int) []string {
	if p := m.page; p != nil {
		var lines []string
		lines, p.top = m.window(oneLine(p.title), m.pageLines(p), p.top, height)
		return lines
	}
	rows := m.rows()
	title, lines, start := m.panel()
	if title == "" {
		return append(m.drawRows(fit(rows, height-1)), "")
	}
	lines, top := m.window(title, lines, start+m.scrolled, height-min(len(rows), height/3))
	m.scrolled = top - start
	return append(m.drawRows(fit(rows, height-len(lines))), lines...)
}

func (m *model) scroll(by int) {
	if m.page != nil {
		m.page.top += by
	} else {
		m.scrolled += by
	}
}

// panel returns the title and text of what the person is asked, and the index of the first line that is new to them.
func (m *model) panel() (title string, lines []string, start int) {
	ask, width := m.shown(), min(m.width, 120)
	switch {
	case ask == nil && m.run.Queued:
		return "queued", wrap("It "+m.run.QueuedFor+".", width), 0
	case ask == nil && m.stays && (m.run.Status.Over() || len(m.run.remarks) > 0 && !m.run.inDialogue):
		return m.outcome(width)
	case ask == nil && m.buildable():
		return "written up", wrap("The idea is on the branch "+m.run.Branch+". Build it now?", width), 0
	case ask != nil && ask.Kind == run.AskDialogue, ask == nil && m.run.inDialogue && len(m.run.talk) > 0:
		for _, turn := range m.run.talk {
			start = len(lines)
			if lines = append(lines, wrap(turn.said, width)...); turn.reply != "" {
				lines, start = append(lines, ""), len(lines)
				lines = append(append(lines, m.yours(turn.reply, width)...), "")
			}
		}
		return "dialogue", lines, start
	case ask == nil:
		return "", nil, 0
	}
	words := ask.Text
	for i, option := range ask.Options {
		words += fmt.Sprintf("\n  %d. %s", i+1, option)
	}
	if ask.Default != "" {
		words += "\nThe default: " + ask.Default
	}
	if title = fmt.Sprintf("%s at %s", ask.Kind, oneLine(ask.Step)); len(m.run.Asks) > 1 {
		title += fmt.Sprintf(" (%s, one of %d)", ask.ID, len(m.run.Asks))
	}
	return title, wrap(words, width), 0
}

// yours lays out what the person said.
func (m *model) yours(words string, width int) []string {
	return lists.Map(wrap("you › "+words, width), func(line string) string { return m.colours.paint(cyan, line) })
}

func (m *model) pageLines(p *page) []string {
	if p.findings {
		return slices.Concat(m.findingBlocks()...)
	}
	if p.graph {
		return m.drawRows(m.rows())
	}
	if p.width == m.width {
		return p.lines
	}
	p.lines, p.width = nil, m.width
	styles, wrapper := map[byte]ansi.Attr{'#': bold}, func(line string) string { return breakLines(line, min(m.width, 120)) }
	if p.diff {
		styles = map[byte]ansi.Attr{'+': green, '-': red, '@': cyan, 'd': bold}
		wrapper = func(line string) string { return ansi.Hardwrap(line, m.width, true) }
	}
	for line := range strings.SplitSeq(strings.TrimRight(plain(p.text), "\n"), "\n") {
		style, styled := styles[(line + " ")[0]]
		for part := range strings.SplitSeq(wrapper(line), "\n") {
			if styled {
				part = m.colours.paint(style, part)
			}
			p.lines = append(p.lines, part)
		}
	}
	return p.lines
}
