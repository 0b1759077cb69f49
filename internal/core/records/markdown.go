package records

import (
	"strings"
	"time"

	"muster/internal/core/text"
)

func day(t time.Time) string {
	if t.IsZero() {
		return "undated"
	}
	return t.Format(time.DateOnly)
}

func code(items ...string) string {
	if joined := strings.Join(items, "`, `"); joined != "" {
		return "`" + joined + "`"
	}
	return ""
}

func list(items []string) string {
	var all strings.Builder
	for _, item := range items {
		all.WriteString("- " + oneLine(item) + "\n")
	}
	return all.String()
}

// field is one labelled item, or nothing for an empty value.
func field(label, value string) string {
	if value = oneLine(value); value == "" {
		return ""
	}
	return "- **" + label + ":** " + value + "\n"
}

// paragraphs joins the blocks that are not empty.
func paragraphs(blocks ...string) string {
	var all strings.Builder
	for _, block := range blocks {
		if block = strings.TrimSpace(block); block != "" {
			all.WriteString(block + "\n\n")
		}
	}
	return all.String()
}

// titled is a block under its heading, or nothing for an empty one.
func titled(heading, block string) string {
	if strings.TrimSpace(block) == "" {
		return ""
	}
	return heading + "\n\n" + block
}

// sanitize makes an agent's text safe in a record: without HTML comments, it can neither forge a marker nor hide what follows.
func sanitize(s string) string {
	return strings.NewReplacer("<!--", "&lt;!--", "-->", "--&gt;").Replace(strings.TrimSpace(text.Plain(s)))
}

// unsanitize gives back the words that a record was written from.
func unsanitize(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "&lt;!--", "<!--"), "--&gt;", "-->")
}

// oneLine sanitizes text and puts it on one line, so that it cannot start an entry of its own.
func oneLine(s string) string { return strings.Join(strings.Fields(sanitize(s)), " ") }

// blockQuote sanitizes text and quotes it, so that its headings and fences stay inside the quotation.
func blockQuote(s string) string {
	var quoted strings.Builder
	for line := range strings.Lines(sanitize(s)) {
		quoted.WriteString(strings.TrimRight("> "+line, " \n") + "\n")
	}
	return quoted.String()
}
