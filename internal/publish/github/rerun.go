package github

import (
	"context"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/watch"
)

// This file leaves out the check runs that a later one has replaced, since GitHub goes on listing them.

const suitesQuery = `query Suites($id: ID!, $after: String) { node(id: $id) { ... on StatusCheckRollup { page: contexts` + paged + `{
	... on CheckRun { databaseId checkSuite { app { slug } workflowRun { databaseId event workflow { databaseId } } } } } } } } }`

// suite is what ran a check: an app and, if that is GitHub Actions, one run of a workflow.
type suite struct {
	App         struct{ Slug string }
	WorkflowRun struct {
		DatabaseID int64
		Event      string
		Workflow   struct{ DatabaseID int64 }
	}
}

// repeats reports whether the suite does the other's jobs again. Two jobs of one run may share a name, and so may those of two workflows.
func (s suite) repeats(other suite) bool {
	run, otherRun := s.WorkflowRun, other.WorkflowRun
	return s.App == other.App && run.Workflow == otherRun.Workflow && run.Event == otherRun.Event && (run.DatabaseID == 0 || run.DatabaseID != otherRun.DatabaseID)
}

func (c check) follows(earlier check) bool {
	return c.Name == earlier.Name && c.DatabaseID > earlier.DatabaseID
}

// mayReplace reports whether the check could have the last word on a failure. One that did not run has none.
func (c check) mayReplace(earlier check) bool {
	return earlier.state() == watch.Failed && c.follows(earlier) && c.state() != watch.Halted && c.Conclusion != "SKIPPED"
}

// withoutReplaced drops a check that was cancelled in favour of a later one, and a failure whose job has been run again.
func (f Forge) withoutReplaced(ctx context.Context, rollup string, all []check) []check {
	suites := f.suitesIfNeeded(ctx, rollup, all)
	return lists.Filter(all, func(c check) bool {
		return !slices.ContainsFunc(all, func(later check) bool {
			was, knownBefore := suites[c.DatabaseID]
			now, knownNow := suites[later.DatabaseID]
			return c.state() == watch.Halted && later.follows(c) || later.mayReplace(c) && knownBefore && knownNow && now.repeats(was)
		})
	})
}

// suitesIfNeeded returns each check's suite, by the check's id, if a failure may have been replaced.
// It is a query of its own, because a token that reads checks may not read workflows. The failure then stands.
func (f Forge) suitesIfNeeded(ctx context.Context, rollup string, all []check) map[int64]suite {
	inDoubt := func(c check) bool {
		return slices.ContainsFunc(all, func(later check) bool { return later.mayReplace(c) })
	}
	if !slices.ContainsFunc(all, inDoubt) {
		return nil
	}
	runs, err := pages[struct {
		DatabaseID int64
		CheckSuite suite
	}](ctx, f.Client, f.base, "tell checks of one name apart", suitesQuery, rollup, "")
	if err != nil {
		return nil
	}
	suites := map[int64]suite{}
	for _, run := range runs {
		suites[run.DatabaseID] = run.CheckSuite
	}
	return suites
}
