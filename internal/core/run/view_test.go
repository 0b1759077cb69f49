package run

import (
	"slices"
	"testing"

	"muster/internal/core/plan"
)

// A stage that is taken up again may need one that is listed after it.
func TestAStepMovesAheadOnlyOfWhatNeedsIt(t *testing.T) {
	step := func(id string, needs ...string) StepView { return StepView{Step: plan.Step{ID: id, Needs: needs}} }
	var got []string
	for _, view := range inDependencyOrder([]StepView{step("a"), step("b", "d"), step("c", "a"), step("d", "a"), step("e")}) {
		got = append(got, view.ID)
	}
	if want := []string{"a", "d", "b", "c", "e"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
