package run

import (
	"slices"
	"time"
)

// RemarkKind says what an entry of the conversation is.
type RemarkKind string

// The person's remarks, and then the run's. A reply has the kind of its Choice.
const (
	Requested RemarkKind = "request"
	Told      RemarkKind = "tell"
	Revised   RemarkKind = "revise"

	Answering RemarkKind = "result"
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
	Status Status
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
	if answer != "" && s.remarks[len(s.remarks)-1].Text != answer {
		s.remarks = append(s.remarks, Remark{Kind: Answering, At: at, Text: answer})
	}
	if !s.course.endedAside && (answer == "" || s.End.Status != Done) {
		end := Remark{Kind: Ended, At: at, Status: s.End.Status}
		if s.End.Error != nil {
			end.Text = s.End.Error.Message
		}
		// To verify again or to sync says nothing, so its end takes the place of one that it repeats.
		if last := &s.remarks[len(s.remarks)-1]; last.Kind == Ended && last.Status == end.Status && last.Text == end.Text {
			*last = end
		} else {
			s.remarks = append(s.remarks, end)
		}
	}
}
