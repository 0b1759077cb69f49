package triage

import (
	"cmp"

	"muster/internal/core/lists"
)

// This file assesses what the person says to a run that has ended.

// AsksForChange reports whether a message, as Assess saw it, wants files changed. One that leaves
// that open is taken to be like what came before it, since whoever reads the code can still correct that.
func (a Assessment) AsksForChange(afterChange bool) bool {
	e := a.Evidence
	switch {
	case a.Pins.Entry != "":
		return a.Pins.Entry.ChangesCode()
	case e.Greeting, e.Entry.Value != "" && !e.Entry.Value.ChangesCode() && e.Entry.Value.fits(a.Type):
		return false
	}
	return afterChange || e.GoAhead || e.Order || a.Entry.ChangesCode() && !a.inDoubt()
}

// Follow returns the assessment of a run that goes on with a message. The pins of type and entry end here, and the others hold.
// revision is whether the run has finished a change already, and change whether the message asks for one.
func (r *Routes) Follow(before, message Assessment, revision, change bool, p Preferences) Assessment {
	a := Assessment{Pins: before.Pins, Evidence: message.Evidence}
	a.Pins.Type, a.Pins.Entry = "", message.Pins.Entry
	e := &a.Evidence
	open := message.Type == "" || message.inDoubt() || e.Guessed || !message.Entry.ChangesCode()
	switch {
	case !change:
		a.Pins.Emergency = ""
		if cmp.Or(message.Entry, AddFeature).ChangesCode() {
			e.Type, e.Entry = Finding[Type]{Research, "no change is asked for"}, Finding[Entry]{}
			e.Scores, e.Cues = lowestScores, nil
		}
	// The writer may not change code, so only a message about prose stays with it.
	case open && revision && before.TeamType() == Documentation && message.Type != Documentation:
		e.Type, e.Guessed = Finding[Type]{Unknown, "the message may be about code"}, false
	case !revision && before.TeamType() == Security && (open || message.Type == BugFix):
		e.Type, e.Guessed = Finding[Type]{Security, "as for the findings"}, false
	case open && revision:
		e.Type, e.Guessed = Finding[Type]{before.TeamType(), "as for the work so far"}, false
		if before.Level == Trivial && e.Scores.Sum() <= scoreRanges[Simple][1] {
			e.Scores, e.Cues = before.Scores, before.Evidence.Cues
		}
	case !cmp.Or(message.Entry, Question).ChangesCode():
		e.Type, e.Scores, e.Cues, e.Greeting = Finding[Type]{Unknown, "a change is asked for"}, lowestScores, nil, false
	}
	// An agent has read the code by now, so no analyst is needed to find out what is meant.
	e.Doubt, e.Vague, e.Scores = "", false, cmp.Or(e.Scores, lowestScores)
	if e.Revision = revision; revision {
		e.keepRisk(before.Risk)
	} else {
		e.Paths = lists.Union(before.Evidence.Paths, e.Paths...)
		e.WordRisk = higher(e.WordRisk, before.Evidence.WordRisk)
	}
	return r.derive(a, p)
}

// Unpin ends the pins of type and entry. Their values stay until something corrects them, unless another entry is pinned.
func (a Assessment) Unpin(entry Entry) Assessment {
	const why = "as it was pinned"
	if a.Pins.Type != "" || a.Pins.Entry != "" {
		a.Evidence.Type, a.Evidence.Entry = Finding[Type]{a.Type, why}, Finding[Entry]{a.Entry, why}
		a.Evidence.Guessed, a.Evidence.Doubt = false, ""
	}
	a.Pins.Type, a.Pins.Entry = "", entry
	return a
}
