package plan

import (
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/role"
	"muster/internal/core/triage"
)

const (
	advicePrefix    = "advise-"
	designGateStage = "design-gate"
)

// Retro returns the stage that draws the lessons of a run.
func Retro() Stage {
	return Stage{ID: RetroStage, Loop: Attempt, Title: "Draw the lessons", Phase: Delivery, Authors: oneAuthor(result.Learn, retro)}
}

// Infer returns the stage that finds the checks and set-up.
func Infer() Stage {
	return Stage{ID: "infer", Loop: Attempt, Title: "Find the checks and set-up", Provides: []string{"settings"}, Authors: oneAuthor(result.Infer, analyst)}
}

func oneAuthor(kind result.Kind, role string) []Seat { return []Seat{{Kind: kind, Role: role}} }

// builder adds the built-in stages for one team.
type builder struct {
	Input
	*team
	changesCode bool
	stages      []Stage
	// provided lists the products of the stages so far. Each new stage requires all of them.
	provided []string
}

// addParallel adds stages that come after all earlier ones, and need nothing from each other.
func (b *builder) addParallel(stages ...Stage) {
	known := slices.Clip(b.provided)
	for _, s := range stages {
		if s.Loop == "" {
			s.Loop = Attempt
		}
		s.Requires = slices.Clone(known)
		b.stages, b.provided = append(b.stages, s), append(b.provided, s.Provides...)
	}
}

func (b *builder) addBuiltInStages() {
	b.addPreparation()
	advisers := b.advisers()
	early := lists.Without(advisers, ideator, strategist, architect, planner)
	// Neither needs the other's advice, so security waits for the architect's turn. A breach cannot wait.
	var besideArchitect []Stage
	if slices.Contains(advisers, architect) && slices.Contains(early, security) && b.Assessment.Pins.Emergency != triage.Breach {
		early, besideArchitect = lists.Without(early, security), []Stage{b.adviceStage(security)}
	}
	b.addGatherAndAdvice(early)
	b.addExploration(slices.Contains(advisers, ideator))
	for _, d := range documentKinds[2:] {
		switch {
		case b.mustWrite(d):
			b.addParallel(b.documentStage(d))
		case d.role == architect && slices.Contains(advisers, architect):
			b.addParallel(append(besideArchitect, b.adviceStage(architect))...)
		case slices.Contains(advisers, d.role):
			b.addParallel(b.adviceStage(d.role))
		}
	}
	if slices.Contains(advisers, planner) {
		b.addParallel(b.adviceStage(planner))
	}
	if !b.has(asPhase, splitWork) {
		b.addCritique(advisers)
	}
	switch {
	case b.has(asPhase, splitWork):
		b.addSplitWork()
	case b.changesCode:
		b.gateDesign()
		change := b.changeStage()
		change.Attempts = b.attempts()
		b.addParallel(change)
	default:
		b.addConclusion()
	}
}

// gateDesign has a collaborative run stop once before its code, unless a document's gate has seen to that.
// It is a stage of its own, so that a new plan can add or drop it.
func (b *builder) gateDesign() {
	a := b.Assessment
	if a.Autonomy != triage.Collaborative || !a.TeamLevel().AtLeast(triage.Moderate) || slices.ContainsFunc(b.stages, func(s Stage) bool { return s.Gate }) {
		return
	}
	if authors := b.authorsOfApproach(); len(authors) > 0 {
		b.addParallel(Stage{ID: designGateStage, Title: "Approve the approach", Provides: []string{"approved-approach"}, Authors: authors, JudgeFirst: true, Gate: true})
	}
}

// authorsOfApproach returns the advisers or, where there is neither advice nor a document, the analyst.
func (b *builder) authorsOfApproach() (authors []Seat) {
	for _, s := range b.stages {
		if s.Has(result.Advise) && !s.JudgeFirst {
			authors = append(authors, s.Authors...)
		}
	}
	if len(authors) == 0 && b.has(beforeBuild, analyst) && !slices.ContainsFunc(b.stages, isDocument) {
		return oneAuthor(result.Gather, analyst)
	}
	return authors
}

