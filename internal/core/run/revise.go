package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// This file puts a finished run back to work.

// MayRevise says why the run cannot be asked for more, if it cannot.
func (s *State) MayRevise() error {
	switch {
	case s.End == nil:
		return fail.Invalid("run %s has not ended", s.Start.ID).Advise("\nsteer it with: muster tell %s TEXT, or see what it waits for: muster status %[1]s", s.Start.ID)
	case s.Start.Review:
		return fail.Invalid("run %s only judged your work\nmend it and run muster review again, or have it mended: muster run --dirty REQUEST", s.Start.ID)
	}
	return nil
}

const reviseStage = "revise"

// Message is what the person says to a run that has ended.
type Message struct {
	// Material is text that they point at, and did not write.
	Text, Material string
	// Assessment is that of the text alone, with the entry that the person pinned, if any.
	Assessment triage.Assessment
	// Fix holds the ids of the findings that Text asks to have fixed.
	Fix []string
	// Question is set when nothing but an answer may come of the message.
	Question bool
	// Change is set when the message is known to ask for one, as a pull request's review does.
	Change      bool
	Documents   []Document
	Attachments []Attachment
	// Checkout is where a first change would start, if WantsCheckout.
	Checkout *StartingPoint
	// Snapshot is Checkout with the person's uncommitted edits, for a question to look at.
	Snapshot string

	// correction is an agent's, if the message was first taken for a question.
	correction triage.Correction
}

// WantsCheckout reports whether a change would start from the person's checkout. dirty is whether they ask for their uncommitted edits.
func (s *State) WantsCheckout(dirty bool) (bool, error) {
	first := s.Start.Branch != "" && !s.hasWork()
	if dirty && !first {
		return false, fail.Invalid("--dirty is for a change that follows a question, and run %s has its base already\nleave it out, or start a new run with it", s.Start.ID)
	}
	return first && (dirty || s.Start.Committed != ""), nil
}

// Revise answers a question about the run, or has it do more. One that failed or was cancelled goes on from where it stopped.
func (s *State) Revise(m Message, b Branch) ([]Event, error) {
	if m.Text = strings.TrimSpace(m.Text); m.Text == "" {
		return nil, fail.Invalid("say what to change, or what you want to know").Advise(": muster revise %s FEEDBACK", s.Start.ID)
	}
	if err := s.MayRevise(); err != nil {
		return nil, err
	}
	pinned := m.Assessment.Pins.Entry
	if s.Start.Branch == "" && (len(m.Fix) > 0 || pinned != "" && pinned.ChangesCode()) {
		return nil, s.outsideRepository()
	}
	if len(m.Fix) > 0 && pinned != "" && !pinned.ChangesCode() {
		return nil, fail.Invalid("--fix asks for a change, and --entry %s for none\nleave one of them out", pinned)
	}
	m.Change = s.Start.Branch != "" && (m.Change || len(m.Fix) > 0 || m.Assessment.AsksForChange(s.hasWork()))
	reopen := Reopen{Feedback: m.Text, Material: m.Material, Fix: m.Fix, Entry: pinned, Documents: m.Documents, Attachments: m.Attachments, Checkout: m.Checkout}
	// The question would take up what was cut off, or wait for a leader.
	if m.Question && (!s.onlyAsks(m) || s.unreleased) {
		return nil, fail.Invalid("run %s stopped before it had any work to ask about\nsee what happened with: muster report %[1]s", s.Start.ID)
	}
	if s.onlyAsks(m) {
		reopen.Question, reopen.BranchInUse = true, b.CheckedOut || s.MovedByPerson(b)
		stages := s.followUp(m)
		if s.hasWork() {
			stages = []plan.Stage{s.answerAboutWork(s.BranchCommit(b))}
		}
		return append([]Event{{Reopened: &reopen}}, addStage(stages...)...), s.noOpenEdits(b)
	}
	// The plan is made for the run as it will be with the message's documents. The copy must not append to the notes in place.
	told := *s
	told.notes = nil
	told.keepMessage(reopen)
	events, err := told.goOn(m, reopen, Reroute{})
	if err != nil {
		return nil, err
	}
	return s.onBranchAsLeft(b, events...)
}

