package run

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/text"
)

// This file says what commands and judges have made of the criteria.

// owesRuling reports whether the person has told the authors something since the whole branch was last judged.
func (s *State) owesRuling() bool {
	stage := s.lastJudged()
	return stage != nil && slices.ContainsFunc(s.criteriaOf(stage), func(c Criterion) bool {
		return c.Told && !slices.ContainsFunc(stage.current(plan.PartJudge), func(judge *Step) bool { return judge.beganAt > c.at })
	})
}

// criterionObjections returns why a judge's rulings fail the attempt.
func (s *State) criterionObjections(stage *Stage, judge *Step) (reasons []string) {
	for _, c := range s.criteriaOf(stage) {
		rulings := rulingsBy(judge, c)
		command := stage.commandOf(c)
		failed := slices.IndexFunc(rulings, func(r result.Criterion) bool { return !r.OK })
		switch {
		case c.at > judge.beganAt: // The work goes back to its author with those words anyway.
		case len(rulings) == 0:
			reasons = append(reasons, fmt.Sprintf("%s did not rule on %s (%s)", judge.Role, c.ID, c.Text))
		case s.overrules(judge, rulings[0], c, command):
		case failed >= 0 && c.Anti:
			reasons = append(reasons, fmt.Sprintf("%s: %s: %s%s. Evidence: %s", judge.Role, c.ID, brokenAnti, strings.TrimSuffix(c.Text, "."), rulings[failed].Evidence))
		case failed >= 0:
			reasons = append(reasons, fmt.Sprintf("%s: %s (%s) does not hold: %s", judge.Role, c.ID, c.Text, rulings[failed].Evidence))
		case command.Status == CheckFailed && s.tolerated(command):
			reasons = append(reasons, s.describeFailure(command, ""))
		}
	}
	return reasons
}

const brokenAnti = "this happened, and must not: "

// describeFailure says why a command failed and, for an anti-criterion, what that means.
func (s *State) describeFailure(check CheckResult, when string) string {
	if i := slices.IndexFunc(s.Criteria, func(c Criterion) bool { return c.ID == check.Criterion && c.Anti }); i >= 0 {
		return check.Criterion + ": " + brokenAnti + strings.TrimSuffix(text.Line(s.Criteria[i].Text, whyLength), ".") + ". " + check.describe(when)
	}
	return check.describe(when)
}

func rulingsBy(judge *Step, c Criterion) []result.Criterion {
	return lists.Filter(judge.result().Criteria, func(r result.Criterion) bool { return strings.EqualFold(r.ID, c.ID) })
}

// commandOf returns how the criterion's command went in the present pass. Its status is empty if it was not tried.
func (st *Stage) commandOf(c Criterion) CheckResult {
	for _, check := range st.checkOutcome().Checks {
		if check.Criterion == c.ID {
			return check
		}
	}
	return CheckResult{}
}

// overrules reports whether a judge finds that the person's later words contradict the criterion. After a revision,
// a command agent also says so by passing one whose command fails, since it may have been written before `overruled`.
func (s *State) overrules(judge *Step, ruling result.Criterion, c Criterion, command CheckResult) bool {
	isCommandAgent := len(s.Settings.Agents[judge.Begin.Agent].Command) > 0
	return c.MayGiveWay && ruling.Overruled || c.revised && isCommandAgent && ruling.OK && command.Status == CheckFailed
}

// Ruling is a criterion with the latest word on it.
type Ruling struct {
	Criterion
	// OK is nil until a judge or the criterion's command has ruled, and also with Overruled or NotRun.
	OK *bool `json:"ok"`
	// Overruled is set when a judge has found that the person's later words contradict it.
	Overruled bool `json:"outranked,omitempty"`
	// NotRun is set when a judge has passed it, though its command never ran to an end.
	NotRun   bool     `json:"not_run,omitempty"`
	Evidence []string `json:"evidence,omitempty"`
	// Output is the end of what its command printed, if that failed.
	Output string `json:"output,omitempty"`
}

// Verdict words the ruling, to follow the criterion's id.
func (r Ruling) Verdict() string {
	switch {
	case r.Overruled:
		return "is overruled by later feedback"
	case r.NotRun:
		return "is unproven, since its command did not run"
	case r.OK == nil:
		return "not ruled on"
	case *r.OK:
		return "holds"
	case r.Anti:
		return "is broken"
	}
	return "does not hold"
}

// Subject is the criterion's text, as it reads after the verdict.
func (r Ruling) Subject() string {
	switch {
	case r.Told:
		return "you said: " + r.Text
	case !r.Anti:
		return r.Text
	case r.OK != nil && !*r.OK:
		return brokenAnti + r.Text
	}
	return "must not happen: " + r.Text
}

// rulingOn gathers what its command and the judges said of a criterion. One "no" decides.
func (s *State) rulingOn(c Criterion, stage *Stage) Ruling {
	ruling, command := Ruling{Criterion: c}, stage.commandOf(c)
	ruling.MayGiveWay = false
	var votes []bool
	for _, judge := range stage.current(plan.PartJudge) {
		for _, ruled := range rulingsBy(judge, c) {
			overruled := s.overrules(judge, ruled, c, command)
			ruling.Overruled, votes = ruling.Overruled || overruled, append(votes, ruled.OK || overruled)
			ruling.Evidence = append(ruling.Evidence, judge.Role+": "+ruled.Evidence)
		}
	}
	ran := command.Passed() || command.Status == CheckFailed
	if ran {
		ruling.Evidence = slices.Insert(ruling.Evidence, 0, "`"+command.Run+"` "+string(command.Status))
	}
	if command.Status == CheckFailed {
		ruling.Output = command.Output
	}
	switch {
	case slices.Contains(votes, false) || command.Status == CheckFailed && !ruling.Overruled:
		ruling.OK, ruling.Overruled = new(false), false
	case ruling.Overruled || !ran && len(votes) == 0:
	case c.Check != "" && !ran:
		ruling.NotRun = true
	default:
		ruling.OK = new(true)
	}
	return ruling
}

// rulingsOf returns the latest word on a stage's criteria. The whole branch has those too that earlier stages found overruled,
// and a task those of the run's only if it broke them.
func (s *State) rulingsOf(stage *Stage) (rulings []Ruling) {
	held := s.criteriaOf(stage)
	for _, c := range s.Criteria {
		if i := slices.IndexFunc(held, func(other Criterion) bool { return other.ID == c.ID }); i >= 0 {
			if ruling := s.rulingOn(held[i], stage); c.Stage == stage.criteriaOwner() || ruling.OK != nil && !*ruling.OK {
				rulings = append(rulings, ruling)
			}
		} else if stage.Whole && c.overruledIn != "" {
			ruling := s.rulingOn(c, s.stages[c.overruledIn])
			ruling.OK, ruling.Overruled, ruling.NotRun = nil, true, false
			rulings = append(rulings, ruling)
		}
	}
	return rulings
}
