package workspace

import (
	"context"
	"path/filepath"

	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/work/paths"
)

// Merged is how a Merge ended.
type Merged struct {
	// Commit is the checkout's HEAD now.
	Commit string
	// SameTree says that its files are exactly those of the commit that was merged.
	SameTree bool
	// Already says that there was nothing to do.
	Already bool
}

// ConflictError is a merge that was not made, because both sides changed the same lines.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string {
	return "nothing was merged, because your branch has conflicting changes in " + text.List(e.Files, maxListed)
}

// Merge brings commit into the user's checkout: by a fast-forward, or else by a merge commit with that
// message or, if a hook refuses it, one of the others. It does all of that or nothing, as with a
// *ConflictError, *OverwriteError or *HookError.
// snapshotCommit is the Snapshot that commit grew from, if any; edits that it holds are not in the way.
func (r *Repo) Merge(ctx context.Context, commit, message, snapshotCommit string, others ...string) (Merged, error) {
	update, err := r.lockCheckout(ctx)
	if err != nil {
		return Merged{}, err
	}
	defer update.close()
	head, _, err := r.Head(ctx)
	if err != nil {
		return Merged{}, err
	}
	if commit, err = r.Resolve(ctx, commit); err != nil {
		return Merged{}, err
	}
	verified, err := r.Tree(ctx, commit)
	if err != nil {
		return Merged{}, err
	}
	base := head
	if head != "" {
		if base, err = r.MergeBase(ctx, head, commit); err != nil {
			return Merged{}, err
		}
	}
	if base == commit {
		tree, err := r.Tree(ctx, head)
		return Merged{Commit: head, SameTree: tree == verified, Already: true}, err
	}
	if err := r.mustBeIdle(); err != nil {
		return Merged{}, err
	}
	if err := r.verifySignature(ctx, commit); err != nil {
		return Merged{}, err
	}
	// Only edits that live on in the branch's history may be replaced.
	if snapshotCommit, err = r.FindSnapshot(ctx, snapshotCommit, commit); err != nil {
		return Merged{}, err
	}
	tree := verified
	if base != head {
		if tree, err = r.mergedTree(ctx, head, commit, snapshotCommit); err != nil {
			return Merged{}, err
		}
	}
	from := head
	if from == "" {
		if from, err = r.emptyTree(ctx); err != nil {
			return Merged{}, err
		}
	}
	replace, err := r.replaceableEdits(ctx, from, tree, snapshotCommit)
	if err != nil {
		return Merged{}, err
	}
	if base != head {
		if commit, err = r.mergeCommit(ctx, tree, append([]string{message}, others...), head, commit); err != nil {
			return Merged{}, err
		}
	}
	if from, err = r.editedTree(ctx, from, replace); err != nil {
		return Merged{}, err
	}
	if err := update.apply(ctx, move{Head: head, From: from, To: commit}, replace); err != nil {
		return Merged{}, err
	}
	return Merged{Commit: commit, SameTree: tree == verified}, nil
}

// mustBeIdle fails if a git operation is in progress in the checkout.
func (r *Repo) mustBeIdle() error {
	for _, operation := range []struct{ file, command string }{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if paths.Exists(filepath.Join(r.gitDir, operation.file)) {
			return fail.New(fail.ToolExec, "nothing was merged, because a %s is in progress in your checkout: finish it, or run: git %[1]s --abort", operation.command)
		}
	}
	if lock := r.index() + ".lock"; paths.Exists(lock) {
		return fail.New(fail.ToolExec, "nothing was merged, because another git is at work in your checkout: wait for it, or if none is, remove %s", lock)
	}
	return nil
}

// verifySignature obeys merge.verifySignatures, as git merge does.
func (r *Repo) verifySignature(ctx context.Context, commit string) error {
	if wanted, _ := r.git.line(ctx, "config", "--type=bool", "merge.verifySignatures"); wanted != "true" {
		return nil
	}
	if err := r.git.run(ctx, "verify-commit", commit); err != nil {
		return fail.New(fail.ToolExec, "nothing was merged, because merge.verifySignatures is set, and %.10s has no good signature\nsign with commit.gpgSign, or merge with: git merge --no-verify-signatures %[1]s", commit)
	}
	return nil
}

func (r *Repo) mergedTree(ctx context.Context, head, commit, snapshotCommit string) (string, error) {
	base, err := r.SnapshotMergeBase(ctx, snapshotCommit, commit, head)
	if err != nil {
		return "", err
	}
	tree, conflicts, err := r.mergeFrom(ctx, base, head, commit)
	if conflicts != nil {
		return "", &ConflictError{Files: conflicts}
	}
	return tree, err
}

// mergeCommit makes the commit away from the checkout, so that a hook's refusal changes nothing.
func (r *Repo) mergeCommit(ctx context.Context, tree string, messages []string, head, other string) (string, error) {
	if err := r.runPreMergeHook(ctx, tree, head); err != nil {
		return "", err
	}
	message, err := r.acceptedMessage(ctx, "merge", messages)
	if err != nil {
		return "", err
	}
	return r.commitAsUser(ctx, r.git, tree, message, 0, head, other)
}
