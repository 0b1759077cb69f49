//go:build real

package team

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
	"muster/internal/engine"
	"muster/internal/store"
	"muster/internal/work/workspace"
)

var saveHistory = flag.Bool("save-history", false, "write "+savedHistory)

// advisers stands in for the executor, and counts the tries of each step.
type advisers struct {
	advise func(context.Context, run.Job) run.Outcome
	mu     sync.Mutex
	tries  map[string]int
}

func (a *advisers) Do(ctx context.Context, job run.Job) run.Outcome {
	a.mu.Lock()
	a.tries[job.Step.ID]++
	a.mu.Unlock()
	outcome := a.advise(ctx, job)
	outcome.Step, outcome.Try = job.Step.ID, job.Try
	return outcome
}

func (*advisers) Recover(_ context.Context, job run.Job) (run.Outcome, error) {
	return run.Outcome{Step: job.Step.ID, Try: job.Try, Interrupted: true}, nil
}

func (*advisers) Tidy(context.Context) error { return nil }

func said(summary string) run.Outcome { return run.Outcome{Result: &result.Result{Summary: summary}} }

// bench is a server and a person's clone, with a worker in another.
type bench struct {
	*Engine
	server   *Server
	remote   string
	advisers *advisers
}

func newBench(t testing.TB, advise func(context.Context, run.Job) run.Outcome) bench {
	server, err := NewServer(t.TempDir())
	must(t, err)
	t.Cleanup(server.Kill)
	remote := newRemote(t)
	b := bench{newClone(t, remote, server.Address), server, remote, &advisers{advise: advise, tries: map[string]int{}}}
	w := &Worker{
		Release: func(context.Context) error { return nil },
		Engine:  newClone(t, remote, server.Address), Agents: []string{"adviser"}, Parallel: 20, CheckParallel: 1, Log: slog.New(slog.DiscardHandler),
		Executor: func(string, []string) engine.Executor { return b.advisers },
		Announce: func(context.Context, string) error { return nil },
	}
	stopped := make(chan error)
	go func() { stopped <- w.Work(t.Context(), t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })
	return b
}

// create starts a run of so many steps, none of which needs another.
func (b bench) create(t testing.TB, id string, steps int) {
	head, _, err := b.Repo.Head(t.Context())
	must(t, err)
	must(t, b.Repo.SetRef(t.Context(), workspace.RunRefs(id)+"origin", head))
	start := run.Start{ID: id, Request: "Advise", Base: head, Origin: head, Settings: settings.Defaults()}
	start.Settings.Agent, start.Settings.Parallel, start.Settings.Budget.Steps, start.Settings.Engine = "adviser", 20, 2*steps+9, b.Settings
	start.Settings.Agents = map[string]settings.Agent{"adviser": {Command: []string{"true"}}}
	planned := run.Plan{Assessment: triage.Assessment{Autonomy: triage.Guided}}
	for i := range steps {
		planned.Stages = append(planned.Stages, plan.Stage{ID: fmt.Sprint("s", i), Loop: plan.Attempt, Authors: []plan.Seat{{Kind: result.Advise, Role: "analyst"}}})
	}
	must(t, b.Create(t.Context(), run.Stamp([]run.Event{{Started: &start}, {Planned: &planned}}, time.Now(), "ann")))
}

// rest returns the run once it has the status.
func (b bench) rest(t testing.TB, id string, want run.Status) *run.State {
	t.Helper()
	must(t, b.FollowUntilStopped(t.Context(), id))
	s, err := b.Load(t.Context(), id)
	must(t, err)
	if got := s.Status(true); got != want {
		t.Fatalf("the run is %s, not %s", got, want)
	}
	return s
}

// execution returns the id of the run's latest one.
func (b bench) execution(t testing.TB, id string) string {
	described, err := b.client.DescribeWorkflow(t.Context(), b.workflowID(id), "")
	must(t, err)
	return described.RawResponse.GetWorkflowExecutionInfo().GetExecution().GetRunId()
}

func (b bench) offer(ctx context.Context, s *run.State, events []run.Event) error {
	s.Apply(run.Stamp(events, time.Now(), "bob")...)
	return b.Append(ctx, s, events)
}

func TestAThousandStepsCrossAContinueAsNew(t *testing.T) {
	t.Parallel()
	// This is more than Temporal takes in one payload.
	large := strings.Repeat("long ", 600_000)
	b := newBench(t, func(_ context.Context, job run.Job) run.Outcome {
		if job.Stage.ID == "s7" {
			return said(large)
		}
		return said("fine")
	})
	// A short history is overdue while steps are still at work.
	b.renewAt = 200
	b.create(t, "2long", 1000)
	first := b.execution(t, "2long")
	s := b.rest(t, "2long", run.Done)

	if err := b.client.GetWorkflow(t.Context(), b.workflowID("2long"), first).GetWithOptions(t.Context(), nil, client.WorkflowRunGetOptions{DisableFollowingRuns: true}); err == nil || !strings.Contains(err.Error(), "continue as new") {
		t.Errorf("the first execution ended with: %v", err)
	}
	if len(b.advisers.tries) != 1000 || s.Spent.Calls != 1000 {
		t.Errorf("%d steps were carried out, and %d calls counted", len(b.advisers.tries), s.Spent.Calls)
	}
	for step, tries := range b.advisers.tries {
		// An overloaded server may give a try up, and the log then has another.
		if logged := s.Step(step).Begin.Try; tries > logged {
			t.Errorf("%s ran %d times in %d tries", step, tries, logged)
		}
	}
	if s.Stage("s7").Steps[0].Outcome.Result.Summary != large {
		t.Error("the large result came back changed")
	}
}

