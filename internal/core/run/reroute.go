package run

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// This file lets whoever reads the code overrule what the words suggested.

// maxReroutes bounds the reroutes between two messages of the person.
const maxReroutes = 2

// mayReroute reports whether the run listens if the step's agent asks for another route.
func (s *State) mayReroute(stage *Stage, step *Step) bool {
	return step.Part == plan.PartAuthor && !step.rerouted && s.Target == "" && !s.Start.Review && !s.isRetired(stage) && !plan.IsOwn(stage.ID, s.Settings) &&
		(step.Kind == result.Gather || step.Kind == result.Build || step.Kind == result.Answer && stage.Phase != plan.Delivery)
}

// rerouteByAuthor follows the reroute of an author who builds or answers.
func (s *State) rerouteByAuthor(stage *Stage, step *Step) []Event {
	asked := step.result().Reroute
	if asked == nil || step.Kind == result.Gather || !s.mayReroute(stage, step) {
		return nil
	}
	var events []Event
	refusal := s.rerouteLimit()
	switch c := correctionOf(step, asked); {
	case refusal != nil:
	case s.course.aside && step.Kind == result.Answer:
		events, refusal = s.changeAfterAll(stage, step, c)
	default:
		events, refusal = s.correctAuthorsRoute(stage, step, c)
	}
	if refusal != nil {
		return declined(step, refusal)
	}
	return events
}

func (s *State) rerouteLimit() error {
	if s.course.reroutes < maxReroutes {
		return nil
	}
	return fmt.Errorf("the run has been rerouted %d times since the person last spoke", maxReroutes)
}

var (
	errPinned       = errors.New("the person pinned that")
	errOnlyAdds     = errors.New("once code has begun, a reroute only adds to the team")
	errNoRepository = errors.New("the run began outside a repository, so it cannot change code")
)

func declined(step *Step, refusal error) []Event {
	why := fmt.Sprintf("the %s asked for another route (%s), but %v", step.Role, text.Line(step.result().Reroute.Why, whyLength), refusal)
	return []Event{{Rerouted: &Reroute{Step: step.ID, Declined: true, Why: why}}}
}

func correctionOf(step *Step, asked *result.Reroute) triage.Correction {
	return triage.Correction{Why: "the " + step.Role + "'s reading", Entry: asked.Entry, Type: asked.Type, Level: asked.Level}
}

func rerouteOf(step *Step, to triage.Assessment) Reroute {
	asked, kind := cmp.Or(step.result().Reroute, &result.Reroute{Why: step.result().Summary}), string(to.Entry)
	if asked.Type == to.Type {
		kind += " (" + string(to.Type) + ")"
	}
	return Reroute{Step: step.ID, Why: fmt.Sprintf("the %s rerouted the run to %s, %s: %s", step.Role, kind, to.Level, text.Line(asked.Why, whyLength))}
}

// corrected returns the assessment that follows from a correction, or why there is none.
func (s *State) corrected(c triage.Correction, codeBegun bool) (triage.Assessment, error) {
	before := s.Assessment
	if s.course.unpinned {
		before = before.Unpin(s.course.entry)
	}
	a := s.routes().Correct(before, c, s.preferences())
	if codeBegun && a.Entry.ChangesCode() {
		a = s.routes().AtLeast(a, s.Assessment, s.preferences())
	}
	if s.Start.Branch == "" && a.Entry.ChangesCode() {
		return a, errNoRepository
	}
	return a, nil
}

func sameRoute(a, b triage.Assessment) bool {
	return a.Entry == b.Entry && a.TeamType() == b.TeamType() && a.TeamLevel() == b.TeamLevel()
}

// unheeded says why a reroute has left the route as it was, unless that is all that it asked for.
func (s *State) unheeded(c triage.Correction, a triage.Assessment) error {
	switch {
	case !sameRoute(a, s.Assessment):
	case c.Entry != "" && c.Entry != a.Entry, c.Type != "" && c.Type != a.Type && a.Pins.Type != "", c.Level != "" && c.Level != a.Level && a.Pins.Level != "":
		return errPinned
	}
	return nil
}

