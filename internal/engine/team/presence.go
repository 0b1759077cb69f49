package team

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"muster/internal/core/fail"
	"muster/internal/engine"
)

// Temporal lists a dead poller for minutes, and none for a worker whose slots are full. So each
// worker keeps starting short polls of a queue that never has a task, under a name that lists its agents.
const (
	presentEvery = 2 * time.Second
	absentAfter  = 10 * time.Second
	agentsMark   = " agents="
)

// presenceQueue is sticky because Temporal does not split such a queue into partitions, each with pollers of its own.
func (e *Engine) presenceQueue() *taskqueue.TaskQueue {
	return &taskqueue.TaskQueue{Name: e.Settings.Queue + "/present", Kind: enums.TASK_QUEUE_KIND_STICKY, NormalName: e.Settings.Queue}
}

// showPresence polls the presence queue until ctx ends.
func (w *Worker) showPresence(ctx context.Context) {
	host, _ := os.Hostname()
	identity := fmt.Sprintf("%d@%s%s%s", os.Getpid(), host, agentsMark, strings.Join(w.Agents, ","))
	for ctx.Err() == nil {
		poll, stop := context.WithTimeout(ctx, time.Minute)
		go func() {
			_, _ = w.client.WorkflowService().PollWorkflowTaskQueue(poll, &workflowservice.PollWorkflowTaskQueueRequest{
				Namespace: w.Settings.Namespace, TaskQueue: w.presenceQueue(), Identity: identity,
			})
		}()
		_ = engine.Sleep(ctx, presentEvery)
		stop()
	}
}

// Poller is a worker that Temporal has heard from lately.
type Poller struct {
	Agents []string
	seen   time.Time
}

// Workers lists those that are polling now.
func (e *Engine) Workers(ctx context.Context) ([]Poller, error) {
	listed, err := e.pollers(ctx)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	latest := slices.MaxFunc(listed, func(a, b Poller) int { return a.seen.Compare(b.seen) }).seen
	since := latest.Add(-absentAfter)
	if time.Since(latest) > absentAfter {
		// Either all are gone, or this machine's clock is ahead of the server's.
		if err := engine.Sleep(ctx, presentEvery+time.Second); err != nil {
			return nil, err
		}
		since = latest
		listed, err = e.pollers(ctx)
	}
	return slices.DeleteFunc(listed, func(p Poller) bool { return !p.seen.After(since) }), err
}

func (e *Engine) pollers(ctx context.Context) (listed []Poller, err error) {
	err = e.call(ctx, func(ctx context.Context, c client.Client) error {
		queue, err := c.WorkflowService().DescribeTaskQueue(ctx, &workflowservice.DescribeTaskQueueRequest{
			Namespace: e.Settings.Namespace, TaskQueue: e.presenceQueue(), TaskQueueType: enums.TASK_QUEUE_TYPE_WORKFLOW,
		})
		for _, poller := range queue.GetPollers() {
			_, agents, _ := strings.Cut(poller.GetIdentity(), agentsMark)
			listed = append(listed, Poller{Agents: strings.Split(agents, ","), seen: poller.GetLastAccessTime().AsTime()})
		}
		return err
	})
	return listed, err
}

// Reach says why Temporal cannot be reached, if it cannot.
func (e *Engine) Reach(ctx context.Context) error {
	_, err := e.pollers(ctx)
	return err
}

func (e *Engine) needWorkers(ctx context.Context, agents ...string) error {
	workers, err := e.Workers(ctx)
	return cmp.Or(err, e.MissingWorker(workers, agents))
}

// MissingWorker returns an error unless there is a worker, and one for each of the agents.
func (e *Engine) MissingWorker(workers []Poller, agents []string) error {
	if len(workers) == 0 {
		return fail.New(fail.ToolExec, "no worker is polling the queue %s at %s\nstart one in a clone of this repository: muster worker", e.Settings.Queue, e.Settings.Temporal)
	}
	for _, agent := range agents {
		if agent != "" && !slices.ContainsFunc(workers, func(w Poller) bool { return slices.Contains(w.Agents, agent) }) {
			return fail.New(fail.ToolExec, "no worker that has the agent %s is polling the queue %s\nstart one where that agent is installed: muster worker", agent, e.Settings.Queue)
		}
	}
	return nil
}
