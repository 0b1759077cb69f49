package plan

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/role"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// The roles that the built-in stages name.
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

// team holds the roles and phases that the rules choose for one assessment, without those that are skipped.
type team struct {
	members map[position][]string
	// reasonFor holds the first reason for each role and phase.
	reasonFor map[string]string
	// skipped is all that is left out, and skippedByPerson the part that the configuration names. Only that can remove a judge.
	skipped, skippedByPerson []string
	// guards are the roles that the risk calls for, which `skip` cannot remove.
	guards []string
	// straightToBuild is set when an emergency dropped everything before the build.
	straightToBuild bool
}

func assembleTeam(rules []rule, f facts, byPerson, byAnalyst []string) *team {
	t := &team{members: map[position][]string{}, reasonFor: map[string]string{}, skipped: expandSkip(slices.Concat(byPerson, byAnalyst)), skippedByPerson: expandSkip(byPerson)}
	for _, r := range rules {
		if !r.matches(f) {
			continue
		}
		if slices.Contains(r.drop, string(beforeBuild)) {
			t.members[beforeBuild], t.members[asLead], t.members[asPhase], t.straightToBuild = nil, nil, nil, true
		}
		if slices.Contains(r.drop, string(asJudge)) {
			t.members[asJudge], t.members[asFinalJudge] = nil, nil
		}
		for at, names := range r.adds {
			for _, name := range names {
				t.addByRule(r, at, name)
			}
		}
	}
	return t
}

func (t *team) addByRule(r rule, at position, name string) {
	judgesCode := at == asJudge || at == asFinalJudge
	if r.guard {
		t.guards = append(t.guards, name)
	} else if at != asAuthor && t.skips(name) && (!judgesCode || slices.Contains(t.skippedByPerson, name)) {
		return
	}
	if at == asAuthor || at == asLead {
		t.members[at] = nil
	}
	// A second judge of documents may find none to judge, so its reason is given with the document.
	switch {
	case at == ProductPRD || at == ProductArchitecture:
		t.add(at, name, "")
		t.setReason(string(at)+name, r.why)
	case r.forEmergency():
		t.reasonFor[name] = r.why
		fallthrough
	default:
		t.add(at, name, r.why)
	}
}

func (t *team) add(at position, name, why string) {
	t.members[at] = lists.Union(t.members[at], name)
	t.setReason(name, why)
}

// setReason notes why a role or phase takes part, unless it has a reason already.
func (t *team) setReason(name, why string) {
	if t.reasonFor[name] == "" {
		t.reasonFor[name] = why
	}
}

func (t *team) has(at position, name string) bool { return slices.Contains(t.members[at], name) }

// only returns the role in a position that holds at most one: the author or the lead.
func (t *team) only(at position) string { return strings.Join(t.members[at], "") }

func (t *team) skips(name string) bool { return slices.Contains(t.skipped, name) }

// unlessSkipped returns a list of just the role, or nil if `skip` names it and it is no guard.
func (t *team) unlessSkipped(name, why string) []string {
	if t.skips(name) && !slices.Contains(t.guards, name) {
		return nil
	}
	t.setReason(name, why)
	return []string{name}
}

// expandSkip returns all that `skip` leaves out: a phase takes its role with it, and a role its phase.
func expandSkip(skip []string) []string {
	var names []string
	for _, name := range skip {
		name = strings.ToLower(strings.TrimSpace(name))
		if canonical, ok := role.Canonical(name); ok {
			name = canonical
		}
		if name == ProductResearch {
			name, names = researcher, append(names, researchLead)
		}
		names = append(names, name)
		for _, d := range documentKinds {
			if name == d.role || name == d.product || name == triage.Documents {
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
	trivial, unwanted := a.Level == triage.Trivial, slices.Contains(expandSkip(s.Skip), reviewer)
	if trivial && files > 3 && !unwanted || weakened > 0 && (trivial || unwanted) {
		judges = append(judges, reviewer)
	}
	if raised && a.Risk.AtLeast(triage.High) {
		judges = append(judges, qa, security)
	}
	return judges
}

// Roles returns who works in the stage.
func (s Stage) Roles() []string {
	if s.Loop == Research && len(s.Authors) == 0 {
		return []string{researchLead, researcher}
	}
	return lists.Without(append(lists.Map(s.Authors, func(author Seat) string { return author.Role }), s.Judges...), "")
}

// reasons says why each role in the stages takes part, and where `skip` was not obeyed.
func (b *builder) reasons(stages []Stage) []string {
	var roles, reasons []string
	for _, s := range stages {
		if s.Loop == Research && len(s.Authors) == 0 {
			b.setReason(researcher, "does the research")
		}
		roles = lists.Union(roles, s.Roles()...)
	}
	for _, name := range roles {
		reason := name + ": " + b.reasonFor[name]
		if b.skips(name) && (slices.Contains(b.guards, name) || slices.Contains(b.Guards, name)) {
			reason += fmt.Sprintf(" (`skip` cannot remove a guard at %s risk)", b.Assessment.Risk)
		} else if b.skips(name) {
			reason += " (kept despite `skip`: the run cannot do without it)"
		}
		reasons = append(reasons, reason)
	}
	if b.skips(string(Implementation)) && b.changesCode {
		reasons = append(reasons, "implementation: kept despite `skip`, since a request for a change always has an author")
	}
	for _, product := range b.Have {
		reasons = append(reasons, product+": the repository has it already, so it is not written again")
	}
	return reasons
}
