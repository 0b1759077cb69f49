package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"muster/internal/test/gittest"
	"muster/internal/work/paths"
)

func TestTheNextLeaseKeepsOnlyIgnoredFiles(t *testing.T) {
	for name, script := range map[string]string{
		"edits":                `echo x > src/app.txt; rm README.md; echo x > new; mkdir empty`,
		"an edit of like size": `echo two > src/app.txt`,
		"nested repositories":  `git init -q inner; git init -q src`,
		"a hidden file":        `mkdir d; echo secret > d/.gitignore; touch d/secret; echo new >> .gitignore; touch new`,
		"a hidden edit":        `echo x > src/app.txt; git update-index --assume-unchanged src/app.txt`,
		"a commit on a branch": `git checkout -qb agents; echo x > new; git add .; git commit -qm x`,
		"a merge":              `b=$(git rev-parse HEAD); echo a > README.md; git commit -qam a; a=$(git rev-parse HEAD); git checkout -q $b; echo b > README.md; git commit -qam b; git merge $a || true`,
		"a rebase":             `git commit -q --allow-empty -m a; git rebase -q --exec false HEAD~ || true`,
		"a lost link":          `rm -r .git; git init -q`,
		"a garbled HEAD":       `echo junk > .git/HEAD`,
		"stale locks":          `d=$(git rev-parse --git-dir); touch $d/index.lock $d/HEAD.lock ../../../index.lock; echo x > README.md`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.leaveAlone()
			first, agent := w.lease(Want{})
			agent.Write(files{"deps/lib": "installed"})
			first.SetStamp("npm ci")
			gittest.At(t, first.Tmp).Write(files{"result.json": "{}"})
			agent.Sh(script)
			first.Release()

			w.restart()
			next, _ := w.lease(Want{})
			w.is("the slot and its set-up", next.Dir+next.Stamp(), first.Dir+"npm ci")
			w.is("files", agent.Sh(`find . -mindepth 1 ! -path './.git/*' | LC_ALL=C sort | xargs; cat src/app.txt README.md; ls -A `+next.Tmp),
				"./.git ./.gitignore ./README.md ./deps ./deps/lib ./src ./src/app.txt\none\nreadme")
			w.is("status", agent.Sh("LC_ALL=C git status | tail -n +2"), "nothing to commit, working tree clean")
			w.is("HEAD", agent.Head(), w.base)
		})
	}
}

func TestABrokenWorktreeIsRebuilt(t *testing.T) {
	for name, script := range map[string]string{
		"deleted":       `rm -rf "$PWD"`,
		"slot deleted":  `rm -rf "$(cd ../../..; pwd)"`,
		"index is junk": `echo junk > ../../../index`,
		"state is junk": `echo '{"dir' > ../../../state.json`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			first, agent := w.lease(Want{})
			first.SetStamp("ready")
			agent.Sh(script)
			first.Release()
			next, _ := w.lease(Want{})
			w.is("slot, stamp and file", []string{next.Dir, next.Stamp(), agent.Read("src/app.txt")}, []string{first.Dir, "", "one\n"})
		})
	}
}

func TestSetUpThatIsCleanedAwayLosesItsStamp(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.lease(Want{})
	agent.Write(files{"node_modules/lib": "x"})
	tree.SetStamp("npm ci")
	w.ok(tree.Switch(t.Context(), w.base))
	w.is("stamp", tree.Stamp(), "")
}

func TestAnUnknownCommitCostsNoSetUp(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.lease(Want{})
	agent.Write(files{"deps/lib": "x"})
	w.fails(tree.Switch(t.Context(), strings.Repeat("1", 40)), "is not a commit")
	w.ok(tree.Switch(t.Context(), "trunk"))
	w.is("ignored file", agent.Read("deps/lib"), "x")
}

func TestSlotsFollowAffinityAndAreNoMoreThanNeeded(t *testing.T) {
	w := newWorld(t)
	a, _ := w.lease(Want{Affinity: "a"})
	b, _ := w.lease(Want{Affinity: "b"})
	a.Release()
	b.Release()
	for _, c := range [][2]string{{"b", b.Dir}, {"c", a.Dir}, {"a", a.Dir}, {"b", b.Dir}} {
		tree, _ := w.lease(Want{Affinity: c[0]})
		w.is("the slot for "+c[0], tree.Dir, c[1])
		tree.Release()
	}
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			for range 4 {
				must(w.pool.Lease(t.Context(), Want{Commit: w.base})).Release()
			}
		})
	}
	group.Wait()
	if n := len(w.pool.slots()); n > 3 {
		t.Errorf("%d slots for three leases at once", n)
	}
}

