package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/text"
)

// This file draws Mermaid's sequence diagrams, with the boxes and arrows of a flowchart.

// sequenceRow is a message, a note, or with no actors the border of a block such as a loop.
type sequenceRow struct {
	from, to *chartBox
	label    *chartBox
	// arrow is as it was written, and empty for a note.
	arrow string
}

// parseSequence returns nil unless it understands all of the source.
func parseSequence(source string) *chart {
	source, ok := strings.CutPrefix(strings.TrimSpace(source), "sequenceDiagram")
	if !ok {
		return nil
	}
	const actor = `\s*([\pL\d_.]+(?: [\pL\d_.]+)*)\s*`
	c := &chart{Kind: "Sequence diagram"}
	var rows []sequenceRow
	for line := range strings.Lines(source) {
		match := func(pattern string) []string {
			return text.Regexp(`(?i)^(?:` + pattern + `)$`).FindStringSubmatch(strings.TrimSpace(line))
		}
		if m := match(`(?:participant|actor) (.+?)(?: as (.+))?`); m != nil {
			c.box(m[1], "[", cmp.Or(m[2], m[1]))
		} else if m := match(actor + `(--?(?:>>?|x|\)))[+-]?` + actor + `:(.*)`); m != nil {
			rows = append(rows, sequenceRow{c.box(m[1], "", ""), c.box(m[3], "", ""), &chartBox{Lines: labelLines(m[4])}, m[2]})
		} else if m := match(`note (?:over|left of|right of)` + actor + `(?:,` + actor + `)?:(.*)`); m != nil {
			rows = append(rows, sequenceRow{c.box(m[1], "", ""), c.box(cmp.Or(m[2], m[1]), "", ""), &chartBox{Shape: "round", Lines: labelLines(m[3])}, ""})
		} else if m := match(`(?:loop|alt|else|opt|par|and|critical|option|break|end)\b.*`); m != nil {
			rows = append(rows, sequenceRow{label: &chartBox{Lines: labelLines(m[0])}})
		} else if match(`|autonumber|(?:de)?activate .*`) == nil {
			return nil
		}
	}
	if len(c.Boxes) == 0 || len(c.Boxes)+len(rows) > maxChartBoxes {
		return nil
	}
	c.placeRows(rows, c.placeActors(rows))
	return c
}

// placeActors puts them in columns of one width, in which every label fits, and returns that.
func (c *chart) placeActors(rows []sequenceRow) (column int) {
	for _, box := range c.Boxes {
		box.measure()
		column, c.Height = max(column, box.Width+chartGap), max(c.Height, box.Height+chartGap)
	}
	for _, row := range rows {
		row.label.measure()
		apart := slices.Index(c.Boxes, row.to) - slices.Index(c.Boxes, row.from)
		column = max(column, (row.label.Width+chartGap)/max(apart, -apart, 1))
	}
	for i, box := range c.Boxes {
		box.X, box.Y = i*column+column/2, c.Height/2
	}
	return column
}

func (c *chart) placeRows(rows []sequenceRow, column int) {
	actors := c.Boxes
	c.Width = column * len(actors)
	for _, row := range rows {
		label, arrow := row.label, &chartArrow{Dotted: strings.HasPrefix(row.arrow, "--"), Head: true}
		label.X, label.Y = c.Width/2, c.Height+label.Height/2
		if row.from != nil {
			label.X = (row.from.X + row.to.X) / 2
		}
		c.Boxes, c.Height = append(c.Boxes, label), c.Height+label.Height+chartGap
		switch y := c.Height - chartGap + chartGap/4; {
		case row.from == nil:
			arrow = &chartArrow{Dotted: true, Path: fmt.Sprintf("M0 %dH%d", label.Y, c.Width)}
		case row.arrow == "":
			continue
		case row.from == row.to:
			arrow.Path = fmt.Sprintf("M%d %dh%dv%dh-%[3]d", label.X, y, chartGap, chartGap/2)
		default:
			arrow.Path = fmt.Sprintf("M%d %dH%d", row.from.X, y, row.to.X)
		}
		c.Arrows = append(c.Arrows, arrow)
	}
	for _, box := range actors {
		c.Arrows = append(c.Arrows, &chartArrow{Dotted: true, Path: fmt.Sprintf("M%d %dV%d", box.X, box.Y, c.Height)})
	}
}
