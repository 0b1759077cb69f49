package step

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"muster/internal/work/check"
	"muster/internal/work/detect"
	"muster/internal/work/workspace"
)

// A clean room holds one commit as a fresh clone would: no agent has been there, and no earlier check has left anything.
// Set-up and then the checks run there in order, and each sees what the ones before it did.

// roomAffinity brings a step back to the room that was used last.
const roomAffinity = "clean room"

// runInNewRoom runs set-up and then the checks. It returns how each check went, or else the one set-up command that failed.
func (t *try) runInNewRoom(ctx context.Context, commit string, checks []string) ([]check.Result, error) {
	setUp, err := t.setUpNewRoom(ctx, commit, nil)
	if err != nil || setUpFailed(setUp) {
		return setUp[max(len(setUp)-1, 0):], err
	}
	return t.runInRoom(ctx, checks)
}

// runForVerdict runs the checks on the outcome's commit, in a new room. If they pass but one has rewritten
// changed files, as a formatter does, a later one may have passed only on those. Then they run again, and each sees the commit's own files.
func (t *try) runForVerdict(ctx context.Context, checks []string) ([]check.Result, error) {
	results, err := t.runInNewRoom(ctx, t.outcome.Commit, checks)
	if err != nil || len(results) < 2 || slices.ContainsFunc(results, failedOutsideTests) {
		return results, err
	}
	edited, err := t.room.Edited(ctx)
	if err != nil || t.undoRewrites || !slices.ContainsFunc(edited, func(file string) bool { return slices.Contains(t.changed, file) }) {
		return results, err
	}
	fmt.Fprintln(t.log, "A check rewrote changed files. With those put back after each:")
	t.undoRewrites = true
	again, err := t.runInNewRoom(ctx, t.outcome.Commit, checks)
	if err != nil || setUpFailed(again) {
		return again, err
	}
	for i, ran := range again {
		if results[i].Passed() {
			results[i] = ran
		}
	}
	return results, nil
}

// setUpNewRoom leaves the try's last room for a new one at the commit, and runs set-up there.
// alter, if it is not nil, changes the room's files first.
func (t *try) setUpNewRoom(ctx context.Context, commit string, alter func() error) ([]check.Result, error) {
	if err := t.leaseRoom(ctx, workspace.Want{Commit: commit}); err != nil {
		return nil, err
	}
	t.room.used = true
	if alter != nil {
		if err := alter(); err != nil {
			return nil, err
		}
	}
	return t.setUp(ctx, &t.room, alter == nil)
}

// leaseRoom gives the try a clean room. It keeps the one that it has if that is at the commit and unused.
func (t *try) leaseRoom(ctx context.Context, want workspace.Want) (err error) {
	if t.room.leased() && !t.room.used && t.room.commit == want.Commit {
		return nil
	}
	// The services of the try's other worktrees could hold the ports that this room's set-up needs.
	t.tree.release()
	t.room.release()
	if want.Room, want.Affinity = true, roomAffinity; t.finalRoom.leased() {
		want.Affinity = "second " + roomAffinity
	}
	if t.room, err = t.lease(ctx, want); err != nil {
		return err
	}
	t.notice(t.room.Notices()...)
	return t.exportChangedFiles(&t.room)
}

func (t *try) runInRoom(ctx context.Context, commands []string) (results []check.Result, err error) {
	for _, command := range commands {
		ran, err := t.runCheck(ctx, command)
		if err != nil {
			return nil, err
		}
		results = append(results, ran)
	}
	return results, nil
}

func (t *try) runCheck(ctx context.Context, command string) (check.Result, error) {
	runner, err := t.roomRunner(ctx)
	if err != nil {
		return check.Result{}, err
	}
	ran, err := runner.Once(ctx, command)
	t.noteFilesOfCheckout(ctx, &t.room, &ran)
	return ran, err
}

// roomRunner returns the runner of the room's next command, which sees what those before it did.
func (t *try) roomRunner(ctx context.Context) (check.Runner, error) {
	runner := t.runner(&t.room)
	runner.Reports = func() []string { return t.reportFolders(ctx) }
	if !t.undoRewrites {
		return runner, nil
	}
	return runner, t.room.Restore(ctx)
}

// reportFolders returns where in the room a check may have written its test reports.
func (t *try) reportFolders(ctx context.Context) []string {
	paths, _ := t.room.Untracked(ctx) // With no reports, no failure is excused.
	return slices.DeleteFunc(paths, func(path string) bool { return detect.IsDependencyFolder(os.DirFS(t.room.Dir), path) })
}

// prepareRoom checks out a clean room and fills it with dependencies while the author works.
// In a large project, the checks would otherwise wait seconds for the copy, or minutes for a compiler.
func (t *try) prepareRoom(ctx context.Context) {
	if !t.job.Stage.Checked || len(t.job.Settings.Checks) == 0 || t.roomPrepared.Swap(true) {
		return
	}
	ctx, stop := context.WithCancel(ctx)
	background, done := &try{Executor: t.Executor, job: t.job, log: io.Discard}, make(chan struct{})
	go func() {
		defer close(done)
		defer background.room.release()
		// Whatever goes wrong here goes wrong again in the check, which reports it.
		_ = background.fillRoom(ctx, background.job.Git.Onto)
	}()
	t.waitForRoom = func() {
		defer stop()
		if t.outcome.Result == nil {
			stop() // No check is to follow.
		}
		began := time.Now()
		<-done
		if time.Since(began) > time.Second {
			t.spentOnSetUp(began)
		}
	}
}

func (t *try) fillRoom(ctx context.Context, commit string) error {
	if err := t.leaseRoom(ctx, workspace.Want{Commit: commit}); err != nil {
		return err
	}
	in, err := t.newInstall(ctx, &t.room)
	if err != nil || in.nothingToDo() {
		return err
	}
	if _, kept := t.Installed.Look(in.key); kept {
		return in.restore(ctx)
	}
	// With nothing to compile, the author's set-up has stored all there is, and a second one could fight it for a port.
	if len(in.Warm) > 0 {
		_, err = t.setUpNewRoom(ctx, commit, nil)
	}
	return err
}
