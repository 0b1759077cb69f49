package web

import (
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"muster/internal/app"
)

// byRepository hands each request to the routes of the repository that it is about. So no handler knows of any other.
func (s *Server) byRepository() http.Handler {
	var sites sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Only the inbox tells of the repositories that cannot be read.
		r = r.WithContext(app.OnLeftOut(r.Context(), func(string) {}))
		there, err := s.repositoryOf(r)
		if err != nil {
			_ = readForm(r) // The error gives back what was typed.
			s.renderError(w, r, err)
			return
		}
		site, known := sites.Load(there)
		if !known {
			inRepository := *s
			inRepository.app = there
			site, _ = sites.LoadOrStore(there, inRepository.routes())
		}
		site.(http.Handler).ServeHTTP(w, r)
	})
}

// repositoryOf returns that of the run in the address, or the one that its query names, or else the server's own.
func (s *Server) repositoryOf(r *http.Request) (*app.App, error) {
	query := r.URL.Query()
	id := query.Get("run")
	if rest, ok := strings.CutPrefix(r.URL.Path, "/runs/"); ok {
		id, _, _ = strings.Cut(rest, "/")
	}
	switch root := query.Get("repository"); {
	case id != "":
		return s.home.Locate(r.Context(), id)
	case root != "":
		return s.home.InCheckout(r.Context(), root)
	}
	return s.home, nil
}

// placeName calls the server's own repository by its folder, and any other by its path, since two folders may have one name.
func (s *Server) placeName(root string) string {
	if root == s.home.Root() {
		return filepath.Base(root)
	}
	if below, ok := strings.CutPrefix(root, s.home.Getenv("HOME")+"/"); ok && s.home.Getenv("HOME") != "" {
		return "~/" + below
	}
	return root
}

// query keeps an address that names no run in this repository.
func (s *Server) query() string { return s.queryFor(s.app.Root()) }

func (s *Server) queryFor(root string) string {
	if root == "" || root == s.home.Root() {
		return ""
	}
	return "?repository=" + url.QueryEscape(root)
}
