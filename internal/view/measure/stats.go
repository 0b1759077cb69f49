package measure

import (
	"maps"
	"slices"
	"time"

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

// Key names the group that a step belongs to.
type Key func(run.View, run.StepView) string

// ByRole is a Key.
func ByRole(_ run.View, step run.StepView) string { return step.Role }

// ByAgent is a Key.
func ByAgent(_ run.View, step run.StepView) string { return step.Agent }

// ByLevel is a Key.
func ByLevel(view run.View, _ run.StepView) string { return string(view.Level) }

// Tallies sums the runs up by key, in the order of the names.
func Tallies(views []run.View, key Key) []Tally {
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
	var tallies []Tally
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		tallies = append(tallies, groups[name])
	}
	return tallies
}

type verdict struct {
	pass           int
	rejected, open bool
}

// firstVerdicts returns, for each stage, how the first pass that reached a check or a judge went.
func firstVerdicts(steps []run.StepView) map[string]verdict {
	verdicts := map[string]verdict{}
	for _, step := range steps {
		v, seen := verdicts[step.Stage]
		if !slices.Contains([]plan.Part{plan.PartCheck, plan.PartJudge, plan.PartFinal}, step.Part) || seen && step.Pass != v.pass {
			continue
		}
		verdicts[step.Stage] = verdict{step.Pass, v.rejected || step.Rejected, v.open || step.Status != run.Done}
	}
	return verdicts
}
