package triage

import "slices"

// Finding is a value and the reason for it.
type Finding[T ~string] struct {
	Value T      `json:"value"`
	Why   string `json:"why"`
}

// Evidence is all that was observed, before any pin is applied. It is stored with the run,
// so that Correct, Repin and Inspect need neither the request nor the file list.
type Evidence struct {
	// Paths are the files and folders that the request names. A folder ends in a slash.
	Paths []string `json:"paths,omitempty"`
	// Inputs are the files and folders that the request says to work from, such as a plan. They are not among Paths.
	Inputs []string `json:"inputs,omitempty"`
	// Part is set when only some of what the inputs describe is wanted.
	Part bool `json:"part,omitempty"`
	// Files are those that the analyst expects to change.
	Files []string `json:"files,omitempty"`
	// Infrastructure is set when Paths or Files holds a git hook, a pipeline or a container image.
	Infrastructure bool `json:"infrastructure,omitempty"`
	// Vague is set when the request does not say what it wants.
	Vague bool `json:"vague,omitempty"`
	// Requirements is set when the request lists what to build.
	Requirements bool `json:"requirements,omitempty"`
	// Talk is set when the person asks to talk it through.
	Talk bool `json:"talk,omitempty"`
	// Involved is set when the person asks to have a say in each step.
	Involved bool `json:"involved,omitempty"`
	// HasCode is set when the repository already holds code.
	HasCode bool `json:"has_code,omitempty"`
	// Order is set when the request asks for a change in so many words, and GoAhead when it only says to do what was discussed.
	Order   bool `json:"order,omitempty"`
	GoAhead bool `json:"go_ahead,omitempty"`
	// Greeting is set when the words ask for nothing at all.
	Greeting bool `json:"greeting,omitempty"`
	// Revision is set when the request asks for more of a change that the run has finished.
	Revision bool `json:"revision,omitempty"`
	// Hint names a command or flag that may serve the request better.
	Hint string `json:"hint,omitempty"`

	// Skip names the roles and phases that the work can do without. Split asks for tasks, whatever the level.
	Skip  []string `json:"skip,omitempty"`
	Split bool     `json:"split,omitempty"`

	// Type is the best guess, or what an agent found. Guessed is set while no plain word, path or agent supports it.
	Type    Finding[Type] `json:"type,omitzero"`
	Guessed bool          `json:"guessed,omitempty"`
	// Entry is what the request sounds like, if anything.
	Entry Finding[Entry] `json:"entry,omitzero"`
	// Doubt says why the words alone leave the type open.
	Doubt string `json:"doubt,omitempty"`
	// Plain is set when the request is so small and direct that the doubt needs no analyst.
	Plain bool `json:"plain,omitempty"`
	// Domains are the fields of work, such as data or api, that the words touch.
	Domains []string `json:"domains,omitempty"`
	// Scores are the estimated factors, and Cues what raised them.
	Scores Scores   `json:"scores,omitzero"`
	Cues   []string `json:"cues,omitempty"`
	// Style is the person's field, as their words show it.
	Style Style `json:"style,omitempty"`
	// WordRisk is set by a subject such as payments, AnalystRisk by Correct, and DiffRisk by Inspect.
	WordRisk    Finding[Risk] `json:"word_risk,omitzero"`
	AnalystRisk Risk          `json:"analyst_risk,omitempty"`
	DiffRisk    Finding[Risk] `json:"diff_risk,omitzero"`
}

