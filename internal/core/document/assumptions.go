package document

import (
	"regexp"
	"slices"
	"strings"

	"muster/internal/core/text"
)

var (
	anyStatus = regexp.MustCompile(`(?i)\b(validated|assumed|unknown)\b`)
	// standaloneStatus matches a status that is set apart from the sentence, which may use the same words.
	standaloneStatus = regexp.MustCompile(`(?i)(?:^|[(\[|*_\x60:—–-])\s*(validated|assumed|unknown)\s*(?:$|[)\]|*_\x60:.,;—–-])`)
)

// MostlyUnknown reports whether half or more of a product brief's assumptions are marked unknown.
func MostlyUnknown(brief string) bool {
	lines := parse(brief)
	start := findSection(lines, "Assumptions")
	if start < 0 {
		return false
	}
	var marked, unknown int
	var group string // the status in a heading such as "Unknown", for the items under it
	for _, l := range lines[start+1 : sectionEnd(lines, start)] {
		m := statusOf(l.text)
		switch {
		case l.code:
			continue
		case l.startsSection() && len(text.Words(l.title)) <= 2:
			group = m
			continue
		case m == "" && listItem.MatchString(l.text) && !indented(l.text):
			m = group
		}
		if m != "" {
			marked++
		}
		if m == "unknown" {
			unknown++
		}
	}
	return marked > 0 && 2*unknown >= marked
}

// statusOf returns the status that a line gives an assumption: validated, assumed, unknown or "". A line with all three is a legend.
func statusOf(s string) string {
	s = strings.ToLower(listItem.ReplaceAllString(s, ""))
	all := anyStatus.FindAllString(s, -1)
	if legend := slices.Contains(all, "validated") && slices.Contains(all, "assumed") && slices.Contains(all, "unknown"); legend {
		return ""
	}
	if m := standaloneStatus.FindStringSubmatch(s); m != nil {
		return m[1]
	}
	if len(all) > 0 {
		return all[len(all)-1]
	}
	return ""
}
