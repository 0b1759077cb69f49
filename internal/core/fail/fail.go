// Package fail holds the error codes that scripts rely on.
package fail

import (
	"errors"
	"fmt"
)

// Code names a kind of failure. The values are part of the public contract.
type Code string

// The codes of planning, briefing and execution.
const (
	PlanCycle   Code = "E_PLAN_CYCLE"
	MissingTool Code = "E_MISSING_TOOL"
	InvalidDeps Code = "E_INVALID_DEPS"

	ParamInfer      Code = "E_PARAM_INFER"
	ParamValidation Code = "E_PARAM_VALIDATION"
	Session         Code = "E_SESSION_ERROR"

	ToolExec    Code = "E_TOOL_EXEC"
	PolicyClamp Code = "E_POLICY_CLAMP"
	Timeout     Code = "E_TIMEOUT"
	CostLimit   Code = "E_COST_LIMIT"
)

// Error is a failure whose message names the thing, the cause and the way out.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Advice  Advice `json:"-"`

	cause error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Because has errors.Is find the cause, and leaves the message as it is.
func (e *Error) Because(cause error) *Error {
	e.cause = cause
	return e
}

// New returns an error with the given code.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid reports bad usage, input or configuration.
func Invalid(format string, args ...any) *Error {
	return New(ParamValidation, format, args...)
}

// From keeps err's whole message, and its code and advice if it has them.
func From(err error, otherwise Code) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return &Error{Code: coded.Code, Message: err.Error(), Advice: coded.Advice}
	}
	return &Error{Code: otherwise, Message: err.Error()}
}
