package shadow

import (
	"cmp"
	"strings"
	"time"

	"muster/internal/app"
	"muster/internal/core/brief"
	"muster/internal/core/result"
	"muster/internal/core/run"
)

// rehearsed is one call of an agent that was never made.
type rehearsed struct{ step, agent, brief string }

// rehearse plays a run in memory, with every step going well and the person agreeing, and returns its calls.
func rehearse(made app.Plan) (calls []rehearsed, err error) {
	start := made.Start
	start.ID, start.Branch, start.Base, start.Origin = "shadow", "shadow", "BASE", "BASE"
	now := time.Unix(0, 0)
	state := run.Fold(run.Stamp(run.FirstEvents(start, made.Planned), now, ""))
	for range 4 * len(made.Steps) {
		if _, err := run.Reconcile(state, run.Machine{}, now, nil, func(floor int) (int, error) { return floor + len(state.Decisions) + 1, nil }); err != nil {
			return nil, err
		}
		var events []run.Event
		for _, step := range state.Running() {
			job := state.Job(step.ID)
			if step.Role != "" {
				agent := strings.TrimSpace(cmp.Or(job.Agent, "the default") + " " + job.Model)
				if job.Effort != "" {
					agent += " at " + string(job.Effort) + " effort"
				}
				calls = append(calls, rehearsed{step.ID, agent, brief.Write(job, brief.Memory{})})
			}
			events = append(events, run.Event{Finished: new(goesWell(job))})
		}
		if asks := state.OpenAsks(); len(events) == 0 && len(asks) > 0 {
			events, _ = state.Reply(run.Reply{Ask: asks[0].ID, Action: run.Approve}) // One that cannot be approved ends the rehearsal.
		}
		if len(events) == 0 {
			break
		}
		state.Apply(run.Stamp(events, now, "")...)
	}
	return calls, nil
}

// goesWell makes up an outcome that nothing objects to, and that is the same on both sides.
func goesWell(job run.Job) run.Outcome {
	outcome := run.Outcome{Step: job.Step.ID, Try: job.Try}
	if job.Step.Role == "" {
		outcome.Commit, outcome.Change = "COMMIT", &run.Change{Files: []string{"FILE"}}
		return outcome
	}
	said := result.Result{Summary: "(the result of " + job.Step.ID + ")"}
	criteria := []result.Criterion{{Text: "(a criterion)"}}
	switch job.Step.Kind {
	case result.Gather:
		said.Criteria = criteria
	case result.Build, result.Document:
		outcome.Work, outcome.Text = "WORK", "(the document)"
	case result.Split:
		said.Tasks = []result.Task{{ID: "t1", Title: "(a task)", Criteria: criteria}, {ID: "t2", Title: "(another task)", Criteria: criteria, Needs: []string{"t1"}}}
	case result.Review:
		said.Verdict = result.Approve
		for _, criterion := range job.Context.Criteria {
			said.Criteria = append(said.Criteria, result.Criterion{ID: criterion.ID, OK: true, Evidence: "(evidence)"})
		}
	case result.Select:
		said.Winner = "1"
	case result.ResearchPlan:
		said.DelegationPlans = []result.Delegation{{WorkerType: "researcher-codebase", Objective: "(an objective)"}}
	case result.Research:
		said.Confidence = new(1.0)
	}
	outcome.Result = &said
	return outcome
}
