package triage

import (
	"cmp"
	"slices"
	"strconv"
)

const (
	manyFiles       = 3    // More than this many make a request multi_step.
	largeRepository = 2000 // With this many files of code, few changes are isolated.
	longRequest     = 150  // A feature request of more words is unlikely to fit in one file.
)

// estimateScores sets the five factors. They start at 1, and each cue found raises
// them to at least the cue's own values. Only words[:end] are searched for cues.
func (req *parsedRequest) estimateScores(e *Evidence, repo *Repository, end int) {
	e.Scores = lowestScores
	raise := e.raise
	when := func(holds bool, cue string, to Scores) {
		if holds {
			raise(cue, to)
		}
	}
	a := Assessment{Evidence: *e}
	foundType, foundEntry := a.typeAndEntry()
	a.Type = foundType.Value
	t, entry := a.TeamType(), foundEntry.Value
	// What is vague is not known to be large. The analyst will say.
	if when(e.Vague, "vague wording", Scores{Clarity: 3}); e.Vague && !e.Entry.Value.hasDistinctWording() {
		return
	}
	when(len(req.paths) > 1 && end == len(req.words) && entry.ChangesCode(), strconv.Itoa(len(req.paths))+" paths", Scores{Scope: 2})
	if entry == Question {
		raise(req.inTitle("size", "inquiry"), Scores{2, 2, 2, 1, 2})
		raise(req.inTitle("size", "explanation"), Scores{Scope: 2})
		return
	}
	if entry == Maintain && t != Documentation && t != Security {
		// Upkeep may touch many files, but it needs no design.
		raise(req.inTitle("factors", "scope", "3"), Scores{Scope: 3})
		raise(cmp.Or(req.inTitle("size", "component"), req.inTitle("size", "subsystem")), Scores{2, 2, 1, 2, 2})
		when(len(req.paths) == 0, "no file named", Scores{Clarity: 2})
		return
	}
	if req.inTitle("size", "tiny") != "" {
		raise(req.inTitle("factors", "scope", "3"), Scores{Scope: 2})
		return
	}
	if t == Documentation {
		raise(cmp.Or(req.inTitle("size", "document"), req.inTitle("factors", "scope", "3")), Scores{Scope: 2, Clarity: 2})
		when(len(req.paths) == 0, "no file named", Scores{Clarity: 2})
		return
	}

	small := req.inTitle("size", "small") != ""
	if !small && entry != FixBug && entry != Debug {
		raise(req.inTitle("size", "overhaul"), Scores{3, 3, 3, 3, 2})
		raise(req.subsystem(), Scores{3, 2, 2, 3, 2})
		raise(req.findBefore(end, "size", "component"), Scores{2, 2, 1, 2, 2})
		when(entry == AddFeature && (req.listItems > manyFiles || len(req.words) > longRequest), "many requirements", Scores{2, 2, 1, 2, 1})
	}
	for i, name := range factorNames {
		for _, value := range []int{3, 2} {
			var to Scores
			*to.factors()[i] = value
			raise(req.findBefore(end, "factors", name, strconv.Itoa(value)), to)
		}
	}
	raise("the entry "+string(entry), entryScores[entry])
	when(entry == NewProject && !e.Requirements, "no requirements given", Scores{Clarity: 3})
	when(t == Security, "security work", Scores{Risk: 2, Codebase: 2})
	when(entry.ChangesCode() && len(req.domains(t, *e)) > 2, "several domains", Scores{Scope: 2, Codebase: 2, Dependencies: 2})
	when(!small && len(req.paths)+len(req.inputs) == 0, "no file named", Scores{Clarity: 2})
	when(!small && entry != NewProject && repo != nil && repo.codeFiles >= largeRepository, "a large repository", Scores{Codebase: 2})
}

// subsystem returns the words of the title that ask for a whole subsystem, and not just for one of its screens.
func (req *parsedRequest) subsystem() string {
	for _, m := range req.matches {
		isScreen := func(screen match) bool {
			return screen.list.key == listKey{"size", "screen"} && screen.from < m.to && m.to < screen.to
		}
		if m.list.key == (listKey{"size", "subsystem"}) && m.from < req.titleEnd && !slices.ContainsFunc(req.matches, isScreen) {
			return req.quote(m)
		}
	}
	return ""
}

var lowestScores = Scores{1, 1, 1, 1, 1}

// raise brings each factor up to the given one, if the cue is not empty.
func (e *Evidence) raise(cue string, to Scores) {
	before := e.Scores
	for i, factor := range e.Scores.factors() {
		if cue != "" {
			*factor = max(*factor, *to.factors()[i])
		}
	}
	if e.Scores != before {
		e.Cues = append(slices.Clip(e.Cues), cue)
	}
}

// movedTo returns the factors, moved one point at a time until their sum is in the level's range.
func (s Scores) movedTo(level Level) Scores {
	bounds, known := scoreRanges[level]
	factors := s.factors()
	byValue := func(x, y *int) int { return *x - *y }
	for known && s.Sum() < bounds[0] {
		*slices.MinFunc(factors[:], byValue)++
	}
	for known && s.Sum() > bounds[1] {
		*slices.MaxFunc(factors[:], byValue)--
	}
	return s
}

// entryScores are the lowest scores that work with these entries can have.
var entryScores = map[Entry]Scores{
	Brainstorm:  {1, 3, 1, 1, 1},
	ExploreIdea: {2, 3, 2, 1, 1},
	NewProject:  {2, 2, 2, 1, 1},
	Debug:       {1, 2, 2, 1, 1},
	Migrate:     {2, 2, 2, 2, 2},
	Audit:       {3, 2, 1, 2, 1},
	Strategy:    {3, 2, 2, 1, 1},
}

var factorNames = [...]string{"scope", "clarity", "risk", "codebase", "dependencies"}

func (s *Scores) factors() [len(factorNames)]*int {
	return [...]*int{&s.Scope, &s.Clarity, &s.Risk, &s.Codebase, &s.Dependencies}
}
