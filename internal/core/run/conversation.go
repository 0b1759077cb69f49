package run

import (
	"fmt"
	"slices"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/result"
)

// RemarkKind says what an entry of the conversation is.
type RemarkKind string

// The person's remarks, and then the run's. A reply has the kind of its Choice.
const (
	Requested RemarkKind = "request"
	Told      RemarkKind = "tell"
	Revised   RemarkKind = "revise"
	Took      RemarkKind = "take"
	Limited   RemarkKind = "limit"

	// These take up a run that has ended, and have no words.
	Reverified RemarkKind = "verify"
	Synced     RemarkKind = "sync"
	Edited     RemarkKind = "edit"
	CarriedOn  RemarkKind = "resume"

	Answering RemarkKind = "result"
	SummingUp RemarkKind = "summary"
	Ended     RemarkKind = "end"
)

// Remark is one thing that the person or the run said to the other.
type Remark struct {
	Kind RemarkKind
	At   time.Time
	Text string
	// Ask is what a reply is to, and Note what the person added to its default.
	Ask  *Ask
	Note string
	// Status is how the run ended.
	Status   Status
	Verified bool
	// Step and Role are those of an author who sums up.
	Step, Role string
}

// Remarks returns the run's conversation with its person, oldest first.
func (s *State) Remarks() []Remark { return slices.Clone(s.remarks) }

// noteRemark keeps what an event says, before it is applied.
func (s *State) noteRemark(e Event) {
	remark := Remark{At: e.At}
	switch {
	case e.Started != nil:
		remark.Kind, remark.Text = Requested, e.Started.Request
	case e.Told != nil:
		remark.Kind, remark.Text = Told, e.Told.Text
	case e.Reopened != nil && e.Reopened.Feedback != "" && s.End != nil:
		remark.Kind, remark.Text = Revised, e.Reopened.Feedback
	case e.Reopened != nil && e.Reopened.For != "":
		remark.Kind = e.Reopened.For
	case e.Picked != nil && e.Picked.ByPerson:
		remark.Kind, remark.Text = Took, fmt.Sprint("Attempt ", e.Picked.Attempt)
	case e.Resumed != nil && e.Resumed.Settings != nil && e.Resumed.Settings.Budget != s.Settings.Budget:
		budget := e.Resumed.Settings.Budget
		remark.Kind, remark.Text = Limited, fmt.Sprintf("$%.2f, %d tokens and %d agent calls", budget.USD, budget.Tokens, budget.Steps)
	case e.Replied != nil:
		remark.Kind, remark.Text, remark.Note, remark.Ask = RemarkKind(e.Replied.choice()), e.Replied.Text, e.Replied.Note, s.ask(e.Replied.Ask)
		// Words that are told at a gate also send its work back, and are said once.
		if last := s.remarks[len(s.remarks)-1]; last.Kind == Told && last.At.Equal(e.At) && last.Text == remark.Text {
			return
		}
	default:
		return
	}
	s.remarks = append(s.remarks, remark)
}

// noteEnd keeps the answer as it is now, since the person's next message outdates it. An aside ends nothing anew.
func (s *State) noteEnd(at time.Time) {
	answer := s.Answer()
	said := lists.Filter(s.remarks, func(r Remark) bool { return r.Text != "" })
	isNew := answer != "" && (len(said) == 0 || said[len(said)-1].Text != answer)
	if isNew {
		s.remarks = append(s.remarks, Remark{Kind: Answering, At: at, Text: answer})
	}
	if answer == "" {
		s.noteSummaries(at)
	}
	if !s.course.endedAside && (!isNew || s.End.Status != Done) {
		end := Remark{Kind: Ended, At: at, Status: s.End.Status, Verified: s.End.Verified}
		if s.End.Error != nil {
			end.Text = s.End.Error.Message
		}
		s.remarks = append(s.remarks, end)
	}
}

// noteSummaries keeps the last words of each stage's author of code, unless an answer has followed them. Those of tasks are too many.
func (s *State) noteSummaries(at time.Time) {
	for _, stage := range s.Stages {
		step := lists.Last(stage.OwnSteps(), func(step *Step) bool { return step.Kind == result.Build && step.result().Summary != "" })
		told := func(r Remark) bool { return r.Step == step.ID || r.Kind == Answering && r.At.After(step.Ended) }
		if step != nil && stage.Task == nil && !slices.ContainsFunc(s.remarks, told) {
			s.remarks = append(s.remarks, Remark{Kind: SummingUp, At: at, Text: step.result().Summary, Step: step.ID, Role: step.Role})
		}
	}
}
