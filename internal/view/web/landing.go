package web

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/train"
	"muster/internal/publish"
)

// landing is how a run's work can leave its branch, and what came of the last try.
type landing struct {
	app.Offer
	Job job
}

func (s *Server) jobOf(id string) jobKey { return jobKey{root: s.app.Store.Dir(), run: id} }

func (s *Server) landingOf(ctx context.Context, of subject) (l landing) {
	if of.view.Branch != "" && of.view.Status != run.Running && !of.view.Merged {
		l.Offer, _ = s.app.Offer(ctx, of.State, false) // A branch that cannot be read gets no buttons.
	}
	// What came of a job is no news once the run has gone on.
	if of.landing.Working || of.landing.At.After(of.view.Updated) {
		l.Job = of.landing
	}
	return l
}

// shownIn reads what a form says that its page showed: the checkout's branch, and a RUN:COMMIT for each run.
func shownIn(r *http.Request) (*run.Shown, error) {
	if err := readForm(r); err != nil {
		return nil, err
	}
	shown := &run.Shown{Onto: r.PostForm.Get("onto"), Commits: map[string]string{}}
	for _, pair := range r.PostForm["shown"] {
		if id, commit, _ := strings.Cut(pair, ":"); commit != "" {
			shown.Commits[id] = commit
		}
	}
	if len(shown.Commits) == 0 {
		return nil, errNotShown
	}
	return shown, nil
}

var errNotShown = fail.Invalid("the form does not say which commit it is about\nload the page again")

// land starts a job on the run, and shows its page.
func (s *Server) land(w http.ResponseWriter, r *http.Request, doing string, work func(context.Context, *app.App, string, *run.Shown) (outcome, error)) error {
	shown, err := shownIn(r)
	if err != nil {
		return err
	}
	id, err := s.app.Find(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	if shown.Commits[id] == "" {
		return errNotShown
	}
	s.notices.Delete(id)
	s.jobs.start(s.app, s.jobOf(id), doing, func(ctx context.Context, a *app.App) (outcome, error) { return work(ctx, a, id, shown) })
	http.Redirect(w, r, runURL(id), http.StatusSeeOther)
	return nil
}

func (s *Server) merge(w http.ResponseWriter, r *http.Request) error {
	return s.land(w, r, "Merging", func(ctx context.Context, a *app.App, id string, shown *run.Shown) (outcome, error) {
		merged, err := a.Merge(ctx, id, shown)
		return outcome{Summary: merged.Summary(), Doubtful: !merged.Verified}, err
	})
}

func (s *Server) publish(w http.ResponseWriter, r *http.Request) error {
	draft := r.URL.Query().Has("draft")
	return s.land(w, r, "Pushing", func(ctx context.Context, a *app.App, id string, shown *run.Shown) (outcome, error) {
		done, err := a.Publish(ctx, id, publish.Options{Draft: draft, Shown: shown.Commits[id]})
		return outcome{Summary: lists.Map(append(done.Stack, done.PullRequest), publish.PullRequest.String)}, err
	})
}

// trainOffer is the runs that a merge of all would try in one checkout.
type trainOffer struct {
	// In is the query that names the checkout, and Onto its branch.
	In, Onto, Place string
	// Ready are oldest first, as they are stacked.
	Ready   []run.Listed
	Working bool
	// Left is how many of them the last merge left.
	Left int
}

// trainOffer takes the checkout's runs, newest first.
func (s *Server) trainOffer(ctx context.Context, root string, runs []run.Listed) trainOffer {
	offer := trainOffer{In: s.queryFor(root), Ready: lists.Filter(runs, func(v run.Listed) bool {
		boards, _ := train.Boards(v.View)
		return boards
	})}
	slices.Reverse(offer.Ready)
	if len(offer.Ready) > 0 {
		if there, err := s.home.InCheckout(ctx, root); err == nil && there.Checkout != nil {
			_, offer.Onto, _ = there.Checkout.Head(ctx)
		}
	}
	return offer
}

// train shows a merge of all runs: the one at work or the last, and those that are ready for the next.
func (s *Server) train(w http.ResponseWriter, r *http.Request) error {
	last := s.jobs.last(jobKey{root: s.app.Root()})
	runs, _, err := s.app.Overview(r.Context(), 0)
	if err != nil {
		return err
	}
	body := struct {
		Offer trainOffer
		Job   job
	}{s.trainOffer(r.Context(), s.app.Root(), runs), last}
	return s.render(w, r, http.StatusOK, page{Name: "train", Title: "Merge all", Events: "/events" + s.query(), Busy: last.Working, Body: body})
}

func (s *Server) mergeAll(w http.ResponseWriter, r *http.Request) error {
	shown, err := shownIn(r)
	if err != nil {
		return err
	}
	s.jobs.start(s.app, jobKey{root: s.app.Root()}, "Merging and checking", func(ctx context.Context, a *app.App) (outcome, error) {
		done, err := a.MergeAll(ctx, shown)
		return outcome{Summary: done.Summary(), Doubtful: !done.Verified || len(done.Left) > 0, Train: done}, err
	})
	http.Redirect(w, r, "/merge"+s.query(), http.StatusSeeOther)
	return nil
}
