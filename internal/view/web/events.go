package web

import (
	"fmt"
	"net/http"

	"muster/internal/app"
	"muster/internal/core/run"
)

// stamp is a text that differs between any two states of a run.
func stamp(state *run.State, owned bool) string { return fmt.Sprint(state.Events, "-", owned) }

// events streams a message whenever a page should fetch itself again: after each change to its run or,
// if it names none, to any run. The first message covers what happened since the page was rendered.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	send := func(message string) bool {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\n", message)
		return http.NewResponseController(w).Flush() == nil
	}
	ctx := r.Context()
	if id := r.URL.Query().Get("run"); id != "" {
		return s.app.Follow(ctx, id, func(u app.Update) bool { return send(stamp(u.State, u.Owned)) })
	}
	changes := s.app.Engines.Changes(ctx)
	for send("changed") {
		select {
		case <-changes:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}
