package web

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/run"
	"muster/internal/view/report"
	"muster/internal/work/step"
)

// subject is the run that a page is about.
type subject struct {
	*run.State
	view   run.View
	origin origin
	// landing is the last merge or push of it that a page has asked for.
	landing job
}

func (of subject) title(stage string) string { return of.Stage(stage).Name() }

// ofRun makes a handler of a function that returns the body of one of a run's pages.
func (s *Server) ofRun(name string, body func(*http.Request, subject) (any, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id, err := s.app.Find(r.Context(), r.PathValue("run"))
		if err != nil {
			return err
		}
		// The job is looked at first: one that has ended has stored all it had.
		landing := s.jobs.last(s.jobOf(id))
		state, owned, err := s.app.State(r.Context(), id)
		if err != nil {
			return err
		}
		view := s.app.WithMerged(r.Context(), state.View(owned))
		p := page{Name: name, Title: view.Title, Run: &view, Events: "/events?run=" + id}
		p.Origin = origin{Run: id, files: s.app.Citable(r.Context(), state)}
		p.Busy = landing.Working || view.Status == run.Running && slices.Contains([]string{"overview", "timeline", "step"}, name)
		if p.Body, err = body(r, subject{state, view, p.Origin, landing}); err != nil {
			return err
		}
		return s.render(w, r, http.StatusOK, p)
	}
}

const maxShown = 256 << 10

type stepPage struct {
	// Try is the one that is shown or, of a step that has not been tried, only the step.
	run.Try
	All                            []run.Try
	Title, Brief, Transcript, JSON string
}

func (s *Server) step(r *http.Request, of subject) (any, error) {
	logs, err := s.app.Logs(r.Context(), of.view.ID)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(of.view.Steps, func(v run.StepView) bool { return v.ID == r.URL.Query().Get("id") })
	if i < 0 {
		return nil, errNoPage
	}
	shown := of.view.Steps[i]
	body := stepPage{Try: run.Try{StepView: shown}, All: of.Tries(shown.ID), Title: of.title(shown.Stage)}
	if n, _ := strconv.Atoi(r.URL.Query().Get("try")); n >= 1 && n < len(body.All) {
		body.Try = body.All[n-1]
	} else if len(body.All) > 0 {
		// Only the view knows that a try is not at work, for lack of a process.
		if body.Try = body.All[len(body.All)-1]; body.Status == run.Running {
			body.Status = shown.Status
		}
	}
	body.Brief = readEnd(logs.Brief(shown.ID, body.Tries))
	body.Transcript = readEnd(logs.Transcript(shown.ID, body.Tries))
	if body.Outcome.Result != nil {
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(body.Outcome.Result)
		body.JSON = out.String()
	}
	return body, err
}

func readEnd(path string) string {
	end, cut := step.ReadEnd(path, maxShown)
	if cut {
		return "[only the end is shown; muster logs prints it all]\n" + end
	}
	return end
}

func documents(_ *http.Request, of subject) (any, error) { return of.Documents(), nil }

// rulings are criteria, with the run whose files their evidence cites.
type rulings struct {
	Origin   origin
	Criteria any
}

func criteria(_ *http.Request, of subject) (any, error) { return report.Of(of.State, false), nil }
