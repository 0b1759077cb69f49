package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/text"
)

// maxRetries bounds a stage's rejections, and separately the times that it fails once merged.
const maxRetries = 2

// attempt carries a stage through its waves: authors, checks, judges, gate
// and merge. It is called only while nothing in the stage is at work.
func (s *State) attempt(stage *Stage) []Event {
	for _, wave := range s.waves(stage) {
		missing := lists.Filter(wave, func(step plan.Step) bool { return s.steps[step.ID] == nil })
		if len(missing) > 0 {
			return s.startWave(stage, missing)
		}
		if events := s.afterWave(stage, wave[0].Part); len(events) > 0 {
			return events
		}
	}
	switch {
	case s.steered(stage):
		return redo(stage, Redo{Cause: Answered})
	case !stage.changed():
	case s.merging():
		return nil
	case stage.Onto != s.Head:
		return redo(stage, Redo{Cause: Adopted})
	}
	if events := s.askAboutOldFailures(stage); len(events) > 0 {
		return events
	}
	return append(s.applyAnalystsCorrection(stage), accept(stage)...)
}

func (s *State) waves(stage *Stage) [][]plan.Step {
	planned := stage.Stage
	if stage.Whole && !stage.onlyRechecks() {
		planned.Judges = lists.Union(planned.Judges, s.guards...)
	}
	// A fix voids the approvals that earlier stages gave.
	if stage.Whole && stage.JudgeFirst && stage.authoredAt > 0 {
		planned.Judges = lists.Union(planned.Judges, s.codeJudges()...)
	}
	// A judge whom a new plan adds is too late once the pass has moved on; the run's end makes up for it.
	if slices.ContainsFunc([]plan.Part{plan.PartFinal, plan.PartProbe, plan.PartGate, plan.PartMerge}, func(part plan.Part) bool { return len(stage.current(part)) > 0 }) {
		planned.Judges = stage.judges()
	}
	// The author of an attempt that has just been picked has done this pass's writing.
	var first [][]plan.Step
	if stage.competing() {
		first = s.expectedOfCompetition(stage)
	} else if authors := stage.current(plan.PartAuthor); len(authors) > 0 && authors[0].Attempt > 0 {
		first = [][]plan.Step{{authors[0].Step}}
	}
	return append(first, planned.Waves(plan.Pass{
		Number:   stage.Pass.Number,
		Authored: stage.Pass.Authored && len(first) == 0,
		Recalled: cmp.Or(stage.Pass.Redo, &Redo{}).Recalled,
		Final:    s.hasFinalChecks(),
		Probe:    s.probes(stage),
		Sync:     stage.Sync != "" && (len(stage.current(plan.PartSync)) > 0 || !stage.synced()),
		Rebuild:  s.rebuilds(stage),
		Merge:    stage.changed() && stage.Onto != s.Head || len(stage.current(plan.PartMerge)) > 0,
	})...)
}

func (s *State) hasFinalChecks() bool {
	return slices.ContainsFunc(s.Settings.Checks, func(check settings.Check) bool { return check.Final })
}

// onlyRechecks reports whether the stage has nothing to do but run the checks on code that was judged before.
func (st *Stage) onlyRechecks() bool { return st.Recheck && st.authoredAt == 0 && !st.everByHand }

func (st *Stage) synced() bool {
	return slices.ContainsFunc(st.Steps, func(step *Step) bool { return step.Part == plan.PartSync && step.Status == Done })
}

// changed reports whether the stage has a commit of its own to land.
func (st *Stage) changed() bool { return st.Commit != "" && st.Commit != st.Onto }

// steered reports whether the person has spoken since the stage's author last began.
func (s *State) steered(stage *Stage) bool {
	return stage.Writes() && s.steeredAt > cmp.Or(stage.authoredAt, s.authoredAt)
}