func (s *State) correctAuthorsRoute(stage *Stage, step *Step, c triage.Correction) ([]Event, error) {
	if stage.Writes() && c.Type == triage.Documentation && s.Assessment.Type != c.Type && !step.Outcome.empty() {
		return nil, errOnlyAdds // The writer would get code that it may not touch.
	}
	a, err := s.corrected(c, stage.Writes())
	if err = cmp.Or(err, s.unheeded(c, a)); err != nil {
		return nil, err
	}
	wholeJob := stage.Whole && !stage.JudgeFirst || !stage.Writes()
	if stage.Writes() && !a.Entry.ChangesCode() {
		if !wholeJob || stage.Pass.Number > 1 || stage.inherited || stage.everByHand || !step.Outcome.empty() {
			return nil, errors.New("a change becomes a question only on a first try with no edits")
		}
		c.Entry = triage.Question
		a, _ = s.corrected(c, false)
		r := rerouteOf(step, a)
		r.Stops, r.Retired = stage.ID, []string{stage.ID}
		return s.onlyAQuestion(r, a), nil
	}
	if sameRoute(a, s.Assessment) {
		return nil, nil
	}
	r := rerouteOf(step, a)
	if stage.Writes() {
		// It is late for documents: the work gets advice or a split.
		a.Evidence.Skip = lists.Union(a.Evidence.Skip, triage.Documents)
	}
	if wholeJob {
		handOver := r
		handOver.Stops, handOver.Retired = stage.ID, []string{stage.ID}
		events, err := s.takeRoute(handOver, a, "")
		if err != nil || s.bringsOthers(stage, events[1].Planned.Stages) {
			return events, err
		}
	}
	return s.takeRoute(r, a, "")
}

// bringsOthers reports whether a plan does more than put another stage of the same author in the given one's place.
// One that has nobody to take over the stage's edits, as when other code of the run has passed already, does not.
func (s *State) bringsOthers(stage *Stage, planned []plan.Stage) bool {
	added := lists.Filter(planned, func(p plan.Stage) bool {
		return !s.hasStarted(p.ID) && !plan.IsOwn(p.ID, s.Settings) && p.ID != plan.RecordsStage
	})
	if stage.Writes() && !slices.ContainsFunc(added, plan.Stage.Writes) {
		return false
	}
	return len(added) != 1 || !slices.Equal(added[0].Authors, stage.Authors)
}

// onlyAQuestion ends the plans for a change that nobody wanted. Work that the run had before stays as it was.
func (s *State) onlyAQuestion(r Reroute, a triage.Assessment, answer ...plan.Stage) []Event {
	r.Question = true
	planned := Plan{Assessment: a, Stages: answer}
	if s.hadWorkBeforeMessage() {
		planned.Assessment, planned.Reasons = s.course.before.assessment, s.course.before.reasons
	}
	return []Event{{Rerouted: &r}, {Planned: &planned}}
}

// hadWorkBeforeMessage reports whether the run had written anything when the person's latest message came.
func (s *State) hadWorkBeforeMessage() bool {
	return s.hasStage(func(stage *Stage) bool {
		return stage.Writes() && stage.passedAt > 0 && stage.passedAt < s.course.messageAt
	})
}

// takeRoute returns the reroute, if it says anything, and the plan that follows it. A first change starts from the person's checkout.
func (s *State) takeRoute(r Reroute, a triage.Assessment, target string) ([]Event, error) {
	after := *s
	after.course.retired = lists.Union(s.course.retired, r.Retired...)
	planned, err := after.replan(a, target)
	if err != nil {
		return nil, err
	}
	if s.Start.Branch != "" && !s.hasWork() && slices.ContainsFunc(planned.Stages, plan.Stage.Writes) {
		r.From = s.course.checkout
		r.Why = joinSentences(r.Why, s.describeStart(r.From))
	}
	if reflect.ValueOf(r).IsZero() {
		return []Event{{Planned: &planned}}, nil
	}
	return []Event{{Rerouted: &r}, {Planned: &planned}}, nil
}

func (s *State) describeStart(from *StartingPoint) string {
	switch {
	case from == nil && s.Start.Snapshot == "":
		return ""
	case from == nil || from.Snapshot != "":
		return "the change starts from your uncommitted edits"
	case s.Start.Snapshot != "":
		return fmt.Sprintf("the change starts from HEAD (%.10s), without the uncommitted edits that the question saw; --dirty starts from those", from.Base)
	}
	return fmt.Sprintf("the change starts from HEAD (%.10s)", from.Base)
}
