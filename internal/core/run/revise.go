package run

import (
	"cmp"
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
		return fail.Invalid("run %s has not ended\nsteer it with: muster tell %[1]s TEXT, or see what it waits for: muster status %[1]s", s.Start.ID)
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
	// Change is set when the message is known to ask for one, as a pull request's review does.
	Change      bool
	Documents   []Document
	Attachments []Attachment
	// Checkout is where a first change would start, if WantsCheckout.
	Checkout *StartingPoint
}

// WantsCheckout reports whether a change would be the run's first, and so start from the person's checkout.
func (s *State) WantsCheckout() bool {
	return s.Start.Branch != "" && s.lastStage((*Stage).Writes) == nil
}

// Revise answers a question about the run, or has it do more. One that failed or was cancelled goes on from where it stopped.
func (s *State) Revise(m Message, b Branch) ([]Event, error) {
	if m.Text = strings.TrimSpace(m.Text); m.Text == "" {
		return nil, fail.Invalid("say what to change, or what you want to know: muster revise %s FEEDBACK", s.Start.ID)
	}
	if err := s.MayRevise(); err != nil {
		return nil, err
	}
	pinned, hasWork := m.Assessment.Pins.Entry, s.lastStage((*Stage).Writes) != nil
	if s.Start.Branch == "" && pinned != "" && pinned.ChangesCode() {
		return nil, s.outsideRepository()
	}
	m.Change = s.Start.Branch != "" && (m.Change || m.Assessment.AsksForChange(hasWork))
	reopen := Reopen{Feedback: m.Text, Material: m.Material, Entry: pinned, Documents: m.Documents, Attachments: m.Attachments, Checkout: m.Checkout}
	if s.onlyAsks(m) {
		reopen.Question = true
		stages := s.followUp()
		if hasWork {
			stages = []plan.Stage{s.answerAboutWork(s.BranchCommit(b))}
		}
		return append([]Event{{Reopened: &reopen}}, addStage(stages...)...), s.noOpenEdits(b)
	}
	told := *s
	told.notes = nil // They are not read, and must not be appended to in place.
	told.keepMessage(reopen)
	events, err := told.goOn(m, reopen, Reroute{}, triage.Correction{})
	if err != nil {
		return nil, err
	}
	return s.onBranchAsLeft(b, events...)
}

// onlyAsks reports whether an answer is all that the message calls for.
func (s *State) onlyAsks(m Message) bool {
	entry, hasWork := m.Assessment.Entry, s.lastStage((*Stage).Writes) != nil
	if m.Change || !hasWork && s.cutOff(func(*Stage) bool { return true }) {
		return false
	}
	// A brainstorm, a strategy and the like are work too, for a run that has no code.
	return entry == triage.Question || entry.ChangesCode() || s.lastWhole() != nil || hasWork && entry == triage.Audit
}

func (s *State) cutOff(matches func(*Stage) bool) bool {
	return s.lastStage(func(stage *Stage) bool { return stage.Status == Skipped && matches(stage) }) != nil
}

// changeAfterAll has a message carried out that was taken for a question, if the agent who answered it finds that it asks for a change.
func (s *State) changeAfterAll(stage *Stage, step *Step, c triage.Correction) ([]Event, error) {
	m := Message{Text: s.course.message, Change: true}
	m.Assessment = s.routes().Correct(s.routes().Assess(m.Text, nil, triage.Pins{}, s.preferences()), c, s.preferences())
	switch {
	case c.Entry == "" && c.Type == "" || !m.Assessment.Entry.ChangesCode():
		return nil, nil
	case s.course.entry != "":
		return nil, errPinned
	case s.Start.Branch == "":
		return nil, errNoRepository
	}
	m.Assessment.Evidence.GoAhead = true
	r := rerouteOf(step, m.Assessment)
	r.Stops = stage.ID
	return s.goOn(m, Reopen{Feedback: m.Text}, r, c)
}

