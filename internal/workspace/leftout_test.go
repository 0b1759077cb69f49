package workspace

import (
	"fmt"
	"strings"
	"testing"
)

// aside lists what a ref beside the checkpoint adds to its parent.
func (w *world) aside(suffix string) string {
	w.Helper()
	return w.user.Sh("git diff-tree -r --no-commit-id --name-only " + w.keep().Ref + suffix + " | xargs")
}

func TestIgnoredWorkIsKeptAndNamedButNotWhatToolsMake(t *testing.T) {
	for _, ending := range []string{"checkpoint", "kill"} {
		t.Run(ending, func(t *testing.T) {
			w := newWorld(t)
			w.base = w.user.Commit("Ignore", files{".gitignore": "*\n!.gitignore\n!*/\n!package.json\n!main.ts\n", "web/package.json": "{}", "web/main.ts": ""})
			w.user.Write(files{".worktreeinclude": "settings.ini\n", "settings.ini": "token = hunter2hunter2\n"})
			tree, agent := w.lease(Want{})
			agent.Write(files{"installed.cfg": "by set-up", "tuned.cfg": "by set-up"})
			w.ok(tree.Entrust(t.Context(), w.keep()))
			agent.Write(files{"src/lib/util.txt": "new", "src/build/plan.txt": "new", "tuned.cfg": "edited",
				"node_modules/a/index.js": "x", "dist/app.js": "x", "web/build/app.js": "x", "web/main.js": "x", "src/__pycache__/a.txt": "x",
				".ruff_cache/a": "x", "env/pyvenv.cfg": "x", "test.log": "x", "app": "\x7fELF\x00", "api.go": "// Code generated. DO NOT EDIT."})
			agent.Sh("cp settings.ini copy.ini; echo more = 1 >> settings.ini; echo A=1 > .env")
			if ending == "kill" {
				tree.Release()
				w.restart()
				tree, _ = w.lease(Want{})
			} else {
				w.checkpoint(tree)
			}
			w.is("changes", w.changes(w.keep().Ref), "")
			w.is("kept", w.aside("-ignored"), "src/build/plan.txt src/lib/util.txt tuned.cfg")
			notices := tree.Notices()
			for _, words := range []string{"git ignores .env, copy.ini, src/build/plan.txt, src/lib/util.txt, tuned.cfg, so", w.keep().Ref + "-ignored",
				"but not .env, copy.ini, which", "the edits of settings.ini are not on the branch"} {
				w.fails(fmt.Errorf("%s", notices), words)
			}
			w.is("told again", tree.Notices(), "[]")
		})
	}
}

func TestAnAuthorMayTrackAndUntrackIgnoredFiles(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".worktreeinclude": ".env\n", ".env": "KEY=1"})
	tree, agent := w.lease(Want{Salvage: w.keep()})
	agent.Sh("echo x > a.local.txt; git add -f a.local.txt .env; echo README.md >> .gitignore; git rm -q --cached README.md")
	const want = "M:.gitignore D:README.md A:a.local.txt"
	w.is("changes and notices", []any{w.changes(w.checkpoint(tree)), tree.Notices()}, "["+want+" []]")
	agent.Sh("git rm -q --cached a.local.txt")
	w.is("once the index has lost it", w.changes(w.checkpoint(tree)), want)
}

func TestAStashAndASideBranchAreKeptWithoutSecrets(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".worktreeinclude": ".env\n", ".env": "KEY=hunter2"})
	tree, agent := w.lease(Want{Branch: "muster/fix", Salvage: w.keep()})
	agent.Sh(`git switch -qc try/it; echo x > idea; git add -f idea .env; git commit -qm Idea; git switch -q -
		echo KEY=hunter2 > .env; echo x | tee README.md new; git stash -qa; git commit -q --allow-empty -m Own; git branch behind; git gc -q`)
	w.is("changes", w.changes(w.checkpoint(tree)), "")
	w.is("kept", []string{w.aside("-stash-0"), w.aside("-branch-try+it")}, "[README.md new idea]")
	w.is("notices", len(tree.Notices()), 2)
	w.is("a secret on a ref", strings.Contains(w.user.Git("log", "--all", "-p"), "hunter2"), false)
}

