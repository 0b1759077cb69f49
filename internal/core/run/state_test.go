package run

import (
	"testing"

	"muster/internal/core/plan"
)

// A question about a failed run comes after the stages that were cut off, and a later plan may drop those.
func TestALaterStageDoesNotTakeADroppedOnesPlace(t *testing.T) {
	s := Fold(addStage(plan.Stage{ID: "follow-up", Needs: []string{"retro"}}))
	for name, want := range map[string]string{"retro": "retro-2", "follow-up": "follow-up-2", "sync": "sync"} {
		if got := s.freeStageID(name); got != want {
			t.Errorf("a new %s is called %s, want %s", name, got, want)
		}
	}
}
