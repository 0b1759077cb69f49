package plan

import (
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/role"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
)

// userStepPrefix starts the stage id of a user's step whose name, such as "build", is also that of one of muster's. See needsPrefix.
const userStepPrefix = "step-"

// UserStepKinds are the kinds that a user's step may have. The results of the others are of use only to a built-in loop.
var UserStepKinds = []result.Kind{
	result.Gather, result.Advise, result.Dialogue, result.Document, result.Build, result.Review, result.Research, result.Answer, result.Learn,
}

// IsOwn reports whether the stage with this id comes from `steps` in the user's configuration.
func IsOwn(id string, s settings.Settings) bool {
	if name, prefixed := strings.CutPrefix(id, userStepPrefix); prefixed && needsPrefix(name) {
		id = name
	} else if id == designGateStage {
		return false
	}
	_, ok := s.Steps[id]
	return ok
}

// userSteps holds the `steps` of the user's configuration, by name, with their roles and kinds filled in.
type userSteps map[string]settings.Step

// checkedUserSteps refuses a step whose name cannot be a stage's id, or whose role does not exist. Package config has checked the rest.
func checkedUserSteps(s settings.Settings) (userSteps, error) {
	steps := userSteps{}
	for _, name := range sortedKeys(s.Steps) {
		step := s.Steps[name]
		switch {
		case !isSafeName(name):
			return nil, fail.Invalid("steps: %q is not a name; %s", name, safeNameAdvice)
		case isBuiltIn(name):
			return nil, fail.Invalid("steps: muster has a step of its own named %q; give yours another name, such as my-%s", name, name)
		case step.Run != "":
			step.Kind = result.Command
			steps[name] = step
			continue
		case step.Kind == "":
			step.Kind = result.Review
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
	step, prefixed := strings.CutPrefix(name, userStepPrefix)
	return advises && slices.Contains(role.Names(), adviser) || prefixed && needsPrefix(step) || slices.Contains([]string{
		"infer", "talk", "gather", "ideation", "brief", "research", "exploration", "prd", "architecture", "critique",
		ChangeStage, "split", "tasks", "docs", "verify", "answer", "audit", RetroStage, RecordsStage,
	}, name)
}

// needsPrefix reports whether a name that the user may give a step is also the id of one of muster's.
func needsPrefix(name string) bool { return isChangeStep(name) || name == designGateStage }

// isChangeStep reports whether the change's stage could have a step of this id.
func isChangeStep(id string) bool {
	name, _, _ := strings.Cut(id, "/")
	judge, judges := strings.CutPrefix(name, "review-")
	return judges && slices.Contains(role.Names(), judge) || name == string(result.Build) ||
		slices.Contains([]Part{PartSync, PartCheck, PartFinal, PartProbe, PartGate, PartMerge}, Part(name))
}

func (u userSteps) providers(product string) []string {
	return lists.Filter(sortedKeys(u), func(name string) bool { return slices.Contains(u[name].Provides, product) })
}

// neededFor returns what the target of --step needs: the user's steps, and the built-in products or stages.
// have lists the products that exist already.
func (u userSteps) neededFor(target string, have []string) (steps, builtIn []string, err error) {
	if target == "" {
		return nil, nil, nil
	}
	if name := strings.TrimPrefix(target, userStepPrefix); needsPrefix(name) && u[name].Kind != "" {
		target = name
	}
	name, _, _ := strings.Cut(target, "/")
	if _, ok := u[name]; ok {
		steps = []string{name}
	} else if steps = u.providers(target); len(steps) == 0 || slices.Contains(Products, target) {
		return nil, []string{name}, nil
	}
	for i := 0; i < len(steps); i++ {
		for _, product := range u[steps[i]].Requires {
			providers := u.providers(product)
			switch {
			case slices.Contains(have, product):
			case slices.Contains(Products, product):
				builtIn = append(builtIn, product)
			case len(providers) == 0:
				return nil, nil, fail.New(fail.InvalidDeps, "the step %s requires %q, which nothing provides; add it to a step's `provides`, or require another (%s)",
					steps[i], product, yamlfile.Choices(product, u.products()))
			case len(providers) == 1 && providers[0] == steps[i]:
				return nil, nil, cycleError(steps[i] + " -> " + steps[i])
			default:
				steps = lists.Union(steps, providers...)
			}
		}
	}
	return steps, builtIn, nil
}

func (u userSteps) products() []string {
	all := Products
	for _, name := range sortedKeys(u) {
		all = lists.Union(all, u[name].Provides...)
	}
	return all
}

// stages returns a stage for each step that --step asked for or, without it, for each that is runnable.
func (u userSteps) stages(b *builder, asked []string) []Stage {
	if b.Target == "" {
		asked = u.runnable(b)
	}
	return lists.Map(asked, func(name string) Stage { return b.userStage(name, u[name]) })
}

// runnable returns the steps that require something, and only what the built-in stages or other such steps provide.
func (u userSteps) runnable(b *builder) []string {
	var joined []string
	known, names := slices.Clone(b.provided), sortedKeys(u)
	for grown := true; grown; {
		grown = false
		for _, name := range names {
			step := u[name]
			unwanted := step.Role != "" && b.straightToBuild && b.Assessment.Pins.Emergency == triage.Revert
			if len(step.Requires) > 0 && !unwanted && !slices.Contains(joined, name) && len(lists.Without(step.Requires, known...)) == 0 {
				joined, known, grown = append(joined, name), append(known, step.Provides...), true
			}
		}
	}
	return joined
}

func (b *builder) userStage(name string, step settings.Step) Stage {
	s := Stage{
		ID: name, Loop: Attempt, Title: name, Requires: slices.Clone(step.Requires), Provides: slices.Clone(step.Provides),
		Authors: oneAuthor(step.Kind, step.Role), Command: step.Run, Prompt: step.Prompt, Gate: b.needsApproval(name) || b.needsApproval(step.Provides...),
	}
	if needsPrefix(name) {
		s.ID = userStepPrefix + name
	}
	b.setReason(step.Role, "your step "+name)
	switch step.Kind {
	case result.Review:
		s.Authors, s.Judges, s.JudgeFirst = nil, []string{step.Role}, true
	case result.Build:
		// It changes the branch, so those who approved the change must look again.
		s.Judges, s.Checked, s.Whole = lists.Without(b.judges(asJudge, asFinalJudge), step.Role), true, true
	case result.Document:
		s.Document, s.Output = name, DocumentPath(b.Settings.Artifacts, name)
	case result.Dialogue:
		s.Loop = Dialogue
	case result.Research:
		s.Loop = Research
	}
	return s
}

// addFixers gives an author to each of the user's review steps that follows a change, so that what it rejects can be fixed.
func (b *builder) addFixers(stages []Stage) {
	changed := map[string]bool{}
	for i := range stages {
		s := &stages[i]
		changed[s.ID] = s.Has(result.Build) || slices.ContainsFunc(s.Needs, func(id string) bool { return changed[id] })
		if !changed[s.ID] || len(s.Authors) > 0 || !s.JudgeFirst {
			continue
		}
		s.Checked, s.Whole = true, true
		if author := b.only(asAuthor); !slices.Contains(s.Judges, author) {
			s.Authors = oneAuthor(result.Build, author)
		}
	}
}
