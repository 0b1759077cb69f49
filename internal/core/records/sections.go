package records

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/run"
)

func (w writer) writeStories() {
	for _, s := range w.Stories {
		task, subject := s.Task, "task "+s.Task.ID
		title := oneLine(task.ID + ": " + task.Title)
		w.writeSection(w.freePath("implementation/stories", task.ID, subject), title, subject, paragraphs(
			field("Status", status(s))+field("Epic", task.Epic)+field("Needs", strings.Join(task.Needs, ", "))+
				field("Writes", code(task.Writes...))+field("Commit", s.Commit),
			titled("## Story", blockQuote(task.Details)), titled("## Criteria", criteria(s)), titled("## Outcome", blockQuote(s.Summary))))
		if len(s.Reviews) > 0 {
			w.writeSection(w.freePath("reviews", "story-"+task.ID, subject), "Reviews of "+title, subject, reviews("##", s.Reviews))
		}
	}
	if s := w.Final; s != nil {
		w.writeSection(path.Join(w.Dir, reviewFile), "Final Review", "review", paragraphs(
			w.heading(), field("Status", status(*s))+field("Commit", s.Commit), blockQuote(s.Summary),
			titled("### Criteria", criteria(*s)), reviews("###", s.Reviews), titled("### Known issues", list(w.Issues))))
	}
}

func status(s run.Story) string {
	if s.Done {
		return "done"
	}
	return "not finished"
}

func criteria(s run.Story) string {
	var items []string
	for _, c := range s.Criteria {
		box, verdict := "[ ]", c.Verdict()
		if c.OK != nil && *c.OK {
			box, verdict = "[x]", "met"
		} else if c.OK != nil {
			verdict = "not met"
		}
		items = append(items, fmt.Sprintf("%s %s: %s %s (%s)", box, c.ID, c.Subject(), code(c.Check), strings.Join(append([]string{verdict}, c.Evidence...), "; ")))
	}
	if len(items) == 0 {
		items = lists.Map(s.Task.Criteria, func(c result.Criterion) string { return "[ ] " + c.Text + " " + code(c.Check) })
	}
	return list(items)
}

func reviews(level string, said []run.StepResult) string {
	var blocks []string
	for _, review := range said {
		findings := lists.Map(review.Result.Findings, func(f result.Finding) string {
			return fmt.Sprintf("**%s** %s %s", cmp.Or(f.Severity, result.Blocking), code(f.Path), f.Text)
		})
		heading := oneLine(fmt.Sprintf("%s %s (%s): %s", level, review.Role, review.Step, review.Result.Verdict))
		blocks = append(blocks, heading, blockQuote(review.Result.Summary), list(findings))
	}
	return paragraphs(blocks...)
}

func (w writer) writeContext() {
	if len(w.Explored) == 0 {
		return
	}
	blocks := []string{w.heading()}
	for _, said := range w.Explored {
		found, confidence := said.Result, ""
		if found.Confidence != nil {
			confidence = fmt.Sprintf("%.2f", *found.Confidence)
		}
		blocks = append(blocks, "### "+strings.TrimSuffix(oneLine(said.Role+": "+said.Objective), ":"), blockQuote(found.Summary),
			field("Confidence", confidence)+field("Suggested approach", found.SuggestedApproach)+
				field("Open questions", strings.Join(found.OpenQuestions, "; "))+field("Sources", strings.Join(found.Sources, "; ")))
	}
	w.writeSection(path.Join(w.Dir, contextFile), "Project Context", "exploration", paragraphs(blocks...))
}
