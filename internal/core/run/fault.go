package run

import (
	"cmp"
	"fmt"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// This file says what follows when a step could not be carried out: another try, a wait, or an ask.

const (
	maxTries = 3
	// maxWaits bounds the usage limits and lost connections that one step sits out.
	maxWaits = 100
	// unknownReset is how long to leave an agent that hit a limit and named no time.
	unknownReset = 15 * time.Minute
	minimumWait  = 5 * time.Second
	maximumWait  = 5 * time.Minute
)

// FaultClass decides what follows a fault.
type FaultClass string

// The fault classes.
const (
	// Tried three times.
	Crash    FaultClass = "crash"
	TimedOut FaultClass = "timeout"
	Invalid  FaultClass = "invalid_result"
	Overload FaultClass = "overload"
	Overflow FaultClass = "overflow"
	// Waited out, at no cost in tries.
	UsageLimit FaultClass = "usage_limit"
	Offline    FaultClass = "offline"
	// Goes on at once with a new share of the budget, at no cost in tries.
	ShareSpent FaultClass = "share_spent"
	// Put to the person at once: a failed login, or anything else that trying again cannot mend.
	Login   FaultClass = "login"
	Blocked FaultClass = "blocked"
)

// Fault is a step that could not be carried out, as opposed to work that was rejected.
type Fault struct {
	Class FaultClass `json:"class"`
	// Message names the cause, and ends with the last of the program's output.
	Message string `json:"message"`
	// Advice is the part of Message that names a command.
	Advice fail.Advice `json:"advice,omitempty"`
	// Until is when a usage limit resets, if the agent said so.
	Until time.Time `json:"until,omitzero"`
	// TimedOut is set on a fault of the class Blocked that is a command's timeout.
	TimedOut bool `json:"timed_out,omitempty"`
	// Environment is set when set-up failed before any work was done.
	Environment bool `json:"environment,omitempty"`
}

// Reset is when to try an agent again that met a usage limit at the given time.
func (f Fault) Reset(at time.Time) time.Time {
	return later(cmp.Or(f.Until, at.Add(unknownReset)), at.Add(minimumWait))
}

func (s *State) faulted(step *Step, fault Fault, at time.Time) {
	switch fault.Class {
	case UsageLimit:
		step.waits++
		s.limitResets[step.Begin.Agent] = fault.Reset(at)
	case Offline, ShareSpent:
		step.waits++
	case Login, Blocked:
		step.faults = maxTries
	default:
		step.faults++
	}
}

// retryAt is when the back-off after the step's last fault ends.
func (step *Step) retryAt() time.Time {
	fault := step.Outcome.Fault
	if fault == nil || step.faults+step.waits == 0 {
		return time.Time{}
	}
	var wait time.Duration
	switch fault.Class {
	case UsageLimit, ShareSpent:
	case Offline:
		wait = min(minimumWait*time.Duration(step.waits), maximumWait)
	case Overload:
		wait = minimumWait * time.Duration(step.faults)
	default:
		wait = 500 * time.Millisecond * time.Duration(step.faults)
	}
	return step.Ended.Add(wait)
}

func (step *Step) outOfTries() bool {
	return step.lostWorkers >= maxTries || step.Outcome.Fault != nil && (step.faults >= maxTries || step.waits >= maxWaits)
}

// giveUp is for a step that is out of tries. A research worker becomes a gap, and an attempt leaves the field to its rivals; others ask.
func (s *State) giveUp(step *Step) []Event {
	switch {
	case s.dispensable(step):
		return []Event{{GaveUp: &Ref{step.ID}}}
	case s.awaitsRivals(step):
		return nil
	case step.lostWorkers >= maxTries:
		err := fail.New(fail.ToolExec, "%s lost its worker %d times, and may be what kills them, as by using all their memory\nsee the workers' logs, then try again", step.ID, step.lostWorkers).Advise(": muster resume %s", s.Start.ID)
		return s.asks(Ask{Kind: AskFault, Step: step.ID, Error: err})
	}
	fault := step.Outcome.Fault
	needsPerson := fault.Class == Login || fault.Class == Blocked
	if step.Part == plan.PartWorker && !needsPerson {
		return []Event{{GaveUp: &Ref{step.ID}}}
	}
	err := step.faultError()
	if !needsPerson {
		err.Message = fmt.Sprintf("%s failed %d times. The last time: %s", step.ID, step.faults+step.waits, fault.Message)
	}
	if fault.Environment {
		err.Message, err.Advice = s.withHowToMend(fault.Message)
		err.Message += "\nIf set-up fails then too, the author goes ahead without it."
	}
	return s.asks(Ask{Kind: AskFault, Step: step.ID, Error: err, Environment: fault.Environment})
}

func (step *Step) faultError() *fail.Error {
	code := fail.ToolExec
	switch fault := step.Outcome.Fault; {
	case fault.Class == TimedOut || fault.TimedOut:
		code = fail.Timeout
	case fault.Class == Invalid && step.Kind == result.Infer:
		code = fail.ParamInfer
	}
	err := fail.New(code, "%s failed: %s", step.ID, step.Outcome.Fault.Message)
	err.Advice = step.Outcome.Fault.Advice
	return err
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
