package triage

import (
	"cmp"
	"slices"
	"strconv"
)

const (
	manyFiles       = 3    // More than this many make a request multi_step.
	largeRepository = 2000 // Files of code from which little is isolated.
	longRequest     = 150  // Words from which a feature is unlikely to fit in one file.
)

// observe is the first look: everything that the words and the file list show.
func (d *reading) observe(repo *Repository) Evidence {
	e := Evidence{
		Paths:        d.paths,
		Entry:        d.entry(),
		Talk:         d.anywhere("cues", "talk") != "",
		Involved:     d.anywhere("cues", "involved") != "",
		Requirements: d.items >= 2 || d.anywhere("cues", "requirements") != "",
		HasCode:      repo != nil && repo.code > 0,
		Style:        d.style(),
	}
	e.Type, e.Doubt = d.guessType(e.Entry.Value)
	_, foreign := d.language()
	e.Vague = d.isVague(e.Entry.Value)
	switch {
	case e.Entry.Value.recognised() && e.Entry.Value.fits(e.Type.Value) && !foreign:
		e.Doubt = ""
	case e.Vague:
		e.Doubt = "the request is vague"
	}

	// A report's body tells what happened; any other's tells what to build.
	end := len(d.words)
	if slices.Contains([]Type{BugFix, Research, Documentation}, e.Type.Value) || d.frames > 0 {
		end = d.title
	}
	for _, l := range d.order {
		if l.key[0] == "domains" && d.before(end, l.key[:]...) != "" {
			e.Domains = append(e.Domains, l.key[1])
		}
	}
	for _, risk := range Risks[1:] {
		if words := d.before(end, "risk", string(risk), "words"); words != "" {
			e.WordRisk = Finding[Risk]{risk, "the request speaks of " + words}
		}
	}
	d.estimate(&e, repo, end)
	return e
}

// isVague reports whether the request names nothing to work on, or hedges about what it wants.
func (d *reading) isVague(entry Entry) bool {
	if len(d.paths) > 0 || d.frames > 0 || len(d.words) > shortRequest || entry == Question {
		return false
	}
	empty := make([]bool, len(d.words))
	for _, h := range d.hits {
		if k := h.list.key; k[0] == "cues" && (k[1] == "courtesy" || k[1] == "empty") {
			for i := h.from; i < h.to; i++ {
				empty[i] = true
			}
		}
	}
	for i, w := range d.words {
		if !empty[i] && !w.isMark() {
			return d.anywhere("cues", "vague") != ""
		}
	}
	return true
}

// estimate sets the five factors. Each cue raises them to at least its own figures.
func (d *reading) estimate(e *Evidence, repo *Repository, end int) {
	e.Scores = Scores{1, 1, 1, 1, 1}
	raise := func(cue string, to Scores) {
		before := e.Scores
		for i, factor := range e.Scores.factors() {
			if cue != "" {
				*factor = max(*factor, *to.factors()[i])
			}
		}
		if e.Scores != before {
			e.Cues = append(e.Cues, cue)
		}
	}
	when := func(holds bool, cue string, to Scores) {
		if holds {
			raise(cue, to)
		}
	}
	t, entry := e.Type.Value, e.Entry.Value
	if !entry.fits(t) || entry == "" {
		entry = t.usualEntry()
	}
	when(e.Vague, "vague wording", Scores{Clarity: 3})
	when(len(d.paths) > 1 && end == len(d.words) && entry.ChangesCode(), strconv.Itoa(len(d.paths))+" paths", Scores{Scope: 2})
	if entry == Question {
		raise(d.inTitle("size", "inquiry"), Scores{2, 2, 2, 1, 2})
		raise(d.inTitle("size", "explanation"), Scores{Scope: 2})
		return
	}
	if d.inTitle("size", "tiny") != "" {
		raise(d.inTitle("factors", "scope", "3"), Scores{Scope: 2})
		return
	}
	if t == Documentation {
		raise(cmp.Or(d.inTitle("size", "document"), d.inTitle("factors", "scope", "3")), Scores{Scope: 2, Clarity: 2})
		when(len(d.paths) == 0, "no file named", Scores{Clarity: 2})
		return
	}

	small := d.inTitle("size", "small") != ""
	if !small && entry != FixBug && entry != Debug {
		raise(d.inTitle("size", "overhaul"), Scores{3, 3, 3, 3, 2})
		raise(d.inTitle("size", "subsystem"), Scores{3, 2, 2, 3, 2})
		raise(d.before(end, "size", "component"), Scores{2, 2, 1, 2, 2})
		when(entry == AddFeature && (d.items > manyFiles || len(d.words) > longRequest), "many requirements", Scores{2, 2, 1, 2, 1})
	}
	for i, name := range factorNames {
		for _, figure := range []int{3, 2} {
			var to Scores
			*to.factors()[i] = figure
			raise(d.before(end, "factors", name, strconv.Itoa(figure)), to)
		}
	}
	raise("the entry "+string(entry), entryScores[entry])
	when(entry == NewProject && !e.Requirements, "no requirements given", Scores{Clarity: 3})
	when(t == Security, "security work", Scores{Risk: 2, Codebase: 2})
	when(entry.ChangesCode() && len(d.domains(t, *e)) > 2, "several domains", Scores{Scope: 2, Codebase: 2, Dependencies: 2})
	when(!small && len(d.paths) == 0, "no file named", Scores{Clarity: 2})
	when(!small && entry != NewProject && repo != nil && repo.code >= largeRepository, "a large repository", Scores{Codebase: 2})
}

// entryScores are the least that some kinds of work take.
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

// StyleOf returns the field that a person's words come from, or "" when they show none.
func StyleOf(text string) Style {
	routes, err := builtIn()
	if err != nil {
		return ""
	}
	return routes.read(text, nil).style()
}

func (d *reading) style() Style {
	counts := make([]int, len(Styles))
	counts[slices.Index(Styles, Technical)] = min(d.frames, 1)
	for _, h := range d.hits {
		if h.list.key[0] == "styles" {
			counts[slices.Index(Styles, Style(h.list.key[1]))]++
		}
	}
	most := slices.Max(counts)
	best := slices.Index(counts, most)
	if slices.Contains(counts[best+1:], most) {
		return ""
	}
	return Styles[best]
}
