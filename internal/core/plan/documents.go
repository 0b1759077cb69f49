package plan

import (
	"path"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// StoreOnly is the folder that documents are written to when they are kept out of the branch.
const StoreOnly = ".muster-documents"

// documentKind describes a phase that ends in a document, and the stage that writes it.
type documentKind struct {
	phase                          Phase
	id, product, role, path, title string
}

var documentKinds = [...]documentKind{
	{Ideation, "brief", ProductBrief, ideator, "planning/product-brief.md", "Write the product brief"},
	{Exploration, "exploration", ProductResearch, researcher, "exploration/findings.md", "Write up the findings"},
	{Definition, "prd", ProductPRD, strategist, "planning/prd.md", "Write the PRD"},
	{Design, "architecture", ProductArchitecture, architect, "design/architecture.md", "Write the architecture"},
}

// Documents lists the products that are documents, in the order of their phases.
var Documents = []string{ProductBrief, ProductResearch, ProductPRD, ProductArchitecture}

// ProductInput is a document that the request says to work from, and that is none of the phases' own.
const ProductInput = "input"

// ProductOf tells a PRD, an architecture or a product brief from other input, by its file's name or its title.
func ProductOf(name, content string) string {
	for _, label := range []string{path.Base(name), text.Title(content, 200)} {
		for _, word := range text.Words(label) {
			if product := productWords[word]; product != "" {
				return product
			}
		}
	}
	return ProductInput
}

var productWords = map[string]string{
	"prd": ProductPRD, "requirements": ProductPRD, "architecture": ProductArchitecture, "arch": ProductArchitecture, "design": ProductArchitecture, "brief": ProductBrief,
	"plan": ProductInput, "tasks": ProductInput, "story": ProductInput, "todo": ProductInput, "checklist": ProductInput,
}

// DocumentPath returns where a product's document is written, given the setting `artifacts`.
func DocumentPath(artifacts, product string) string {
	if artifacts == settings.NoArtifacts {
		artifacts = StoreOnly
	}
	if i := slices.Index(Documents, product); i >= 0 {
		return path.Join(artifacts, documentKinds[i].path)
	}
	return path.Join(artifacts, product+".md")
}

// mustWrite reports whether the run has the phase, and the repository lacks its document.
func (b *builder) mustWrite(d documentKind) bool {
	return b.has(asPhase, string(d.phase)) && !slices.Contains(b.Have, d.product)
}

func (b *builder) documentStage(d documentKind) Stage {
	b.reasonFor[d.role] = b.reasonFor[string(d.phase)]
	otherJudges := lists.Without(b.members[position(d.product)], d.role)
	for _, role := range otherJudges {
		b.setReason(role, b.reasonFor[d.product+role])
	}
	return Stage{
		ID: d.id, Title: d.title, Phase: d.phase, Provides: []string{d.product},
		Authors: oneAuthor(result.Document, d.role), Judges: lists.Union(b.critic(), otherJudges...),
		Gate:     b.Assessment.Autonomy != triage.Auto && d.phase != Ideation || b.needsApproval(string(d.phase), d.product),
		Document: d.product, Output: DocumentPath(b.Settings.Artifacts, d.product),
	}
}

func isDocument(s Stage) bool { return s.Document != "" }

// InputCopies is where agents find the inputs that the run's base does not have as they are.
const InputCopies = StoreOnly + "/inputs"
