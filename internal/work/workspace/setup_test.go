package workspace

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"muster/internal/test/gittest"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	if home := os.Getenv("WORKSPACE_TEST_HOME"); home != "" {
		os.Exit(leaseAsProcess(home))
	}
	os.Exit(m.Run())
}

type files = gittest.Files

// world is a user's checkout, and one run's worktrees.
type world struct {
	*testing.T
	user gittest.Repo
	repo *Repo
	pool *Pool
	home string
	base string
}

var project = files{"README.md": "readme\n", "src/app.txt": "one\n", ".gitignore": "deps/\n.env\n*.local.*\n"}

func newWorld(t *testing.T, initOptions ...string) *world {
	t.Parallel()
	return worldAt(t, gittest.New(t, project, initOptions...))
}

func worldAt(t *testing.T, user gittest.Repo) *world {
	w := &world{T: t, user: user, home: gittest.TempDir(t)}
	w.restart()
	t.Cleanup(func() {
		for _, tree := range w.pool.slots() {
			w.ok(tree.removeTmp())
		}
	})
	return w
}

// restart forgets all that a process knows.
func (w *world) restart() {
	w.repo = must(Open(w.Context(), w.user.Dir))
	w.pool = w.repo.Pool(w.home, "r1")
	w.base, _, _ = w.repo.Head(w.Context())
}

// leaveAlone fails the test if the checkout is not, when the test ends, as it is now.
func (w *world) leaveAlone() {
	before := w.user.State()
	w.Cleanup(func() { w.is("the checkout", w.user.State(), before) })
}

func (w *world) lease(want Want) (*Worktree, gittest.Repo) {
	w.Helper()
	if want.Commit == "" {
		want.Commit = w.base
	}
	tree, err := w.pool.Lease(w.Context(), want)
	w.ok(err)
	w.Cleanup(tree.Release)
	return tree, gittest.At(w.T, tree.Dir)
}

func (w *world) leaseForWork(want Want, keep Keep) (*Worktree, gittest.Repo) {
	w.Helper()
	tree, agent := w.lease(want)
	w.ok(tree.BeginWork(w.Context(), keep))
	return tree, agent
}

func (w *world) keep() Keep { return Keep{Parent: w.base, Ref: Ref("r1", "build", 1)} }

func (w *world) checkpoint(tree *Worktree) string {
	w.Helper()
	commit, err := tree.Checkpoint(w.Context(), w.keep())
	w.ok(err)
	return commit
}

// work returns a checkpoint of what a script does to a commit.
func (w *world) work(commit, script string) string {
	w.Helper()
	tree, agent := w.lease(Want{Commit: commit})
	defer tree.Release()
	agent.Sh(script)
	return must(tree.Checkpoint(w.Context(), Keep{Parent: commit}))
}

// changes lists how a commit differs from the base, as in "A:new M:old".
func (w *world) changes(commit string) string {
	w.Helper()
	out := w.user.Git("-c", "core.quotePath=false", "diff-tree", "-r", "--name-status", w.base, commit)
	return strings.NewReplacer("\t", ":", "\n", " ").Replace(out)
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) is(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (w *world) fails(err error, words string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		w.Errorf("got the error %v, want one with %q", err, words)
	}
}

func (w *world) failsWith(err, target error) {
	w.Helper()
	if !errors.Is(err, target) {
		w.Errorf("got the error %v, want %v", err, target)
	}
}

func errorOf[E error](w *world, err error) E {
	w.Helper()
	typed, ok := errors.AsType[E](err)
	if !ok {
		w.Fatalf("got the error %v, want a %T", err, typed)
	}
	return typed
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func second[T any](_ T, err error) error { return err }
