package document

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"muster/internal/core/text"
)

var (
	anyMark = lazy(`(?i)\b(validated|assumed|unknown)\b`)
	// setMark stands apart from the sentence, which may use the same words.
	setMark = lazy(`(?i)(?:^|[(\[|*_\x60:—–-])\s*(validated|assumed|unknown)\s*(?:$|[)\]|*_\x60:.,;—–-])`)
)

// MostlyUnknown reports whether half or more of a product brief's assumptions are marked unknown.
func MostlyUnknown(brief string) bool {
	lines := parse(brief)
	start := slices.IndexFunc(lines, func(l line) bool { return l.level > 0 && names(key(l.title), key("Assumptions")) })
	if start < 0 {
		return false
	}
	var marked, unknown int
	var group string // the mark of a heading such as "Unknown", for the items under it
	for _, l := range lines[start+1 : end(lines, start)] {
		m := mark(l.text)
		switch {
		case l.code:
			continue
		case l.heads() && len(words(l.title)) <= 2:
			group = m
			continue
		case m == "" && listItem().MatchString(l.text) && !indented(l.text):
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

func mark(s string) string {
	s = strings.ToLower(listItem().ReplaceAllString(s, ""))
	all := anyMark().FindAllString(s, -1)
	if legend := slices.Contains(all, "validated") && slices.Contains(all, "assumed") && slices.Contains(all, "unknown"); legend {
		return ""
	}
	if m := setMark().FindStringSubmatch(s); m != nil {
		return m[1]
	}
	if len(all) > 0 {
		return all[len(all)-1]
	}
	return ""
}

// Finished reports whether project.yaml says that the work its documents describe was delivered.
func Finished(projectYAML string) bool {
	var project struct{ Phase, Status string }
	if yaml.Unmarshal([]byte(text.Decode([]byte(projectYAML))), &project) != nil {
		return false
	}
	over := []string{"complete", "completed", "done", "finished", "delivered"}
	return slices.Contains(over, strings.ToLower(project.Status)) || slices.Contains(over, strings.ToLower(project.Phase))
}
