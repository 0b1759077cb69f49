package cli

import (
	"testing"

	"muster/internal/core/run"
)

func TestAttemptsAreComparedOnceOneHasAChange(t *testing.T) {
	v := run.View{ID: "7k2", Status: run.Running, Attempts: []run.AttemptView{{Attempt: 1}, {Attempt: 2}}}
	if lines := attemptLines(v); lines != nil {
		t.Errorf("with nothing to compare: %q", lines)
	}
	if v.Attempts[1].Files = 1; attemptLines(v) == nil {
		t.Error("an attempt with a change is not shown")
	}
}
