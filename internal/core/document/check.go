package document

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

// maxListed bounds each list in a message, to keep the brief that quotes it small.
const maxListed = 30

// Known is what a document is checked against.
type Known struct {
	// Decisions are the ids that exist.
	Decisions []string
	// PRD is the text of the PRD, if there is one.
	PRD string
	// Previous is what the repository held at the document's path before this run.
	Previous string
}

// Sections returns the headings that a product's document must have.
func Sections(product string) []string {
	switch product {
	case "brief":
		return []string{"Vision", "Users", "Value", "Decisions Made", "Alternatives Considered", "Assumptions"}
	case "research":
		return []string{"Findings", "Risks", "Feasibility"}
	case "prd":
		return []string{"Executive Summary", "Success Criteria", "Product Scope", "User Journeys", "Functional Requirements", "Non-Functional Requirements"}
	case "architecture":
		return []string{"Technology Stack", "System Architecture", "Data Models", "API Design", "Key Architectural Decisions"}
	}
	return nil
}

// Check finds what is wrong with a document's form, before any judge reads it. Each problem tells the author what to fix.
func Check(product, content string, known Known) []string {
	lines := parse(content)
	if !slices.ContainsFunc(lines, func(l line) bool { return !l.blank() }) {
		return []string{"The document is empty or was not written."}
	}
	var problems []string
	report := func(format string, items []string) {
		if len(items) > 0 {
			problems = append(problems, fmt.Sprintf(format, text.List(items, maxListed)))
		}
	}
	missing := lists.Filter(Sections(product), func(section string) bool { return findSection(lines, section) < 0 })
	report("Missing sections: %s. Give each a heading of that name.", missing)
	switch product {
	case "prd":
		stated := requirements(lines)
		report("No requirement is numbered like %s. Start each requirement with its id.", missingKinds(stated))
		report("No measurable target in %s. Give each non-functional requirement a number, in digits.", withoutNumbers(stated))
	case "architecture":
		report("The PRD's %s must be named, with how the design meets each.", unmentioned(Requirements(known.PRD), content))
	}
	unknown := lists.Without(Cited(content), lists.Map(known.Decisions, decisionID)...)
	report("No decision has the id %s. Cite only logged decisions, and report a new one in your result, without an id.", unknown)
	if previous := parse(known.Previous); strings.TrimSpace(known.Previous) != "" {
		report("The existing document's %s must not be dropped. Keep each, marked as withdrawn if it no longer holds.", unmentioned(requirements(previous), content))
		report("The existing document was replaced, not extended. Bring back what it held: %s.", replacedParts(previous, lines))
	}
	return problems
}

// replacedParts names what is gone from the previous document, if most of its headings and most of its text are.
func replacedParts(previous, lines []line) []string {
	kept := map[string]bool{}
	for _, l := range lines {
		kept[titleKey(l.text)] = true
	}
	var gone []string
	var headings, prose, proseGone int
	for _, l := range previous {
		switch lost := !kept[titleKey(l.text)]; {
		case l.startsSection():
			if headings++; lost {
				gone = append(gone, fmt.Sprintf("%q", l.title))
			}
		case len(text.Words(l.text)) > 0:
			if prose++; lost {
				proseGone++
			}
		}
	}
	switch {
	case 2*proseGone <= prose:
	case headings == 0:
		return []string{"its text"}
	case 2*len(gone) > headings:
		return gone
	}
	return nil
}

// Finished reports whether project.yaml says that the work its documents describe was delivered.
func Finished(projectYAML string) bool {
	project, _ := yamlfile.ParseForeign(text.Decode([]byte(projectYAML))) // One that cannot be read does not say so.
	over := []string{"complete", "completed", "done", "finished", "delivered"}
	return slices.Contains(over, strings.ToLower(project.Get("status").Text)) || slices.Contains(over, strings.ToLower(project.Get("phase").Text))
}
