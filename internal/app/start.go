package app

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
	"muster/internal/store"
	"muster/internal/work/workspace"
)

// Request is what a run is started with.
type Request struct {
	Options
	Text string
	// Material is text that the person pointed at and did not write, such as the issue named by Issue.
	Material, Issue string
	// Dirty starts from the uncommitted edits. It is nil for the default: yes for questions, no for changes.
	Dirty *bool
	// PullRequest opens one when the run ends or waits.
	PullRequest bool
	// Attach names files to hand to the agents.
	Attach  []string
	Uploads []Upload
	// After names a run that has to be done first, and whose branch this one starts from.
	After string
}

func (r Request) wantsEdits() bool { return r.Dirty != nil && *r.Dirty }

// Start stores a new run and returns its id. Nothing is spent until it is driven.
func (a *App) Start(ctx context.Context, request Request) (id string, err error) {
	if err := CheckRequest(request.Text); err != nil {
		return "", err
	}
	shared, err := a.prepare(ctx, request)
	if err != nil {
		return "", err
	}
	made, err := shared.planRun(request)
	if err != nil {
		return "", err
	}
	return a.StartPlanned(ctx, made, request)
}

// preparation is what all runs that start with the same flags share.
type preparation struct {
	*Planner
	start         run.Start
	decisionFloor int
}

// prepare finds the base, and reads the repository there. It does not look at the request's words.
func (a *App) prepare(ctx context.Context, request Request) (p preparation, err error) {
	if err := a.OutsideStep(); err != nil {
		return p, err
	}
	p.start = run.Start{PullRequest: request.PullRequest, NoEdits: request.Dirty != nil && !*request.Dirty}
	p.start.Base, p.start.BaseRef, err = a.Base(ctx, request.Base)
	switch {
	case err != nil:
	case request.After != "":
		err = a.comeAfter(ctx, &p.start, request)
	case a.Checkout != nil && request.wantsEdits():
		err = a.snapshot(ctx, &p.start, request)
	case request.Base == "" && request.Step == "":
		p.start.Committed = p.start.Base
	}
	if err != nil {
		return p, err
	}
	if p.Planner, err = a.PlannerAt(ctx, request.Options, p.start.Base); err != nil {
		return p, err
	}
	p.decisionFloor, err = a.adoptNumbers(p.memory(), p.Settings)
	return p, err
}

// planRun plans one request, or says why it cannot be run.
func (p preparation) planRun(request Request) (Plan, error) {
	a, start := p.app, p.start
	// A pasted key would otherwise end up in the branch's name, a commit or a pull request.
	masker := a.Masker()
	start.Request, start.Material, start.Issue = masker.Mask(request.Text), masker.Mask(request.Material), request.Issue
	made, err := p.plan(start)
	if err != nil {
		return made, err
	}
	if a.Checkout == nil && (made.Entry.ChangesCode() || request.Step != "") {
		return made, fail.Invalid("a change needs a git repository, and %s is not in one\nrun git init there, or go to your project; to ask a question instead, add --entry question", a.Dir)
	}
	made.Start.DecisionFloor = p.decisionFloor
	for _, hint := range triage.Hints(made.Reasons) {
		a.Notice(hint)
	}
	if request.Issue != "" && p.Settings.Sandbox != settings.StrictSandbox {
		a.Notice("whoever wrote this issue can steer an agent that has your keys and network; --sandbox strict keeps those from it")
	}
	return made, a.Engines.For(p.Settings.Engine).FindAgents(&made.Start.Settings, made.Steps)
}

// StartPlanned is Start, for a request that has been planned and whose base is set.
func (a *App) StartPlanned(ctx context.Context, made Plan, request Request) (string, error) {
	start := made.Start
	keeper := a.Engines.For(start.Settings.Engine)
	if err := keeper.FindAgents(&start.Settings, made.Steps); err != nil {
		return "", err
	}
	if suite, notRun := start.Settings.SuiteNotRun(); notRun && made.Entry.ChangesCode() {
		a.Notice("this run will not be verified, since the main suite cannot run here: " + suite.String())
	}
	if warning := a.Store.NetworkWarning(); warning != "" {
		a.Notice(warning + "; " + store.NetworkFix)
	}
	if err := os.MkdirAll(config.Home(a.Env), 0o700); err != nil {
		return "", fail.Invalid("there is nowhere to put worktrees: %v\nset MUSTER_HOME to a folder that you can write to", err)
	}
	if err := a.needRepo(ctx); err != nil {
		return "", err
	}
	writes := request.Step != "" || slices.ContainsFunc(made.Steps, func(step plan.Step) bool { return step.Kind.Writes() })
	var err error
	if start.Attachments, err = a.attach(ctx, request.Attach, request.Uploads); err != nil {
		return "", err
	}
	err = a.makeBase(ctx, &start, request, writes)
	if start.Origin = start.Base; err == nil && a.Checkout != nil {
		start.Origin, err = keeper.Origin(ctx, start, start.Base)
	}
	if err != nil {
		return "", err
	}
	return a.create(ctx, start, made.Planned)
}

// create names the run and its branch, and stores its first events.
func (a *App) create(ctx context.Context, start run.Start, planned run.Plan) (id string, err error) {
	if start.Known, err = a.Store.KnownFailures(); err != nil {
		return "", err
	}
	for taken := true; taken; taken = err == nil {
		start.ID = newID()
		_, err = a.Store.Find(start.ID)
	}
	if err := a.enlist(); err != nil {
		a.Notice("this repository's runs will not be found from other folders: " + err.Error())
	}
	user := a.Repo.User(ctx)
	if start.Folder = config.Folder(a.Root(), a.Dir); a.Checkout != nil && !start.Review {
		start.Branch = start.BranchName(user)
		if err := a.Repo.ValidBranch(start.Branch); err != nil {
			return "", err
		}
	}
	// Only the run may know these commits, and git must not collect them while it waits.
	for name, commit := range map[string]string{"origin": start.Origin, "head": start.Head} {
		if commit == "" {
			continue
		}
		if err := a.Repo.SetRef(ctx, workspace.RunRefs(start.ID)+name, commit); err != nil {
			return "", err
		}
	}
	if err := a.keepCommits(ctx, start.ID, start.Attachments); err != nil {
		return "", err
	}
	return start.ID, a.Engines.For(start.Settings.Engine).Create(ctx, run.Stamp(run.FirstEvents(start, planned), time.Now(), user))
}

// newID is short enough to type, and begins with a digit, so that it is never taken for a word.
func newID() string {
	const digits, letters = "23456789", "23456789abcdefghjkmnpqrstuvwxyz"
	id := []byte{digits[rand.N(len(digits))]}
	for range 4 {
		id = append(id, letters[rand.N(len(letters))])
	}
	return string(id)
}
