package document

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	// A short number is a citation only after "implements": D-1 is also a day and a visa.
	citation = regexp.MustCompile(`(?i:implements\s+D-(\d+))|(?:^|[^\w-])_*D-(\d{3,})`)
	anyID    = regexp.MustCompile(`(?i)\bD-?(\d{1,9})\b`)
)

// Cited returns the ids of the decisions that the text cites, once each.
func Cited(content string) []string {
	var ids []string
	seen := map[string]bool{}
	for _, m := range citation.FindAllStringSubmatch(content, -1) {
		if id := decisionID(m[1] + m[2]); !seen[id] {
			seen[id], ids = true, append(ids, id)
		}
	}
	return ids
}

// DecisionID returns the first id in the text as the log spells it, or nothing.
func DecisionID(s string) string {
	if m := anyID.FindStringSubmatch(s); m != nil {
		return decisionID(m[1])
	}
	return ""
}

// decisionID spells an id or its number as the log does: D-007.
func decisionID(s string) string {
	number := strings.TrimLeft(s, "Dd-0")
	return "D-" + strings.Repeat("0", max(0, 3-len(number))) + number
}

// DecisionNumber returns the number of an id, or 0 if it has none.
func DecisionNumber(id string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(id, "D-"))
	return number
}

// Recite puts new ids in the place of those that have moved.
func Recite(content string, moved map[string]string) string {
	return citation.ReplaceAllStringFunc(content, func(cited string) string {
		at := strings.LastIndex(cited, "-") - 1
		return cited[:at] + cmp.Or(moved[decisionID(cited[at:])], cited[at:])
	})
}
