// Package web is the dashboard: pages rendered from package app, and forms that call it.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/triage"
)

//go:embed static templates
var files embed.FS

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// maxForm holds the longest request, every byte of it escaped.
	maxForm = 3*triage.MaxRequest + 1<<10
)

// Server is the dashboard of one repository.
type Server struct {
	app      *app.App
	listener net.Listener
	// host is the name that the person gave to listen on.
	host, token string
}

// Listen takes the address, HOST:PORT. With no host, it is the loopback's.
func Listen(a *app.App, address string) (*Server, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fail.Invalid("--listen %q is not HOST:PORT\ngive both, as in: muster serve --listen 127.0.0.1:7070", address)
	}
	host = cmp.Or(host, "127.0.0.1")
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fail.Invalid("cannot serve on %s: %v\nname another address with --listen, or leave it out for a free port", address, err)
	}
	return &Server{app: a, listener: listener, host: host, token: rand.Text()}, nil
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

// Serve answers until ctx ends, and then lets the actions under way finish.
func (s *Server) Serve(ctx context.Context) error {
	// Server.Shutdown would wait seconds for the connections that a browser opens ahead of need.
	var underWay sync.RWMutex
	site := s.guard(s.routes())
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		underWay.RLock()
		defer underWay.RUnlock()
		site.ServeHTTP(w, r)
	})}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); ctx.Err() == nil {
		return err
	}
	underWay.Lock()
	defer underWay.Unlock()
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
		"/":                         func(http.ResponseWriter, *http.Request) error { return errNoPage },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil && r.Context().Err() == nil {
				s.problem(w, r, err)
			}
		})
	}
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	return mux
}

type handler func(http.ResponseWriter, *http.Request) error

var errNoPage = errors.New("there is no such page")

// guard lets in only the person who has the token, from the dashboard's own pages.
func (s *Server) guard(next http.Handler) http.Handler {
	// Browsers share cookies among a host's ports.
	name := fmt.Sprint("muster-", s.address().Port)
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")

		cookie, err := r.Cookie(name)
		inQuery := s.isToken(r.URL.Query().Get("token"))
		switch origin := r.Header.Get("Origin"); {
		case !inQuery && (err != nil || !s.isToken(cookie.Value)):
			http.Error(w, "Open the address that `muster serve` printed, with its token.", http.StatusUnauthorized)
		case !s.isOwnHost(r):
			http.Error(w, "This server does not answer to that host name. Use the address that `muster serve` printed.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host, crossOrigin.Check(r) != nil:
			http.Error(w, "This request came from another site.", http.StatusForbidden)
		default:
			if inQuery {
				http.SetCookie(w, &http.Cookie{Name: name, Value: s.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
			}
			r.Body = http.MaxBytesReader(w, r.Body, maxForm)
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) isToken(given string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) == 1
}

// isOwnHost refuses a name that someone else has pointed at this machine. Any port will do, for a tunnel's sake.
func (s *Server) isOwnHost(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	if strings.EqualFold(host, s.host) || strings.EqualFold(host, "localhost") {
		return true
	}
	ip := net.ParseIP(host)
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ip.IsLoopback() || ok && local.IP.Equal(ip)
}
