package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
)

type memory struct {
	Decisions []run.Decision
	Lessons   []lesson
	// In keeps the form that drops a lesson in the page's repository.
	In     string
	Origin origin
	// here holds the runs that this clone has. Committed memory names those of other people too.
	here map[string]bool
}

// From returns the origin of what a run wrote.
func (m memory) From(id string) origin {
	if m.here[id] {
		m.Origin.Run = id
	}
	return m.Origin
}

type lesson struct {
	app.Lesson
	// Key names it in a form. Its number would not do, since an edit to the committed lessons changes those.
	Key string
}

func (s *Server) memory(w http.ResponseWriter, r *http.Request) error {
	remembered, err := s.app.Memory(r.Context())
	if err != nil {
		return err
	}
	ids, err := s.app.Store.Matching("")
	if err != nil {
		return err
	}
	here := map[string]bool{}
	for _, id := range ids {
		here[id] = true
	}
	head, _, _ := s.app.Base(r.Context(), "") // Without it, paths are only guessed at.
	from := origin{files: s.app.Repo.Citable(r.Context(), head)}
	body := memory{remembered.Decisions, lists.Map(remembered.Lessons, func(l app.Lesson) lesson { return lesson{l, digest(l.Text)} }), s.query(), from, here}
	return s.render(w, r, http.StatusOK, page{Name: "memory", Title: "Decisions and lessons", Events: "/events" + s.query(), Body: body})
}

func (s *Server) dropLesson(w http.ResponseWriter, r *http.Request) error {
	ctx := context.WithoutCancel(r.Context())
	remembered, err := s.app.Memory(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(remembered.Lessons, func(l app.Lesson) bool { return digest(l.Text) == r.PostFormValue("lesson") })
	if i < 0 {
		return fail.Invalid("that lesson has been dropped or reworded since the page was shown")
	}
	if _, err = s.app.Forget(ctx, remembered.Lessons[i].ID); err == nil {
		http.Redirect(w, r, "/memory"+s.query(), http.StatusSeeOther)
	}
	return err
}

func decisions(_ *http.Request, of subject) (any, error) {
	return memory{Origin: of.origin, Decisions: of.Decisions, Lessons: lists.Map(of.Lessons, func(learned string) lesson { return lesson{Lesson: app.Lesson{Text: learned}} })}, nil
}

// findDecision leads to a decision that a run cites: its own if it has one with that id, and else the repository's.
func (s *Server) findDecision(w http.ResponseWriter, r *http.Request) error {
	state, _, err := s.app.State(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	id, listed := r.PathValue("decision"), runURL(state.Start.ID)+"/decisions"
	cited := func(d run.Decision) bool { return d.ID == id }
	if !slices.ContainsFunc(state.Decisions, cited) {
		remembered, err := s.app.Memory(r.Context())
		if err != nil {
			return err
		}
		if listed = "/memory" + s.query(); !slices.ContainsFunc(remembered.Decisions, cited) {
			return fail.New(fail.Session, "neither this run nor the repository has a decision %s", id)
		}
	}
	http.Redirect(w, r, listed+"#"+url.PathEscape(id), http.StatusSeeOther)
	return nil
}
