package step

import "context"

// merge puts a stage's commit on what the branch has gained, and checks the merged tree.
func (t *try) merge(ctx context.Context) error {
	git := t.job.Git
	if git.Onto == git.Head || git.Commit == "" {
		t.outcome.Commit = git.Commit
		return nil
	}
	if err := t.mergeTrees(ctx, git.Head, git.Commit); err != nil || len(t.outcome.Conflicts) > 0 {
		return err
	}
	diff, err := t.commitWork(ctx, git.Head, "", t.outcome.Work)
	if err != nil || t.outcome.Commit == "" || !t.job.Stage.Checked {
		return err
	}
	t.changed = diff.Files
	return t.runChecks(ctx, git.Head)
}

func (t *try) mergeTrees(ctx context.Context, onto, other string) (err error) {
	if t.outcome.Work, t.outcome.Conflicts, err = t.Repo.MergeTrees(ctx, onto, other); err != nil {
		return err
	}
	t.outcome.Onto = onto
	return t.Repo.SetRef(ctx, t.ref(), t.outcome.Work)
}
