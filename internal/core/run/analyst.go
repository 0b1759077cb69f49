package run

import (
	"cmp"
	"reflect"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/triage"
)

// This file applies what the analyst finds: another size or risk, a smaller team, or another route.

// applyAnalystsCorrection plans again with the analyst's findings. Those stand even if its reroute is declined.
func (s *State) applyAnalystsCorrection(stage *Stage) []Event {
	step := stage.latest(result.Gather)
	if step == nil || step.rerouted || s.isRetired(stage) {
		return nil
	}
	found := step.result()
	c := triage.Correction{Type: found.Type, Risk: found.Risk, Scores: found.Scores, Files: found.Files, Skip: found.Skip, Split: found.Split}
	var events []Event
	if asked := found.Reroute; asked != nil && s.mayReroute(stage, step) {
		full := c
		full.Entry, full.Type, full.Level = asked.Entry, cmp.Or(asked.Type, c.Type), asked.Level
		a, refusal := s.correctedByAnalyst(full)
		if refusal = cmp.Or(s.rerouteLimit(), refusal, s.unheeded(full, a)); refusal == nil {
			return s.followAnalyst(stage, step, a, true)
		}
		events = declined(step, refusal)
	}
	a, refusal := s.correctedByAnalyst(c)
	if refusal != nil {
		return events
	}
	return append(events, s.followAnalyst(stage, step, a, s.changesKind(a))...)
}

// changesKind reports whether the assessment makes a change of a question, or the other way round.
func (s *State) changesKind(a triage.Assessment) bool {
	return a.Entry.ChangesCode() != s.Assessment.Entry.ChangesCode()
}

func (s *State) correctedByAnalyst(c triage.Correction) (triage.Assessment, error) {
	codeBegun := s.course.draft != nil || s.codeInProgress("")
	a, refusal := s.corrected(c, codeBegun)
	switch {
	case refusal != nil || !s.changesKind(a):
		return a, refusal
	case codeBegun:
		return a, errOnlyAdds
	}
	return a, s.rerouteLimit()
}

// canDoWithout begins a reason that only the person needs: an agent who is called has not been left out.
const canDoWithout = "the analyst finds that the work can do without: "

func concernsAgents(reason string) bool { return !strings.HasPrefix(reason, canDoWithout) }

// followAnalyst plans for the corrected assessment. isReroute is whether that counts as one.
func (s *State) followAnalyst(stage *Stage, step *Step, a triage.Assessment, isReroute bool) []Event {
	var r Reroute
	switch {
	case reflect.DeepEqual(a, s.Assessment):
		return nil
	case isReroute:
		r = rerouteOf(step, a)
	case len(a.Evidence.Skip) > len(s.Assessment.Evidence.Skip):
		if dropped := s.rolesDroppedBy(a); len(dropped) > 0 {
			r.Why = canDoWithout + strings.Join(dropped, ", ")
		}
	}
	if s.changesKind(a) && !a.Entry.ChangesCode() && s.hadWorkBeforeMessage() {
		return s.onlyAQuestion(r, a, s.answerAboutWork(""))
	}
	events, err := s.takeRoute(r, a, s.Target)
	if err != nil {
		return []Event{s.keepPlan(stage, a, err)}
	}
	return events
}

// rolesDroppedBy returns who would really leave the team, which is not everyone whom an analyst may name.
func (s *State) rolesDroppedBy(a triage.Assessment) (dropped []string) {
	planned, err := s.replan(a, s.Target)
	if err != nil {
		return nil
	}
	for _, stage := range s.Stages {
		if !s.hasStarted(stage.ID) {
			dropped = lists.Union(dropped, stage.Roles()...)
		}
	}
	return lists.Without(dropped, lists.FlatMap(planned.Stages, plan.Stage.Roles)...)
}

// keepPlan lets the old plan stand, but never with fewer guards than the analyst's risk calls for.
func (s *State) keepPlan(stage *Stage, corrected triage.Assessment, cause error) Event {
	raise := Raise{Stage: stage.ID, Assessment: s.Assessment, Notice: "the run could not be planned again with what the analyst found, so its first plan stands: " + cause.Error()}
	if !s.Assessment.Risk.AtLeast(corrected.Risk) {
		raise.Assessment.Risk = corrected.Risk
		raise.Judges = plan.Guards(raise.Assessment, true, 0, 0, s.Settings)
	}
	return Event{Raised: &raise}
}