func TestAppendsCompareAndARunOutlivesItsWorkflow(t *testing.T) {
	t.Parallel()
	ctx, began := t.Context(), make(chan struct{}, 9)
	b := newBench(t, func(ctx context.Context, job run.Job) run.Outcome {
		switch {
		case job.Step.Pass > 1:
			return said("blue it is")
		case job.Try == 1:
			began <- struct{}{}
			<-ctx.Done()
			return run.Outcome{Interrupted: true}
		case job.Try == 2:
			return run.Outcome{Fault: &run.Fault{Class: run.Crash, Message: "once"}}
		}
		return run.Outcome{Result: &result.Result{Summary: "unsure", Questions: []result.Question{{Text: "Which colour?", Blocking: true}}}}
	})
	for _, id := range []string{"2kept", "2lost"} {
		b.create(t, id, 1)
		<-began
		s, err := b.Load(ctx, id)
		must(t, err)
		stale := s.Events
		must(t, b.offer(ctx, s, []run.Event{{Told: &run.Note{Text: "Think of colour"}}}))
		late, err := b.pack(ctx, id, run.Stamp([]run.Event{{Ending: &run.End{Status: run.Cancelled}}}, time.Now(), ""), nil)
		must(t, err)
		if taken, err := b.update(ctx, id, appendUpdate, offer{After: stale, Batch: late}); taken || err != nil {
			t.Fatalf("the workflow took a stale offer: %v, %v", taken, err)
		}

		b.rest(t, id, run.Waiting)
		if b.claimAnnouncement(ctx, id); b.claimAnnouncement(ctx, id) {
			t.Error("a rest was claimed twice")
		}
		if id == "2lost" {
			must(t, b.client.TerminateWorkflow(ctx, b.workflowID(id), "", "an operator's slip"))
		}
		for err = store.ErrMoved; errors.Is(err, store.ErrMoved); {
			s, err = b.Load(ctx, id)
			must(t, err)
			reply, refusal := s.Reply(run.Reply{Action: run.Answer, Text: "blue"})
			must(t, refusal)
			err = b.offer(ctx, s, reply)
		}
		must(t, err)
		b.rest(t, id, run.Done)
	}
	must(t, b.client.GetWorkflow(ctx, b.workflowID("2kept"), "").Get(ctx, nil))

	// Of two who append to a run whose workflow has closed, one is told that the log has moved.
	other := bench{Engine: newClone(t, b.remote, b.server.Address)}
	first, second := b.rest(t, "2kept", run.Done), other.rest(t, "2kept", run.Done)
	must(t, b.offer(ctx, first, []run.Event{{Published: &run.Publish{URL: "first"}}}))
	if err := other.offer(ctx, second, []run.Event{{Published: &run.Publish{URL: "second"}}}); !errors.Is(err, store.ErrMoved) {
		t.Errorf("the second append gave: %v", err)
	}
	if url := other.rest(t, "2kept", run.Done).Published.URL; url != "first" {
		t.Errorf("the other clone reads %q", url)
	}

	if *saveHistory {
		history, err := b.server.Command("workflow", "show", "--workflow-id", b.workflowID("2kept"), "--output", "json").Output()
		must(t, err)
		host, _ := os.Hostname()
		history = regexp.MustCompile(`\n *`).ReplaceAll([]byte(strings.ReplaceAll(string(history), host, "host")), nil)
		must(t, os.WriteFile(savedHistory, append(history, '\n'), 0o644))
	}
}

// BenchmarkEngine is what Temporal, the mirrors and a push cost, with steps that do nothing.
func BenchmarkEngine(b *testing.B) {
	team := newBench(b, func(context.Context, run.Job) run.Outcome { return said("fine") })
	timed := func(id string, steps int) float64 {
		began := time.Now()
		team.create(b, id, steps)
		team.rest(b, id, run.Done)
		return float64(time.Since(began).Milliseconds()) / float64(steps)
	}
	team.renewAt = 50_000
	for i := 0; b.Loop(); i++ {
		short, long := timed(fmt.Sprint("2short", i), 100), timed(fmt.Sprint("2long", i), 1000)
		described, err := team.client.DescribeWorkflow(b.Context(), team.workflowID(fmt.Sprint("2long", i)), "")
		must(b, err)
		b.ReportMetric(long, "ms/step")
		b.ReportMetric(long/short, "x-of-100-steps")
		b.ReportMetric(float64(described.RawResponse.GetWorkflowExecutionInfo().GetHistoryLength())/1000, "events/step")
		b.ReportMetric(float64(described.RawResponse.GetWorkflowExecutionInfo().GetHistorySizeBytes())/1000, "history-B/step")
	}
}

func TestARemoteThatNeverAnswersIsNamed(t *testing.T) {
	t.Parallel()
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer mute.Close()
	isolate()
	if err := newClone(t, "git://"+mute.Addr().String()+"/project", "").CatchUp(t.Context(), 0); !errors.Is(err, errSilent) {
		t.Errorf("the error is: %v", err)
	}
}
