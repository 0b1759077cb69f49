package step

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"muster/internal/work/workspace"
)

// commitWork turns a checkpoint into a commit for the branch, and describes the
// stage's whole diff. With a problem, the outcome has no commit.
func (t *try) commitWork(ctx context.Context, onto, also, work string) (workspace.Diff, error) {
	since := onto
	if t.job.Stage.Whole {
		since = t.job.Git.Since
	}
	// The worktree is made ready for the commit while the diff is read.
	var leasing errgroup.Group
	if work != "" {
		leasing.Go(func() error { return t.at(ctx, work) })
	}
	diff, err := t.Repo.Change(ctx, since, cmp.Or(work, onto))
	err = errors.Join(err, leasing.Wait())
	t.outcome.Change = &diff.Change
	if err != nil || work == "" {
		t.outcome.Commit = onto
		return diff, err
	}
	own := diff
	if since != onto {
		if own, err = t.Repo.Change(ctx, onto, work); err != nil {
			return diff, err
		}
	}
	switch {
	case len(own.Markers) > 0:
		t.problem("Conflict markers are left in: " + strings.Join(own.Markers, ", "))
		return diff, nil
	case len(own.Files) > 0 || also != "":
	case t.job.Stage.Optional || t.job.Steered || t.job.Stage.Document != "" || t.job.Stage.Sync != "" || t.outcome.Onto != "":
		t.outcome.Commit = onto
		return diff, nil
	default:
		t.outcome.Change = &own.Change
		t.problem("The work changes nothing: every file is as it was before.")
		return diff, nil
	}
	rewritten, err := t.commit(ctx, workspace.Committing{Onto: onto, Also: also, Work: work, Message: t.message(ctx)})
	if err == nil && rewritten {
		diff, err = t.Repo.Change(ctx, since, t.outcome.Commit)
	}
	return diff, err
}

// commit commits under the person's identity, hooks and signing. A hook's
// complaint is a problem for the author. It reports whether a hook changed the files.
func (t *try) commit(ctx context.Context, c workspace.Committing) (rewritten bool, err error) {
	if err := t.at(ctx, c.Work); err != nil {
		return false, err
	}
	c.Branch, c.Ref, c.Env, c.Hold, c.Timeout = t.job.Git.Branch, t.ref(), t.env, t.Hold, t.job.Settings.Timeouts.Check
	commit, err := t.tree.Commit(ctx, c)
	if refusal, ok := errors.AsType[*workspace.HookError](err); ok && !t.prepared && len(t.job.Settings.Setup) > 0 {
		// Hooks often need what set-up installs.
		t.holds = ""
		if err := t.ready(ctx, c.Work); err != nil {
			return false, errors.Join(refusal, err)
		}
		commit, err = t.tree.Commit(ctx, c)
	}
	if refusal, ok := errors.AsType[*workspace.HookError](err); ok {
		t.problem("A commit hook refused the work:\n" + refusal.Output)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	t.outcome.Commit, t.holds, t.prepared = commit, commit, false
	before, err := t.Repo.Tree(ctx, c.Work)
	if err != nil {
		return false, err
	}
	after, err := t.Repo.Tree(ctx, commit)
	return before != after, err
}
