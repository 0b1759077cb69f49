package triage

import "slices"

// StyleOf returns the field that a person's words come from, or "" when they show none.
func StyleOf(text string) Style {
	routes, err := builtIn()
	if err != nil {
		return ""
	}
	return routes.parse(text, nil).style()
}

func (req *parsedRequest) style() Style {
	counts := make([]int, len(Styles))
	counts[slices.Index(Styles, Technical)] = min(req.traceLines, 1)
	for _, m := range req.matches {
		if m.list.key[0] == "styles" {
			counts[slices.Index(Styles, Style(m.list.key[1]))]++
		}
	}
	most := slices.Max(counts)
	best := slices.Index(counts, most)
	if slices.Contains(counts[best+1:], most) {
		return ""
	}
	return Styles[best]
}
