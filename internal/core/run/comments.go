package run

import (
	"fmt"
	"strings"

	"muster/internal/core/text"
)

// Comment is what the person says about one line of a diff.
type Comment struct {
	Path string
	Line int
	// Removed is set if the change takes the line out. Line is then its old number.
	Removed    bool
	Code, Text string
}

// CommentsRequest makes one message of the person's words and their comments.
// Each quotes its line, since the number stops being true with the first edit.
func CommentsRequest(words string, comments []Comment) string {
	parts := []string{strings.TrimSpace(words)}
	for _, c := range comments {
		path := text.Line(strings.ReplaceAll(c.Path, "\n", `\n`), 1000)
		where := fmt.Sprintf("At %s:%d", path, c.Line)
		if c.Removed {
			where = fmt.Sprintf("At removed line %d of %s", c.Line, path)
		}
		if code := text.Line(c.Code, summaryLength); strings.Contains(code, "`") {
			where += fmt.Sprintf(" (%s %s %[1]s)", text.Fence(code, 1), code)
		} else if code != "" {
			where += " (`" + code + "`)"
		}
		parts = append(parts, where+": "+strings.TrimSpace(c.Text))
	}
	return paragraphs(parts...)
}

// OwnWords is the same message for triage: what the person typed, and about which files.
// Quoted code and muster's own wording have no say in who works on it.
func OwnWords(words string, comments []Comment) string {
	parts := []string{words}
	for _, c := range comments {
		parts = append(parts, "`"+c.Path+"`: "+c.Text)
	}
	return paragraphs(parts...)
}
