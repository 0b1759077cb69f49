package team

import (
	"encoding/json"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Temporal replays the histories of unfinished runs through this file, so a change
// to it can break them. It holds no rule of muster's, and never looks inside an event.

// The names under which Temporal knows the workflow, its activities and its updates.
const (
	workflowName     = "muster"
	decideActivity   = "decide"
	stepActivity     = "step"
	exportActivity   = "export"
	announceActivity = "rest"
	appendUpdate     = "append"
	claimUpdate      = "claim"
)

const (
	// heartbeatTimeout is how long a worker may be silent before its step is taken over.
	heartbeatTimeout = 10 * time.Second
	// claimGrace is how long a person's own process has to say that a run has stopped, before a worker does.
	claimGrace = 5 * time.Second
	// A history is renewed when no step is at work. At this many times its due length, none starts until then.
	overdue      = 8
	overdueBytes = 20 << 20
)

// input begins one execution of the workflow.
type input struct {
	Run   string `json:"run"`
	Queue string `json:"queue"`
	// Saved counts the events that come before this execution. They are in the run's export on the remote.
	Saved int `json:"saved"`
	// RenewAt is the length of history at which the workflow continues as new.
	RenewAt int    `json:"renew_at"`
	Author  author `json:"author,omitzero"`
}

// author is whom the run's commits name.
type author struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

// batch is some events or, if they are large, the name of the parcel that holds them.
type batch struct {
	Count  int               `json:"count,omitempty"`
	Events []json.RawMessage `json:"events,omitempty"`
	Parcel string            `json:"parcel,omitempty"`
}

// offer is what a person would append, if the log still holds After events.
type offer struct {
	After int   `json:"after"`
	Batch batch `json:"batch"`

	answered, taken bool
}

// decideInput is what decide is given. As the input of a local activity, it stays out of the history.
type decideInput struct {
	input
	Log []decision
	// Offered and Outcomes are new since the last decision, and AtWork names the steps that have an activity.
	Offered  batch
	Outcomes []batch
	AtWork   map[string]bool
}

// decision is all that joins the log after its first At events, and what is to be done about it.
type decision struct {
	ID    string `json:"id"`
	At    int    `json:"at"`
	Batch batch  `json:"batch,omitzero"`

	Start []task        `json:"start,omitempty"`
	Stop  []string      `json:"stop,omitempty"`
	Sleep time.Duration `json:"sleep,omitempty"`
	// Stopped is set when the run has just ended or begun to wait.
	Stopped bool `json:"rested,omitempty"`
	Ended   bool `json:"ended,omitempty"`
}

// task names one try of a step. Its worker works the job out from the log.
type task struct {
	Run    string `json:"run"`
	Step   string `json:"step"`
	Try    int    `json:"try"`
	Queue  string `json:"queue"`
	Author author `json:"author,omitzero"`
}

// execution is one execution of the workflow.
type execution struct {
	input
	log             []decision
	count, exported int
	offers          []*offer
	outcomes        []batch
	stops           map[string]workflow.CancelFunc
	// mustDecide is set by whatever calls for a new decision.
	mustDecide bool
	// unclaimed is set while nobody has announced the run's last stop; announcing counts the waits for that.
	unclaimed  bool
	announcing int
}

func runWorkflow(ctx workflow.Context, in input) error {
	f := &execution{input: in, count: in.Saved, exported: in.Saved, stops: map[string]workflow.CancelFunc{}}
	if err := workflow.SetUpdateHandler(ctx, appendUpdate, f.append); err != nil {
		return err
	}
	if err := workflow.SetUpdateHandler(ctx, claimUpdate, f.claim); err != nil {
		return err
	}
	for {
		d, err := f.decide(ctx)
		if err != nil {
			return err
		}
		info := workflow.GetInfo(ctx)
		holds := info.GetCurrentHistoryLength() >= overdue*f.RenewAt || info.GetCurrentHistorySize() >= overdueBytes
		closes := len(f.stops) == 0 && (d.Ended || holds || info.GetCurrentHistoryLength() >= f.RenewAt)
		if d.Stopped {
			f.unclaimed = true
		}
		if (d.Stopped || closes) && f.exported < f.count {
			if err := f.call(ctx, f.Queue, exportActivity, f.Run).Get(ctx, nil); err != nil {
				return err
			}
			f.exported = f.count
		}
		if d.Stopped {
			f.announce(ctx)
		}
		if !holds && !closes {
			f.start(ctx, d.Start)
		}
		for _, step := range d.Stop {
			if stop := f.stops[step]; stop != nil {
				stop()
			}
		}
		ready := func() bool { return f.mustDecide || closes && f.announcing == 0 && workflow.AllHandlersFinished(ctx) }
		if d.Sleep > 0 {
			_, err = workflow.AwaitWithTimeout(ctx, d.Sleep, ready)
		} else {
			err = workflow.Await(ctx, ready)
		}
		switch {
		case err != nil:
			return err
		case f.mustDecide || !ready():
		case d.Ended:
			return nil
		default:
			f.Saved = f.count
			return workflow.NewContinueAsNewError(ctx, workflowName, f.input)
		}
	}
}

// decide is the only way into the log, so the log is what the history has recorded of its results.
func (f *execution) decide(ctx workflow.Context) (d decision, err error) {
	q, offers := decideInput{input: f.input, Log: f.log, Outcomes: f.outcomes, AtWork: map[string]bool{}}, f.offers
	f.offers, f.outcomes, f.mustDecide = nil, nil, false
	for step := range f.stops {
		q.AtWork[step] = true
	}
	if i := slices.IndexFunc(offers, func(o *offer) bool { return o.After == f.count }); i >= 0 {
		q.Offered, offers[i].taken = offers[i].Batch, true
	}
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: 10 * time.Minute,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: time.Minute},
	})
	if err := workflow.ExecuteLocalActivity(ctx, decideActivity, q).Get(ctx, &d); err != nil {
		return d, err
	}
	if f.count = d.At + d.Batch.Count; d.Batch.Count > 0 {
		f.log = append(f.log, d)
	}
	for _, o := range offers {
		o.answered = true
	}
	return d, nil
}

