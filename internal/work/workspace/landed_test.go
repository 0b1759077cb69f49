package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/test/gittest"
)

func TestLanded(t *testing.T) {
	t.Parallel()
	const lines = "1\n2\n3\n4\n"
	r := gittest.New(t, gittest.Files{"a": lines + "5\n"})
	base := r.Head()
	first := r.Commit("First", gittest.Files{"a": lines + "five\n"})
	work := r.Commit("Second", gittest.Files{"b [x]": "\x00new"})
	repo, err := Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	// Each script runs on a branch that has moved on. It may move the change's branch, which is the tag `at`.
	const squash, onBranch = "git merge -q --squash at && ", "H=$(git rev-parse HEAD) && git checkout -q at && "
	const back = " && git tag -f at && git checkout -q $H && "
	cases := map[string]bool{
		"true":                           false,
		"git merge -q --no-edit at":      true,
		squash + "git commit -qm Squash": true,
		squash + "echo more >c && git add . && git commit -qm 'Squash, and more'":   true,
		squash + "printf '\\0' >'b [x]' && git add . && git commit -qm Other":       false,
		squash + "echo altered >a && git commit -qa --no-edit":                      true,
		"git merge -q --squash at~1 && echo altered >a && git commit -qa --no-edit": false,
		squash + "git commit -qm 'The same, by another run' && git tag -f original": false,
		"git cherry-pick at~1 at":                                                                           true,
		"git cherry-pick at~1":                                                                              false,
		"git merge -q --no-edit at~1 && git tag -f at at~1":                                                 false,
		onBranch + "git rebase -q $H" + back + "git merge -q at":                                            true,
		onBranch + "git rebase -q $H" + back + squash + "git commit -qm Squash":                             true,
		onBranch + "echo new >c && git add . && git commit -qm More" + back + "git merge -q --no-edit at~1": false,
	}
	const merge, revert = "git merge -q --no-edit at && ", "git revert --no-edit "
	reverts := map[string]bool{
		merge + revert + "-m 1 HEAD":                                                       true,
		merge + revert + "at~1":                                                            true,
		merge + revert + "HEAD~1":                                                          false,
		merge + revert + "-m 1 HEAD && " + revert + "HEAD":                                 false,
		merge + revert + "-m 1 HEAD && " + revert + "HEAD && " + revert + "HEAD":           true,
		merge + revert + "-m 1 HEAD && git cherry-pick -n at~1 at && git commit -qm Again": false,
		squash + "git commit -q --no-edit && " + revert + "HEAD":                           true,
		squash + "git commit -qm Squash && git commit --allow-empty -m \"This reverts commit $(git rev-parse --short @)\"": true,
		squash + "git commit -qm Squash && " + revert + "HEAD && " + squash + "git commit -qm Again":                       false,
		"git cherry-pick at~1 at && " + revert + "HEAD~1":                                                                  true,
	}
	for script, reverted := range reverts {
		cases[script] = !reverted
	}
	var names, originals []string
	var changes []Landing
	for script := range cases {
		r.Sh("git checkout -q --detach " + base + " && git tag -f original && git tag -f at " + work)
		r.Commit("Nearby "+script, gittest.Files{"a": "1\n2\nthree\n4\n5\n"})
		r.Sh(script)
		target := r.Commit("Later", gittest.Files{"a": "all new\n"})
		tags := strings.Fields(r.Git("rev-parse", "at", "original"))
		names, originals = append(names, script), append(originals, tags[1])
		changes = append(changes, Landing{Base: base, Commit: work, BranchAt: tags[0], Targets: []string{target}})
	}
	r.Git("checkout", "-q", first)
	reverted := r.Commit("Revert", gittest.Files{"a": lines + "5\n"})
	again := r.Commit("Bring it back", gittest.Files{"a": lines + "five\n"})
	r.Git("checkout", "-q", reverted)
	later := []string{r.Commit("Later", gittest.Files{"c": "c\n"})}
	names = append(names, "a change that was there before", "a commit that git has thrown away")
	changes = append(changes, Landing{Base: reverted, Commit: again, Targets: later}, Landing{Base: base, Commit: strings.Repeat("1", len(base)), Targets: later})

	cache := filepath.Join(t.TempDir(), "hunks")
	if err := os.WriteFile(cache, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, from := range []string{"git", "the cache"} {
		fates, err := repo.Landed(t.Context(), changes, cache, func() ([]string, error) { return originals, nil })
		if err != nil {
			t.Fatal(err)
		}
		for i, name := range names {
			if fates[i].Landed != cases[name] || fates[i].Reverted != reverts[name] {
				t.Errorf("from %s, after %s: got %+v", from, name, fates[i])
			}
		}
	}
}
