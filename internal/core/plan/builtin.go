package plan

import (
	"path"
	"slices"
	"strings"

	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/triage"
)

// StoreOnly is the folder that documents are written to when they are kept out of the branch.
const StoreOnly = ".muster-documents"

// documentKind is a phase that ends in a document.
type documentKind struct {
	phase                          Phase
	id, product, role, path, title string
}

var documents = [...]documentKind{
	{Ideation, "brief", ProductBrief, ideator, "planning/product-brief.md", "Write the product brief"},
	{Exploration, "exploration", ProductResearch, researcher, "exploration/findings.md", "Write up the findings"},
	{Definition, "prd", ProductPRD, strategist, "planning/prd.md", "Write the PRD"},
	{Design, "architecture", ProductArchitecture, architect, "design/architecture.md", "Write the architecture"},
}

// Documents lists the products that are documents, in the order of their phases.
var Documents = []string{ProductBrief, ProductResearch, ProductPRD, ProductArchitecture}

// DocumentPath returns where a product's document is written, given the setting `artifacts`.
func DocumentPath(artifacts, product string) string {
	if artifacts == settings.NoArtifacts {
		artifacts = StoreOnly
	}
	if i := slices.Index(Documents, product); i >= 0 {
		return path.Join(artifacts, documents[i].path)
	}
	return path.Join(artifacts, product+".md")
}

const advicePrefix = "advise-"

// Retro returns the stage that draws the lessons of a run.
func Retro() Stage {
	return Stage{ID: RetroStage, Loop: Attempt, Title: "Draw the lessons", Phase: Delivery, Authors: seat(result.Learn, retro)}
}

// Infer returns the stage that finds the checks and set-up.
func Infer() Stage {
	return Stage{ID: "infer", Loop: Attempt, Title: "Find the checks and set-up", Provides: []string{"settings"}, Authors: seat(result.Infer, analyst)}
}

func seat(kind result.Kind, role string) []Seat { return []Seat{{Kind: kind, Role: role}} }

// builder lays out the built-in stages for one team.
type builder struct {
	Input
	*team
	build  bool
	stages []Stage
	// known is every product so far. A stage requires all that was known when its turn came.
	known []string
}

// together adds stages that need nothing from each other.
func (b *builder) together(stages ...Stage) {
	known := slices.Clip(b.known)
	for _, s := range stages {
		if s.Loop == "" {
			s.Loop = Attempt
		}
		s.Requires = slices.Clone(known)
		b.stages, b.known = append(b.stages, s), append(b.known, s.Provides...)
	}
}

func (b *builder) layOut() {
	b.prepare()
	advisers := b.advisers()
	b.open(without(advisers, ideator, strategist, architect, planner))
	b.explore(slices.Contains(advisers, ideator))
	for _, d := range documents[2:] {
		if b.writes(d) {
			b.together(b.document(d))
		} else if slices.Contains(advisers, d.role) {
			b.together(b.advice(d.role))
		}
	}
	if slices.Contains(advisers, planner) {
		b.together(b.advice(planner))
	}
	if !b.has(asPhase, splitWork) {
		b.critique(advisers)
	}
	switch {
	case b.has(asPhase, splitWork):
		b.split()
	case b.build:
		b.together(b.change())
	default:
		b.conclude()
	}
}

func (b *builder) prepare() {
	s := b.Settings
	lacks := s.Checks == nil && slices.Contains(s.Infer, "checks") || s.Setup == nil && slices.Contains(s.Infer, "setup")
	if lacks && b.build && !b.rushed {
		b.together(Infer())
		b.because(analyst, "`infer` lists a setting that is absent")
	}
	if b.Assessment.Evidence.Talk && !b.rushed && b.Assessment.Entry != triage.Brainstorm && b.Explore == nil {
		b.together(Stage{ID: "talk", Loop: Dialogue, Title: "Talk it through", Provides: []string{"talk"}, Authors: seat(result.Dialogue, analyst)})
		b.because(analyst, "the request asks to talk it through")
	}
}

