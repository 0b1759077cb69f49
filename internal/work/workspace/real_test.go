//go:build real

package workspace

import (
	"strings"
	"testing"

	"muster/internal/work/proc"
)

func (w *world) confined(tree *Worktree, script string) string {
	must(proc.Confined())
	confinement := must(tree.Confinement())
	return must(proc.Run(w.Context(), proc.Spec{Args: []string{"sh", "-ec", script}, Dir: tree.Dir, Confine: &confinement})).Tail
}

func TestGitCrypt(t *testing.T) {
	w := newWorld(t)
	w.user.Sh("git-crypt init")
	w.base = w.user.Commit("Hide", files{".gitattributes": "vault filter=git-crypt diff=git-crypt\n", "vault": "plain\n"})
	w.hook("pre-commit", "echo hooked >> vault; git add vault")
	w.restart()
	tree, _ := w.lease(Want{})
	w.is("what a confined agent sees", w.confined(tree, "echo more >> vault; git mv README.md READ; git commit -qamMore --no-verify; git cat-file --filters HEAD:vault"), "plain\nmore\n")
	commit := must(tree.Commit(t.Context(), CommitOptions{Onto: w.base, Work: w.checkpoint(tree), Message: "More"}))
	w.is("encrypted", strings.HasPrefix(w.user.Git("show", commit+":vault"), "\x00GITCRYPT"), true)
	w.is("bulky", must(w.repo.Change(t.Context(), w.base, commit)).Bulky, "[]")
	_, checks := w.lease(Want{Commit: commit, Room: true})
	w.is("in a room", checks.Read("vault"), "plain\nmore\nhooked\n")
}

func TestLFS(t *testing.T) {
	w, remote := withRemote(t)
	w.user.Sh("git lfs install --local; git lfs track '*.bin'")
	w.user.Commit("Add data", files{"data.bin": "large\n"})
	w.restart()
	tree, agent := w.lease(Want{})
	w.is("in the worktree", agent.Read("data.bin"), "large\n")
	agent.Write(files{"data.bin": "LARGE\n"})

	w.is("what a confined agent sees", w.confined(tree, "git stash -q; cat data.bin; git stash pop -q; git status --porcelain"), "large\n M data.bin\n")

	work := w.checkpoint(tree)
	w.is("changes", w.changes(work), "M:data.bin")
	w.is("a pointer", strings.Contains(w.user.Git("show", work+":data.bin"), "oid sha256:"), true)
	w.hook("pre-commit", "echo LARGER > data.bin; git add data.bin")
	commit := must(tree.Commit(t.Context(), CommitOptions{Onto: w.base, Work: work, Message: "Enlarge"}))
	w.ok(w.repo.Push(t.Context(), "origin", w.base, w.keep().Ref, ""))
	w.is("objects after a private push", remote.Sh("find lfs/objects -type f | grep -c ."), 1)
	w.ok(w.repo.Push(t.Context(), "origin", commit, "muster/run", ""))
	w.is("objects after the branch", remote.Sh("find lfs/objects -type f | grep -c ."), 2)
	must(w.merge(commit, ""))
	w.is("merged", w.user.Read("data.bin")+w.user.Git("status", "--porcelain"), "LARGER\n")
}
