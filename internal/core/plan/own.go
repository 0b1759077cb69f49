package plan

import (
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/result"
	"muster/internal/core/role"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
)

// ownPrefix starts the stage id of a user's step whose name, such as "build", is also a step of the change.
const ownPrefix = "step-"

// IsOwn reports whether the stage of this id is one of the user's own steps.
func IsOwn(id string, s settings.Settings) bool {
	name, prefixed := strings.CutPrefix(id, ownPrefix)
	if !prefixed || !isChangeStep(name) {
		name = id
	}
	_, ok := s.Steps[name]
	return ok
}

// own holds the steps of the user's own, by name, with their roles and kinds filled in.
type own map[string]settings.Step

func ownSteps(s settings.Settings) (own, error) {
	steps := own{}
	for _, name := range sortedKeys(s.Steps) {
		step := s.Steps[name]
		switch {
		case !plainName(name):
			return nil, fail.Invalid("steps: %q is not a name; %s", name, plainNames)
		case isBuiltIn(name):
			return nil, fail.Invalid("steps: muster has a step of its own named %q; give yours another name, such as my-%s", name, name)
		case (step.Run == "") == (step.Role == ""):
			return nil, fail.Invalid("steps.%s needs either `run` (a command) or `role` (an agent)", name)
		case step.Run != "":
			step.Kind = result.Command
			steps[name] = step
			continue
		case step.Kind == "":
			step.Kind = result.Review
		}
		if kinds := without(strs(result.AgentKinds), "infer", "split", "research_plan", "crosscheck"); !slices.Contains(kinds, string(step.Kind)) {
			return nil, fail.Invalid("steps.%s: a step of your own cannot have the kind %q; %s", name, step.Kind, yamlfile.Choices(string(step.Kind), kinds))
		}
		if canonical, ok := role.Canonical(step.Role); ok {
			step.Role = canonical
		} else if s.Roles[step.Role].Prompt == "" {
			return nil, fail.New(fail.MissingTool, "steps.%s: %q is neither a role nor a subagent file; %s", name, step.Role, yamlfile.Choices(step.Role, role.Names()))
		}
		steps[name] = step
	}
	return steps, nil
}

func isBuiltIn(name string) bool {
	adviser, advises := strings.CutPrefix(name, advicePrefix)
	step, prefixed := strings.CutPrefix(name, ownPrefix)
	return advises && slices.Contains(role.Names(), adviser) || prefixed && isChangeStep(step) || slices.Contains([]string{
		"infer", "talk", "gather", "ideation", "brief", "research", "exploration", "prd", "architecture", "critique",
		ChangeStage, "split", "tasks", "docs", "verify", "answer", "audit", RetroStage, RecordsStage,
	}, name)
}

// isChangeStep reports whether the change's stage could have a step of this id.
func isChangeStep(id string) bool {
	name, _, _ := strings.Cut(id, "/")
	judge, judges := strings.CutPrefix(name, "review-")
	return judges && slices.Contains(role.Names(), judge) || name == string(result.Build) ||
		slices.Contains([]Part{PartSync, PartCheck, PartFinal, PartGate, PartMerge}, Part(name))
}

func (o own) providers(product string) []string {
	return slices.DeleteFunc(sortedKeys(o), func(name string) bool { return !slices.Contains(o[name].Provides, product) })
}

// lacking returns the user's steps that the target needs, and the built-in products or stages.
func (o own) lacking(target string, have []string) (asked, wanted []string, err error) {
	if target == "" {
		return nil, nil, nil
	}
	if name := strings.TrimPrefix(target, ownPrefix); isChangeStep(name) && o[name].Kind != "" {
		target = name
	}
	name, _, _ := strings.Cut(target, "/")
	if _, ok := o[name]; ok {
		asked = []string{name}
	} else if asked = o.providers(target); len(asked) == 0 || slices.Contains(products, target) {
		return nil, []string{name}, nil
	}
	for i := 0; i < len(asked); i++ {
		for _, product := range o[asked[i]].Requires {
			providers := o.providers(product)
			switch {
			case slices.Contains(have, product):
			case slices.Contains(products, product):
				wanted = append(wanted, product)
			case len(providers) == 0:
				return nil, nil, fail.New(fail.InvalidDeps, "the step %s requires %q, which nothing provides; add it to a step's `provides`, or require another (%s)",
					asked[i], product, yamlfile.Choices(product, o.products()))
			case len(providers) == 1 && providers[0] == asked[i]:
				return nil, nil, cycleError(asked[i] + " -> " + asked[i])
			default:
				asked = union(asked, providers...)
			}
		}
	}
	return asked, wanted, nil
}

func (o own) products() []string {
	all := products
	for _, name := range sortedKeys(o) {
		all = union(all, o[name].Provides...)
	}
	return all
}

// stages returns the steps that --step asked for or, without it, those that the run provides for.
func (o own) stages(b *builder, asked []string) []Stage {
	if b.Target == "" {
		asked = o.joining(b)
	}
	stages := make([]Stage, len(asked))
	for i, name := range asked {
		stages[i] = b.ownStage(name, o[name])
	}
	return stages
}

func (o own) joining(b *builder) []string {
	var joined []string
	known, names := slices.Clone(b.known), sortedKeys(o)
	for grown := true; grown; {
		grown = false
		for _, name := range names {
			step := o[name]
			unwanted := step.Role != "" && b.rushed && b.Assessment.Pins.Emergency == triage.Revert
			if len(step.Requires) > 0 && !unwanted && !slices.Contains(joined, name) && len(without(step.Requires, known...)) == 0 {
				joined, known, grown = append(joined, name), append(known, step.Provides...), true
			}
		}
	}
	return joined
}

func (b *builder) ownStage(name string, step settings.Step) Stage {
	s := Stage{
		ID: name, Loop: Attempt, Title: name, Requires: slices.Clone(step.Requires), Provides: slices.Clone(step.Provides),
		Authors: seat(step.Kind, step.Role), Command: step.Run, Prompt: step.Prompt, Gate: b.approves(name) || b.approves(step.Provides...),
	}
	if isChangeStep(name) {
		s.ID = ownPrefix + name
	}
	b.because(step.Role, "your step "+name)
	switch step.Kind {
	case result.Review:
		s.Authors, s.Judges, s.JudgeFirst = nil, []string{step.Role}, true
	case result.Build:
		// It changes the branch, so those who approved the change must look again.
		s.Judges, s.Checked, s.Whole = without(b.judges(asJudge, asFinalJudge), step.Role), true, true
	case result.Document:
		s.Document, s.Output = name, DocumentPath(b.Settings.Artifacts, name)
	case result.Dialogue:
		s.Loop = Dialogue
	case result.Research:
		s.Loop = Research
	}
	return s
}

// mend gives an author to each review of the user's own that follows a change, so that a rejection can be mended.
func (b *builder) mend(stages []Stage) {
	changed := map[string]bool{}
	for i := range stages {
		s := &stages[i]
		changed[s.ID] = s.Has(result.Build) || slices.ContainsFunc(s.Needs, func(id string) bool { return changed[id] })
		if !changed[s.ID] || len(s.Authors) > 0 || !s.JudgeFirst {
			continue
		}
		s.Checked, s.Whole = true, true
		if author := b.one(asAuthor); !slices.Contains(s.Judges, author) {
			s.Authors = seat(result.Build, author)
		}
	}
}
