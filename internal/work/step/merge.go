package step

import "context"

// merge puts a stage's commit on what the branch has gained, and checks the merged tree.
func (t *try) merge(ctx context.Context) error {
	git := t.job.Git
	if git.Onto == git.Head || git.Commit == "" {
		t.outcome.Commit = git.Commit
		return nil
	}
	if err := t.mergeTrees(ctx, "", git.Head, git.Commit); err != nil || len(t.outcome.Conflicts) > 0 {
		return err
	}
	diff, err := t.commitWork(ctx, git.Head, "", t.outcome.Work)
	if err != nil || t.outcome.Commit == "" || !t.job.Stage.Checked {
		return err
	}
	t.changed = diff.Files
	return t.runChecks(ctx, git.Head)
}

// mergeTrees merges other into onto, and makes that the outcome's work. base is the merge base, or "" to have git find it.
func (t *try) mergeTrees(ctx context.Context, base, onto, other string) (err error) {
	if t.outcome.Work, t.outcome.Conflicts, err = t.Repo.MergeTrees(ctx, base, onto, other); err != nil {
		return err
	}
	t.outcome.Onto = onto
	return t.Repo.SetRef(ctx, t.ref(), t.outcome.Work)
}

// sync brings in what the base has gained.
func (t *try) sync(ctx context.Context) error {
	if err := t.takeInBase(ctx); err != nil {
		return err
	}
	return t.rejoinRecords(ctx)
}

// takeInBase rebases; it merges instead once
// the branch is pushed, or when several commits would each have to be resolved.
func (t *try) takeInBase(ctx context.Context) error {
	git, base := t.job.Git, t.job.Stage.Sync
	edits, err := t.snapshotToKeep(ctx)
	if err != nil {
		return err
	}
	if !git.Pushed {
		if done, err := t.rebase(ctx, edits); err != nil || done {
			return err
		}
	}
	mergeBase, err := t.Repo.SnapshotMergeBase(ctx, edits, git.Head, base)
	if err != nil {
		return err
	}
	t.outcome.SecondParent = base
	return t.mergeTrees(ctx, mergeBase, git.Head, base)
}

// snapshotToKeep returns the commit with the uncommitted edits that the run began from, unless the new base has that very commit.
func (t *try) snapshotToKeep(ctx context.Context) (string, error) {
	edits, err := t.Repo.FindSnapshot(ctx, t.job.Git.Snapshot, t.job.Git.Head)
	if err != nil || edits == "" {
		return "", err
	}
	if merged, err := t.Repo.IsAncestor(ctx, edits, t.job.Stage.Sync); err != nil || merged {
		return "", err
	}
	return edits, nil
}

// rebase moves the branch onto the new base, or leaves the conflicts of its one commit to the author. It reports false if it can do neither.
func (t *try) rebase(ctx context.Context, edits string) (done bool, err error) {
	git := t.job.Git
	from, onto := git.Base, t.job.Stage.Sync
	if edits != "" {
		// If a merge came after the snapshot, a rebase would lose how its conflicts were resolved.
		if parent, err := t.Repo.Parent(ctx, edits); err != nil || edits != from && parent != from {
			return false, err
		}
		from = edits
		if onto, err = t.Repo.ReplaySnapshot(ctx, edits, onto); err != nil || onto == "" {
			return false, err
		}
	}
	if err := t.checkOut(ctx, git.Head); err != nil {
		return false, err
	}
	rebased, clean, err := t.tree.Rebase(ctx, from, git.Head, onto)
	if err != nil {
		return false, err
	}
	if clean {
		t.outcome.Onto = rebased
		return true, t.Repo.SetRef(ctx, t.ref(), rebased)
	}
	commits, err := t.Repo.Log(ctx, from, git.Head)
	if err != nil || len(commits) != 1 {
		return false, err
	}
	t.outcome.Message = commits[0].Message
	return true, t.mergeTrees(ctx, edits, onto, git.Head)
}
