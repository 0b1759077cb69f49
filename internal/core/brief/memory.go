package brief

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"muster/internal/core/document"
	"muster/internal/core/run"
	"muster/internal/core/triage"
)

// Memory is what the repository has kept from earlier runs, oldest first.
type Memory struct {
	Lessons   []string
	Decisions []run.Decision
	// Subjects are those of the latest commits.
	Subjects []string
}

// allowance bounds a list by its items and its bytes.
type allowance struct{ items, bytes int }

// allowances keep a brief the same size however much a run or a repository has
// gathered. Binding decisions are this run's rulings and strategic ones, and those cited.
func (b brief) allowances() (lessons, binding, others allowance) {
	switch {
	case b.Assessment.Level == triage.Trivial:
		return allowance{3, 300}, allowance{2, 250}, allowance{1, 150}
	case b.Stage.Task != nil:
		return allowance{5, 800}, allowance{10, 2000}, allowance{4, 500}
	}
	return allowance{6, 1000}, allowance{20, 3000}, allowance{5, 700}
}

// take returns the first items that fit, without repeats. The very first is shortened if need be.
func (a allowance) take(items []string) (taken []string) {
	seen := map[string]bool{}
	for _, item := range items {
		if len(taken) == a.items {
			break
		}
		key := strings.Join(words(item), " ")
		if key == "" || seen[key] || len(item) > a.bytes && len(taken) > 0 {
			continue
		}
		seen[key] = true
		item = clip(item, a.bytes)
		taken, a.bytes = append(taken, item), a.bytes-len(item)
	}
	return taken
}

func (b brief) lessons(m Memory) string {
	room, _, _ := b.allowances()
	related, rest := rank(m.Lessons, b.subject(), func(lesson string) string { return lesson })
	return section("Lessons from earlier runs", material(bullets(room.take(append(related, rest...)))))
}

// convention shows an author how this repository words its commits.
func (b brief) convention(m Memory) string {
	if !b.Step.Kind.Writes() {
		return ""
	}
	return section("Recent commit subjects", material(bullets(allowance{3, 180}.take(m.Subjects))))
}

func (b brief) decisions(m Memory) string {
	ours := map[string]bool{}
	for _, d := range b.Context.Decisions {
		ours[d.ID] = true
	}
	all := slices.DeleteFunc(slices.Clone(m.Decisions), func(d run.Decision) bool { return ours[d.ID] })
	all = append(all, b.Context.Decisions...)
	related, rest := rank(all, b.subject(), func(d run.Decision) string { return d.Title + " " + d.Rationale + " " + d.Affects })

	cited := b.cited()
	var rulings, named, strategic, others []string
	titles := map[string]bool{}
	for i, d := range append(related, rest...) {
		title := strings.Join(words(d.Title), " ")
		switch line := describeDecision(d); {
		case ours[d.ID] && d.Conflict != nil:
			rulings = append(rulings, line)
		case slices.Contains(cited, d.ID):
			named = append(named, line)
		case ours[d.ID] && d.Strategic:
			strategic = append(strategic, line)
		case !titles[title] && (ours[d.ID] || i < len(related)):
			others = append(others, line)
		}
		titles[title] = true
	}
	_, bindingRoom, otherRoom := b.allowances()
	shown := append(bindingRoom.take(slices.Concat(rulings, named, strategic)), otherRoom.take(others)...)
	return section("Decisions", introduced("These stand, unless the person says otherwise:", material(bullets(shown))))
}

// cited lists the decisions that the step's task, or the document that it judges, names.
func (b brief) cited() []string {
	cited := document.Cited(b.about())
	for _, d := range b.Context.Documents {
		if d.Product == b.Stage.Document {
			cited = append(cited, document.Cited(d.Text)...)
		}
	}
	return cited
}

func describeDecision(d run.Decision) string {
	const room = 400
	line := d.ID + when(d.Conflict != nil, " (a ruling)") + ": " + clip(d.Title, room)
	return joinWith("\n", line, labelled("Why: ", clip(d.Rationale, room)), labelled("The dispute: ", clip(describeConflict(d.Conflict), 2*room)))
}

// subject is what the step is about, with the files that it concerns.
func (b brief) subject() string {
	if change := b.Context.Change; change != nil {
		return b.about() + "\n" + clip(strings.Join(change.Files, "\n"), filesRoom)
	}
	return b.about()
}

// rank sorts items by the words that they share with a subject, where a word
// that few items have weighs most. On a tie the newer comes first.
func rank[T any](items []T, subject string, textOf func(T) string) (related, rest []T) {
	wanted := map[string]bool{}
	for _, stem := range stems(subject) {
		wanted[stem] = true
	}
	shared, holders := make([][]string, len(items)), map[string]int{}
	for i, item := range items {
		shared[i] = slices.DeleteFunc(stems(textOf(item)), func(stem string) bool { return !wanted[stem] })
		for _, stem := range shared[i] {
			holders[stem]++
		}
	}
	order, scores := make([]int, len(items)), make([]float64, len(items))
	for i := range items {
		order[i] = i
		for _, stem := range shared[i] {
			scores[i] += 1 / float64(holders[stem])
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(scores[j], scores[i]), j-i) })
	for _, i := range order {
		if scores[i] > 0 {
			related = append(related, items[i])
		} else {
			rest = append(rest, items[i])
		}
	}
	return related, rest
}

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

const commonWords = " the and for with that this from not are was has have its into when then than but all any each can must should will use add fix make "

// stems returns the telling words of s, once each, so that "saves" meets "saving".
func stems(s string) (found []string) {
	for _, word := range words(s) {
		if len(word) < 3 || strings.Contains(commonWords, " "+word+" ") {
			continue
		}
		for _, ending := range []string{"s", "ing", "ed", "e"} {
			if stem := strings.TrimSuffix(word, ending); len(stem) >= 3 {
				word = stem
			}
		}
		found = append(found, word)
	}
	slices.Sort(found)
	return slices.Compact(found)
}
