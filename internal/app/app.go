// Package app is the one API under the command line, the terminal view, the web pages and
// the MCP server. It has no rules: it gathers facts, asks the core, stores the answer, and then acts.
package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/engine"
	"muster/internal/engine/engines"
	"muster/internal/store"
	"muster/internal/work/machine"
	"muster/internal/work/proc"
	"muster/internal/work/workspace"
)

// App is muster in one folder. It is safe for use by several goroutines.
type App struct {
	*engine.Host
	Engines *engines.Set

	// typedIn is where the paths that the person gives start. It is not Dir when they named a run of another repository.
	typedIn    string
	makingRepo sync.Mutex
	others     otherRepositories
}

// Open returns muster as it is in dir. It changes nothing there.
// A repository that has runs joins the user's list, in case it has moved, or an older muster made them.
func Open(ctx context.Context, dir string, env []string) (*App, error) {
	a, err := open(ctx, dir, env)
	if err == nil && a.Store.Exists() {
		_ = a.enlist() // The next run that starts here says what is wrong.
	}
	return a, err
}

func open(ctx context.Context, dir string, env []string) (*App, error) {
	checkout, err := workspace.Open(ctx, dir)
	storeDir := filepath.Join(config.State(env), "store")
	if err == nil {
		storeDir = filepath.Join(checkout.CommonDir, "muster")
	} else if !errors.Is(err, workspace.ErrNoRepository) {
		return nil, err
	}
	host := &engine.Host{Dir: dir, Env: env, Notice: func(string) {}, Store: store.New(storeDir), Checkout: checkout, Repo: checkout}
	host.Limits = machine.New(env, func(notice string) { host.Notice(notice) })
	return &App{Host: host, Engines: engines.New(host), typedIn: dir}, nil
}

// Close releases the engines and the store, and those of the other repositories that it has opened.
func (a *App) Close() error {
	a.Engines.Close()
	return errors.Join(a.Store.Close(), a.others.close())
}

// needRepo gives the runs outside any checkout a private repository, beside their store.
func (a *App) needRepo(ctx context.Context) (err error) {
	a.makingRepo.Lock()
	defer a.makingRepo.Unlock()
	if a.Repo == nil {
		a.Repo, err = workspace.Scratch(ctx, filepath.Join(a.Store.Dir(), "repository"))
	}
	return err
}

// awaitLock takes a lock of the store's. If it has to wait for that, it gives the notice.
func (a *App) awaitLock(ctx context.Context, name, notice string) (*store.Lock, error) {
	for {
		if lock, err := a.Store.Lock(name); !errors.Is(err, store.ErrLocked) {
			return lock, err
		}
		a.Notice(notice)
		if err := a.Store.WaitUnlocked(ctx, name); err != nil {
			return nil, err
		}
	}
}

// Getenv returns one of the person's variables.
func (a *App) Getenv(name string) string { return proc.Getenv(a.Env, name) }

// Masker hides the keys in the person's environment.
func (a *App) Masker() *text.Masker { return text.NewMasker(a.Env) }

// OutsideStep keeps an agent from starting runs, and so agents, of its own.
func (a *App) OutsideStep() error {
	if step := a.Getenv("MUSTER_STEP"); step != "" {
		return fail.Invalid("this is inside step %s of run %s, which may not start another run\ndo the work here, or say in your result what else is needed", step, a.Getenv("MUSTER_RUN"))
	}
	return nil
}

// Find returns the id of the run that begins with prefix, or with no prefix of the latest run.
func (a *App) Find(ctx context.Context, prefix string) (string, error) {
	if prefix != "" {
		return a.Engines.Find(ctx, prefix)
	}
	a.Engines.Refresh(ctx)
	rows, err := a.Store.Runs(1)
	if err != nil || len(rows) == 0 {
		return "", cmp.Or(err, store.ErrNoStore)
	}
	return rows[0].ID, nil
}

// FindToChange is Find for a command that changes a run: it will not guess among unfinished ones.
func (a *App) FindToChange(ctx context.Context, prefix string) (string, error) {
	id, err := a.Find(ctx, prefix)
	if err != nil || prefix != "" {
		return id, err
	}
	unfinished, err := a.Store.Unfinished()
	if len(unfinished) > 1 {
		return "", fail.Invalid("several runs are unfinished, so name one: %s\nsee them with: muster status", strings.Join(unfinished, ", "))
	}
	return id, err
}
