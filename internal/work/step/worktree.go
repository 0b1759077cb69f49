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

	"muster/internal/config"
	"muster/internal/core/result"
	"muster/internal/core/text"
	"muster/internal/work/check"
	"muster/internal/work/environ"
	"muster/internal/work/proc"
	"muster/internal/work/sandbox"
	"muster/internal/work/workspace"
)

// worktree is a leased worktree, with all that it takes to run commands there. The zero value is "none leased".
type worktree struct {
	*workspace.Worktree
	env     []string
	confine *proc.Confinement
	// box is the strict sandbox, if the run has one, and reportBlocked tells what that has refused.
	box           *sandbox.Box
	reportBlocked func()
	// services are what set-up left running. They end with the lease.
	services *proc.Services

	commit              string
	isRoom, isThrowaway bool
	// ready is set once prepareForCommand has set the worktree up for its commit.
	ready bool
	// used is set on a room once it may hold more than its commit.
	used bool
	// ranAllChecks is set on a room in which every check that applies has run on the outcome's commit.
	ranAllChecks bool
}

func (w *worktree) leased() bool { return w.Worktree != nil }

func (w *worktree) release() {
	if w.leased() {
		w.services.Stop()
		if w.box != nil {
			w.reportBlocked()
			w.box.Close()
		}
		w.Release()
		*w = worktree{}
	}
}

const changedFilesVariable = "MUSTER_CHANGED_FILES"

// lease returns a worktree whose environment leads nowhere into the person's checkout.
func (t *try) lease(ctx context.Context, want workspace.Want) (_ worktree, err error) {
	if t.job.Settings, err = config.RequireSandbox(t.job.Settings, t.Env); err != nil {
		return worktree{}, err
	}
	want.Branch = t.job.Git.Branch
	w := worktree{services: &proc.Services{}, commit: want.Commit, isRoom: want.Room, isThrowaway: want.Throwaway}
	if t.isStrict() {
		// The post-checkout hook needs the sandbox before the lease is over.
		want.Strict = &workspace.Strict{Services: w.services, Confine: func(leased *workspace.Worktree) (*proc.Confinement, error) {
			w.Worktree = leased
			err := t.confine(ctx, &w)
			return w.confine, err
		}}
	}
	leased, err := t.Pool.Lease(ctx, want)
	if err == nil {
		w.Worktree = leased
		err = t.confine(ctx, &w)
	}
	if err != nil {
		w.release()
		return worktree{}, err
	}
	return w, nil
}

func (t *try) environment(ctx context.Context, tree *workspace.Worktree) ([]string, error) {
	base, err := t.Repo.List(ctx, t.job.Git.Base)
	if err != nil {
		return nil, err
	}
	python := slices.ContainsFunc(base.Files, func(file string) bool { return path.Ext(file) == ".py" })
	checkout := t.checkoutEnvironment(ctx)
	if t.isStrict() {
		checkout = checkout.LendingOnlyTo(t.job.Settings.SandboxAllow.KeepsVariable)
	}
	env, notices, err := checkout.In(ctx, tree.Dir, tree.Tmp, python)
	port, portErr := proc.FreePort()
	t.notice(notices...)
	step, task := t.job.Step, ""
	if t.job.Stage.Task != nil {
		task = t.job.Stage.Task.ID
	}
	return slices.Concat(env, tree.Env(), t.slot.Env(), []string{
		"MUSTER_RUN=" + t.job.Run, "MUSTER_STEP=" + step.ID, "MUSTER_KIND=" + string(step.Kind), "MUSTER_ROLE=" + step.Role, "MUSTER_TASK=" + task,
		"PORT=" + strconv.Itoa(port),
	}), errors.Join(err, portErr)
}

// checkoutEnvironment reads the environment of the person's checkout once a run, since that runs their .envrc.
func (x *Executor) checkoutEnvironment(ctx context.Context) *environ.Checkout {
	x.environMu.Lock()
	defer x.environMu.Unlock()
	if x.environ != nil {
		return x.environ
	}
	read := environ.Read(ctx, x.checkout(), workspace.Env(x.Env))
	if ctx.Err() == nil {
		x.environ = read
	}
	return read
}

// masker hides the person's keys, those that their .envrc adds too.
func (x *Executor) masker(ctx context.Context) *text.Masker {
	return text.NewMasker(slices.Concat(x.Env, x.checkoutEnvironment(ctx).Variables()))
}

// exportChangedFiles writes the list of changed files, and names it in the worktree's environment.
func (t *try) exportChangedFiles(w *worktree) error {
	list := filepath.Join(w.Tmp, "changed-files")
	w.env = append(w.env, changedFilesVariable+"="+list)
	var lines strings.Builder
	for _, file := range t.changed {
		lines.WriteString(file + "\n")
	}
	_ = os.Remove(list) // A command may have put a link there.
	return os.WriteFile(list, []byte(lines.String()), 0o600)
}

func (t *try) runner(w *worktree) check.Runner {
	return check.Runner{Dir: w.Dir, Env: w.env, Timeout: t.job.Settings.Timeouts.Check, Confine: w.confine, Hold: t.held(), Log: t.log}
}

// checkOut puts the try's worktree at the commit, and leases one if it has none.
func (t *try) checkOut(ctx context.Context, commit string) (err error) {
	switch {
	case !t.tree.leased():
		t.tree, err = t.lease(ctx, workspace.Want{Commit: commit, Affinity: t.job.Stage.ID, Attempt: t.job.Attempt, Throwaway: judgesCode(t.job) || t.job.Step.Kind == result.Select})
	case t.tree.commit != commit:
		t.tree.commit, t.tree.ready = commit, false
		err = t.tree.Switch(ctx, commit)
	}
	return err
}

// writeFiles puts files into the worktree, and nowhere else, whatever links it holds.
func (t *try) writeFiles(files map[string]string) error {
	root, err := os.OpenRoot(t.tree.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}
