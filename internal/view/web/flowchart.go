package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// This file draws Mermaid's flowcharts: boxes and arrows. Whatever else a diagram has, it is not drawn at all rather than wrongly.

const (
	maxChartSource = 8 << 10
	maxChartBoxes  = 400
	charWidth      = 7
	lineHeight     = 16
	boxPadding     = 12
	chartGap       = 22
)

type chart struct {
	Kind          string
	Width, Height int
	Boxes         []*chartBox
	Arrows        []*chartArrow

	sideways, backwards bool
}

// chartBox is a node or, with the Shape "", a point that an arrow passes, perhaps with its label.
type chartBox struct {
	Shape string
	Lines []string
	// Group names the subgraph that it is in, as a last line.
	Group string
	// X and Y are those of its middle.
	X, Y, Width, Height int

	id     string
	rank   int
	before []*chartBox
}

type chartArrow struct {
	Path               string
	Dotted, Head, Tail bool

	from, to *chartBox
	label    string
	points   []*chartBox
}

// parseChart returns nil unless it understands all of the source that says more than how it should look.
func parseChart(source string) *chart {
	if len(source) > maxChartSource {
		return nil
	}
	source = text.Regexp(`(?m)^\s*(?:%%|(?:style|classDef|class|linkStyle|click|direction) ).*$`).ReplaceAllString(text.WithoutFrontMatter(source), "")
	return cmp.Or(parseFlowchart(source), parseSequence(source))
}

// chartReader takes a flowchart's source apart, from its start.
type chartReader struct {
	*chart
	rest string
	// groups are the titles of the subgraphs that are open, and titles those of all, by id.
	groups []string
	titles map[string]string
}

func (r *chartReader) take(pattern string) []string {
	m := text.Regexp(`^[ \t]*(?:` + pattern + `)`).FindStringSubmatch(r.rest)
	if m != nil {
		r.rest = r.rest[len(m[0]):]
	}
	return m
}

func parseFlowchart(source string) *chart {
	r := chartReader{rest: source, titles: map[string]string{}}
	header := r.take(`\s*(?:flowchart|graph)(?: +(TD|TB|BT|LR|RL))?[ \t]*[;\n][\s;]*`)
	if header == nil {
		return nil
	}
	r.chart = &chart{Kind: "Flowchart", sideways: header[1] == "LR" || header[1] == "RL", backwards: header[1] == "BT" || header[1] == "RL"}
	for r.rest != "" {
		if !r.statement() || r.take(`[;\n][\s;]*|$`) == nil {
			return nil
		}
	}
	for _, box := range r.Boxes {
		if title := r.titles[box.id]; title != "" {
			box.Lines = labelLines(title)
		}
	}
	if len(r.Boxes) == 0 || slices.ContainsFunc(r.Arrows, func(a *chartArrow) bool { return a.from == a.to }) || !r.layOut() {
		return nil
	}
	return r.chart
}

// statement reads the start or end of a subgraph, or nodes with the links between them.
func (r *chartReader) statement() bool {
	if m := r.take(`subgraph +([^\[\n;]+)(?:\[([^\n]*)\])?`); m != nil {
		title := strings.Join(labelLines(cmp.Or(m[2], m[1])), " ")
		r.groups, r.titles[strings.TrimSpace(m[1])] = append(r.groups, title), title
		return true
	}
	if len(r.groups) > 0 && r.take(`end\b`) != nil {
		r.groups = r.groups[:len(r.groups)-1]
		return true
	}
	sources := r.nodes()
	for sources != nil && len(r.Arrows) <= maxChartBoxes {
		link := r.take(`(<)?(?:(?:--|==|-\.) *([^-=.>\s][^\n]*?) *)?(-{2,}>|-{3,}|-?\.+->?|={2,}>|={3,})(?: *\|([^|\n]*)\|)?`)
		if link == nil {
			return true
		}
		targets := r.nodes()
		for _, from := range sources {
			for _, to := range targets {
				r.Arrows = append(r.Arrows, &chartArrow{
					from: from, to: to, label: link[2] + link[4], Dotted: strings.Contains(link[3], "."), Head: strings.HasSuffix(link[3], ">"), Tail: link[1] != "",
				})
			}
		}
		sources = targets
	}
	return false
}

