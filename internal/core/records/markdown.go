package records

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"muster/internal/core/document"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

func day(t time.Time) string {
	if t.IsZero() {
		return "undated"
	}
	return t.Format(time.DateOnly)
}

func (w writer) decisions() {
	w.edit(LogPath(w.Dir), func(log string) string {
		logged := map[string]bool{}
		for _, entry := range document.ParseLog(log) {
			logged[entry.ID] = true
		}
		for _, d := range w.Decisions {
			entry := logEntry(d)
			if logged[d.ID] || strings.Contains(log, entry) {
				continue
			}
			if !d.Strategic && !strings.HasPrefix(lastLine(log), "- **D-") {
				entry = "## Tactical decisions\n\n" + entry
			}
			log = extend(log, "Decision Log", entry)
		}
		return log
	})
	for _, d := range w.Decisions {
		file := path.Join(w.Dir, "design/decisions", strings.ToUpper(text.Slug(d.ID, 20))+"-"+text.Slug(d.Title, 50)+".md")
		if d.Strategic && w.content(file) == "" {
			w.files[file] = strings.TrimPrefix(logEntry(d), "#")
		}
	}
}

// logEntry is a full record for a strategic decision, and a line for a tactical one.
func logEntry(d run.Decision) string {
	if !d.Strategic {
		line := d.Title
		if d.Rationale != "" {
			line += " — " + d.Rationale
		}
		return fmt.Sprintf("- **%s**: %s (%s)\n", inline(d.ID), inline(line), inline(strings.TrimSuffix(day(d.Date)+", "+d.Source, ", ")))
	}
	return fmt.Sprintf("## %s: %s\n\n", inline(d.ID), inline(d.Title)) +
		field("Date", day(d.Date)) + field("Source", d.Source) + field("Decision", d.Title) + field("Rationale", d.Rationale) +
		field("Options", strings.Join(d.Options, "; ")) + field("Affects", d.Affects) + field("Status", "accepted")
}

func (w writer) stories() {
	for _, s := range w.Stories {
		task, subject := s.Task, "task "+s.Task.ID
		title := inline(task.ID + ": " + task.Title)
		w.section(w.claim("implementation/stories", task.ID, subject), title, subject, paragraphs(
			field("Status", status(s))+field("Epic", task.Epic)+field("Needs", strings.Join(task.Needs, ", "))+
				field("Writes", code(task.Writes...))+field("Commit", s.Commit),
			titled("## Story", quote(task.Details)), titled("## Criteria", criteria(s)), titled("## Outcome", quote(s.Summary))))
		if len(s.Reviews) > 0 {
			w.section(w.claim("reviews", "story-"+task.ID, subject), "Reviews of "+title, subject, reviews("##", s.Reviews))
		}
	}
	if s := w.Final; s != nil {
		w.section(path.Join(w.Dir, "reviews/final-review.md"), "Final Review", "review", paragraphs(
			w.heading(), field("Status", status(*s))+field("Commit", s.Commit), quote(s.Summary),
			titled("### Criteria", criteria(*s)), reviews("###", s.Reviews), titled("### Known issues", list(w.Issues))))
	}
}

func status(s run.Story) string {
	if s.Done {
		return "done"
	}
	return "not finished"
}

func code(items ...string) string {
	if joined := strings.Join(items, "`, `"); joined != "" {
		return "`" + joined + "`"
	}
	return ""
}

func list(items []string) string {
	var all strings.Builder
	for _, item := range items {
		all.WriteString("- " + inline(item) + "\n")
	}
	return all.String()
}

func criteria(s run.Story) string {
	var items []string
	for _, c := range s.Criteria {
		box, verdict := "[ ]", "not ruled on"
		if c.OK != nil && *c.OK {
			box, verdict = "[x]", "met"
		} else if c.OK != nil {
			verdict = "not met"
		}
		if c.Anti {
			c.Text = "must not happen: " + c.Text
		}
		items = append(items, fmt.Sprintf("%s %s: %s %s (%s)", box, c.ID, c.Text, code(c.Check), strings.Join(append([]string{verdict}, c.Evidence...), "; ")))
	}
	if len(items) == 0 {
		for _, c := range s.Task.Criteria {
			items = append(items, "[ ] "+c.Text+" "+code(c.Check))
		}
	}
	return list(items)
}

func reviews(level string, said []run.Said) string {
	var blocks []string
	for _, review := range said {
		var findings []string
		for _, f := range review.Result.Findings {
			severity := result.Advisory
			if f.Blocks() {
				severity = result.Blocking
			}
			findings = append(findings, fmt.Sprintf("**%s** %s %s", severity, code(f.Path), f.Text))
		}
		heading := inline(fmt.Sprintf("%s %s (%s): %s", level, review.Role, review.Step, review.Result.Verdict))
		blocks = append(blocks, heading, quote(review.Result.Summary), list(findings))
	}
	return paragraphs(blocks...)
}

func (w writer) context() {
	if len(w.Explored) == 0 {
		return
	}
	blocks := []string{w.heading()}
	for _, said := range w.Explored {
		found, confidence := said.Result, ""
		if found.Confidence != nil {
			confidence = fmt.Sprintf("%.2f", *found.Confidence)
		}
		blocks = append(blocks, "### "+strings.TrimSuffix(inline(said.Role+": "+said.Objective), ":"), quote(found.Summary),
			field("Confidence", confidence)+field("Suggested approach", found.SuggestedApproach)+
				field("Open questions", strings.Join(found.OpenQuestions, "; "))+field("Sources", strings.Join(found.Sources, "; ")))
	}
	w.section(path.Join(w.Dir, "context/project-context.md"), "Project Context", "exploration", paragraphs(blocks...))
}

func (w writer) lessons() {
	fold := func(line string) string { return strings.ToLower(strings.Trim(inline(line), "-*. ")) }
	w.edit(path.Join(w.Dir, "context/lessons-learned.md"), func(old string) string {
		var known []string
		for line := range strings.Lines(old) {
			known = append(known, fold(line))
		}
		for _, lesson := range w.Lessons {
			if folded := fold(lesson); folded != "" && !slices.Contains(known, folded) {
				known, old = append(known, folded), extend(old, "Lessons Learned", list([]string{lesson}))
			}
		}
		return old
	})
}
