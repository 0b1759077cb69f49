package web

import (
	"bytes"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

// page is what every template is given.
type page struct {
	// Name names the template.
	Name, Title, Project string
	// In is the query that keeps a link in the page's repository.
	In string
	// Self is the page's address without the token. Arrived is set if the request had the token in its address.
	Self    string
	Arrived bool
	// Events is the stream that keeps the page live.
	Events string
	// Busy pages show clocks and transcripts, which move without an event.
	Busy bool
	// Run is set on the pages of a run, and Origin is that of its texts.
	Run    *run.View
	Origin origin
	Body   any
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"code": highlighted, "plain": text.Plain, "line": text.Line, "count": text.Count, "split": strings.Split,
		"usd": formatUSD, "duration": formatDuration, "when": formatTime, "words": spaced, "took": took, "tone": tone, "stepURL": stepURL,
		"holds": func(ok *bool) bool { return *ok }, "diffURL": diffURL,
		"prose": prose, "cited": cited, "visible": showControls,
		"attachLimits": attachLimits, "rulings": func(from origin, criteria any) rulings { return rulings{from, criteria} },
		"ofRetries": run.OfRetries, "openFindings": run.OpenFindings, "gist": gist,
	}).ParseFS(files, "templates/*.html"))
})

func (s *Server) render(w http.ResponseWriter, r *http.Request, status int, p page) error {
	query := r.URL.Query()
	p.Arrived = query.Has("token") && r.Method == http.MethodGet && status == http.StatusOK
	query.Del("token")
	p.Self = (&url.URL{Path: "/" + strings.TrimLeft(r.URL.Path, "/"), RawQuery: query.Encode()}).String()
	if root := s.app.Root(); root != "" {
		p.Project, p.In = s.placeName(root), s.queryFor(root)
	}
	// The answer to a form is not masked: it holds what the person typed, which they may send again.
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

// renderError shows what went wrong, and gives back what the person wrote.
func (s *Server) renderError(w http.ResponseWriter, r *http.Request, err error) {
	body := struct{ Message, Wrote, Back string }{text.Masked(s.app.Masker(), err.Error()), typedIn(r), "/"}
	if id := r.PathValue("run"); id != "" && r.Method == http.MethodPost {
		body.Message, body.Back = text.Masked(s.app.Masker(), fail.Reason(err)), runURL(id)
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
