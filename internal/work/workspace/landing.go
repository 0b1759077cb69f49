package workspace

import (
	"cmp"
	"context"

	"muster/internal/work/paths"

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
	"syscall"
	"time"

	"muster/internal/core/fail"
	"muster/internal/work/proc"
)

// A landing is the one moment when muster writes to the user's checkout. A script does that, and
// outlives muster. It changes the files, then HEAD, then the index, so until HEAD has moved only
// files need putting back. A note of the move lets the next landing mend one whose script was killed.
type landing struct {
	*Repo
	// hold is locked by whoever is landing, and by their script.
	hold *os.File
	// dir holds the note and the script's files, and exists only while a landing is unfinished.
	dir string
}

//go:embed landing.sh
var landingScript string

// lockMark tells the script's lock on the index from that of any other git.
const lockMark = "held by muster merge"

// move takes HEAD from Head to To. From is Head's tree, with the uncommitted edits that To replaces.
type move struct{ Head, From, To string }

// awaitLanding waits for any other landing to end, and mends what that left.
func (r *Repo) awaitLanding(ctx context.Context) (landing, error) {
	l := landing{Repo: r, dir: filepath.Join(r.gitDir, "muster-merge")}
	var err error
	if l.hold, err = os.OpenFile(l.dir+".flock", os.O_CREATE|os.O_RDONLY, 0o666); err != nil {
		return l, err
	}
	for ctx.Err() == nil && errors.Is(syscall.Flock(int(l.hold.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		time.Sleep(10 * time.Millisecond)
	}
	if err = ctx.Err(); err == nil {
		err = l.mend(context.WithoutCancel(ctx))
	}
	if err != nil {
		l.close()
	}
	return l, err
}

func (l landing) close() { l.hold.Close() }

func (l landing) file(name string) string { return filepath.Join(l.dir, name) }

// land makes the move, or leaves the checkout as it was.
func (l landing) land(ctx context.Context, m move, replace []edit) error {
	note, err := json.Marshal(m)
	if err := cmp.Or(err, ctx.Err(), os.MkdirAll(l.dir, 0o777)); err != nil {
		return err
	}
	if err := cmp.Or(os.WriteFile(l.file("replace"), []byte(indexInfo(replace)), 0o600), replaceFile(l.file("move"), note, true)); err != nil {
		return errors.Join(err, os.RemoveAll(l.dir))
	}
	args := []string{"/bin/sh", "-c", landingScript, "muster", l.index(), l.dir, lockMark, m.Head, m.From, m.To, "git"}
	failure := proc.Unstoppable(append(args, housekeeping...), l.Root, l.git.env, l.hold)
	if failure == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	if err := l.mend(ctx); err != nil {
		return fmt.Errorf("git failed in the middle of the merge: %s\n%w", cmp.Or(said(failure), failure.Error()), err)
	}
	if head, _, _ := l.Head(ctx); head == m.To {
		return nil
	}
	return fail.New(fail.ToolExec, "nothing was merged, because git failed: %s\nmend that, then merge again", cmp.Or(said(failure), "it was killed"))
}

// mend finishes a landing that had moved HEAD, and takes back one that had not.
func (l landing) mend(ctx context.Context) error {
	note, err := os.ReadFile(l.file("move"))
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(l.dir)
	}
	var m move
	head, branch, unknown := l.Head(ctx)
	locked := readLine(l.index()+".lock") == lockMark
	switch err = cmp.Or(err, json.Unmarshal(note, &m), unknown); {
	case err != nil, !paths.Exists(l.file("replace")):
	case head == m.Head:
		err = l.takeBack(ctx, m)
	case head != m.To || !paths.Exists(l.file("index")):
	case locked:
		err = os.Rename(l.file("index"), l.index())
	default:
		// The index was not locked, so the user may have staged things since.
		err = cmp.Or(l.git.given(readLine(l.file("replace"))).run(ctx, "update-index", "-z", "--index-info"),
			l.git.run(ctx, "read-tree", "-m", "-i", m.From, m.To))
	}
	if locked {
		// Nobody else has committed meanwhile, so any lock on HEAD is the killed git's too.
		os.Remove(filepath.Join(l.gitDir, "HEAD.lock"))
		if branch != "" {
			os.Remove(filepath.Join(l.CommonDir, branches+branch+".lock"))
		}
		os.Remove(l.index() + ".lock")
	}
	if err != nil {
		return fail.New(fail.ToolExec, "a merge was cut short, and your checkout could not be put back: %v\nmend that and merge again, or see git status and remove %s", err, l.dir)
	}
	return os.RemoveAll(l.dir)
}

// takeBack restores the files that a move had reached. One that the user has edited since is left alone.
func (l landing) takeBack(ctx context.Context, m move) error {
	moving, err := l.changesSince(ctx, m.From, m.To)
	if err != nil {
		return err
	}
	_, onDisk, err := l.uncommitted(ctx, m.From, slices.Sorted(maps.Keys(moving)))
	if err != nil {
		return err
	}
	var back []edit
	for file, e := range moving {
		if disk, changed := onDisk[file]; changed && (disk.new == e.new || disk.new == "" || l.halfWritten(ctx, m.To, file)) {
			back = append(back, edit{path: file, new: e.old})
		}
	}
	return place(ctx, l.git, m.From, back)
}

// halfWritten says whether the file on disk is just the beginning of what the commit has.
func (l landing) halfWritten(ctx context.Context, commit, file string) bool {
	begun, unreadable := os.ReadFile(filepath.Join(l.Root, file))
	if unreadable != nil || len(begun) == 0 {
		return unreadable == nil
	}
	whole, err := l.git.output(ctx, "cat-file", "--filters", commit+":"+file)
	return err == nil && strings.HasPrefix(whole, string(begun))
}

// editedTree returns a tree with the edits made to it.
func (r *Repo) editedTree(ctx context.Context, tree string, edits []edit) (string, error) {
	if len(edits) == 0 {
		return tree, nil
	}
	return buildTree(ctx, r.git, "", func(g git) error {
		return cmp.Or(g.run(ctx, "read-tree", tree), g.given(indexInfo(edits)).run(ctx, "update-index", "-z", "--index-info"))
	})
}

// indexInfo words edits for git update-index -z --index-info, to which mode 0 means a removal.
func indexInfo(edits []edit) string {
	var info strings.Builder
	for _, e := range edits {
		entry := string(e.new)
		if entry == "" {
			entry = "0 " + e.old.object()
		}
		info.WriteString(entry + "\t" + e.path + "\x00")
	}
	return info.String()
}
