package brief

import (
	"fmt"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/text"
)

const (
	// documentLines is the longest document that a brief holds whole. Of a
	// longer one, a single task needs less than a step about the whole work.
	documentLines    = 200
	taskExcerptLines = 80

	// Bounds in bytes. Earlier results share earlierRoom; tasks that came before share neighboursRoom.
	earlierRoom    = 150_000
	leastSaidRoom  = 500
	neighboursRoom = 600
	requestRoom    = 4000
)

// about is the text by which documents, lessons and decisions are found relevant.
func (b brief) about() string {
	parts := []string{b.Title, b.Step.Objective}
	if task := b.Stage.Task; task != nil {
		// The request covers every task, so it would make everything relevant.
		parts = append(parts, task.Title, task.Details)
		parts = append(parts, task.Writes...)
		parts = append(parts, each(task.Criteria, describeCriterion)...)
	} else {
		parts = append(parts, b.Stage.Title, b.Stage.Prompt, clip(b.Request, requestRoom), clip(b.Material, requestRoom))
		parts = append(parts, each(b.Context.Criteria, func(c run.Criterion) string { return c.Text })...)
		parts = append(parts, b.Context.Notes...)
	}
	return strings.Join(parts, "\n")
}

func (b brief) documents() string {
	return section("Documents", each(b.Context.Documents, b.document)...)
}

func (b brief) document(d run.Document) string {
	shown := d.Text
	if !b.judges() || d.Product != b.Stage.Document {
		shown = document.Relevant(d.Text, b.about(), documentLines)
	}
	if shown == d.Text {
		return introduced(d.Path+":", material(shown))
	}
	if b.Stage.Task != nil {
		shown = document.Relevant(d.Text, b.about(), taskExcerptLines)
	}
	// An architecture and a split answer for every requirement, not only the relevant ones.
	var requirements []string
	if d.Product == plan.ProductPRD && (b.Stage.Document == plan.ProductArchitecture || b.Stage.Has(result.Split)) {
		requirements = each(document.Requirements(d.Text), func(r document.Requirement) string { return r.ID + ": " + r.Text })
	}
	return join(
		introduced(d.Path+", in part; read the file for the rest:", material(shown)),
		introduced("All of its requirements:", material(bullets(requirements))),
	)
}

func (b brief) earlier() string {
	var own []run.Said
	var neighbours []string
	for _, s := range b.Context.Earlier {
		if b.Stage.Task != nil && s.Kind == result.Build && !strings.HasPrefix(s.Step, b.Stage.ID+"/") {
			neighbours = append(neighbours, s.Step+": "+text.Line(s.Result.Summary, neighboursRoom/3))
		} else {
			own = append(own, s)
		}
	}
	room := max(earlierRoom/max(len(own), 1), leastSaidRoom)
	results := each(own, func(s run.Said) string {
		return introduced(fmt.Sprintf("From the %s (step %s):", s.Role, s.Step), material(b.describeSaid(s, room)))
	})
	return section("Earlier results", join(results...), introduced("Tasks already built:", material(bulletsWithin(neighbours, neighboursRoom))))
}

// describeSaid leaves out questions, decisions and conflicts: what became of those has its own section.
func (b brief) describeSaid(s run.Said, room int) string {
	r := s.Result
	if s.Kind == result.Split {
		if !b.Stage.Has(result.Split) && b.Step.Role != "synthesizer" {
			return clip(r.Summary, neighboursRoom)
		}
		return join(r.Summary, join(each(r.Tasks, describeTask)...))
	}
	var confidence string
	if r.Confidence != nil {
		confidence = fmt.Sprint("Confidence: ", *r.Confidence)
	}
	details := joinWith("\n",
		labelled("Verdict: ", string(r.Verdict)),
		confidence,
		labelled("Doubts: ", r.LowConfidenceRationale),
		introduced("Findings:", bullets(each(r.Findings, describeFinding))),
		introduced("Open questions:", bullets(r.OpenQuestions)),
		introduced("Sources:", bullets(r.Sources)),
		labelled("Files: ", strings.Join(r.Files, ", ")),
		when(s.Kind == result.Gather && len(b.Context.Criteria) == 0, introduced("Criteria:", bullets(each(r.Criteria, describeCriterion)))),
	)
	return joinWith("\n", labelled("Objective: ", clip(s.Objective, room)), clip(r.Summary, room), clip(details, room))
}
