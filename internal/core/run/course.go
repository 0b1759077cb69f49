package run

import (
	"cmp"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/triage"
)

// course is what a run keeps of its reroutes, and of what the person said after it had ended.
type course struct {
	// title names the work, where the request no longer does.
	title   string
	retired []string
	// reroutes counts those since the person last spoke, and reasons explain those since the run last ended.
	reroutes int
	reasons  []string
	// unpinned is set once the person's words have ended the pins of type and entry. entry is the pin that came with those words.
	unpinned bool
	entry    triage.Entry

	// message is the latest one to the ended run, messageAt the number of its event, and before what it found.
	message   string
	messageAt int
	before    *beforeMessage
	// aside is set while the run only answers a question about itself.
	aside bool
	// endedAside is set if the run's latest end was that of such a question.
	endedAside bool
	// branchInUse is as in Reopen.
	branchInUse bool
	// standingEnd is how the run last ended, until something is done that bears on that.
	standingEnd *End

	// checkout is where a change that follows a question starts, or nil if the base is to stay.
	checkout *StartingPoint
	// draft is a stage whose edits wait for the next author.
	draft *Stage
}

// beforeMessage is what to go back to if a message turns out to be only a question.
type beforeMessage struct {
	assessment triage.Assessment
	reasons    []string
	criteria   []Criterion
	title      string
	steeredAt  int
}

func (c *course) personSpoke(entry triage.Entry) { c.reroutes, c.unpinned, c.entry = 0, true, entry }

// keepsEnd reports whether the run is to end as it did before, whatever becomes of its present stages.
func (c *course) keepsEnd() bool { return c.aside && c.standingEnd != nil && c.before != nil }

func (s *State) isRetired(stage *Stage) bool { return slices.Contains(s.course.retired, stage.ID) }

// hasWork reports whether any stage of the run changes files.
func (s *State) hasWork() bool { return s.hasStage((*Stage).Writes) }

// workTitle names what the run is doing now.
func (s *State) workTitle() string { return cmp.Or(s.course.title, s.Title()) }

func (s *State) rerouted(r Reroute) {
	c, step := &s.course, s.steps[r.Step]
	if step != nil {
		step.rerouted = true
	}
	if r.Declined {
		s.notices = append(s.notices, note{text: r.Why, stage: step.Stage, declined: true})
		return
	}
	if step != nil {
		c.reroutes++
	}
	if r.Why != "" {
		c.reasons = append(c.reasons, r.Why)
	}
	c.title, c.retired = cmp.Or(r.Title, c.title), lists.Union(c.retired, r.Retired...)
	for _, stage := range s.Stages {
		if stage.Status == Skipped && s.isRetired(stage) {
			stage.Status = Cancelled
		}
	}
	s.moveBase(r.From)
	if r.Question {
		before := cmp.Or(c.before, &beforeMessage{})
		s.Criteria, c.title, c.aside = slices.Clip(before.criteria), before.title, true
	}
	stage := s.stages[r.Stops]
	if stage == nil {
		return
	}
	stage.Status = Done
	if r.Question {
		stage.Stage = plan.Stage{ID: stage.ID, Loop: plan.Attempt, Needs: stage.Needs, Authors: []plan.Seat{{Kind: result.Answer, Role: step.Role}}}
		stage.Work, stage.passedAt = "", s.Events
	} else if stage.Writes() {
		c.draft = stage
	}
}

// inheritDraft has the first author after a reroute go on from the edits of the one before.
func (s *State) inheritDraft(stage *Stage) {
	draft := s.course.draft
	if draft == nil {
		return
	}
	first := slices.IndexFunc(s.Stages, func(other *Stage) bool {
		return other.Has(result.Build) && other.Loop == plan.Attempt && !other.JudgeFirst && !other.Status.Over()
	})
	if first >= 0 && s.Stages[first] == stage {
		stage.Onto, stage.Work, stage.inherited = draft.Onto, cmp.Or(draft.Commit, draft.Work), true
		s.course.draft = nil
		s.handOnFindings(draft, stage)
	}
}

// KeptForLater returns the commits that no stage has now, and that a later one may start from.
func (s *State) KeptForLater() (commits []string) {
	if from := s.course.checkout; from != nil && !s.hasWork() {
		commits = append(commits, from.Base, from.Origin)
	}
	if draft := s.course.draft; draft != nil {
		commits = append(commits, draft.Onto, draft.Work, draft.Commit)
	}
	return append(commits, lists.FlatMap(s.Stages, (*Stage).competitionCommits)...)
}
