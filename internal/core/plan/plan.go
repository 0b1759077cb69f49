package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/result"
	"muster/internal/core/role"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
)

// Input is all that a plan depends on.
type Input struct {
	Assessment triage.Assessment
	// Settings has {slug} filled in.
	Settings settings.Settings
	// Target is the value of --step: a stage, a step, a step of the user's own or a product.
	Target string
	// Have lists the documents that the repository holds for this work, by product.
	Have []string
	// Explore is set after a brainstorm, and says whether exploration is needed.
	Explore *bool
	// Guards are the judges that the real diff added.
	Guards []string
	// Review asks for checks and judges alone, on work that exists already.
	Review bool
}

// Plan is a graph of stages, in dependency order, and the reason for each role in it.
type Plan struct {
	Stages  []Stage
	Reasons []string
}

// Make plans a run.
func Make(in Input) (Plan, error) {
	rules, err := rulesFor(in.Settings.Routes)
	if err != nil {
		return Plan{}, err
	}
	if in.Review {
		return review(in, rules), nil
	}
	own, err := ownSteps(in.Settings)
	if err != nil {
		return Plan{}, err
	}
	asked, wanted, err := own.lacking(in.Target, in.Have)
	if err != nil {
		return Plan{}, err
	}
	b := newBuilder(in, rules, wanted)
	b.layOut()
	stages, err := order(link(append(b.stages, own.stages(b, asked)...)))
	if err != nil {
		return Plan{}, err
	}
	b.mend(stages)
	stages = withRecords(stages, in.Settings)
	if in.Target != "" {
		id, ok := Resolve(stages, in.Target)
		if !ok {
			valid := union(sortedKeys(in.Settings.Steps), append(ids(stages), products...)...)
			return Plan{}, fail.New(fail.MissingTool, "--step %s: this request has no such step or product; %s", in.Target, yamlfile.Choices(in.Target, valid))
		}
		needed := upstream(stages, id)
		stages = withRecords(slices.DeleteFunc(stages, func(s Stage) bool { return !needed[s.ID] || s.ID == RecordsStage }), in.Settings)
	}
	return Plan{Stages: stages, Reasons: b.reasons(stages)}, nil
}

// withRecords ends a run that commits a document with muster's own records.
func withRecords(stages []Stage, s settings.Settings) []Stage {
	if s.Artifacts == settings.NoArtifacts || !slices.ContainsFunc(stages, isDocument) {
		return stages
	}
	return append(stages, Stage{ID: RecordsStage, Loop: Attempt, Title: "Commit the records", Needs: ids(stages), Authors: seat(result.Merge, "")})
}

// products are what built-in stages provide to --step and to the user's own steps.
var products = []string{ProductCriteria, ProductBrief, ProductResearch, ProductPRD, ProductArchitecture, ProductTasks, ProductChange, ProductVerified}

// newBuilder assembles the team, and adds whoever makes the wanted products or stages.
func newBuilder(in Input, rules []rule, wanted []string) *builder {
	wants := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
	}
	entry := in.Assessment.Entry
	b := &builder{Input: in, build: entry.ChangesCode() || wants(ProductChange, ProductVerified, ProductTasks, "split", "verify")}
	b.team = assemble(rules, factsOf(in.Assessment, b.build, in.Explore), in.Settings.Skip)
	if b.one(asAuthor) == "" {
		b.add(asAuthor, developer, "writes the change")
	}
	const asked = "--step needs it"
	if wants(ProductCriteria, "gather") {
		b.add(before, analyst, asked)
	}
	if wants(ProductTasks, "split", "verify") {
		b.add(asPhase, splitWork, asked)
	}
	if name, ok := strings.CutPrefix(in.Target, advicePrefix); ok && slices.Contains(role.Names(), name) {
		b.add(before, name, asked)
	}
	for _, d := range documents {
		switch {
		case d.phase == Ideation && entry == triage.Brainstorm:
			b.add(asPhase, string(d.phase), "a brainstorm always writes its brief")
		case !wants(d.product, d.id, string(d.phase)):
			continue
		case d.phase == Exploration && !wants(d.id) && (entry == triage.Question || entry == triage.Audit):
			b.add(before, researcher, asked)
		default:
			b.add(asPhase, string(d.phase), asked)
		}
		b.Have = without(b.Have, d.product)
	}
	b.known = slices.Clone(b.Have)
	return b
}

// review judges the person's own work. Nobody advised on it, so security judges from high risk up.
func review(in Input, rules []rule) Plan {
	if !in.Assessment.Level.AtLeast(triage.Simple) {
		in.Assessment.Level = triage.Simple
	}
	in.Assessment.Pins.Emergency = ""
	b := newBuilder(in, rules, []string{ProductChange})
	if in.Assessment.Risk.AtLeast(triage.High) {
		b.add(asFinalJudge, security, "")
	}
	b.members[asAuthor] = nil
	s := b.change()
	s.Loop, s.Title, s.Authors, s.JudgeFirst, s.Gate = Attempt, "Review the change", nil, true, false
	return Plan{Stages: []Stage{s}, Reasons: b.reasons([]Stage{s})}
}

func (b *builder) reasons(stages []Stage) []string {
	var roles, reasons []string
	for _, s := range stages {
		if s.Loop == Research && len(s.Authors) == 0 {
			b.because(researcher, "does the research")
			roles = union(roles, researchLead, researcher)
		}
		for _, author := range s.Authors {
			roles = union(roles, author.Role)
		}
		roles = union(roles, s.Judges...)
	}
	for _, name := range without(roles, "") {
		reason := name + ": " + b.why[name]
		if b.skips(name) && (slices.Contains(b.guards, name) || slices.Contains(b.Guards, name)) {
			reason += fmt.Sprintf(" (`skip` cannot remove a guard at %s risk)", b.Assessment.Risk)
		} else if b.skips(name) {
			reason += " (kept despite `skip`: the run cannot do without it)"
		}
		reasons = append(reasons, reason)
	}
	if b.skips(string(Implementation)) && b.build {
		reasons = append(reasons, "implementation: kept despite `skip`, since a request for a change always has an author")
	}
	for _, product := range b.Have {
		reasons = append(reasons, product+": the repository has it already, so it is not written again")
	}
	return reasons
}

// Upstream returns the stage with the given id, and all that it needs.
func Upstream(stages []Stage, id string) []Stage {
	needed := upstream(stages, id)
	return slices.DeleteFunc(slices.Clone(stages), func(s Stage) bool { return !needed[s.ID] })
}

// Resolve returns the id of the stage that a value of --step means.
func Resolve(stages []Stage, target string) (id string, ok bool) {
	provides := func(s Stage) bool { return slices.Contains(s.Provides, target) }
	for _, means := range []func(Stage) bool{
		func(s Stage) bool { return s.ID == ownPrefix+target },
		// A built-in product outranks a stage of its name: `tasks` is the split.
		func(s Stage) bool { return slices.Contains(products, target) && provides(s) },
		func(s Stage) bool { return s.ID == target },
		provides,
		func(s Stage) bool {
			return slices.ContainsFunc(slices.Concat(Preview(s, true)...), func(step Step) bool { return step.ID == target })
		},
		func(s Stage) bool { return strings.HasPrefix(target, s.ID+"/") },
		func(s Stage) bool {
			return s.ID == ChangeStage && isChangeStep(target) && strings.Contains(target, "/")
		},
	} {
		if i := slices.IndexFunc(stages, means); i >= 0 {
			return stages[i].ID, true
		}
	}
	return "", false
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
