package workspace

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/test/gittest"
)

// smallRun does what a run does, and then merges it.
func (w *world) smallRun() {
	w.Helper()
	ctx, before := w.Context(), w.user.State()
	must(w.repo.Dirty(ctx))
	w.is("origin", must(w.repo.SnapshotPaths(ctx, w.base, instructions)), w.base)
	w.is("snapshot", must(w.repo.Snapshot(ctx, w.base)), w.base)
	tree, agent := w.leaseForWork(Want{}, w.keep())
	agent.Write(files{"src/app.txt": "two\n", "lib/new.txt": "new\n"})
	work := w.checkpoint(tree)
	commit := must(w.repo.Commit(ctx, CommitOptions{Onto: w.base, Work: work, Message: "Change é"}))
	w.ok(tree.Switch(ctx, w.base))
	tree.Release()
	w.ok(w.repo.MoveBranch(ctx, "muster/run", "", commit))
	w.ok(w.pool.Remove(ctx))
	change := must(w.repo.Change(ctx, w.base, commit))
	w.is("change", []any{change.Files, change.Added, change.Removed}, "[[lib/new.txt src/app.txt] 2 1]")
	w.is("log", must(w.repo.Log(ctx, w.base, commit)), []Commit{{commit, "Change é", "Change é"}})
	var patch strings.Builder
	w.ok(w.repo.Diff(ctx, &patch, w.base, commit, false))
	w.is("a plain patch", strings.Contains(patch.String(), "\n+++ b/src/app.txt\n@@ -1 +1 @@\n-one\n+two\n"), true)
	w.is("the checkout", w.user.State(), before)

	w.is("merged", must(w.merge(commit, "")), Merged{Commit: commit, SameTree: true})
	w.is("status", w.user.Git("status", "--porcelain"), "")
}

func TestAllKindsOfRepository(t *testing.T) {
	const identity = "; git config user.name Test; git config user.email test@example.com"
	for name, script := range map[string]string{
		"plain":          "true",
		"detached":       "git checkout -q --detach",
		"shallow":        `git commit -q --allow-empty -m more; git clone -q --depth 1 "file://$PWD" "$OTHER"; cd "$OTHER"` + identity,
		"sparse":         "mkdir far; echo x | tee far/file far/CLAUDE.md >/dev/null; git add .; git commit -qm far; git sparse-checkout set --sparse-index src",
		"linked":         `git worktree add -q -b feature "$OTHER"; cd "$OTHER"`,
		"linked to bare": `git clone -q --bare . "$OTHER.git"; cd "$OTHER.git"; git worktree add -q "$OTHER" trunk; cd "$OTHER"` + identity,
		"a submodule":    `git init -q "$OTHER"; r=$PWD; cd "$OTHER"; git -c protocol.file.allow=always submodule -q add "$r" sub; cd sub` + identity,
		"an odd folder":  `git clone -q . "$OTHER/é \$x 'q'.lock"; cd "$OTHER"/*` + identity,
		"a file HEAD":    "touch HEAD trunk; git add .; git commit -qm names",
		"odd settings": `for s in diff.noprefix=true color.ui=always diff.external=false core.quotepath=true core.autocrlf=true core.safecrlf=true \
			log.showSignature=true i18n.logOutputEncoding=latin1 diff.renames=copies core.splitIndex=true core.untrackedCache=true \
			core.ignoreStat=true core.logAllRefUpdates=always clean.requireForce=true status.branch=true; do git config ${s%=*} ${s#*=}; done`,
		"hooks on all plumbing": `mkdir .git/hooks; for h in reference-transaction post-index-change; do
			printf '#!/bin/sh\ntest "$(git symbolic-ref -q HEAD)" && test "$PWD" = "%s" || { touch "%s/hooked"; exit 1; }' "$PWD" "$PWD" > .git/hooks/$h; done; chmod +x .git/hooks/*`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := gittest.New(t, project).Sh("OTHER=" + filepath.Join(gittest.TempDir(t), "other") + "; " + script + "; pwd")
			worldAt(t, gittest.At(t, dir)).smallRun()
		})
	}
	t.Run("SHA-256", func(t *testing.T) { newWorld(t, "--object-format=sha256").smallRun() })
}

func TestStartedFromAHook(t *testing.T) {
	user := gittest.New(t, project)
	before := user.State()
	t.Run("with its variables", func(t *testing.T) {
		t.Setenv("GIT_DIR", ".git")
		t.Setenv("GIT_INDEX_FILE", filepath.Join(user.Dir, ".git/index"))
		w := worldAt(t, user)
		w.hook("pre-commit", "git add --all")
		tree, agent := w.lease(Want{})
		agent.Write(files{"new": "x"})
		must(tree.Commit(t.Context(), CommitOptions{Onto: w.base, Work: w.checkpoint(tree), Message: "Add"}))
	})
	if user.State() != before {
		t.Error("the checkout has changed")
	}
}

