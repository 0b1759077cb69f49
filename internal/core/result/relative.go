package result

import (
	"regexp"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// RelativeTo returns the result with its paths into the agent's worktree made relative.
// Later steps work elsewhere: such a path would send an author to another's files, and a criterion's command to another commit.
func (r Result) RelativeTo(worktree string) Result {
	inCommand := regexp.MustCompile(regexp.QuoteMeta(worktree) + `([^\w.-]|$)`)
	withRelativeChecks := func(criteria []Criterion) []Criterion {
		return lists.Map(criteria, func(c Criterion) Criterion {
			c.Check = inCommand.ReplaceAllString(c.Check, ".$1")
			return c
		})
	}
	r.Criteria = withRelativeChecks(r.Criteria)
	r.Tasks = lists.Map(r.Tasks, func(task Task) Task {
		task.Criteria = withRelativeChecks(task.Criteria)
		return task
	})
	return text.Rewritten(r, func(s string) string { return strings.ReplaceAll(s, worktree+"/", "") })
}
