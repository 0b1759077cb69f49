package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/text"
)

// StepView is a step that has been taken, or is expected.
type StepView struct {
	plan.Step
	Status Status `json:"status"`
	Task   string `json:"task,omitempty"`
	Agent  string `json:"agent,omitempty"`
	// ChosenAttempt is the competing attempt whose work the step goes on with, once one is picked.
	ChosenAttempt int `json:"chosen_attempt,omitempty"`
	// Escalated is who the step's author is, once it has moved up a rung.
	Escalated settings.Choice `json:"escalated,omitzero"`
	// Model and Effort are empty where the agent's own settings stand.
	Model  string          `json:"model,omitempty"`
	Effort settings.Effort `json:"effort,omitempty"`
	// Summary is how the step went, in one line.
	Summary string `json:"summary,omitempty"`
	// Rejected steps did their job, and sent the work back.
	Rejected bool `json:"rejected,omitempty"`
	// Refused is set on an ask that the person rejected.
	Refused bool `json:"-"`
	// Retry is 1 or 2 on the author of a bounded retry.
	Retry int         `json:"retry,omitempty"`
	Tries int         `json:"tries,omitempty"`
	Error *fail.Error `json:"error,omitempty"`

	Began time.Time `json:"began,omitzero"`
	Ended time.Time `json:"ended,omitzero"`
	// Seconds leaves out the time that set-up took.
	Seconds float64  `json:"seconds,omitempty"`
	SetUp   SetUp    `json:"set_up,omitzero"`
	CostUSD *float64 `json:"cost_usd,omitempty"`
	Tokens  int64    `json:"tokens,omitempty"`
}

// stepViews lists the steps taken and, for stages that are not over, those still expected.
func (s *State) stepViews(owned bool) []StepView {
	views := []StepView{}
	tails := map[*Stage][]string{}
	for _, stage := range s.Stages {
		tails[stage] = stage.lastAdded
		for _, step := range stage.Steps {
			view := s.StepView(step)
			if view.Status == Running && !owned {
				view.Status = Pending
			}
			views = append(views, view)
		}
		for _, wave := range s.expected(stage) {
			needs := s.stepsBefore(stage, func(other *Stage) []string { return tails[other] })
			var ids []string
			for _, step := range wave {
				if s.steps[step.ID] == nil {
					step.Needs, ids = needs, append(ids, step.ID)
					views = append(views, StepView{Step: step, Status: stage.expectedStatus(), Task: stage.taskID(), ChosenAttempt: stage.chosenNumber()})
				}
			}
			if len(ids) > 0 {
				tails[stage] = ids
			}
		}
	}
	return inDependencyOrder(views)
}

// inDependencyOrder moves a step ahead only where one before it needs it, as after a stage has been taken up again.
func inDependencyOrder(views []StepView) []StepView {
	left := make(map[string]int, len(views))
	for i, view := range views {
		left[view.ID] = i
	}
	ordered := make([]StepView, 0, len(views))
	var place func(id string)
	place = func(id string) {
		if i, ok := left[id]; ok {
			delete(left, id)
			for _, need := range views[i].Needs {
				place(need)
			}
			ordered = append(ordered, views[i])
		}
	}
	for _, view := range views {
		place(view.ID)
	}
	return ordered
}

func (s *State) expected(stage *Stage) [][]plan.Step {
	switch {
	case stage.Pass.Number == 0:
		return plan.Preview(stage.Stage, s.hasFinalChecks())
	case stage.Status == Running && stage.Loop == plan.Attempt:
		return s.waves(stage)
	}
	return nil
}

func (st *Stage) expectedStatus() Status {
	if st.Status.Over() {
		return Skipped
	}
	return Pending
}

func (st *Stage) taskID() string { return cmp.Or(st.Task, &result.Task{}).ID }

// StepView returns one step as it stands.
func (s *State) StepView(step *Step) StepView {
	stage := s.stages[step.Stage]
	v := StepView{
		Step: step.Step, Status: step.Status, Task: stage.taskID(), Tries: step.Begin.Try, ChosenAttempt: step.chosen,
		Agent: step.Begin.Agent, Model: step.Begin.Model, Effort: step.Begin.Effort,
		Began: step.Began, Seconds: max(step.Elapsed.Seconds()-step.setUpSeconds, 0),
		SetUp: SetUp{step.setUpSeconds, step.Outcome.SetUp.Reused}, CostUSD: step.Usage.USD, Tokens: step.Usage.Tokens,
	}
	if i := step.Pass - stage.firstPass - 1; step.Part == plan.PartAuthor && i >= 0 && i < len(stage.redos) {
		v.Retry = stage.redos[i].Retry
	}
	if step.Begin.Rung > 0 {
		v.Escalated = step.Begin.Choice
	}
	if step.Outcome.Fault != nil && step.Status != Running {
		v.Error = step.faultError()
		v.Summary = text.Line(step.Outcome.Fault.Message, summaryLength)
	}
	if step.Status.Over() {
		v.Ended = step.Ended
	}
	if step.Status == Skipped && step.Outcome.Interrupted {
		v.Summary = "stopped before it finished"
	}
	if step.Status != Done {
		return v
	}
	v.Summary, v.Refused = describe(step), step.Kind == result.Ask && step.asks[0].reply.Action == Reject
	objections := step.objections
	if !step.digested {
		objections = s.objections(stage, step)
	}
	if len(objections) > 0 {
		v.Rejected, v.Summary = true, summarise(objections)
		if step.Role == "" {
			v.Status, v.Error = Failed, fail.New(fail.ToolExec, "%s", strings.Join(objections, "\n"))
		}
	}
	return v
}

func describe(step *Step) string {
	o := step.Outcome
	switch {
	case step.Kind == result.Ask:
		return string(step.asks[0].reply.Action)
	case step.Kind == result.Review && step.Part == plan.PartJudge:
		return "approved: " + text.Line(step.result().Summary, summaryLength)
	case step.Kind == result.Select:
		return "attempt " + step.result().Winner + ": " + text.Line(step.result().Summary, summaryLength)
	case step.Part == plan.PartCompare:
		return text.Line(strings.Join(lists.Map(o.RivalTests, RivalTests.String), "; "), summaryLength)
	case step.Role != "":
		return text.Line(step.result().Summary, summaryLength)
	}
	var parts []string
	if r := o.Reach; r != nil {
		parts = append(parts, fmt.Sprintf("the checks read %d of %s", len(r.Read), text.Count(len(r.Read)+len(r.Unchecked)+len(r.Undecided), "changed file")))
	}
	if o.Change != nil {
		parts = append(parts, fmt.Sprintf("+%d −%d in %s", o.Change.Added, o.Change.Removed, text.Count(len(o.Change.Files), "file")))
	}
	for _, status := range []CheckStatus{CheckPassed, CheckFlaky, CheckFailed} {
		if n := lists.Count(o.Checks, func(check CheckResult) bool { return check.Status == status }); n > 0 {
			parts = append(parts, text.Count(n, "check")+" "+string(status))
		}
	}
	if slices.ContainsFunc(o.Checks, CheckResult.OnlyOldFailures) {
		parts = append(parts, "its failing tests fail on the base too")
	}
	return strings.Join(lists.Filter(append(parts, o.WithoutFix), func(part string) bool { return part != "" }), "; ")
}

// Numbered adds to a name for the step the number of its attempt, if it has one.
func (v StepView) Numbered(name string) string {
	if v.Attempt == 0 {
		return name
	}
	return fmt.Sprint(name, " #", v.Attempt)
}
