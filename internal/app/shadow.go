package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
	"muster/internal/store"
)

// Shadow sets the repository's configuration beside another.
type Shadow struct {
	app     *App
	options Options
	// names and planners hold the current side, then the other.
	names    [2]string
	planners [2]*Planner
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

// Trial is a real run of one side. Its clone is left in Dir.
type Trial struct {
	Side    string   `json:"side"`
	Dir     string   `json:"dir"`
	Seconds float64  `json:"seconds"`
	Run     run.View `json:"run"`
}

// Shadow reads the other file, which stands in for the routes if it holds routes, and else for muster.yaml.
func (a *App) Shadow(ctx context.Context, other string, options Options) (*Shadow, error) {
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
	beside := &App{Dir: a.Dir, Env: env, Notice: a.Notice, checkout: a.checkout}
	defer beside.Close()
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

// PastRequests calls do with each different request that a run here was given, newest first.
func (a *App) PastRequests(ctx context.Context, do func(request string) error) error {
	s, err := a.reading(ctx)
	if errors.Is(err, store.ErrNoStore) {
		return fail.Invalid("there are no past requests here to compare on\nname a request, or give a --batch")
	}
	if err != nil {
		return err
	}
	rows, err := s.journal.Runs(0)
	seen := map[string]bool{}
	for _, row := range rows {
		request, err := s.journal.Request(row.ID)
		if err == nil && !seen[request] {
			seen[request], err = true, cmp.Or(ctx.Err(), do(request))
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Compare plans and briefs the request on both sides. It calls no agent, and stores nothing.
func (s *Shadow) Compare(request string) (Comparison, error) {
	c := Comparison{Request: text.Line(request, 72), Plan: []Difference{}, Briefs: []BriefDifference{}}
	var plans [2]Plan
	var calls [2][]rehearsed
	for i, planner := range s.planners {
		var err error
		if plans[i], err = planner.Plan(request); err == nil {
			calls[i], err = rehearse(request, plans[i], s.options.Step)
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
func traits(p Plan) [][2]string {
	steps := make([]string, len(p.Steps))
	for i, step := range p.Steps {
		if steps[i] = step.ID; step.Role != "" && !strings.HasSuffix(step.ID, step.Role) {
			steps[i] += " (" + step.Role + ")"
		}
	}
	s := p.settings
	return [][2]string{
		{"type", string(p.Type)}, {"entry", string(p.Entry)}, {"breadth", string(p.Breadth)}, {"level", string(p.Level)}, {"risk", string(p.Risk)},
		{"autonomy", string(p.Autonomy)}, {"mode", string(p.Mode)}, {"steps", strings.Join(steps, ", ")}, {"agent calls", fmt.Sprint(p.Calls)},
		{"checks", commandsOf(s.Checks)}, {"set-up", commandsOf(s.Setup)}, {"parallel", fmt.Sprint(s.Parallel)},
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

// Watcher is told of a trial that is about to begin, and returns what to call when it is over.
type Watcher func(side string, clone *App, id string) (stop func())

// Execute runs the request on each side in turn, in a scratch clone, until it ends or would ask.
func (s *Shadow) Execute(ctx context.Context, request string, watch Watcher) ([]Trial, error) {
	a := s.app
	if a.checkout == nil {
		return nil, fail.Invalid("--execute needs a git repository to clone, and %s is not in one\ngo to your project", a.Dir)
	}
	base, _, err := a.base(ctx, s.options.Base)
	if err = cmp.Or(err, a.outsideStep()); err != nil {
		return nil, err
	}
	// Both sides must be able to start before either is paid for.
	var plans [2]Plan
	for i, planner := range s.planners {
		if plans[i], err = planner.Plan(request); err != nil {
			return nil, err
		}
		if err := a.findAgents(&plans[i].settings, plans[i].Steps); err != nil {
			return nil, err
		}
	}
	trials := make([]Trial, len(plans))
	for i, made := range plans {
		trials[i].Side = s.names[i]
		if err := s.try(ctx, &trials[i], run.Start{Request: request, Base: base}, made, watch); err != nil {
			return nil, err
		}
	}
	return trials, nil
}

func (s *Shadow) try(ctx context.Context, trial *Trial, start run.Start, made Plan, watch Watcher) (err error) {
	if trial.Dir, err = os.MkdirTemp("", "muster-shadow-"); err != nil {
		return err
	}
	if err := s.app.checkout.Clone(ctx, trial.Dir, start.Base); err != nil {
		return err
	}
	clone, err := Open(ctx, trial.Dir, s.app.Env)
	if err != nil {
		return err
	}
	defer clone.Close()
	// A trial reaches no team, and tells nobody.
	start.Settings, start.Documents = made.settings, made.documents
	start.Settings.Engine, start.Settings.Notify = settings.Engine{}, ""
	session, err := clone.writing(ctx)
	if err != nil {
		return err
	}
	if err := clone.place(ctx, session, &start, Request{Dirty: new(false)}, made); err != nil {
		return err
	}
	id, err := clone.create(ctx, session, start, made.assessment, s.options.Step)
	if err != nil {
		return err
	}
	defer watch(trial.Side, clone, id)()
	began := time.Now()
	trial.Run, err = clone.Drive(ctx, id)
	trial.Seconds = time.Since(began).Seconds()
	_, cleanErr := clone.Clean(context.WithoutCancel(ctx), id)
	return cmp.Or(err, cleanErr)
}
