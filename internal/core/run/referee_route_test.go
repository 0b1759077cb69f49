package run_test

import (
	"cmp"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// routeBooks are the referee's books on reroutes, and on questions about a run that has ended.
type routeBooks struct {
	// reroutes counts those by agents since the person last spoke, and spoke is set once the person has since the pins were given.
	reroutes int
	spoke    bool
	// rerouter is the step whose reroute the next plan follows.
	rerouter *run.Step
	// handedOn are an author's edits that the next author must have.
	handedOn []string
	// asked is the run as it stood when the person put a question to it, while nothing else has been done to it.
	asked *run.View
	// answers are the steps that have finished since the person's latest message.
	answers []string
}

func (r *referee) seeRoute(e run.Event) {
	s, books := r.state, &r.route
	switch {
	case e.Told != nil:
		books.reroutes, books.spoke = 0, true
	case e.Reopened != nil:
		if books.asked = nil; e.Reopened.Feedback != "" && s.End != nil {
			books.reroutes, books.spoke, books.answers = 0, true, nil
		}
		if e.Reopened.Question {
			books.asked = new(s.View(false))
		}
	case e.Adopted != nil:
		books.asked, books.handedOn = nil, nil
	case e.Rerouted != nil && !e.Rerouted.Declined:
		r.reroutes(*e.Rerouted)
	case e.Planned != nil:
		r.plans(e.Planned.Assessment)
	case e.Finished != nil && e.Finished.Result != nil:
		books.answers = append(books.answers, e.Finished.Step)
	case e.Ended != nil:
		r.endsRoute(*e.Ended)
	}
}

func (r *referee) reroutes(reroute run.Reroute) {
	s, books := r.state, &r.route
	if books.asked, books.rerouter = nil, s.Step(reroute.Step); books.rerouter == nil {
		return
	}
	books.reroutes++
	r.require(books.reroutes <= 2, "a third reroute since the person spoke")
	if step := books.rerouter; step.Kind == result.Build && reroute.Question {
		// The person may have moved the branch back since the author began.
		unedited := r.holds(s.Head, step.Outcome.Work) || r.holds(s.Stage(step.Stage).Onto, step.Outcome.Work)
		r.require(step.Pass == 1 && unedited, "%s makes a question of a change that has begun", step.ID)
	} else if step.Kind == result.Build && reroute.Stops != "" {
		books.handedOn = lists.Without(r.contents[step.Outcome.Work], r.contents[s.Stage(step.Stage).Onto]...)
	}
	if reroute.From != nil {
		r.require(s.Tip == "", "the base moves under a branch")
	}
}

func (r *referee) plans(a triage.Assessment) {
	s, books := r.state, &r.route
	old, step := s.Assessment, books.rerouter
	if books.rerouter, books.asked = nil, nil; step == nil {
		return
	}
	r.require(old.Pins.Level == "" || a.Level == old.Pins.Level || books.spoke && !s.Stage(step.Stage).Writes(), "%s overrules the pinned level", step.ID)
	r.require(old.Pins.Entry == "" || old.Pins.Emergency != "" || books.spoke || a.Entry == old.Pins.Entry, "%s overrules the pinned entry", step.ID)
	if s.Stage(step.Stage).Writes() {
		r.require(a.Level.AtLeast(old.Level) && a.Risk.AtLeast(old.Risk), "%s lowers %s at %s risk to %s at %s", step.ID, old.Level, old.Risk, a.Level, a.Risk)
	}
}

func (r *referee) endsRoute(end run.End) {
	s, books := r.state, &r.route
	if was := books.asked; was != nil {
		r.require(end.Status == was.Status && end.Verified == was.Verified && s.Tip == was.Commit, "a question leaves the run %s, verified %t, at %s", end.Status, end.Verified, s.Tip)
	}
	books.asked = nil
	if end.Status == run.Done {
		r.require(r.keeps(books.handedOn), "the edits of the author who handed on are lost")
	}
	answering := slices.ContainsFunc(books.answers, func(id string) bool {
		step := cmp.Or(s.Step(id), &run.Step{})
		return step.Part == plan.PartAuthor && (s.Stage(step.Stage).Has(result.Answer) || step.Kind == result.Review)
	})
	r.require(s.Answer() == "" || answering || len(s.Documents()) > 0, "the answer is from before the person's latest message")
}

// checkGraph requires that no stage comes after itself.
func (r *referee) checkGraph() {
	ordered := map[string]bool{}
	for before := -1; len(ordered) > before; {
		before = len(ordered)
		for _, stage := range r.state.Stages {
			if !slices.ContainsFunc(stage.Needs, func(need string) bool { return !ordered[need] && r.state.Stage(need) != nil }) {
				ordered[stage.ID] = true
			}
		}
	}
	for _, stage := range r.state.Stages {
		r.require(ordered[stage.ID], "%s, which needs %v, waits for itself", stage.ID, stage.Needs)
	}
}