func TestOpenSaysWhyNot(t *testing.T) {
	w := newWorld(t)
	outside := gittest.TempDir(t)
	w.failsWith(second(Open(t.Context(), outside)), ErrNoRepository)
	w.fails(second(Open(t.Context(), gittest.New(t, nil, "--bare").Dir)), "bare repository")
	for range 2 {
		scratch := must(Scratch(t.Context(), filepath.Join(w.user.Dir, "scratch")))
		w.is("root", scratch.Root, filepath.Join(w.user.Dir, "scratch"))
		must(scratch.Pool(w.home, "q").Lease(t.Context(), Want{Commit: must(scratch.EmptyCommit(t.Context()))})).Release()
	}
}

func TestReading(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	w.user.Git("checkout", "-qb", "feature")
	head := w.user.Commit("feat: add", files{"a\nb": "odd\n"})
	w.is("files", must(w.repo.List(ctx, "HEAD")).Files, []string{".gitignore", "README.md", "a\nb", "src/app.txt"})
	for path, want := range map[string]string{"a\nb": "[odd\n true <nil>]", "src": "[ false <nil>]", "no such 5": "[ false <nil>]"} {
		content, found, err := w.repo.ReadFile(ctx, head, path)
		w.is(path, []any{content, found, err}, want)
	}
	w.is("convention", w.repo.Convention(ctx, head), []string{"feat: add", "Start"})
	w.is("user and base", w.repo.User(ctx)+must(w.repo.DefaultBase(ctx)), "Testtrunk")
	w.is("ancestry", []any{must(w.repo.IsAncestor(ctx, w.base, head)), must(w.repo.IsAncestor(ctx, head, w.base)), must(w.repo.MergeBase(ctx, head, "trunk"))}, []any{true, false, w.base})
	for _, name := range []string{"nosuch", "--all", "", "^HEAD", "trunk..feature", "HEAD:src"} {
		w.fails(second(w.repo.Resolve(ctx, name)), "is not a commit")
	}
	linked := filepath.Join(gittest.TempDir(t), "linked")
	w.user.Git("worktree", "add", "-q", linked, "trunk")
	w.is("protected", must(Open(ctx, linked)).Protected().ReadOnly, []string{linked, w.repo.CommonDir, w.user.Dir})
}

func TestBranchesMoveOnlyFromWhereTheyWere(t *testing.T) {
	w := newWorld(t)
	w.leaveAlone()
	ctx, next := t.Context(), w.work(w.base, "touch new")
	w.ok(w.repo.MoveBranch(ctx, "m/a", "", w.base))
	w.ok(w.repo.MoveBranch(ctx, "m/a", "", w.base))
	w.failsWith(w.repo.MoveBranch(ctx, "m/a", "", next), ErrMoved)
	w.failsWith(w.repo.MoveBranch(ctx, "m/a", next, ""), ErrMoved)
	w.failsWith(w.repo.MoveBranch(ctx, "m/a", "", ""), ErrMoved)
	w.failsWith(w.repo.MoveBranch(ctx, "trunk", w.base, next), ErrCheckedOut)
	w.user.Sh("git worktree add -q -b linked " + gittest.TempDir(t))
	w.failsWith(w.repo.MoveBranch(ctx, "linked", w.base, next), ErrCheckedOut)
	w.user.Write(files{".git/refs/heads/m/a.lock": "left by a git that was killed"})
	note := Ref("run", "note", 1)
	w.failsWith(w.repo.MoveBranch(ctx, "m/a", "", next, note), ErrMoved)
	w.is("a ref that goes with a branch that stays", must(w.repo.Ref(ctx, note)), "")
	w.ok(w.repo.MoveBranch(ctx, "m/a", w.base, next, note))
	w.is("a ref that goes with a branch that moves", must(w.repo.Ref(ctx, note)), next)
	for name, words := range map[string]string{"m/a": "exists", "m": "beside", "trunk/x": "beside", "-x": "allows", "": "allows"} {
		w.fails(w.repo.ValidBranch(name), words)
	}
	w.ok(w.repo.ValidBranch("m/ab"))
	w.ok(w.repo.MoveBranch(ctx, "m/a", next, ""))
	w.is("branches", must(w.repo.Refs(ctx, branches)), map[string]string{"refs/heads/linked": w.base, "refs/heads/trunk": w.base})
}

func TestPrivateRefs(t *testing.T) {
	w := newWorld(t)
	steps := []string{"t2", "T2", "t2/build", "t2+build", "../x.lock", "", "é @{", strings.Repeat("é", 200), strings.Repeat("é", 201)}
	for _, step := range steps {
		w.ok(w.repo.SetRef(t.Context(), Ref("r1", step, 1), w.base))
	}
	w.ok(w.repo.SetRef(t.Context(), Ref("r10", "t2", 1), w.base))
	w.is("refs", len(must(w.repo.Refs(t.Context(), RunRefs("r1")))), len(steps))
	w.fails(w.repo.SetRef(t.Context(), "refs/heads/trunk", w.base), "leaves it alone")
}

func FuzzValidRef(f *testing.F) {
	for _, name := range []string{"a/b", "a//b", "a.lock/b", "a/.b", "a.", "a..b", "a@{b", "a@b", "a b", "é", "a/", "a\\b", "a\x7f"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if git := exec.Command("git", "check-ref-format", branches+name).Run() == nil; len(name) <= 250 && git != validRef(branches+name) {
			t.Errorf("git allows %q: %v", name, git)
		}
	})
}
