package brief

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

const (
	// A brief holds a document of up to documentLines whole, and as many lines of a longer one.
	// The brief of a single task holds only taskExcerptLines of a longer one.
	documentLines    = 200
	taskExcerptLines = 80

	// Bounds in bytes. Earlier results share maxEarlierBytes, and the summaries of other tasks maxOtherTasksBytes.
	maxEarlierBytes    = 150_000
	minResultBytes     = 500
	maxOtherTasksBytes = 600
	maxRequestBytes    = 4000
)

// topic is the text by which documents, lessons and decisions are found relevant.
func (b brief) topic() string {
	parts := []string{b.Title, b.Step.Objective}
	if task := b.Stage.Task; task != nil {
		// The request covers every task, so it would make everything relevant.
		parts = append(parts, task.Title, task.Details)
		parts = append(parts, task.Writes...)
		parts = append(parts, lists.Map(task.Criteria, describeCriterion)...)
	} else {
		parts = append(parts, b.Stage.Title, b.Stage.Prompt, clip(b.Request, maxRequestBytes), clip(b.Material, maxRequestBytes))
		parts = append(parts, lists.Map(b.Context.Criteria, func(c run.Criterion) string { return c.Text })...)
		parts = append(parts, b.Context.Notes...)
	}
	return strings.Join(parts, "\n")
}

func (b brief) documents() string {
	return section("Documents", lists.Map(b.Context.Documents, b.document)...)
}

// codeExists reports whether what was written before the code may have become untrue.
func (b brief) codeExists() bool { return b.Stage.Checked || b.Context.Built }

func isInput(d run.Document) bool { return d.Product == plan.ProductInput }

func (b brief) document(d run.Document) string {
	if b.codeExists() && !isInput(d) {
		d.Text = document.WithoutEmptiness(d.Text)
	}
	name, shown := d.Path, d.Text
	if strings.HasPrefix(d.Path, plan.InputCopies+"/") {
		name += " (the person's own version of the file that they name; the repository has none, or an older one)"
	}
	// A judge reads all of the document before it, and a split answers for all of the person's plan.
	if whole := b.isJudge() && d.Product == b.Stage.Document || b.Stage.Has(result.Split) && isInput(d) && len(d.Text) <= maxEarlierBytes; !whole {
		shown = document.Relevant(d.Text, b.topic(), documentLines)
	}
	if shown == d.Text {
		return introduced(name+":", quoteMaterial(shown))
	}
	if b.Stage.Task != nil {
		shown = document.Relevant(d.Text, b.topic(), taskExcerptLines)
	}
	// An architecture and a split answer for every requirement, not only the relevant ones.
	var requirements []string
	if d.Product == plan.ProductPRD && (b.Stage.Document == plan.ProductArchitecture || b.Stage.Has(result.Split)) {
		requirements = lists.Map(document.Requirements(d.Text), func(r document.Requirement) string { return r.ID + ": " + r.Text })
	}
	return join(
		introduced(name+", in part; read the file for the rest:", quoteMaterial(shown)),
		introduced("All of its requirements:", quoteMaterial(bullets(requirements))),
	)
}

func (b brief) earlier() string {
	var inFull []run.StepResult
	var otherTasks []string
	for _, s := range b.Context.Earlier {
		if b.Stage.Task != nil && s.Kind == result.Build && !strings.HasPrefix(s.Step, b.Stage.ID+"/") {
			otherTasks = append(otherTasks, s.Step+": "+text.Line(s.Result.Summary, maxOtherTasksBytes/3))
		} else {
			inFull = append(inFull, s)
		}
	}
	limit := max(maxEarlierBytes/max(len(inFull), 1), minResultBytes)
	results := lists.Map(inFull, func(s run.StepResult) string {
		return joinWith("\n",
			introduced(fmt.Sprintf("From the %s (step %s)%s:", s.Role, s.Step, when(s.Outdated, ", written before the code last changed")), quoteMaterial(b.describeResult(s, limit))),
			introduced("That was in reply to:", quotePerson(clip(s.InReplyTo, minResultBytes))))
	})
	return section("Earlier results", join(results...), introduced("Tasks already built:", quoteMaterial(bulletsWithin(otherTasks, maxOtherTasksBytes))))
}

// research passes on the facts that bear most on the step.
func (b brief) research() string {
	var facts []string
	for _, found := range b.Context.Research {
		if b.codeExists() {
			found = document.WithoutEmptiness(found)
		}
		facts = append(facts, lists.Map(document.Items(clip(found, maxEarlierBytes)), document.Item.String)...)
	}
	limit := listLimit{24, 6000}
	if b.Stage.Task != nil {
		limit = listLimit{8, 1600}
	}
	facts = slices.Concat(b.byRelevance(reversed(facts))) // A worker puts its answer first.
	return section("From the research", quoteMaterial(bullets(limit.take(facts))))
}

// describeResult leaves out questions, decisions and conflicts: what became of those has its own section.
func (b brief) describeResult(s run.StepResult, limit int) string {
	r := s.Result
	if s.Outdated {
		r.Summary = document.WithoutEmptiness(r.Summary)
	}
	if s.Kind == result.Split {
		if !b.Stage.Has(result.Split) && b.Step.Role != "synthesizer" {
			return clip(r.Summary, maxOtherTasksBytes)
		}
		return join(r.Summary, join(lists.Map(r.Tasks, describeTask)...))
	}
	var confidence string
	if r.Confidence != nil {
		confidence = fmt.Sprint("Confidence: ", *r.Confidence)
	}
	details := joinWith("\n",
		labelled("Verdict: ", string(r.Verdict)),
		confidence,
		labelled("Doubts: ", r.LowConfidenceRationale),
		labelled("Suggested approach: ", when(!slices.ContainsFunc(b.Context.Gaps, func(g run.Gap) bool { return strings.Contains(g.Text, r.SuggestedApproach) }), r.SuggestedApproach)),
		introduced("Open questions:", bullets(r.OpenQuestions)),
		introduced("Sources:", bullets(r.Sources)),
		labelled("Files: ", strings.Join(r.Files, ", ")),
		when(s.Kind == result.Gather && len(b.Context.Criteria) == 0 && b.Context.Judged == nil, introduced("Criteria:", bullets(lists.Map(r.Criteria, describeCriterion)))),
	)
	return joinWith("\n", labelled("Objective: ", clip(s.Objective, limit)), clip(r.Summary, limit), clip(details, limit))
}
