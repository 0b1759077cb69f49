package web

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
)

// The graph has a lane for each stage, from the top down. A rail on the left joins
// the stages, and within a lane the steps go from left to right, a line for each pass.
const (
	railX, firstX       = 36, 252
	nodeWidth, nodeStep = 140, 164
	nodeHeight, rowStep = 42, 50
	columns             = 5
	lanePadding         = 8
	tileStep, tileRow   = 20, 40
	// With more than manyTasks, each is a tile, and only that many get a lane as well.
	manyTasks = 6
)

type graph struct {
	Height int
	Lanes  []*lane
	// Edges is the SVG path of all the lines.
	Edges string
}

type lane struct {
	ID, Title, Note, Tone string
	Y                     int
	Nodes, Tiles          []node

	steps []run.StepView
	// tasks are the stages that a lane of tiles stands for.
	tasks []*lane
	// needs are the lanes that this one follows, and ancestors are all that come before it.
	needs, ancestors map[*lane]bool
}

type node struct {
	X, Y                            int
	ID, Label, Note, Tip, Tone, URL string
}

// draw lays out the steps of a run, or with no id, of a plan. The task named by open gets a lane in any case.
func draw(id string, steps []run.StepView, title func(stage string) string, open string) graph {
	var g graph
	var edges strings.Builder
	g.Lanes = lanesOf(steps, title, open)
	for i, l := range g.Lanes {
		l.Y = g.Height
		g.Height += lanePadding + max(l.placeTiles(id), l.placeSteps(id, &edges))
		for j, need := range g.Lanes[:i] {
			if l.follows(need) {
				from, to, bulge := need.Y+lanePadding+nodeHeight/2, l.Y+lanePadding+nodeHeight/2, railX-min(railX, 14*(i-j-1))
				fmt.Fprintf(&edges, "M%d %dC%d %d %d %d %d %d", railX, from, bulge, from, bulge, to, railX, to)
			}
		}
	}
	g.Edges = edges.String()
	return g
}

func lanesOf(steps []run.StepView, title func(stage string) string, open string) []*lane {
	var stages, tasks []*lane
	laneOf := map[string]*lane{}
	for _, step := range steps {
		if len(stages) == 0 || stages[len(stages)-1].ID != step.Stage {
			stages = append(stages, &lane{ID: step.Stage, Title: title(step.Stage), Note: step.Task, needs: map[*lane]bool{}})
			if step.Task != "" {
				tasks = append(tasks, stages[len(stages)-1])
			}
		}
		l := stages[len(stages)-1]
		l.steps, laneOf[step.ID] = append(l.steps, step), l
	}
	for _, l := range stages {
		l.Tone = combinedTone(l.steps)
	}
	if len(tasks) > manyTasks {
		stages = collapseTasks(stages, tasks, laneOf, open)
	}
	for _, step := range steps {
		for _, id := range step.Needs {
			if l, need := laneOf[step.ID], laneOf[id]; need != nil && need != l {
				l.needs[need] = true
			}
		}
	}
	for _, l := range stages {
		l.ancestors = maps.Clone(l.needs)
		for need := range l.needs {
			maps.Copy(l.ancestors, need.ancestors)
		}
	}
	return stages
}

// collapseTasks replaces the lanes of the tasks with one lane of tiles. Below it, the task named by open
// and the first few that are at work or have failed keep their own lanes.
func collapseTasks(stages, tasks []*lane, laneOf map[string]*lane, open string) []*lane {
	tiles := &lane{ID: "all tasks", Title: fmt.Sprint(len(tasks), " tasks"), tasks: tasks, needs: map[*lane]bool{}}
	var steps []run.StepView
	shown, done := []*lane{tiles}, 0
	for _, task := range tasks {
		steps = append(steps, task.steps...)
		for _, step := range task.steps {
			laneOf[step.ID] = tiles
		}
		if task.Tone == string(run.Done) {
			done++
		}
		idle := slices.Contains([]run.Status{run.Done, run.Pending, run.Skipped}, run.Status(task.Tone))
		if task.ID == open || !idle && len(shown) <= manyTasks {
			task.needs[tiles], shown = true, append(shown, task)
		}
	}
	tiles.Tone, tiles.Note = combinedTone(steps), fmt.Sprint(done, " done")
	first := slices.Index(stages, tasks[0])
	others := slices.DeleteFunc(stages, func(l *lane) bool { return l.steps[0].Task != "" })
	return slices.Insert(others, first, shown...)
}

