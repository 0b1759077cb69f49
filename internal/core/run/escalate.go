package run

import (
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/result"
)

// rejections returns the passes that followed a rejection of the stage's work, also where the person had to answer it.
func (st *Stage) rejections() []Redo {
	return lists.Filter(st.redos, func(r Redo) bool { return r.Cause == Rejected || r.Cause == Answered && len(r.Reasons) > 0 })
}

// rung returns how far up `escalate` a step is: for an author of code, one rung for each rejection in its stage.
func (s *State) rung(stage *Stage, step *Step) int {
	if step.Kind != result.Build {
		return 0
	}
	return min(len(stage.rejections()), len(s.Settings.Escalate))
}

// earlierReasons returns why the work was sent back before its latest rejection, for an author who may not have been there.
func (st *Stage) earlierReasons(step *Step) (reasons []string) {
	if step.Begin.Rung == 0 {
		return nil
	}
	for _, r := range slices.Backward(st.rejections()) {
		reasons = lists.Union(reasons, r.Reasons...)
	}
	if st.Pass.Redo != nil {
		return lists.Without(reasons, st.Pass.Redo.Reasons...)
	}
	return reasons
}
