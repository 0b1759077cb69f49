//go:build real || soak

package proof

import (
	"fmt"

	"muster/internal/core/document"
	"muster/internal/core/plan"
)

// passingDocument has the sections of every kind of document.
func passingDocument() string {
	page := "# Document\n"
	for _, product := range plan.Documents {
		for _, section := range document.Sections(product) {
			body := map[string]string{
				"Functional Requirements":     "- FR-1: A person can save a note.",
				"Non-Functional Requirements": "- NFR-1: A save takes under 200 ms.",
			}[section]
			if body == "" {
				body = "Serves FR-1 and NFR-1."
			}
			page += fmt.Sprintf("\n## %s\n\n%s\n", section, body)
		}
	}
	return page
}
