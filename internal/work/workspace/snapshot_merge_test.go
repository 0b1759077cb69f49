package workspace

import "testing"

// A branch that was pushed is merged into. Its run has finished the draft that it began from.
func TestAMergeKnowsWhatBecameOfTheEditsThatARunBeganFrom(t *testing.T) {
	const commit = "; git add -A; git commit -qm since"
	for name, c := range map[string]struct{ since, files, conflicts string }{
		"dropped":                {"git checkout .; git clean -fdq; touch other" + commit, "finished mine", "[]"},
		"committed":              {"true" + commit, "finished mine", "[]"},
		"committed and reverted": {"true" + commit + "; git revert --no-edit HEAD; touch other" + commit, "finished mine", "[]"},
		"committed and changed":  {"true" + commit + "; echo later > src/app.txt" + commit, "finished later", "[]"},
		"added to":               {"echo more >> src/app.txt" + commit, "finished mine more", "[]"},
		"replaced":               {"echo theirs > src/app.txt" + commit, "", "[src/app.txt]"},
		"kept beside the old":    {"echo one >> src/app.txt" + commit, "", "[src/app.txt]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.user.Sh("echo draft > draft; echo mine > src/app.txt")
			snapshot := must(w.repo.Snapshot(t.Context(), w.base))
			branch := w.work(snapshot, "echo finished > draft")
			w.user.Sh(c.since)
			parting := must(w.repo.SnapshotMergeBase(t.Context(), snapshot, branch, w.user.Head()))
			merged, conflicts, err := w.repo.MergeTrees(t.Context(), parting, branch, w.user.Head())
			w.ok(err)
			if w.is("conflicts", conflicts, c.conflicts); c.files != "" {
				w.is("files", w.user.Sh("git show "+merged+":draft "+merged+":src/app.txt | xargs"), c.files)
			}
		})
	}
}
