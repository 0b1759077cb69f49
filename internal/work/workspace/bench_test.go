package workspace

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"muster/internal/test/gittest"
)

// BenchmarkSmallRun compares the git work of a trivial run with a script that adds a worktree, commits and removes it.
func BenchmarkSmallRun(b *testing.B) {
	user, home, ctx := gittest.New(b, project), gittest.TempDir(b), b.Context()
	var ours, script time.Duration
	for n := 0; b.Loop(); n++ {
		start, run := time.Now(), fmt.Sprint("r", n)
		repo := must(Open(ctx, user.Dir))
		base, _, _ := repo.Head(ctx)
		must(repo.List(ctx, "HEAD"))
		must(repo.Dirty(ctx))
		origin := must(repo.SnapshotPaths(ctx, base, instructions))
		pool, keep := repo.Pool(home, run), Keep{Parent: base, Ref: Ref(run, "build", 1)}
		tree := must(pool.Lease(ctx, Want{Commit: base}))
		if err := tree.BeginWork(ctx, keep); err != nil {
			b.Fatal(err)
		}
		must(tree.Overlay(ctx, origin, instructions))
		gittest.At(b, tree.Dir).Write(files{"README.md": run})
		work := must(tree.Checkpoint(ctx, keep))
		must(repo.Change(ctx, base, work))
		tree.Release()
		commit := must(repo.Commit(ctx, CommitOptions{Onto: base, Work: work, Message: "Edit"}))
		for _, err := range []error{repo.MoveBranch(ctx, "muster/"+run, "", commit), pool.Remove(ctx)} {
			if err != nil {
				b.Fatal(err)
			}
		}
		ours += time.Since(start)

		start = time.Now()
		user.Sh(fmt.Sprintf(`git worktree add -q -b script/%s %s; (cd %[2]s; echo %[1]s > README.md; git add -A; git commit -qm Edit); git worktree remove %[2]s`,
			run, filepath.Join(home, "script")))
		script += time.Since(start)
	}
	b.ReportMetric(float64(ours)/float64(script), "x-script")
	b.ReportMetric(float64(ours.Milliseconds())/float64(b.N), "ms/run")
}
