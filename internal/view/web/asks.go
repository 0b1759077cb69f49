package web

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// ask is an open ask, with what the person needs to reply to it.
type ask struct {
	run.Ask
	// After is the run that this one comes after, if any.
	Run, After string
	// Gated is the document at a gate.
	Gated *run.Document
	// Several is set when the form has other asks too.
	Several bool
}

func asksOf(of subject) (asks []ask) {
	for _, open := range of.view.Asks {
		a := ask{Ask: open, Run: of.view.ID, After: of.Start.After, Several: len(of.view.Asks) > 1}
		for _, document := range of.Documents() {
			if document.Path == open.Document {
				a.Gated = &document
			}
		}
		asks = append(asks, a)
	}
	return asks
}

// reply sends the form that holds all of a run's asks: the choice that was pressed, and whatever else is filled in.
// Words that come with a way to resume are told to the authors.
func (s *Server) reply(ctx context.Context, id string, form url.Values) error {
	pressedAsk, pressed, _ := strings.Cut(form.Get("do"), " ")
	options, err := budgetOf(form)
	if err != nil {
		return err
	}
	var resumes bool
	var replies []run.Reply
	var told string
	for _, ask := range form["ask"] {
		choice, typed := run.Choice(form.Get("filled-"+ask)), strings.TrimSpace(text.Decode([]byte(form.Get("text-"+ask))))
		if ask == pressedAsk {
			choice = run.Choice(pressed)
		}
		if choice == run.ChooseAnswer {
			typed = strings.TrimSpace(form.Get("option-"+ask) + "\n" + typed)
		}
		switch reply, isReply := choice.Reply(ask, typed); {
		case isReply && (typed != "" || reply.Action == run.Approve):
			replies = append(replies, reply)
		case choice == run.ChooseReject:
			return fail.Invalid("say why, in the box above the button")
		case choice == run.ChooseRecheck, choice == run.ChooseBudget && options != app.Options{}:
			resumes, told = true, typed
		}
	}
	if len(replies) == 0 && !resumes {
		return fail.Invalid("there is nothing to send yet: write an answer, or choose one")
	}
	if len(replies) > 0 {
		err = s.app.Reply(ctx, id, replies...)
	}
	if err == nil && resumes {
		_, err = s.app.Resume(ctx, id, options)
	}
	if err == nil && told != "" {
		_, err = s.app.Tell(ctx, id, told)
	}
	return err
}

// budgetOf reads the limits that a form raises.
func budgetOf(form url.Values) (app.Options, error) {
	options, err := optionsOf(triage.Pins{}, form.Get("budget"))
	for name, limit := range map[string]*int64{"tokens": &options.Flags.BudgetTokens, "steps": &options.Flags.BudgetSteps} {
		if given := strings.TrimSpace(form.Get(name)); given != "" && err == nil {
			if *limit, _ = strconv.ParseInt(given, 10, 64); *limit <= 0 {
				err = fail.Invalid("the limit %q is not a whole number above 0", given)
			}
		}
	}
	return options, err
}
