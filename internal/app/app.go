// Package app is the one API under the command line, the terminal view, the
// web pages and the MCP server. It gathers facts, asks the core, and acts.
package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/engine"
	"muster/internal/engine/local"
	"muster/internal/engine/team"
	"muster/internal/engine/telemetry"
	"muster/internal/journal"
	"muster/internal/store"
	"muster/internal/work/deps"
	"muster/internal/work/step"
	"muster/internal/work/workspace"
)

// App is muster in one folder. It is safe for use by several goroutines.
type App struct {
	// Dir is where the person stands, and Env is their environment.
	Dir string
	Env []string
	// Notice is told what the person should know and need not act on.
	Notice func(string)

	// checkout is nil outside a repository.
	checkout *workspace.Repo

	mu     sync.Mutex
	opened *session
}

// session is what it takes to keep runs. It is made on first use, as planning needs none of it.
type session struct {
	// repo is the checkout's, or a private one outside any.
	repo    *workspace.Repo
	journal journal.Journal
	local   engine.Engine
	// teams holds the team engines in use, and engines the engine settings of each run that was looked at.
	teams   map[settings.Engine]*team.Engine
	engines sync.Map
	traces  *telemetry.Traces
}

// Open returns muster as it is in dir. It changes nothing.
func Open(ctx context.Context, dir string, env []string) (*App, error) {
	repo, err := workspace.Open(ctx, dir)
	if err != nil && !errors.Is(err, workspace.ErrNoRepository) {
		return nil, err
	}
	return &App{Dir: dir, Env: env, Notice: func(string) {}, checkout: repo}, nil
}

// Close releases the store, and sends the traces that are left.
func (a *App) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.opened == nil {
		return nil
	}
	for _, t := range a.opened.teams {
		t.Close()
	}
	a.opened.traces.Close()
	return a.opened.journal.Close()
}

// Root is the top of the person's checkout, or empty outside a repository.
func (a *App) Root() string {
	if a.checkout == nil {
		return ""
	}
	return a.checkout.Root
}