// addPreparation adds what comes before anything else: inferring the checks, and talking the request through.
func (b *builder) addPreparation() {
	s := b.Settings
	lacks := s.Checks == nil && slices.Contains(s.Infer, "checks") || s.Setup == nil && slices.Contains(s.Infer, "setup")
	if lacks && b.changesCode && !b.straightToBuild {
		b.addParallel(Infer())
		b.setReason(analyst, "`infer` lists a setting that is absent")
	}
	if b.Assessment.Evidence.Talk && !b.straightToBuild && b.Assessment.Entry != triage.Brainstorm && b.Explore == nil {
		b.addParallel(Stage{ID: "talk", Loop: Dialogue, Title: "Talk it through", Provides: []string{"talk"}, Authors: oneAuthor(result.Dialogue, analyst)})
		b.setReason(analyst, "the request asks to talk it through")
	}
}

// advisers returns the roles that advise, the lead first. A role that writes a document or the split does not advise.
func (b *builder) advisers() []string {
	roles := lists.Without(b.members[beforeBuild], analyst, critic, researcher, researchLead)
	for _, d := range documentKinds {
		if b.has(asPhase, string(d.phase)) {
			roles = lists.Without(roles, d.role)
		}
	}
	if b.has(asPhase, splitWork) {
		roles = lists.Without(roles, planner)
	}
	if lead := b.only(asLead); len(roles) > 0 && lead != "" && lead != analyst {
		roles = lists.Union([]string{lead}, roles...)
	}
	// A critic needs something to judge.
	if len(roles) == 0 && b.has(beforeBuild, critic) && len(b.members[asPhase]) == 0 {
		b.members[beforeBuild] = lists.Union(b.members[beforeBuild], b.unlessSkipped(analyst, "states the criteria that the critic judges")...)
	}
	return roles
}

// addGatherAndAdvice adds the analyst and the advisers who need no document: side by side, unless one must go first.
func (b *builder) addGatherAndAdvice(advisers []string) {
	stages := lists.Map(advisers, b.adviceStage)
	lead := b.only(asLead)
	leads := len(advisers) > 0 && advisers[0] == lead
	if b.has(beforeBuild, analyst) {
		gather := Stage{ID: "gather", Title: "Gather the criteria", Provides: []string{ProductCriteria}, Authors: oneAuthor(result.Gather, analyst)}
		switch {
		case b.Assessment.Unsure && b.Assessment.Pins.Emergency == "":
			// Nobody else is paid for until the analyst has said what the work is.
			b.addParallel(gather)
			leads = false
		case leads:
			stages = slices.Insert(stages, 1, gather)
		default:
			stages, leads = slices.Insert(stages, 0, gather), lead == analyst
		}
	}
	if leads && (lead == analyst || b.Assessment.Pins.Emergency == triage.Breach) {
		b.addParallel(stages[0])
		stages = stages[1:]
	}
	b.addParallel(stages...)
}

func (b *builder) adviceStage(role string) Stage {
	return Stage{ID: advicePrefix + role, Title: "Advise as " + role, Provides: []string{"advice-" + role}, Authors: oneAuthor(result.Advise, role)}
}

// addExploration adds ideation and research, side by side, and then the findings.
func (b *builder) addExploration(ideatorAdvises bool) {
	ideation, exploration := documentKinds[0], documentKinds[1]
	var stages []Stage
	if b.mustWrite(ideation) {
		if b.Assessment.Entry == triage.Brainstorm || b.Target == string(Ideation) {
			b.addParallel(Stage{ID: "ideation", Loop: Dialogue, Title: "Shape the idea", Phase: Ideation, Provides: []string{"ideas"}, Authors: oneAuthor(result.Dialogue, ideator)})
		}
		stages = append(stages, b.documentStage(ideation))
	} else if ideatorAdvises {
		stages = append(stages, b.adviceStage(ideator))
	}
	written := b.mustWrite(exploration)
	if written || b.has(beforeBuild, researcher) && !b.has(asPhase, string(Exploration)) {
		research := Stage{ID: "research", Loop: Research, Title: "Research", Phase: Exploration, Provides: []string{ProductResearch}}
		if written {
			research.Provides = []string{"findings"}
		}
		if !b.has(beforeBuild, researchLead) {
			research.Authors = oneAuthor(result.Research, researcher)
		}
		stages = append(stages, research)
	}
	b.addParallel(stages...)
	if written {
		b.addParallel(b.documentStage(exploration))
	}
}

