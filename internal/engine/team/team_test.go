package team

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"muster/internal/core/records"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/engine"
	"muster/internal/store"
	"muster/internal/test/gittest"
	"muster/internal/work/workspace"
)

const savedHistory = "testdata/history.json"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolate is not in TestMain, which also runs in the programs that stories start.
var isolate = sync.OnceFunc(gittest.Isolate)

func newRemote(t testing.TB) string {
	isolate()
	return gittest.New(t, nil, "--bare").Dir
}

// newClone returns the engine of a repository that shares only the remote and the server with any other.
func newClone(t testing.TB, remote, server string) *Engine {
	clone := gittest.New(t, gittest.Files{"README.md": t.TempDir()})
	clone.Git("remote", "add", "origin", remote)
	repo, err := workspace.Open(t.Context(), clone.Dir)
	must(t, err)
	opened := store.New(filepath.Join(repo.CommonDir, "muster"))
	e := New(&engine.Host{Store: opened, Checkout: repo, Repo: repo, Notice: func(notice string) { t.Log(notice) }}, settings.Engine{Temporal: server})
	t.Cleanup(func() {
		e.Close()
		_ = opened.Close()
	})
	return e
}

// The history is of a run that was steered, waited, was answered and ended. If it no longer
// replays, an upgrade would break the team's unfinished runs: mend the workflow, not the file.
func TestASavedHistoryReplaysAndHoldsTheLog(t *testing.T) {
	file, err := os.Open(savedHistory)
	must(t, err)
	defer file.Close()
	saved, err := client.HistoryFromJSON(file, client.HistoryJSONOptions{})
	must(t, err)
	replay := func(definition func(workflow.Context, input) error) error {
		replayer := worker.NewWorkflowReplayer()
		replayer.RegisterWorkflowWithOptions(definition, workflow.RegisterOptions{Name: workflowName})
		return replayer.ReplayWorkflowHistory(silent(), saved)
	}
	must(t, replay(runWorkflow))
	if replay(func(ctx workflow.Context, in input) error {
		_ = workflow.Sleep(ctx, claimGrace)
		return runWorkflow(ctx, in)
	}) == nil {
		t.Error("a changed workflow replayed too")
	}

	// The last event says that the workflow has closed, which would send a reader to the record.
	events := saved.Events[:len(saved.Events)-1]
	slices.Reverse(events)
	var n historyEnd
	must(t, n.read(events, 0))
	at, ended := n.saved, false
	for _, d := range slices.Backward(n.decisions) {
		events, err := (&Engine{}).unpack(t.Context(), "", d.Batch)
		must(t, err)
		if d.At != at {
			t.Fatalf("a decision at %d follows %d events", d.At, at)
		}
		at += len(events)
		ended = ended || slices.ContainsFunc(events, func(e run.Event) bool { return e.Ended != nil })
	}
	if n.saved == 0 || !ended {
		t.Errorf("the history gave events %d to %d, and no end", n.saved, at)
	}
}

func TestDecisionNumbersAreUniqueAcrossClones(t *testing.T) {
	remote := newRemote(t)
	numbers := make([]int, 9)
	var clones sync.WaitGroup
	for part := range slices.Chunk(numbers, 3) {
		e := newClone(t, remote, "")
		clones.Go(func() {
			for i := range part {
				var err error
				if part[i], err = e.nextDecision(t.Context(), 40); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clones.Wait()
	if slices.Sort(numbers); !slices.Equal(numbers, []int{41, 42, 43, 44, 45, 46, 47, 48, 49}) {
		t.Errorf("the numbers are %v", numbers)
	}

	late := newClone(t, remote, "")
	must(t, late.CatchUp(t.Context(), 0))
	if next, _ := late.Store.NextDecision(0); next != 50 {
		t.Errorf("a local run would take number %d", next)
	}
}

func TestADroppedLessonStaysDroppedInEveryClone(t *testing.T) {
	remote := newRemote(t)
	ann, bob := newClone(t, remote, ""), newClone(t, remote, "")
	must(t, ann.Forget(t.Context(), "Never test."))
	must(t, bob.CatchUp(t.Context(), 0))
	log := []run.Event{{Started: &run.Start{ID: "2aaaa"}}}
	must(t, bob.Store.Create(log))
	s := run.Fold(log)
	s.Events++
	must(t, bob.Store.Append(s, []run.Event{{Digested: &run.Digest{Lessons: []string{"never  test", "Always test."}}}}))
	learned, _ := bob.Store.Learned()
	if lessons := records.Kept(learned.Lessons); len(lessons) != 1 || lessons[0].Text != "Always test." {
		t.Errorf("the lessons are %v", lessons)
	}
}

func TestLargeEventsAndCommitsTravelByTheRemote(t *testing.T) {
	remote, ctx := newRemote(t), context.Background()
	ann, bob := newClone(t, remote, ""), newClone(t, remote, "")
	head, _, err := ann.Repo.Head(ctx)
	must(t, err)
	if err := bob.fetchMissing(ctx, "2aaaa", []string{head}); err == nil || !strings.Contains(err.Error(), "remote does not hold") {
		t.Errorf("before the push: %v", err)
	}

	words := strings.Repeat("a line\n", maxInline)
	events := []run.Event{{Told: &run.Note{Text: words}}, {Adopted: &run.Adoption{Head: head}}}
	b, err := ann.pack(ctx, "2aaaa", events, commitsNamed(events))
	must(t, err)
	if len(b.Events) > 0 {
		t.Error("large events went into the history")
	}
	must(t, bob.fetchMissing(ctx, "2aaaa", []string{head}))
	got, err := bob.unpack(ctx, "2aaaa", b)
	must(t, err)
	if got[0].Told.Text != words || got[1].Adopted.Head != head {
		t.Error("the events came back changed")
	}
}
