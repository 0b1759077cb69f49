package records

import (
	"path"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

const (
	lessonsTitle   = "Lessons Learned"
	lessonsHeading = "## Learned in runs"
)

// Saving is what it takes to commit what a clone has learned.
type Saving struct {
	// Files holds the new content of those that change.
	Files map[string]string
	// Lessons and Decisions count those that are added, and Renumbered the entries that shared an id.
	Lessons, Decisions, Renumbered int
}

// Save adds the lessons and decisions that the files lack. Assumptions, and what abandoned runs chose, are no decisions of the repository.
func Save(f Files, c Committed, learned Learned) (Saving, error) {
	w := newWriter(run.Records{Dir: strings.ReplaceAll(f.Folders, "{slug}", "memory")}, f)
	for _, name := range []string{logFile, lessonsFile} {
		if file := f.spelt(path.Join(w.Dir, name)); !isText(f.Read(file)) {
			return Saving{}, fail.Invalid("git keeps %s encrypted or in LFS, so muster cannot add to it\ntake it out of that filter in .gitattributes", file)
		}
	}
	n := c.Decisions(learned.Decisions)
	saving := Saving{Files: w.files, Renumbered: w.renumber(c.log, n.Logged)}
	saving.Decisions = len(w.writeDecisions(n, func(d run.Decision) bool { return !d.Assumed() && d.Status == "" }))
	unsaved := lists.Filter(Kept(c.Lessons(learned.Lessons)), func(lesson Lesson) bool { return lesson.File == "" })
	saving.Lessons = w.writeLessons(lists.Map(unsaved, func(lesson Lesson) string { return lesson.Text }))
	return saving, nil
}

// renumber writes the new ids of the entries that shared one, and counts them.
func (w writer) renumber(log []logged, numbered []run.Decision) (count int) {
	for i, entry := range log {
		d, moved := numbered[i], map[string]string{}
		if entry.Replaces != "" && entry.Replaces != d.Replaces {
			moved[entry.Replaces] = d.Replaces
		}
		if entry.ID != d.ID {
			moved[entry.ID] = d.ID
			count++
		}
		if len(moved) > 0 {
			w.edit(entry.file, func(old string) string {
				lines := strings.SplitAfter(old, "\n")
				for at := entry.from; at < entry.to; at++ {
					lines[at] = document.Recite(lines[at], moved)
				}
				return strings.Join(lines, "")
			})
		}
	}
	return count
}

// writeLessons adds those that no file has, and counts them.
func (w writer) writeLessons(lessons []string) int {
	if len(lessons) == 0 {
		return 0
	}
	file, all := path.Join(w.Dir, lessonsFile), ""
	for _, other := range lists.Union(w.find(lessonsFile), file) {
		all += w.text(other) + "\n\n"
	}
	known := lineGists(all)
	for _, item := range document.Items(all) {
		known[text.Gist(unsanitize(item.Text))] = true
	}
	lessons = lists.Filter(lessons, func(lesson string) bool {
		gist := text.Gist(unsanitize(oneLine(lesson)))
		defer func() { known[gist] = true }()
		return gist != "" && !known[gist]
	})
	if len(lessons) > 0 {
		w.edit(file, func(old string) string { return appendLessons(old, list(lessons)) })
	}
	return len(lessons)
}

// appendLessons keeps them from reading as part of a person's last topic.
func appendLessons(old, block string) string {
	if last := lastHeading(old); strings.HasPrefix(last, "##") && last != lessonsHeading && !strings.HasPrefix(block, "#") {
		block = lessonsHeading + "\n\n" + block
	}
	return appendBlock(old, lessonsTitle, block)
}
