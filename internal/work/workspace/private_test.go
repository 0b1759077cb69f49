package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/test/gittest"
	"muster/internal/work/paths"
)

// gitFolder describes the user's git folder, but for the objects and muster's own.
func (w *world) gitFolder() string {
	return w.user.Sh(`find .git -type f ! -path '.git/objects/*' ! -path '*/muster/*' | sort | xargs cksum`)
}

func TestGitInAWorktreeLeavesTheUsersAlone(t *testing.T) {
	w := newWorld(t)
	w.hook("pre-push", "true")
	w.user.Sh(`git config core.hooksPath "$PWD/.git/hooks"`)
	w.leaveAlone()
	before := w.gitFolder()
	tree, agent := w.lease(Want{Branch: "muster/fix"})
	agent.Sh(`echo oops > README.md; git restore README.md; git mv src/app.txt src/main.txt; git stash -q; git stash pop -q --index
		git commit -qm Move; git tag v9; git branch -qD trunk; git gc -q --prune=now
		echo mine > "$(git rev-parse --git-path hooks)/pre-push"; echo mine > .git/hooks/pre-commit; git config core.hooksPath .githooks`)
	work := w.checkpoint(tree)
	w.is("changes", w.changes(work), "D:src/app.txt A:src/main.txt")
	w.is("the user's git folder", w.gitFolder(), before)
	tree.Release()

	w.lease(Want{Commit: work})
	w.is("the next lease", agent.Sh(`git symbolic-ref --short HEAD; git tag; git rev-parse trunk; ls "$(git config core.hooksPath)"; git status --porcelain`),
		"muster/fix\n"+w.base+"\npre-push")
}

func TestAWorktreeHasTheUsersHistoryAndSettings(t *testing.T) {
	for name, clone := range map[string]string{"whole": "", "shallow": "--depth=2", "partial": "--filter=blob:none"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := gittest.New(t, project)
			origin.Commit("Release", files{"src/app.txt": "two\n"})
			origin.Sh("git tag -am one v1.0; git config uploadpack.allowFilter true")
			origin.Commit("More", files{"src/app.txt": "three\n"})
			user := gittest.At(t, gittest.TempDir(t))
			user.Sh("git clone -q " + clone + " file://" + origin.Dir + ` .; echo scratch >> .git/info/exclude
				git config user.name 'A "B" \C'; git config user.email a@example.com; git config 'odd.a "b".c' ' x # y
z'; git config --add odd.many 1; git config --add odd.many 2`)
			w := worldAt(t, user)
			w.hook("pre-commit", "echo tidy > new; git add new")
			tree, agent := w.lease(Want{})
			const look = `touch scratch; git status --porcelain; git describe; git log --format=%s; git diff v1.0 HEAD; git rev-parse --abbrev-ref origin/HEAD
				git config --local --get-regexp '^(odd|user|remote)'`
			w.is("what git shows", agent.Sh(look), user.Sh(look))
			commit := must(tree.Commit(t.Context(), CommitOptions{Onto: w.base, Work: w.base, Message: "Tidy"}))
			w.is("a hook's edit", user.Git("show", commit+":new"), "tidy")
		})
	}
}

func TestTheUsersObjectsAreNamedAsLibrariesReadThem(t *testing.T) {
	w := newWorld(t)
	_, agent := w.lease(Want{})
	w.is("the path, with no quotes", agent.Read(".git/objects/info/alternates"), w.repo.CommonDir+"/objects\n")
}

