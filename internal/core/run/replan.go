package run

import (
	"cmp"
	"slices"
	"strconv"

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
	in.Have = lists.Without(lists.Union(nil, lists.Map(s.Start.Documents, func(have Document) string { return have.Product })...), plan.ProductInput)
	for _, written := range s.Documents() {
		if written.Product == plan.ProductBrief && !slices.Contains(in.Have, written.Product) {
			in.Explore = new(document.MostlyUnknown(written.Text))
		}
	}
	for _, stage := range s.Stages {
		for _, step := range stage.outputs() {
			in.Consulted = lists.Union(in.Consulted, step.Role)
		}
	}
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
		id := name
		for n := 2; s.outlived(s.stages[id], target); n++ {
			id = name + "-" + strconv.Itoa(n)
		}
		renamed[planned.ID], stages[i].ID = id, id
		stages[i].Needs = lists.Map(planned.Needs, func(need string) string { return cmp.Or(renamed[need], need) })
	}
	return stages
}

// codeInProgress reports whether the code of the present plan has begun.
func (s *State) codeInProgress(target string) bool {
	return s.lastStage(func(stage *Stage) bool {
		return stage.Checked && stage.started() && stage.Task == nil && !s.outlived(stage, target) && (target != "" || !s.ranOnEarlierCode(stage))
	}) != nil
}

// ranOnEarlierCode reports whether the stage is one of the user's own, and passed before the person's latest message.
func (s *State) ranOnEarlierCode(stage *Stage) bool {
	return plan.IsOwn(stage.ID, s.Settings) && stage.Status == Done && stage.passedAt < s.course.messageAt
}

// fitOntoStarted fits a new plan onto the stages that have started.
func (s *State) fitOntoStarted(stages []plan.Stage, target string) []plan.Stage {
	started := func(id string) bool { return s.stages[id] != nil && s.stages[id].started() }
	if s.codeInProgress(target) {
		stages = s.onlyAddTo(stages, target)
	}
	for i, planned := range stages {
		// Whoever has judged the run's code judges what comes on top of it.
		if planned.Whole && !started(planned.ID) && !plan.IsOwn(planned.ID, s.Settings) && len(s.course.retired) > 0 {
			stages[i].Judges = lists.Union(s.codeJudges(), planned.Judges...)
		}
	}
	// What the new plan would not have done is still worth waiting for, and reading.
	var leftOver []string
	// None of those may be waited for by a stage that it comes after, as one can that was cut off or dropped, and is planned again.
	comesAfter := map[string]map[string]bool{}
	for _, stage := range s.Stages {
		if (started(stage.ID) && (stage.Status == Running || stage.Status == Done) || s.isRetired(stage)) && !s.isChild(stage) && !slices.ContainsFunc(stages, func(planned plan.Stage) bool { return planned.ID == stage.ID }) {
			leftOver, comesAfter[stage.ID] = append(leftOver, stage.ID), map[string]bool{}
			for _, before := range append(s.ancestors(stage), stage) {
				for _, need := range before.Needs {
					comesAfter[stage.ID][need] = true
				}
			}
		}
	}
	for i, planned := range stages {
		stages[i].Needs = lists.Union(planned.Needs, lists.Filter(leftOver, func(id string) bool {
			return !slices.ContainsFunc(stages[i:], func(later plan.Stage) bool {
				return comesAfter[id][later.ID] && cmp.Or(s.stages[later.ID], &Stage{}).Status != Done
			})
		})...)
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

// guardTheDiff reads the real diff, and how the checks went. It only ever raises the risk and adds judges.
func (s *State) guardTheDiff(stage *Stage, step *Step) []Event {
	if step.Part != plan.PartCheck && step.Part != plan.PartFinal || !stage.Checked || stage.onlyRechecks() && len(s.codeJudges()) > 0 {
		return nil
	}
	change := cmp.Or(step.Outcome.Change, &Change{})
	if stage.onlyRechecks() {
		change = &Change{} // The code is as it was, but an old failure that only shows now still needs a judge.
	}
	seen := s.Assessment
	if len(change.Files) > 0 {
		seen = s.routes().Inspect(s.Assessment, change.Files)
	}
	raised := seen.Risk != s.Assessment.Risk
	judges := plan.Guards(seen, raised, len(change.Files), len(change.Weakened), s.Settings)
	undecided := func(check CheckResult) bool {
		return check.OnlyOldFailures() || check.SetAside() || check.Criterion != "" && (check.TimedOut || check.Status == CheckFailed && s.tolerated(check))
	}
	// An author who asked for another route may have stopped half way, which no check need notice.
	mayHaveStopped := slices.ContainsFunc(stage.current(plan.PartAuthor), func(author *Step) bool { return author.result().Reroute != nil })
	// No check can tell whether the person's words were followed, or a finding fixed.
	needsRuling := stage.Whole && !stage.onlyRechecks() && (slices.ContainsFunc(s.criteriaOf(stage), func(c Criterion) bool { return c.Told }) ||
		slices.ContainsFunc(s.findings, func(f *Finding) bool { return f.Requested && f.IsOpen() }))
	if len(stage.Judges)+len(judges) == 0 && (mayHaveStopped || needsRuling || slices.ContainsFunc(step.Outcome.Checks, undecided)) {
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