// advisers returns the roles that advise, the lead first. One that writes a document or the split does not.
func (b *builder) advisers() []string {
	roles := without(b.members[before], analyst, critic, researcher, researchLead)
	for _, d := range documents {
		if b.has(asPhase, string(d.phase)) {
			roles = without(roles, d.role)
		}
	}
	if b.has(asPhase, splitWork) {
		roles = without(roles, planner)
	}
	if lead := b.one(asLead); len(roles) > 0 && lead != "" && lead != analyst {
		roles = union([]string{lead}, roles...)
	}
	// A critic needs something to judge.
	if len(roles) == 0 && b.has(before, critic) && len(b.members[asPhase]) == 0 {
		b.members[before] = union(b.members[before], b.allowed(analyst, "states the criteria that the critic judges")...)
	}
	return roles
}

// open adds the analyst and the advisers who need no document: side by side, unless one must go first.
func (b *builder) open(advisers []string) {
	var stages []Stage
	for _, role := range advisers {
		stages = append(stages, b.advice(role))
	}
	lead := b.one(asLead)
	leads := len(advisers) > 0 && advisers[0] == lead
	if b.has(before, analyst) {
		gather := Stage{ID: "gather", Title: "Gather the criteria", Provides: []string{ProductCriteria}, Authors: seat(result.Gather, analyst)}
		if leads {
			stages = slices.Insert(stages, 1, gather)
		} else {
			stages, leads = slices.Insert(stages, 0, gather), lead == analyst
		}
	}
	if leads && (lead == analyst || b.Assessment.Pins.Emergency == triage.Breach) {
		b.together(stages[0])
		stages = stages[1:]
	}
	b.together(stages...)
}

func (b *builder) advice(role string) Stage {
	return Stage{ID: advicePrefix + role, Title: "Advise as " + role, Provides: []string{"advice-" + role}, Authors: seat(result.Advise, role)}
}

// explore adds ideation and research, side by side, and then the findings.
func (b *builder) explore(ideatorAdvises bool) {
	ideation, exploration := documents[0], documents[1]
	var stages []Stage
	if b.writes(ideation) {
		if b.Assessment.Entry == triage.Brainstorm || b.Target == string(Ideation) {
			b.together(Stage{ID: "ideation", Loop: Dialogue, Title: "Shape the idea", Phase: Ideation, Provides: []string{"ideas"}, Authors: seat(result.Dialogue, ideator)})
		}
		stages = append(stages, b.document(ideation))
	} else if ideatorAdvises {
		stages = append(stages, b.advice(ideator))
	}
	written := b.writes(exploration)
	if written || b.has(before, researcher) && !b.has(asPhase, string(Exploration)) {
		research := Stage{ID: "research", Loop: Research, Title: "Research", Phase: Exploration, Provides: []string{ProductResearch}}
		if written {
			research.Provides = []string{"findings"}
		}
		if !b.has(before, researchLead) {
			research.Authors = seat(result.Research, researcher)
		}
		stages = append(stages, research)
	}
	b.together(stages...)
	if written {
		b.together(b.document(exploration))
	}
}

func (b *builder) writes(d documentKind) bool {
	return b.has(asPhase, string(d.phase)) && !slices.Contains(b.Have, d.product)
}

func (b *builder) document(d documentKind) Stage {
	b.why[d.role] = b.why[string(d.phase)]
	seconds := without(b.members[place(d.product)], d.role)
	for _, role := range seconds {
		b.because(role, b.why[d.product+role])
	}
	return Stage{
		ID: d.id, Title: d.title, Phase: d.phase, Provides: []string{d.product},
		Authors: seat(result.Document, d.role), Judges: union(b.critic(), seconds...),
		Gate:     b.Assessment.Autonomy != triage.Auto && d.phase != Ideation || b.approves(string(d.phase), d.product),
		Document: d.product, Output: DocumentPath(b.Settings.Artifacts, d.product),
	}
}

func (b *builder) critic() []string {
	return b.allowed(critic, "judges every document, design and plan before any code is written")
}

// approves reports whether the configuration asks for an approval by one of the names.
func (b *builder) approves(names ...string) bool {
	return slices.ContainsFunc(b.Settings.Approvals, func(approval string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(approval), name) })
	})
}

