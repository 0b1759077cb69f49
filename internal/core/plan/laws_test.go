package plan

import (
	"slices"
	"strings"
	"testing"

	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// brokenLaw names the first law that a plan breaks, of those that one plan can show.
func brokenLaw(a triage.Assessment, p Plan) string {
	var seen []string
	builds := false
	for _, s := range p.Stages {
		if slices.Contains(seen, s.ID) || slices.ContainsFunc(s.Needs, func(id string) bool { return !slices.Contains(seen, id) }) {
			return "stages are unique and in dependency order"
		}
		seen, builds = append(seen, s.ID), builds || s.Has(result.Build)
		if s.ID != "critique" && slices.ContainsFunc(s.Authors, func(author Seat) bool { return slices.Contains(s.Judges, author.Role) }) {
			return "nobody judges their own work"
		}
	}
	if builds != a.Entry.ChangesCode() {
		return "the entry alone decides whether there is an author"
	}
	if slices.ContainsFunc(p.Reasons, func(reason string) bool { return strings.HasSuffix(reason, ": ") }) {
		return "every role has a reason"
	}
	return ""
}

// brokenTable names the first promise of the built-in teams that a plan breaks.
func brokenTable(a triage.Assessment, p Plan) string {
	at := func(id string) int { return slices.IndexFunc(p.Stages, func(s Stage) bool { return s.ID == id }) }
	judged := func(id, role string) bool { return at(id) >= 0 && slices.Contains(p.Stages[at(id)].Judges, role) }
	last := func(role string) bool { return judged(ChangeStage, role) || judged("verify", role) }
	build, documented := a.Entry.ChangesCode(), slices.ContainsFunc(p.Stages, isDocument)
	calm := !build || a.Pins.Emergency == "" || a.Pins.Emergency == triage.Breach
	criticised := judged("critique", critic) || judged("split", critic) || judged("prd", critic)
	switch {
	case calm && build && a.Risk.AtLeast(triage.High) && (at("advise-security") < 0 || !last(qa)):
		return "high risk has security before and qa after"
	case calm && build && a.Risk == triage.Critical && (at("gather") < 0 || !criticised || !last(security)):
		return "critical risk has an analyst, a critic and a security review"
	case (at("advise-architect") >= 0 || at("advise-planner") >= 0) && !criticised:
		return "a critic judges every design and plan"
	case calm && a.Unsure && a.Entry.ChangesCode() && a.Pins.Emergency == "" && at("gather") != 0:
		return "an unsure change gets the analyst first"
	case (at("split") >= 0) != (calm && build && a.Level.AtLeast(triage.Complex)):
		return "complex work is split"
	case a.Autonomy == triage.Auto && slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.Gate }):
		return "auto has no gates"
	case documented != (at(RecordsStage) == len(p.Stages)-1):
		return "records are committed with documents, and only then"
	case !build && !documented && at("answer") < 0 && at("audit") < 0:
		return "a run leaves a change, a document or an answer"
	case a.Pins.Emergency == triage.Breach && at("advise-security") != 0:
		return "a breach puts security first"
	case build && a.Pins.Emergency == triage.Incident && (len(p.Stages) > 1 || !last(security) || p.Stages[0].Authors[0].Role != developer):
		return "an incident goes straight to the developer, with security"
	case build && a.Pins.Emergency == triage.Revert && !slices.Equal(rolesOf(p), []string{devops}):
		return "a revert is devops alone"
	}
	return ""
}

// guardsOf has a bit for each guard that takes part in the plan.
func guardsOf(p Plan) (bits int) {
	for _, s := range p.Stages {
		for i, guard := range []string{security, qa, critic} {
			if slices.Contains(s.Judges, guard) || s.ID == advicePrefix+guard {
				bits |= 1 << i
			}
		}
	}
	return bits
}

func TestTheLawsHoldForEveryCombination(t *testing.T) {
	for _, entry := range triage.Entries {
		t.Run(string(entry), func(t *testing.T) {
			t.Parallel()
			all := []triage.Assessment{{Entry: entry}}
			all = vary(all, triage.Types, func(a *triage.Assessment, v triage.Type) { a.Type = v })
			all = vary(all, triage.Breadths, func(a *triage.Assessment, v triage.Breadth) { a.Breadth = v })
			all = vary(all, []bool{false, true}, func(a *triage.Assessment, v bool) { a.Unsure = v })
			all = vary(all, triage.Autonomies, func(a *triage.Assessment, v triage.Autonomy) { a.Autonomy = v })
			all = vary(all, append([]triage.Emergency{""}, triage.Emergencies...), func(a *triage.Assessment, v triage.Emergency) { a.Pins.Emergency = v })
			for _, a := range all {
				checkLevelsAndRisks(t, a)
			}
		})
	}
}

func vary[T any](all []triage.Assessment, values []T, set func(*triage.Assessment, T)) (more []triage.Assessment) {
	for _, a := range all {
		for _, v := range values {
			set(&a, v)
			more = append(more, a)
		}
	}
	return more
}

func checkLevelsAndRisks(t *testing.T, a triage.Assessment) {
	var guards [6][5]int
	for l, level := range triage.Levels {
		for r, risk := range triage.Risks {
			a.Level, a.Score, a.Risk = level, scoreOf(level), risk
			p := made(t, Input{Assessment: a, Settings: settings.Defaults()})
			if broken := brokenLaw(a, p) + brokenTable(a, p); broken != "" {
				t.Fatalf("%s\n%+v\n%s", broken, a, sketch(p))
			}
			guards[l+1][r+1] = guardsOf(p)
			if (guards[l][r+1]|guards[l+1][r])&^guards[l+1][r+1] != 0 {
				t.Fatalf("more risk or a higher level removed a guard\n%+v\n%s", a, sketch(p))
			}
		}
	}
}

func TestSkippingEverythingKeepsTheLawsAndTheGuards(t *testing.T) {
	const skip = " skip=ideation,exploration,definition,design,implementation,delivery,analyst,researcher,research-lead,planner,critic,developer,writer,security,reviewer,qa,synthesizer"
	for _, entry := range triage.Entries {
		for _, level := range triage.Levels {
			in := input("security " + string(entry) + " " + string(level) + " critical" + skip)
			p := made(t, in)
			if broken := brokenLaw(in.Assessment, p); broken != "" || len(p.Stages) == 0 || entry.ChangesCode() && guardsOf(p) != 7 {
				t.Errorf("%s %s: %s: %s", entry, level, broken, sketch(p))
			}
		}
	}
}

func TestEveryStepCanBeATarget(t *testing.T) {
	for _, entry := range triage.Entries {
		for _, level := range triage.Levels {
			in := input("feature " + string(entry) + " " + string(level) + " critical guided")
			targets := slices.Clone(Products)
			for _, step := range Steps(made(t, in).Stages, true) {
				if slices.Contains(targets, step.ID) && !slices.Contains(Products, step.ID) {
					t.Errorf("%s %s: two steps are called %s", entry, level, step.ID)
				}
				targets = append(targets, step.ID)
			}
			for _, in.Target = range targets {
				p, err := Make(in)
				if _, ok := Resolve(p.Stages, in.Target); err != nil || !ok {
					t.Errorf("%s %s --step %s: %v", entry, level, in.Target, err)
				}
			}
		}
	}
}
