package step

import "context"

// sync brings in what the base has gained. It rebases; it merges instead once
// the branch is pushed, or when several commits would each have to be resolved.
func (t *try) sync(ctx context.Context) error {
	git, base := t.job.Git, t.job.Stage.Sync
	if !git.Pushed {
		if err := t.at(ctx, git.Head); err != nil {
			return err
		}
		rebased, clean, err := t.tree.Rebase(ctx, git.Base, git.Head, base)
		if err != nil {
			return err
		}
		if clean {
			t.outcome.Onto = rebased
			return t.Repo.SetRef(ctx, t.ref(), rebased)
		}
	}
	commits, err := t.Repo.Log(ctx, git.Base, git.Head)
	if err != nil {
		return err
	}
	if git.Pushed || len(commits) != 1 {
		t.outcome.Also, t.outcome.Message = base, "Merge the base into the branch"
		return t.mergeTrees(ctx, git.Head, base)
	}
	t.outcome.Message = commits[0].Message
	return t.mergeTrees(ctx, base, git.Head)
}
