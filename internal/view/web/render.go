package web

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/view/measure"
)

// page is what every template is given.
type page struct {
	// Name is the template's.
	Name, Title, Project string
	// Self is the page's address without the token. Arrived is set if it was asked for with it.
	Self    string
	Arrived bool
	// Events is the stream that keeps the page live, and Stamp the message that the page already shows.
	Events, Stamp string
	// Busy pages show clocks and transcripts, which move without an event.
	Busy bool
	// Run is set on the pages of a run.
	Run  *run.View
	Body any
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"markdown": markdown, "code": highlighted, "plain": text.Plain, "line": text.Line, "count": text.Count, "split": strings.Split,
		"usd": usd, "duration": duration, "when": when, "words": words, "took": took, "tone": tone, "stepURL": stepURL,
		"holds": func(ok *bool) bool { return *ok },
	}).ParseFS(files, "templates/*.html"))
})

func (s *Server) render(w http.ResponseWriter, r *http.Request, status int, p page) error {
	query := r.URL.Query()
	p.Arrived = query.Has("token") && r.Method == http.MethodGet && status == http.StatusOK
	query.Del("token")
	p.Self = (&url.URL{Path: "/" + strings.TrimLeft(r.URL.Path, "/"), RawQuery: query.Encode()}).String()
	if root := s.app.Root(); root != "" {
		p.Project = filepath.Base(root)
	}
	// The answer to a form gives back what the person typed, which they may send again.
	if r.Method != http.MethodPost {
		p.Title, p.Run, p.Body = text.Masked(s.app.Masker(), p.Title), text.Masked(s.app.Masker(), p.Run), text.Masked(s.app.Masker(), p.Body)
	}
	var out bytes.Buffer
	if err := templates().ExecuteTemplate(&out, p.Name, p); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w)
	return nil
}

// problem shows what went wrong, and gives back what the person wrote.
func (s *Server) problem(w http.ResponseWriter, r *http.Request, err error) {
	body := struct{ Message, Wrote, Back string }{text.Masked(s.app.Masker(), err.Error()), r.PostForm.Get("text"), "/"}
	if id := r.PathValue("run"); id != "" && r.Method == http.MethodPost {
		body.Back = runURL(id)
	}
	if s.render(w, r, statusOf(r, err), page{Name: "problem", Title: "That did not work", Body: body}) != nil {
		http.Error(w, body.Message, http.StatusInternalServerError)
	}
}

func statusOf(r *http.Request, err error) int {
	switch code := fail.From(err, fail.ToolExec).Code; {
	case errors.Is(err, errNoPage), code == fail.Session && r.Method != http.MethodPost:
		return http.StatusNotFound
	case code == fail.ToolExec:
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

func runURL(id string) string { return "/runs/" + url.PathEscape(id) }

func stepURL(id, step string) string { return runURL(id) + "/step?id=" + url.QueryEscape(step) }

// tone is a step's status, as a colour and a mark show it.
func tone(step run.StepView) string {
	if step.Rejected && step.Status == run.Done {
		return "rejected"
	}
	return string(step.Status)
}

func words(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

func usd(amount float64) string {
	if amount > 0 && amount < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", amount)
}

func took(step run.StepView) string { return duration(measure.Took(step, time.Now())) }

func duration(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh %02dm", seconds/3600, seconds/60%60)
	}
}

// when names a moment in a way that stays true on a page left open.
func when(at time.Time) string { return at.Local().Format("Jan 2, 15:04") }
