package step

import (
	"context"
	"io"
	"slices"

	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/work/agent"
)

// tryOutsideRun returns a try on a commit, for which every file counts as changed. It waits for a slot, which the caller releases.
func (x *Executor) tryOutsideRun(ctx context.Context, with settings.Settings, commit string) (*try, error) {
	files, err := x.Repo.List(ctx, commit)
	if err != nil {
		return nil, err
	}
	t := &try{Executor: x, job: run.Job{Settings: with, Git: run.Commits{Base: commit}}, log: io.Discard, changed: files.Files}
	return t, t.takeSlot(ctx, run.CheckSlots)
}

// passNoticesOn tells what has been noticed, where there is no run to keep it. What the sandbox blocked is known once a worktree is released.
func (t *try) passNoticesOn(ctx context.Context, notice func(string)) {
	for _, words := range t.outcome.Notices {
		notice(t.masker(ctx).Mask(words))
	}
	t.outcome.Notices = nil
}

// TryChecks runs set-up and then every check on a commit, in a clean room and outside any run.
// Every file counts as changed. It stops at a set-up command that fails.
func (x *Executor) TryChecks(ctx context.Context, with settings.Settings, commit string, notice func(string)) ([]run.CheckResult, error) {
	t, err := x.tryOutsideRun(ctx, with, commit)
	if err != nil {
		return nil, err
	}
	defer t.slot.Release()
	defer t.passNoticesOn(ctx, notice)
	defer t.room.release()
	setUp, err := t.setUpNewRoom(ctx, commit, nil)
	if err != nil || setUpFailed(setUp) {
		return checkResults(setUp), err
	}
	var early, final []string
	for _, c := range with.Checks {
		if c.Final {
			final = append(final, c.Run)
		} else {
			early = append(early, c.Run)
		}
	}
	results := checkResults(setUp)
	for _, command := range slices.Concat(early, final) {
		ran, err := t.runCheck(ctx, command)
		if err != nil {
			return nil, err
		}
		edited, err := t.room.Edited(ctx)
		if err != nil {
			return nil, err
		}
		ran.Rewrote = slices.DeleteFunc(slices.Clone(edited), func(file string) bool {
			_, tracked := slices.BinarySearch(t.changed, file)
			return !tracked
		})
		// The next command is not to be blamed for these.
		if err := t.room.MarkGenerated(edited); err != nil {
			return nil, err
		}
		results = append(results, ran.CheckResult)
	}
	return results, nil
}

// CheckChange checks a commit outside any run, as a run checks its finished branch: with the checks that the changed files
// call for, the final ones last. A failure is compared with the base, and tried once more in a new room.
func (x *Executor) CheckChange(ctx context.Context, with settings.Settings, base, commit string, changed []string) (results []run.CheckResult, notices []string, err error) {
	t := &try{Executor: x, job: run.Job{Settings: with, Git: run.Commits{Base: base}}, outcome: run.Outcome{Commit: commit}, log: io.Discard, changed: changed}
	if err := t.addNewChecks(ctx); err != nil {
		return nil, nil, err
	}
	commands := slices.Concat(t.applicableChecks(false), t.applicableChecks(true))
	if len(commands) == 0 {
		return nil, nil, nil
	}
	if err := t.takeSlot(ctx, run.CheckSlots); err != nil {
		return nil, nil, err
	}
	defer t.slot.Release()
	ran, err := t.runForVerdict(ctx, commands)
	if err == nil {
		ran, err = t.classifyFailures(ctx, base, commands, ran)
	}
	t.room.release() // That adds what the sandbox blocked to the notices.
	return checkResults(ran), t.outcome.Notices, err
}

// TryCommands runs set-up and then the commands on a commit, in a clean room and outside any run.
// It returns how each command went, or else the one set-up command that failed.
func (x *Executor) TryCommands(ctx context.Context, with settings.Settings, commit string, commands []string) ([]run.CheckResult, error) {
	t, err := x.tryOutsideRun(ctx, with, commit)
	if err != nil {
		return nil, err
	}
	defer t.slot.Release()
	defer t.room.release()
	results, err := t.runInNewRoom(ctx, commit, commands)
	return checkResults(results), err
}

// CallAlone has the default agent work on a commit, outside any run: with an author's rights and limits, no set-up,
// and the request as its whole brief. name stands for the run and the step. It returns a commit of what the agent leaves.
func (x *Executor) CallAlone(ctx context.Context, with settings.Settings, name, commit, request string) (reply agent.Reply, work string, err error) {
	t := &try{Executor: x, log: io.Discard, job: run.Job{
		Run: name, Step: plan.Step{ID: name, Kind: result.Build}, Try: 1, Git: run.Commits{Base: commit, Onto: commit},
		Settings: with, Agent: with.Agent, Model: with.Model, Effort: with.Effort, BudgetUSD: with.Budget.USD,
	}}
	err = t.takeSlot(ctx, run.AgentSlots)
	defer t.slot.Release()
	if reply.Fault = t.outcome.Fault; err != nil || reply.Fault != nil {
		return reply, "", err
	}
	defer t.tree.release()
	chosen, err := agent.Find(with.Agent, with.Agents, t.Env)
	if err != nil {
		return reply, "", err
	}
	if err := t.checkOut(ctx, commit); err != nil {
		return reply, "", err
	}
	call, err := t.newCall(ctx)
	if err != nil {
		return reply, "", err
	}
	call.Brief = request
	reply = t.call(ctx, chosen, call)
	err = t.checkpoint(ctx, t.checkpointOptions())
	return reply, t.outcome.Work, err
}
