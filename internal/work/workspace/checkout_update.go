package workspace

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"muster/internal/core/fail"
	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

// checkoutUpdate is the only way in which muster writes to the user's checkout. A script does the writing, and
// outlives muster. It changes the files, then HEAD, then the index, so until HEAD has moved only
// files need putting back. The move is written down first, so that the next update can recover from a script that was killed.
type checkoutUpdate struct {
	*Repo
	// lock is held by the process that updates the checkout, and by its script.
	lock *os.File
	// dir holds the note and the script's files, and exists only while an update is unfinished.
	dir string
}

//go:embed checkout_update.sh
var checkoutUpdateScript string

// lockMark tells the script's lock on the index from that of any other git.
const lockMark = "held by muster merge"

// move takes HEAD from Head to To. From is Head's tree, with the uncommitted edits that To replaces.
type move struct{ Head, From, To string }

// lockCheckout waits for any other update to end, and recovers from it if it was killed.
func (r *Repo) lockCheckout(ctx context.Context, waiting func()) (checkoutUpdate, error) {
	u := checkoutUpdate{Repo: r, dir: filepath.Join(r.gitDir, "muster-merge")}
	var err error
	if u.lock, err = os.OpenFile(u.dir+".flock", os.O_CREATE|os.O_RDONLY, 0o666); err != nil {
		return u, err
	}
	waiting = sync.OnceFunc(waiting)
	for ctx.Err() == nil && errors.Is(syscall.Flock(int(u.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		waiting()
		time.Sleep(10 * time.Millisecond)
	}
	if err = ctx.Err(); err == nil {
		err = u.recover(context.WithoutCancel(ctx))
	}
	if err != nil {
		u.close()
	}
	return u, err
}

func (u checkoutUpdate) close() { u.lock.Close() }

func (u checkoutUpdate) file(name string) string { return filepath.Join(u.dir, name) }

// apply makes the move, or leaves the checkout as it was.
func (u checkoutUpdate) apply(ctx context.Context, m move, replace []edit) error {
	note, err := json.Marshal(m)
	if err := cmp.Or(err, ctx.Err(), os.MkdirAll(u.dir, 0o777)); err != nil {
		return err
	}
	if err := cmp.Or(os.WriteFile(u.file("replace"), []byte(indexInfo(replace)), 0o600), paths.ReplaceDurably(u.file("move"), note)); err != nil {
		return errors.Join(err, os.RemoveAll(u.dir))
	}
	args := []string{"/bin/sh", "-c", checkoutUpdateScript, "muster", u.index(), u.dir, lockMark, m.Head, m.From, m.To, "git"}
	failure := proc.Unstoppable(append(args, baseOptions...), u.Root, u.git.env, u.lock)
	if failure == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	if err := u.recover(ctx); err != nil {
		return fmt.Errorf("git failed in the middle of the merge: %s\n%w", cmp.Or(stderrOf(failure), failure.Error()), err)
	}
	if head, _, _ := u.Head(ctx); head == m.To {
		return nil
	}
	return fail.New(fail.ToolExec, "nothing was merged, because git failed: %s\nmend that, then merge again", cmp.Or(stderrOf(failure), "it was killed"))
}

// recover finishes an update that had moved HEAD, and rolls back one that had not.
func (u checkoutUpdate) recover(ctx context.Context) error {
	note, err := os.ReadFile(u.file("move"))
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(u.dir)
	}
	var m move
	head, branch, unknown := u.Head(ctx)
	locked := readLine(u.index()+".lock") == lockMark
	switch err = cmp.Or(err, json.Unmarshal(note, &m), unknown); {
	case err != nil, !paths.Exists(u.file("replace")):
	case head == m.Head:
		err = u.rollBack(ctx, m)
	case head != m.To || !paths.Exists(u.file("index")):
	case locked:
		err = os.Rename(u.file("index"), u.index())
	default:
		// The index was not locked, so the user may have staged things since.
		err = cmp.Or(u.git.withStdin(readLine(u.file("replace"))).run(ctx, "update-index", "-z", "--index-info"),
			u.git.run(ctx, "read-tree", "-m", "-i", m.From, m.To))
	}
	if locked {
		// The index was locked all along, so any lock on HEAD is the killed script's too.
		os.Remove(filepath.Join(u.gitDir, "HEAD.lock"))
		if branch != "" {
			os.Remove(filepath.Join(u.CommonDir, branches+branch+".lock"))
		}
		os.Remove(u.index() + ".lock")
	}
	if err != nil {
		return fail.New(fail.ToolExec, "a merge was cut short, and your checkout could not be put back: %v\nmend that and merge again, or see git status and remove %s", err, u.dir)
	}
	return os.RemoveAll(u.dir)
}

// rollBack restores the files that a move had reached. One that the user has edited since is left alone.
func (u checkoutUpdate) rollBack(ctx context.Context, m move) error {
	moving, err := u.changesSince(ctx, m.From, m.To)
	if err != nil {
		return err
	}
	_, onDisk, err := u.uncommittedEdits(ctx, m.From, slices.Sorted(maps.Keys(moving)))
	if err != nil {
		return err
	}
	var back []edit
	for file, e := range moving {
		if disk, changed := onDisk[file]; changed && (disk.new == e.new || disk.new == "" || u.halfWritten(ctx, m.To, file)) {
			back = append(back, edit{path: file, new: e.old})
		}
	}
	return checkOutFiles(ctx, u.git, m.From, back)
}

// halfWritten says whether the file on disk is just the beginning of what the commit has.
func (u checkoutUpdate) halfWritten(ctx context.Context, commit, file string) bool {
	begun, unreadable := os.ReadFile(filepath.Join(u.Root, file))
	if unreadable != nil || len(begun) == 0 {
		return unreadable == nil
	}
	whole, err := u.git.output(ctx, "cat-file", "--filters", commit+":"+file)
	return err == nil && strings.HasPrefix(whole, string(begun))
}
