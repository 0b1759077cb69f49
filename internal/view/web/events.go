package web

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"muster/internal/app"
)

// events streams a message whenever a page should fetch itself again: after each move of a branch, and each change to
// its run or, if it names none, to any run of the repository, or with `everywhere` of all.
// The first message comes once the watch has begun, and so covers whatever happened since the page was rendered.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	var sending sync.Mutex
	send := func(message string) bool {
		sending.Lock()
		defer sending.Unlock()
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\n", message)
		return http.NewResponseController(w).Flush() == nil
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	sendEach := func(changes <-chan struct{}) {
		for range changes {
			send("changed")
		}
	}
	if id := r.URL.Query().Get("run"); id != "" {
		moves := s.app.BranchMoves(ctx)
		watching.Go(func() { sendEach(moves) })
		// Pages ignore the text, but a program may tell one state of the run from another by it.
		return s.app.Follow(ctx, id, func(u app.Update) bool { return send(fmt.Sprint(u.State.Events, "-", u.Owned)) })
	}
	everywhere := r.URL.Query().Has("everywhere")
	news := s.app.News(ctx, everywhere)
	send("changed")
	if everywhere {
		// The forge may be slow to answer, and changes must not wait for it.
		watching.Go(func() { s.app.NoteMergedPulls(ctx, "", true) })
	}
	sendEach(news)
	return nil
}
