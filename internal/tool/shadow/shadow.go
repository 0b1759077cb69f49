// Package shadow compares what two configurations would make of the same requests.
package shadow

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
)

// Shadow sets the repository's configuration beside another.
type Shadow struct {
	app     *app.App
	options app.Options
	// names and planners hold the current side, then the other.
	names    [2]string
	planners [2]*app.Planner
}

// Comparison is how one request would go differently under the other configuration.
type Comparison struct {
	Request string            `json:"request"`
	Same    bool              `json:"same"`
	Plan    []Difference      `json:"plan"`
	Briefs  []BriefDifference `json:"briefs"`
	Trials  []Trial           `json:"trials,omitempty"`
}

// Difference is one value of a plan, on both sides.
type Difference struct {
	What    string `json:"what"`
	Current string `json:"current"`
	Other   string `json:"other"`
}

// BriefDifference is a step that both sides take, and would brief differently.
type BriefDifference struct {
	Step         string `json:"step"`
	CurrentBytes int    `json:"current_bytes"`
	OtherBytes   int    `json:"other_bytes"`
	// Lines begin with "- " if only the current brief has them, and with "+ " if only the other.
	Lines []string `json:"lines"`
}

// New reads the other file, which stands in for the routes if it holds routes, and else for muster.yaml.
func New(ctx context.Context, a *app.App, other string, options app.Options) (*Shadow, error) {
	routes, err := holdsRoutes(other)
	if err != nil {
		return nil, fail.Invalid("--against: %v\nname a muster.yaml, or a routes file", err)
	}
	s := &Shadow{app: a, options: options, names: [2]string{"the current configuration", other}}
	if s.planners[0], err = a.Planner(ctx, options); err != nil {
		return nil, err
	}
	env := a.Env
	if routes {
		path, _ := filepath.Abs(other)
		env = append(slices.Clone(env), "MUSTER_ROUTES="+path)
	} else {
		options.Flags.File = other
	}
	beside, err := app.Open(ctx, a.Dir, env)
	if err != nil {
		return nil, err
	}
	defer beside.Close()
	beside.Notice = a.Notice
	s.planners[1], err = beside.Planner(ctx, options)
	return s, err
}

// holdsRoutes reports whether any of the file's top keys is one that routes have. Its mistakes are left to its reader.
func holdsRoutes(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, yamlfile.MaxBytes+1))
	top, _ := yamlfile.Parse(text.Decode(data))
	return slices.ContainsFunc(top.Items, func(item yamlfile.Node) bool {
		_, unknown := triage.ParseRoutes(fmt.Sprintf("%q: {}", item.Key))
		return unknown == nil
	}), err
}

// PastRequests returns each different request that a run here was given, newest first.
func PastRequests(a *app.App) ([]string, error) {
	requests, err := a.Store.Requests()
	if err == nil && len(requests) == 0 {
		err = fail.Invalid("there are no past requests here to compare on\nname a request, or give a --batch")
	}
	return requests, err
}

// Compare plans and briefs the request on both sides. It calls no agent, and stores nothing.
func (s *Shadow) Compare(request string) (Comparison, error) {
	c := Comparison{Request: text.Line(request, 72), Plan: []Difference{}, Briefs: []BriefDifference{}}
	var plans [2]app.Plan
	var calls [2][]rehearsed
	for i, planner := range s.planners {
		var err error
		if plans[i], err = planner.Plan(request); err == nil {
			calls[i], err = rehearse(plans[i])
		}
		if err != nil {
			return c, err
		}
	}
	differ := func(what, current, other string) {
		if current != other {
			c.Plan = append(c.Plan, Difference{what, cmp.Or(current, "none"), cmp.Or(other, "none")})
		}
	}
	others := traits(plans[1])
	for i, trait := range traits(plans[0]) {
		differ(trait[0], trait[1], others[i][1])
	}
	for _, current := range calls[0] {
		if i := slices.IndexFunc(calls[1], func(other rehearsed) bool { return other.step == current.step }); i >= 0 {
			other := calls[1][i]
			differ("the agent of "+current.step, current.agent, other.agent)
			if current.brief != other.brief {
				lines := append(only("- ", current.brief, other.brief), only("+ ", other.brief, current.brief)...)
				c.Briefs = append(c.Briefs, BriefDifference{current.step, len(current.brief), len(other.brief), lines})
			}
		}
	}
	c.Same = len(c.Plan)+len(c.Briefs) == 0
	return c, nil
}

// traits names the values of a plan that bear on its run.
func traits(p app.Plan) [][2]string {
	steps := make([]string, len(p.Steps))
	for i, step := range p.Steps {
		if steps[i] = step.ID; step.Role != "" && !strings.HasSuffix(step.ID, step.Role) {
			steps[i] += " (" + step.Role + ")"
		}
	}
	s := p.Start.Settings
	return [][2]string{
		{"type", string(p.Type)}, {"entry", string(p.Entry)}, {"breadth", string(p.Breadth)}, {"level", string(p.Level)}, {"risk", string(p.Risk)},
		{"autonomy", string(p.Autonomy)}, {"mode", string(p.Mode)}, {"steps", strings.Join(steps, ", ")}, {"agent calls", fmt.Sprint(p.Calls)},
		{"checks", settings.OneLine(s.Checks)}, {"set-up", settings.OneLine(s.Setup)}, {"parallel", fmt.Sprint(s.Parallel)},
		{"budget", fmt.Sprintf("$%g, %d tokens, %d calls", s.Budget.USD, s.Budget.Tokens, s.Budget.Steps)},
	}
}

// only returns the lines that one text has and the other lacks, each after the sign.
func only(sign, one, other string) []string {
	lines, has := []string{}, map[string]bool{"": true}
	for line := range strings.SplitSeq(other, "\n") {
		has[line] = true
	}
	for line := range strings.SplitSeq(one, "\n") {
		if !has[line] {
			lines = append(lines, sign+line)
		}
	}
	return lines
}
