package run

import (
	"cmp"
	"slices"

	"muster/internal/core/document"
	"muster/internal/core/fail"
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
	in.Have = lists.Without(lists.Unique(lists.Map(s.Start.Documents, func(have Document) string { return have.Product })), plan.ProductInput)
	for _, written := range s.Documents() {
		if written.Product == plan.ProductBrief && !slices.Contains(in.Have, written.Product) {
			in.Explore = new(document.MostlyUnknown(written.Text))
		}
	}
	in.Consulted = lists.Unique(lists.Map(lists.FlatMap(s.Stages, (*Stage).outputs), func(step *Step) string { return step.Role }))
	if s.course.draft != nil && !assessment.Entry.ChangesCode() {
		return Plan{}, fail.Invalid("run %s has begun a change, so it cannot become %s\nto drop the change: muster cancel %[1]s", s.Start.ID, assessment.Entry)
	}
	made, err := plan.Make(in)
	if err != nil {
		return Plan{}, err
	}
	stages := s.besideRetired(made.Stages, assessment.Evidence.Revision, target)
	return Plan{Assessment: assessment, Stages: s.fitOntoStarted(stages, target), Reasons: made.Reasons, Target: target}, nil
}

// outlived reports whether a plan must leave the stage alone. --step may name retired work, unless that became an answer.
func (s *State) outlived(stage *Stage, target string) bool {
	return stage != nil && s.isRetired(stage) && (target == "" || stage.ID == plan.ChangeStage && !stage.Checked)
}

// besideRetired renames the stages whose ids belong to retired ones, in the same way each time that it is called.
func (s *State) besideRetired(stages []plan.Stage, revision bool, target string) []plan.Stage {
	renamed := map[string]string{}
	for i, planned := range stages {
		name := planned.ID
		if name == plan.ChangeStage && revision && target == "" {
			name = reviseStage
		}
		id := freeName(name, func(id string) bool { return s.outlived(s.stages[id], target) })
		renamed[planned.ID], stages[i].ID = id, id
		stages[i].Needs = lists.Map(planned.Needs, func(need string) string { return cmp.Or(renamed[need], need) })
	}
	return stages
}

// codeInProgress reports whether the code of the present plan has begun.
func (s *State) codeInProgress(target string) bool {
	return s.hasStage(func(stage *Stage) bool {
		return stage.Checked && stage.started() && stage.Task == nil && !s.outlived(stage, target) && (target != "" || !s.ranOnEarlierCode(stage))
	})
}

// ranOnEarlierCode reports whether the stage is one of the user's own, and passed before the person's latest message.
func (s *State) ranOnEarlierCode(stage *Stage) bool {
	return plan.IsOwn(stage.ID, s.Settings) && stage.Status == Done && stage.passedAt < s.course.messageAt
}

// fitOntoStarted fits a new plan onto the stages that have started.
func (s *State) fitOntoStarted(stages []plan.Stage, target string) []plan.Stage {
	if s.codeInProgress(target) {
		stages = s.onlyAddTo(stages, target)
	}
	leftOver := s.leftOverBy(stages)
	for i, planned := range stages {
		// Whoever has judged the run's code judges what comes on top of it.
		if planned.Whole && !s.hasStarted(planned.ID) && !plan.IsOwn(planned.ID, s.Settings) && len(s.course.retired) > 0 {
			stages[i].Judges = lists.Union(s.codeJudges(), planned.Judges...)
		}
		for _, stage := range leftOver {
			if !s.comesAfterAny(stage, stages[i:]) {
				stages[i].Needs = lists.Union(stages[i].Needs, stage.ID)
			}
		}
		// A stage that sums up must do so again when new work comes before it.
		sumsUp := planned.ID == plan.RecordsStage || planned.Has(result.Answer)
		if sumsUp && s.hasStarted(planned.ID) && slices.ContainsFunc(stages[:i], func(before plan.Stage) bool { return !s.hasStarted(before.ID) }) {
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

// leftOverBy returns the stages that a new plan would not have had. They are still worth waiting for, and reading.
func (s *State) leftOverBy(stages []plan.Stage) []*Stage {
	return lists.Filter(s.Stages, func(stage *Stage) bool {
		return (stage.started() && (stage.Status == Running || stage.Status == Done) || s.isRetired(stage)) && !s.isChild(stage) &&
			!slices.ContainsFunc(stages, func(planned plan.Stage) bool { return planned.ID == stage.ID })
	})
}

// comesAfterAny reports whether the stage needs one of the planned ones that has yet to pass, and so must not be waited for by it.
// That happens when one that was cut off or dropped is planned again.
func (s *State) comesAfterAny(stage *Stage, planned []plan.Stage) bool {
	needs := lists.FlatMap(append(s.ancestors(stage), stage), func(before *Stage) []string { return before.Needs })
	return slices.ContainsFunc(planned, func(p plan.Stage) bool {
		return slices.Contains(needs, p.ID) && cmp.Or(s.stages[p.ID], &Stage{}).Status != Done
	})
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