func (s *State) startWave(stage *Stage, steps []plan.Step) []Event {
	part := steps[0].Part
	if part != plan.PartAuthor && part != plan.PartSync && s.steered(stage) {
		return redo(stage, Redo{Cause: Answered})
	}
	events := s.add(stage, steps...)
	if part == plan.PartGate {
		events = append(events, s.asks(Ask{Kind: AskGate, Step: steps[0].ID, Text: s.gateText(stage), Advice: s.heldAdvice(), Document: stage.Output})...)
	}
	return events
}

// afterWave returns what follows a finished wave, or nothing if the next one may start.
func (s *State) afterWave(stage *Stage, part plan.Part) []Event {
	wave := stage.current(part)
	reasons := lists.FlatMap(wave, func(step *Step) []string { return step.objections })
	// What the person said since a step began may change the work, whoever asked.
	overtaken := slices.ContainsFunc(wave, func(step *Step) bool { return step.overtaken || slices.ContainsFunc(step.asks, (*Ask).overruled) })
	switch {
	case part == plan.PartGate:
		return afterGate(stage, wave[0])
	case overtaken && (part == plan.PartAuthor || len(reasons) == 0):
		return redo(stage, Redo{Cause: Answered})
	case part == plan.PartAuthor:
		if events := s.takeCriteria(stage, wave); len(events) > 0 {
			return events
		}
	}
	if len(reasons) > 0 {
		return s.reject(stage, wave[0], reasons)
	}
	switch part {
	case plan.PartJudge:
		return s.lookIntoDoubts(stage, wave)
	case plan.PartAuthor:
		return s.rerouteByAuthor(stage, wave[0])
	}
	return nil
}

// Cause is why a stage makes another pass.
type Cause string

// The causes. Only a rejection uses up a retry; conflicts have their own bound.
const (
	Rejected   Cause = "rejected"
	Conflicted Cause = "conflicted"
	// Answered passes follow the person's answers, their word at a gate, or their steering.
	Answered Cause = "answered"
	// Adopted passes judge what the person changed by hand.
	Adopted Cause = "adopted"
	// Researched passes judge a document again, with what research has found.
	Researched Cause = "researched"
	// Rechecked passes check and judge the same work again: the environment was mended, or the judges have more to hear.
	Rechecked Cause = "rechecked"
)

// Redo tells authors why they are back.
type Redo struct {
	Cause Cause `json:"cause"`
	// Retry is 1 or 2 when the pass is one of the bounded retries, and otherwise 0.
	Retry int `json:"retry,omitempty"`
	// Afresh passes start a new conversation.
	Afresh  bool     `json:"afresh,omitempty"`
	Reasons []string `json:"reasons,omitempty"`
	// LostRace is set when the work conflicts with some that landed first, which is nobody's fault.
	LostRace bool `json:"lost_race,omitempty"`
	// Recalled, if there are any, are the only authors who work again.
	Recalled []string `json:"recalled,omitempty"`
	// Text is what the person said.
	Text string `json:"text,omitempty"`
}

func redo(stage *Stage, why Redo) []Event {
	authored := !slices.Contains([]Cause{Adopted, Researched, Rechecked}, why.Cause)
	return []Event{{Pass: &Pass{Stage: stage.ID, Number: stage.Pass.Number + 1, Authored: authored, Redo: &why}}}
}