// follows reports whether the lane needs another, and not merely by way of a third.
func (l *lane) follows(other *lane) bool {
	for need := range l.needs {
		if need.ancestors[other] && !other.ancestors[need] {
			return false
		}
	}
	return l.needs[other]
}

// combinedTone is the one tone that stands for several steps. Only the latest pass of each stage counts,
// and its competing attempts only until it has gone on with one.
func combinedTone(steps []run.StepView) string {
	pass, seen, wentOn := map[string]int{}, map[string]bool{}, map[string]bool{}
	for _, step := range slices.Backward(steps) {
		wentOn[step.Stage] = wentOn[step.Stage] || step.Attempt == 0 && step.Tries > 0
		if pass[step.Stage] = max(pass[step.Stage], step.Pass); step.Pass == pass[step.Stage] && (step.Attempt == 0 || !wentOn[step.Stage]) {
			seen[tone(step)] = true
		}
	}
	for _, first := range []string{"waiting", "running", "failed", "rejected", "pending", "stopped", "done"} {
		if seen[first] {
			return first
		}
	}
	return string(run.Skipped)
}

// placeTiles positions a tile for each of the lane's tasks, and returns the height used.
func (l *lane) placeTiles(id string) (height int) {
	for i, task := range l.tasks {
		row := i / tileRow * tileStep
		l.Tiles = append(l.Tiles, node{
			ID: task.ID, X: firstX + i%tileRow*tileStep, Y: l.Y + lanePadding + 4 + row, Tone: task.Tone,
			Tip: task.Note + ": " + task.Title + " (" + task.Tone + ")", URL: runURL(id) + "?task=" + url.QueryEscape(task.ID) + "#graph",
		})
		height = max(rowStep, row+tileStep+lanePadding+4)
	}
	return height
}

// placeSteps positions the lane's steps, draws the edges between them, and returns the height used.
func (l *lane) placeSteps(id string, edges *strings.Builder) (height int) {
	placed := map[string]node{}
	var top, column, row int
	for i, step := range l.steps {
		switch before := l.steps[max(i-1, 0)]; {
		case i == 0:
		case step.Pass == before.Pass && step.Part == before.Part:
			row++
		case step.Pass == before.Pass && column+1 < columns:
			column, row = column+1, 0
		default:
			top, column, row = height+lanePadding, 0, 0
		}
		n := nodeOf(id, step)
		n.X, n.Y = firstX+column*nodeStep, l.Y+lanePadding+top+row*rowStep
		for _, need := range step.Needs {
			from, ok := placed[need]
			x, y := from.X+nodeWidth, from.Y+nodeHeight/2
			if ok && from.X < n.X {
				fmt.Fprintf(edges, "M%d %dC%d %d %d %d %d %d", x, y, n.X, y, x, n.Y+nodeHeight/2, n.X, n.Y+nodeHeight/2)
			} else if ok {
				fmt.Fprintf(edges, "M%d %dh10V%dH%dV%dh10", x, y, l.Y+top, n.X-10, n.Y+nodeHeight/2)
			}
		}
		l.Nodes, placed[step.ID], height = append(l.Nodes, n), n, max(height, top+(row+1)*rowStep)
	}
	return height
}

func nodeOf(id string, step run.StepView) node {
	n := node{ID: step.ID, Label: strings.TrimPrefix(step.Role, "researcher-"), Note: spaced(step.Kind), Tone: tone(step)}
	switch {
	case step.Kind == result.Ask:
		n.Label, n.Note = "you", spaced(step.Part)
	case step.Part == plan.PartProbe:
		n.Label, n.Note = "probe", "by muster"
	case step.Role == "":
		n.Label, n.Note = n.Note, "by muster"
	}
	n.Label = step.Numbered(n.Label)
	n.Tip = strings.TrimSpace(step.ID + " (" + n.Tone + ")\n" + step.Summary)
	if step.Retry > 0 {
		n.Label = fmt.Sprint(n.Label, " ↻", step.Retry)
	}
	switch {
	case step.Status == run.Waiting:
		n.Note = "waits for you"
	case step.Began.IsZero():
	case step.CostUSD != nil:
		n.Note = took(step) + " · " + formatUSD(*step.CostUSD)
	default:
		n.Note = took(step)
	}
	if id != "" {
		n.URL = stepURL(id, step.ID)
	}
	return n
}
