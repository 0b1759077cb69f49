package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"

	"muster/internal/app"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// draft is a request as the person has typed it.
type draft struct {
	Text, Budget string
	Pins         triage.Pins
}

// Mark differs between drafts, so that a run starts only from the plan that was shown.
func (d draft) Mark() string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", d))) }

// choice is a flag that the form offers.
type choice struct {
	Name, Chosen string
	Values       any
}

// Choices are the values that can be pinned.
func (d draft) Choices() []choice {
	return []choice{
		{"entry", string(d.Pins.Entry), triage.Entries}, {"level", string(d.Pins.Level), triage.Levels},
		{"risk", string(d.Pins.Risk), triage.Risks}, {"autonomy", string(d.Pins.Autonomy), triage.Autonomies},
	}
}

type requestPage struct {
	Draft   draft
	Plan    *app.Plan
	Graph   graph
	Problem string
	// Replanned is set when the person meant to start a plan, and had edited its request.
	Replanned bool
	// Uploaded is set when files came with the form, which this page cannot put back in it.
	Uploaded bool
}

func (s *Server) blankRequest(w http.ResponseWriter, r *http.Request) error {
	return s.render(w, r, http.StatusOK, page{Name: "new", Title: "New request", Body: requestPage{}})
}

func (s *Server) planOrStart(w http.ResponseWriter, r *http.Request) error {
	if err := readForm(r); err != nil {
		return err
	}
	field := r.PostForm.Get
	body := requestPage{Draft: draft{Text: typed(r.PostForm, "text"), Budget: field("budget"), Pins: triage.Pins{
		Entry: triage.Entry(field("entry")), Level: triage.Level(field("level")),
		Risk: triage.Risk(field("risk")), Autonomy: triage.Autonomy(field("autonomy")),
	}}}
	options, err := optionsOf(body.Draft.Pins, body.Draft.Budget)
	uploads, refused := uploadsOf(r)
	body.Uploaded = len(uploads) > 0
	switch err = cmp.Or(err, refused); {
	case err != nil:
	case field("start") == body.Draft.Mark():
		err = s.carryOut(w, r, func(ctx context.Context, a *app.App) (string, bool, error) {
			id, err := a.Start(ctx, app.Request{Options: options, Text: body.Draft.Text, Uploads: uploads})
			return id, true, err
		})
		if err == nil {
			return nil
		}
	default:
		body.Replanned = field("start") != ""
		err = s.plan(r.Context(), options, &body)
	}
	status := http.StatusOK
	if err != nil {
		body.Problem, status = err.Error(), statusOf(r, err)
	}
	return s.render(w, r, status, page{Name: "new", Title: "New request", Body: body})
}

func (s *Server) plan(ctx context.Context, options app.Options, body *requestPage) error {
	planner, err := s.app.Planner(ctx, options)
	if err != nil {
		return err
	}
	made, err := planner.Plan(body.Draft.Text)
	if err != nil {
		return err
	}
	steps := lists.Map(made.Steps, func(step plan.Step) run.StepView { return run.StepView{Step: step, Status: run.Pending} })
	title := func(id string) string {
		return made.Stages[slices.IndexFunc(made.Stages, func(stage plan.Stage) bool { return stage.ID == id })].Name()
	}
	body.Plan, body.Graph = &made, draw("", steps, title, "")
	return nil
}