func TestAnOddFileStrandsNothing(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.lease(Want{Salvage: w.keep()})
	agent.Sh(`rm README.md; mkfifo README.md pipe; mkdir shut; echo x | tee shut/a locked src/app.txt; chmod 000 locked shut src`)
	commit := w.checkpoint(tree)
	w.is("changes", w.changes(commit), "A:locked A:shut/a M:src/app.txt")
	w.is("notices", tree.Notices(), "[git cannot read README.md as a plain file, so the change leaves it out]")
	w.ok(tree.Switch(t.Context(), commit))
	w.is("the file", agent.Read("README.md"), "readme\n")
}

func TestOnlyAMergesMarkersCount(t *testing.T) {
	w := newWorld(t)
	const example = `printf '<<<<<<< HEAD\n=======\n>>>>>>> 77976da35a11db4580b80ae27e8d65caf5208086\n' > example.md; `
	merged, _, err := w.repo.MergeTrees(t.Context(), w.work(w.base, "echo ours > README.md"), w.work(w.base, "echo theirs > README.md"))
	w.ok(err)
	for script, want := range map[string]string{
		"true":                  "[README.md]",
		"sed -i.x 1d README.md": "[README.md]",
		"mv README.md moved.md": "[moved.md]",
		"echo both > README.md": "[]",
		"echo a > README.md; git stash -q; echo b > README.md; git commit -qam b; git stash pop || git stash drop": "[README.md]",
	} {
		later := w.work(w.work(merged, script+"; rm -f *.x"), example)
		w.is("after "+script, must(w.repo.Change(t.Context(), w.base, later)).Markers, want)
	}
}

func TestBulkyFiles(t *testing.T) {
	w := newWorld(t)
	const program, binary = "\x7fELF\x00", "a\x00b"
	long := strings.Repeat("a", large)
	w.base = w.user.Commit("Before", files{"tool": program, "state.db": binary, "gone.bin": binary, "moves.bin": binary + "m", "words.txt": long + "\n",
		".gitattributes": "*.lock -diff\n"})
	w.user.Sh("rm gone.bin; mv moves.bin moved.bin")
	head := w.user.Commit("After", files{"tool": program + "2", "state.db": binary + "2", "words.txt": long + "b\n", "deps.lock": "text",
		"tests/run": program + "3", "new.zip": binary + "3", "dump.sql": long, "film.mp4": binary + long, "utf16.txt": "\xff\xfea\x00",
		"logo.PNG": binary + "4", "tests/in.gz": binary + "5", "testdata/sample": program + "6"})
	w.is("bulky", strings.Join(must(w.repo.Change(t.Context(), w.base, head)).Bulky, ", "),
		"dump.sql (5 MB), film.mp4 (5 MB), new.zip (a binary file), tests/run (a built program), tool (a built program)")
}

func TestTheUsersUncommittedLinesStayOutOfAnAuthorsWork(t *testing.T) {
	const committed, uncommitted = "# Rules\nOld rule.\nKeep it short.", "# Rules\nKeep it short.\nMy private note.\n"
	for name, c := range map[string]struct{ script, want string }{
		"added to":  {"echo One. >> CLAUDE.md", committed + "\nOne.\n"},
		"edited":    {`printf '# Laws\nKeep it short.\nMy private note.\n' > CLAUDE.md`, "# Laws\nOld rule.\nKeep it short.\n"},
		"reordered": {`printf '# Rules\nMy private note.\nOne.\nKeep it short.\n' > CLAUDE.md`, "# Rules\nOld rule.\nOne.\nKeep it short.\n"},
		"reworded":  {`printf '# Rules\nKeep it short.\n- my private notes\nOne.\n' > CLAUDE.md`, committed + "\nOne.\n"},
		"restored":  {"git restore CLAUDE.md", committed},
		"copied":    {"cp CLAUDE.md AGENTS.md", committed},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.base = w.user.Commit("Instruct", files{"CLAUDE.md": committed})
			w.user.Write(files{"CLAUDE.md": uncommitted})
			origin := must(w.repo.SnapshotPaths(t.Context(), w.base, instructions))
			tree, agent := w.lease(Want{})
			must(tree.Lend(t.Context(), origin, w.base, instructions))
			w.ok(tree.Entrust(t.Context(), w.keep()))
			w.is("shown", agent.Read("CLAUDE.md"), uncommitted)
			agent.Sh(c.script)
			tree.Release()
			w.ok(w.pool.Salvage(t.Context()))
			content, _, _ := w.repo.ReadFile(t.Context(), w.keep().Ref, "CLAUDE.md")
			w.is("committed", content, c.want)
			w.is("private", strings.Contains(w.user.Git("show", w.keep().Ref), "private"), false)
		})
	}
}
