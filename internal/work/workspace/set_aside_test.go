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
			w.ok(tree.BeginWork(t.Context(), w.keep()))
			agent.Write(files{"src/lib/util.txt": "new", "src/build/plan.txt": "new", "log/log.go": "new", "tuned.cfg": "edited",
				"node_modules/a/index.js": "x", "dist/app.js": "x", "web/dist/app.js": "x", "web/main.js": "x", "src/__pycache__/a.txt": "x",
				".ruff_cache/a": "x", "env/pyvenv.cfg": "x", "test.log": "x", "app": "\x7fELF\x00",
				"bin/deploy.sh": "new", "logo.png": "\x00", "target/a": "x", ".coverage": "x", "coverage.out": "x", "api.go": "// Code generated. DO NOT EDIT."})
			agent.Sh("cp settings.ini copy.ini; echo more = 1 >> settings.ini; echo A=1 > .env; mkdir many ../newlib; cd many; touch $(seq 201)")
			if ending == "kill" {
				tree.Release()
				w.restart()
				tree, _ = w.lease(Want{})
			} else {
				w.checkpoint(tree)
			}
			w.is("changes", w.changes(w.keep().Ref), "")
			w.is("kept", w.aside("-ignored"), "bin/deploy.sh log/log.go logo.png src/build/plan.txt src/lib/util.txt tuned.cfg")
			notices := tree.Notices()
			for _, words := range []string{"git ignores .env, api.go, bin/deploy.sh, copy.ini, log/log.go, logo.png, many/, src/{build/plan.txt, lib/util.txt}, tuned.cfg, so", w.keep().Ref + "-ignored",
				"secrets: .env, copy.ini;", "a tool: api.go, many/)", "[../newlib was made outside", "the edits of settings.ini are not on the branch"} {
				w.fails(fmt.Errorf("%s", notices), words)
			}
			w.is("told again", tree.Notices(), "[]")
		})
	}
}

func TestAnAuthorMayTrackAndUntrackIgnoredFiles(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".worktreeinclude": ".env\n", ".env": "KEY=1"})
	tree, agent := w.leaseForWork(Want{}, w.keep())
	agent.Sh("echo x > a.local.txt; git add -f a.local.txt .env; echo README.md >> .gitignore; git rm -q --cached README.md")
	const want = "M:.gitignore D:README.md A:a.local.txt"
	w.is("changes and notices", []any{w.changes(w.checkpoint(tree)), tree.Notices()}, "["+want+" []]")
	agent.Sh("git rm -q --cached a.local.txt")
	w.is("once the index has lost it", w.changes(w.checkpoint(tree)), want)
}

func TestAStashAndASideBranchAreKeptWithoutSecrets(t *testing.T) {
	w := newWorld(t)
	w.user.Write(files{".worktreeinclude": ".env\n", ".env": "KEY=hunter2"})
	tree, agent := w.leaseForWork(Want{Branch: "muster/fix"}, w.keep())
	agent.Sh(`git switch -qc try/it; echo x > idea; git add -f idea .env; git commit -qm Idea; git switch -q -
		echo KEY=hunter2 > .env; echo x | tee README.md new; git stash -qa; git commit -q --allow-empty -m Own; git branch behind; git gc -q`)
	w.is("changes", w.changes(w.checkpoint(tree)), "")
	w.is("kept", []string{w.aside("-stash-0"), w.aside("-branch-try+it")}, "[README.md new idea]")
	w.is("notices", len(tree.Notices()), 2)
	w.is("a secret on a ref", strings.Contains(w.user.Git("log", "--all", "-p"), "hunter2"), false)
}

func TestCommitsOnADetachedHeadAreKept(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.leaseForWork(Want{Branch: "muster/fix"}, w.keep())
	left := agent.Sh(`git commit -q --allow-empty -m A; git commit -q --allow-empty --amend -m B
		git checkout -q --detach; touch idea; git add idea; git commit -qm Idea; git rev-parse HEAD; git checkout -q muster/fix`)
	w.checkpoint(tree)
	w.is("kept, and notices", []any{w.aside("-commit-" + left[:12]), len(tree.Notices())}, "[idea 1]")
}

func TestThePrivateExcludesCount(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.leaseForWork(Want{}, w.keep())
	agent.Sh("echo 'scratch*' >> .git/info/exclude; touch scratch scratch2; git add -f scratch2")
	w.is("changes, and kept", []string{w.changes(w.checkpoint(tree)), w.aside("-ignored")}, "[A:scratch2 scratch]")
}

func TestAnAuthorMayClaimWhatSetUpWrote(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.lease(Want{})
	agent.Sh("echo set-up | tee README.md src/app.txt junk")
	w.ok(tree.MarkGenerated(must(tree.Edited(t.Context()))))
	w.ok(tree.BeginWork(t.Context(), w.keep()))
	w.fails(fmt.Errorf("%s", tree.Notices()), "changed README.md, src/app.txt, which")
	agent.Sh("git add README.md; git commit -qm Mine")
	w.is("changes", w.changes(w.checkpoint(tree)), "M:README.md")
}