// critic returns the critic as a list of judges, which is empty if the critic is skipped.
func (b *builder) critic() []string {
	return b.unlessSkipped(critic, "judges every document, design and plan before any code is written")
}

// needsApproval reports whether the configuration asks for an approval by one of the names.
func (b *builder) needsApproval(names ...string) bool {
	return slices.ContainsFunc(b.Settings.Approvals, func(approval string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(approval), name) })
	})
}

// addCritique has the critic judge the advice or, where there is neither advice nor a document, the criteria.
func (b *builder) addCritique(advisers []string) {
	if !b.has(beforeBuild, critic) && !slices.Contains(advisers, architect) && !slices.Contains(advisers, planner) {
		return
	}
	if authors := b.authorsOfApproach(); len(authors) > 0 && len(b.critic()) > 0 {
		b.addParallel(Stage{ID: "critique", Title: "Judge the approach", Provides: []string{"critique"}, Authors: authors, Judges: b.critic(), JudgeFirst: true})
	}
}

// judges returns the roles in the positions and the judges that the diff added, without the author.
func (b *builder) judges(places ...position) []string {
	var roles []string
	for _, at := range places {
		roles = lists.Union(roles, b.members[at]...)
	}
	for _, role := range b.Guards {
		b.setReason(role, "the real diff calls for it")
	}
	return lists.Without(lists.Union(roles, b.Guards...), b.only(asAuthor))
}

func (b *builder) changeStage() Stage {
	return Stage{
		ID: ChangeStage, Title: "Make the change", Phase: Implementation, Provides: []string{ProductChange, ProductVerified},
		Authors: oneAuthor(result.Build, b.only(asAuthor)), Judges: b.judges(asJudge, asFinalJudge), Checked: true, Whole: true,
		Gate: b.needsApproval(string(Delivery), ProductChange, ProductVerified),
	}
}

// addSplitWork adds the split, its tasks, the verification of the whole branch, and the delivery.
func (b *builder) addSplitWork() {
	b.reasonFor[planner] = b.reasonFor[splitWork]
	b.addParallel(Stage{
		ID: "split", Title: "Split the work into tasks", Phase: Implementation, Provides: []string{ProductTasks},
		Authors: oneAuthor(result.Split, planner), Judges: b.critic(),
		Gate: b.Assessment.Autonomy != triage.Auto || b.needsApproval("plan", "split", string(Implementation), ProductTasks),
	})
	verify := b.changeStage()
	b.addParallel(Stage{
		ID: "tasks", Loop: Tasks, Title: "Build each task", Phase: Implementation, Provides: []string{"stories"},
		Authors: verify.Authors, Attempts: b.attempts(), Judges: lists.Without(b.judges(asJudge), qa), Checked: true,
	})
	delivers := func(role, why string) bool { return !b.skips(string(Delivery)) && len(b.unlessSkipped(role, why)) > 0 }
	if delivers(writer, "brings the documentation up to date") {
		b.addParallel(Stage{ID: "docs", Title: "Update the documentation", Phase: Delivery, Provides: []string{"documentation"}, Authors: oneAuthor(result.Build, writer), Checked: true, Optional: true})
	}
	verify.ID, verify.Title, verify.Phase, verify.JudgeFirst = "verify", "Judge the whole branch", Delivery, true
	verify.Judges = lists.Without(b.judges(asFinalJudge), writer)
	b.addParallel(verify)
	if delivers(synthesizer, "combines the results of the tasks") {
		b.addParallel(answerStage(synthesizer, Delivery))
	}
	if delivers(retro, "draws the lessons of split work") {
		b.addParallel(Retro())
	}
}

