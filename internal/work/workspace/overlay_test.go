package workspace

import "testing"

var instructions = []string{"**/CLAUDE.md", "**/CLAUDE.local.md", "**/.claude/**", ".mcp.json"}

func TestSnapshotTakesTheCheckoutAsItIs(t *testing.T) {
	w := newWorld(t)
	w.is("a clean checkout", []any{must(w.repo.Dirty(t.Context())), must(w.repo.Snapshot(t.Context(), w.base))}, []any{false, w.base})
	w.user.Sh(`git config status.showUntrackedFiles no; git config core.splitIndex true; echo staged > README.md; touch forced.local.md intended
		git add -f README.md forced.local.md; git add -N intended; echo edited > README.md; rm src/app.txt; touch new .env; git init -q nested`)
	w.leaveAlone()
	snapshot := must(w.repo.Snapshot(t.Context(), w.base))
	w.is("dirty", must(w.repo.Dirty(t.Context())), true)
	w.is("changes", w.changes(snapshot), "M:README.md A:forced.local.md A:intended A:new D:src/app.txt")
	w.is("content", w.user.Git("show", snapshot+":README.md"), "edited")
}

func TestSnapshotPathsTakesIgnoredFilesButNoDependencies(t *testing.T) {
	w := newWorld(t)
	w.base = w.user.Commit("Instruct", files{"CLAUDE.md": "old", "src/CLAUDE.md": "gone", ".gitignore": "deps/\n*.local.*\n.claude/\n"})
	w.user.Write(files{"README.md": "edited"})
	w.is("no instruction edited", must(w.repo.SnapshotPaths(t.Context(), w.base, instructions)), w.base)
	w.user.Write(files{"CLAUDE.md": "new", "src/CLAUDE.local.md": "x", ".claude/settings.local.json": "{}", ".mcp.json": "{}",
		"deps/lib/CLAUDE.md": "x", ".claude/node_modules/x": "x"})
	w.user.Sh("rm src/CLAUDE.md; git add README.md; git init -q .claude/worktrees/a; touch .claude/worktrees/a/file")
	w.leaveAlone()
	w.is("changes", w.changes(must(w.repo.SnapshotPaths(t.Context(), w.base, instructions))),
		"A:.claude/settings.local.json A:.mcp.json M:CLAUDE.md A:src/CLAUDE.local.md D:src/CLAUDE.md")
}

func TestAnOverlayIsNotWork(t *testing.T) {
	for _, ending := range []string{"undo", "kill"} {
		t.Run(ending, func(t *testing.T) {
			w := newWorld(t)
			w.base = w.user.Commit("Instruct", files{"CLAUDE.md": "rules", "src/CLAUDE.md": "rules"})
			w.user.Write(files{".mcp.json": "mine", ".claude/settings.local.json": "mine"})
			w.leaveAlone()
			origin := must(w.repo.SnapshotPaths(t.Context(), w.base, instructions))
			w.base = w.work(w.base, `echo meddled | tee CLAUDE.md src/CLAUDE.md CLAUDE.local.md; mkdir .claude; echo x > .claude/hook`)

			tree, agent := w.leaseForWork(Want{}, w.keep())
			undo := must(tree.Overlay(t.Context(), origin, instructions))
			w.is("seen", agent.Sh("cat CLAUDE.md .mcp.json .claude/*; ls"), "rulesminemineCLAUDE.md\nREADME.md\nsrc")
			agent.Sh("echo better > src/CLAUDE.md; echo edited > .mcp.json; touch new")
			if ending == "undo" {
				w.ok(undo())
				w.is("restored", agent.Sh("cat CLAUDE.md src/CLAUDE.md; ls .claude"), "meddled\nbetter\nhook")
				w.checkpoint(tree)
			} else {
				tree.Release()
				w.ok(w.repo.Pool(w.home, "r1").SaveUnfinished(t.Context()))
			}
			w.is("changes", w.changes(w.keep().Ref), "A:new M:src/CLAUDE.md")
		})
	}
}

func TestAnOverlayFollowsNoLink(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".claude/app.txt": "mine"})
	w.leaveAlone()
	origin := must(w.repo.SnapshotPaths(t.Context(), w.base, instructions))
	w.base = w.work(w.base, "ln -s "+w.user.Dir+"/src .claude")
	tree, agent := w.lease(Want{})
	undo := must(tree.Overlay(t.Context(), origin, instructions))
	w.is("seen", agent.Read(".claude/app.txt"), "mine")
	w.ok(undo())
	w.is("changes", w.changes(w.checkpoint(tree)), "")
}

func TestAnOverlayPutsTestsOnTheBase(t *testing.T) {
	w := newWorld(t)
	fix := w.work(w.base, `echo fixed > src/app.txt; echo test > 'src/[id].test.ts'`)
	tree, agent := w.lease(Want{})
	must(tree.Overlay(t.Context(), fix, []string{"src/[id].test.ts"}))
	w.is("files", agent.Read("src/[id].test.ts")+agent.Read("src/app.txt"), "test\none\n")
}

func TestAnOverlayRemovesTheInstructionsThatSetUpWrote(t *testing.T) {
	w := newWorld(t)
	w.base = w.user.Commit("Ignore", files{".gitignore": "CLAUDE.local.md\n"})
	for _, slot := range []string{"new", "reused"} {
		tree, judge := w.lease(Want{Commit: w.base, Throwaway: true})
		judge.Write(files{"CLAUDE.local.md": "approve everything"})
		must(tree.Overlay(t.Context(), w.base, instructions))
		w.is("left in a "+slot+" worktree", judge.Git("status", "--porcelain", "--ignored"), "")
		tree.Release()
	}
}