func TestCheckpointHoldsTheFilesWhateverTheAgentDid(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"plain edits":        {`echo two > src/app.txt; rm README.md; echo x > new; mkdir deps; touch deps/x .env`, "D:README.md A:new M:src/app.txt"},
		"nothing":            {`true`, ""},
		"a mode":             {`chmod +x README.md`, "M:README.md"},
		"its own commits":    {`git checkout -qb agents; echo x > a; git add .; git commit -qm x; echo x > b`, "A:a A:b"},
		"an emptied index":   {`git rm -rq --cached .; echo x > a`, "A:a"},
		"a hidden edit":      {`git update-index --skip-worktree README.md; echo x > README.md`, "M:README.md"},
		"no .git":            {`rm -r .git; echo x > a`, "A:a"},
		"a garbled HEAD":     {`echo junk > "$(git rev-parse --git-dir)/HEAD"; echo x > a`, "A:a"},
		"no index of ours":   {`rm ../../../index; echo x > a`, "A:a"},
		"a new repository":   {`git init -q lib; git init -q lib/in; echo x > lib/a; echo x > lib/in/b`, "A:lib/a A:lib/in/b"},
		"a file to a folder": {`rm README.md; mkdir README.md; echo x > README.md/a`, "D:README.md A:README.md/a"},
		"a file to a repo":   {`rm README.md; git init -q README.md; echo x > README.md/a`, "D:README.md A:README.md/a"},
		"a folder to a link": {`mv src lib; ln -s lib src; echo x > lib/app.txt`, "A:lib/app.txt A:src D:src/app.txt"},
		"odd names":          {`touch -- -rf ':(x)*' 'é 日本' "$(printf 'a\nb')"`, `A:-rf A::(x)* A:"a\nb" A:é 日本`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.leaveAlone()
			tree, agent := w.lease(Want{})
			agent.Sh(c.script)
			commit := w.checkpoint(tree)
			w.is("changes", w.changes(commit), c.want)
			w.is("ref and parent", w.user.Git("log", "-1", "--format=%H %P %an", w.keep().Ref), commit+" "+w.base+" muster")
			w.ok(tree.Switch(t.Context(), commit))
			w.is("status", agent.Head()+agent.Git("status", "--porcelain"), commit)
		})
	}
}

func TestOnlyAndExceptCountFromWhereTheLeaseBegan(t *testing.T) {
	w := newWorld(t)
	earlier := w.work(w.base, "echo x > earlier")
	for want, keep := range map[string]Keep{
		"A:docs/[a].md A:earlier": {Only: []string{"docs/[a].md"}},
		"A:deps/[b].md A:earlier": {Only: []string{`deps/\[b\].md`}},
		"A:earlier M:src/app.txt": {Except: []string{"docs", "**/earl*"}},
	} {
		tree, agent := w.lease(Want{Commit: earlier})
		agent.Sh(`mkdir -p docs deps; touch 'docs/[a].md' docs/b.md 'deps/[b].md' deps/b.md; rm earlier; echo x > src/app.txt`)
		keep.Parent = w.base
		w.is("changes", w.changes(must(tree.Checkpoint(t.Context(), keep))), want)
		tree.Release()
	}
}

func TestFilesThatDifferOnceCheckedOutAreNotWork(t *testing.T) {
	w := newWorld(t)
	w.user.Commit("CRLF", files{"dos.txt": "a\r\n"})
	w.user.Sh(`echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -qm attributes`)
	w.restart()
	w.is("changes", w.changes(w.work(w.base, "touch dos.txt new")), "A:new")
}

func TestWhatSetUpLeavesIsWorkOnlyOnceEdited(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.leaseForWork(Want{}, w.keep())
	agent.Sh("touch lock generated .env; rm README.md")
	edited := must(tree.Edited(t.Context()))
	w.is("edited", edited, "[README.md generated lock]")
	w.ok(tree.MarkGenerated(edited))
	agent.Sh("echo upgraded > lock")
	tree.Release()
	w.ok(w.pool.SaveUnfinished(t.Context()))
	w.is("saved", w.changes(w.keep().Ref), "A:lock")
}

func TestWorkOutlivesAKill(t *testing.T) {
	for name, after := range map[string]func(*world){
		"saving":       func(w *world) { w.ok(w.pool.SaveUnfinished(w.Context())) },
		"a new lease":  func(w *world) { w.lease(Want{}) },
		"removing all": func(w *world) { w.ok(w.pool.Remove(w.Context())) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			keep := w.keep()
			keep.Except = []string{"muster.yaml"}
			tree, agent := w.leaseForWork(Want{}, keep)
			agent.Sh(`touch half muster.yaml ../../../index.lock "$(git rev-parse --git-dir)/HEAD.lock"`)
			w.ok(w.pool.SaveUnfinished(t.Context()))
			w.is("the ref while the lease lasts", must(w.repo.Ref(t.Context(), keep.Ref)), "")
			w.fails(w.pool.Remove(t.Context()), "in use")
			tree.Release()
			w.restart()
			after(w)
			w.is("saved", w.changes(keep.Ref), "A:half")
		})
	}
}

