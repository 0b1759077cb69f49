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

// Repin replaces each pin of the assessment that is set in pins, and derives the values again.
func (r *Routes) Repin(a Assessment, pins Pins, p Preferences) Assessment {
	if pins == (Pins{}) {
		return a
	}
	a.Evidence.Revision = a.Evidence.Revision && pins.Level == ""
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