// reject sends the work back to its authors, or to the person once their retries are used up.
func (s *State) reject(stage *Stage, step *Step, reasons []string) []Event {
	if s.Start.Review {
		return failRun(fail.ToolExec, "%s rejected the work: %s", step.ID, summarise(reasons))
	}
	cause := Rejected
	if step.Kind == result.Merge {
		cause = Conflicted
	}
	if ask := lists.Last(step.asks, (*Ask).answeredRejection); ask != nil {
		if ask.reply.Waive {
			return nil
		}
		return redo(stage, Redo{Cause: Answered, Reasons: reasons, Text: ask.reply.Text})
	}
	if step.Part == plan.PartCheck && step.Outcome.empty() && stage.stoppedToAsk() {
		return redo(stage, Redo{Cause: Answered})
	}
	if len(stage.Authors) == 0 {
		return s.askRejection(step, stage.ID+" rejected the work, and has no author to send it to.\n\n"+bullets(reasons))
	}
	if events := s.askAboutBase(stage, step, reasons); len(events) > 0 {
		return events
	}
	// Each lost race means that other work has landed, so there is an end to them.
	if step.Part == plan.PartMerge && len(step.Outcome.Conflicts) > 0 {
		return redo(stage, Redo{Cause: Conflicted, Reasons: reasons, LostRace: true})
	}

	retries := lists.Count(stage.redos, func(r Redo) bool { return r.Cause == cause && !r.LostRace })
	// The first rejection of finished code makes a fix, which has retries of its own.
	if stage.JudgeFirst && stage.Checked && cause == Rejected {
		retries--
	}
	if retries >= maxRetries {
		return s.askRejection(step, rejectionHistory(stage, reasons))
	}
	why := Redo{Cause: cause, Reasons: reasons}
	if cause == Rejected {
		why.Retry, why.Afresh, why.Recalled = retries+1, retries+1 == maxRetries, stage.atFault(reasons)
	}
	return redo(stage, why)
}

// atFault returns those of several advisers whom the reasons name. It is nil, which recalls all, if a reason names none.
func (st *Stage) atFault(reasons []string) (roles []string) {
	for _, reason := range reasons {
		words := text.Words(strings.NewReplacer("'s", "", "’s", "").Replace(reason))
		named := lists.Filter(st.Authors, func(author plan.Seat) bool { return slices.Contains(words, author.Role) })
		if len(named) == 0 {
			return nil
		}
		roles = lists.Union(roles, lists.Map(named, func(author plan.Seat) string { return author.Role })...)
	}
	if len(roles) == len(st.Authors) {
		return nil
	}
	return roles
}

// stoppedToAsk reports whether the pass's author had questions, and so may have a reason to have done nothing.
func (st *Stage) stoppedToAsk() bool {
	questioned := func(step *Step) bool { return step.questioned }
	return slices.ContainsFunc(st.current(plan.PartAuthor), questioned) && lists.Count(st.Steps, questioned) <= maxQuestionRounds
}

func (s *State) askRejection(step *Step, text string) []Event {
	o := step.Outcome
	committed := step.Role != "" || o.Commit != "" || o.empty()
	environment := slices.ContainsFunc(o.Checks, func(check CheckResult) bool {
		return check.FailsOnBase && !s.tolerated(check) && len(check.newFailures()) == 0
	})
	var advice fail.Advice
	if environment {
		text, advice = s.withHowToMend(text)
	}
	// A split that code refuses cannot be carried out.
	return s.asks(Ask{Kind: AskRejection, Step: step.ID, Text: text, Advice: advice, Environment: environment, Waivable: committed && step.Kind != result.Split})
}

// rejectionHistory words the last three rejections of a stage, the latest first. Only that one has the output of its commands.
func rejectionHistory(stage *Stage, latest []string) string {
	earlier := lists.Filter(stage.redos, func(r Redo) bool { return len(r.Reasons) > 0 })
	parts := []string{fmt.Sprintf("The work was rejected %d times. The last time:\n%s", len(earlier)+1, bullets(latest))}
	for i := len(earlier) - 1; i >= max(0, len(earlier)-maxRetries); i-- {
		var lines []string
		for _, reason := range earlier[i].Reasons {
			if first, _, _ := strings.Cut(reason, "\n"); strings.Contains(first, "` failed") {
				reason = strings.TrimSuffix(first, ":")
			}
			lines = append(lines, reason)
		}
		parts = append(parts, section(fmt.Sprint("Rejection ", i+1), lines))
	}
	return paragraphs(parts...)
}
