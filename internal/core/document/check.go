package document

import (
	"fmt"
	"slices"
	"strings"
)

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

// Check is the machine's part of a document's gate. Each problem tells the author what to mend.
func Check(product, text string, known Known) []string {
	lines := parse(text)
	if !slices.ContainsFunc(lines, func(l line) bool { return !l.blank() }) {
		return []string{"The document is empty or was not written."}
	}
	var problems []string
	report := func(format string, items []string) {
		if len(items) > 0 {
			problems = append(problems, fmt.Sprintf(format, some(items)))
		}
	}
	report("Missing sections: %s. Give each a heading of that name.", missingSections(lines, Sections(product)))
	switch product {
	case "prd":
		stated := requirements(lines)
		report("No requirement is numbered like %s. Start each requirement with its id.", missingKinds(stated))
		report("No measurable target in %s. Give each non-functional requirement a number, in digits.", unmeasured(stated))
	case "architecture":
		report("The PRD's %s must be named, with how the design meets each.", unnamed(Requirements(known.PRD), text))
	}
	report("No decision has the id %s. Cite only logged decisions, and report a new one in your result, without an id.", invented(text, known.Decisions))
	if previous := parse(known.Previous); strings.TrimSpace(known.Previous) != "" {
		report("The existing document's %s must not be dropped. Keep each, marked as withdrawn if it no longer holds.", unnamed(requirements(previous), text))
		report("The existing document was replaced, not extended. Bring back what it held: %s.", clobbered(previous, lines))
	}
	return problems
}

// some lists items, within a bound that keeps a brief small.
func some(items []string) string {
	const most = 30
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func missingSections(lines []line, sections []string) []string {
	var headings []string
	for _, l := range lines {
		if l.level > 0 {
			headings = append(headings, key(l.title))
		}
	}
	return slices.DeleteFunc(sections, func(section string) bool {
		wanted := key(section)
		return slices.ContainsFunc(headings, func(heading string) bool { return names(heading, wanted) })
	})
}

func invented(text string, decisions []string) []string {
	exists := map[string]bool{}
	for _, id := range decisions {
		exists[decisionID(id)] = true
	}
	return slices.DeleteFunc(Cited(text), func(id string) bool { return exists[id] })
}

// clobbered names what is gone, if most of the previous headings and most of its text are.
func clobbered(previous, lines []line) []string {
	kept := map[string]bool{}
	for _, l := range lines {
		kept[key(l.text)] = true
	}
	var gone []string
	var headings, prose, proseGone int
	for _, l := range previous {
		switch lost := !kept[key(l.text)]; {
		case l.heads():
			if headings++; lost {
				gone = append(gone, fmt.Sprintf("%q", l.title))
			}
		case len(words(l.text)) > 0:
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
