package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/internal/config"
	"muster/internal/core/convention"
	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/records"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/work/agent"
	"muster/internal/work/proc"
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
}

// Start stores a new run and returns its id. Nothing is spent until it is driven.
func (a *App) Start(ctx context.Context, request Request) (string, error) {
	if err := cmp.Or(a.outsideStep(), CheckRequest(request.Text)); err != nil {
		return "", err
	}
	// These answers are remembered, and take a process each, so they are asked for while the request is read.
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() { _, _ = proc.Confined() })
	if a.checkout != nil {
		asking.Go(func() { a.checkout.User(ctx) })
	}
	// A pasted key would otherwise end up in the branch's name, a commit or a pull request.
	masker := text.NewMasker(a.Env)
	request.Text, request.Material = masker.Mask(request.Text), masker.Mask(request.Material)
	start := run.Start{Request: request.Text, Material: request.Material, Issue: request.Issue, PullRequest: request.PullRequest}
	p, err := a.plannerAt(ctx, request.Options, func() (_ string, err error) {
		start.Base, start.BaseRef, err = a.base(ctx, request.Base)
		if err == nil && request.Dirty != nil && *request.Dirty {
			err = a.snapshot(ctx, &start, request)
		}
		return start.Base, err
	})
	if err != nil {
		return "", err
	}
	made, err := p.plan(request.Text, request.Material)
	if err != nil {
		return "", err
	}
	if a.checkout == nil && (made.Entry.ChangesCode() || request.Step != "") {
		return "", fail.Invalid("a change needs a git repository, and %s is not in one\nrun git init there, or go to your project; to ask a question instead, add --entry question", a.Dir)
	}
	start.Settings, start.Documents = made.settings, made.documents
	if err := a.findAgents(&start.Settings, made.Steps); err != nil {
		return "", err
	}
	if suite, notRun := start.Settings.SuiteNotRun(); notRun && made.Entry.ChangesCode() {
		a.Notice("this run will not be verified, since the main suite cannot run here: " + suite.String())
	}
	if err := os.MkdirAll(config.Home(a.Env), 0o700); err != nil {
		return "", fail.Invalid("there is nowhere to put worktrees: %v\nset MUSTER_HOME to a folder that you can write to", err)
	}
	s, err := a.writing(ctx)
	if err != nil {
		return "", err
	}
	if err := a.place(ctx, s, &start, request, made); err != nil {
		return "", err
	}
	start.DecisionFloor = decisionFloor(p.read(records.LogPath(start.Settings.Artifacts)))
	return a.create(ctx, s, start, made.assessment, request.Step)
}

// outsideStep keeps an agent from starting runs, and so agents, of its own.
func (a *App) outsideStep() error {
	if step := a.Getenv("MUSTER_STEP"); step != "" {
		return fail.Invalid("this is inside step %s of run %s, which may not start another run\ndo the work here, or say in your result what else is needed", step, a.Getenv("MUSTER_RUN"))
	}
	return nil
}

// base returns the commit that ref names, or the person's HEAD, and its branch if it has one.
// The commit is empty in a repository that has none yet.
func (a *App) base(ctx context.Context, ref string) (commit, branch string, err error) {
	if ref == "" || ref == "HEAD" {
		return a.checkout.Head(ctx)
	}
	if commit, err = a.checkout.Resolve(ctx, ref); err != nil {
		return "", "", fail.Invalid("--base %s names no commit in this repository\nsee the branches with: git branch --all", ref)
	}
	return commit, ref, nil
}

// findAgents fills in the default agent, and makes sure that each one the run may call is installed.
func (a *App) findAgents(s *settings.Settings, steps []plan.Step) error {
	// A team's agents are on its workers.
	if s.Engine.Temporal != "" && s.Agent != "" {
		return nil
	}
	if s.Agent == "" {
		found, err := agent.Default(a.Env)
		needed := slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Role != "" && s.Roles[step.Role].Agent == "" })
		if err != nil && needed {
			return err
		}
		s.Agent = found
	}
	names := append([]string{s.Agent}, s.Fallback...)
	for _, role := range slices.Sorted(maps.Keys(s.Roles)) {
		names = append(names, s.Roles[role].Agent)
	}
	for _, name := range names {
		if name == "" {
			continue
		}
		if _, err := agent.Find(name, s.Agents, a.Env); err != nil {
			return err
		}
	}
	return nil
}

// place settles the commits that a run starts from.
func (a *App) place(ctx context.Context, s *session, start *run.Start, request Request, made Plan) (err error) {
	standIn := start.Base == "" || start.Snapshot != ""
	if start.Base == "" {
		if start.Base, err = s.repo.EmptyCommit(ctx); err != nil {
			return err
		}
	}
	start.Origin = start.Base
	if a.checkout == nil {
		return nil
	}
	writes := slices.ContainsFunc(made.Steps, func(step plan.Step) bool { return step.Kind.Writes() })
	if standIn && (writes || request.Step != "") {
		if err := a.wordBase(ctx, start); err != nil {
			return err
		}
	}
	var looking sync.WaitGroup
	defer looking.Wait()
	switch {
	case request.Base != "" || request.Dirty != nil:
	case !writes && request.Step == "":
		if err := a.snapshot(ctx, start, request); err != nil {
			return err
		}
	default:
		looking.Go(func() {
			if edited, _ := s.repo.Dirty(ctx); edited {
				a.Notice("the run does not see your uncommitted edits, and leaves them alone; --dirty starts from them")
			}
		})
	}
	// What a team's run starts from is pushed, and untracked settings may hold keys.
	if start.Settings.Engine.Temporal != "" {
		if start.Origin = start.Base; start.Snapshot != "" {
			a.Notice("your uncommitted edits go to the team's remote with this run; --dirty=false leaves them out")
		}
		return nil
	}
	start.Origin, err = s.repo.SnapshotPaths(ctx, start.Base, agent.InstructionPaths)
	return err
}

