package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/text"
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
	body := requestPage{Draft: draft{Text: text.Decode([]byte(field("text"))), Budget: field("budget"), Pins: triage.Pins{
		Entry: triage.Entry(field("entry")), Level: triage.Level(field("level")),
		Risk: triage.Risk(field("risk")), Autonomy: triage.Autonomy(field("autonomy")),
	}}}
	options, err := optionsOf(body.Draft.Pins, body.Draft.Budget)
	uploads, refused := uploadsOf(r)
	body.Uploaded = len(uploads) > 0
	switch err = cmp.Or(err, refused); {
	case err != nil:
	case field("start") == body.Draft.Mark():
		// What the person asked for is seen through, even if they leave the page.
		ctx := context.WithoutCancel(r.Context())
		var id string
		if id, err = s.app.Start(ctx, app.Request{Options: options, Text: body.Draft.Text, Uploads: uploads}); err == nil {
			return s.showRun(ctx, w, r, id, true)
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

// act stores what the person wants of a run, and has it carried out.
func (s *Server) act(w http.ResponseWriter, r *http.Request) error {
	if err := readForm(r); err != nil {
		return err
	}
	ctx, id, field := context.WithoutCancel(r.Context()), r.PathValue("run"), r.PostForm.Get
	id, err := s.app.Find(ctx, id)
	if err != nil {
		return err
	}
	uploads, err := uploadsOf(r)
	if err != nil {
		return err
	}
	said, drive := text.Decode([]byte(field("text"))), true
	switch action := r.PathValue("action"); action {
	case string(run.Approve), string(run.Answer), string(run.Reject):
		said = strings.TrimSpace(field("option") + "\n" + said)
		err = s.app.Reply(ctx, id, run.Reply{Ask: field("ask"), Action: run.Action(action), Text: said, Waive: field("waive") != "", Known: field("known") != ""})
	case "reply":
		err = s.reply(ctx, id, r.PostForm)
	case "tell":
		if len(uploads) > 0 {
			return fail.Invalid("a run that is at work takes no files\nsend them once it has ended")
		}
		drive, err = s.app.Tell(ctx, id, said)
	case "review":
		drive, err = s.review(ctx, id, said, r.PostForm)
	case "take":
		number, _ := strconv.Atoi(field("attempt"))
		err = s.app.TakeAttempt(ctx, id, run.WhichAttempt{Number: number, Task: field("task")})
	case "revise":
		err = s.app.Revise(ctx, id, app.Message{Text: said, Fix: r.PostForm["fix"], Uploads: uploads})
	case "cancel":
		_, err = s.app.Cancel(ctx, id)
	case "resume":
		var options app.Options
		if options, err = budgetOf(r.PostForm); err == nil {
			options.Pins.Entry = triage.Entry(field("entry"))
			_, err = s.app.Resume(ctx, id, options)
		}
	default:
		err = errNoPage
	}
	if err != nil {
		return err
	}
	return s.showRun(ctx, w, r, id, drive)
}

// showRun leads to the run's page. With drive, it first leaves the run to a process that outlives the server.
func (s *Server) showRun(ctx context.Context, w http.ResponseWriter, r *http.Request, id string, drive bool) (err error) {
	if drive {
		_, err = s.app.Detach(ctx, id)
	}
	if err == nil {
		http.Redirect(w, r, runURL(id), http.StatusSeeOther)
	}
	return err
}

// typedIn returns all that the person wrote in a form's boxes.
func typedIn(r *http.Request) string {
	var boxes []string
	for _, name := range slices.Sorted(maps.Keys(r.PostForm)) {
		if typed := r.PostForm.Get(name); strings.HasPrefix(name, "text") && typed != "" {
			boxes = append(boxes, typed)
		}
	}
	return run.CommentsRequest(strings.Join(boxes, "\n\n"), commentsIn(r.PostForm))
}

func readForm(r *http.Request) error {
	err := r.ParseForm()
	if err == nil && hasFiles(r) {
		err = r.ParseMultipartForm(maxFormWithFiles)
	}
	if err != nil {
		return fail.Invalid("the form could not be read: %v\na text may be up to %d MB long, and files up to %d MB in all", err, triage.MaxRequest>>20, maxUploads>>20)
	}
	return nil
}

func optionsOf(pins triage.Pins, budget string) (app.Options, error) {
	options := app.Options{Pins: pins}
	dollars, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(budget), "0"), 64)
	if err != nil || dollars < 0 || math.IsNaN(dollars) || math.IsInf(dollars, 0) {
		return options, fail.Invalid("the budget %q is not an amount of dollars\nwrite one such as 12.50, or leave it empty", budget)
	}
	options.Flags.BudgetUSD = dollars
	return options, nil
}