func TestSettingsThatAreOnlyForThisCheckoutCount(t *testing.T) {
	user, home := gittest.New(t, project), gittest.At(t, gittest.TempDir(t))
	user.Git("config", "--unset", "user.email")
	home.Write(files{"work": "[user]\nemail = work@example.com\n",
		"config": "[user]\nemail = home@example.com\n[includeIf \"gitdir:" + user.Dir + "/\"]\npath = work\n[some]\nheader = once\n"})
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home.Dir, "config"))
	w := worldAt(t, user)
	w.hook("pre-commit", `test "$(git symbolic-ref --short HEAD)" = muster/fix && test "$(git config --get-all some.header)" = once`)
	commit := must(w.commit(w.work(w.base, "touch new"), func(c *CommitOptions) { c.Branch = "muster/fix" }))
	w.is("the author", user.Git("log", "-1", "--format=%ae", commit), "work@example.com")
}

func TestAFilterFindsItsKey(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".git/vault/key": "tr a-z n-za-m"})
	w.user.Sh(`for way in clean smudge; do git config filter.vault.$way 'sh "$(git rev-parse --git-dir)/vault/key"'; done; git config filter.vault.required true`)
	w.base = w.user.Commit("Hide", files{".gitattributes": "secret filter=vault\n", "secret": "plain\n"})
	tree, agent := w.lease(Want{})
	w.is("the file", agent.Sh("cat secret; echo more > secret; git add secret; git show :secret; rm -r .git/vault"), "plain\nzber")
	w.is("the checkpoint", w.user.Git("show", w.checkpoint(tree)+":secret"), "zber")
}

func TestPostCheckoutFurnishesAWorktreeAndEachRoom(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".env": "KEY=1\n"})
	w.hook("post-checkout", `case $1 in 0000*) cp "$(git rev-parse --git-common-dir)/../.env" .env; echo $2 > made; echo hooked >> README.md; esac`)
	w.leaveAlone()
	for range 2 {
		tree, agent := w.lease(Want{})
		w.is("for an author", agent.Sh("cat .env made README.md"), "KEY=1\n"+w.base+"\nreadme\nhooked")
		w.is("changes", w.changes(w.checkpoint(tree)), "")
		tree.Release()
		room, checks := w.lease(Want{Room: true})
		w.is("in a room", checks.Sh("cat .env made README.md; echo spoilt > .env"), "KEY=1\n"+w.base+"\nreadme")
		room.Release()
	}
	w.hook("post-checkout", "echo no network; exit 1")
	room, _ := w.lease(Want{Room: true})
	w.is("notices", room.Notices(), "[your post-checkout hook failed in a worktree: no network]")
}

func TestPostCheckoutReachesNothingOfTheUsers(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".env": "KEY=1\n", "deps/mine": ""})
	w.hook("post-checkout", `test -f .git || exit 1; main=$(git worktree list --porcelain | sed -n '1s/^worktree //p'); ln -s "$main/.env" "$main/deps" .
		touch "$(git rev-parse --git-path hooks)/pre-push"; git config --local core.hooksPath .husky; git remote add extra ../extra; git tag v9`)
	before := w.gitFolder()
	for _, room := range []bool{false, true} {
		tree, agent := w.lease(Want{Room: room})
		w.is("the worktree", agent.Sh("git config core.hooksPath; find . -type l; cat .env"), ".husky\nKEY=1")
		w.is("notices", strings.HasPrefix(strings.Join(tree.Notices(), ""), "your post-checkout hook links .env, deps into"), true)
	}
	w.is("the user's git folder", w.gitFolder(), before)
}

func TestAStampGoesWithWhatSetUpLeftAroundTheWorktree(t *testing.T) {
	w := newWorld(t)
	for script, lost := range map[string]bool{"mkdir $TMPDIR/environ": false, "touch $TMPDIR/a": true, "mkdir ../build": true,
		"ln -s $PWD ../../alias": true, "git config a.b c": true, "touch .git/hooks/pre-commit": true} {
		tree, agent := w.lease(Want{})
		agent.Sh("TMPDIR=" + tree.Tmp + "; " + script)
		w.is("changed by "+script, tree.HasSideEffects(), lost)
		tree.SetStamp("set up")
		agent.Sh("touch " + tree.Tmp + "/an-authors")
		tree.Release()
		tree, _ = w.lease(Want{})
		w.is("lost after "+script, tree.Stamp() == "", lost)
		tree.Release()
	}
}

