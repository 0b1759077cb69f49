package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"muster/internal/app"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/work/step"
)

const (
	latelyShown = 6
	lineLength  = 200
)

type overviewPage struct {
	Start   run.Start
	Asks    []ask
	Notices []string
	// Open are the findings that were waived or still stand. Waivers say what was waived, if that was no finding.
	Open        []finding
	Waivers     []string
	Assumed     []run.Exchange
	VerifyAgain bool
	Queue       *run.Queue
	Leftovers   []run.Leftover
	Landing     landing
	// Answer is the one to the request. Once the person has said more, it is part of Remarks.
	Answer   string
	Remarks  []run.Remark
	Graph    graph
	Activity []activity
}

// activity is a step, with its latest action or how it went, and what it changed.
type activity struct {
	run.StepView
	Line    string
	Changed run.Span
}

func (s *Server) overview(r *http.Request, of subject) (_ any, err error) {
	view := of.view
	body := overviewPage{
		Start: of.Start, Asks: asksOf(of), VerifyAgain: of.MayVerifyAgain(), Waivers: of.WaiversBesideFindings(),
		Queue: of.Queued(), Remarks: of.Remarks(), Graph: draw(view.ID, view.Steps, of.title, r.URL.Query().Get("task")),
	}
	if given, ok := s.notices.Load(view.ID); ok {
		body.Notices = given.(*notices).current()
	}
	if of.WordsAwaitReply() {
		body.Notices = append(body.Notices, "your words are kept, and reach the authors once you have replied to what the run asks")
	}
	for _, f := range slices.Concat(run.WithState(view.Findings, run.Waived), run.OpenFindings(view.Findings)) {
		body.Open = append(body.Open, of.finding(app.PlacedFinding{Finding: f}))
	}
	body.Assumed = lists.Filter(of.Exchanges(), func(e run.Exchange) bool { return e.Assumed })
	if !slices.ContainsFunc(body.Remarks, func(remark run.Remark) bool { return remark.Kind == run.Revised }) {
		body.Answer = view.Answer
		body.Remarks = lists.Filter(body.Remarks, func(remark run.Remark) bool { return remark.Kind != run.Answering || remark.Text != view.Answer })
	}
	body.Leftovers, body.Landing = s.leftovers(r.Context(), of), s.landingOf(r.Context(), of)
	body.Activity, err = s.activity(r, of)
	return body, err
}

// leftovers leaves out the checkpoint of an author who was stopped before its first edit.
func (s *Server) leftovers(ctx context.Context, of subject) []run.Leftover {
	return lists.Filter(of.Leftovers(), func(left run.Leftover) bool {
		same, _ := s.app.Repo.SameFiles(ctx, left.From, left.To)
		return !same
	})
}

// activity lists the steps at work, and then the last few that have been.
func (s *Server) activity(r *http.Request, of subject) ([]activity, error) {
	logs, err := s.app.Logs(r.Context(), of.view.ID)
	if err != nil {
		return nil, err
	}
	var working, earlier []activity
	for _, v := range of.view.Steps {
		if v.Status == run.Running {
			working = append(working, activity{StepView: v, Line: text.Line(step.LastAction(logs.Transcript(v.ID, v.Tries)), lineLength)})
		} else if v.Tries > 0 || !v.Ended.IsZero() {
			v.Ended = cmp.Or(of.Step(v.ID).Ended, v.Began)
			earlier = append(earlier, activity{StepView: v, Line: v.Summary})
		}
	}
	slices.SortStableFunc(earlier, func(a, b activity) int { return b.Ended.Compare(a.Ended) })
	earlier = earlier[:min(len(earlier), latelyShown)]
	for i, v := range earlier {
		if tries := of.Tries(v.ID); len(tries) > 0 {
			earlier[i].Changed = run.Span{From: tries[0].Found, To: tries[len(tries)-1].Left}
		}
	}
	return append(working, earlier...), nil
}