// Getenv returns one of the person's variables.
func (a *App) Getenv(name string) string {
	for _, entry := range slices.Backward(a.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Masker hides the keys in the person's environment.
func (a *App) Masker() *text.Masker { return text.NewMasker(a.Env) }

// reading returns the session, or store.ErrNoStore where no run was ever started.
func (a *App) reading(ctx context.Context) (*session, error) { return a.open(ctx, store.OpenExisting) }

// writing returns the session, and makes the store if there is none.
func (a *App) writing(ctx context.Context) (*session, error) { return a.open(ctx, store.Open) }

func (a *App) open(ctx context.Context, openStore func(dir string) (*store.Store, error)) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.opened != nil {
		return a.opened, nil
	}
	opened, err := openStore(a.storeDir())
	if err != nil {
		return nil, err
	}
	s := &session{repo: a.checkout, journal: journal.Journal{Store: opened}, teams: map[settings.Engine]*team.Engine{}}
	if s.repo == nil {
		if s.repo, err = workspace.Scratch(ctx, filepath.Join(a.storeDir(), "repository")); err != nil {
			return nil, errors.Join(err, opened.Close())
		}
	}
	s.local = &local.Engine{Journal: s.journal, Repo: s.repo, Executor: func(id string, lock *os.File) engine.Executor {
		return a.executor(s, s.repo, id, lock, a.Env)
	}}
	s.traces = telemetry.NewTraces(func(notice string) { a.Notice(notice) })
	a.opened = s
	return s, nil
}

func (a *App) storeDir() string {
	if a.checkout == nil {
		return filepath.Join(config.State(a.Env), "store")
	}
	return filepath.Join(a.checkout.CommonDir, "muster")
}

func (a *App) executor(s *session, repo *workspace.Repo, id string, lock *os.File, env []string) engine.Executor {
	return s.traces.Wrap(&step.Executor{
		Repo: repo, Pool: a.poolOf(repo, id), Installed: a.installed(repo), Env: env, Hold: lock,
		Logs: step.Logs(s.journal.LogDir(id)), Memory: s.journal.Memory,
	})
}

func (a *App) pool(s *session, id string) *workspace.Pool { return a.poolOf(s.repo, id) }

func (a *App) poolOf(repo *workspace.Repo, id string) *workspace.Pool {
	pool := repo.Pool(config.Home(a.Env), id)
	// At worst, the next worktree gets a new copy.
	pool.Clearing = func(dir string) { _ = a.installed(repo).Return(dir) }
	return pool
}

// installed is where a repository's dependencies are kept between runs.
func (a *App) installed(repo *workspace.Repo) deps.Store {
	return deps.Store{Dir: filepath.Join(config.Home(a.Env), "dependencies", fmt.Sprintf("%.4x", sha256.Sum256([]byte(repo.CommonDir))))}
}

// engineFor returns the engine that keeps runs with these settings.
func (a *App) engineFor(s *session, chosen settings.Engine) engine.Engine {
	if t := a.teamFor(s, chosen); t != nil {
		return t
	}
	return s.local
}

// handle is one run, with what keeps it.
type handle struct {
	*session
	engine engine.Engine
	// team is the engine, if the run is the team's.
	team *team.Engine
	id   string
}

// run returns the handle of a run, given its whole id.
func (a *App) run(ctx context.Context, id string) (handle, error) {
	s, id, err := a.find(ctx, id)
	if err != nil {
		return handle{}, err
	}
	chosen, err := a.engineOf(ctx, s, id)
	if t := a.teamFor(s, chosen); t != nil {
		return handle{session: s, engine: t, team: t, id: id}, nil
	}
	return handle{session: s, engine: s.local, id: id}, err
}

// find looks for a run in the journal, and then among the team's.
func (a *App) find(ctx context.Context, prefix string) (s *session, id string, err error) {
	look := func() {
		if s, err = a.reading(ctx); err == nil {
			id, err = s.journal.Find(prefix)
		}
	}
	if look(); err == nil {
		return s, id, nil
	}
	if t, _ := a.team(ctx); t != nil {
		if err = t.CatchUp(ctx, 0); err == nil {
			look()
		}
	}
	return s, id, err
}

// load returns a run's handle and its state.
func (a *App) load(ctx context.Context, id string) (handle, *run.State, error) {
	h, err := a.run(ctx, id)
	if err != nil {
		return h, nil, err
	}
	state, err := h.engine.Load(ctx, id)
	return h, state, err
}

// decider returns the events that a person's command means for a run.
type decider = func(handle, *run.State) ([]run.Event, error)

// change appends, all at once, what each decider makes of the run as the one before left it. If the log has moved, it asks them again.
func (a *App) change(ctx context.Context, id string, deciders ...decider) error {
	for {
		h, state, err := a.load(ctx, id)
		if err != nil {
			return err
		}
		var all []run.Event
		paused := state.Paused != nil
		for _, decide := range deciders {
			events, err := decide(h, state)
			if err != nil {
				return err
			}
			if len(events) > 0 {
				state.Apply(run.Stamp(events, time.Now(), h.repo.User(ctx))...)
				all = append(all, events...)
			}
		}
		if len(all) == 0 {
			return nil
		}
		err = h.engine.Append(ctx, state, all)
		if err == nil && paused && state.Paused == nil {
			err = a.pool(h.session, id).EndHolds(ctx)
		}
		if !errors.Is(err, store.ErrMoved) {
			return err
		}
	}
}

// Find returns the id of the run that begins with prefix, or with no prefix of the latest run.
func (a *App) Find(ctx context.Context, prefix string) (string, error) {
	if prefix != "" {
		_, id, err := a.find(ctx, prefix)
		return id, err
	}
	a.catchUp(ctx, teamPace)
	s, err := a.reading(ctx)
	if err != nil {
		return "", err
	}
	rows, err := s.journal.Runs(1)
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", store.ErrNoStore
	}
	return rows[0].ID, nil
}

// FindToChange is Find for a command that changes a run: it will not guess among unfinished ones.
func (a *App) FindToChange(ctx context.Context, prefix string) (string, error) {
	id, err := a.Find(ctx, prefix)
	if err != nil || prefix != "" {
		return id, err
	}
	s, err := a.reading(ctx)
	if err != nil {
		return "", err
	}
	unfinished, err := s.journal.Unfinished()
	if err != nil {
		return "", err
	}
	if len(unfinished) > 1 {
		return "", fail.Invalid("several runs are unfinished, so name one: %s\nsee them with: muster status", strings.Join(unfinished, ", "))
	}
	return id, nil
}
