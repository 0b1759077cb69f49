package run

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/text"
)

// Criterion is something that must hold when the run is done.
type Criterion struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	Check string `json:"check,omitempty"`
	Anti  bool   `json:"anti,omitempty"`
	// Stage is set when the criterion belongs to one task, not to the run.
	Stage string `json:"stage,omitempty"`
	// Request is set when the criterion is the request itself; Text is then its title.
	Request bool `json:"request,omitempty"`
	// Told is set when Text is what the person told the authors.
	Told bool `json:"told,omitempty"`
	// MayGiveWay is set once the person has said more, which a judge may find to overrule the criterion.
	MayGiveWay bool `json:"may_give_way,omitempty"`

	// revised is set once the person has asked the finished run for a change.
	revised bool
	// at is the number of the event that added it.
	at int
}

func (s *State) addCriterion(c Criterion) {
	if c.Told {
		s.letCriteriaGiveWay(false)
	}
	c.at = s.Events
	s.Criteria = append(s.Criteria, c)
}

func (s *State) letCriteriaGiveWay(revised bool) {
	s.Criteria = lists.Map(s.Criteria, func(c Criterion) Criterion {
		c.MayGiveWay, c.revised = true, c.revised || revised
		return c
	})
}

// firstCriterion is the request itself, unless that only began a brainstorm or was put as a question.
func (s *State) firstCriterion() Criterion {
	first := Criterion{ID: "C" + strconv.Itoa(len(s.Criteria)+1), MayGiveWay: len(s.Criteria) > 0}
	var rerouted *result.Reroute
	if answer := s.lastStage(func(stage *Stage) bool { return stage.Has(result.Answer) && s.isRetired(stage) }); answer != nil {
		rerouted = cmp.Or(answer.latest(result.Answer), &Step{}).result().Reroute
	}
	switch brief := s.writtenBrief(); {
	case brief != nil:
		first.Text = "The product that " + brief.Path + " describes is built, within the scope that it sets."
	case rerouted != nil:
		first.Text = "The change that the request calls for is made: " + text.Line(rerouted.Why, whyLength)
	default:
		first.Text, first.Request = s.Title(), true
	}
	return first
}

// stated leaves out the criteria that the person added along the way, which do not say what the work is.
func stated(criteria []Criterion) []Criterion {
	return lists.Filter(criteria, func(c Criterion) bool { return !c.Told })
}

// takeCriteria numbers the criteria that a wave's authors stated and the run lacks.
func (s *State) takeCriteria(stage *Stage, wave []*Step) []Event {
	var offered []result.Criterion
	for _, step := range wave {
		if step.Kind == result.Gather || step.Kind == result.Build {
			offered = append(offered, step.result().Criteria...)
		}
	}
	if criteria := s.numberCriteria(nil, stage.criteriaOwner(), offered); len(criteria) > 0 {
		return []Event{{Added: &Addition{Criteria: criteria}}}
	}
	return nil
}

// numberCriteria appends to fresh those of the offered criteria that the owner does not have yet.
func (s *State) numberCriteria(fresh []Criterion, owner string, offered []result.Criterion) []Criterion {
	for _, criterion := range offered {
		known := func(c Criterion) bool {
			return c.Stage == owner && sameWords(c.Text, criterion.Text) && (criterion.Check == "" || c.Check == criterion.Check)
		}
		if !slices.ContainsFunc(s.Criteria, known) && !slices.ContainsFunc(fresh, known) {
			id := "C" + strconv.Itoa(len(s.Criteria)+len(fresh)+1)
			fresh = append(fresh, Criterion{ID: id, Text: criterion.Text, Check: criterion.Check, Anti: criterion.Anti, Stage: owner})
		}
	}
	return fresh
}

// criteriaOf returns what a stage's code is judged by. A task is held to the run's anti-criteria too,
// but not to their commands, which may need the whole of the work.
func (s *State) criteriaOf(stage *Stage) (criteria []Criterion) {
	own := lists.Filter(s.Criteria, func(c Criterion) bool { return c.Stage == stage.criteriaOwner() })
	for _, c := range s.Criteria {
		if stage.Task != nil && c.Stage == "" && c.Anti && !slices.ContainsFunc(own, func(other Criterion) bool { return other.Anti && sameWords(other.Text, c.Text) }) {
			c.Check = ""
			criteria = append(criteria, c)
		}
	}
	return lists.Filter(append(criteria, own...), func(c Criterion) bool { return !slices.Contains(s.dropped, c.ID) })
}

// citedBy returns the run's criteria that a task names by id, and is not held to itself.
func (s *State) citedBy(task *result.Task) []Criterion {
	if task == nil {
		return nil
	}
	words := text.Words(task.Details + " " + strings.Join(lists.Map(task.Criteria, func(c result.Criterion) string { return c.Text }), " "))
	return lists.Filter(s.Criteria, func(c Criterion) bool {
		return c.Stage == "" && !c.Anti && !slices.Contains(s.dropped, c.ID) && slices.Contains(words, strings.ToLower(c.ID))
	})
}

// criteriaOwner is the stage's id if it has criteria of its own, and empty if it shares the run's.
func (st *Stage) criteriaOwner() string {
	if st.Checked && !st.Whole {
		return st.ID
	}
	return ""
}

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
		case c.overruledBy(rulings[0], command):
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
	for _, step := range st.current(plan.PartCheck) {
		if i := slices.IndexFunc(step.Outcome.Checks, func(check CheckResult) bool { return check.Criterion == c.ID }); i >= 0 {
			return step.Outcome.Checks[i]
		}
	}
	return CheckResult{}
}

// overruledBy reports whether a judge finds that the person's later words contradict the criterion.
// After a revision, passing one whose command fails says so too, since older command agents know no other way.
func (c Criterion) overruledBy(ruling result.Criterion, command CheckResult) bool {
	return c.MayGiveWay && ruling.Overruled || c.revised && ruling.OK && command.Status == CheckFailed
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
func (st *Stage) rulingOn(c Criterion, judges []*Step) Ruling {
	ruling, command := Ruling{Criterion: c}, st.commandOf(c)
	ruling.MayGiveWay = false
	var votes []bool
	for _, judge := range judges {
		for _, ruled := range rulingsBy(judge, c) {
			overruled := c.overruledBy(ruled, command)
			ruling.Overruled, votes = ruling.Overruled || overruled, append(votes, ruled.OK || overruled)
			ruling.Evidence = append(ruling.Evidence, judge.Role+": "+ruled.Evidence)
		}
	}
	ran := command.Passed() || command.Status == CheckFailed
	if ran {
		ruling.Evidence = slices.Insert(ruling.Evidence, 0, "`"+command.Run+"` "+string(command.Status))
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