func TestMusterInAWorktreeFindsTheCheckout(t *testing.T) {
	w := newWorld(t)
	tree, _ := w.lease(Want{})
	w.is("root", must(Open(t.Context(), tree.Dir+"/src")).Root, w.user.Dir)
}

func TestNeighboursResolveAsFromTheCheckout(t *testing.T) {
	t.Parallel()
	top := gittest.At(t, gittest.TempDir(t))
	top.Write(files{"org/lib/x": "lib\n", "far/x": "far\n", "org/build/stale": "", "org/.venv/x": ""})
	top.Sh("git clone -q " + gittest.New(t, project).Dir + " org/app; ln -s app org/current")
	w := worldAt(t, gittest.At(t, top.Dir+"/org/app"))
	for range 2 {
		room, checks := w.lease(Want{Room: true})
		w.is("files", checks.Sh(`echo ours > mark; cat ../lib/x ../../far/x ../app/mark ../../org/app/mark ../current/mark; ls -A ..; mkdir ../build; rm ../lib`),
			"lib\nfar\nours\nours\nours\napp\ncurrent\nlib")
		room.Release()
	}
	w.ok(w.pool.Remove(t.Context()))
	w.is("the neighbours", top.Sh("cat org/lib/x far/x"), "lib\nfar")
}

func TestTmpIsShortPrivateAndGoesWithTheWorktree(t *testing.T) {
	user := gittest.New(t, project)
	t.Setenv("TMPDIR", gittest.TempDir(t))
	w := worldAt(t, user)
	tree, _ := w.lease(Want{})
	other, _ := w.lease(Want{})
	w.is("short, and mode", []any{len(tree.Tmp) < 30, must(os.Stat(tree.Tmp)).Mode().Perm()}, "[true -rwx------]")
	for i, variable := range tree.Env() {
		w.is("the same as another's "+variable, variable == other.Env()[i], false)
	}
	tree.Release()
	other.Release()
	w.ok(w.pool.Remove(t.Context()))
	w.is("left", paths.Exists(tree.Tmp) || paths.Exists(other.Tmp), false)
}

func TestWorkIsFoundAfterTheRepositoryOrHomeChanges(t *testing.T) {
	for name, age := range map[string]string{
		"today's": "",
		// The first version made linked worktrees, one folder higher, and kept no note of where.
		"a linked one": `slot=$(cd ../../..; pwd); old=$slot/w/old; cd "$slot"; mv "$OLDPWD" files; rm -r w files/.git "$USER_DIR/.git/muster"
			git -C "$USER_DIR" worktree add -q --no-checkout --detach "$old"; cp -R files/. "$old"; rm -r files
			sed "s|\"dir\":\"[^\"]*\"|\"dir\":\"$old\"|" state.json > new; mv new state.json`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tree, agent := w.leaseForWork(Want{}, w.keep())
			agent.Sh("touch half; USER_DIR=" + w.user.Dir + "\n" + age)
			tree.Release()
			dir := w.pool.Dir()
			w.user.Sh(`cp -R . "$PWD-copy"`)
			w.is("a copy takes them", must(Open(t.Context(), w.user.Dir+"-copy")).Pool(w.home+"2", "r1").Exists(), false)

			w.user.Sh(`mv "$PWD" "$PWD-renamed"`)
			w.user, w.home = gittest.At(t, w.user.Dir+"-renamed"), w.home+"2"
			w.restart()
			next, agent := w.lease(Want{})
			w.is("saved", w.changes(w.keep().Ref), "A:half")
			w.is("reused", []any{strings.HasPrefix(next.Dir, dir), agent.Sh("git log --format=%s; ls ../*-renamed/src")}, "[true Start\napp.txt]")
			w.is("linked worktrees", w.user.Sh("git worktree list | grep -c ."), 1)
		})
	}
}
