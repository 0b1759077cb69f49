package run

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/core/lists"
)

// Fold returns the state that the events lead to.
func Fold(events []Event) *State {
	s := &State{
		stages: map[string]*Stage{}, steps: map[string]*Step{},
		limitResets: map[string]time.Time{}, checkSeconds: map[string]float64{}, madeBy: map[string]string{},
	}
	s.Apply(events...)
	return s
}

// Apply moves the state on. It makes no choice, but it does work out what follows from the events: the head,
// the tip, the proofs, the findings and the spend. A change to that changes how old runs read, so the stored fixtures guard it.
func (s *State) Apply(events ...Event) {
	for _, e := range events {
		s.Events++
		s.Updated = e.At
		s.noteRemark(e)
		s.apply(e)
	}
}

func (s *State) apply(e Event) {
	switch {
	case e.Started != nil:
		s.started(e)
	case e.Released != nil:
		s.unreleased = false
		s.moveBase(e.Released.From)
	case e.Rerouted != nil:
		s.rerouted(*e.Rerouted)
	case e.Planned != nil:
		s.planned(*e.Planned)
	case e.Raised != nil:
		s.raised(*e.Raised)
	case e.Added != nil:
		s.added(*e.Added)
	case e.Pass != nil:
		s.beginPass(*e.Pass)
	case e.Began != nil:
		s.began(*e.Began, e.At)
	case e.Queued != nil:
		s.queued = e.Queued
	case e.Stopping != nil:
		s.steps[e.Stopping.ID].Stopping = true
	case e.Finished != nil:
		s.finished(*e.Finished, e.At)
	case e.Superseded != nil:
		s.endStep(s.steps[e.Superseded.ID], Skipped)
	case e.GaveUp != nil:
		s.endStep(s.steps[e.GaveUp.ID], Failed)
	case e.Picked != nil:
		s.picked(*e.Picked)
	case e.Digested != nil:
		s.keepDigest(*e.Digested)
	case e.Decided != nil:
		s.decided(*e.Decided)
	case e.Asked != nil:
		s.asked(*e.Asked, e.At)
	case e.Replied != nil:
		s.replied(*e.Replied, e.At)
	case e.Withdrawn != nil:
		s.ask(e.Withdrawn.ID).withdrawn = true
	case e.Accepted != nil:
		s.accepted(s.stages[e.Accepted.ID])
	case e.Told != nil:
		s.notes, s.steeredAt = append(s.notes, note{text: e.Told.Text}), s.Events
		s.course.personSpoke("")
	case e.Paused != nil:
		s.Paused = e.Paused
	case e.Resumed != nil:
		s.resumed(*e.Resumed)
	case e.Adopted != nil:
		s.adopted(*e.Adopted)
	case e.Reopened != nil:
		s.reopened(*e.Reopened)
	case e.Published != nil:
		s.published(e.Published)
	case e.Watched != nil:
		s.heardOfPull(*e.Watched)
	case e.Ending != nil:
		s.ending = e.Ending
		if s.course.keepsEnd() && e.Ending.Error != nil {
			s.course.reasons = append(s.course.reasons, "the question got no answer: "+e.Ending.Error.Message)
		}
	case e.Ended != nil:
		s.ended(e.Ended)
		s.noteEnd(e.At)
	}
}

func (s *State) started(e Event) {
	s.Start, s.Created, s.By = *e.Started, e.At, e.By
	s.Settings, s.material, s.unreleased = s.Start.Settings, s.Start.Material, s.Start.After != ""
	s.Base, s.Head, s.TipBase = s.Start.Base, cmp.Or(s.Start.Head, s.Start.Base), s.Start.Base
	if start := s.Start; start.Committed != "" {
		s.course.checkout = &StartingPoint{BaseRef: start.BaseRef, Base: start.Committed, Origin: start.Origin}
	}
}

func (s *State) decided(d Decision) {
	s.Decisions = append(s.Decisions, d)
	if ask := s.ask(d.Ask); ask != nil {
		ask.logged = true
	}
	s.held = lists.Filter(s.held, func(held heldDecision) bool { return held.Title != d.Title })
}

func (s *State) ended(end *End) {
	s.End, s.ending, s.Paused, s.queued = end, nil, nil, nil
	s.course.endedAside = s.course.keepsEnd()
	if end.Status == Done && s.Tip == s.Head {
		s.delivered = Deliverable{Commit: s.Tip, Base: s.TipBase, unverified: s.endedUnverified()}
		s.answerPromised()
	}
	for _, ask := range s.OpenAsks() {
		ask.withdrawn = true
	}
	for _, step := range slices.Clone(s.active) {
		step.digested = true
		if step.Outcome.Fault != nil {
			s.endStep(step, Failed)
		} else {
			s.endStep(step, Skipped)
		}
	}
	cutOff := Skipped
	if s.course.endedAside {
		cutOff = Cancelled
		s.steeredAt = s.course.before.steeredAt // What was told to the agent who answered is not for the authors.
	}
	for _, stage := range s.Stages {
		if !stage.Status.Over() {
			stage.Status = cutOff
		}
	}
	s.course.standingEnd, s.course.aside = end, false
}
