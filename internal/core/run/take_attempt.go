package run

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/result"
)

// This file lets the person look at any attempt of a competition, and overrule the pick.

// WhichAttempt names one. Task is needed only where tasks have competed.
type WhichAttempt struct {
	Number int
	Task   string
}

// findAttempt returns an attempt that has left some work: the task's, or else that of the latest competition for a whole change.
func (s *State) findAttempt(which WhichAttempt) (*Stage, *entrant, error) {
	id := s.Start.ID
	held := lists.Filter(s.Stages, func(stage *Stage) bool { return len(stage.entrants) > 0 && len(stage.Steps) > 0 })
	tasks := lists.Without(lists.Map(held, (*Stage).taskID), "")
	stage := lists.Last(held, func(stage *Stage) bool { return strings.EqualFold(which.Task, stage.taskID()) })
	if stage == nil && which.Task == "" && len(held) == 1 {
		stage = held[0]
	}
	switch {
	case len(held) == 0:
		return nil, nil, fail.Invalid("run %s has no competing attempts\nask for some with: muster run --attempts N REQUEST", id)
	case stage == nil && len(tasks) == 0:
		return nil, nil, fail.Invalid("run %s has no tasks with attempts\nleave out --task", id)
	case stage == nil:
		return nil, nil, fail.Invalid("each task of run %s has attempts of its own\nname one with --task: %s", id, strings.Join(tasks, ", "))
	case which.Number < 1 || which.Number > len(stage.entrants):
		return nil, nil, fail.Invalid("run %s has attempts 1 to %d, and no attempt %d", id, len(stage.entrants), which.Number).Advise("\ncompare them: muster status %s", id)
	case stage.entrants[which.Number-1].Work == "":
		return nil, nil, fail.Invalid("attempt %d of run %s has left no work", which.Number, id).Advise("\nsee where it stands: muster status %s", id)
	}
	return stage, stage.entrants[which.Number-1], nil
}

// AttemptRange returns the commits between which an attempt lies, as it competed.
func (s *State) AttemptRange(which WhichAttempt) (Span, error) {
	_, e, err := s.findAttempt(which)
	if err != nil {
		return Span{}, err
	}
	return e.span(), nil
}

func (e *entrant) span() Span { return Span{e.Onto, cmp.Or(e.Commit, e.Work)} }

// Replay makes the changes, in order, on top of a commit. It returns a checkpoint of that, or the files where one does not fit.
type Replay func(onto string, changes []Span) (work string, conflicts []string, err error)

// TakeAttempt puts another attempt in the place of the one that was picked, and has it checked and judged.
// merged is whether the person has merged the branch.
func (s *State) TakeAttempt(which WhichAttempt, b Branch, merged bool, replay Replay) ([]Event, error) {
	stage, e, err := s.findAttempt(which)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.mayTake(stage, e, b), s.notCheckedOut(b), s.noOpenEdits(b)); err != nil {
		return nil, err
	}
	p := Pick{Stage: stage.ID, Attempt: e.number, Why: "you chose it", ByPerson: true, Drop: s.criteriaToReplace(stage, e)}
	switch nothingSince := slices.Equal(stage.landed, []Span{{e.Onto, s.Head}}) && !s.cutOff(func(other *Stage) bool { return other.Onto != "" }); {
	case len(stage.landed) == 0:
	case nothingSince && !merged && s.Published == nil && stage.Task == nil:
		p.Rewind = true
	default:
		// History that others may have stays, and so does what came after the stage.
		changes := lists.Map(stage.landed, func(landed Span) Span { return Span{landed.To, landed.From} })
		slices.Reverse(changes)
		var conflicts []string
		if p.Work, conflicts, err = replay(s.Head, append(changes, e.span())); err != nil {
			return nil, err
		}
		p.Onto = s.Head
		if len(conflicts) > 0 {
			return nil, fail.Invalid("attempt %d does not fit what the branch of run %s has gained since, in: %s\nhave an author fit it: muster diff %[2]s --attempt %[1]d > other.patch; muster revise %[2]s --attach other.patch \"Do it as in the patch\"",
				e.number, s.Start.ID, strings.Join(conflicts, ", "))
		}
	}
	return slices.Concat(s.reopenIfEnded(Reopen{}), stage.dropUnfinished(), nextPass(stage, false), []Event{{Picked: &p}}), nil
}

func (s *State) mayTake(stage *Stage, e *entrant, b Branch) error {
	id := s.Start.ID
	switch {
	case s.End == nil && (stage.Status != Running || len(s.Running()) > 0 || s.Paused != nil || s.Ending()):
		return s.MayRevise()
	case s.MovedByPerson(b):
		return fail.Invalid("%s has commits that run %s has not seen", s.Start.Branch, id).Advise("\ntake them in first: muster resume %s", id)
	case s.cutOff(func(other *Stage) bool {
		return other != stage && other.Onto != "" && other.Task == nil && (other.Checked || other.Command != "")
	}):
		return fail.Invalid("run %s stopped in the middle of later work, which builds on the attempt that it has\nhave that finished first", id).Advise(": muster revise %s FEEDBACK", id)
	case !stage.Checked || s.isRetired(stage) && stage.passedAt == 0:
		return fail.Invalid("run %s took another route after these attempts\nask for what you want in words", id).Advise(": muster revise %s FEEDBACK", id)
	case e.checked() && len(e.change().Files) == 0:
		return fail.Invalid("attempt %d of run %s changes nothing", e.number, id).Advise("\ncompare the attempts: muster status %s", id)
	case stage.Status == Done && stage.pick != nil && (e == stage.chosen() || e.equals(stage.chosen())):
		return fail.Invalid("the branch of run %s holds the work of attempt %d already\nsee it: muster diff %[1]s", id, e.number)
	}
	return nil
}

// criteriaToReplace returns those that only the replaced work's author stated. Their commands may name its own tests.
func (s *State) criteriaToReplace(stage *Stage, e *entrant) (ids []string) {
	for _, c := range s.Criteria {
		states := func(author *Step) bool {
			return author.Kind == result.Build && slices.ContainsFunc(author.result().Criteria, func(stated result.Criterion) bool { return stated.Text == c.Text && stated.Check == c.Check })
		}
		if c.at > stage.pickedAt && slices.ContainsFunc(stage.OwnSteps(), states) && !states(e.author) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// Retaken returns a stage that has taken another attempt since the stages after it passed, and so has the last word on the branch.
func (s *State) Retaken() *Stage {
	last := s.lastStage((*Stage).judgesWhole)
	return s.lastStage(func(stage *Stage) bool {
		return stage.judgesWhole() && last.Status == Done && stage.pickedAt > last.passedAt
	})
}
