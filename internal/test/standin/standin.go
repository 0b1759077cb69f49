// Package standin is a scripted model on loopback, so that tests can run the
// real agent CLIs with no account and no network. It is for tests only.
//
//	model := standin.Start(t, func(r standin.Request) standin.Reply {
//		if strings.Contains(r.Prompt, "review") {
//			return standin.Result(`{"summary": "Fine.", "verdict": "approve"}`)
//		}
//		return r.Next(standin.Shell("echo hello >a.txt"), standin.Result(`{"summary": "Done."}`))
//	})
//	cmd.Env = model.Env()
package standin

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Every reply reports these tokens.
const (
	fresh, cached, output = 1000, 200, 50
	TokensPerReply        = fresh + cached + output
)

// Model decides the reply to each request that offers tools. It may be called from several goroutines.
type Model func(Request) Reply

// Script is a model that answers every prompt with the same replies, in order.
func Script(replies ...Reply) Model { return func(r Request) Reply { return r.Next(replies...) } }

// Server speaks the dialects of claude, codex, gemini and opencode.
type Server struct {
	// Home is the scratch home folder, with each CLI's settings in it.
	Home string

	tmp    string
	model  Model
	server *httptest.Server

	mu       sync.Mutex
	requests []Request
}

// Start serves a model until the test ends.
func Start(t testing.TB, model Model) *Server {
	t.Helper()
	dir := t.TempDir()
	s := &Server{model: model}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(s.Close)
	if err := s.writeHome(dir); err != nil {
		t.Fatal(err)
	}
	return s
}

// Close ends the server. From then on the CLIs are offline.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// Requests returns those that the model was asked to decide, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, h *http.Request) {
	body, err := io.ReadAll(h.Body)
	d, ok := dialectOf(h.URL.Path)
	switch {
	case strings.HasSuffix(h.URL.Path, "count_tokens"), strings.HasSuffix(h.URL.Path, "countTokens"):
		fmt.Fprintf(w, `{"input_tokens":%d,"totalTokens":%[1]d}`, fresh)
		return
	case err != nil || !ok || h.Method != http.MethodPost:
		http.NotFound(w, h)
		return
	}
	r := parseRequest(d.agent, h.URL.Path, body)
	reply := s.decide(r)
	if reply.forAgent != nil {
		reply = reply.forAgent(r)
	}
	switch {
	case reply.hang:
		<-h.Context().Done()
	case reply.status != 0:
		d.writeFailure(w, reply)
	case !r.stream && reply.cut:
		panic(http.ErrAbortHandler)
	case !r.stream:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, d.whole(reply))
	default:
		stream(w, d.events(reply), reply.cut)
	}
}

func (s *Server) decide(r Request) Reply {
	switch {
	case len(r.Tools) == 0: // A title, a summary or a router's question.
		return Say("A side answer.")
	case strings.Contains(r.Output, "Accepted. End your turn"):
		return Say("Done.")
	}
	s.mu.Lock()
	s.requests = append(s.requests, r)
	s.mu.Unlock()
	return s.model(r)
}

func stream(w http.ResponseWriter, events []event, cut bool) {
	w.Header().Set("Content-Type", "text/event-stream")
	if cut {
		events = events[:len(events)/2]
	}
	for _, e := range events {
		if e.name != "" {
			fmt.Fprintf(w, "event: %s\n", e.name)
		}
		fmt.Fprintf(w, "data: %s\n\n", e.data)
	}
	if cut {
		_ = http.NewResponseController(w).Flush() // The connection is about to be dropped anyway.
		time.Sleep(100 * time.Millisecond)
		panic(http.ErrAbortHandler)
	}
}

func (d dialect) writeFailure(w http.ResponseWriter, reply Reply) {
	if wait := time.Until(reply.reset); wait > 0 {
		at := strconv.FormatInt(reply.reset.Unix(), 10)
		for key, value := range map[string]string{
			"retry-after":                        strconv.Itoa(int(wait.Seconds()) + 1),
			"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": at,
			"x-codex-primary-used-percent": "100", "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": at,
		} {
			w.Header().Set(key, value)
		}
	}
	status, body := d.failure(reply)
	if status == http.StatusOK {
		stream(w, []event{{"response.failed", body}}, false)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}
