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
	"time"

	"muster/internal/core/fail"
	"muster/internal/work/proc"
)

// CommitOptions describes a commit for the run's branch.
type CommitOptions struct {
	// The commit holds Work's tree. Onto is its parent, and SecondParent that of a merge.
	Onto, SecondParent, Work string
	Message                  string
	// Branch is what hooks see as checked out.
	Branch string
	// Ref is a private ref that gets the commit, or "" for none.
	Ref string
	// Env is the hooks' whole environment, or nil for muster's own.
	Env     []string
	Hold    []*os.File
	Timeout time.Duration
}

// HasCommitHooks reports whether the user has hooks that must see a commit, which then needs a worktree.
func (p *Pool) HasCommitHooks(ctx context.Context) bool {
	config, err := p.userConfig(ctx)
	return err != nil || p.repo.hasHook(config, "pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
}

// Commit commits under the user's identity and signing, with no hooks and no worktree.
func (r *Repo) Commit(ctx context.Context, c CommitOptions) (string, error) {
	return r.commitOnRef(ctx, c, func(ctx context.Context, c CommitOptions) (string, error) {
		tree, err := r.Tree(ctx, c.Work)
		if err != nil {
			return "", err
		}
		return r.commitAsUser(ctx, r.git, tree, c.Message, c.Timeout, c.Onto, c.SecondParent)
	})
}

// Commit commits under the user's identity, hooks and signing, and leaves the worktree at that commit.
// Hooks may have changed its files and message. After an error, Work is as it was.
func (w *Worktree) Commit(ctx context.Context, c CommitOptions) (string, error) {
	w.state.Branch = cmp.Or(c.Branch, w.state.Branch)
	return w.repo.commitOnRef(ctx, c, w.commitWithHooks)
}

func (r *Repo) commitOnRef(ctx context.Context, c CommitOptions, commit func(context.Context, CommitOptions) (string, error)) (id string, err error) {
	if c.Message, err = cleanMessage(c.Message); err != nil {
		return "", err
	}
	if id, err = commit(ctx, c); err == nil && c.Ref != "" {
		err = r.SetRef(ctx, c.Ref, id)
	}
	return id, err
}

func cleanMessage(message string) (string, error) {
	message = strings.TrimSpace(strings.NewReplacer("\x00", "", "\r\n", "\n").Replace(message))
	if message == "" {
		return "", fail.Invalid("a commit needs a message")
	}
	return message, nil
}

func (w *Worktree) commitWithHooks(ctx context.Context, c CommitOptions) (string, error) {
	if err := w.Switch(ctx, c.Work); err != nil {
		return "", err
	}
	commit, err := w.runCommit(ctx, c)
	if _, refused := errors.AsType[*HookError](err); refused {
		// A formatter fixes the files and refuses; a person would add them and commit again.
		if found, _ := listFiles(ctx, w.git()); slices.ContainsFunc(found.changed, func(file string) bool { return !w.isNotWork(file) }) {
			if err = errors.Join(stage(ctx, w.git(), found.changed), w.copyIndexToPrivate()); err == nil {
				commit, err = w.runCommit(ctx, c)
			}
		}
	}
	w.state.Commit = ""
	restored := w.reset(ctx, cmp.Or(commit, c.Work), false)
	return commit, cmp.Or(err, restored, w.save())
}

func (w *Worktree) runCommit(ctx context.Context, c CommitOptions) (string, error) {
	if err := w.readyPrivate(ctx); err != nil {
		return "", err
	}
	w.state.Commit = ""
	message := filepath.Join(w.slot, "message")
	err := errors.Join(w.save(), w.setHead(c.Onto), os.WriteFile(message, []byte(c.Message+"\n"), 0o600))
	if err == nil && c.SecondParent != "" {
		err = writeFiles(w.privateDir(), map[string]string{"MERGE_HEAD": c.SecondParent + "\n", "MERGE_MODE": "no-ff"})
	}
	if err != nil {
		return "", err
	}
	spec := proc.Spec{Dir: w.Dir, Env: c.Env, Hold: c.Hold, Timeout: c.Timeout}
	if spec.Confine, err = w.hookConfinement(); err != nil {
		return "", err
	}
	options := []string{"commit", "--quiet", "--allow-empty", "--cleanup=whitespace"}
	args := slices.Concat([]string{"-c", w.repo.lfsStore(ctx)}, options, []string{"--file=" + message})
	if spec.Confine != nil {
		// The sandbox has no signing key, and may lack the file that holds the user's name.
		spec.Stdin, args = strings.NewReader(c.Message+"\n"), slices.Concat(w.repo.identity(ctx), options, []string{"--file=-", "--no-gpg-sign"})
	}
	exit, err := w.repo.runWithHooks(ctx, spec, args...)
	err = cmp.Or(err, w.readyPrivate(ctx))
	switch output := strings.TrimSpace(exit.Tail); {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", &HookError{Output: fmt.Sprintf("%s\n(stopped after %v)", output, c.Timeout)}
	case exit.Code == 1:
		return "", &HookError{Output: output}
	case exit.Code != 0:
		return "", w.repo.commitError(ctx, output)
	}
	commit, err := w.importHead(ctx, c.Onto, c.SecondParent)
	if err != nil || spec.Confine == nil {
		return commit, err
	}
	// Only the files and the message are the hooks' to decide.
	accepted, err := w.repo.git.line(ctx, "show", "--no-patch", "--no-show-signature", "--format=format:%B", commit, "--")
	if err != nil {
		return "", err
	}
	return w.repo.commitAsUser(ctx, w.repo.git, commit+"^{tree}", accepted, c.Timeout, c.Onto, c.SecondParent)
}

// identity returns the options that tell a git who the user is.
func (r *Repo) identity(ctx context.Context) []string {
	config, _ := readConfig(ctx, r.git)
	return []string{"-c", "user.name=" + cmp.Or(config["user.name"], "muster"), "-c", "user.email=" + cmp.Or(config["user.email"], "muster@localhost")}
}

// importHead copies the private repository's HEAD into the user's repository, which has the known commits already.
func (w *Worktree) importHead(ctx context.Context, known ...string) (string, error) {
	commit, err := w.privateGit().line(ctx, "rev-parse", "--verify", "HEAD")
	if err == nil {
		err = w.importObjects(ctx, commit, known...)
	}
	if err != nil {
		return "", err
	}
	return commit, nil
}

// Rebase replays the commits from base to head on onto, under the user's identity and signing, and leaves
// the worktree at the result. If they conflict, it returns no commit, and leaves the worktree at head.
func (w *Worktree) Rebase(ctx context.Context, base, head, onto string) (commit string, clean bool, err error) {
	if err := w.Switch(ctx, head); err != nil {
		return "", false, err
	}
	w.state.Commit = ""
	if err := w.save(); err != nil {
		return "", false, err
	}
	// What the post-checkout hook did to the files would stop a rebase.
	if len(w.state.NotWork) > 0 {
		if err := w.checkOut(ctx, head); err != nil {
			return "", false, err
		}
	}
	g := w.privateGit()
	err = g.withConfig(w.repo.lfsStore(ctx), "rerere.enabled=false", "commit.cleanup=verbatim", "notes.rewrite.rebase=false", "rebase.rebaseMerges=false").
		run(ctx, "rebase", "--quiet", "--merge", "--no-update-refs", "--no-autosquash", "--no-autostash", "--no-fork-point", "--onto", onto, base)
	if err == nil {
		commit, err = w.importHead(ctx, onto)
	} else if found, unknown := listFiles(ctx, g); unknown == nil && found.conflicts {
		err = nil
	} else if exitCode(err) != 0 {
		err = w.repo.commitError(ctx, stderrOf(err))
	}
	if err := cmp.Or(err, w.reset(ctx, cmp.Or(commit, head), false)); err != nil {
		return "", false, err
	}
	return commit, commit != "", w.save()
}