// nodes reads one, or several that are joined by &.
func (r *chartReader) nodes() (boxes []*chartBox) {
	for boxes == nil || r.take(`&`) != nil {
		node := r.take(`([\pL\d_]+(?:-[\pL\d_]+)*)(?:([\[({]{1,2})("[^"\n]*"|[^\])}"\n]*)[\])}]{1,2})?(?::::\w+)?`)
		if node == nil || len(boxes) > maxChartBoxes {
			return nil
		}
		box := r.box(node[1], node[2], node[3])
		box.Group, boxes = cmp.Or(box.Group, strings.Join(r.groups, " / ")), append(boxes, box)
	}
	return boxes
}

// box returns the node with the id, which a bracket gives its shape and label.
func (c *chart) box(id, bracket, label string) *chartBox {
	box := lists.Last(c.Boxes, func(b *chartBox) bool { return b.id == id })
	if box == nil {
		box = &chartBox{id: id, Shape: "box", Lines: []string{id}}
		c.Boxes = append(c.Boxes, box)
	}
	if bracket != "" {
		box.Shape, box.Lines = cmp.Or(map[byte]string{'(': "round", '{': "choice"}[bracket[0]], "box"), labelLines(label)
	}
	return box
}

func labelLines(label string) []string {
	return text.Regexp(`\s*(?:<br\s*/?>|\\n)\s*`).Split(strings.Trim(label, ` "`), -1)
}

// layOut puts the nodes in every second rank, and between them the points of arrows, so that no arrow crosses a node.
func (c *chart) layOut() bool {
	c.rankNodes()
	for _, a := range c.Arrows {
		upper, lower := a.from, a.to
		if upper.rank > lower.rank {
			upper, lower = lower, upper
		}
		a.points = []*chartBox{upper}
		for rank := upper.rank + 1; rank < lower.rank; rank++ {
			point := &chartBox{rank: rank, before: lists.Newest(a.points, 1)}
			if rank == (upper.rank+lower.rank)/2 && a.label != "" {
				point.Lines = labelLines(a.label)
			}
			a.points, c.Boxes = append(a.points, point), append(c.Boxes, point)
		}
		lower.before, a.points = append(lower.before, a.points[len(a.points)-1]), append(a.points, lower)
		if upper != a.from {
			a.points = slices.Clone(a.points)
			slices.Reverse(a.points)
		}
		if len(c.Boxes) > maxChartBoxes {
			return false
		}
	}
	c.placeBoxes()
	for _, a := range c.Arrows {
		c.trace(a)
	}
	return true
}

// rankNodes puts each node after all that lead to it, but for the arrows that close a loop.
func (c *chart) rankNodes() {
	var order []*chartBox
	seen := map[*chartBox]bool{}
	var visit func(*chartBox)
	visit = func(box *chartBox) {
		if !seen[box] {
			seen[box] = true
			for _, a := range lists.Filter(c.Arrows, func(a *chartArrow) bool { return a.from == box }) {
				visit(a.to)
			}
			order = slices.Insert(order, 0, box)
		}
	}
	for _, box := range c.Boxes {
		visit(box)
	}
	for i, box := range order {
		for _, a := range c.Arrows {
			if a.from == box && slices.Index(order, a.to) > i {
				a.to.rank = max(a.to.rank, box.rank+2)
			}
		}
	}
}

