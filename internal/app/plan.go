package app

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"muster/internal/config"
	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/records"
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
	Steps []plan.Step `json:"steps"`
	// Calls counts the calls of agents if nothing is rejected, with split work as one task.
	Calls int `json:"calls"`
	// EstimateUSD is what that many calls have cost in this repository's past runs.
	EstimateUSD *float64 `json:"estimate_usd,omitempty"`
	// Checks are the commands that would decide, after Setup. NotRun are the project's gates that cannot run here.
	Checks []string `json:"checks"`
	Setup  []string `json:"setup"`
	NotRun []string `json:"not_run"`

	assessment triage.Assessment
	settings   settings.Settings
	documents  []run.Document
}

// Planner plans any number of requests from one reading of the repository.
type Planner struct {
	options  Options
	settings settings.Settings
	routes   *triage.Routes
	facts    *triage.Repository
	files    workspace.Listing
	contents map[string]string
	// usdPerCall is nil until a past run has reported a cost.
	usdPerCall *float64
}

// Planner reads the configuration and the repository. It needs no agent, and changes nothing.
func (a *App) Planner(ctx context.Context, options Options) (*Planner, error) {
	p, err := a.planner(ctx, options)
	if err == nil {
		p.usdPerCall = a.usdPerCall(ctx)
	}
	return p, err
}

// planner plans for the commit that options.Base names, or the person's HEAD.
func (a *App) planner(ctx context.Context, options Options) (*Planner, error) {
	return a.plannerAt(ctx, options, func() (string, error) {
		commit, _, err := a.base(ctx, options.Base)
		return commit, err
	})
}

// plannerAt takes the configuration from the checkout, and all else from the commit that the run will see.
func (a *App) plannerAt(ctx context.Context, options Options, commit func() (string, error)) (*Planner, error) {
	p := &Planner{options: options, contents: map[string]string{}}
	var git errgroup.Group
	if a.checkout != nil {
		git.Go(func() error {
			at, err := commit()
			if err == nil {
				p.files, err = a.checkout.List(ctx, at)
			}
			return err
		})
	}
	if err := cmp.Or(a.configure(p), git.Wait()); err != nil {
		return nil, err
	}
	if a.checkout == nil {
		p.settings.Artifacts = settings.NoArtifacts
		return p, nil
	}
	p.facts = p.routes.Look(triage.Facts{Files: p.files.Files})
	a.detect(&p.settings, p.files)
	return p, nil
}

// detect fills in the checks and set-up that the configuration leaves open.
func (a *App) detect(s *settings.Settings, files fs.FS) {
	if s.Checks != nil && s.Setup != nil {
		return
	}
	// A team's checks run on its workers, whose programs cannot be seen from here.
	var machine detect.Machine
	if s.Engine.Temporal == "" {
		machine = detect.Here(a.Root(), a.Env)
	}
	if s.Checks != nil {
		s.Setup = detect.SetupFor(files, machine, s.Checks)
		return
	}
	found := detect.Checks(files, machine)
	if s.Checks, s.NotRun = found.Checks, found.NotRun; s.Setup == nil {
		s.Setup = found.Setup
	}
}

func (a *App) configure(p *Planner) error {
	if err := p.options.Pins.Validate(); err != nil {
		return err
	}
	loaded, err := config.Load(a.Root(), a.Env, p.options.Flags)
	if err != nil {
		return err
	}
	for _, notice := range loaded.Notices {
		a.Notice(notice)
	}
	p.settings = loaded.Settings
	p.routes, err = triage.ParseRoutes(p.settings.Routes)
	return err
}

// read returns a file of the repository. A missing one is empty.
func (p *Planner) read(path string) string {
	content, ok := p.contents[path]
	if !ok {
		data, _ := p.files.ReadFile(path)
		content = text.Decode(data)
		p.contents[path] = content
	}
	return content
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
func (p *Planner) Plan(request string) (Plan, error) { return p.plan(request, "") }

// plan lets material, such as an issue's text, count in triage.
func (p *Planner) plan(request, material string) (Plan, error) {
	if err := CheckRequest(request); err != nil {
		return Plan{}, err
	}
	words := request
	if material != "" {
		words += "\n\n" + material
	}
	made := Plan{settings: p.settings, Checks: settings.Commands(p.settings.Checks), Setup: settings.Commands(p.settings.Setup), NotRun: p.settings.GatesNotRun()}
	made.assessment = p.routes.Assess(words, p.facts, p.options.Pins, triage.Preferences{Autonomy: p.settings.Autonomy, Style: p.settings.Style})
	if strings.Contains(p.settings.Artifacts, "{slug}") {
		made.settings.Artifacts = strings.ReplaceAll(p.settings.Artifacts, "{slug}", slug(request))
	}
	made.documents = p.documentsFor(request, made)

	in := plan.Input{Assessment: made.assessment, Settings: made.settings, Target: p.options.Step}
	for _, have := range made.documents {
		in.Have = append(in.Have, have.Product)
	}
	planned, err := plan.Make(in)
	if err != nil {
		return Plan{}, err
	}
	final := slices.ContainsFunc(p.settings.Checks, func(c settings.Check) bool { return c.Final })
	made.Triage, made.Steps = run.TriageOf(made.assessment, planned.Reasons), plan.Steps(planned.Stages, final)
	for _, step := range made.Steps {
		if step.Role != "" {
			made.Calls++
		}
	}
	if p.usdPerCall != nil {
		estimate := *p.usdPerCall * float64(made.Calls)
		made.EstimateUSD = &estimate
	}
	return made, nil
}

// documentsFor returns the documents that the repository already has for this
// work. Those of other work are extended instead.
func (p *Planner) documentsFor(request string, made Plan) []run.Document {
	artifacts := made.settings.Artifacts
	unfinished := (made.assessment.Entry == triage.NewProject || p.options.Step != "") && !document.Finished(p.read(records.ProjectPath))
	ownFolder := artifacts != p.settings.Artifacts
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

const slugLength = 32

func slug(request string) string {
	return cmp.Or(text.Slug(text.Line(request, 4*slugLength), slugLength), "run")
}

// recentRuns is how many past runs an estimate rests on.
const recentRuns = 20

func (a *App) usdPerCall(ctx context.Context) *float64 {
	views, err := a.Runs(ctx, recentRuns)
	if err != nil {
		return nil
	}
	var usd float64
	var calls int
	for _, view := range views {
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
