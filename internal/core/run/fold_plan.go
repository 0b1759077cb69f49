package run

import (
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// This file folds the graph: its stages, their passes, and what their acceptance does to the branch.

// planned keeps the stages that have started, and gives those still at work the new plan's judges.
func (s *State) planned(p Plan) {
	if old, pins := s.Assessment.Pins, p.Assessment.Pins; pins.Entry != old.Entry || pins.Type != old.Type {
		s.course.unpinned = false
	}
	s.course.aside = s.course.aside && !slices.ContainsFunc(p.Stages, plan.Stage.Writes)
	s.Assessment, s.Reasons, s.Target = p.Assessment, p.Reasons, p.Target
	for _, stage := range lists.Filter(s.Stages, func(stage *Stage) bool { return !stage.started() && !s.isRetired(stage) && !s.isChild(stage) }) {
		s.dropStage(stage)
	}
	for _, planned := range p.Stages {
		stage := s.stages[planned.ID]
		if stage == nil {
			s.Stages = slices.Insert(s.Stages, s.placeOf(planned), s.newStage(planned))
			continue
		}
		for _, open := range append([]*Stage{stage}, stage.children...) {
			if open.Status != Done && open.Checked == planned.Checked {
				open.Judges = lists.Union(open.Judges, planned.Judges...)
			}
		}
	}
}

func (s *State) raised(r Raise) {
	stage := s.stages[r.Stage]
	s.Assessment, s.guards = r.Assessment, lists.Union(s.guards, r.Judges...)
	if stage.Checked && !stage.Optional {
		stage.Judges = lists.Union(stage.Judges, r.Judges...)
	}
	if r.Notice != "" {
		s.notices = append(s.notices, note{text: r.Notice})
	}
}

// placeOf keeps the stages in dependency order: a new one goes last, unless one that is there needs it.
func (s *State) placeOf(planned plan.Stage) int {
	at := len(s.Stages)
	for i, other := range slices.Backward(s.Stages) {
		if slices.Contains(planned.Needs, other.ID) || s.isChild(other) {
			break
		}
		if slices.Contains(other.Needs, planned.ID) {
			at = i
		}
	}
	return at
}

// started reports whether the stage is over or has been touched.
func (st *Stage) started() bool { return st.Status.Over() || st.touched() }

// touched reports whether anything has been done in the stage, or asked about it.
func (st *Stage) touched() bool {
	return st.Status == Done || st.Work != "" || len(st.children) > 0 ||
		slices.ContainsFunc(st.Steps, func(step *Step) bool { return step.Begin.Try > 0 || len(step.asks) > 0 })
}

func (s *State) dropStage(stage *Stage) {
	for _, step := range stage.Steps {
		s.endStep(step, Skipped)
		delete(s.steps, step.ID)
	}
	for _, ask := range s.OpenAsks() {
		ask.withdrawn = s.steps[ask.Step] == nil
	}
	delete(s.stages, stage.ID)
	s.Stages = slices.DeleteFunc(s.Stages, func(other *Stage) bool { return other == stage })
}

func (s *State) isChild(stage *Stage) bool {
	return s.hasStage(func(parent *Stage) bool { return slices.Contains(parent.children, stage) })
}

func (s *State) newStage(planned plan.Stage) *Stage {
	stage := &Stage{Stage: planned, Status: Pending}
	if planned.Loop == plan.Attempt {
		stage.entrants = newEntrants(planned.Attempts)
	}
	s.stages[stage.ID] = stage
	return stage
}

func (s *State) added(a Addition) {
	stages := lists.Map(a.Stages, s.newStage)
	at := len(s.Stages)
	if parent := s.stages[a.Parent]; parent != nil {
		parent.children = append(parent.children, stages...)
		at = slices.Index(s.Stages, parent) + 1
	}
	s.Stages = slices.Insert(s.Stages, at, stages...)

	for i, planned := range a.Steps {
		stage := s.stages[planned.Stage]
		step := &Step{Step: planned, Status: Pending, conflict: a.Conflict, message: s.course.message, chosen: stage.chosenNumber()}
		if i == 0 {
			stage.lastAdded = nil
		}
		s.steps[step.ID], s.active = step, append(s.active, step)
		stage.Steps, stage.lastAdded = append(stage.Steps, step), append(stage.lastAdded, step.ID)
		if e := stage.entrantOf(step); e != nil {
			e.added(step)
		}
	}
	for _, criterion := range a.Criteria {
		s.addCriterion(criterion)
	}
}

func (s *State) beginPass(p Pass) {
	stage := s.stages[p.Stage]
	// What a finished stage made is on the branch, unless it was handed on and nobody has taken it yet.
	if stage.Status == Done && stage != s.course.draft {
		stage.Onto, stage.SecondParent, stage.Work, stage.Commit = "", "", "", ""
	}
	if stage.Status != Running {
		stage.firstPass, stage.redos, stage.gaps, stage.gapsOpened = p.Number, nil, nil, 0
	}
	stage.Status, stage.Pass, stage.byHand = Running, p, false
	if p.Redo != nil {
		stage.redos = append(stage.redos, *p.Redo)
		if len(p.Redo.Reasons) > 0 {
			s.setbackAt = s.Events
		}
	}
}

func (s *State) accepted(stage *Stage) {
	stage.Status, stage.passedAt = Done, s.Events
	s.closeBlockingFindings(stage)
	s.keepOverruled(stage)
	if stage.Onto != s.Head {
		return
	}
	if stage.Commit != "" {
		if stage.changed() && (stage.Has(result.Build) || stage.everByHand) {
			s.voidProofs()
		}
		stage.noteLanding()
		s.Head = stage.Commit
	}
	// Work that changes nothing has no commit. If it is waived, the branch must still let go of an earlier attempt.
	hasLastWord := stage.Commit != "" || stage.Writes() && stage.Waived()
	if hasLastWord && s.Head != s.Tip && (s.Tip != "" || s.Head != s.Base) {
		s.moveTip(s.Head)
	}
	// Judges saw the work before a merge, so they say nothing of the merged tree.
	if stage.Whole && len(stage.current(plan.PartMerge)) == 0 {
		s.proofs = append(s.proofs, s.proof(stage))
		for _, step := range stage.current(plan.PartRebuild) {
			for _, command := range lists.Filter(s.Stages, func(other *Stage) bool { return other.Command == step.Objective }) {
				command.freshAt = s.Events
			}
		}
	}
}

func (s *State) moveTip(commit string) {
	s.Tip, s.TipBase, s.tips = commit, s.Base, append(s.tips, commit)
	s.course.standingEnd = nil
}
