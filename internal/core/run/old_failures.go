package run

import (
	"slices"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/settings"
	"muster/internal/core/text"
)

// This file deals with failures that are not the author's: a broken environment, and tests that fail on the base too.

// KnownFailure is a test that fails without the change too.
type KnownFailure struct {
	Check string `json:"check"`
	Test  string `json:"test"`
}

// askAboutBase puts a check that is broken on the base before the person, so that no retry is spent on it.
func (s *State) askAboutBase(stage *Stage, step *Step, reasons []string) []Event {
	failed := lists.Filter(step.Outcome.Checks, func(check CheckResult) bool { return check.FailsOnBase && !s.tolerated(check) })
	answered := slices.ContainsFunc(stage.asks(), (*Ask).answeredRejection)
	var lead string
	switch {
	case slices.ContainsFunc(failed, CheckResult.BrokenEnvironment):
		lead = "The checks cannot run here, with the change or without it."
	case !answered && slices.ContainsFunc(failed, func(check CheckResult) bool { return check.TimedOut && check.TimedOutOnBase }):
		lead = "A check runs out of time, with the change or without it."
	// A fix is expected to start from failing checks, and nobody is asked twice.
	case !answered && !s.fixesBug() && slices.ContainsFunc(failed, func(check CheckResult) bool { return len(check.newFailures()) == 0 }):
		lead = "A check fails on the base too, so the change may not be its cause."
	default:
		return nil
	}
	return s.askRejection(step, paragraphs(lead, bullets(reasons)))
}

// withHowToMend adds what to do about a failure whose cause lies outside the work.
func (s *State) withHowToMend(failure string) (string, fail.Advice) {
	advice := " Then: muster resume " + s.Start.ID
	return paragraphs(failure, "Mend what is missing on this machine, or set `setup` and `checks` in muster.yaml; `muster checks` tries them."+advice+
		"\nThe run does not see commits made since it began. If the mend is one, cancel the run and start another."), fail.Advice(advice)
}

// WantsOtherChecks reports whether the person has been told to mend the machine or the commands, so that resuming should look at those anew.
func (s *State) WantsOtherChecks() bool {
	if s.End == nil {
		return slices.ContainsFunc(s.OpenAsks(), func(ask *Ask) bool { return ask.Environment })
	}
	_, notRun := s.Settings.SuiteNotRun()
	return s.End.Status == Done && s.lastWhole() != nil && (notRun || s.reach().readsNoSource())
}

// MayVerifyAgain reports whether resuming a run that has ended could get its branch verified.
func (s *State) MayVerifyAgain() bool { return s.End != nil && (s.branchMoved || s.WantsOtherChecks()) }

// checks returns what the present pass has run on its code, the final checks too.
func (st *Stage) checks() []CheckResult {
	ran := lists.FlatMap(append(st.current(plan.PartCheck), st.current(plan.PartFinal)...), func(step *Step) []CheckResult { return step.Outcome.Checks })
	return lists.Filter(ran, func(check CheckResult) bool { return check.Criterion == "" })
}

// unaccepted returns the check's failing tests that the person has yet to accept.
func (s *State) unaccepted(check CheckResult) []KnownFailure {
	return check.Unaccepted(s.Settings.KnownFailures, s.Known())
}

// Known returns the old failures that the person had accepted when the run began, or has since.
func (s *State) Known() []KnownFailure { return slices.Concat(s.Start.Known, s.Accepted) }

// Unaccepted returns the failing tests that are not among the accepted, unless the rule allows all.
func (c CheckResult) Unaccepted(rule settings.KnownFailures, accepted []KnownFailure) (tests []KnownFailure) {
	for _, test := range c.Tests {
		if known := (KnownFailure{c.Run, test.Name}); rule != settings.AllowFailures && !slices.Contains(accepted, known) {
			tests = append(tests, known)
		}
	}
	return tests
}

// earlierFinalFailures returns the old failures that the stage's final checks showed in the last pass that came so far.
func (st *Stage) earlierFinalFailures() []CheckResult {
	final := lists.Last(st.Steps, func(step *Step) bool {
		return step.Part == plan.PartFinal && step.Pass < st.Pass.Number && step.Status == Done
	})
	if final == nil {
		return nil
	}
	return lists.Filter(final.Outcome.Checks, CheckResult.OnlyOldFailures)
}

// askAboutOldFailures has the person accept, once, the tests that fail on the base too. The judges have had their say by now.
func (s *State) askAboutOldFailures(stage *Stage) []Event {
	steps := stage.current(plan.PartCheck)
	if !stage.Whole || len(steps) == 0 || stage.objectedTo() {
		return nil
	}
	// Final checks run after the judges, who must hear of them before anything is excused.
	for _, final := range stage.current(plan.PartFinal) {
		if slices.ContainsFunc(final.Outcome.Checks, CheckResult.OnlyOldFailures) && len(stage.earlierFinalFailures()) == 0 && !stage.onlyRechecks() {
			return redo(stage, Redo{Cause: Rechecked})
		}
	}
	var tests []KnownFailure
	var reasons []string
	for _, check := range stage.checks() {
		if fresh := s.unaccepted(check); check.OnlyOldFailures() && len(fresh) > 0 && !slices.Contains(s.excused, check.Run) {
			tests, reasons = append(tests, fresh...), append(reasons, check.Failure())
		}
	}
	ask := lists.Last(steps[0].asks, func(ask *Ask) bool { return len(ask.Known) > 0 && ask.reply != nil })
	switch {
	case len(tests) == 0 || ask != nil && ask.reply.Action == Approve:
		return nil
	case ask != nil:
		return redo(stage, Redo{Cause: Answered, Reasons: reasons, Text: ask.reply.Text})
	}
	advice := " To accept " + text.Count(len(tests), "old failure") + " in this repository, until a run sees it pass: muster approve " + s.Start.ID + " --known" +
		"\nTo have this run alone go on, and not be verified: muster approve " + s.Start.ID + " --waive"
	return s.asks(Ask{Kind: AskRejection, Step: steps[0].ID, Waivable: true, Known: tests,
		Text: paragraphs(bullets(reasons), "Nothing else fails, and the judges approve."+advice), Advice: fail.Advice(advice)})
}

// StillFailing returns those of the accepted failures that the run has not seen pass.
func (s *State) StillFailing(accepted []KnownFailure) []KnownFailure {
	stage := s.lastStage(func(stage *Stage) bool { return stage.Whole && stage.Status == Done })
	// A test that was taken away has not passed.
	if stage == nil || len(stage.checkOutcome().change().Weakened) > 0 {
		return accepted
	}
	return lists.Filter(accepted, func(known KnownFailure) bool {
		return !slices.ContainsFunc(stage.checks(), func(check CheckResult) bool {
			return check.Run == known.Check && (check.Passed() || check.OnlyTests && !check.MoreToRun && !slices.Contains(names(check.Tests), known.Test))
		})
	})
}
