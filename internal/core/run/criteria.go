package run

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/lists"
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
	// overruledIn is the stage that passed with the criterion overruled.
	overruledIn string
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
	return lists.Filter(append(criteria, own...), func(c Criterion) bool {
		return !slices.Contains(s.dropped, c.ID) && (c.overruledIn == "" || c.overruledIn == stage.ID)
	})
}

// keepOverruled spares later stages the criteria that a stage's judges have found overruled.
func (s *State) keepOverruled(stage *Stage) {
	if !stage.Whole || stage.onlyRechecks() {
		return
	}
	for _, ruling := range s.rulingsOf(stage) {
		if ruling.Overruled && ruling.overruledIn == "" {
			s.Criteria = slices.Clone(s.Criteria)
			s.Criteria[slices.IndexFunc(s.Criteria, func(c Criterion) bool { return c.ID == ruling.ID })].overruledIn = stage.ID
		}
	}
}

// fromPerson returns the event that makes a criterion of the person's words, unless they have just said the same.
func (s *State) fromPerson(words string, told bool) []Event {
	if n := len(s.Criteria); n > 0 && sameWords(s.Criteria[n-1].Text, words) {
		return nil
	}
	return []Event{{Added: &Addition{Criteria: []Criterion{{ID: "C" + strconv.Itoa(len(s.Criteria)+1), Text: words, Told: told}}}}}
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
