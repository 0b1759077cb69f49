package team

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"muster/internal/core/run"
)

// decide takes in what is new, and asks run.Reconcile what follows.
func (w *Worker) decide(ctx context.Context, q decideInput) (d decision, err error) {
	kept := w.deciding.take(activity.GetInfo(ctx).WorkflowExecution.RunID)
	defer func() { kept.release(w.logged(q.Run, err)) }()
	if err := w.fold(ctx, kept, q); err != nil {
		return d, err
	}
	s, now := kept.state, time.Now().UTC()
	d = decision{ID: rand.Text(), At: s.Events}

	offered, err := w.unpack(ctx, q.Run, q.Offered)
	if err != nil {
		return d, err
	}
	s.Apply(offered...)
	events, err := w.unpack(ctx, q.Run, q.Outcomes...)
	if err != nil {
		return d, err
	}
	s.Apply(run.Stamp(events, now, "")...)
	orders, err := run.Reconcile(s, run.Machine{}, now, slices.Sorted(maps.Keys(q.AtWork)), func(floor int) (int, error) { return w.nextDecision(ctx, floor) })
	if err != nil {
		return d, err
	}
	events, d.Stop = append(events, orders.Events...), orders.Stop
	if !orders.Wake.IsZero() {
		d.Sleep = orders.Wake.Sub(now)
	}
	for _, step := range orders.Start {
		d.Start = append(d.Start, task{Run: q.Run, Step: step.ID, Try: step.Begin.Try, Queue: stepQueue(q.Queue, step.Begin.Agent), Author: q.Author})
	}
	d.Ended, d.Stopped = s.End != nil, len(events) > 0 && s.Status(true) != run.Running
	if d.Batch, err = w.pack(ctx, q.Run, slices.Concat(offered, events), nil); d.Batch.Count > 0 {
		kept.decision = d.ID
	}
	return d, err
}

// fold brings a kept state up to the workflow's log. It starts afresh if the history never recorded that state's last decision.
func (w *Worker) fold(ctx context.Context, kept *replica, q decideInput) error {
	known := slices.IndexFunc(q.Log, func(d decision) bool { return d.ID == kept.decision })
	if known < 0 {
		saved, _, err := w.fetchExport(ctx, q.Run)
		if err != nil {
			return err
		}
		if len(saved) < q.Saved {
			return errors.New("the run's export is not on this worker's remote; does another repository use the same queue?")
		}
		if len(q.Log) > 0 {
			saved = saved[:q.Log[0].At]
		}
		kept.state, kept.decision = run.Fold(saved), ""
	}
	for _, d := range q.Log[known+1:] {
		events, err := w.unpack(ctx, q.Run, d.Batch)
		if err != nil {
			return err
		}
		kept.state.Apply(events...)
		kept.decision = d.ID
	}
	return nil
}

// stepQueue is polled by the workers that have the agent, or by all for a step that needs none.
func stepQueue(queue, agent string) string {
	if agent == "" {
		return queue + "/steps"
	}
	return queue + "/agents/" + agent
}
