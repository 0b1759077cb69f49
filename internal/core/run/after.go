package run

import (
	"cmp"
	"fmt"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// This file holds a run back until its leader, the run that Start.After names, is done.

// Leader is what is known of the run that another comes after.
type Leader struct {
	// End is nil while it has not ended.
	End *End
	// Work is where its work is now, and Before where it began. Either is nil if there is nothing to build on there.
	Work, Before *StartingPoint
}

// Release lets a run that came after another begin.
type Release struct {
	// From is nil if the run keeps the base that it was planned on.
	From *StartingPoint `json:"from,omitempty"`
}

// leaderPatience is how long a run that is held back sleeps. It is its release that wakes it, and not the clock.
const leaderPatience = time.Hour

// leaderStep stands for a step in an ask about the leader, since the run has taken none.
const leaderStep = "start"

// HeldBack reports whether the run has yet to begin, because it comes after another.
func (s *State) HeldBack() bool { return s.unreleased && s.End == nil && s.ending == nil }

// awaitLeader is Decide's wake for a run that is held back: it goes on running, unless it has asked.
func (s *State) awaitLeader(now time.Time) time.Time {
	if len(s.OpenAsks()) > 0 {
		return time.Time{}
	}
	return now.Add(leaderPatience)
}

// StartsFrom returns where a run would start if it came after the leader now, and nobody was asked.
func (l Leader) StartsFrom() *StartingPoint {
	if l.done() {
		return cmp.Or(l.Work, l.Before)
	}
	return l.Before
}

func (l Leader) done() bool { return l.End != nil && l.End.Status == Done }

// FollowLeader releases a run whose leader is done, asks if that has ended in another way, and acts on the reply.
func (s *State) FollowLeader(l Leader) (events []Event) {
	if !s.HeldBack() {
		return nil
	}
	// A rejection ended the run, and does not bind it once it has been revised.
	ask := lists.Last(s.Asks, func(ask *Ask) bool { return ask.open() || ask.reply != nil && ask.reply.Action != Reject })
	if ask != nil && ask.open() && (l.End == nil || l.done()) {
		events = []Event{{Withdrawn: &Ref{ask.ID}}}
	}
	switch replied := ask != nil && ask.reply != nil; {
	case replied && ask.reply.Waive:
		return []Event{{Released: &Release{From: cmp.Or(l.Work, l.Before)}}}
	case replied || l.done():
		return append(events, Event{Released: &Release{From: l.StartsFrom()}})
	case l.End != nil && ask == nil:
		return s.asks(s.leaderAsk(l))
	}
	return events
}

func (s *State) leaderAsk(l Leader) Ask {
	id, leader, how := s.Start.ID, s.Start.After, "was cancelled"
	if l.End.Status == Failed {
		how = "failed: " + text.Line(cmp.Or(l.End.Error, &fail.Error{}).Message, whyLength)
	}
	advice := "\nStart without its work: muster approve " + id
	if l.Work != nil {
		advice += "\nStart from its branch as it is: muster approve " + id + " --waive"
	}
	advice += fmt.Sprintf("\nHave it finished first: muster revise %s FEEDBACK, then: muster resume %s", leader, id)
	words := fmt.Sprintf("This run comes after run %s, which %s%s", leader, how, advice)
	return Ask{Kind: AskAfter, Step: leaderStep, Text: words, Advice: fail.Advice(advice), Waivable: l.Work != nil}
}

// repliedAboutLeader keeps the person's words for the agents.
func (s *State) repliedAboutLeader(ask *Ask, reply Reply) {
	ask.reply = &reply
	if reply.Text != "" && reply.Action != Reject {
		s.notes = append(s.notes, note{text: reply.Text})
	}
}

// moveBase is for a run that has no work yet. With nil, the base stays.
func (s *State) moveBase(to *StartingPoint) {
	if to != nil {
		s.Start.StartFrom(*to)
		s.Base, s.Head, s.TipBase = to.Base, to.Base, to.Base
	}
}

// StartFrom sets the fields that a starting point has.
func (start *Start) StartFrom(p StartingPoint) {
	start.BaseRef, start.Base, start.Origin, start.Snapshot = p.BaseRef, p.Base, p.Origin, p.Snapshot
}
