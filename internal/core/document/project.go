package document

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"muster/internal/core/text"
)

// Finished reports whether project.yaml says that the work its documents describe was delivered.
func Finished(projectYAML string) bool {
	var project struct{ Phase, Status string }
	if yaml.Unmarshal([]byte(text.Decode([]byte(projectYAML))), &project) != nil {
		return false
	}
	over := []string{"complete", "completed", "done", "finished", "delivered"}
	return slices.Contains(over, strings.ToLower(project.Status)) || slices.Contains(over, strings.ToLower(project.Phase))
}
