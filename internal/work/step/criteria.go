package step

import (
	"context"
	"slices"

	"muster/internal/core/run"
)

// runCriteria runs the commands that decide criteria. They may need what the checks built,
// so if the room of those is not at hand, a command that fails without it is tried after them.
func (t *try) runCriteria(ctx context.Context) error {
	criteria := slices.DeleteFunc(slices.Clone(t.job.Context.Criteria), func(c run.Criterion) bool { return c.Check == "" })
	if len(criteria) == 0 {
		return nil
	}
	rounds := [][]string{nil}
	if commands := t.applicableChecks(false); !t.room.ranAllChecks && len(commands) > 0 {
		rounds = append(rounds, commands)
	}
	var decided []run.CheckResult
	for _, first := range rounds {
		if !t.room.ranAllChecks {
			ran, err := t.runInNewRoom(ctx, t.outcome.Commit, first)
			if err != nil || setUpFailed(ran) {
				t.outcome.Checks = append(t.outcome.Checks, checkResults(ran)...)
				return err
			}
		}
		decided = nil
		for _, criterion := range criteria {
			runner, err := t.roomRunner(ctx)
			if err != nil {
				return err
			}
			ran, err := runner.Criterion(ctx, criterion.ID, criterion.Check)
			if err != nil {
				return err
			}
			decided = append(decided, ran.CheckResult)
		}
		if !slices.ContainsFunc(decided, func(c run.CheckResult) bool { return !c.Passed() && !c.TimedOut }) {
			break
		}
	}
	t.outcome.Checks = append(t.outcome.Checks, decided...)
	return nil
}
