package workspace

import (
	"testing"
	"time"
)

const message = "--amend is text\n\n# and so is this"

func (w *world) commit(work string, change func(*CommitOptions)) (string, error) {
	tree, agent := w.lease(Want{Commit: work})
	defer tree.Release()
	c := CommitOptions{Onto: w.base, Work: work, Message: message + "\r\n"}
	if change != nil {
		change(&c)
	}
	if !w.pool.HasCommitHooks(w.Context()) {
		return w.repo.Commit(w.Context(), c)
	}
	commit, err := tree.Commit(w.Context(), c)
	if err == nil {
		work = commit
	}
	w.is("the worktree's HEAD and status", agent.Head()+agent.Git("status", "--porcelain"), work)
	return commit, err
}

func (w *world) hook(name, script string) {
	w.user.Write(files{".git/hooks/" + name: "#!/bin/sh\n" + script + "\n"})
}

func TestCommitIsTheUsersWithOrWithoutHooks(t *testing.T) {
	for _, hook := range []string{"post-checkout", "commit-msg"} {
		t.Run(hook, func(t *testing.T) {
			w := newWorld(t)
			w.hook(hook, "true")
			w.user.Git("config", "commit.cleanup", "strip")
			w.leaveAlone()
			other, work := w.work(w.base, "touch other"), w.work(w.base, "touch new")
			commit := must(w.commit(work, nil))
			w.is("commit", w.user.Git("log", "-1", "--format=%an %cn %P %B", commit), "Test Test "+w.base+" "+message+"\n")
			w.is("changes", w.changes(commit), "A:new")
			merge := must(w.commit(work, func(c *CommitOptions) { c.SecondParent = other }))
			w.is("parents", w.user.Git("log", "-1", "--format=%P", merge), w.base+" "+other)
			w.fails(second(w.commit(work, func(c *CommitOptions) { c.Message = " \n" })), "needs a message")
		})
	}
}

func TestHooksMayRewriteOrRefuse(t *testing.T) {
	for name, c := range map[string]struct{ hook, want, refusal string }{
		"rewrites and adds":      {hook: "echo tidy > new; git add new", want: "tidy"},
		"rewrites and refuses":   {hook: "grep -q tidy new || { echo tidy > new; exit 1; }", want: "tidy"},
		"leaves things around":   {hook: "touch litter; echo x > README.md", want: "draft"},
		"sees what is staged":    {hook: `test "$(git diff --cached --name-only)" = new`, want: "draft"},
		"refuses":                {hook: "echo 'no drafts' >&2; exit 128", refusal: "no drafts"},
		"is never satisfied":     {hook: "echo x >> new; echo again; exit 1", refusal: "again"},
		"hangs past its timeout": {hook: "sleep 60", refusal: "stopped after"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.hook("pre-commit", c.hook)
			w.leaveAlone()
			commit, err := w.commit(w.work(w.base, "echo draft > new"), func(committing *CommitOptions) {
				if c.refusal == "stopped after" {
					committing.Timeout = 300 * time.Millisecond
				}
			})
			if c.refusal != "" {
				w.fails(errorOf[*HookError](w, err), c.refusal)
				return
			}
			w.ok(err)
			w.is("commit", w.changes(commit)+w.user.Git("show", commit+":new"), "A:new"+c.want)
		})
	}
}

func TestRelativeHooksAreTheCheckouts(t *testing.T) {
	w := newWorld(t)
	w.user.Commit("Add a hook", files{".husky/pre-commit": "#!/bin/sh\necho the real hook; exit 1\n"})
	w.user.Git("config", "core.hooksPath", ".husky")
	w.restart()
	w.repo = must(Open(t.Context(), w.user.Dir+"/src"))
	w.pool = w.repo.Pool(w.home, "r1")
	w.fails(second(w.commit(w.work(w.base, `echo '#!/bin/sh' > .husky/pre-commit`), nil)), "the real hook")
}

func TestOnlyTheUserCanFixSigningAndIdentity(t *testing.T) {
	for name, c := range map[string]struct{ script, fix string }{
		"signing":  {"git config commit.gpgSign yes; git config gpg.program false", "commit.gpgSign false"},
		"identity": {"git config --remove-section user; git config user.useConfigOnly true", "user.email"},
	} {
		for _, hook := range []string{"post-checkout", "pre-commit"} {
			t.Run(name+" with "+hook, func(t *testing.T) {
				w := newWorld(t)
				w.hook(hook, "true")
				w.user.Sh(c.script)
				must(w.repo.EmptyCommit(t.Context()))
				work := w.work(w.base, "touch new")
				w.fails(errorOf[*SigningError](w, second(w.commit(work, nil))), c.fix)
				tree, _ := w.lease(Want{})
				_, _, err := tree.Rebase(t.Context(), w.base, work, w.work(w.base, "touch other"))
				w.fails(errorOf[*SigningError](w, err), c.fix)
			})
		}
	}
}

func TestCommitsAreSignedAndCheckpointsAreNot(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".git/gpg": "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho made-up-signature\n"})
	w.user.Sh(`git config commit.gpgSign true; git config gpg.program "$PWD/.git/gpg"`)
	work := w.work(w.base, "touch new")
	signatures := func(commit string) string {
		return w.user.Sh("git cat-file commit " + commit + " | grep -c gpgsig || true")
	}
	w.is("signatures", signatures(work)+signatures(must(w.commit(work, nil))), "01")
}

func TestRebaseKeepsMessagesAndMovesNoBranch(t *testing.T) {
	w := newWorld(t)
	first := must(w.commit(w.work(w.base, "echo ours > README.md"), nil))
	head := w.work(first, "touch second")
	w.user.Sh("git config rebase.updateRefs true; git config commit.cleanup strip; git branch mine " + first)
	w.leaveAlone()
	moved, clashing := w.work(w.base, "touch theirs"), w.work(w.base, "echo theirs > README.md")
	tree, agent := w.lease(Want{})

	commit, clean, err := tree.Rebase(t.Context(), w.base, head, moved)
	w.ok(err)
	w.is("rebased", []any{clean, w.changes(commit), agent.Head()}, []any{true, "M:README.md A:second A:theirs", commit})
	w.is("message", must(w.repo.Log(t.Context(), moved, commit))[0].Message, message)
	w.is("the user's branch", w.user.Git("rev-parse", "mine"), first)

	commit, clean, err = tree.Rebase(t.Context(), w.base, head, clashing)
	w.is("a conflict", []any{commit, clean, err, agent.Head() + agent.Git("status", "--porcelain")}, []any{"", false, nil, head})
}
