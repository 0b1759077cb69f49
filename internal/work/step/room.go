package step

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"muster/internal/core/run"
	"muster/internal/work/check"
	"muster/internal/work/deps"
	"muster/internal/work/workspace"
)

// A clean room holds one commit as a fresh clone would: no agent has been there, and no earlier pass has left anything.
// A pass is set-up and then some checks, in order, in one room.

// roomAffinity brings a step back to the room that was used last.
const roomAffinity = "clean room"

// pass says what to run in a new room.
type pass struct {
	commit string
	checks []string
	// alter changes the room's files before set-up, for an experiment.
	alter func(*place) error
}

// runPass returns how each check went, or else the one set-up command that failed.
func (t *try) runPass(ctx context.Context, p pass) ([]check.Result, error) {
	setUp, err := t.enter(ctx, p.commit, p.alter)
	if err != nil || failure(setUp) != nil {
		return setUp[max(len(setUp)-1, 0):], err
	}
	return t.runInRoom(ctx, p.checks)
}

// runFairPass is runPass for a verdict. If the checks pass but one has rewritten
// the change, the next may have passed on that, so they run again with each seeing the commit's own files.
func (t *try) runFairPass(ctx context.Context, p pass) ([]check.Result, error) {
	results, err := t.runPass(ctx, p)
	if err != nil || len(results) < 2 || slices.ContainsFunc(results, func(ran check.Result) bool { return !ran.Passed() && !ran.OnlyTests }) {
		return results, err
	}
	edited, err := t.room.tree.Edited(ctx)
	if err != nil || t.restoring || !slices.ContainsFunc(edited, func(file string) bool { return slices.Contains(t.changed, file) }) {
		return results, err
	}
	fmt.Fprintln(t.log, "A check rewrote changed files. With those put back after each:")
	t.restoring = true
	again, err := t.runPass(ctx, p)
	if err != nil || len(again) > 0 && again[0].SetUp {
		return again, err
	}
	for i, ran := range again {
		if results[i].Passed() {
			results[i] = ran
		}
	}
	return results, nil
}

// enter leaves the try's last room for a new one at the commit, and runs set-up there.
func (t *try) enter(ctx context.Context, commit string, alter func(*place) error) (setUp []check.Result, err error) {
	if err := t.leaseRoom(ctx, workspace.Want{Commit: commit}); err != nil {
		return nil, err
	}
	t.emptyRoomAt = ""
	if alter != nil {
		if err := alter(&t.room); err != nil {
			return nil, err
		}
	}
	began := time.Now()
	in, err := t.install(ctx, &t.room, commit)
	if err != nil || in.idle() {
		return nil, err
	}
	defer t.spentOnSetUp(began)
	if err := in.lend(ctx, deps.Room); err != nil {
		return nil, err
	}
	if setUp, err = in.run(ctx); err != nil || failure(setUp) != nil {
		return setUp, err
	}
	t.outcome.SetUp.Reused = t.outcome.SetUp.Reused || in.lent
	leftovers, err := t.room.tree.Edited(ctx)
	if err == nil && alter == nil && !in.lent {
		var warmed bool
		if warmed, err = in.warm(ctx); warmed {
			in.keep(ctx, len(leftovers) > 0 || t.room.services.Running() || t.room.tree.ChangedAround())
		}
	}
	if err != nil {
		return nil, err
	}
	return setUp, t.room.tree.Disown(leftovers)
}

func (t *try) leaseRoom(ctx context.Context, want workspace.Want) (err error) {
	if t.room.tree != nil && t.emptyRoomAt == want.Commit {
		return nil
	}
	// The services of the try's other worktrees would be in the way.
	t.release()
	t.room.release()
	if want.Room, want.Affinity = true, roomAffinity; t.passed.tree != nil {
		want.Affinity = "second " + roomAffinity
	}
	if t.room, err = t.lease(ctx, want); err != nil {
		return err
	}
	t.emptyRoomAt = want.Commit
	t.heed(t.room.tree)
	return t.tellChanged(&t.room)
}

func (t *try) runInRoom(ctx context.Context, commands []string) (results []check.Result, err error) {
	for _, command := range commands {
		runner, err := t.nextInRoom(ctx)
		if err != nil {
			return nil, err
		}
		ran, err := runner.Once(ctx, command)
		if err != nil {
			return nil, err
		}
		results = append(results, ran)
	}
	return results, nil
}

// nextInRoom returns the runner of the room's next command, which sees what those before it did.
func (t *try) nextInRoom(ctx context.Context) (check.Runner, error) {
	runner := t.runner(&t.room)
	runner.Reports = func() []string { return t.reportFolders(ctx) }
	if !t.restoring {
		return runner, nil
	}
	return runner, t.room.tree.Restore(ctx)
}

// reportFolders returns where in the room a check may have written its test reports.
func (t *try) reportFolders(ctx context.Context) []string {
	paths, _ := t.room.tree.Untracked(ctx) // With no reports, no failure is excused.
	return slices.DeleteFunc(paths, func(path string) bool { return t.isDependencyFolder(&t.room, path) })
}

// prepareRoom makes a room and fills it with dependencies while the author works, so that the checks need not wait for that.
func (t *try) prepareRoom(ctx context.Context) {
	if !t.job.Stage.Checked || len(t.job.Settings.Checks) == 0 || t.roomPrepared.Swap(true) {
		return
	}
	ctx, t.stopPreparing = context.WithCancel(ctx)
	aside := &try{Executor: t.Executor, job: t.job, log: io.Discard, listings: t.listings}
	t.preparing.Go(func() {
		defer aside.room.release()
		// Whatever goes wrong here goes wrong again in the check, which reports it.
		_ = aside.stockRoom(ctx, t.job.Git.Onto)
	})
}

func (t *try) stockRoom(ctx context.Context, commit string) error {
	if err := t.leaseRoom(ctx, workspace.Want{Commit: commit}); err != nil {
		return err
	}
	in, err := t.install(ctx, &t.room, commit)
	if err != nil || in.idle() {
		return err
	}
	if _, kept := t.Installed.Look(in.key); kept {
		return in.lend(ctx, deps.Room)
	}
	// Without this work the author's set-up kept all that there is to keep, and a second one could fight it for a port.
	if len(in.Warm) > 0 {
		_, err = t.enter(ctx, commit, nil)
	}
	return err
}

// awaitRoom waits for prepareRoom, or stops it if no check is to follow.
func (t *try) awaitRoom() {
	if t.stopPreparing == nil {
		return
	}
	defer t.stopPreparing()
	if t.outcome.Result == nil {
		t.stopPreparing()
	}
	began := time.Now()
	if t.preparing.Wait(); time.Since(began) > time.Second {
		t.spentOnSetUp(began)
	}
}

func verdicts(results []check.Result) (checks []run.CheckResult) {
	for _, ran := range results {
		checks = append(checks, ran.CheckResult)
	}
	return checks
}
