package triage

import (
	"cmp"
	"slices"

	"muster/internal/core/lists"
)

// Documents is what to skip in order to leave out all the phases that write one.
const Documents = "documents"

// Correction is what an agent, having read the code, makes of a request. Empty fields stay as they were.
type Correction struct {
	// Why is the reason that the corrected values get. If it is empty, that is the analyst's reading.
	Why    string
	Entry  Entry
	Type   Type
	Level  Level
	Risk   Risk
	Scores Scores
	Files  []string
	// Skip and Split are as in Evidence.
	Skip  []string
	Split bool
}

// Correct applies a correction. It changes no pinned value, and lowers no risk that a path sets.
func (r *Routes) Correct(a Assessment, c Correction, p Preferences) Assessment {
	if c.Entry == "" && c.Type == "" && c.Level == "" && c.Risk == "" && c.Scores == (Scores{}) && len(c.Files)+len(c.Skip) == 0 && !c.Split {
		return a
	}
	e, why := &a.Evidence, cmp.Or(c.Why, byAnalyst)
	e.correctKind(a, c, why)
	if slices.Contains(Risks, c.Risk) {
		e.AnalystRisk = c.Risk
	}
	before := cmp.Or(e.Scores, a.Scores, lowestScores)
	// The size of a question says nothing of the change that it calls for, nor the other way round.
	if _, entry := a.typeAndEntry(); entry.Value.ChangesCode() != a.Entry.ChangesCode() {
		e.Scores, e.Split = lowestScores, false
	} else {
		e.Scores = before
	}
	for i, value := range c.Scores.factors() {
		if *value != 0 {
			*e.Scores.factors()[i] = max(1, min(3, *value))
		}
	}
	if e.Scores = e.Scores.ofLevel(c.Level); e.Scores != before {
		e.Cues = []string{why}
	}
	// Whoever has read the code and finds the job small overrules the breadth that the words suggested, too.
	if (c.Level == Trivial || c.Level == Simple) && a.Level.AtLeast(Moderate) && a.Pins.Level == "" {
		e.Domains = nil
	}
	if len(c.Files) > 0 {
		e.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Files, c.Files))))
	}
	e.Skip, e.Split = lists.Union(e.Skip, c.Skip...), c.Split || e.Split && (c.Level == "" || c.Level.AtLeast(Complex))
	if c.Split {
		e.Skip = lists.Union(e.Skip, Documents)
	}
	return r.derive(a, p)
}

// ofLevel returns the nearest scores that give the level at any risk.
func (s Scores) ofLevel(level Level) Scores {
	if s = s.movedTo(level); level == Simple && s == lowestScores {
		s.Scope++ // The lowest score is trivial, at low risk.
	}
	return s
}

// correctKind sets the type and the entry. Where they disagree about whether code changes, the entry wins.
func (e *Evidence) correctKind(a Assessment, c Correction, why string) {
	named := slices.Contains(Types, c.Type) && c.Type != Unknown
	if named && (c.Type != e.Type.Value || e.Guessed) {
		e.Type, e.Guessed = Finding[Type]{c.Type, why}, false
	}
	if !slices.Contains(Entries, c.Entry) {
		return
	}
	e.Entry, e.Doubt = Finding[Entry]{c.Entry, why}, ""
	t := cmp.Or(e.Type.Value, a.Type)
	if !c.Entry.fits(t) && (!named || t.usualEntry().ChangesCode() != c.Entry.ChangesCode()) || !named && (e.Guessed || t == Unknown) {
		e.Type, e.Guessed = Finding[Type]{c.Entry.usualType(), why}, false
	}
}

// AtLeast returns a, raised so that it has no lower level or risk than before. It is for work whose code has begun.
func (r *Routes) AtLeast(a, before Assessment, p Preferences) Assessment {
	if !a.Level.AtLeast(before.Level) {
		a.Evidence.Scores, a.Evidence.Cues = before.Scores.ofLevel(before.Level), before.Evidence.Cues
	}
	a.Evidence.keepRisk(before.Risk)
	return r.derive(a, p)
}

func (e *Evidence) keepRisk(risk Risk) {
	if risk != Low {
		e.DiffRisk = higher(e.DiffRisk, Finding[Risk]{risk, "that of the work so far"})
	}
}