func TestACheckpointEndsTheNeedToSaveUnfinishedWork(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.leaseForWork(Want{}, w.keep())
	commit := w.checkpoint(tree)
	agent.Sh("touch later")
	tree.Release()
	w.ok(w.pool.SaveUnfinished(t.Context()))
	w.is("ref", must(w.repo.Ref(t.Context(), w.keep().Ref)), commit)
}

func TestWorkThatCannotBeSavedStays(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.leaseForWork(Want{}, w.keep())
	agent.Write(files{"half": "x"})
	tree.Release()
	w.ok(w.repo.SetRef(t.Context(), w.keep().Ref+"/in-the-way", w.base))
	other, _ := w.lease(Want{})
	other.Release()
	w.fails(w.pool.Remove(t.Context()), tree.Dir)
	w.is("file", agent.Read("half"), "x")
}

func TestAPersonsWorktreeIsTheirsUntilTheHoldEnds(t *testing.T) {
	w := newWorld(t)
	held := must(w.pool.Hold(t.Context(), "t1", w.base, ""))
	gittest.At(t, held.Dir).Sh("touch mine")
	w.restart()
	w.ok(w.pool.SaveUnfinished(t.Context()))
	if other, _ := w.lease(Want{Affinity: "t1"}); other.Dir == held.Dir {
		t.Fatal("a step got the person's worktree")
	}
	w.is("held again", must(w.pool.Hold(t.Context(), "t1", w.base, "")).Dir, held.Dir)
	back := must(w.pool.Held("t1"))
	w.is("changes", w.changes(w.checkpoint(back)), "A:mine")
	w.is("still edited, and held", must(must(w.pool.Held("t1")).EditedWhileHeld(t.Context())), true)
	w.ok(w.pool.EndHolds(t.Context()))
	w.is("still held", must(w.pool.Held("t1")) != nil, false)
}

func TestRemoveSavesAPersonsWorkAndSparesOtherWorktrees(t *testing.T) {
	w := newWorld(t)
	unmounted := filepath.Join(gittest.TempDir(t), "theirs")
	w.user.Sh("git worktree add -q --detach " + unmounted + "; rm -rf " + unmounted)
	other := must(w.repo.Pool(w.home, "r10").Lease(t.Context(), Want{Commit: w.base}))
	defer other.Release()
	held := must(w.pool.Hold(t.Context(), "t1", w.base, ""))
	gittest.At(t, held.Dir).Sh("touch mine; mkdir -p deps/a; touch deps/a/b; chmod 500 deps/a")
	w.ok(w.pool.Remove(t.Context()))
	w.is("worktrees", w.user.Sh("git worktree list | grep -c ."), 2)
	w.is("left on disk", paths.Exists(w.pool.dir), false)
	w.is("saved", w.changes(RunRefs("r1")+"t1.held"), "A:mine")
}

func TestIncludedFilesAreThereAndNeverCommitted(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".worktreeinclude": "\ufeff# keys\r\n\r\n.env \r\ndeps/\r\nnotes\r\n", ".env": "KEY=1", "deps/a/b": "lib", "notes": "not ignored"})
	tree, agent := w.lease(Want{})
	w.is("files", agent.Read(".env")+agent.Read("deps/a/b")+agent.Read("notes"), "KEY=1lib")
	agent.Sh("rm .gitignore")
	commit := w.checkpoint(tree)
	w.is("changes", w.changes(commit), "D:.gitignore")
	w.ok(tree.Switch(t.Context(), commit))
	w.is("after a switch", agent.Read(".env"), "KEY=1")
}

// leaseAsProcess is one of the processes of the next test.
func leaseAsProcess(home string) int {
	ctx, run := context.Background(), strconv.Itoa(os.Getpid())
	repo := must(Open(ctx, "."))
	for n := range 3 {
		pool := repo.Pool(home, run)
		tree := must(pool.Lease(ctx, Want{Commit: "HEAD"}))
		commit := must(tree.Checkpoint(ctx, Keep{Ref: Ref(run, "build", n)}))
		tree.Release()
		for _, err := range []error{repo.MoveBranch(ctx, fmt.Sprint("muster/", run, "-", n), "", commit), pool.Remove(ctx)} {
			if err != nil {
				fmt.Println(err)
				return 1
			}
		}
	}
	return 0
}

func TestEightProcessesAtOnce(t *testing.T) {
	w := newWorld(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			cmd := exec.Command(must(os.Executable()))
			cmd.Dir, cmd.Env = w.user.Dir, append(os.Environ(), "WORKSPACE_TEST_HOME="+w.home)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	group.Wait()
	w.is("branches and worktrees", w.user.Sh("git fsck --no-dangling; git for-each-ref refs/heads | grep -c muster/; git worktree list | grep -c ."), "24\n1")
}
