package triage

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/fail"
)

// Preferences are the configured values.
type Preferences struct {
	Autonomy Autonomy
	Style    Style
}

// Assess is the first look: the words and the file list. repo may be nil.
func (r *Routes) Assess(request string, repo *Repository, pins Pins, p Preferences) Assessment {
	return r.settle(Assessment{Pins: pins, Evidence: r.read(request, repo).observe(repo)}, p)
}

// Correction is what an analyst, having read the code, makes of a request. Empty fields stay as they were.
type Correction struct {
	Type   Type
	Risk   Risk
	Scores Scores
	Files  []string
}

// Correct is the second look. It changes no pinned value, and lowers no risk that a path sets.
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
	for i, figure := range c.Scores.factors() {
		if *figure != 0 {
			*e.Scores.factors()[i] = max(1, min(3, *figure))
		}
	}
	if e.Scores != before {
		e.Cues = []string{byAnalyst}
	}
	if len(c.Files) > 0 {
		e.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.Files, c.Files))))
	}
	return r.settle(a, p)
}

// Repin lays the set pins over those that the assessment has.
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
	return r.settle(a, p)
}

// Inspect is the third look, at the paths that a build changed. It only ever
// raises the risk. A pinned risk covers the paths that the request named.
func (r *Routes) Inspect(a Assessment, changed []string) Assessment {
	if a.Pins.Risk != "" {
		changed = slices.DeleteFunc(slices.Clone(changed), a.Evidence.names)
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

// names reports whether the request named a file, or a folder that holds it.
func (e Evidence) names(name string) bool {
	return slices.ContainsFunc(e.Paths, func(named string) bool {
		return named == name || strings.HasSuffix(named, "/") && strings.HasPrefix(name, named)
	})
}

// Validate reports a pin that is not one of its flag's values, or that contradicts another.
func (p Pins) Validate() error {
	err := cmp.Or(
		oneOf("type", p.Type, Types), oneOf("level", p.Level, Levels), oneOf("risk", p.Risk, Risks),
		oneOf("entry", p.Entry, Entries), oneOf("autonomy", p.Autonomy, Autonomies), oneOf("emergency", p.Emergency, Emergencies))
	if err == nil && p.Emergency != "" && p.Entry != "" && !p.Entry.ChangesCode() {
		return fail.Invalid("--emergency %s asks for a change, but --entry %s changes nothing: leave one of them out", p.Emergency, p.Entry)
	}
	return err
}

func oneOf[T ~string](flag string, value T, valid []T) error {
	if value == "" || slices.Contains(valid, value) {
		return nil
	}
	names := make([]string, len(valid))
	for i, v := range valid {
		names[i] = string(v)
	}
	return fail.Invalid("--%s cannot be %q: use one of %s", flag, value, strings.Join(names, ", "))
}