// evidence collects everything that the request's words and the file list show.
func (req *parsedRequest) evidence(repo *Repository) Evidence {
	e := Evidence{
		Paths:        req.paths,
		Inputs:       req.inputs,
		Part:         len(req.inputs) > 0 && (req.inTitle("cues", "part") != "" || slices.ContainsFunc(req.words[:req.titleEnd], func(w word) bool { return taskID.MatchString(w.text) })),
		Entry:        req.entry(),
		Order:        req.asksForAction(),
		GoAhead:      req.inTitle("cues", "go_ahead") != "" || req.anywhere("cues", "assent") != "" && req.saysOnly("assent", "greeting"),
		Hint:         req.hint(),
		Talk:         req.anywhere("cues", "talk") != "",
		Involved:     req.anywhere("cues", "involved") != "",
		Requirements: req.listItems >= 2 || req.anywhere("cues", "requirements") != "",
		HasCode:      req.hasCode,
		Style:        req.style(),
	}
	req.guessType(&e)
	if e.Greeting = req.anywhere("cues", "greeting") != "" && req.saysOnly("greeting"); e.Greeting {
		e.Type, e.Guessed = Finding[Type]{Unknown, "nothing is asked for"}, false
	}
	_, foreign := req.language()
	e.Vague = req.isVague(e.Entry.Value)
	switch {
	case e.Entry.Value.hasDistinctWording() && e.Entry.Value.fits(e.Type.Value) && !foreign:
		e.Doubt = ""
	case e.Vague:
		e.Doubt = "the request is vague"
	}

	// The body of a bug report or a question tells what happened, not what to build, so only its title counts below.
	end := len(req.words)
	if slices.Contains([]Type{BugFix, Research, Documentation}, e.Type.Value) || req.traceLines > 0 {
		end = req.titleEnd
	}
	for _, l := range req.order {
		if l.key[0] == "domains" && req.findBefore(end, l.key[:]...) != "" {
			e.Domains = append(e.Domains, l.key[1])
		}
	}
	e.WordRisk = req.wordRisk(end)
	req.estimateScores(&e, repo, end)
	e.Plain = req.isPlain(e)
	return e
}

// wordRisk returns the highest risk that a subject among words[:end] sets.
func (req *parsedRequest) wordRisk(end int) (found Finding[Risk]) {
	for _, risk := range Risks[1:] {
		if words := req.findBefore(min(end, len(req.words)), "risk", string(risk), "words"); words != "" {
			found = Finding[Risk]{risk, "the request speaks of " + words}
		}
	}
	return found
}

// hints are what to suggest, by the list in the routes whose words call for it.
var hints = [...]struct{ list, text string }{
	{"review", "to put your own work before the checks and judges, use: muster review"},
	{"breach", "if this is a breach, --emergency breach puts security first"},
	{"incident", "if this is an incident, --emergency incident goes straight to the developer"},
	{"revert", "if this cannot wait, --emergency revert has one agent do it, with no judges"},
}

func (req *parsedRequest) hint() string {
	for _, hint := range hints {
		if req.inTitle("hints", hint.list) != "" {
			return hint.text
		}
	}
	return ""
}

// isVague reports whether the request names nothing to work on, or hedges about what it wants.
func (req *parsedRequest) isVague(entry Entry) bool {
	if len(req.paths)+len(req.inputs) > 0 || req.traceLines > 0 || len(req.words) > shortRequest || entry == Question {
		return false
	}
	return req.saysOnly("courtesy", "empty") || req.anywhere("cues", "vague") != ""
}

// saysOnly reports whether each word of the request is part of one of the cues.
func (req *parsedRequest) saysOnly(cues ...string) bool {
	covered := make([]bool, len(req.words))
	for _, m := range req.matches {
		if k := m.list.key; k[0] == "cues" && slices.Contains(cues, k[1]) {
			for i := m.from; i < m.to; i++ {
				covered[i] = true
			}
		}
	}
	for i, w := range req.words {
		if !covered[i] && !w.isMark() {
			return false
		}
	}
	return true
}

// StyleOf returns the field that a person's words come from, or "" when they show none.
func StyleOf(text string) Style {
	routes, err := builtIn()
	if err != nil {
		return ""
	}
	return routes.parse(text, nil).style()
}

func (req *parsedRequest) style() Style {
	counts := make([]int, len(Styles))
	counts[slices.Index(Styles, Technical)] = min(req.traceLines, 1)
	for _, m := range req.matches {
		if m.list.key[0] == "styles" {
			counts[slices.Index(Styles, Style(m.list.key[1]))]++
		}
	}
	most := slices.Max(counts)
	best := slices.Index(counts, most)
	if slices.Contains(counts[best+1:], most) {
		return ""
	}
	return Styles[best]
}
