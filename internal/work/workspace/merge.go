package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// MergeTrees merges two commits with no worktree, and returns the result as a checkpoint on onto.
// Its files hold conflict markers where they conflict.
func (r *Repo) MergeTrees(ctx context.Context, onto, other string) (checkpoint string, conflicts []string, err error) {
	return r.MergeTreesFrom(ctx, "", onto, other)
}

// MergeTreesFrom is MergeTrees as if the two had parted at base, a commit or a tree. With "", git finds the base.
func (r *Repo) MergeTreesFrom(ctx context.Context, base, onto, other string) (checkpoint string, conflicts []string, err error) {
	tree, conflicts, err := r.mergeFrom(ctx, base, onto, other)
	if err != nil {
		return "", nil, err
	}
	checkpoint, err = r.checkpoint(ctx, tree, "Checkpoint of a merge", onto)
	return checkpoint, conflicts, err
}

func (r *Repo) mergeTree(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	merge := []string{"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"}
	fields, err := r.git.fields(ctx, append(merge, ours, theirs)...)
	if strings.Contains(said(err), "unrelated histories") {
		if !r.startsEmpty(ctx, ours) && !r.startsEmpty(ctx, theirs) {
			return "", nil, fail.Invalid("the two branches share no history: switch to the branch that the run started from, or in a shallow clone run: git fetch --unshallow")
		}
		fields, err = r.git.fields(ctx, append(merge, "--allow-unrelated-histories", ours, theirs)...)
	}
	switch {
	case err == nil:
		return fields[0], nil, nil
	case exitCode(err) == 1 && len(fields) > 1:
		return fields[0], fields[1:], nil
	case exitCode(err) == 1 && len(fields) == 1:
		return fields[0], []string{"a folder that was renamed"}, nil
	}
	_, tooOld := Version(ctx)
	return "", nil, cmp.Or(tooOld, err)
}

// startsEmpty says whether a history begins with an EmptyCommit, and so may join any other.
func (r *Repo) startsEmpty(ctx context.Context, commit string) bool {
	roots, _ := r.revList(ctx, commit, "%T", "--max-parents=0")
	empty, err := r.emptyTree(ctx)
	return err == nil && roots == empty
}

// Merge brings commit into the user's checkout: by a fast-forward, or else by a merge commit with that
// message or, if a hook refuses it, one of the others. It does all of that or nothing, as with a
// *ConflictError, *OverwriteError or *HookError.
// dirtyBase is the Snapshot that commit grew from, if any; edits that it holds are not in the way.
func (r *Repo) Merge(ctx context.Context, commit, message, dirtyBase string, others ...string) (Merged, error) {
	l, err := r.awaitLanding(ctx)
	if err != nil {
		return Merged{}, err
	}
	defer l.close()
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
	if err := r.mustBeAtRest(); err != nil {
		return Merged{}, err
	}
	if err := r.mustBeTrusted(ctx, commit); err != nil {
		return Merged{}, err
	}
	// Only edits that live on in the branch's history may be replaced.
	if dirtyBase, err = r.HeldEdits(ctx, dirtyBase, commit); err != nil {
		return Merged{}, err
	}
	tree := verified
	if base != head {
		if tree, err = r.mergedTree(ctx, head, commit, dirtyBase); err != nil {
			return Merged{}, err
		}
	}
	from := head
	if from == "" {
		if from, err = r.emptyTree(ctx); err != nil {
			return Merged{}, err
		}
	}
	replace, err := r.clearWay(ctx, from, tree, dirtyBase)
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
	if err := l.land(ctx, move{Head: head, From: from, To: commit}, replace); err != nil {
		return Merged{}, err
	}
	return Merged{Commit: commit, SameTree: tree == verified}, nil
}

func (r *Repo) mustBeAtRest() error {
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

// mustBeTrusted heeds merge.verifySignatures, as git merge does.
func (r *Repo) mustBeTrusted(ctx context.Context, commit string) error {
	if wanted, _ := r.git.line(ctx, "config", "--type=bool", "merge.verifySignatures"); wanted != "true" {
		return nil
	}
	if err := r.git.run(ctx, "verify-commit", commit); err != nil {
		return fail.New(fail.ToolExec, "nothing was merged, because merge.verifySignatures is set, and %.10s has no good signature\nsign with commit.gpgSign, or merge with: git merge --no-verify-signatures %[1]s", commit)
	}
	return nil
}

func (r *Repo) mergedTree(ctx context.Context, head, commit, dirtyBase string) (string, error) {
	base, err := r.PartingOf(ctx, dirtyBase, commit, head)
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
	if err := r.hearPreMerge(ctx, tree, head); err != nil {
		return "", err
	}
	message, err := r.acceptedMessage(ctx, "merge", messages)
	if err != nil {
		return "", err
	}
	return r.commitAsUser(ctx, r.git, tree, message, 0, head, other)
}

// hearPreMerge runs pre-merge-commit in a worktree that has the merge staged.
func (r *Repo) hearPreMerge(ctx context.Context, tree, head string) (err error) {
	const hook = "pre-merge-commit"
	if hooked, err := r.hasHook(ctx, hook); !hooked {
		return err
	}
	merged, err := r.checkpoint(ctx, tree, "Checkpoint of a merge", head)
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp("", "muster-merge-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	pool := r.Pool(home, "merge")
	defer func() { err = errors.Join(err, pool.Remove(context.WithoutCancel(ctx))) }()
	w, err := pool.Lease(ctx, Want{Commit: merged})
	if err != nil {
		return err
	}
	defer w.Release()
	if err := w.setHead(head); err != nil {
		return err
	}
	return r.runHook(ctx, w.Dir, hook)
}

func (r *Repo) runHook(ctx context.Context, dir, hook string, args ...string) error {
	if hooked, err := r.hasHook(ctx, hook); !hooked {
		return err
	}
	exit, err := r.supervised(ctx, dir, Committing{}, slices.Concat([]string{"hook", "run", "--ignore-missing", hook, "--"}, args)...)
	if err == nil && exit.Code != 0 {
		err = &HookError{Output: fmt.Sprintf("%s: %s", hook, strings.TrimSpace(exit.Tail))}
	}
	return err
}
