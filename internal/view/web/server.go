// Package web is the dashboard: pages rendered from package app, and forms that call it.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"hash/crc32"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/triage"
)

//go:embed static templates
var files embed.FS

const (
	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// maxForm is large enough for the longest request with every byte escaped.
	maxForm = 3*triage.MaxRequest + 1<<10
)

// Server is the dashboard.
type Server struct {
	// home is muster where the server was started. app is muster in the repository that a request is about: see byRepository.
	home, app *app.App
	jobs      *jobs
	// notices holds, by run, the *notices of the last form that was sent.
	notices  *sync.Map
	listener net.Listener
	// host is the name that the person gave to listen on.
	host, token string
}

// Listen opens the address, HOST:PORT. An empty host means 127.0.0.1.
func Listen(a *app.App, address string) (*Server, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fail.Invalid("--listen %q is not HOST:PORT\ngive both, as in: muster serve --listen 127.0.0.1:7070", address)
	}
	host = cmp.Or(host, "127.0.0.1")
	listener, err := net.Listen("tcp", net.JoinHostPort(host, usualPort(a, port)))
	if err != nil {
		listener, err = net.Listen("tcp", net.JoinHostPort(host, port))
	}
	if err != nil {
		return nil, fail.Invalid("cannot serve on %s: %v\nname another address with --listen, or leave it out for a free port", address, err)
	}
	return &Server{home: a, app: a, jobs: newJobs(), notices: &sync.Map{}, listener: listener, host: host, token: rand.Text()}, nil
}

// usualPort is the one to try first. A repository's server comes back where it was, so that open pages find it again.
func usualPort(a *app.App, wanted string) string {
	if wanted != "0" {
		return wanted
	}
	const first, count = 20000, 10000 // Below those that the system hands out.
	return strconv.Itoa(first + int(crc32.ChecksumIEEE([]byte(a.Store.Dir()))%count))
}

func (s *Server) address() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// URL is the address to open, with the token.
func (s *Server) URL() string {
	host := s.host
	if s.address().IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(s.address().Port)) + "/?token=" + s.token
}

// Loopback reports whether only this machine can reach the server.
func (s *Server) Loopback() bool { return s.address().IP.IsLoopback() }

// Serve answers until ctx ends, and then lets the actions under way finish. A merge or a push is interrupted, as by Ctrl-C.
func (s *Server) Serve(ctx context.Context) error {
	// Server.Shutdown would wait seconds for the connections that a browser opens ahead of need.
	var inFlight sync.RWMutex
	site := s.authorize(s.byRepository())
	defer s.jobs.stop()
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inFlight.RLock()
		defer inFlight.RUnlock()
		site.ServeHTTP(w, r)
	})}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); ctx.Err() == nil {
		return err
	}
	inFlight.Lock()
	defer inFlight.Unlock()
	return nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /{$}":                  s.runs,
		"GET /new":                  s.blankRequest,
		"POST /new":                 s.planOrStart,
		"GET /memory":               s.memory,
		"GET /stats":                s.stats,
		"GET /events":               s.events,
		"GET /runs/{run}":           s.ofRun("overview", s.overview),
		"GET /runs/{run}/timeline":  s.ofRun("timeline", timeline),
		"GET /runs/{run}/documents": s.ofRun("documents", documents),
		"GET /runs/{run}/diff":      s.ofRun("diff", s.diff),
		"GET /runs/{run}/criteria":  s.ofRun("criteria", criteria),
		"GET /runs/{run}/decisions": s.ofRun("decisions", decisions),
		"GET /runs/{run}/step":      s.ofRun("step", s.step),
		"POST /runs/{run}/{action}": s.act,

		"GET /runs/{run}/attempts":             s.ofRun("attempts", s.attempts),
		"GET /runs/{run}/file":                 s.ofRun("file", s.file),
		"GET /runs/{run}/image":                s.image,
		"GET /runs/{run}/decisions/{decision}": s.findDecision,
		"POST /memory/drop":                    s.dropLesson,

		"POST /runs/{run}/merge": s.merge,
		"POST /runs/{run}/pr":    s.publish,
		"GET /merge":             s.train,
		"POST /merge":            s.mergeAll,

		"/": func(http.ResponseWriter, *http.Request) error { return errNoPage },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil && r.Context().Err() == nil {
				s.renderError(w, r, err)
			}
		})
	}
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	return mux
}

type handler func(http.ResponseWriter, *http.Request) error

var errNoPage = errors.New("there is no such page")
