package brief

import (
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
	"muster/internal/core/triage"
)

// listLimit bounds a list by its items and its bytes.
type listLimit struct{ items, bytes int }

// limits keep a brief the same size however much a run or a repository has gathered.
// Binding decisions are this run's rulings on conflicts, its strategic decisions, and those that the step cites.
func (b brief) limits() (lessons, binding, others listLimit) {
	switch {
	case b.Assessment.Level == triage.Trivial:
		return listLimit{3, 220}, listLimit{2, 200}, listLimit{1, 150}
	case b.plansTheWhole():
		return listLimit{6, 1000}, listLimit{30, 6000}, listLimit{5, 700}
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
		key := text.Gist(item)
		if key == "" || seen[key] || len(item) > a.bytes && len(taken) > 0 {
			continue
		}
		seen[key] = true
		item = clip(item, a.bytes)
		taken, a.bytes = append(taken, item), a.bytes-len(item)
	}
	return taken
}

// byRelevance ranks notes by the step's topic and files.
func (b brief) byRelevance(notes []string) (related, rest []string) {
	return rank(notes, b.topicAndFiles(), func(note string) string { return note })
}

// reversed is for notes of which the first matters most, since on a tie rank prefers the last.
func reversed(notes []string) []string {
	notes = slices.Clone(notes)
	slices.Reverse(notes)
	return notes
}

func (b brief) lessons(m Memory) string {
	limit, _, _ := b.limits()
	return section("Lessons from earlier runs", quoteMaterial(bullets(limit.take(slices.Concat(b.byRelevance(m.Lessons))))))
}

// project says what is known about the project, in the room that binding decisions have left.
func (b brief) project(m Memory) string {
	_, room, _ := b.limits()
	binding, _ := b.chooseDecisions(m)
	room.bytes -= len(strings.Join(binding, ""))
	// No one note takes the place of all others.
	longest := min(room.bytes/2, 500)
	if b.followsUpResearch() || longest < 40 {
		return ""
	}
	shorten := func(notes []string) []string {
		return lists.Map(notes, func(note string) string { return clip(note, longest) })
	}
	notes := slices.Concat(b.byRelevance(reversed(b.Settings.Roles[b.Step.Role].Notes)))
	forRole := listLimit{room.items + 1, room.bytes * 3 / 5}.take(shorten(notes))
	room.bytes = min(room.bytes-len(strings.Join(forRole, "")), 1200)

	context, otherContext := b.byRelevance(reversed(m.Context))
	issues, otherIssues := b.byRelevance(m.Issues)
	facts := slices.Concat(alternate(knownIssues(issues), context), alternate(otherContext, knownIssues(otherIssues)))
	facts = append(facts, slices.Concat(b.byRelevance(m.Observed))...)
	facts = append([]string{clip(labelled("Stack: ", b.Settings.Stack), room.bytes/2)}, shorten(facts)...)
	return section("The project",
		introduced("For your role:", bullets(forRole)),
		quoteMaterial(bullets(listLimit{min(room.items+1, 10), room.bytes}.take(facts))))
}

// keepSmall leaves the project out of a trivial run's brief, where only that makes it too long.
func (b brief) keepSmall(project, whole string) string {
	const small = 3000
	if b.Assessment.Level == triage.Trivial && len(whole) >= small && len(whole)-len(project)-len("\n\n") < small {
		return strings.Replace(whole, project+"\n\n", "", min(len(project), 1))
	}
	return whole
}

func knownIssues(issues []string) []string {
	return lists.Map(issues, func(issue string) string { return "Known issue: " + issue })
}

// alternate takes from each list in turn, so that neither crowds out the other.
func alternate(a, b []string) (both []string) {
	for i := range max(len(a), len(b)) {
		both = append(append(both, a[min(i, len(a)):min(i+1, len(a))]...), b[min(i, len(b)):min(i+1, len(b))]...)
	}
	return both
}

// commitSubjects shows an author how this repository words its commits.
func (b brief) commitSubjects(m Memory) string {
	if !b.Step.Kind.Writes() {
		return ""
	}
	return section("Recent commit subjects", quoteMaterial(bullets(listLimit{3, 180}.take(m.Subjects))))
}

func (b brief) decisions(m Memory) string {
	return section("Decisions", introduced("Those that bear most on this step. They stand, unless the person says otherwise:", quoteMaterial(bullets(slices.Concat(b.chooseDecisions(m))))))
}

// chooseDecisions leaves out those that no longer stand, and what was only assumed. The run's own assumptions stand with its questions.
func (b brief) chooseDecisions(m Memory) (binding, bearing []string) {
	ours := map[string]bool{}
	for _, d := range b.Context.Decisions {
		ours[d.ID] = d.ID != ""
	}
	all := slices.DeleteFunc(slices.Clone(m.Decisions), func(d run.Decision) bool { return ours[d.ID] })
	all = slices.DeleteFunc(run.Standing(append(all, b.Context.Decisions...)), run.Decision.Assumed)
	words := func(d run.Decision) string { return d.Title + " " + d.Rationale + " " + d.Affects }
	related, rest := rank(all, b.topicAndFiles(), words)
	slices.Reverse(rest)
	ofRequest, rest := rank(rest, clip(b.Request, maxRequestBytes), words)
	related = append(related, ofRequest...)

	cited := b.cited()
	var rulings, named, strategic, minor, others []string
	titles := map[string]bool{}
	for i, d := range append(related, rest...) {
		title := text.Gist(d.Title)
		switch line := describeDecision(d) + when(m.Unlogged[d.ID] && !ours[d.ID], "\n(From another run, whose work may not be in this folder.)"); {
		case ours[d.ID] && d.Conflict != nil:
			rulings = append(rulings, line)
		case slices.Contains(cited, d.ID):
			named = append(named, line)
		case ours[d.ID] && d.Strategic:
			strategic = append(strategic, line)
		case ours[d.ID] && b.plansTheWhole():
			minor = append(minor, line)
		case !titles[title] && (ours[d.ID] || i < len(related) || !m.Unlogged[d.ID]):
			others = append(others, line)
		}
		titles[title] = true
	}
	_, bindingLimit, otherLimit := b.limits()
	return bindingLimit.take(slices.Concat(rulings, named, strategic, minor)), otherLimit.take(others)
}

// plansTheWhole reports whether the step writes or judges a document or a split, on which every decision of the run bears.
func (b brief) plansTheWhole() bool { return b.Stage.Document != "" || b.Stage.Has(result.Split) }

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
	line := joinWith(": ", d.ID+when(d.Conflict != nil, " (a ruling)"), clip(d.Title, limit))
	return joinWith("\n", line, labelled("Why: ", clip(d.Rationale, limit)), labelled("The dispute: ", clip(describeConflict(d.Conflict), 2*limit)))
}

// topicAndFiles is what the step is about, with the files that it concerns.
func (b brief) topicAndFiles() string {
	if change := b.Context.Change; change != nil {
		return b.topic() + "\n" + clip(strings.Join(change.Files, "\n"), maxFilesBytes)
	}
	return b.topic()
}
