package run

import (
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// objections returns why a finished step fails its attempt. There is no
// weighted score: one objection is enough, whatever a verdict says.
func (s *State) objections(stage *Stage, step *Step) []string {
	switch {
	case step.Kind == result.Split:
		return plan.CheckSplit(step.result().Tasks, s.Assessment.Level)
	case step.Part == plan.PartJudge:
		return s.judgeObjections(stage, step)
	}
	o := step.Outcome
	reasons := slices.Clone(o.Problems)
	if len(o.Conflicts) > 0 {
		reasons = append(reasons, "The work conflicts with what the branch has gained since. Resolve the conflict markers, keeping what both sides meant, in: "+strings.Join(o.Conflicts, ", "))
	}
	when := ""
	if step.Kind == result.Merge {
		when = " once the work was merged with what the branch has gained"
	}
	for _, check := range o.Checks {
		if check.Status == CheckFailed && !s.tolerated(check) {
			reasons = append(reasons, s.describeFailure(check, when))
		}
	}
	return append(reasons, s.bulkyObjection(stage, step)...)
}

// tolerated failures are put before the judges instead of failing the attempt.
func (s *State) tolerated(check CheckResult) bool {
	if check.Criterion == "" {
		return !check.Blocks(s.excused)
	}
	return slices.ContainsFunc(s.Criteria, func(c Criterion) bool { return c.ID == check.Criterion && c.MayGiveWay })
}

// bulkyObjection puts a large or binary file before its author once. If it stays, the judges and the person are told.
func (s *State) bulkyObjection(stage *Stage, step *Step) []string {
	fresh := step.Outcome.change().Bulky
	if step.Part != plan.PartCheck || step.Attempt > 0 || len(fresh) == 0 || !stage.Pass.Authored {
		return nil
	}
	path := func(entry string) string { return entry[:max(strings.LastIndex(entry, " ("), 0)] }
	var seen []string
	for _, other := range s.steps {
		if other.digested && other.Attempt == 0 && other.Part == plan.PartCheck {
			seen = append(seen, lists.Map(other.Outcome.change().Bulky, path)...)
		}
	}
	fresh = lists.Filter(fresh, func(entry string) bool { return !slices.Contains(seen, path(entry)) })
	if len(fresh) == 0 {
		return nil
	}
	return []string{"The work adds large or binary files: " + text.List(fresh, namesShown) +
		". Delete any that was built or downloaded along the way. Leave one that belongs in the repository, and say why in `summary`."}
}

func (s *State) judgeObjections(stage *Stage, step *Step) []string {
	review := step.result()
	var reasons []string
	for _, finding := range review.Findings {
		if finding.Blocks() {
			reasons = append(reasons, step.Role+": "+describeFinding(finding))
		}
	}
	if review.Verdict == result.Reject && len(review.Findings) == 0 {
		reasons = append(reasons, step.Role+" rejected it: "+review.Summary)
	}
	if !stage.Checked {
		return reasons
	}
	return append(reasons, s.criterionObjections(stage, step)...)
}

func describeFinding(finding result.Finding) string {
	if finding.Path == "" {
		return finding.Text
	}
	return finding.Text + " (" + finding.Path + ")"
}

func (s *State) fixesBug() bool {
	return s.Assessment.Entry == triage.FixBug || s.Assessment.Entry == triage.Debug
}

// guardTheDiff reads the real diff, and how the checks went. It only ever raises the risk and adds judges.
func (s *State) guardTheDiff(stage *Stage, step *Step) []Event {
	if step.Part != plan.PartCheck && step.Part != plan.PartFinal || !stage.Checked || stage.onlyRechecks() && len(s.codeJudges()) > 0 {
		return nil
	}
	change := step.Outcome.change()
	if stage.onlyRechecks() {
		change = Change{} // The code is as it was, but an old failure that only shows now still needs a judge.
	}
	seen := s.Assessment
	if len(change.Files) > 0 {
		seen = s.routes().Inspect(s.Assessment, change.Files)
	}
	raised := seen.Risk != s.Assessment.Risk
	judges := plan.Guards(seen, raised, len(change.Files), len(change.Weakened), s.Settings)
	undecided := func(check CheckResult) bool {
		return check.OnlyOldFailures() || check.SetAside() || check.Criterion != "" && (check.TimedOut || check.Status == CheckFailed && s.tolerated(check))
	}
	// An author who asked for another route may have stopped half way, which no check need notice.
	mayHaveStopped := slices.ContainsFunc(stage.current(plan.PartAuthor), func(author *Step) bool { return author.result().Reroute != nil })
	// No check can tell whether the person's words were followed, or a finding fixed.
	needsRuling := stage.Whole && !stage.onlyRechecks() && (slices.ContainsFunc(s.criteriaOf(stage), func(c Criterion) bool { return c.Told }) ||
		slices.ContainsFunc(s.findings, func(f *Finding) bool { return f.Requested && f.IsOpen() }))
	if len(stage.Judges)+len(judges) == 0 && (mayHaveStopped || needsRuling || slices.ContainsFunc(step.Outcome.Checks, undecided)) {
		judges = []string{"reviewer"}
	}
	judges = lists.Filter(judges, func(judge string) bool {
		return !slices.Contains(stage.Judges, judge) && (!stage.Optional || !slices.Contains(s.guards, judge))
	})
	if !raised && len(judges) == 0 {
		return nil
	}
	return []Event{{Raised: &Raise{Stage: stage.ID, Assessment: seen, Judges: judges}}}
}
