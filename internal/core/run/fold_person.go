package run

import (
	"cmp"
	"slices"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/result"
)

// This file folds what passes between a run and its person.

func (s *State) ask(id string) *Ask {
	return lists.Last(s.Asks, func(ask *Ask) bool { return ask.ID == id })
}

func (s *State) asked(ask Ask, at time.Time) {
	s.Asks, ask.at = append(s.Asks, &ask), s.Events
	if ask.Kind == AskBudget || ask.Kind == AskAfter {
		return
	}
	step := s.steps[ask.Step]
	step.asks = append(step.asks, &ask)
	switch ask.Kind {
	case AskGate, AskDialogue:
		step.Status, step.Began = Waiting, at
	case AskFault:
		step.Status = Waiting
	case AskQuestion:
		step.questioned = true
	case AskRejection:
		if len(ask.Known) == 0 && !ask.Environment {
			s.setbackAt = s.Events
		}
	}
}

func (s *State) replied(reply Reply, at time.Time) {
	ask := s.ask(reply.Ask)
	if ask == nil || !ask.open() {
		return
	}
	if ask.Kind == AskAfter {
		s.repliedAboutLeader(ask, reply)
		return
	}
	step := s.steps[ask.Step]
	stage := s.stages[step.Stage]
	ask.reply, s.dropped = &reply, lists.Union(s.dropped, reply.Drop...)
	if reply.Style != "" {
		s.Assessment.Style = reply.Style
	}
	if step.Kind == result.Ask && step.Status == Waiting {
		step.Ended, step.digested = at, true
		s.endStep(step, Done)
	}
	scope := stage.ID
	switch ask.Kind {
	case AskQuestion, AskDialogue:
		s.exchanges = append(s.exchanges, exchange{Exchange: Exchange{Asked: ask.Text, Reply: reply.Text}, turn: ask.Kind == AskDialogue, at: s.Events})
	case AskGate:
		// What the person says of other stages' questions, or of the design, is for all who follow.
		if s.releaseHeld(stage, ask) || stage.gatesDesign() {
			scope = ""
		}
	case AskFault:
		step.Status = Pending
		// One ask stands for all of the attempts that have failed.
		for _, again := range append(s.rivalSteps(step), step) {
			again.faults, again.waits, again.lostWorkers = 0, 0, 0
		}
		clear(s.limitResets)
	case AskRejection:
		if reply.Waive {
			s.excuse(step)
		}
		if reply.Known {
			s.Accepted = append(s.Accepted, ask.Known...)
		}
	}
	words := reply.Note
	switch {
	case reply.Action == Approve && ask.Default == "":
		words, scope = reply.Text, ""
	case reply.Action == Approve:
		scope = ""
	case ask.Kind == AskGate || ask.Kind == AskRejection || ask.Kind == AskFault:
		words = reply.Text
	}
	if words != "" {
		s.notes = append(s.notes, note{text: words, stage: scope})
	}
}

// excuse keeps a check that is broken on the base from stopping every later task too.
func (s *State) excuse(step *Step) {
	for _, check := range step.Outcome.Checks {
		if check.FailsOnBase {
			s.excused = lists.Union(s.excused, check.Run)
		}
	}
}

func (s *State) resumed(r Resume) {
	s.Paused = nil
	if changed := r.Settings; changed != nil {
		if !changed.ChecksLike(s.Settings) {
			s.proofs, s.course.standingEnd = nil, nil
		}
		s.Settings = *changed
	}
}

func (s *State) adopted(a Adoption) {
	s.course.standingEnd = nil
	if stage := s.stages[a.Stage]; stage != nil {
		stage.Onto, stage.Work, stage.Commit = cmp.Or(stage.Onto, a.Onto), a.Work, ""
		stage.byHand, stage.everByHand = true, true
	}
	if a.Head == "" {
		return
	}
	for _, stage := range s.stagesAtTip() {
		if slices.Contains(a.AtWork, stage.ID) {
			continue
		}
		stage.noteLanding()
		stage.Onto, stage.SecondParent, stage.Work, stage.Commit, stage.byHand = a.Head, "", "", "", true
	}
	if a.Replaces != "" {
		s.tips, s.Adopted = append(s.tips, a.Replaces), append(s.Adopted, a.Replaces)
	}
	s.Head, s.Adopted = a.Head, append(s.Adopted, a.Head)
	s.voidProofs()
	s.moveTip(a.Head)
}

// stagesAtTip returns the unfinished stages whose work is what the branch shows.
func (s *State) stagesAtTip() []*Stage {
	return lists.Filter(s.Stages, func(stage *Stage) bool {
		return stage.Status != Done && stage.Task == nil && stage.Commit != "" && stage.Commit == s.Tip
	})
}

func (s *State) reopened(r Reopen) {
	// With the run at work, these are words that it has already, and first took for a question.
	if r.Feedback != "" && s.End != nil {
		s.keepMessage(r)
	}
	s.lastEnd, s.End, s.Paused = cmp.Or(s.End, s.lastEnd), nil, nil
	s.course.aside = r.Question
	for _, id := range r.Revived {
		s.stages[id].Status, s.course.standingEnd = Pending, nil
	}
	if r.Material != "" {
		s.material = r.Material
	}
	if r.Feedback == "" || r.Question {
		return
	}
	s.pull.watched, s.pull.onFeedback = false, false
	if len(r.Revived) > 0 {
		s.steeredAt = s.Events
	}
	for _, id := range r.Fix {
		f := s.finding(id)
		f.State, f.Requested = Open, true
	}
	if r.Feedback != FixRequest(r.Fix, "") {
		s.letCriteriaGiveWay(true)
	}
}

func (s *State) keepMessage(r Reopen) {
	s.notes = append(s.notes, note{text: r.Feedback})
	s.Start.Documents = withDocuments(s.Start.Documents, r.Documents...)
	s.Start.Attachments = append(lists.Filter(s.Start.Attachments, func(old Attachment) bool {
		return !slices.ContainsFunc(r.Attachments, func(a Attachment) bool { return a.Name == old.Name })
	}), r.Attachments...)
	s.notices = lists.Filter(s.notices, func(notice note) bool { return !notice.declined })
	c := &s.course
	c.personSpoke(r.Entry)
	c.message, c.messageAt, c.reasons, c.checkout = r.Feedback, s.Events, nil, cmp.Or(r.Checkout, c.checkout)
	c.before = &beforeMessage{assessment: s.Assessment, reasons: s.Reasons, criteria: s.Criteria, title: c.title, steeredAt: s.steeredAt}
	c.branchInUse = r.BranchInUse
	if r.Question {
		c.standingEnd = s.End
	}
}