// goOn puts the run back to work on a message. r and c are set if an agent has corrected what the message was taken for.
func (s *State) goOn(m Message, reopen Reopen, r Reroute, c triage.Correction) ([]Event, error) {
	whole, written := s.lastWhole(), s.lastStage(func(stage *Stage) bool { return stage.Document != "" })
	builds := m.Change && (m.Assessment.Evidence.GoAhead || m.Assessment.Pins.Entry != "")
	events := []Event{s.reopen(reopen, nil)}
	if whole != nil && len(s.Criteria) > 0 || whole == nil && written == nil && m.Change {
		events = append(events, Event{Added: &Addition{Criteria: s.numberCriteria(nil, "", []result.Criterion{{Text: m.Text}})}})
	}
	switch {
	case s.cutOff((*Stage).Writes), written == nil && !m.Change && s.cutOff(func(*Stage) bool { return true }):
		if r.Step != "" {
			events = append(events, Event{Rerouted: &r})
		}
		return events, nil
	case whole == nil && written != nil && !builds:
		stage := written.Stage
		stage.ID, stage.Needs = s.freeStageID(reviseStage), []string{written.ID}
		return append(events, addStage(stage)...), nil
	}

	a := s.routes().Follow(s.Assessment, m.Assessment, whole != nil, m.Change, s.preferences())
	a = s.routes().Correct(a, c, s.preferences())
	r.Title = text.Title(m.Text, titleLength)
	if whole == nil && written != nil {
		entry := triage.AddFeature
		if s.writtenBrief() != nil {
			entry = triage.NewProject
		}
		a = s.Assessment.Unpin(m.Assessment.Pins.Entry)
		a, r.Title = s.toBuild(s.routes().Correct(a, triage.Correction{Why: "what was written up is to be built", Entry: cmp.Or(c.Entry, entry)}, s.preferences()))
	} else {
		r.Retired = s.retirable()
	}
	if whole == nil && written == nil {
		// What the question left undone is no longer wanted.
		events[0].Reopened.Revived = lists.Without(events[0].Reopened.Revived, r.Retired...)
	}
	route, err := s.takeRoute(r, a, "")
	return append(events, route...), err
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
	if s.lastStage(func(stage *Stage) bool { return stage.Document == plan.ProductBrief && stage.Status == Done }) == nil {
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

const followUpStage = "follow-up"

// answerAboutWork answers a question from the given commit, or the run's latest work, and from all that the run went through.
func (s *State) answerAboutWork(commit string) plan.Stage {
	from, latest := s.DiffRange("")
	end := cmp.Or(s.End, s.lastEnd)
	stood := "The run is " + string(end.Status) + ", and not verified."
	if end.Verified {
		stood = "The run is done and verified."
	}
	return plan.Stage{
		ID: s.freeStageID(followUpStage), Loop: plan.Attempt, Authors: []plan.Seat{{Kind: result.Answer, Role: "analyst"}}, About: cmp.Or(commit, latest),
		Needs:  lists.Map(lists.Filter(s.Stages, (*Stage).started), func(stage *Stage) string { return stage.ID }),
		Prompt: "The person asks about the work that was done for the request, in their latest words. Answer that. " + stood + " The current folder holds the work: see `git diff " + from + " HEAD`.",
	}
}

// followUp answers again, building on all that was found; it researches first if the run did.
func (s *State) followUp() []plan.Stage {
	const prompt = "The person has a follow-up, in their latest words. Answer that, building on what was found before."
	answer := plan.Stage{ID: s.freeStageID(followUpStage), Loop: plan.Attempt, Prompt: prompt, Authors: []plan.Seat{{Kind: result.Answer, Role: "analyst"}}}
	answer.Needs = lists.Map(s.Stages, func(stage *Stage) string { return stage.ID })
	if s.lastStage(func(stage *Stage) bool { return stage.Loop == plan.Research }) == nil {
		return []plan.Stage{answer}
	}
	research := plan.Stage{ID: s.freeStageID("research"), Loop: plan.Research, Prompt: prompt, Needs: answer.Needs}
	answer.Needs, answer.Authors[0].Role = lists.Union(answer.Needs, research.ID), "synthesizer"
	return []plan.Stage{research, answer}
}

// Sync brings the base, which is now at the given commit, into a finished run's branch. With no commit, there is nothing to bring.
func (s *State) Sync(base string, b Branch) ([]Event, error) {
	switch {
	case s.End == nil:
		return nil, fail.Invalid("run %s has not ended\nlet it finish first: muster status %[1]s", s.Start.ID)
	case s.End.Status != Done:
		return nil, fail.Invalid("run %s is %s, and its work was not accepted\nfinish it first: muster revise %[1]s FEEDBACK", s.Start.ID, s.End.Status)
	case !s.HasBranch():
		return nil, fail.Invalid("run %s has no branch to bring up to date", s.Start.ID)
	case base == "":
		return nil, nil
	}
	stage := plan.Stage{ID: s.freeStageID("sync"), Loop: plan.Attempt, JudgeFirst: true, Authors: []plan.Seat{{Kind: result.Build, Role: "writer"}}}
	if whole := s.lastWhole(); whole != nil {
		stage = s.stageOnWholeBranch("sync", whole, true)
	}
	stage.Sync = base
	return s.onBranchAsLeft(b, Event{Reopened: &Reopen{}}, addStage(stage)[0])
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
