package run

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// View is a run as scripts and people see it. Its JSON is part of the public contract.
type View struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Status Status `json:"status"`
	// Queued is set while a running run only waits for its turn.
	Queued bool `json:"queued,omitempty"`
	// QueuedFor says in words what it waits for.
	QueuedFor string `json:"queued_for,omitempty"`
	// After is the run that this one comes after, and HeldBack is set until that lets it begin.
	After    string `json:"after,omitempty"`
	HeldBack bool   `json:"-"`
	Triage
	Steps []StepView `json:"steps"`
	// Attempts are those that competed, if any did.
	Attempts []AttemptView `json:"attempts,omitempty"`

	// Branch is empty until it holds something.
	Branch  string `json:"branch"`
	Base    string `json:"base"`
	BaseRef string `json:"base_ref,omitempty"`
	Commit  string `json:"commit,omitempty"`

	Verified bool `json:"verified"`
	// These four are facts about the repository, which package app fills in. Reverted work was merged, and is no longer.
	// UndoneBy is a revert of the run's own commits, which stands in the way of merging them again.
	Merged        bool   `json:"merged"`
	Reverted      bool   `json:"reverted,omitempty"`
	BranchDeleted bool   `json:"-"`
	UndoneBy      string `json:"-"`
	// Unverified says why a finished change is not verified.
	Unverified string `json:"unverified,omitempty"`
	// VerifyAdvice is the part of Unverified that names a command.
	VerifyAdvice fail.Advice `json:"-"`
	Limits
	Findings []Finding `json:"findings"`
	Answer   string    `json:"answer"`

	CostUSD   *float64 `json:"cost_usd"`
	Notional  bool     `json:"notional,omitempty"`
	Tokens    int64    `json:"tokens"`
	Calls     int      `json:"calls"`
	BudgetUSD float64  `json:"budget_usd"`

	Tasks     int `json:"tasks,omitempty"`
	TasksDone int `json:"tasks_done,omitempty"`
	// TasksWaived are those of TasksDone that the person accepted in spite of their checks or judges.
	TasksWaived int `json:"tasks_waived,omitempty"`

	Asks        []Ask               `json:"asks"`
	Paused      bool                `json:"paused,omitempty"`
	Inferred    map[string][]string `json:"inferred"`
	Next        []string            `json:"next"`
	Error       *fail.Error         `json:"error,omitempty"`
	PullRequest string              `json:"pull_request,omitempty"`

	By      string    `json:"by,omitempty"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

// Triage is the public part of an assessment, with the plan's reasons too.
type Triage struct {
	Type     triage.Type     `json:"type"`
	Entry    triage.Entry    `json:"entry"`
	Breadth  triage.Breadth  `json:"breadth"`
	Score    int             `json:"score"`
	Scores   triage.Scores   `json:"scores"`
	Level    triage.Level    `json:"level"`
	Risk     triage.Risk     `json:"risk"`
	Autonomy triage.Autonomy `json:"autonomy"`
	Mode     triage.Mode     `json:"mode"`
	Style    triage.Style    `json:"style,omitempty"`
	Unsure   bool            `json:"unsure"`
	Reasons  []string        `json:"reasons"`
}

// TriageOf returns the public part of an assessment.
func TriageOf(a triage.Assessment, planReasons []string) Triage {
	return Triage{
		Type: a.Type, Entry: a.Entry, Breadth: a.Breadth, Score: a.Score, Scores: a.Scores, Level: a.Level, Risk: a.Risk,
		Autonomy: a.Autonomy, Mode: a.Mode, Style: a.Style, Unsure: a.Unsure, Reasons: slices.Concat(a.Reasons, planReasons),
	}
}

// Status says where the run stands. owned is whether an engine is driving it.
func (s *State) Status(owned bool) Status {
	if s.End != nil {
		return s.End.Status
	}
	if events, wake := Decide(s, s.Updated); len(events) == 0 && wake.IsZero() && len(s.Running()) == 0 {
		return Waiting
	}
	if owned {
		return Running
	}
	return Interrupted
}

// View returns the run as it stands. owned is whether an engine is driving it.
func (s *State) View(owned bool) View {
	v := View{
		ID: s.Start.ID, Title: s.Title(), Status: s.Status(owned), Triage: TriageOf(s.Assessment, s.Reasons),
		Steps: s.stepViews(owned), Attempts: s.attemptViews(), Base: s.TipBase, BaseRef: s.Start.BaseRef, Answer: s.Answer(), Limits: s.limits(), Findings: s.Findings(),
		CostUSD: s.Spent.USD, Notional: s.Spent.Notional, Tokens: s.Spent.Tokens, Calls: s.Spent.Calls, BudgetUSD: s.Settings.Budget.USD,
		Asks: []Ask{}, Paused: s.Paused != nil, Inferred: map[string][]string{},
		By: s.By, Created: s.Created, Updated: s.Updated,
	}
	v.After, v.HeldBack = s.Start.After, s.HeldBack()
	if why := s.queuedFor(); why != "" && v.Status == Running {
		v.Queued, v.QueuedFor = true, why
	}
	if s.HasBranch() {
		v.Branch, v.Commit = s.Start.Branch, s.Tip
	}
	if s.End != nil {
		v.Verified, v.Error = s.End.Verified, s.End.Error
		if v.Branch != "" || s.lastWhole() != nil {
			v.Unverified, v.VerifyAdvice = s.endedUnverified(), s.verifyAdvice()
		}
	}
	for _, ask := range s.OpenAsks() {
		standing := s.asItStands(*ask)
		v.Asks, v.Error = append(v.Asks, standing), cmp.Or(v.Error, standing.Error)
	}
	for key, checks := range map[string][]settings.Check{"checks": s.Inferred.Checks, "setup": s.Inferred.Setup} {
		for _, check := range checks {
			v.Inferred[key] = append(v.Inferred[key], check.Run)
		}
	}
	tasks := s.taskStages()
	v.Tasks, v.TasksDone = len(tasks), lists.Count(tasks, func(stage *Stage) bool { return stage.Status == Done })
	v.TasksWaived = lists.Count(tasks, (*Stage).Waived)
	if s.Published != nil {
		v.PullRequest, v.Merged = s.Published.URL, s.PullMerged()
	}
	v.Suggest(s.next(v)...)
	return v
}