// snapshot moves a run's base onto the person's uncommitted edits, if there are any.
func (a *App) snapshot(ctx context.Context, start *run.Start, request Request) error {
	if request.Base != "" {
		return fail.Invalid("--dirty starts from your uncommitted edits, and --base from a commit\ngive one or the other")
	}
	snapshot, err := a.checkout.Snapshot(ctx, start.Base)
	if err == nil && snapshot != start.Base {
		start.Base, start.Snapshot = snapshot, snapshot
	}
	return err
}

// wordBase gives a base that muster made, and that the branch will hold, a message in the repository's convention.
func (a *App) wordBase(ctx context.Context, start *run.Start) error {
	parent, err := a.checkout.Parent(ctx, start.Base)
	if err != nil {
		return err
	}
	made, err := a.checkout.Log(ctx, parent, start.Base)
	if err != nil {
		return err
	}
	examples := convention.Examples{Request: start.Request, User: a.checkout.User(ctx)}
	models := []string{start.Request}
	if parent != "" {
		examples.Recent = a.checkout.Convention(ctx, parent)
		models = append(models, a.checkout.LastMessage(ctx, parent))
	}
	messages := []string{examples.Word(made[0].Subject, "")}
	// The run has no commit yet, so a hook that wants more is offered the manner of the request, and of the commit before.
	for _, model := range models {
		examples.Accepted = []string{model}
		messages = append(messages, examples.Word(made[0].Subject, ""))
	}
	worded, err := a.checkout.Reword(ctx, made[0], parent, messages)
	if refusal, ok := errors.AsType[*workspace.HookError](err); ok {
		a.Notice(fmt.Sprintf("the branch begins with a commit, %q, whose message your hook refuses: %s\n"+
			"to have your own there, cancel the run, commit, and start it again", made[0].Subject, text.Line(refusal.Output, 200)))
		return nil
	}
	if start.Base = worded; start.Snapshot != "" {
		start.Snapshot = worded
	}
	return err
}

func decisionFloor(log string) int {
	floor := 0
	for _, entry := range document.ParseLog(log) {
		floor = max(floor, entry.Number)
	}
	return floor
}

// create names the run and its branch, and stores its first events.
func (a *App) create(ctx context.Context, s *session, start run.Start, assessment triage.Assessment, target string) (string, error) {
	if _, err := proc.Confined(); err != nil && start.Settings.Engine.Temporal == "" {
		a.Notice("agents and checks are not kept out of your checkout: " + err.Error())
	}
	keeper := a.engineFor(s, start.Settings.Engine)
	user := s.repo.User(ctx)
	known, err := s.journal.KnownFailures()
	if err != nil {
		return "", err
	}
	start.ID, start.Folder, start.Known = freeID(s), config.Folder(a.Root(), a.Dir), known
	var git errgroup.Group
	if a.checkout != nil && !start.Review {
		start.Branch = branchName(start, user)
		git.Go(func() error { return s.repo.ValidBranch(start.Branch) })
	}
	// Only the run may know these commits, and git must not collect them while it waits.
	for name, commit := range map[string]string{"origin": start.Origin, "head": start.Head} {
		if commit != "" {
			git.Go(func() error { return s.repo.SetRef(ctx, workspace.RunRefs(start.ID)+name, commit) })
		}
	}
	events, err := run.Begins(start, assessment, target)
	if err := cmp.Or(err, git.Wait()); err != nil {
		return "", err
	}
	return start.ID, keeper.Create(ctx, run.Stamp(events, time.Now(), user))
}

func freeID(s *session) string {
	for {
		id := newID()
		if _, unknown := s.journal.Find(id); unknown != nil {
			return id
		}
	}
}

// newID is short enough to type, and begins with a digit, so that it is never taken for a word.
func newID() string {
	const digits, letters = "23456789", "23456789abcdefghjkmnpqrstuvwxyz"
	id := make([]byte, 5)
	_, _ = rand.Read(id)
	for i, b := range id {
		alphabet := letters
		if i == 0 {
			alphabet = digits
		}
		id[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(id)
}

func branchName(start run.Start, user string) string {
	name, _, _ := strings.Cut(user, "<")
	branch := strings.NewReplacer(
		"{id}", start.ID,
		"{slug}", slug(start.Request),
		"{user}", cmp.Or(text.Slug(name, slugLength), "user"),
		"{issue}", text.Slug(path.Base("/"+start.Issue), slugLength),
	).Replace(start.Settings.Branch)
	// A run with no issue leaves a hole in the name.
	var parts []string
	for part := range strings.SplitSeq(branch, "/") {
		if part = strings.Trim(strings.ReplaceAll(part, "--", "-"), "-"); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "/")
}
