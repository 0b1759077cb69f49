package triage

import "slices"

// entryOrder lists the entries from the most telling wording to the least.
var entryOrder = []Entry{Brainstorm, ExploreIdea, Audit, Debug, Strategy, Question, Maintain, Migrate, NewProject, Refactor, FixBug, AddFeature}

// shortRequest is the number of words up to which a request is read as one thought, not as a title and a report.
const shortRequest = 50

// entry returns what the title sounds like.
func (d *reading) entry() Finding[Entry] {
	end := d.title
	if len(d.words) <= shortRequest {
		end = len(d.words)
	}
	acts := d.before(end, "cues", "action") != ""
	for _, entry := range entryOrder {
		words := d.inTitle("entries", string(entry), "words")
		if entry == Question && words == "" && d.isCalculation() {
			words = "a calculation"
		}
		vetoed := d.inTitle("entries", string(entry), "unless") != "" || acts && (entry == Question || entry == Audit || entry == Strategy)
		if words != "" && !vetoed {
			return Finding[Entry]{entry, words}
		}
	}
	if d.frames > 0 && !acts && len(d.words) <= shortRequest {
		return Finding[Entry]{Debug, "a stack trace, with no cause given"}
	}
	return Finding[Entry]{}
}

// isCalculation recognises bare arithmetic, such as "17 * 23".
func (d *reading) isCalculation() bool {
	return len(d.words) > 1 && !slices.ContainsFunc(d.words, func(w word) bool { return w.stem != number && !w.isMark() })
}

// usualType is the type that an entry implies when the words' own does not fit it.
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

// recognised reports whether an entry is told by wording of its own, rather than by an everyday verb.
func (e Entry) recognised() bool {
	return e != "" && e != FixBug && e != AddFeature && e != Refactor
}
