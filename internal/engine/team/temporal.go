package team

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"

	"muster/internal/core/fail"
)

const (
	callTimeout = 8 * time.Second
	// downFor is how long a failure to reach Temporal stands, so that one command waits for it only once.
	downFor = 2 * time.Second
	// renewAt is far below Temporal's limit of 51,200 events, and keeps replays short.
	renewAt = 2500
)

// connect dials on first use. TLS and an API key come from Temporal's own variables.
func (e *Engine) connect(ctx context.Context) (client.Client, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.down != nil && time.Since(e.downAt) < downFor {
		return nil, e.down
	}
	if e.client != nil {
		return e.client, nil
	}
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{DisableFile: true})
	if err != nil {
		return nil, fail.Invalid("the TEMPORAL_* variables cannot be used: %v", err)
	}
	options.HostPort, options.Namespace, options.Logger = e.Settings.Temporal, e.Settings.Namespace, silent()
	if e.client, err = client.DialContext(ctx, options); err != nil {
		e.client = nil
	}
	return e.client, err
}

// call gives one request to Temporal a short time, and words its failure.
func (e *Engine) call(ctx context.Context, request func(context.Context, client.Client) error) error {
	bounded, stop := context.WithTimeout(ctx, callTimeout)
	defer stop()
	c, err := e.connect(bounded)
	if err == nil {
		err = request(bounded, c)
	}
	switch {
	case err == nil || is[*fail.Error](err):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case is[*serviceerror.NamespaceNotFound](err):
		return fail.Invalid("Temporal at %s has no namespace %q\nmake it there, or set engine.namespace in muster.yaml", e.Settings.Temporal, e.Settings.Namespace)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.downAt = time.Now()
	e.down = fail.New(fail.ToolExec, "Temporal cannot be reached at %s (%v)\ncheck the server, engine.temporal in muster.yaml and the TEMPORAL_* variables; nothing is lost meanwhile", e.Settings.Temporal, err)
	return e.down
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func (e *Engine) workflowID(id string) string { return e.Settings.Queue + "/" + id }

// launch exports the run as this clone's store has it, and starts its workflow from there unless it has one.
func (e *Engine) launch(ctx context.Context, id string) error {
	saved, err := e.export(ctx, id)
	if err != nil {
		return err
	}
	return e.begin(ctx, id, saved)
}

func (e *Engine) begin(ctx context.Context, id string, saved int) error {
	in := input{Run: id, Queue: e.Settings.Queue, Saved: saved, RenewAt: e.renewAt}
	in.Author.Name, in.Author.Email = e.Repo.Author(ctx)
	return e.call(ctx, func(ctx context.Context, c client.Client) error {
		_, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: e.workflowID(id), TaskQueue: in.Queue, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		}, workflowName, in)
		return err
	})
}

// updateTimeout outlasts a frozen worker's hold on the workflow.
const updateTimeout = 30 * time.Second

// update returns the workflow's yes or no. One that has closed meanwhile says no.
func (e *Engine) update(ctx context.Context, id, name string, arguments ...any) (yes bool, err error) {
	c, err := e.connect(ctx)
	if err != nil {
		return false, err
	}
	bounded, stop := context.WithTimeout(ctx, updateTimeout)
	defer stop()
	handle, err := c.UpdateWorkflow(bounded, client.UpdateWorkflowOptions{
		WorkflowID: e.workflowID(id), UpdateName: name, Args: arguments, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = handle.Get(bounded, &yes)
	}
	if err == nil || ctx.Err() != nil || is[*serviceerror.NotFound](err) {
		return yes, ctx.Err()
	}
	return false, fail.New(fail.ToolExec, "no worker answered for run %s (%v)\nsee why with: muster doctor, and whether it took effect with: muster status %[1]s", id, err)
}

// historyEnd is the end of a workflow's history.
type historyEnd struct {
	// decisions are oldest first.
	decisions []decision
	// saved counts the events that only the export holds, if the history was read back to its start.
	saved int
	open  bool
	// undecided is the failure of the newest attempt to decide.
	undecided string
	// whole is set once the history has been read back far enough.
	whole bool
}

// history reads the run's history backwards, as far as the first `have` events of its log. That needs no worker.
func (e *Engine) history(ctx context.Context, id string, have int) (historyEnd, error) {
	request := &workflowservice.GetWorkflowExecutionHistoryReverseRequest{
		Namespace: e.Settings.Namespace, Execution: &common.WorkflowExecution{WorkflowId: e.workflowID(id)}, MaximumPageSize: 8,
	}
	n := historyEnd{open: true}
	for !n.whole {
		err := e.call(ctx, func(ctx context.Context, c client.Client) error {
			page, err := c.WorkflowService().GetWorkflowExecutionHistoryReverse(ctx, request)
			if is[*serviceerror.NotFound](err) {
				n = historyEnd{whole: true}
				return nil
			}
			if err != nil {
				return err
			}
			request.NextPageToken, request.MaximumPageSize = page.GetNextPageToken(), 200
			err = n.read(page.GetHistory().GetEvents(), have)
			n.whole = n.whole || len(request.NextPageToken) == 0
			return err
		})
		if err != nil {
			return historyEnd{}, err
		}
	}
	slices.Reverse(n.decisions)
	return n, nil
}

// read takes in history events, newest first.
func (n *historyEnd) read(events []*history.HistoryEvent, have int) (err error) {
	payloads := converter.GetDefaultDataConverter()
	for _, event := range events {
		switch event.GetEventType() {
		case enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED:
			// It exported its log first.
			n.open, n.whole = false, true
		case enums.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED, enums.EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED,
			enums.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED, enums.EVENT_TYPE_WORKFLOW_EXECUTION_TIMED_OUT:
			n.open = false
		case enums.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED:
			var in input
			err = payloads.FromPayloads(event.GetWorkflowExecutionStartedEventAttributes().GetInput(), &in)
			n.saved = in.Saved
		case enums.EVENT_TYPE_MARKER_RECORDED:
			// decide is the only local activity.
			marker := event.GetMarkerRecordedEventAttributes()
			if len(n.decisions) == 0 && n.undecided == "" {
				n.undecided = marker.GetFailure().GetMessage()
			}
			if result := marker.GetDetails()["result"]; result != nil {
				var d decision
				err = payloads.FromPayloads(result, &d)
				n.decisions, n.whole = append(n.decisions, d), d.At <= have
			}
		}
		if err != nil {
			return fail.New(fail.Session, "the run's history cannot be read (%v)\nupgrade muster to the version that the workers run", err)
		}
		if n.whole {
			break
		}
	}
	return nil
}

// silent keeps the SDK's own log off a person's terminal. What matters comes back as errors.
func silent() log.Logger { return log.NewStructuredLogger(slog.New(slog.DiscardHandler)) }
