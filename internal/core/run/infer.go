package run

import (
	"muster/internal/core/plan"
	"muster/internal/core/settings"
)

// InferJob returns the job of an agent that proposes a commit's checks and set-up, outside any run.
func InferJob(with settings.Settings, commit string) Job {
	const request = "Find the commands that set this project up and check it, as its CI does on a pull request."
	with.Infer = []string{"checks", "setup"}
	s := Fold([]Event{
		{Started: &Start{ID: "init", Request: request, Settings: with, Base: commit, Origin: commit}},
		{Planned: &Plan{Stages: []plan.Stage{plan.Infer()}}},
	})
	orders, _ := Reconcile(s, Machine{}, s.Updated, nil, nil) // Only the numbering of a decision can fail.
	return s.Job(orders.Start[0].ID)
}
