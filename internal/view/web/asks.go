package web

import (
	"context"
	"net/url"
	"strings"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
)

// ask is an open ask, with what the person needs to reply to it.
type ask struct {
	run.Ask
	// After is the run that this one comes after, if any.
	Run, After string
	Origin     origin
	// Gated is the document at a gate.
	Gated *run.Document
	// Several is set when the form has other asks too.
	Several bool
	// Least is the lowest limit on steps or tokens that lets the run go on.
	Least int64
}

func asksOf(of subject) (asks []ask) {
	for _, open := range of.view.Asks {
		a := ask{Ask: open, Run: of.view.ID, Origin: of.origin, After: of.Start.After, Several: len(of.view.Asks) > 1}
		a.Least = 1 + map[run.BudgetLimit]int64{run.StepsLimit: int64(of.view.Calls), run.TokensLimit: of.view.Tokens}[open.Limit]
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
func reply(ctx context.Context, a *app.App, id string, form url.Values) error {
	pressedAsk, pressed, _ := strings.Cut(form.Get("do"), " ")
	options, err := budgetOf(form)
	if err != nil {
		return err
	}
	var resumes bool
	var replies []run.Reply
	var told string
	for _, ask := range form["ask"] {
		choice, words := run.Choice(form.Get("filled-"+ask)), strings.TrimSpace(typed(form, "text-"+ask))
		if ask == pressedAsk {
			choice = run.Choice(pressed)
		}
		if choice == run.ChooseAnswer {
			words = strings.TrimSpace(form.Get("option-"+ask) + "\n" + words)
		}
		switch reply, isReply := choice.Reply(ask, words); {
		case isReply && (words != "" || reply.Action == run.Approve):
			replies = append(replies, reply)
		case choice == run.ChooseReject:
			return fail.Invalid("say why, in the box above the button")
		case choice == run.ChooseRecheck, choice == run.ChooseBudget && options != app.Options{}:
			resumes, told = true, words
		}
	}
	if len(replies) == 0 && !resumes {
		return fail.Invalid("there is nothing to send yet: write an answer, or choose one")
	}
	if len(replies) > 0 {
		err = a.Reply(ctx, id, replies...)
	}
	if err == nil && resumes {
		_, err = a.Resume(ctx, id, options)
	}
	if err == nil && told != "" {
		_, err = a.Tell(ctx, id, told)
	}
	return err
}
