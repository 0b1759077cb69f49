package report

import (
	"maps"
	"slices"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/run"
)

// Tally sums up the agent steps that have something in common, and have ended a try.
type Tally struct {
	Name  string
	Steps int
	Time  time.Duration
	// USD is what the Priced steps cost; the others' agents reported nothing.
	USD    float64
	Priced int
	// Judged counts authors' work that met its first checks and judges, and Passed that which got through them.
	Judged, Passed int
}

// Tallies sums the steps of the runs up by the name that key gives each, in the order of the names.
func Tallies(views []run.View, key func(run.View, run.StepView) string) []Tally {
	groups := map[string]Tally{}
	for _, view := range views {
		verdicts := firstVerdicts(view.Steps)
		for _, step := range view.Steps {
			// A step that was interrupted, or waits after a fault, has been paid for too.
			if step.Role == "" || step.Began.IsZero() || step.Status == run.Running && step.Tries <= 1 {
				continue
			}
			t := groups[key(view, step)]
			t.Name, t.Steps, t.Time = key(view, step), t.Steps+1, t.Time+Took(step, view.Updated)
			if step.CostUSD != nil {
				t.USD, t.Priced = t.USD+*step.CostUSD, t.Priced+1
			}
			if v := verdicts[step.Stage]; step.Part == plan.PartAuthor && step.Pass == v.pass && (v.rejected || !v.open) {
				t.Judged++
				if !v.rejected {
					t.Passed++
				}
			}
			groups[t.Name] = t
		}
	}
	return lists.Map(slices.Sorted(maps.Keys(groups)), func(name string) Tally { return groups[name] })
}

// passVerdict is how a pass fared with its checks and judges. It is open while any of them is not done.
type passVerdict struct {
	pass           int
	rejected, open bool
}

// firstVerdicts returns, for each stage, how the first pass that reached a check or a judge went.
func firstVerdicts(steps []run.StepView) map[string]passVerdict {
	verdicts := map[string]passVerdict{}
	for _, step := range steps {
		v, seen := verdicts[step.Stage]
		if !slices.Contains([]plan.Part{plan.PartCheck, plan.PartJudge, plan.PartFinal}, step.Part) || seen && step.Pass != v.pass {
			continue
		}
		verdicts[step.Stage] = passVerdict{step.Pass, v.rejected || step.Rejected, v.open || step.Status != run.Done}
	}
	return verdicts
}
