package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/records"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/work/step"
)

// Lesson is something that was learned, for later runs.
type Lesson = records.Lesson

// Memory is what a run that began now could be told, oldest first.
type Memory struct {
	// Committed is what the person's HEAD holds.
	Committed records.Committed
	Lessons   []Lesson
	// Decisions are those of the log, and then the runs' others. Status is set on those that no longer stand.
	Decisions []run.Decision
}

// remembered is what the store and the person's HEAD hold.
type remembered struct {
	learned   records.Learned
	head      string
	files     records.Files
	committed records.Committed
}

func (a *App) remembered(ctx context.Context) (r remembered, err error) {
	a.Engines.Refresh(ctx)
	if r.learned, err = a.Store.Learned(); err != nil || a.Checkout == nil {
		return r, err
	}
	loaded, err := config.Load(a.Root(), a.Env, config.Flags{})
	if err != nil {
		a.Notice("the committed memory is read from the usual folder, because your settings cannot be read: " + err.Error())
		loaded.Settings = settings.Defaults()
	}
	if r.head, _, err = a.Checkout.Head(ctx); err == nil {
		r.files, r.committed, err = step.ReadMemory(ctx, a.Checkout, r.head, loaded.Settings, r.learned)
	}
	return r, err
}

// Memory returns the repository's memory, with what this clone's runs have added.
func (a *App) Memory(ctx context.Context) (Memory, error) {
	r, err := a.remembered(ctx)
	m := Memory{Committed: r.committed, Lessons: append([]Lesson{}, records.Kept(r.committed.Lessons(r.learned.Lessons))...), Decisions: []run.Decision{}}
	all := r.committed.Decisions(r.learned.Decisions).All()
	for _, d := range all {
		if d.Status = d.Fate(all); d.Run == "" {
			d.Source = "the decision log"
		}
		m.Decisions = append(m.Decisions, d)
	}
	return m, err
}

// Forget drops a lesson for good, and for the whole team. It returns the lesson.
func (a *App) Forget(ctx context.Context, number int) (Lesson, error) {
	r, err := a.remembered(ctx)
	if err != nil {
		return Lesson{}, err
	}
	for _, lesson := range slices.Concat(r.committed.Lessons(r.learned.Lessons), r.learned.Lessons) {
		if lesson.ID == number {
			return lesson, a.Engines.Forget(ctx, lesson.Text)
		}
	}
	return Lesson{}, fail.Invalid("there is no lesson %d; list them with: muster lessons", number)
}

func (p *Planner) memory() records.Committed {
	return records.Read(step.RecordFiles(p.files, p.Settings))
}

// adoptNumbers has the store's decisions give way to the log's ids, so that what an agent cites
// keeps its meaning. It returns the highest number in use. A team's ids are its ledger's to give.
func (a *App) adoptNumbers(committed records.Committed, s settings.Settings) (highest int, err error) {
	err = a.Store.RenumberDecisions(func(own []run.Decision) []run.Decision {
		n := committed.Decisions(own)
		if highest = n.Highest; s.Engine.Temporal != "" {
			return own
		}
		return n.Own
	})
	return highest, err
}

// Saved is what became of saving the memory. Its JSON is part of the public contract.
type Saved struct {
	// Saved is set if a branch was made. Branch alone is one from an earlier save, which holds the same.
	Saved      bool     `json:"saved"`
	Branch     string   `json:"branch,omitempty"`
	Commit     string   `json:"commit,omitempty"`
	Lessons    int      `json:"lessons"`
	Decisions  int      `json:"decisions"`
	Renumbered int      `json:"renumbered"`
	Files      []string `json:"files"`
}

// SaveMemory commits the lessons and decisions that the person's HEAD lacks, on a new branch. message may be empty.
func (a *App) SaveMemory(ctx context.Context, message string) (Saved, error) {
	r, err := a.remembered(ctx)
	switch {
	case err != nil:
		return Saved{}, err
	case a.Checkout == nil:
		return Saved{}, fail.Invalid("lessons are saved on a branch, and %s is not in a git repository\ngo to your project", a.Dir)
	case r.head == "":
		return Saved{}, fail.Invalid("lessons are saved on a branch, and this repository has no commit to start one from\ncommit your files first")
	case r.files.Folders == settings.NoArtifacts:
		return Saved{}, fail.Invalid("`artifacts` is none, so there is no folder to save lessons in\nname one in muster.yaml, or for this once: MUSTER_ARTIFACTS=artifacts muster lessons save")
	}
	saving, err := records.Save(r.files, r.committed, r.learned)
	saved := Saved{Lessons: saving.Lessons, Decisions: saving.Decisions, Renumbered: saving.Renumbered, Files: slices.AppendSeq([]string{}, maps.Keys(saving.Files))}
	if slices.Sort(saved.Files); err != nil || len(saved.Files) == 0 {
		return saved, err
	}
	p, err := a.PlannerAt(ctx, Options{}, r.head)
	if err != nil {
		return Saved{}, err
	}
	// The branch is named after what it holds, so that saving the same again finds it.
	named := run.Start{ID: fmt.Sprintf("%.3x", sha256.Sum256(fmt.Append(nil, saving.Files))), Request: "lessons", Settings: p.Settings}
	if !strings.Contains(named.Settings.Branch, "{id}") {
		named.Settings.Branch += "-{id}"
	}
	saved.Branch = named.BranchName(a.Repo.User(ctx))
	if saved.Commit, err = a.Repo.Ref(ctx, "refs/heads/"+saved.Branch); err != nil || saved.Commit != "" {
		return saved, err
	}
	if err := a.Repo.ValidBranch(saved.Branch); err != nil {
		return Saved{}, err
	}
	executor := a.Executor("lessons")
	defer func() { _ = executor.Tidy(context.WithoutCancel(ctx)) }() // Another save may be using them, and then removes them itself.
	if saved.Commit, err = executor.CommitMemory(ctx, p.Settings, r.head, saved.Branch, message, saving.Files); err != nil {
		return Saved{}, fmt.Errorf("nothing was saved: %w", err)
	}
	_, err = a.adoptNumbers(r.committed, p.Settings)
	saved.Saved = true
	return saved, cmp.Or(err, a.Repo.MoveBranch(ctx, saved.Branch, "", saved.Commit))
}
