package document

import (
	"regexp"
	"slices"
	"strings"
)

// Requirement is one numbered requirement of a PRD.
type Requirement struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// idPattern takes any hyphen that an editor may have put in, or none.
const idPattern = `(N?FR)[-‐‑–]?(\d+(?:\.\d+)*)`

var (
	requirementID = regexp.MustCompile(`(?i)(?:\b|_)` + idPattern)
	leadingID     = regexp.MustCompile(`(?i)^[\s#>|*_\x60\[(]*(?:\d[\d.]*[\s|*_]+)?` + idPattern + `[\s|*_\x60\]):.—–-]*`)
	bracketedID   = regexp.MustCompile(`(?i)[(\[][*_\x60]*` + idPattern + `[*_\x60]*[)\]]`)
)

// Requirements returns what a PRD states under the ids FR-n and NFR-n, in order.
func Requirements(prd string) []Requirement { return requirements(parse(prd)) }

func requirements(lines []line) []Requirement {
	var found []Requirement
	index, final := map[string]int{}, map[string]bool{}
	until := 0
	for i, l := range lines {
		if l.level > 0 && i >= until && strings.HasSuffix(titleKey(l.title), "functional requirements ") {
			until = sectionEnd(lines, i)
		}
		inside := i < until
		r, ok := parseRequirement(l, inside)
		// An id's first statement among the requirements outranks a mention elsewhere.
		id := normalID(r.ID)
		at, seen := index[id]
		if !ok || final[id] || seen && !inside {
			continue
		}
		r.Text = strings.TrimSpace(r.Text + continuation(lines, i))
		final[id] = inside
		if seen {
			found[at] = r
		} else {
			index[id], found = len(found), append(found, r)
		}
	}
	return found
}

// parseRequirement reads a line that starts with a requirement's id. Inside a section of requirements, an id in brackets counts too.
func parseRequirement(l line, inside bool) (Requirement, bool) {
	if l.code {
		return Requirement{}, false
	}
	s := listItem.ReplaceAllString(l.text, "")
	m := leadingID.FindStringSubmatch(s)
	if m == nil && inside && (l.level > 0 || s != l.text && !indented(l.text)) {
		m = bracketedID.FindStringSubmatch(s)
	}
	if m == nil {
		return Requirement{}, false
	}
	s = strings.ReplaceAll(strings.Replace(s, m[0], "", 1), "**", "")
	return Requirement{ID: strings.ToUpper(m[1]) + "-" + m[2], Text: strings.Trim(s, "#| \t")}, true
}

// continuation is the text below line i that belongs to the requirement stated there.
func continuation(lines []line, i int) string {
	var content strings.Builder
	item := listItem.MatchString(lines[i].text)
	for j := i + 1; j < len(lines); j++ {
		l := lines[j]
		_, another := parseRequirement(l, true)
		closed := l.startsSection() && (!lines[i].startsSection() || l.level <= lines[i].level)
		outdented := !l.blank() && !indented(l.text) && (lines[j-1].blank() || listItem.MatchString(l.text))
		if another || closed || item && outdented {
			break
		}
		if !l.blank() && underlineLevel(l.text) == 0 {
			content.WriteString(" " + strings.TrimSpace(listItem.ReplaceAllString(l.text, "")))
		}
	}
	return content.String()
}

func indented(s string) bool { return strings.HasPrefix(s, "  ") || strings.HasPrefix(s, "\t") }

// normalID makes FR-01 and FR-1 one id.
func normalID(id string) string {
	kind, number, _ := strings.Cut(id, "-")
	return strings.ToUpper(kind) + "-" + strings.TrimLeft(number, "0")
}

func missingKinds(stated []Requirement) []string {
	return slices.DeleteFunc([]string{"FR-1", "NFR-1"}, func(example string) bool {
		return slices.ContainsFunc(stated, func(r Requirement) bool { return r.ID[0] == example[0] })
	})
}

func withoutNumbers(stated []Requirement) []string {
	var ids []string
	for _, r := range stated {
		content := citation.ReplaceAllString(requirementID.ReplaceAllString(r.Text, ""), "")
		if r.ID[0] == 'N' && !strings.ContainsAny(content, "0123456789") {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// unmentioned returns the requirements whose ids the text lacks.
func unmentioned(stated []Requirement, content string) []string {
	named := mentionedIDs(content)
	var ids []string
	for _, r := range stated {
		if !named[normalID(r.ID)] {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func mentionedIDs(content string) map[string]bool {
	ids := map[string]bool{}
	for _, m := range requirementID.FindAllStringSubmatch(content, -1) {
		whole, _, _ := strings.Cut(m[2], ".")
		ids[normalID(m[1]+"-"+m[2])], ids[normalID(m[1]+"-"+whole)] = true, true
	}
	return ids
}
