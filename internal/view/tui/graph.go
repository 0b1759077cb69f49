package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// row is a line of the graph: one step, or several that are best read as one.
type row struct {
	status       run.Status
	name, detail string
	took         time.Duration
	usd          float64
	steps        int
}

func (r row) active() bool { return r.status == run.Running || r.status == run.Waiting }

// rows turns the steps into rows. Steps that run side by side share a row, as do those of a task, unless one is at work.
func (m *model) rows() []row {
	var rows []row
	for steps := m.run.Steps; len(steps) > 0; {
		n := 1
		for n < len(steps) && shareRow(steps[0], steps[n]) {
			n++
		}
		group := make([]row, n)
		for i, step := range steps[:n] {
			group[i] = m.row(step)
		}
		if id := steps[0].Task; id != "" {
			rows = append(rows, m.run.tasks[id].rows(oneLine(id), group)...)
		} else {
			rows = append(rows, waveRows(group)...)
		}
		steps = steps[n:]
	}
	return rows
}

func shareRow(a, b run.StepView) bool {
	return a.Task == b.Task && (a.Task != "" || a.Pass == b.Pass && slices.Equal(a.Needs, b.Needs))
}

func (m *model) row(step run.StepView) row {
	r := row{status: step.Status, name: step.Role, detail: step.Summary, took: time.Duration(step.Seconds * float64(time.Second)), steps: 1}
	switch step.Kind {
	case result.Check:
		r.name = "checks"
	case result.Ask:
		r.name = "you"
	case result.Command:
		r.name = step.Stage
	}
	r.name = step.Numbered(oneLine(cmp.Or(r.name, string(step.Kind))))
	if step.CostUSD != nil {
		r.usd = *step.CostUSD
	}
	if step.Rejected || step.Refused {
		r.status = run.Failed
	}
	if slices.ContainsFunc(m.run.Asks, func(ask run.Ask) bool { return ask.Step == step.ID }) {
		r.status = run.Waiting
	}
	if try, ok := m.run.tries[step.ID]; ok && step.Status == run.Running {
		r.took, r.detail = r.took+m.now.Sub(try.began), cmp.Or(m.actions[step.ID], step.Objective)
	}
	if r.detail = oneLine(r.detail); step.Retry > 0 {
		r.detail = strings.TrimSuffix(fmt.Sprintf("retry %s: %s", run.OfRetries(step.Retry), r.detail), ": ")
	}
	return r
}

func waveRows(wave []row) []row {
	sameStatus := !slices.ContainsFunc(wave, func(r row) bool { return r.status != wave[0].status })
	if len(wave) > 1 && (!sameStatus || wave[0].active() || wave[0].status == run.Failed) {
		for i := range wave {
			wave[i].name = "∥ " + wave[i].name
		}
		return wave
	}
	all := wave[0]
	for _, r := range wave[1:] {
		all.name, all.took, all.usd, all.steps = all.name+" ∥ "+r.name, max(all.took, r.took), all.usd+r.usd, all.steps+1
	}
	return []row{all}
}

func (t task) rows(id string, steps []row) []row {
	whole := sum(steps)
	whole.name, whole.detail, whole.status = id, oneLine(t.title), run.Pending
	if t.status.Over() {
		whole.status = t.status
	}
	if t.waived {
		whole.status, whole.detail = run.Failed, "waived: "+whole.detail
	}
	active := slices.DeleteFunc(steps, func(r row) bool { return !r.active() })
	for i := range active {
		active[i].name, active[i].detail = id+" "+active[i].name, cmp.Or(active[i].detail, whole.detail)
	}
	if len(active) > 0 {
		return active
	}
	return []row{whole}
}

func sum(rows []row) (all row) {
	for _, r := range rows {
		all.took, all.usd, all.steps = all.took+r.took, all.usd+r.usd, all.steps+r.steps
	}
	return all
}

// fit keeps the rows at work, and as many of their neighbours as there is room for.
func fit(rows []row, height int) []row {
	if len(rows) <= height {
		return rows
	}
	var anchors []int
	for i, r := range rows {
		if r.active() {
			anchors = append(anchors, i)
		}
	}
	if len(anchors) == 0 {
		// The place where the work stopped.
		at := len(rows) - 1
		for at > 0 && (rows[at].status == run.Pending || rows[at].status == run.Skipped) {
			at--
		}
		anchors = []int{at}
	}
	for radius := height; radius >= 0; radius-- {
		if collapsed := collapse(rows, anchors, radius); len(collapsed) <= height {
			return collapsed
		}
	}
	kept := make([]row, min(len(anchors), max(height, 0)))
	for i := range kept {
		kept[i] = rows[anchors[i]]
	}
	if last := len(kept) - 1; last > 0 && len(kept) < len(anchors) {
		kept[last] = row{detail: fmt.Sprintf("%d more at work", len(anchors)-last)}
	}
	return kept
}

// collapse replaces each stretch of rows that is further than radius from every anchor with one row that counts its steps.
func collapse(rows []row, anchors []int, radius int) (collapsed []row) {
	from := 0
	hide := func(to int) {
		if to-from > 1 {
			hidden := sum(rows[from:to])
			collapsed, from = append(collapsed, row{detail: text.Count(hidden.steps, "step"), usd: hidden.usd}), to
		}
	}
	for _, anchor := range anchors {
		hide(anchor - radius)
		to := min(anchor+radius+1, len(rows))
		collapsed, from = append(collapsed, rows[from:to]...), to
	}
	hide(len(rows))
	return append(collapsed, rows[from:]...)
}

func (m *model) drawRows(rows []row) []string {
	width, column := min(m.width, 120), 9
	for _, r := range rows {
		if name := ansi.StringWidth(r.name); name <= min(20, width/4) {
			column = max(column, name)
		}
	}
	lines := make([]string, len(rows))
	for i, r := range rows {
		mark, style := r.mark()
		body := strings.TrimRight(pad(r.name, column)+"  "+r.detail, " ")
		switch {
		case r.name == "":
			body = m.colours.paint(faint, r.detail)
		case style == faint:
			body = m.colours.paint(faint, body)
		}
		var took, cost, figures string
		if r.took > 0 {
			took = formatClock(r.took)
		}
		if r.usd > 0 {
			cost = dollars(r.usd)
		}
		if figures = took; width >= 60 && m.run.CostUSD != nil && took+cost != "" {
			figures = fmt.Sprintf("%s %6s", took, cost)
		}
		lines[i] = justify("  "+m.colours.paint(style, mark)+" "+body, m.colours.paint(faint, figures), width)
	}
	return lines
}

func (r row) mark() (string, ansi.Attr) {
	switch r.status {
	case run.Done:
		return "✓", green
	case run.Failed:
		return "✗", red
	case run.Running:
		return "▸", cyan
	case run.Waiting:
		return "?", yellow
	case run.Pending:
		return "·", faint
	case run.Skipped:
		return "-", faint
	}
	return "⋮", faint
}
