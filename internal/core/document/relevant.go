package document

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// passage is a run of lines that is shown whole or not at all.
type passage struct {
	from, to int
	// heading is the index of the heading above it, or of its own; -1 if there is none.
	heading int
	score   float64
	// named is set when it was asked for: by its heading, or by the id of a requirement or decision that it holds.
	named bool
}

// Relevant returns a document of at most maxLines lines whole. Of a longer one it returns the
// passages that share the most words with `about`, within maxLines, and then the other headings.
func Relevant(content, about string, maxLines int) string {
	lines := parse(content)
	if len(lines) <= maxLines {
		return content
	}
	passages := splitPassages(lines, max(1, maxLines/4))
	scorePassages(passages, lines, about)
	slices.SortStableFunc(passages, func(a, b passage) int { return cmp.Compare(b.score, a.score) })
	// With no match at all, every score is 0 and the document's opening is shown.
	least := passages[0].score / 3
	named := lists.Filter(passages, func(p passage) bool { return p.named })
	passages = slices.Concat(named, slices.DeleteFunc(passages, func(p passage) bool { return p.named || p.score < least }))

	shown, room := make([]bool, len(lines)), maxLines
	for _, p := range passages {
		if size := p.to - p.from + 1; size <= room {
			room -= size
			for i := p.from; i < p.to; i++ {
				shown[i] = true
			}
			if p.heading >= 0 {
				shown[p.heading] = true
			}
		}
	}
	var kept []line
	var others []string
	for i, l := range lines {
		if shown[i] {
			kept = append(kept, l)
		} else if l.startsSection() {
			others = append(others, l.title)
		}
	}
	excerpt := fmt.Sprintf("%s\n\n(%d of %d lines shown.", strings.TrimSpace(joinLines(kept)), len(kept), len(lines))
	if len(others) > 0 {
		excerpt += " Other sections: " + text.List(others, maxListed) + "."
	}
	return excerpt + ")\n"
}

// splitPassages makes a passage of each section and, of one that is too long, of each paragraph or item.
func splitPassages(lines []line, longest int) []passage {
	var passages []passage
	for from := 0; from < len(lines); {
		to := from + 1
		for to < len(lines) && !lines[to].startsSection() {
			to++
		}
		p := passage{from: from, heading: -1}
		if lines[from].startsSection() {
			p.heading = from
		}
		for i := from + 1; i < to && to-from > longest; i++ {
			l := lines[i]
			starts := !l.code && !l.blank() && !indented(l.text) && (lines[i-1].blank() || l.text[0] == '|' || listItem.MatchString(l.text))
			if starts || i-p.from >= longest {
				p.to = i
				passages, p.from = append(passages, p), i
			}
		}
		p.to = to
		passages, from = append(passages, p), to
	}
	return passages
}

// scorePassages scores each passage by the terms that it shares with `about`. Rare terms weigh most.
func scorePassages(passages []passage, lines []line, about string) {
	wanted := terms(about)
	passagesWith := map[string][]int{}
	for i, p := range passages {
		content := joinLines(lines[p.from:p.to])
		if p.heading >= 0 {
			title := lines[p.heading].title
			// A single word, such as "Tests", is in any task by chance.
			content, passages[i].named = content+"\n"+title, strings.Contains(title, " ") && strings.Contains(about, title)
		}
		for term := range terms(content) {
			if wanted[term] {
				passagesWith[term] = append(passagesWith[term], i)
			}
		}
	}
	for _, term := range slices.Sorted(maps.Keys(passagesWith)) {
		weight := math.Log(float64(len(passages)+1) / float64(len(passagesWith[term])))
		for _, i := range passagesWith[term] {
			passages[i].score += weight
			passages[i].named = passages[i].named || strings.Contains(term, "-")
		}
	}
}

func terms(content string) map[string]bool {
	set := mentionedIDs(content)
	for _, term := range append(Cited(content), text.Stems(content)...) {
		set[term] = true
	}
	return set
}
