package triage

import "slices"

// entryOrder lists the entries by priority: the first whose phrases match the title wins.
var entryOrder = []Entry{Brainstorm, ExploreIdea, Audit, Debug, Strategy, Question, Maintain, Migrate, NewProject, Refactor, FixBug, AddFeature}

// shortRequest is the number of words up to which a request is read as one thought, not as a title and a report.
const shortRequest = 50

// thoughtEnd is where the words end that say what is wanted: all of a short request, and the title of a long one.
func (req *parsedRequest) thoughtEnd() int {
	if len(req.words) <= shortRequest {
		return len(req.words)
	}
	return req.titleEnd
}

func (req *parsedRequest) forbidsChange() string {
	return req.findBefore(req.thoughtEnd(), "cues", "no_change")
}

func (req *parsedRequest) asksForAction() bool {
	// "Could you log it?" asks for a change, and "Could you check it?" may not.
	polite := req.inTitle("cues", "polite") != "" && req.isDirectOrder()
	return (polite || req.hasAction(req.thoughtEnd())) && req.forbidsChange() == ""
}

// isDirectOrder reports whether the request is an order to do something other than to look.
func (req *parsedRequest) isDirectOrder() bool {
	return req.shape() == Order && req.inTitle("cues", "look") == ""
}

// hasAction reports whether a verb that asks for a change starts before words[end].
func (req *parsedRequest) hasAction(end int) bool {
	return slices.ContainsFunc(req.matches, func(m match) bool {
		return m.from < end && (m.list.key == listKey{"cues", "action"} || m.list.key == listKey{"cues", "joined_action"} && !req.continuesQuestion(m.from))
	})
}

// continuesQuestion reports whether words[at] is in the same clause as a question that has a verb of its own.
func (req *parsedRequest) continuesQuestion(at int) bool {
	for at > 0 && !req.words[at].startsSentence && !req.words[at].isMark() {
		at--
	}
	return slices.ContainsFunc(req.matches, func(m match) bool { return m.from == at && m.list.key == listKey{"cues", "question_with_verb"} })
}

// entry returns the entry that the wording of the title suggests, if any.
func (req *parsedRequest) entry() Finding[Entry] {
	asksForAction := req.asksForAction()
	for _, entry := range entryOrder {
		words := req.inTitle("entries", string(entry), "words")
		switch {
		case entry == Question && req.forbidsChange() != "":
			return Finding[Entry]{Question, req.forbidsChange()}
		case words != "":
		case entry == Question && req.isCalculation():
			words = "a calculation"
		// Where there is code already, whatever is built is a part of it, unless the words name a product or list its requirements.
		case entry == NewProject && (!req.hasCode || req.anywhere("cues", "specified") != ""):
			words = req.inTitle("cues", "build")
		// To convert one class or to upgrade one linter is no migration.
		case entry == Migrate && (!req.isSlight() || req.inTitle("cues", "foundation") != ""):
			words = req.inTitle("cues", "convert")
		}
		vetoed := req.inTitle("entries", string(entry), "unless") != "" || asksForAction && (entry == Question || entry == Audit || entry == Strategy) ||
			entry == Debug && req.forbidsChange() != ""
		if words != "" && !vetoed {
			return Finding[Entry]{entry, words}
		}
	}
	if req.traceLines > 0 && !asksForAction && len(req.words) <= shortRequest {
		return Finding[Entry]{Debug, "a stack trace, with no cause given"}
	}
	return Finding[Entry]{}
}

// isCalculation recognises bare arithmetic, such as "17 * 23".
func (req *parsedRequest) isCalculation() bool {
	return len(req.words) > 1 && !slices.ContainsFunc(req.words, func(w word) bool { return w.stem != numberStem && !w.isMark() })
}

// usualType is the type to take when the one guessed from the words does not fit the entry.
func (e Entry) usualType() Type {
	switch e {
	case Question, Brainstorm, ExploreIdea, Audit:
		return Research
	case NewProject, AddFeature:
		return Feature
	case FixBug, Debug:
		return BugFix
	case Strategy:
		return Strategic
	default:
		return Refactoring
	}
}

// usualEntry is the entry for a type when the words name none that fits it.
func (t Type) usualEntry() Entry {
	switch t {
	case Research:
		return Question
	case Strategic:
		return Strategy
	case Security, BugFix:
		return FixBug
	case Refactoring:
		return Refactor
	case Documentation, Infrastructure:
		return Maintain
	default:
		return AddFeature
	}
}

// fits reports whether a request can have both this entry and the type.
func (e Entry) fits(t Type) bool {
	switch {
	case t == e.usualType() || e == Audit && t == Security:
		return true
	case !e.ChangesCode() || t == Research || t == Strategic:
		return false
	case e == Migrate:
		return t != Documentation
	}
	return e == Maintain || t == Security || t == Infrastructure || t == Unknown
}

// hasDistinctWording reports whether an entry is recognised by a telling phrase, such as
// "migrate from", rather than by an everyday verb such as "fix" or "add".
func (e Entry) hasDistinctWording() bool {
	return e != "" && e != FixBug && e != AddFeature && e != Refactor
}