// call retries without limit, because a frozen worker swallows attempts. Decide counts an agent's faults.
func (f *execution) call(ctx workflow.Context, queue, name string, argument any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: 365 * 24 * time.Hour, HeartbeatTimeout: heartbeatTimeout, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 1},
	}), name, argument)
}

func (f *execution) start(ctx workflow.Context, tasks []task) {
	for _, t := range tasks {
		stepCtx, stop := workflow.WithCancel(ctx)
		f.stops[t.Step] = stop
		future := f.call(stepCtx, t.Queue, stepActivity, t)
		workflow.Go(ctx, func(ctx workflow.Context) {
			var outcome batch
			if future.Get(ctx, &outcome) == nil {
				f.outcomes = append(f.outcomes, outcome)
			}
			delete(f.stops, t.Step)
			f.mustDecide = true
		})
	}
}

// announce has a worker say that the run has stopped, unless someone claims that in time.
func (f *execution) announce(ctx workflow.Context) {
	f.announcing++
	workflow.Go(ctx, func(ctx workflow.Context) {
		if claimed, _ := workflow.AwaitWithTimeout(ctx, claimGrace, func() bool { return !f.unclaimed }); !claimed {
			f.unclaimed = false
			_ = f.call(ctx, f.Queue, announceActivity, f.Run).Get(ctx, nil)
		}
		f.announcing--
	})
}

func (f *execution) append(ctx workflow.Context, o offer) (taken bool, err error) {
	f.offers, f.mustDecide = append(f.offers, &o), true
	err = workflow.Await(ctx, func() bool { return o.answered })
	return o.taken, err
}

// claim is won once for each stop. It returns when the log is exported, so that a next run finds this one's lessons.
func (f *execution) claim(ctx workflow.Context) (won bool, err error) {
	won, f.unclaimed = f.unclaimed, false
	if count := f.count; won {
		err = workflow.Await(ctx, func() bool { return f.exported >= count || f.count > count })
	}
	return won, err
}
