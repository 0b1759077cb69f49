package fail

import (
	"errors"
	"fmt"
	"strings"
)

// Advice is the clause of a message that only says which command to run, with the punctuation that joins it on.
// It travels beside the message, so that a view with a button for that command can leave it out.
type Advice string

// Omit returns the message without the advice.
func (a Advice) Omit(message string) string {
	at := strings.LastIndex(message, string(a))
	if at < 0 {
		return message
	}
	return message[:at] + message[at+len(a):]
}

// Advise ends the error's message with advice.
func (e *Error) Advise(format string, args ...any) *Error {
	e.Advice = Advice(fmt.Sprintf(format, args...))
	e.Message += string(e.Advice)
	return e
}

// Reason returns err's whole message but for its advice.
func Reason(err error) string {
	if advised, ok := errors.AsType[*Error](err); ok {
		return advised.Advice.Omit(err.Error())
	}
	return err.Error()
}
