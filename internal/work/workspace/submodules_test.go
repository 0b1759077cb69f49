package workspace

import (
	"os"
	"testing"

	"muster/internal/test/gittest"
)

const addSubmodule = "git -c protocol.file.allow=always submodule -q add "

// withSubmodules gives the project a submodule, vendor, that has one of its own.
func withSubmodules(t *testing.T) (*world, gittest.Repo) {
	w := newWorld(t)
	library := gittest.New(t, files{"lib.txt": "lib\n"})
	library.Sh(addSubmodule + gittest.New(t, files{"deep.txt": "deep\n"}).Dir + " deep; git commit -qm deep")
	w.user.Sh(addSubmodule + library.Dir + " vendor; git commit -qm vendor; git -c protocol.file.allow=always submodule -q update --init --recursive")
	w.restart()
	return w, library
}

func TestSubmodulesComeFromTheUsersCopies(t *testing.T) {
	w, library := withSubmodules(t)
	w.ok(os.RemoveAll(library.Dir))
	w.leaveAlone()
	tree, agent := w.lease(Want{})
	const look = "cat vendor/lib.txt vendor/deep/deep.txt; git status --porcelain"
	w.is("files", agent.Sh(look), "lib\ndeep")
	agent.Sh("touch new")
	w.is("changes", w.changes(w.checkpoint(tree)), "A:new")
	for _, mess := range []string{"echo x | tee vendor/lib.txt vendor/deep/stray", "rm -rf vendor", "rm -rf vendor/.git"} {
		agent.Sh(mess)
		w.ok(tree.Switch(t.Context(), w.base))
		w.is("files after "+mess, agent.Sh(look), "lib\ndeep")
	}
	w.ok(tree.Switch(t.Context(), w.base+"~"))
	w.is("before there were any", agent.Sh("ls"), "README.md\nsrc")
}

func TestASubmoduleThatTheUserLacks(t *testing.T) {
	w, library := withSubmodules(t)
	w.user.Sh("git submodule -q deinit --force vendor")
	tree, agent := w.lease(Want{})
	w.is("where git forbids its address", agent.Sh("ls -A vendor"), "")
	agent.Sh("touch vendor/lost")
	w.fails(second(tree.Checkpoint(t.Context(), w.keep())), "inside the submodule vendor")
	tree.Release()

	w.restart()
	w.repo.git = w.repo.git.withConfig("protocol.file.allow=always")
	w.leaveAlone()
	w.lease(Want{})
	w.is("where it is allowed", agent.Read("vendor/deep/deep.txt")+agent.Sh("git -C vendor remote get-url origin"), "deep\n"+library.Dir)
}

func TestEditsInsideASubmoduleAreReportedAndKept(t *testing.T) {
	for name, script := range map[string]string{
		"edited":    "echo precious > vendor/lib.txt",
		"added":     "echo precious > vendor/deep/new.txt",
		"committed": "cd vendor; echo precious > lib.txt; git -c user.name=a -c user.email=a@example.com commit -qam x",
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := withSubmodules(t)
			tree, agent := w.lease(Want{})
			agent.Sh("touch new; " + script)
			commit, err := tree.Checkpoint(t.Context(), w.keep())
			unkept := errorOf[*SubmoduleError](w, err)
			w.is("changes", []any{w.changes(commit), unkept.Paths}, []any{"A:new", []string{"vendor"}})
			w.is("the patch", w.user.Sh("git show "+unkept.Patch+" | git apply; grep -rl precious vendor | grep -c ."), 1)
		})
	}
}

func TestASubmoduleMayMoveToAPublishedCommit(t *testing.T) {
	w, library := withSubmodules(t)
	library.Commit("Release", files{"lib.txt": "newer\n"})
	work := w.work(w.base, "cd vendor; git fetch -q --no-recurse-submodules; git checkout -q origin/trunk")
	w.is("changes", w.changes(work), "M:vendor")
	w.ok(w.pool.Remove(t.Context()))
	w.repo.git = w.repo.git.withConfig("protocol.file.allow=always")
	_, agent := w.lease(Want{Commit: work})
	w.is("in a new worktree", agent.Read("vendor/lib.txt"), "newer\n")
}

func TestResolveURL(t *testing.T) {
	for _, c := range [][3]string{
		{"https://example.com/org/app.git", "../lib.git", "https://example.com/org/lib.git"},
		{"git@example.com:org/app", "../../other/lib", "git@example.com:other/lib"},
		{"/srv/app/", "./lib", "/srv/app/lib"},
		{"/srv/app", "ssh://example.com/lib", "ssh://example.com/lib"},
	} {
		if got := resolveURL(c[0], c[1]); got != c[2] {
			t.Errorf("%s from %s: got %s, want %s", c[1], c[0], got, c[2])
		}
	}
}
