package plan

import (
	"slices"
	"strings"

	"muster/internal/core/role"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// The roles that have a seat of their own in some stage.
const (
	analyst      = "analyst"
	architect    = "architect"
	critic       = "critic"
	developer    = "developer"
	devops       = "devops"
	ideator      = "ideator"
	planner      = "planner"
	qa           = "qa"
	researcher   = "researcher"
	researchLead = "research-lead"
	retro        = "retro"
	reviewer     = "reviewer"
	security     = "security"
	strategist   = "strategist"
	synthesizer  = "synthesizer"
	writer       = "writer"
)

// team is what the rules, less what is skipped, make of one assessment.
type team struct {
	members map[place][]string
	// why holds the first reason for each role and phase.
	why     map[string]string
	skipped []string
	// guards are the roles that risk calls for, and rushed is set when an emergency cut everything before the build.
	guards []string
	rushed bool
}

func assemble(rules []rule, f facts, skip []string) *team {
	t := &team{members: map[place][]string{}, why: map[string]string{}, skipped: skipped(skip)}
	for _, r := range rules {
		if !r.holds(f) {
			continue
		}
		if slices.Contains(r.drop, string(before)) {
			t.members[before], t.members[asLead], t.members[asPhase], t.rushed = nil, nil, nil, true
		}
		if slices.Contains(r.drop, string(asJudge)) {
			t.members[asJudge], t.members[asFinalJudge] = nil, nil
		}
		for at, names := range r.adds {
			for _, name := range names {
				t.admit(r, at, name)
			}
		}
	}
	return t
}

func (t *team) admit(r rule, at place, name string) {
	if r.guard {
		t.guards = append(t.guards, name)
	} else if at != asAuthor && t.skips(name) {
		return
	}
	if at == asAuthor || at == asLead {
		t.members[at] = nil
	}
	// A second judge of documents may find none to judge, so its reason is given with the document.
	switch {
	case at == ProductPRD || at == ProductArchitecture:
		t.add(at, name, "")
		t.because(string(at)+name, r.why)
	case r.emergency():
		t.why[name] = r.why
		fallthrough
	default:
		t.add(at, name, r.why)
	}
}

func (t *team) add(at place, name, why string) {
	t.members[at] = union(t.members[at], name)
	t.because(name, why)
}

func (t *team) because(name, why string) {
	if t.why[name] == "" {
		t.why[name] = why
	}
}

func (t *team) has(at place, name string) bool { return slices.Contains(t.members[at], name) }

// one returns the author or the lead.
func (t *team) one(at place) string { return strings.Join(t.members[at], "") }

func (t *team) skips(name string) bool { return slices.Contains(t.skipped, name) }

// allowed returns the role, unless it is skipped and no guard.
func (t *team) allowed(name, why string) []string {
	if t.skips(name) && !slices.Contains(t.guards, name) {
		return nil
	}
	t.because(name, why)
	return []string{name}
}

// skipped spells out `skip`: a phase that is left out takes its role with it, and a role its phase.
func skipped(skip []string) []string {
	var names []string
	for _, name := range skip {
		name = strings.ToLower(strings.TrimSpace(name))
		if canonical, ok := role.Canonical(name); ok {
			name = canonical
		}
		names = append(names, name)
		for _, d := range documents {
			if name == d.role {
				names = append(names, string(d.phase))
			} else if name == string(d.phase) && d.phase != Exploration {
				names = append(names, d.role)
			}
		}
		if name == planner {
			names = append(names, splitWork)
		}
	}
	return names
}

// Guards returns the judges that a real diff calls for, given how many files it
// changes and tests it weakens. raised says that the diff first showed a's risk.
func Guards(a triage.Assessment, raised bool, files, weakened int, s settings.Settings) []string {
	if a.Pins.Emergency == triage.Revert {
		return nil
	}
	var judges []string
	trivial, unwanted := a.Level == triage.Trivial, slices.Contains(skipped(s.Skip), reviewer)
	if trivial && files > 3 && !unwanted || weakened > 0 && (trivial || unwanted) {
		judges = append(judges, reviewer)
	}
	if raised && a.Risk.AtLeast(triage.High) {
		judges = append(judges, qa, security)
	}
	return judges
}

// union returns the names, once each, and leaves its arguments as they are.
func union(names []string, more ...string) []string {
	all := slices.Clip(names)
	for _, name := range more {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}
