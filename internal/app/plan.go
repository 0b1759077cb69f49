package app

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"muster/internal/config"
	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/records"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/work/detect"
	"muster/internal/work/workspace"
)

// Options are the flags that run, plan, review and resume share.
type Options struct {
	Pins  triage.Pins
	Flags config.Flags
	// Base is where to start from; the default is the person's HEAD.
	Base  string
	Step  string
	Force bool
}

// Plan is what a run would do, and why. Its JSON is part of the public contract.
type Plan struct {
	run.Triage
	Stages []plan.Stage `json:"-"`
	Steps  []plan.Step  `json:"steps"`
	// Calls counts the calls of agents if nothing is rejected, with split work as one task.
	Calls int `json:"calls"`
	// ExtraCalls are those of Calls that competing attempts add.
	ExtraCalls int `json:"extra_calls,omitempty"`
	// Attempts are the authors who compete, and Escalate who takes over after each rejection.
	Attempts []settings.Choice `json:"attempts,omitempty"`
	Escalate []settings.Choice `json:"escalate,omitempty"`
	// EstimateUSD is what that many calls have cost in this repository's past runs.
	EstimateUSD *float64 `json:"estimate_usd,omitempty"`
	// Checks are the commands that would decide, after Setup. NotRun are the project's gates that cannot run here.
	Checks []string `json:"checks"`
	Setup  []string `json:"setup"`
	NotRun []string `json:"not_run"`

	// Start and Planned are what a run of the plan would begin with.
	Start   run.Start `json:"-"`
	Planned run.Plan  `json:"-"`
}

// Planner plans any number of requests from one reading of the repository.
type Planner struct {
	// Settings are the configuration, with the checks and set-up that were detected.
	Settings settings.Settings

	app      *App
	options  Options
	routes   *triage.Routes
	facts    *triage.Repository
	files    workspace.Listing
	contents map[string]string
	// usdPerCall is nil until a past run has reported a cost.
	usdPerCall *float64
}

// Planner plans for the commit that options.Base names, or the person's HEAD. It needs no agent, and changes nothing.
func (a *App) Planner(ctx context.Context, options Options) (*Planner, error) {
	commit, _, err := a.Base(ctx, options.Base)
	if err != nil {
		return nil, err
	}
	p, err := a.PlannerAt(ctx, options, commit)
	if err == nil {
		p.usdPerCall = a.usdPerCall()
	}
	return p, err
}

// PlannerAt takes the configuration from the checkout, and all else from the commit that the run will see.
func (a *App) PlannerAt(ctx context.Context, options Options, commit string) (*Planner, error) {
	loaded, err := a.LoadConfig(options.Flags)
	if err != nil {
		return nil, err
	}
	p, err := a.plannerWith(ctx, loaded.Settings, options, commit)
	if err == nil && a.Checkout != nil {
		a.Detect(&p.Settings, p.files)
	}
	return p, err
}

func (a *App) plannerWith(ctx context.Context, s settings.Settings, options Options, commit string) (p *Planner, err error) {
	p = &Planner{Settings: s, app: a, options: options, contents: map[string]string{}}
	if err := options.Pins.Validate(); err != nil {
		return nil, err
	}
	if p.routes, err = triage.ParseRoutes(s.Routes); err != nil {
		return nil, err
	}
	if a.Checkout == nil {
		p.Settings.Artifacts = settings.NoArtifacts
		return p, nil
	}
	if p.files, err = a.Checkout.List(ctx, commit); err != nil {
		return nil, err
	}
	if err := records.ProjectMistake(p.read(records.ProjectPath)); err != nil {
		a.Notice(records.ProjectPath + " is neither read nor updated until a commit mends it: " + err.Error())
	}
	p.facts = triage.NewRepository(p.files.Files)
	return p, nil
}

// LoadConfig reads the configuration, and passes its notices on.
func (a *App) LoadConfig(flags config.Flags) (config.Loaded, error) {
	loaded, err := config.Load(a.Root(), a.Env, flags)
	for _, notice := range loaded.Notices {
		a.Notice(notice)
	}
	return loaded, err
}

// Detect fills in the checks and set-up that the configuration leaves open.
func (a *App) Detect(s *settings.Settings, files fs.FS) {
	if s.Checks != nil && s.Setup != nil {
		return
	}
	machine := a.Engines.For(s.Engine).Machine()
	if s.Checks != nil {
		s.Setup = detect.SetupFor(files, machine, s.Checks)
		return
	}
	found := detect.Checks(files, machine)
	if s.Checks, s.NotRun = found.Checks, found.NotRun; s.Setup == nil {
		s.Setup = found.Setup
	}
}

