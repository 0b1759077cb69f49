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
	status     run.Status
	name, says string
	took       time.Duration
	usd        float64
	steps      int
}

func (r row) active() bool { return r.status == run.Running || r.status == run.Waiting }

// rows draws the steps. Those side by side share a row, as do those of a task, unless one is at work.
func (m *model) rows() []row {
	var rows []row
	for steps := m.run.Steps; len(steps) > 0; {
		n := 1
		for n < len(steps) && together(steps[0], steps[n]) {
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

func together(a, b run.StepView) bool {
	return a.Task == b.Task && (a.Task != "" || a.Pass == b.Pass && slices.Equal(a.Needs, b.Needs))
}

func (m *model) row(step run.StepView) row {
	r := row{status: step.Status, name: step.Role, says: step.Summary, took: time.Duration(step.Seconds * float64(time.Second)), steps: 1}
	switch step.Kind {
	case result.Check:
		r.name = "checks"
	case result.Ask:
		r.name = "you"
	case result.Command:
		r.name = step.Stage
	}
	r.name = oneLine(cmp.Or(r.name, string(step.Kind)))
	if step.CostUSD != nil {
		r.usd = *step.CostUSD
	}
	if step.Rejected {
		r.status = run.Failed
	}
	if slices.ContainsFunc(m.run.Asks, func(ask run.Ask) bool { return ask.Step == step.ID }) {
		r.status = run.Waiting
	}
	if try, ok := m.run.tries[step.ID]; ok && step.Status == run.Running {
		r.took, r.says = r.took+m.now.Sub(try.began), cmp.Or(m.actions[step.ID], step.Objective)
	}
	if r.says = oneLine(r.says); step.Retry > 0 {
		r.says = strings.TrimSuffix(fmt.Sprintf("retry %d/2: %s", step.Retry, r.says), ": ")
	}
	return r
}

func waveRows(wave []row) []row {
	alike := !slices.ContainsFunc(wave, func(r row) bool { return r.status != wave[0].status })
	if len(wave) > 1 && (!alike || wave[0].active() || wave[0].status == run.Failed) {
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
	whole.name, whole.says, whole.status = id, oneLine(t.title), run.Pending
	if t.status.Over() {
		whole.status = t.status
	}
	active := slices.DeleteFunc(steps, func(r row) bool { return !r.active() })
	for i := range active {
		active[i].name, active[i].says = id+" "+active[i].name, cmp.Or(active[i].says, whole.says)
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
	for reach := height; reach >= 0; reach-- {
		if folded := fold(rows, anchors, reach); len(folded) <= height {
			return folded
		}
	}
	kept := make([]row, min(len(anchors), max(height, 0)))
	for i := range kept {
		kept[i] = rows[anchors[i]]
	}
	if last := len(kept) - 1; last > 0 && len(kept) < len(anchors) {
		kept[last] = row{says: fmt.Sprintf("%d more at work", len(anchors)-last)}
	}
	return kept
}

// fold turns each stretch of rows that is out of the anchors' reach into one.
func fold(rows []row, anchors []int, reach int) (folded []row) {
	from := 0
	hide := func(to int) {
		if to-from > 1 {
			hidden := sum(rows[from:to])
			folded, from = append(folded, row{says: text.Count(hidden.steps, "step"), usd: hidden.usd}), to
		}
	}
	for _, anchor := range anchors {
		hide(anchor - reach)
		to := min(anchor+reach+1, len(rows))
		folded, from = append(folded, rows[from:to]...), to
	}
	hide(len(rows))
	return append(folded, rows[from:]...)
}

func (m *model) draw(rows []row) []string {
	width, column := min(m.width, 120), 9
	for _, r := range rows {
		if name := ansi.StringWidth(r.name); name <= min(20, width/4) {
			column = max(column, name)
		}
	}
	lines := make([]string, len(rows))
	for i, r := range rows {
		mark, style := r.mark()
		body := strings.TrimRight(pad(r.name, column)+"  "+r.says, " ")
		switch {
		case r.name == "":
			body = m.colours.paint(faint, r.says)
		case style == faint:
			body = m.colours.paint(faint, body)
		}
		var took, cost, figures string
		if r.took > 0 {
			took = clock(r.took)
		}
		if r.usd > 0 {
			cost = dollars(r.usd)
		}
		if figures = took; width >= 60 && m.run.CostUSD != nil && took+cost != "" {
			figures = fmt.Sprintf("%s %6s", took, cost)
		}
		lines[i] = spread("  "+m.colours.paint(style, mark)+" "+body, m.colours.paint(faint, figures), width)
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
