package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"muster/internal/app"
	"muster/internal/core/run"
	"muster/internal/core/triage"
	"muster/internal/view/measure"
)

// recentRuns bounds what the list and the plots read.
const recentRuns = 500

func (s *Server) runs(w http.ResponseWriter, r *http.Request) error {
	limit := recentRuns
	if r.URL.Query().Has("all") {
		limit = 0
	}
	views, err := s.app.Runs(r.Context(), limit)
	if err != nil {
		return err
	}
	var body struct {
		Waiting, Working, Ended []run.View
		More                    bool
	}
	body.More = limit > 0 && len(views) == limit
	for _, view := range views {
		switch {
		case view.Status.Over():
			body.Ended = append(body.Ended, view)
		case view.Status == run.Running && len(view.Asks) == 0:
			body.Working = append(body.Working, view)
		default:
			body.Waiting = append(body.Waiting, view)
		}
	}
	p := page{Name: "runs", Title: "Runs", Events: "/events", Body: body}
	p.Busy = slices.ContainsFunc(views, func(view run.View) bool { return view.Status == run.Running })
	if len(body.Waiting) > 0 {
		p.Title = fmt.Sprintf("(%d) Runs", len(body.Waiting))
	}
	return s.render(w, r, http.StatusOK, p)
}

type memory struct {
	Decisions []run.Decision
	Lessons   []app.Lesson
}

func (s *Server) memory(w http.ResponseWriter, r *http.Request) (err error) {
	var body memory
	if body.Decisions, err = s.app.Decisions(r.Context()); err != nil {
		return err
	}
	if body.Lessons, err = s.app.Lessons(r.Context()); err != nil {
		return err
	}
	slices.Reverse(body.Decisions)
	slices.Reverse(body.Lessons)
	return s.render(w, r, http.StatusOK, page{Name: "memory", Title: "Decisions and lessons", Events: "/events", Body: body})
}

// plot is a table of bars, with a row for each group of steps.
type plot struct {
	By   string
	Rows []plotRow
}

type plotRow struct {
	measure.Tally
	Bars [3]plotBar
}

// plotBar has no label where nothing was measured.
type plotBar struct {
	Percent     float64
	Label, Note string
}

func (s *Server) stats(w http.ResponseWriter, r *http.Request) error {
	views, err := s.app.Runs(r.Context(), recentRuns)
	if err != nil {
		return err
	}
	levels := measure.Tallies(views, measure.ByLevel)
	slices.SortFunc(levels, func(a, b measure.Tally) int {
		return cmp.Compare(slices.Index(triage.Levels, triage.Level(a.Name)), slices.Index(triage.Levels, triage.Level(b.Name)))
	})
	body := struct {
		Runs  int
		Plots []plot
	}{len(views), []plot{
		plotOf("role", measure.Tallies(views, measure.ByRole)), plotOf("agent", measure.Tallies(views, measure.ByAgent)), plotOf("level", levels),
	}}
	return s.render(w, r, http.StatusOK, page{Name: "stats", Title: "Statistics", Events: "/events", Body: body})
}

func plotOf(by string, tallies []measure.Tally) plot {
	var dearest float64
	var longest time.Duration
	for _, t := range tallies {
		dearest, longest = max(dearest, t.USD), max(longest, t.Time)
	}
	p := plot{By: by}
	for _, t := range tallies {
		row := plotRow{Tally: t}
		if t.Priced > 0 {
			row.Bars[0] = plotBar{percent(t.USD, dearest), usd(t.USD), usd(t.USD/float64(t.Priced)) + " a step"}
		}
		row.Bars[1] = plotBar{percent(t.Time, longest), duration(t.Time), duration(t.Time/time.Duration(t.Steps)) + " a step"}
		if rate := percent(t.Passed, t.Judged); t.Judged > 0 {
			row.Bars[2] = plotBar{rate, fmt.Sprintf("%.0f%%", rate), fmt.Sprintf("%d of %d", t.Passed, t.Judged)}
		}
		p.Rows = append(p.Rows, row)
	}
	return p
}

// percent is rounded to what a drawing needs.
func percent[N ~int | ~int64 | ~float64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(int(10_000*float64(part)/float64(whole))) / 100
}
