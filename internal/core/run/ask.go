package run

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/triage"
)

// AskKind says what the person's reply will do.
type AskKind string

// The kinds of ask.
const (
	AskGate      AskKind = "gate"
	AskQuestion  AskKind = "question"
	AskDecision  AskKind = "decision"
	AskDialogue  AskKind = "dialogue"
	AskRejection AskKind = "rejection"
	AskFault     AskKind = "fault"
	AskBudget    AskKind = "budget"
	AskAfter     AskKind = "after"
)

// Ask is something that only the person can answer.
type Ask struct {
	ID   string  `json:"id"`
	Kind AskKind `json:"kind"`
	Step string  `json:"step"`
	Text string  `json:"text"`
	// Advice is the part of Text that names the commands for its choices.
	Advice  fail.Advice `json:"advice,omitempty"`
	Options []string    `json:"options"`
	Default string      `json:"default,omitempty"`
	// Document is the path of the document at a gate.
	Document string `json:"document,omitempty"`
	// Waivable rejections have work that could be accepted as it is.
	Waivable bool `json:"waivable,omitempty"`
	// Known are the tests that fail on the base too, when they are all that stands in the way.
	Known []KnownFailure `json:"known,omitempty"`
	// Environment is set when the cause may lie outside the work. Resuming then tries the commands again.
	Environment bool `json:"environment,omitempty"`
	// Daily is set when the budget is the machine's for the day, and not the run's. Resuming then looks at it again.
	Daily bool `json:"daily,omitempty"`
	// Limit is the one that a budget's ask is about. It is worked out for the view, and never stored.
	Limit BudgetLimit `json:"limit,omitempty"`
	// Questions is set, in the same way, on a gate that has questions to answer.
	Questions bool `json:"questions,omitempty"`
	// Decision is what gets logged once the person has answered.
	Decision *Decision   `json:"decision,omitempty"`
	Error    *fail.Error `json:"error,omitempty"`

	reply     *Reply
	withdrawn bool
	logged    bool
	// at is the number of the event that opened it.
	at int
}

// Reason is the ask's text for a view that offers its choices itself.
func (a Ask) Reason() string { return strings.TrimSpace(a.Advice.Omit(a.Text)) }

// Answer is what the person has replied in words, if anything.
func (a *Ask) Answer() string { return cmp.Or(a.reply, &Reply{}).Text }

func (a *Ask) open() bool { return a.reply == nil && !a.withdrawn }

func (a *Ask) answeredRejection() bool { return a.Kind == AskRejection && a.reply != nil }

// asItStands adds what views need to know of an open ask. A run may reach a second limit while it asks about the first.
func (s *State) asItStands(ask Ask) Ask {
	switch ask.Kind {
	case AskBudget:
		if limit, err := s.limitReached(s.steps[ask.Step]); err != nil && !ask.Daily {
			ask.Limit, ask.Text, ask.Advice, ask.Error = limit, err.Message, err.Advice, err
		}
	case AskGate:
		ask.Questions = slices.ContainsFunc(s.exchanges, func(e exchange) bool { return e.held != nil && e.held.at < ask.at })
	}
	return ask
}

// overruled reports whether the person said something other than what the agent assumed.
func (a *Ask) overruled() bool {
	return (a.Kind == AskQuestion || a.Kind == AskDecision) && a.reply != nil && !sameWords(a.reply.Text, a.Default)
}

// Action is what the person does with an ask.
type Action string

// The actions.
const (
	Approve Action = "approve"
	Answer  Action = "answer"
	Reject  Action = "reject"
)

// Reply answers an ask.
type Reply struct {
	// Ask may be left empty while only one is open.
	Ask    string `json:"ask"`
	Action Action `json:"action"`
	Text   string `json:"text,omitempty"`
	Waive  bool   `json:"waive,omitempty"`
	// Note is what the person said in approving a default, which Text then holds.
	Note string `json:"note,omitempty"`
	// Answers is set on a gate's rejection that was given as an answer, and so answers the gate's questions.
	Answers bool `json:"answers,omitempty"`
	// Known accepts the ask's old failures.
	Known bool `json:"known,omitempty"`
	// Drop names criteria that the person removes.
	Drop  []string     `json:"drop,omitempty"`
	Style triage.Style `json:"style,omitempty"`
}

// asks numbers new asks. One about an error has its words.
func (s *State) asks(asks ...Ask) []Event {
	events := make([]Event, len(asks))
	for i, ask := range asks {
		ask.ID = "A" + strconv.Itoa(len(s.Asks)+i+1)
		if ask.Options == nil {
			ask.Options = []string{}
		}
		if ask.Error != nil {
			ask.Text, ask.Advice = ask.Error.Message, ask.Error.Advice
		}
		events[i] = Event{Asked: &ask}
	}
	return events
}

