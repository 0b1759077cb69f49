package triage

import (
	"cmp"
	"slices"
	"strings"
)

// Preferences are the values from the configuration that an assessment depends on.
type Preferences struct {
	Autonomy Autonomy
	Style    Style
}

// Assess makes the first assessment, from the request's words and the file list. repo may be nil.
func (r *Routes) Assess(request string, repo *Repository, pins Pins, p Preferences) Assessment {
	return r.derive(Assessment{Pins: pins, Evidence: r.parse(request, repo).evidence(repo)}, p)
}

// Correction is what an analyst, having read the code, makes of a request. Empty fields stay as they were.
type Correction struct {
	Type   Type
	Risk   Risk
	Scores Scores
	Files  []string
}

// Correct applies an analyst's correction. It changes no pinned value, and lowers no risk that a path sets.
func (r *Routes) Correct(a Assessment, c Correction, p Preferences) Assessment {
	if c.Type == "" && c.Risk == "" && c.Scores == (Scores{}) && len(c.Files) == 0 {
		return a
	}
	e := &a.Evidence
	if slices.Contains(Types, c.Type) && c.Type != Unknown && c.Type != e.Type.Value {
		e.Type = Finding[Type]{c.Type, byAnalyst}
	}
	if slices.Contains(Risks, c.Risk) {
		e.AnalystRisk = c.Risk
	}
	before := e.Scores
	for i, value := range c.Scores.factors() {
		if *value != 0 {
			*e.Scores.factors()[i] = max(1, min(3, *value))
		}
	}
	if e.Scores != before {
		e.Cues = []string{byAnalyst}
	}
	if len(c.Files) > 0 {
		e.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Files, c.Files))))
	}
	return r.derive(a, p)
}

// Repin replaces each pin of the assessment that is set in pins, and derives the values again.
func (r *Routes) Repin(a Assessment, pins Pins, p Preferences) Assessment {
	if pins == (Pins{}) {
		return a
	}
	a.Pins = Pins{
		Type:      cmp.Or(pins.Type, a.Pins.Type),
		Level:     cmp.Or(pins.Level, a.Pins.Level),
		Risk:      cmp.Or(pins.Risk, a.Pins.Risk),
		Entry:     cmp.Or(pins.Entry, a.Pins.Entry),
		Autonomy:  cmp.Or(pins.Autonomy, a.Pins.Autonomy),
		Emergency: cmp.Or(pins.Emergency, a.Pins.Emergency),
	}
	return r.derive(a, p)
}

// Inspect raises the risk to that of the paths that a build changed. If the person
// pinned the risk, the paths that the request named are exempt.
func (r *Routes) Inspect(a Assessment, changed []string) Assessment {
	if a.Pins.Risk != "" {
		changed = slices.DeleteFunc(slices.Clone(changed), a.Evidence.namesPath)
	}
	found := r.pathRisk(changed)
	if found.Value == "" {
		return a
	}
	found.Why = "the change to " + found.Why
	if !a.Evidence.DiffRisk.Value.AtLeast(found.Value) {
		a.Evidence.DiffRisk = found
	}
	if !a.Risk.AtLeast(found.Value) {
		a.Risk = explain(&a, "risk", found)
	}
	return a
}

// namesPath reports whether the request named a file, or a folder that holds it.
func (e Evidence) namesPath(name string) bool {
	return slices.ContainsFunc(e.Paths, func(named string) bool {
		return named == name || strings.HasSuffix(named, "/") && strings.HasPrefix(name, named)
	})
}
