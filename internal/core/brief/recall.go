package brief

import (
	"slices"

	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/records"
	"muster/internal/core/run"
)

// Memory is what the repository has kept from earlier work, oldest first.
type Memory struct {
	Lessons   []string
	Decisions []run.Decision
	// Unlogged holds the ids of the decisions that the base does not have.
	Unlogged map[string]bool
	// Issues are the known ones, and Context is what people have written about the project.
	Issues, Context []string
	// Observed is what other runs' exploration found, each with its date.
	Observed []string
	// Subjects are those of the latest commits.
	Subjects []string
}

// Recall joins what a job's base holds with what was learned here. It also returns the
// job's own decisions, under the ids that they have beside those of the memory.
func Recall(job run.Job, c records.Committed, learned records.Learned) (m Memory, ours []run.Decision) {
	isProposed := func(d run.Decision) bool { return document.DecisionNumber(d.ID) == 0 }
	// A team's worker may not have heard of the run's latest decisions yet, or that it goes on after a failure.
	heard := lists.Filter(learned.Decisions, func(d run.Decision) bool { return d.Run != job.Run || d.Status == "" })
	own := records.Number(heard, slices.DeleteFunc(slices.Clone(job.Context.Decisions), isProposed)).All()
	others := lists.Filter(c.Observed, func(o records.Observation) bool { return o.Run != job.Run })
	numbered := c.Decisions(own)
	m = Memory{
		Lessons:   lists.Map(records.Kept(c.Lessons(learned.Lessons)), func(lesson records.Lesson) string { return lesson.Text }),
		Decisions: numbered.All(), Unlogged: map[string]bool{}, Issues: c.Issues, Context: c.Context, Observed: lists.Map(others, records.Observation.String),
	}
	for _, d := range numbered.Unlogged {
		m.Unlogged[d.ID] = true
	}
	ours = lists.Filter(m.Decisions, func(d run.Decision) bool { return d.Run == job.Run })
	return m, append(ours, lists.Filter(job.Context.Decisions, isProposed)...)
}
