package run

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// This file lays out the text of asks, answers and reasons.

// How many characters are shown of a title, of a summary and of an agent's reason, and how many names of a list.
const (
	titleLength   = 72
	summaryLength = 160
	whyLength     = 300
	namesShown    = 10
)

func bullets(items []string) string {
	lines := lists.Map(items, func(item string) string { return "- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") })
	return strings.Join(lines, "\n")
}

func section(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return title + ":\n" + bullets(items)
}

func paragraphs(parts ...string) string {
	return strings.Join(lists.Filter(parts, func(part string) bool { return part != "" }), "\n\n")
}

// summarise returns the first of some reasons in one line, and how many others there are.
func summarise(reasons []string) string {
	line := strings.TrimSuffix(text.Line(reasons[0], summaryLength), ":")
	if len(reasons) > 1 {
		line += fmt.Sprintf(" (and %d more)", len(reasons)-1)
	}
	return line
}

func joinSentences(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return strings.TrimSuffix(first, ".") + "; " + second
}

// sameWords reports whether two texts differ only in case and spacing.
func sameWords(a, b string) bool {
	return slices.EqualFunc(strings.Fields(a), strings.Fields(b), strings.EqualFold)
}