// onlyAsks reports whether an answer is all that the message calls for.
func (s *State) onlyAsks(m Message) bool {
	entry := m.Assessment.Entry
	if m.Change || !s.hasWork() && s.cutOff(anyStage) {
		return false
	}
	// A brainstorm, a strategy and the like are work too, for a run that has no code.
	return entry == triage.Question || entry.ChangesCode() || s.lastWhole() != nil || s.hasWork() && entry == triage.Audit
}

func anyStage(*Stage) bool { return true }

func (s *State) cutOff(matches func(*Stage) bool) bool {
	return s.hasStage(func(stage *Stage) bool { return stage.Status == Skipped && matches(stage) })
}

// changeAfterAll has a message carried out that was taken for a question, if the agent who answered it finds that it asks for a change.
func (s *State) changeAfterAll(stage *Stage, step *Step, c triage.Correction) ([]Event, error) {
	m := Message{Text: s.course.message, Change: true, correction: c}
	m.Assessment = s.routes().Correct(s.routes().Assess(m.Text, nil, triage.Pins{}, s.preferences()), c, s.preferences())
	switch {
	case c.Level == "" && (c.Entry == triage.Question || c.Entry == "" && c.Type == triage.Research):
		return nil, nil
	case c.Entry == "" && c.Type == "" || !m.Assessment.Entry.ChangesCode():
		return nil, errors.New("a follow-up question has no other team; ask it as a run of its own")
	case s.course.entry != "":
		return nil, errPinned
	case s.Start.Branch == "":
		return nil, errNoRepository
	case s.course.branchInUse:
		return nil, fmt.Errorf("the branch is checked out or has been moved; to have it changed, say so again with: muster revise %s --entry %s TEXT", s.Start.ID, m.Assessment.Entry)
	}
	m.Assessment.Evidence.GoAhead = m.Assessment.Entry == triage.NewProject
	r := rerouteOf(step, m.Assessment)
	r.Stops = stage.ID
	return s.goOn(m, Reopen{Feedback: m.Text}, r)
}

// goOn puts the run back to work on a message. r is set if an agent has corrected what the message was taken for.
func (s *State) goOn(m Message, reopen Reopen, r Reroute) ([]Event, error) {
	code, written := s.lastWhole() != nil, s.lastStage(func(stage *Stage) bool { return stage.Document != "" })
	reopened := s.reopen(reopen, nil)
	events := []Event{reopened}
	// After documents alone, those hold the criteria.
	if code && len(s.Criteria) > 0 || !s.hasWork() && m.Change {
		events = append(events, s.fromPerson(m.Text, false)...)
	}
	var rest []Event
	var err error
	switch {
	case s.cutOff((*Stage).Writes), written == nil && !m.Change && s.cutOff(anyStage):
		rest, err = s.takeUp(m, r)
	case code || written == nil:
		r.Title, r.Retired = text.Title(m.Text, titleLength), s.retirable()
		if !code {
			// What a question left undone is no longer wanted.
			reopened.Reopened.Revived = lists.Without(reopened.Reopened.Revived, r.Retired...)
		}
		rest, err = s.takeRoute(r, s.assessMessage(m, code), "")
	case m.Change && (m.Assessment.Evidence.GoAhead || m.Assessment.Pins.Entry != ""):
		rest, err = s.buildDocuments(m, r)
	default:
		rest = append(r.ifByAgent(), addStage(s.reviseDocuments(written, m.Fix)...)...)
	}
	return append(events, rest...), err
}

