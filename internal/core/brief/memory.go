package brief

import (
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// Memory is what the repository has kept from earlier runs, oldest first.
type Memory struct {
	Lessons   []string
	Decisions []run.Decision
	// Subjects are those of the latest commits.
	Subjects []string
}

// listLimit bounds a list by its items and its bytes.
type listLimit struct{ items, bytes int }

// limits keep a brief the same size however much a run or a repository has gathered.
// Binding decisions are this run's rulings on conflicts, its strategic decisions, and those that the step cites.
func (b brief) limits() (lessons, binding, others listLimit) {
	switch {
	case b.Assessment.Level == triage.Trivial:
		return listLimit{3, 220}, listLimit{2, 200}, listLimit{1, 150}
	case b.Stage.Task != nil:
		return listLimit{5, 800}, listLimit{10, 2000}, listLimit{4, 500}
	}
	return listLimit{6, 1000}, listLimit{20, 3000}, listLimit{5, 700}
}

// take returns the first items that fit, without repeats. The very first is shortened if need be.
func (a listLimit) take(items []string) (taken []string) {
	seen := map[string]bool{}
	for _, item := range items {
		if len(taken) == a.items {
			break
		}
		key := strings.Join(text.Words(item), " ")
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
	limit, _, _ := b.limits()
	related, rest := rank(m.Lessons, b.topicAndFiles(), func(lesson string) string { return lesson })
	return section("Lessons from earlier runs", quoteMaterial(bullets(limit.take(append(related, rest...)))))
}

// commitSubjects shows an author how this repository words its commits.
func (b brief) commitSubjects(m Memory) string {
	if !b.Step.Kind.Writes() {
		return ""
	}
	return section("Recent commit subjects", quoteMaterial(bullets(listLimit{3, 180}.take(m.Subjects))))
}

func (b brief) decisions(m Memory) string {
	ours := map[string]bool{}
	for _, d := range b.Context.Decisions {
		ours[d.ID] = true
	}
	all := slices.DeleteFunc(slices.Clone(m.Decisions), func(d run.Decision) bool { return ours[d.ID] })
	all = append(all, b.Context.Decisions...)
	related, rest := rank(all, b.topicAndFiles(), func(d run.Decision) string { return d.Title + " " + d.Rationale + " " + d.Affects })

	cited := b.cited()
	var rulings, named, strategic, others []string
	titles := map[string]bool{}
	for i, d := range append(related, rest...) {
		title := strings.Join(text.Words(d.Title), " ")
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
	_, bindingLimit, otherLimit := b.limits()
	shown := append(bindingLimit.take(slices.Concat(rulings, named, strategic)), otherLimit.take(others)...)
	return section("Decisions", introduced("These stand, unless the person says otherwise:", quoteMaterial(bullets(shown))))
}

// cited lists the decisions that the step's task, or the document that it judges, names.
func (b brief) cited() []string {
	cited := document.Cited(b.topic())
	for _, d := range b.Context.Documents {
		if d.Product == b.Stage.Document {
			cited = append(cited, document.Cited(d.Text)...)
		}
	}
	return cited
}

func describeDecision(d run.Decision) string {
	const limit = 400
	line := d.ID + when(d.Conflict != nil, " (a ruling)") + ": " + clip(d.Title, limit)
	return joinWith("\n", line, labelled("Why: ", clip(d.Rationale, limit)), labelled("The dispute: ", clip(describeConflict(d.Conflict), 2*limit)))
}

// topicAndFiles is what the step is about, with the files that it concerns.
func (b brief) topicAndFiles() string {
	if change := b.Context.Change; change != nil {
		return b.topic() + "\n" + clip(strings.Join(change.Files, "\n"), maxFilesBytes)
	}
	return b.topic()
}