// placeBoxes works as if the chart went down, and turns it at the end. A box goes as near below those before it as there is room.
func (c *chart) placeBoxes() {
	ranks := make([][]*chartBox, slices.MaxFunc(c.Boxes, func(a, b *chartBox) int { return a.rank - b.rank }).rank+1)
	for _, box := range c.Boxes {
		box.measure()
		if ranks[box.rank] = append(ranks[box.rank], box); c.sideways {
			box.Width, box.Height = box.Height, box.Width
		}
	}
	left, right := 0, 0
	for _, rank := range ranks {
		depth, wanted, got := 0, 0, 0
		for _, box := range rank {
			for _, before := range box.before {
				box.X += before.X / len(box.before)
			}
			depth, wanted = max(depth, box.Height), wanted+box.X
		}
		slices.SortStableFunc(rank, func(a, b *chartBox) int { return a.X - b.X })
		for i, box := range rank {
			if i > 0 {
				box.X = max(box.X, rank[i-1].X+(rank[i-1].Width+box.Width)/2+chartGap)
			}
			got += box.X
		}
		for _, box := range rank {
			box.X, box.Y = box.X+(wanted-got)/len(rank), c.Height+(depth+chartGap)/2
			left, right = min(left, box.X-box.Width/2), max(right, box.X+box.Width/2)
		}
		c.Height += depth + chartGap
	}
	c.Width = right - left + chartGap
	for _, box := range c.Boxes {
		if box.X += chartGap/2 - left; c.backwards {
			box.Y = c.Height - box.Y
		}
		if c.sideways {
			box.X, box.Y, box.Width, box.Height = box.Y, box.X, box.Height, box.Width
		}
	}
	if c.sideways {
		c.Width, c.Height = c.Height, c.Width
	}
}

// trace draws an arrow from the side of each of its points to the facing side of the next.
func (c *chart) trace(a *chartArrow) {
	for i, to := range a.points[1:] {
		from, move := a.points[i], "L"
		if i == 0 {
			move = "M"
		}
		x1, y1 := from.side(to, c.sideways)
		x2, y2 := to.side(from, c.sideways)
		if c.sideways {
			a.Path += fmt.Sprintf("%s%d %dC%d %[3]d %[4]d %[6]d %[5]d %[6]d", move, x1, y1, (x1+x2)/2, x2, y2)
		} else {
			a.Path += fmt.Sprintf("%s%d %dC%[2]d %[4]d %[5]d %[4]d %[5]d %[6]d", move, x1, y1, (y1+y2)/2, x2, y2)
		}
	}
}

func (b *chartBox) measure() {
	if b.Group != "" {
		b.Lines = append(b.Lines, b.Group)
	}
	for _, line := range b.Lines {
		b.Width, b.Height = max(b.Width, utf8.RuneCountInString(line)*charWidth+boxPadding), b.Height+lineHeight
	}
	if b.Shape != "" {
		b.Width, b.Height = b.Width+2*boxPadding, b.Height+2*boxPadding
	}
}

// side returns the point of the box that faces another. A node's leans towards it, which keeps its arrows apart.
func (b *chartBox) side(other *chartBox, sideways bool) (x, y int) {
	lean := func(distance, size int) int {
		if b.Shape == "" {
			return 0
		}
		return min(max(distance, -size/4), size/4)
	}
	if sideways {
		return b.X + cmp.Compare(other.X, b.X)*b.Width/2, b.Y + lean(other.Y-b.Y, b.Height)
	}
	return b.X + lean(other.X-b.X, b.Width), b.Y + cmp.Compare(other.Y, b.Y)*b.Height/2
}

// Outline is the box's SVG path, around its middle.
func (b *chartBox) Outline() string {
	x, y := b.Width/2, b.Height/2
	switch b.Shape {
	case "choice":
		return fmt.Sprintf("M-%d 0l%d -%dH%dl%[2]d %[3]dl-%[2]d %[3]dH-%[4]dZ", x, boxPadding, y, x-boxPadding)
	case "round":
		return fmt.Sprintf("M-%d -%dH%[1]da%[3]d %[2]d 0 0 1 0 %[4]dH-%[1]da%[3]d %[2]d 0 0 1 0 -%[4]dZ", x-boxPadding, y, boxPadding, 2*y)
	}
	return fmt.Sprintf("M-%d -%dH%[1]dV%[2]dH-%[1]dZ", x, y)
}

// Baseline is where a line of the box's text stands, from its middle.
func (b *chartBox) Baseline(line int) int { return line*lineHeight - len(b.Lines)*lineHeight/2 + 12 }
