package web

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// carryOut stores what the person wants, even if they leave the page, and leads to the run's page, which shows its notices.
// If do says that the run has more to do, that is left to a process that outlives the server.
func (s *Server) carryOut(w http.ResponseWriter, r *http.Request, do func(context.Context, *app.App) (id string, more bool, err error)) error {
	ctx := context.WithoutCancel(r.Context())
	given := &notices{}
	a, err := withNotices(ctx, s.app, given.add)
	if err != nil {
		return err
	}
	defer a.Close()
	id, more, err := do(ctx, a)
	if err == nil && more {
		_, err = a.Detach(ctx, id)
	}
	if err != nil {
		return err
	}
	s.notices.Store(id, given)
	http.Redirect(w, r, runURL(id), http.StatusSeeOther)
	return nil
}

// withNotices opens a's folder again, so that the notices of one action are its own.
func withNotices(ctx context.Context, a *app.App, notice func(string)) (*app.App, error) {
	own, err := app.Open(ctx, a.Dir, a.Env)
	if err == nil {
		own.Notice = notice
	}
	return own, err
}

func (s *Server) act(w http.ResponseWriter, r *http.Request) error {
	if err := readForm(r); err != nil {
		return err
	}
	uploads, err := uploadsOf(r)
	if err != nil {
		return err
	}
	return s.carryOut(w, r, func(ctx context.Context, a *app.App) (id string, more bool, err error) {
		if id, err = a.Find(ctx, r.PathValue("run")); err == nil {
			more, err = store(ctx, a, id, r.PathValue("action"), r.PostForm, uploads)
		}
		return id, more, err
	})
}

// store passes one of a run's forms on, and reports whether the run has more to do.
func store(ctx context.Context, a *app.App, id, action string, form url.Values, uploads []app.Upload) (more bool, err error) {
	field, said := form.Get, typed(form, "text")
	switch action {
	case string(run.Approve), string(run.Answer), string(run.Reject):
		said = strings.TrimSpace(field("option") + "\n" + said)
		err = a.Reply(ctx, id, run.Reply{Ask: field("ask"), Action: run.Action(action), Text: said, Waive: field("waive") != "", Known: field("known") != ""})
	case "reply":
		err = reply(ctx, a, id, form)
	case "tell":
		if len(uploads) > 0 {
			return false, fail.Invalid("a run that is at work takes no files\nsend them once it has ended")
		}
		return a.Tell(ctx, id, said)
	case "review":
		return review(ctx, a, id, said, form)
	case "take":
		number, _ := strconv.Atoi(field("attempt"))
		err = a.TakeAttempt(ctx, id, run.WhichAttempt{Number: number, Task: field("task")})
	case "revise":
		err = a.Revise(ctx, id, app.Message{Text: said, Fix: form["fix"], Uploads: uploads})
	case "sync":
		if more, err = a.Sync(ctx, id, cmp.Or(field("onto"), "HEAD")); err == nil && !more {
			a.Notice("the run's branch is up to date already")
		}
		return more, err
	case "cancel":
		a.Notice = func(string) {} // They tell of the wait, which is over before the page is shown.
		_, err = a.Cancel(ctx, id)
	case "resume":
		var options app.Options
		if options, err = budgetOf(form); err == nil {
			options.Pins.Entry = triage.Entry(field("entry"))
			_, err = a.Resume(ctx, id, options)
		}
	default:
		err = errNoPage
	}
	return true, err
}