func TestAFileThatGitRefusesStrandsNothing(t *testing.T) {
	w := newWorld(t)
	w.base = w.user.Commit("Encode", files{".gitattributes": "*.ps1 working-tree-encoding=UTF-16\n"})
	tree, agent := w.leaseForWork(Want{}, w.keep())
	agent.Sh("echo hi | tee a b.ps1 c d.local.ps1")
	w.is("changes", w.changes(w.checkpoint(tree)), "A:a A:c")
	w.fails(fmt.Errorf("%s", tree.Notices()), "git refuses to add b.ps1")
}

func TestAnOddFileStrandsNothing(t *testing.T) {
	w := newWorld(t)
	tree, agent := w.leaseForWork(Want{}, w.keep())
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
	merged, _, err := w.repo.MergeTrees(t.Context(), "", w.work(w.base, "echo ours > README.md"), w.work(w.base, "echo theirs > README.md"))
	w.ok(err)
	for script, want := range map[string]string{
		"true":                  "[README.md]",
		"sed -i.x 1d README.md": "[README.md]",
		"mv README.md moved.md": "[moved.md]",
		"echo both > README.md": "[]",
		"echo a > README.md; git stash -q; echo b > README.md; git commit -qam b; git stash pop || git stash drop":                                                      "[README.md]",
		"echo a > README.md; git stash -q; echo b > README.md; git commit -qam b; git stash pop || git commit -qam c":                                                   "[README.md]",
		"echo a | tee README.md src/app.txt; git stash -q; echo b > src/app.txt; git commit -qam b; git stash pop || git add -A; git commit -qm c; git reset -q --hard": "[src/app.txt]",
	} {
		later := w.work(w.work(merged, script+"; rm -f *.x"), example)
		w.is("after "+script, must(w.repo.Change(t.Context(), w.base, later)).Markers, want)
	}
}

func TestBulkyFiles(t *testing.T) {
	w := newWorld(t)
	const program, binary = "\x7fELF\x00", "a\x00b"
	long := strings.Repeat("a", largeFile)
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
	for name, c := range map[string]struct{ script, want, changes, withheld string }{
		"added to":  {"echo One. >> CLAUDE.md", committed + "\nOne.\n", "M:CLAUDE.md", ""},
		"edited":    {`printf '# Laws\nKeep it short.\nMy private note.\n' > CLAUDE.md`, "# Laws\nOld rule.\nKeep it short.\n", "M:CLAUDE.md", ""},
		"restored":  {"git restore CLAUDE.md", committed, "", ""},
		"common":    {`printf 'import os\nRun all of the tests first.\nfrom pathlib import Path\n' > a.py`, committed, "A:a.py", ""},
		"reordered": {`printf 'My private note.\n# Rules\nKeep it short.\n' > CLAUDE.md`, committed, "", "CLAUDE.md"},
		"replaced":  {`printf '# Rules\nKeep it short.\nMy own note.\n' > CLAUDE.md`, committed, "", "CLAUDE.md"},
		"copied":    {"git diff > a.patch; touch new; printf '// My private\n// note' >> src/app.txt", committed, "A:new", "a.patch src/app.txt"},
		"borrowed":  {"mv CLAUDE.local.md notes.md", committed, "", "notes.md"},
		"json":      {`printf '{\n"mine": "private",\n"a": 1\n,"b": 2}\n' > .mcp.json`, committed, "M:.mcp.json", ""},
		"bad json":  {`printf '{\n"mine": "private",\n"b": 2}\n' > .mcp.json; printf '{\n"a": 1,\n"mine": 2\n,"b": 3\n}\n' > .claude/a.json`, committed, "M:.mcp.json", ".claude/a.json"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.base = w.user.Commit("Instruct", files{"CLAUDE.md": committed, "README.md": "Run all of the tests first.\n",
				".mcp.json": "{\n\"a\": 1\n}\n", ".claude/a.json": "{\n\"a\": 1,\n\"z\": 0,\n\"y\": 0}\n"})
			w.user.Write(files{"CLAUDE.md": uncommitted, "CLAUDE.local.md": "Run all of the tests first.\nThe private host is db7.\n",
				".mcp.json": "{\n\"mine\": \"private\",\n\"a\": 1\n}\n", ".claude/a.json": "{\n\"a\": 1,\n\"mine\": 2\n}\n",
				".claude/hook.py": "import os\nfrom pathlib import Path\nrun()\n"})
			origin := must(w.repo.SnapshotPaths(t.Context(), w.base, instructions))
			tree, agent := w.lease(Want{})
			must(tree.OverlayForAuthor(t.Context(), origin, w.base, instructions))
			w.ok(tree.BeginWork(t.Context(), w.keep()))
			w.is("shown", agent.Read("CLAUDE.md"), uncommitted)
			agent.Sh(c.script + "; git add -A")
			commit, err := tree.Checkpoint(t.Context(), w.keep())
			content, _, _ := w.repo.ReadFile(t.Context(), commit, "CLAUDE.md")
			w.is("committed", []string{content, w.changes(commit)}, []string{c.want, c.changes})
			w.is("private", strings.Contains(w.user.Git("show", commit), "private"), false)
			if c.withheld == "" {
				w.ok(err)
				return
			}
			sources := errorOf[*UncommittedLinesError](w, err).Sources
			w.is("kept", w.aside("-private"), c.withheld)
			w.ok(tree.Switch(t.Context(), commit))
			must(tree.OverlayForAuthor(t.Context(), origin, w.base, instructions))
			w.is("shown as committed in the next try", agent.Read("CLAUDE.md") == committed, sources[0] == "CLAUDE.md")
		})
	}
}
