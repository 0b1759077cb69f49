package team

import (
	"context"
	"sync/atomic"
	"time"

	"muster/internal/engine"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
)

const heartbeatEvery = time.Second

// sign is what a heartbeat carries: what keeps the attempt from going on, and the end of its transcript.
type sign struct {
	Trouble string `json:"trouble,omitempty"`
	Step    string `json:"step,omitempty"`
	Try     int    `json:"try,omitempty"`
	At      int64  `json:"at,omitempty"`
	Text    []byte `json:"text,omitempty"`
}

// pulse tells Temporal that an attempt is alive. The SDK's own heartbeats do not say whether
// the attempt is still the current one, and end it when a single one is slow.
type pulse struct {
	// wanted ends when the attempt is told to stop, or has been given up for lost.
	wanted context.Context
	// trouble is a string, which those who attend the run are told.
	trouble atomic.Value
	stop    func()
}

// beat returns an error unless Temporal has noted that this attempt has begun. A worker that was frozen holds stale ones.
func (w *Worker) beat(ctx context.Context, latest func() sign) (*pulse, error) {
	p, token := &pulse{}, activity.GetInfo(ctx).TaskToken
	// A step that was told to stop goes on beating while it saves its work.
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	wanted, giveUp := context.WithCancel(beating)
	p.wanted, p.stop = wanted, stop
	heard := time.Now()
	once := func() error {
		bounded, stop := context.WithTimeout(beating, heartbeatTimeout/2)
		defer stop()
		s := latest()
		s.Trouble, _ = p.trouble.Load().(string)
		err := w.client.RecordActivityHeartbeat(bounded, token, s)
		if err == nil {
			heard = time.Now()
		} else if temporal.IsCanceledError(err) || is[*serviceerror.NotFound](err) || time.Since(heard) > heartbeatTimeout {
			giveUp()
		}
		return err
	}
	if err := once(); err != nil {
		stop()
		return nil, err
	}
	go func() {
		for engine.Sleep(beating, heartbeatEvery) == nil {
			_ = once()
		}
	}()
	return p, nil
}

// signs returns the latest of each of the run's activities. One that is to be tried again has its failure as its trouble.
func (e *Engine) signs(ctx context.Context, id string) (signs []sign, err error) {
	err = e.call(ctx, func(ctx context.Context, c client.Client) error {
		described, err := c.DescribeWorkflow(ctx, e.workflowID(id), "")
		if is[*serviceerror.NotFound](err) {
			return nil
		} else if err != nil {
			return err
		}
		for _, pending := range described.RawResponse.GetPendingActivities() {
			var s sign
			_ = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &s)
			cause := pending.GetLastFailure().GetApplicationFailureInfo()
			if cause != nil && cause.GetType() != declinedType && pending.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED {
				s.Trouble = pending.GetLastFailure().GetMessage()
			}
			signs = append(signs, s)
		}
		return nil
	})
	return signs, err
}
