package web

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"muster/internal/app"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/view/report"
)

// subject is the run that a page is about.
type subject struct {
	*run.State
	view run.View
}

// title names a stage, or its task.
func (of subject) title(id string) string {
	stage := of.Stage(id)
	if stage.Task != nil {
		return stage.Task.Title
	}
	return cmp.Or(stage.Title, id)
}

// ofRun makes a handler of a function that returns the body of one of a run's pages.
func (s *Server) ofRun(name string, body func(*http.Request, subject) (any, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id, err := s.app.Find(r.Context(), r.PathValue("run"))
		if err != nil {
			return err
		}
		state, owned, err := s.app.State(r.Context(), id)
		if err != nil {
			return err
		}
		view := state.View(owned)
		p := page{Name: name, Title: view.Title, Run: &view, Events: "/events?run=" + id, Stamp: stamp(state, owned)}
		p.Busy = view.Status == run.Running && slices.Contains([]string{"overview", "timeline", "step"}, name)
		if p.Body, err = body(r, subject{state, view}); err != nil {
			return err
		}
		return s.render(w, r, http.StatusOK, p)
	}
}

// ask is an open ask, with what the person needs to reply to it.
type ask struct {
	run.Ask
	Run string
	// Gated is the document at a gate.
	Gated *run.Document
}

func askOf(of subject, open run.Ask) ask {
	a := ask{Ask: open, Run: of.view.ID}
	for _, document := range of.Documents() {
		if document.Path == open.Document {
			a.Gated = &document
		}
	}
	return a
}

// activity is a step, with its latest action or how it went.
type activity struct {
	run.StepView
	Line string
}

const (
	latelyShown = 6
	maxShown    = 256 << 10
	lineLength  = 200
)

func (s *Server) overview(r *http.Request, of subject) (any, error) {
	logs, err := s.app.Logs(r.Context(), of.view.ID)
	if err != nil {
		return nil, err
	}
	body := struct {
		Start    run.Start
		Asks     []ask
		Graph    graph
		Activity []activity
	}{Start: of.Start, Graph: draw(of.view.ID, of.view.Steps, of.title, r.URL.Query().Get("task"))}
	for _, open := range of.view.Asks {
		body.Asks = append(body.Asks, askOf(of, open))
	}
	var ended []activity
	for _, step := range of.view.Steps {
		if step.Status == run.Running {
			said := strings.TrimSpace(readEnd(logs.Transcript(step.ID, step.Tries), 4<<10))
			body.Activity = append(body.Activity, activity{step, text.Line(said[strings.LastIndexByte(said, '\n')+1:], lineLength)})
		} else if !step.Ended.IsZero() {
			ended = append(ended, activity{step, step.Summary})
		}
	}
	slices.SortStableFunc(ended, func(a, b activity) int { return b.Ended.Compare(a.Ended) })
	body.Activity = append(body.Activity, ended[:min(len(ended), latelyShown)]...)
	return body, nil
}

func (s *Server) step(r *http.Request, of subject) (any, error) {
	logs, err := s.app.Logs(r.Context(), of.view.ID)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(of.view.Steps, func(step run.StepView) bool { return step.ID == r.URL.Query().Get("id") })
	if i < 0 {
		return nil, errNoPage
	}
	body := struct {
		Step                           run.StepView
		Outcome                        run.Outcome
		Tries                          []int
		Try                            int
		Title, Brief, Transcript, JSON string
	}{Step: of.view.Steps[i], Title: of.title(of.view.Steps[i].Stage)}
	for try := range body.Step.Tries {
		body.Tries = append(body.Tries, try+1)
	}
	if body.Try, _ = strconv.Atoi(r.URL.Query().Get("try")); !slices.Contains(body.Tries, body.Try) {
		body.Try = body.Step.Tries
	}
	body.Brief = readEnd(logs.Brief(body.Step.ID, body.Try), maxShown)
	body.Transcript = readEnd(logs.Transcript(body.Step.ID, body.Try), maxShown)
	if taken := of.Step(body.Step.ID); taken != nil {
		body.Outcome = taken.Outcome
	}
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

// readEnd returns the last bytes of a file as plain text. A step that has not begun has no file.
func readEnd(path string, limit int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	cut := ""
	if at, err := file.Seek(-limit, io.SeekEnd); err == nil && at > 0 {
		cut = "[only the end is shown; muster logs prints it all]\n"
	}
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return cut + text.Plain(string(data))
}

func documents(_ *http.Request, of subject) (any, error) { return of.Documents(), nil }

func decisions(_ *http.Request, of subject) (any, error) {
	body := memory{Decisions: of.Decisions}
	body.Lessons = lists.Map(of.Lessons, func(lesson string) app.Lesson { return app.Lesson{Text: lesson} })
	return body, nil
}

func criteria(_ *http.Request, of subject) (any, error) { return report.Of(of.State, false), nil }
