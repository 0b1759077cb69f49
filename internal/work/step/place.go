package step

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/text"
	"muster/internal/work/check"
	"muster/internal/work/environ"
	"muster/internal/work/proc"
	"muster/internal/work/workspace"
)

// place is a leased worktree, with all that it takes to run commands there.
type place struct {
	tree    *workspace.Worktree
	env     []string
	confine *proc.Confinement
	// services are what set-up left running. They end with the lease.
	services *proc.Services
}

func (p *place) release() {
	if p.tree != nil {
		p.services.Stop()
		p.tree.Release()
		*p = place{}
	}
}

const changedFiles = "MUSTER_CHANGED_FILES"

// lease returns a worktree whose environment leads nowhere into the person's checkout.
func (t *try) lease(ctx context.Context, want workspace.Want) (p place, err error) {
	want.Branch = t.job.Git.Branch
	if p.tree, err = t.Pool.Lease(ctx, want); err != nil {
		return place{}, err
	}
	p.services = &proc.Services{}
	if p.env, err = t.environment(ctx, p.tree); err != nil {
		p.release()
		return p, err
	}
	// An .envrc may have added keys.
	t.masker = text.NewMasker(slices.Concat(t.Env, p.env))
	confine := t.Repo.Protected(ctx)
	confine.Writable = append(confine.Writable, p.tree.Writable()...)
	p.confine = &confine
	return p, nil
}

func (t *try) environment(ctx context.Context, tree *workspace.Worktree) ([]string, error) {
	base, err := t.list(ctx, t.job.Git.Base)
	if err != nil {
		return nil, err
	}
	python := slices.ContainsFunc(base.Files, func(file string) bool { return path.Ext(file) == ".py" })
	env, notices, err := t.checkout(ctx).In(ctx, tree.Dir, tree.Tmp, python)
	port, portErr := proc.FreePort()
	for _, notice := range notices {
		t.notice(notice)
	}
	step, task := t.job.Step, ""
	if t.job.Stage.Task != nil {
		task = t.job.Stage.Task.ID
	}
	return slices.Concat(env, tree.Env(), []string{
		"MUSTER_RUN=" + t.job.Run, "MUSTER_STEP=" + step.ID, "MUSTER_KIND=" + string(step.Kind), "MUSTER_ROLE=" + step.Role, "MUSTER_TASK=" + task,
		"PORT=" + strconv.Itoa(port),
	}), errors.Join(err, portErr)
}

// checkout is read once a run, unless that was interrupted.
func (x *Executor) checkout(ctx context.Context) *environ.Checkout {
	x.readCheckout.Lock()
	defer x.readCheckout.Unlock()
	if x.environ != nil {
		return x.environ
	}
	read := environ.Read(ctx, x.Repo.Root, workspace.Env(x.Env))
	if ctx.Err() == nil {
		x.environ = read
	}
	return read
}

// list returns a commit's files. A step asks for the same few commits many times.
func (t *try) list(ctx context.Context, commit string) (workspace.Listing, error) {
	if listing, ok := t.listings.Load(commit); ok {
		return listing.(workspace.Listing), nil
	}
	listing, err := t.Repo.List(ctx, commit)
	if err == nil {
		t.listings.Store(commit, listing)
	}
	return listing, err
}

// tellChanged lets the commands of a place know which files changed.
func (t *try) tellChanged(p *place) error {
	list := filepath.Join(p.tree.Tmp, "changed-files")
	p.env = append(p.env, changedFiles+"="+list)
	var lines strings.Builder
	for _, file := range t.changed {
		lines.WriteString(file + "\n")
	}
	return os.WriteFile(list, []byte(lines.String()), 0o600)
}

func (t *try) runner(p *place) check.Runner {
	return check.Runner{Dir: p.tree.Dir, Env: p.env, Timeout: t.job.Settings.Timeouts.Check, Confine: p.confine, Hold: t.Hold, Log: t.log}
}

// checkOut gives the try an agent's worktree at the commit.
func (t *try) checkOut(ctx context.Context, commit string) (err error) {
	t.holds, t.prepared = commit, false
	if t.tree != nil {
		return t.tree.Switch(ctx, commit)
	}
	t.place, err = t.lease(ctx, workspace.Want{Commit: commit, Affinity: t.job.Stage.ID})
	return err
}

// at puts the try's worktree at the commit, unless it is there.
func (t *try) at(ctx context.Context, commit string) error {
	if t.tree != nil && t.holds == commit {
		return nil
	}
	return t.checkOut(ctx, commit)
}