// addConclusion adds the last stage of a run that changes no code.
func (b *builder) addConclusion() {
	researched := slices.ContainsFunc(b.stages, func(s Stage) bool { return s.Loop == Research })
	switch entry := b.Assessment.Entry; {
	case entry == triage.Brainstorm && slices.ContainsFunc(b.stages, isDocument):
	case entry == triage.Audit:
		audit := Stage{ID: "audit", Title: "Rank the findings", Phase: Exploration, Provides: []string{"answer"}}
		audit.Authors = lists.Map(lists.Union([]string{reviewer}, b.members[asAuditor]...), func(role string) Seat { return Seat{Kind: result.Review, Role: role} })
		b.setReason(reviewer, "turns what was read into ranked findings")
		b.addParallel(audit)
	case (researched || entry != triage.Question) && len(b.unlessSkipped(synthesizer, "answers from all that was found")) > 0:
		b.addParallel(answerStage(synthesizer, ""))
	default:
		b.setReason(analyst, "one step can answer this")
		b.addParallel(answerStage(analyst, ""))
	}
}

func answerStage(role string, phase Phase) Stage {
	return Stage{ID: "answer", Title: "Answer", Phase: phase, Provides: []string{"answer"}, Authors: oneAuthor(result.Answer, role)}
}

// fitToEvidence adds a split that the analyst asked for, and keeps a small revision from preparing all over again.
func (b *builder) fitToEvidence() {
	a := b.Assessment
	switch {
	case !b.changesCode || b.straightToBuild:
	case a.Pins.Level.AtLeast(triage.Complex) && !a.Evidence.Revision && !slices.Contains(b.skippedByPerson, splitWork) && b.skips(splitWork):
		b.add(asPhase, splitWork, "the pinned level calls for a split")
	case a.Evidence.Split && (a.Pins.Level == "" || a.Pins.Level.AtLeast(triage.Complex)):
		b.add(asPhase, splitWork, "the analyst asks for a split")
	case a.Evidence.Revision && !a.TeamLevel().AtLeast(triage.Moderate):
		b.members[beforeBuild] = lists.Filter(b.members[beforeBuild], func(role string) bool {
			return slices.Contains(b.guards, role) && !slices.Contains(b.Consulted, role)
		})
	}
}

// newBuilder assembles the team, and adds whoever makes the wanted products or stages.
func newBuilder(in Input, rules []rule, wanted []string) *builder {
	wants := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
	}
	entry := in.Assessment.Entry
	b := &builder{Input: in, changesCode: entry.ChangesCode() || wants(ProductChange, ProductVerified, ProductTasks, "split", "verify")}
	b.team = assembleTeam(rules, factsOf(in.Assessment, b.changesCode, in.Explore), in.Settings.Skip, in.Assessment.Evidence.Skip)
	b.fitToEvidence()
	if b.only(asAuthor) == "" {
		b.add(asAuthor, developer, "writes the change")
	}
	const asked = "--step needs it"
	if wants(ProductCriteria, "gather") {
		b.add(beforeBuild, analyst, asked)
	}
	if wants(ProductTasks, "split", "verify") {
		b.add(asPhase, splitWork, asked)
	}
	if name, ok := strings.CutPrefix(in.Target, advicePrefix); ok && slices.Contains(role.Names(), name) {
		b.add(beforeBuild, name, asked)
	}
	for _, d := range documentKinds {
		switch {
		case d.phase == Ideation && entry == triage.Brainstorm:
			b.add(asPhase, string(d.phase), "a brainstorm always writes its brief")
		case !wants(d.product, d.id, string(d.phase)):
			continue
		case d.phase == Exploration && !wants(d.id) && (entry == triage.Question || entry == triage.Audit):
			b.add(beforeBuild, researcher, asked)
		default:
			b.add(asPhase, string(d.phase), asked)
		}
		b.Have = lists.Without(b.Have, d.product)
	}
	b.provided = slices.Clone(b.Have)
	return b
}
