package workspace

import (
	"testing"

	"muster/internal/test/gittest"
)

const lookAtAll = `find . -name .git -prune -o -exec ls -ldn {} + | awk '{print $1, $9}' | sort; find . -name .git -prune -o -type f -exec cksum {} + | sort
	git status --porcelain --ignored; git stash list; git config left.over || true; ls -A "$TMP"`

func TestARoomIsAsAFreshOne(t *testing.T) {
	w, _ := withSubmodules(t)
	w.user.Write(files{".worktreeinclude": ".env\n", ".env": "KEY=1\n"})
	w.base = w.user.Commit("Add a program", files{"run": "#!/bin/sh\n"})
	w.user.Sh("git config core.fileMode false; git config core.trustctime false")
	later := w.user.Commit("Change line ends", files{".gitattributes": "README.md eol=crlf\n"})
	look := func(pool *Pool, commit, then string) string {
		room := must(pool.Lease(t.Context(), Want{Commit: commit, Room: true}))
		defer room.Release()
		checks := gittest.At(t, room.Dir)
		defer checks.Sh("TMP=" + room.Tmp + "\n" + then)
		return checks.Sh("TMP=" + room.Tmp + "\n" + lookAtAll)
	}
	fresh := func(commit string) string {
		pool := w.repo.Pool(w.home, "fresh")
		defer func() { w.ok(pool.Remove(t.Context())) }()
		return look(pool, commit, "")
	}
	want := fresh(w.base)
	for _, mess := range []string{
		`mkdir -p deps/a empty; touch deps/a/b src/x.local.o "$TMP/x"; chmod 500 deps/a; mkfifo pipe; echo KEY=2 > .env; git init -q src`,
		`chmod 600 README.md; chmod -x run; chmod +x src/app.txt; chmod 700 src`,
		`echo x > README.md; git stash -q; git config left.over yes; touch vendor/x.gen; echo '*.gen' > vendor/.gitignore; chmod 600 vendor/lib.txt`,
		`GIT_INDEX_FILE=$PWD/../../../index git update-index --skip-worktree README.md; echo x > README.md`,
		`GIT_INDEX_FILE=$PWD/../../../index git update-index --assume-unchanged README.md; echo x > README.md`,
		`cp -p src/app.txt "$TMP/was"; tr a-z A-Z < "$TMP/was" > src/app.txt; touch -r "$TMP/was" src/app.txt`,
		`rm -r src; ln -s vendor src; rm run; mkdir run`,
		``,
	} {
		w.is("before "+mess, look(w.pool, w.base, mess), want)
	}
	w.is("with other attributes", look(w.pool, later, ""), fresh(later))
}

func TestARoomHasTheWholeCommitAndNeverHadAnAgent(t *testing.T) {
	w := newWorld(t)
	w.base = w.user.Commit("Add", files{"far/x": "far\n"})
	w.user.Sh("git sparse-checkout set src; git config core.fileMode false")
	tree, agent := w.lease(Want{})
	w.is("the author's", agent.Sh("chmod +x src/app.txt; ls; git status --porcelain"), "README.md\nsrc\n M src/app.txt")
	work := w.checkpoint(tree)
	tree.Release()
	room, checks := w.lease(Want{Commit: work, Room: true})
	w.is("the same slot", room.Dir == tree.Dir, false)
	w.is("the room's", checks.Sh("test -x src/app.txt; cat far/x; git status --porcelain"), "far")
}

func TestIncludedLinksLeadIntoTheWorktree(t *testing.T) {
	w := newWorld(t)
	outside := gittest.New(t, files{"tool": "outside\n"})
	w.user.Write(files{".worktreeinclude": "deps/\n"})
	w.user.Sh(`mkdir deps; ln -s "$PWD/src" deps/absolute; ln -s ../src deps/relative; ln -s "../../${PWD##*/}/src" deps/around; ln -s ` + outside.Dir + ` deps/far`)
	_, checks := w.lease(Want{Room: true})
	w.is("files", checks.Sh("echo ours > src/app.txt; cd deps; cat absolute/app.txt relative/app.txt around/app.txt far/tool"), "ours\nours\nours\noutside")
}

func TestARoomIsTakenAsLeftOnlyWithItsStamp(t *testing.T) {
	w := newWorld(t)
	var cleared []string
	w.pool.Clearing = func(dir string) { cleared = append(cleared, gittest.At(t, dir).Read("deps/lib")) }
	for _, c := range [][2]string{{"", ""}, {"ready", "lib"}, {"other", ""}} {
		room, checks := w.lease(Want{Room: true, KeepIfStamped: c[0]})
		w.is("what was installed, given "+c[0], checks.Read("deps/lib"), c[1])
		checks.Write(files{"deps/lib": "lib"})
		room.SetStamp("ready")
		room.Release()
	}
	w.is("what Clearing was shown", cleared, "[lib]")
}

func TestARoomThatWasTouchedSinceItsStampIsReset(t *testing.T) {
	w := newWorld(t)
	for touch, want := range map[string]string{
		"": "passed", "cat deps/lib": "passed", "echo x >> README.md": "", "touch stray": "", "echo LIB > deps/lib": "", "rm deps/lib": "",
		"git update-index --assume-unchanged README.md": "", "touch ../beside": "", `touch "$TMP/x"`: "",
	} {
		room, checks := w.lease(Want{Room: true})
		checks.Write(files{"deps/lib": "lib"})
		room.SetStamp("passed")
		room.Release()
		checks.Sh("TMP=" + room.Tmp + "\n" + touch)
		room, _ = w.lease(Want{Room: true, KeepIfStamped: "passed"})
		w.is("the stamp after "+touch, room.Stamp(), want)
		room.Release()
	}
}

func TestAThrowawayThatAKillLeftIsMadeAnew(t *testing.T) {
	w := newWorld(t)
	killed, judge := w.lease(Want{Throwaway: true})
	judge.Write(files{"deps/lib": "left"})
	w.ok(killed.lock.Close())
	next, judge := w.lease(Want{Throwaway: true})
	w.is("the folder", next.Dir, killed.Dir)
	w.is("what was left", judge.Read("deps/lib"), "")
	next.Release()
	for _, want := range []Want{{}, {Room: true}} {
		other, _ := w.lease(want)
		w.is("the same slot", other.Dir == killed.Dir, false)
	}
}