// critique has the critic judge the advice or, where there is neither advice nor a document, the criteria.
func (b *builder) critique(advisers []string) {
	if !b.has(before, critic) && !slices.Contains(advisers, architect) && !slices.Contains(advisers, planner) {
		return
	}
	var authors []Seat
	for _, s := range b.stages {
		if s.Has(result.Advise) {
			authors = append(authors, s.Authors...)
		}
	}
	if len(authors) == 0 && b.has(before, analyst) && !slices.ContainsFunc(b.stages, isDocument) {
		authors = seat(result.Gather, analyst)
	}
	if len(authors) > 0 && len(b.critic()) > 0 {
		b.together(Stage{ID: "critique", Title: "Judge the approach", Provides: []string{"critique"}, Authors: authors, Judges: b.critic(), JudgeFirst: true})
	}
}

func isDocument(s Stage) bool { return s.Document != "" }

// judges returns the judges at the places and those that the diff added, less the author.
func (b *builder) judges(places ...place) []string {
	var roles []string
	for _, at := range places {
		roles = union(roles, b.members[at]...)
	}
	for _, role := range b.Guards {
		b.because(role, "the real diff calls for it")
	}
	return without(union(roles, b.Guards...), b.one(asAuthor))
}

func (b *builder) change() Stage {
	return Stage{
		ID: ChangeStage, Title: "Make the change", Phase: Implementation, Provides: []string{ProductChange, ProductVerified},
		Authors: seat(result.Build, b.one(asAuthor)), Judges: b.judges(asJudge, asFinalJudge), Checked: true, Whole: true,
		Gate: b.approves(string(Delivery), ProductChange, ProductVerified),
	}
}

func (b *builder) split() {
	b.why[planner] = b.why[splitWork]
	b.together(Stage{
		ID: "split", Title: "Split the work into tasks", Phase: Implementation, Provides: []string{ProductTasks},
		Authors: seat(result.Split, planner), Judges: b.critic(),
		Gate: b.Assessment.Autonomy != triage.Auto || b.approves("plan", "split", string(Implementation), ProductTasks),
	})
	verify := b.change()
	b.together(Stage{
		ID: "tasks", Loop: Tasks, Title: "Build each task", Phase: Implementation, Provides: []string{"stories"},
		Authors: verify.Authors, Judges: without(b.judges(asJudge), qa), Checked: true,
	})
	delivers := func(role, why string) bool { return !b.skips(string(Delivery)) && len(b.allowed(role, why)) > 0 }
	if delivers(writer, "brings the documentation up to date") {
		b.together(Stage{ID: "docs", Title: "Update the documentation", Phase: Delivery, Provides: []string{"documentation"}, Authors: seat(result.Build, writer), Checked: true, Optional: true})
	}
	verify.ID, verify.Title, verify.Phase, verify.JudgeFirst = "verify", "Judge the whole branch", Delivery, true
	verify.Judges = without(b.judges(asFinalJudge), writer)
	b.together(verify)
	if delivers(synthesizer, "combines the results of the tasks") {
		b.together(answer(synthesizer, Delivery))
	}
	if delivers(retro, "draws the lessons of split work") {
		b.together(Retro())
	}
}

// conclude ends a run that changes no code.
func (b *builder) conclude() {
	informed := slices.ContainsFunc(b.stages, func(s Stage) bool { return s.Loop == Research })
	switch entry := b.Assessment.Entry; {
	case entry == triage.Brainstorm && slices.ContainsFunc(b.stages, isDocument):
	case entry == triage.Audit:
		audit := Stage{ID: "audit", Title: "Rank the findings", Phase: Exploration, Provides: []string{"answer"}}
		for _, role := range union([]string{reviewer}, b.members[onAudit]...) {
			audit.Authors = append(audit.Authors, Seat{Kind: result.Review, Role: role})
		}
		b.because(reviewer, "turns what was read into ranked findings")
		b.together(audit)
	case (informed || entry != triage.Question) && len(b.allowed(synthesizer, "answers from all that was found")) > 0:
		b.together(answer(synthesizer, ""))
	default:
		b.because(analyst, "one step can answer this")
		b.together(answer(analyst, ""))
	}
}

func answer(role string, phase Phase) Stage {
	return Stage{ID: "answer", Title: "Answer", Phase: phase, Provides: []string{"answer"}, Authors: seat(result.Answer, role)}
}