// Reply returns the events that close an ask, or why the reply does not fit it.
func (s *State) Reply(reply Reply) ([]Event, error) {
	ask, err := s.openAsk(reply.Ask)
	if err != nil {
		return nil, err
	}
	reply.Ask, reply.Text = ask.ID, strings.TrimSpace(reply.Text)
	reply.Waive = reply.Waive && reply.Action == Approve && (ask.Kind == AskRejection || ask.Waivable)
	reply.Known = reply.Known && reply.Action == Approve
	if reply.Answers = ask.Kind == AskGate && reply.Action == Answer; reply.Answers {
		reply.Action = Reject
	}
	if err := s.fits(ask, reply); err != nil {
		return nil, err
	}
	if s.Settings.Style == "" {
		reply.Style = triage.StyleOf(reply.Text)
	}
	if ask.Default != "" && reply.Action == Approve {
		if !sameWords(reply.Text, ask.Default) {
			reply.Note = reply.Text
		}
		reply.Text = ask.Default
	}
	events := []Event{{Replied: &reply}}
	if reply.Action == Reject && ask.Kind != AskGate {
		code := cmp.Or(ask.Error, &fail.Error{Code: fail.ToolExec}).Code
		events = append(events, failRun(code, "rejected at %s: %s", ask.Step, reply.Text)...)
	}
	return events, nil
}

func (s *State) openAsk(id string) (*Ask, error) {
	open := s.OpenAsks()
	if len(open) == 0 {
		return nil, fail.Invalid("run %s has no open ask", s.Start.ID).Advise("\nsee where it stands: muster status %s", s.Start.ID)
	}
	if id == "" && len(open) == 1 {
		return open[0], nil
	}
	if ask := lists.Last(open, func(ask *Ask) bool { return strings.EqualFold(ask.ID, id) }); ask != nil {
		return ask, nil
	}
	ids := lists.Map(open, func(ask *Ask) string { return ask.ID })
	return nil, fail.Invalid("name one of the open asks of run %s with --ask: %s", s.Start.ID, strings.Join(ids, ", ")).
		Advise("\nread them with: muster status %s", s.Start.ID)
}

func (s *State) fits(ask *Ask, reply Reply) error {
	id := s.Start.ID
	for _, dropped := range reply.Drop {
		if !slices.ContainsFunc(s.Criteria, func(c Criterion) bool { return c.ID == dropped }) {
			return fail.Invalid("run %s has no criterion %q", id, dropped).Advise("\nsee its criteria: muster report %s", id)
		}
	}
	choice := reply.choice()
	switch {
	case reply.Action != Approve && reply.Text == "":
		return fail.Invalid("say what you want, in a few words").Advise(": muster answer %s TEXT, or muster reject %[1]s -m WHY", id)
	case reply.Known && reply.Waive:
		return fail.Invalid("--known accepts old failures and lets the run be verified, and --waive does neither\ngive one or the other")
	case ask.Takes(choice):
		return nil
	case ask.Daily:
		return fail.Invalid("%s", ask.Reason()).Advise("%s", ask.Advice)
	case ask.Kind == AskBudget:
		return fail.Invalid("run %s has used up its budget", id).Advise("\nraise it with: muster resume %s --budget USD", id)
	case choice == ChooseKnown:
		return fail.Invalid("ask %s is not about tests that only fail as they do on the base, so --known does not apply", ask.ID).Advise("\nsee what it asks: muster status %s", id)
	case ask.Takes(ChooseKnown):
		return fail.Invalid("some tests fail, as they do on the base").Advise("\naccept them with: muster approve %s --known, or have them mended: muster answer %[1]s TEXT", id)
	case ask.Takes(ChooseWaive):
		return fail.Invalid("this work was rejected").Advise("\ntry again with: muster answer %s TEXT, or accept it unverified: muster approve %[1]s --waive", id)
	case ask.Kind == AskRejection:
		return fail.Invalid("this work could not be committed, so there is nothing to waive").Advise("\ntry again with: muster answer %s TEXT, or mend it yourself: muster open %[1]s", id)
	}
	return fail.Invalid("ask %s has no default to approve", ask.ID).Advise("\nanswer it: muster answer %s TEXT", id)
}

// logAnsweredDecisions writes each decision that the person has answered into the log.
func (s *State) logAnsweredDecisions() []Event {
	for _, ask := range s.Asks {
		if ask.Decision == nil || ask.reply == nil || ask.logged {
			continue
		}
		decision := *ask.Decision
		decision.Ask = ask.ID
		switch {
		case decision.Conflict != nil:
			decision = conflictDecision(*decision.Conflict, ask.reply.Text, "The person settled it.")
			decision.Ask, decision.Source = ask.ID, "the person"
		case ask.overruled():
			decision.Title, decision.Source = ask.reply.Text, "the person"
			decision.Rationale = "Chosen over the recommendation of " + ask.Decision.Source + ": " + ask.Decision.Title
		default:
			decision.Source += ", approved by the person"
		}
		return []Event{{Decided: &decision}}
	}
	return nil
}