// read returns a file of the repository. A missing one is empty.
func (p *Planner) read(path string) string {
	if _, ok := p.contents[path]; !ok {
		data, _ := p.files.ReadFile(path)
		p.contents[path] = text.Decode(data)
	}
	return p.contents[path]
}

// CheckRequest refuses a request that is empty or too long.
func CheckRequest(request string) error {
	switch {
	case len(request) > triage.MaxRequest:
		return fail.Invalid("the request is longer than %d MB\nput the bulk in a file in the repository, and name that file in the request", triage.MaxRequest>>20)
	case strings.TrimSpace(request) == "":
		return fail.Invalid("the request is empty\nsay what you want in plain words: muster run \"Fix the typo in README.md\"")
	}
	return nil
}

// Plan returns what a run of the request would do.
func (p *Planner) Plan(request string) (Plan, error) { return p.plan(run.Start{Request: request}) }

// plan lets the start's material, such as an issue's text, count in triage.
func (p *Planner) plan(start run.Start) (Plan, error) {
	if err := CheckRequest(start.Request); err != nil {
		return Plan{}, err
	}
	words := start.Request
	if start.Material != "" {
		words += "\n\n" + start.Material
	}
	s := p.Settings
	assessment, named := p.assess(words, start.Material == "" && start.Issue == "")
	start.Settings = s
	start.Settings.Artifacts = strings.ReplaceAll(s.Artifacts, "{slug}", run.Slug(start.Request))
	start.Documents = append(lists.Filter(p.documentsFor(start, assessment.Entry), func(usual run.Document) bool {
		return !slices.ContainsFunc(named, func(d run.Document) bool { return d.Product == usual.Product || d.Path == usual.Path })
	}), named...)
	planned, err := run.FirstPlan(start, assessment, p.options.Step)
	if err != nil {
		return Plan{}, err
	}
	made := Plan{
		Start: start, Planned: planned, Triage: run.TriageOf(assessment, planned.Reasons),
		Stages: planned.Stages,
		Steps:  plan.Steps(planned.Stages, slices.ContainsFunc(s.Checks, func(c settings.Check) bool { return c.Final })),
		Checks: settings.Commands(s.Checks), Setup: settings.Commands(s.Setup), NotRun: s.GatesNotRun(),
	}
	for _, step := range made.Steps {
		if step.Role != "" {
			made.Calls++
		}
		made.addAuthor(step, s)
	}
	if p.usdPerCall != nil {
		estimate := *p.usdPerCall * float64(made.Calls)
		made.EstimateUSD = &estimate
	}
	return made, nil
}

// documentsFor returns the documents that the repository already has for this
// work. Those of other work are extended instead.
func (p *Planner) documentsFor(start run.Start, entry triage.Entry) []run.Document {
	request, artifacts := start.Request, start.Settings.Artifacts
	unfinished := (entry == triage.NewProject || p.options.Step != "") && !document.Finished(p.read(records.ProjectPath))
	ownFolder := artifacts != p.Settings.Artifacts
	if artifacts == settings.NoArtifacts || !unfinished && !ownFolder && !strings.Contains(request, ".md") {
		return nil
	}
	var documents []run.Document
	for _, product := range plan.Documents {
		path := plan.DocumentPath(artifacts, product)
		forced := p.options.Force && p.options.Step == product
		if forced || !unfinished && !ownFolder && !strings.Contains(request, path) {
			continue
		}
		if content := p.read(path); strings.TrimSpace(content) != "" {
			documents = append(documents, run.Document{Product: product, Path: path, Text: content})
		}
	}
	return documents
}

// recentRuns is how many past runs an estimate rests on.
const recentRuns = 20

// usdPerCall goes by the runs that this clone has: a plan is made offline.
func (a *App) usdPerCall() *float64 {
	rows, _ := a.Store.Runs(recentRuns) // A plan needs no estimate.
	var usd float64
	var calls int
	for _, view := range summaries(rows) {
		if view.CostUSD != nil {
			usd, calls = usd+*view.CostUSD, calls+view.Calls
		}
	}
	if calls == 0 {
		return nil
	}
	usd /= float64(calls)
	return &usd
}

// addAuthor notes what attempts and rungs make of one of the plan's steps.
func (p *Plan) addAuthor(step plan.Step, s settings.Settings) {
	if step.Kind == result.Select || step.Kind == result.Build && step.Attempt > 1 {
		p.ExtraCalls++
	}
	if step.Kind != result.Build {
		return
	}
	if step.Attempt > 0 {
		p.Attempts = append(p.Attempts, s.ChoiceFor(step.Role, step.Attempt, 0))
	}
	for rung := len(p.Escalate) + 1; rung <= len(s.Escalate); rung++ {
		p.Escalate = append(p.Escalate, s.ChoiceFor(step.Role, 0, rung))
	}
}
