package step

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/work/check"
	"muster/internal/work/workspace"
)

// passedStamp marks a room that holds a whole pass and nothing else, so that the final checks can go on with it.
const passedStamp = "passed"

// checkCode commits a stage's work, and runs the checks and the criteria's commands on that commit.
func (t *try) checkCode(ctx context.Context) error {
	git := t.job.Git
	diff, err := t.commitWork(ctx, git.Onto, git.Also, git.Work)
	if err != nil || t.outcome.Commit == "" || !t.job.Stage.Checked {
		return err
	}
	// An author who was free to change nothing, and did so, leaves nothing to check.
	if t.job.Stage.Optional && t.outcome.Commit == git.Onto {
		return nil
	}
	if err := t.inspect(ctx, diff); err != nil || len(t.outcome.Problems) > 0 {
		return err
	}
	if err := t.runChecks(ctx, git.Since); err != nil || t.failed() {
		return err
	}
	if t.holdsPass && t.job.Stage.Whole && len(t.applicable(true)) > 0 && !t.room.services.Running() {
		t.room.tree.SetStamp(passedStamp)
		t.passed, t.room, t.holdsPass = t.room, place{}, false
	}
	if err := t.runCriteria(ctx); err != nil || t.failed() {
		return err
	}
	return t.tryWithoutFix(ctx, diff)
}

func (t *try) failed() bool {
	return slices.ContainsFunc(t.outcome.Checks, func(c run.CheckResult) bool { return c.Blocks(t.job.Excused) })
}

// applicable returns the commands of the final checks, or of the others, that the changed files call for.
func (t *try) applicable(final bool) (commands []string) {
	for _, c := range t.job.Settings.Checks {
		if applies, _ := check.Applies(c, t.changed); applies && c.Final == final {
			commands = append(commands, c.Run)
		}
	}
	return commands
}

// runChecks runs the checks that apply on the outcome's commit, unless all of them have passed on the same files before.
func (t *try) runChecks(ctx context.Context, base string) error {
	tree, err := t.Repo.Tree(ctx, t.outcome.Commit)
	if err != nil {
		return err
	}
	commands, keys := t.applicable(false), map[string]string{}
	for _, c := range t.job.Settings.Checks {
		keys[c.Run] = passKey(tree, c, t.changed)
	}
	var results []check.Result
	// One check may need what another built, so none is left out alone.
	if slices.ContainsFunc(commands, func(command string) bool { return !slices.Contains(t.job.Remembered, keys[command]) }) {
		if results, err = t.runFairPass(ctx, pass{commit: t.outcome.Commit, checks: commands}); err != nil {
			return err
		}
		t.holdsPass = true
		if results, err = t.explain(ctx, base, commands, results); err != nil {
			return err
		}
	} else {
		for _, command := range commands {
			results = append(results, check.Result{CheckResult: run.CheckResult{Run: command, Status: run.CheckPassed, Remembered: true}})
		}
	}
	for i := range results {
		results[i].Key = keys[results[i].Run]
	}
	t.record(results, false)
	return nil
}

// record adds results to the outcome, and then the checks of their kind that did not apply.
func (t *try) record(results []check.Result, final bool) {
	t.outcome.Checks = append(t.outcome.Checks, verdicts(results)...)
	for _, c := range t.job.Settings.Checks {
		if applies, why := check.Applies(c, t.changed); !applies && c.Final == final {
			t.outcome.Checks = append(t.outcome.Checks, run.CheckResult{Run: c.Run, Status: run.CheckSkipped, Output: why})
		}
	}
}

// passKey names what a check's verdict depends on.
func passKey(tree string, c settings.Check, changed []string) string {
	input := tree + "\n" + c.Run
	if len(c.Paths) > 0 || strings.Contains(c.Run, changedFiles) {
		input += "\n" + strings.Join(changed, "\n")
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(input)))
}

// finalChecks runs the checks that wait for the finished branch. They follow the others in one room, so if that is gone, those run again.
func (t *try) finalChecks(ctx context.Context) error {
	git := t.job.Git
	t.outcome.Commit = cmp.Or(git.Commit, git.Onto)
	diff, err := t.Repo.Change(ctx, git.Since, t.outcome.Commit)
	if err != nil {
		return err
	}
	t.changed = diff.Files
	earlier, final := t.applicable(false), t.applicable(true)
	if len(final) == 0 {
		t.record(nil, true)
		return nil
	}
	if err := t.leaseRoom(ctx, workspace.Want{Commit: t.outcome.Commit, AsLeft: passedStamp}); err != nil {
		return err
	}
	var results []check.Result
	if t.room.tree.Stamp() == passedStamp {
		t.room.tree.SetStamp("")
		t.emptyRoomAt = ""
		results, err = t.runInRoom(ctx, final)
	} else {
		results, err = t.runPass(ctx, pass{commit: t.outcome.Commit, checks: slices.Concat(earlier, final)})
	}
	if err == nil {
		results, err = t.explain(ctx, git.Since, slices.Concat(earlier, final), results)
	}
	t.record(slices.DeleteFunc(results, func(ran check.Result) bool {
		return !slices.Contains(final, ran.Run) && !ran.Blocks(t.job.Excused)
	}), true)
	return err
}

// runCriteria runs the commands that decide criteria. They may need what the checks built,
// so if the room of those is not at hand, a command that fails without it is tried after them.
func (t *try) runCriteria(ctx context.Context) error {
	criteria := slices.DeleteFunc(slices.Clone(t.job.Context.Criteria), func(c run.Criterion) bool { return c.Check == "" })
	if len(criteria) == 0 {
		return nil
	}
	rounds := [][]string{nil}
	if commands := t.applicable(false); !t.holdsPass && len(commands) > 0 {
		rounds = append(rounds, commands)
	}
	var decided []run.CheckResult
	for _, first := range rounds {
		if !t.holdsPass {
			ran, err := t.runPass(ctx, pass{commit: t.outcome.Commit, checks: first})
			if err != nil || len(ran) > 0 && ran[0].SetUp {
				t.outcome.Checks = append(t.outcome.Checks, verdicts(ran)...)
				return err
			}
		}
		decided = nil
		for _, criterion := range criteria {
			runner, err := t.nextInRoom(ctx)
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

// command runs a step of the user's own, in the worktree where agents can see what it makes. It may not be safe to repeat, so a failure is for the person.
func (t *try) command(ctx context.Context) error {
	commit := cmp.Or(t.job.Git.Commit, t.job.Git.Onto)
	diff, err := t.Repo.Change(ctx, t.job.Git.Base, commit)
	if err != nil {
		return err
	}
	t.changed = diff.Files
	if err := t.ready(ctx, commit); err != nil {
		return err
	}
	runner := t.runner(&t.place)
	runner.Timeout = t.job.Settings.Timeouts.Step
	ran, err := runner.Once(ctx, cmp.Or(t.job.Step.Objective, t.job.Stage.Command))
	switch {
	case err != nil || ran.Status != run.CheckFailed:
		return err
	case ran.TimedOut:
		return fail.New(fail.Timeout, "`%s` ran out of time:\n%s", ran.Run, ran.Output)
	}
	return fmt.Errorf("`%s` failed:\n%s", ran.Run, ran.Output)
}
