package run

import (
	"cmp"
	"reflect"
	"slices"

	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/triage"
)

// FirstPlan plans a run that has yet to begin.
func FirstPlan(start Start, assessment triage.Assessment, target string) (Plan, error) {
	return Fold([]Event{{Started: &start}}).replan(assessment, target)
}

// FirstEvents returns a run's first events.
func FirstEvents(start Start, planned Plan) []Event {
	return []Event{{Started: &start}, {Planned: &planned}}
}

// replan plans again what has not started.
func (s *State) replan(assessment triage.Assessment, target string) (Plan, error) {
	in := plan.Input{Assessment: assessment, Settings: s.Settings, Target: target, Guards: s.guards, Review: s.Start.Review}
	in.Have = lists.Map(s.Start.Documents, func(have Document) string { return have.Product })
	for _, written := range s.Documents() {
		if written.Product == plan.ProductBrief && !slices.Contains(in.Have, written.Product) {
			in.Explore = new(document.MostlyUnknown(written.Text))
		}
	}
	made, err := plan.Make(in)
	if err != nil {
		return Plan{}, err
	}
	return Plan{Assessment: assessment, Stages: s.fitOntoStarted(made.Stages, target), Reasons: made.Reasons, Target: target}, nil
}

// fitOntoStarted fits a new plan onto the stages that have started.
func (s *State) fitOntoStarted(stages []plan.Stage, target string) []plan.Stage {
	started := func(id string) bool { return s.stages[id] != nil && s.stages[id].started() }
	if code := s.lastStage(func(stage *Stage) bool { return stage.Checked && started(stage.ID) && stage.Task == nil }); code != nil {
		stages = s.onlyAddTo(stages, target)
	}
	// What the new plan would not have done is still worth waiting for, and reading.
	var leftOver []string
	for _, stage := range s.Stages {
		if started(stage.ID) && (stage.Status == Running || stage.Status == Done) && !s.isChild(stage) && !slices.ContainsFunc(stages, func(planned plan.Stage) bool { return planned.ID == stage.ID }) {
			leftOver = append(leftOver, stage.ID)
		}
	}
	for i, planned := range stages {
		stages[i].Needs = lists.Union(planned.Needs, leftOver...)
		// A stage that sums up must do so again when new work comes before it.
		sumsUp := planned.ID == plan.RecordsStage || planned.Has(result.Answer)
		if sumsUp && started(planned.ID) && slices.ContainsFunc(stages[:i], func(before plan.Stage) bool { return !started(before.ID) }) {
			stages[i].ID = s.freeStageID(planned.ID)
			for j := i + 1; j < len(stages); j++ {
				if slices.Contains(stages[j].Needs, planned.ID) {
					stages[j].Needs = lists.Union(stages[j].Needs, stages[i].ID)
				}
			}
		}
	}
	return stages
}

// onlyAddTo is for a run whose code has begun. It is too late to prepare or to
// split differently, so the new plan only adds judges, the user's own steps, and what is asked for by name.
func (s *State) onlyAddTo(stages []plan.Stage, target string) []plan.Stage {
	var judges []string
	for _, planned := range stages {
		if planned.Checked && !plan.IsOwn(planned.ID, s.Settings) {
			judges = lists.Union(judges, planned.Judges...)
		}
	}
	var kept []plan.Stage
	var code []string
	for _, stage := range s.Stages {
		if s.isChild(stage) {
			continue
		}
		old := stage.Stage
		if i := slices.IndexFunc(stages, func(planned plan.Stage) bool { return planned.ID == old.ID }); i >= 0 {
			old.Judges = lists.Union(old.Judges, stages[i].Judges...)
		} else if old.Whole {
			old.Judges = lists.Union(old.Judges, judges...)
		}
		if old.Checked {
			code = append(code, old.ID)
		}
		kept = append(kept, old)
	}
	wantsCode := slices.ContainsFunc(stages, func(planned plan.Stage) bool { return planned.Checked })
	for _, planned := range stages {
		named := target != "" && !wantsCode
		if (named || plan.IsOwn(planned.ID, s.Settings)) && s.stages[planned.ID] == nil {
			planned.Needs = lists.Union(planned.Needs, code...)
			kept = append(kept, planned)
		}
	}
	return kept
}

func (s *State) preferences() triage.Preferences {
	return triage.Preferences{Autonomy: s.Settings.Autonomy, Style: s.Settings.Style}
}

// routes were checked when the run started. Should a later program refuse them, its own stand in.
func (s *State) routes() *triage.Routes {
	routes, err := triage.ParseRoutes(s.Settings.Routes)
	if err != nil {
		routes, _ = triage.ParseRoutes("")
	}
	return routes
}

// applyAnalystsCorrection lets the analyst, who has read the code, correct the assessment.
func (s *State) applyAnalystsCorrection(stage *Stage) []Event {
	analyst := stage.latest(result.Gather)
	if analyst == nil {
		return nil
	}
	found := analyst.result()
	corrected := s.routes().Correct(s.Assessment, triage.Correction{Type: found.Type, Risk: found.Risk, Scores: found.Scores, Files: found.Files}, s.preferences())
	// A run with no branch has nowhere to put a change.
	if reflect.DeepEqual(corrected, s.Assessment) || s.Start.Branch == "" && corrected.Entry.ChangesCode() {
		return nil
	}
	planned, err := s.replan(corrected, s.Target)
	if err == nil {
		return []Event{{Planned: &planned}}
	}
	// The old plan stands, but never with fewer guards than the analyst's risk calls for.
	raise := Raise{Stage: stage.ID, Assessment: s.Assessment, Notice: "the run could not be planned again with what the analyst found, so its first plan stands: " + err.Error()}
	if !s.Assessment.Risk.AtLeast(corrected.Risk) {
		raise.Assessment.Risk = corrected.Risk
		raise.Judges = plan.Guards(raise.Assessment, true, 0, 0, s.Settings)
	}
	return []Event{{Raised: &raise}}
}

// guardTheDiff reads the real diff, and how the checks went. It only ever raises the risk and adds judges.
func (s *State) guardTheDiff(stage *Stage, step *Step) []Event {
	if step.Part != plan.PartCheck && step.Part != plan.PartFinal || !stage.Checked || stage.onlyRechecks() {
		return nil
	}
	change := cmp.Or(step.Outcome.Change, &Change{})
	seen := s.Assessment
	if len(change.Files) > 0 {
		seen = s.routes().Inspect(s.Assessment, change.Files)
	}
	raised := seen.Risk != s.Assessment.Risk
	judges := plan.Guards(seen, raised, len(change.Files), len(change.Weakened), s.Settings)
	undecided := func(check CheckResult) bool {
		return check.OnlyOldFailures() || check.SetAside() || check.Criterion != "" && check.TimedOut
	}
	if len(stage.Judges)+len(judges) == 0 && slices.ContainsFunc(step.Outcome.Checks, undecided) {
		judges = []string{"reviewer"}
	}
	judges = lists.Filter(judges, func(judge string) bool {
		return !slices.Contains(stage.Judges, judge) && (!stage.Optional || !slices.Contains(s.guards, judge))
	})
	if !raised && len(judges) == 0 {
		return nil
	}
	return []Event{{Raised: &Raise{Stage: stage.ID, Assessment: seen, Judges: judges}}}
}