// reviseDocuments returns a stage for each document that one of the findings is about, or else for the last one.
func (s *State) reviseDocuments(last *Stage, fix []string) (stages []plan.Stage) {
	for _, stage := range s.Stages {
		named := slices.ContainsFunc(fix, func(id string) bool { return s.steps[s.finding(id).Step].Stage == stage.ID })
		if named && stage.Document != "" && !slices.ContainsFunc(stages, func(other plan.Stage) bool { return other.Output == stage.Output }) {
			stages = append(stages, stage.Stage)
		}
	}
	if len(stages) == 0 {
		stages = append(stages, last.Stage)
	}
	before, name := last.ID, s.freeStageID(reviseStage)
	for i := range stages {
		if i > 0 {
			name = s.freeStageID(stages[0].ID + "-" + stages[i].Document)
		}
		stages[i].ID, stages[i].Needs, before = name, []string{before}, name
	}
	return stages
}

func (r Reroute) ifByAgent() []Event {
	if r.Step == "" {
		return nil
	}
	return []Event{{Rerouted: &r}}
}

func (s *State) assessMessage(m Message, revision bool) triage.Assessment {
	return s.routes().Correct(s.routes().Follow(s.Assessment, m.Assessment, revision, m.Change, s.preferences()), m.correction, s.preferences())
}

// takeUp lets work that was cut off go on. A message that is pinned, larger or riskier adds its judges.
func (s *State) takeUp(m Message, r Reroute) ([]Event, error) {
	old, a := s.Assessment, s.assessMessage(m, true)
	if !m.Change || s.lastWhole() == nil || m.Assessment.Pins.Entry == "" && old.Level.AtLeast(a.Level) && old.Risk.AtLeast(a.Risk) {
		return r.ifByAgent(), nil
	}
	return s.takeRoute(r, s.routes().AtLeast(a, old, s.preferences()), "")
}

// buildDocuments plans the build of what the run has written up. Its stages are not retired, so that no document is written twice.
func (s *State) buildDocuments(m Message, r Reroute) ([]Event, error) {
	c := triage.Correction{Why: "what was written up is to be built", Entry: triage.AddFeature}
	if s.writtenBrief() != nil {
		c.Entry = triage.NewProject
	}
	a := s.routes().Correct(s.Assessment.Unpin(m.Assessment.Pins.Entry), c, s.preferences())
	a, r.Title = s.toBuild(a)
	return s.takeRoute(r, a, "")
}

// retirable lists the stages that each request has its own of.
func (s *State) retirable() (ids []string) {
	for _, stage := range s.Stages {
		if !plan.IsOwn(stage.ID, s.Settings) && !stage.Has(result.Infer) {
			ids = append(ids, stage.ID)
		}
	}
	return ids
}

// writtenBrief returns the product brief that the run has written, or nil.
func (s *State) writtenBrief() *Document {
	if !s.hasStage(func(stage *Stage) bool { return stage.Document == plan.ProductBrief && stage.Status == Done }) {
		return nil
	}
	for _, d := range slices.Backward(s.Documents()) {
		if d.Product == plan.ProductBrief {
			return &d
		}
	}
	return nil
}

// toBuild sizes and names the build of an idea from its brief, since the words that began the run say little.
func (s *State) toBuild(a triage.Assessment) (_ triage.Assessment, title string) {
	brief := s.writtenBrief()
	if brief == nil {
		return a, ""
	}
	return s.routes().ToBuild(a, []triage.Input{{Path: brief.Path, Text: brief.Text}}, s.preferences()), text.Line("Build "+document.Subject(brief.Text), titleLength)
}

func (s *State) outsideRepository() error {
	return fail.Invalid("run %s began outside a repository, so it cannot change code\nrun git init, then start a new run there", s.Start.ID)
}

// onBranchAsLeft has the events start from the branch as the person left it, unless it is in their hands.
func (s *State) onBranchAsLeft(b Branch, events ...Event) ([]Event, error) {
	if err := cmp.Or(s.notCheckedOut(b), s.noOpenEdits(b)); err != nil {
		return nil, err
	}
	if adoption := s.adoption(b); adoption != nil {
		events = append([]Event{{Adopted: adoption}}, events...)
	}
	return events, nil
}
