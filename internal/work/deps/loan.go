package deps

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

const loanPrefix = "loan-"

// loan describes a copy outside an entry: in a worktree, or spare. Losing one costs only time.
type loan struct {
	Dir, Key string
	Use      Use
	Folders  []string
	Stamps   stamps
}

// stamps are the files of a copy, by path, as they were when their content was known.
type stamps map[string]stamp

// A stamp shows any edit, since no program can set a file's ctime. Its inode shows that folders were swapped.
type stamp struct {
	Inode uint64
	Ctime int64
	Sum   uint32
}

func stampOf(stat *unix.Stat_t, sum uint32) stamp { return stamp{stat.Ino, stat.Ctim.Nano(), sum} }

// seal waits for the clock of dir's file system to tick, so that the next edit
// gets a later ctime. If that takes long, it forgets the youngest files instead.
func (s stamps) seal(dir string) {
	var newest int64
	for _, file := range s {
		newest = max(newest, file.Ctime)
	}
	var stat unix.Stat_t
	for range 20 {
		if unix.Stat(dir, &stat) != nil || unix.Chmod(dir, uint32(stat.Mode)&permissions) != nil || unix.Stat(dir, &stat) != nil { //nolint:unconvert // Mode is narrower on macOS.
			break
		}
		if stat.Ctim.Nano() > newest {
			return
		}
		time.Sleep(time.Millisecond)
	}
	for path, file := range s {
		if file.Ctime >= stat.Ctim.Nano() {
			delete(s, path)
		}
	}
}

func (s Store) loanPath(dir string) string {
	return filepath.Join(s.Dir, loanPrefix+digest(realPath(dir)))
}

// loanOf returns dir's loan, or the zero one.
func (s Store) loanOf(dir string) loan {
	l, _ := load[loan](s.loanPath(dir))
	return l
}

func (s Store) takeLoan(dir string) loan {
	l := s.loanOf(dir)
	_ = os.Remove(s.loanPath(dir))
	return l
}

func (s Store) record(l loan) error {
	l.Stamps.seal(l.Dir)
	work, err := s.begin()
	if err != nil {
		return err
	}
	defer work.discard()
	if err := save(work.in(loanFile), l); err != nil {
		return err
	}
	return os.Rename(work.in(loanFile), s.loanPath(l.Dir))
}

// noteUse remembers what dir is for, in case it is kept from or returned.
func (s Store) noteUse(dir string, use Use) error {
	l := s.loanOf(dir)
	if l.Use == use || l.Use == Agent {
		return nil
	}
	l.Dir, l.Use = dir, use
	return s.record(l)
}

// sweepLoans forgets the worktrees that are gone, or all.
func (s Store) sweepLoans(all bool) {
	names, _ := os.ReadDir(s.Dir)
	for _, name := range names {
		if !strings.HasPrefix(name.Name(), loanPrefix) {
			continue
		}
		path := filepath.Join(s.Dir, name.Name())
		l, _ := load[struct{ Dir string }](path)
		if _, err := os.Stat(l.Dir); all || err != nil {
			_ = os.Remove(path)
		}
	}
}

// furnish puts the best copy of folders that there is for key into dir, and returns its stamps.
func (s Store) furnish(dir, key string, use Use, folders []string) stamps {
	had := s.takeLoan(dir)
	if had.Key == key && (had.Use == Room || use == Agent) {
		return had.Stamps
	}
	// A folder that is no longer for dependencies may be the project's by now.
	if had.Folders = slices.DeleteFunc(had.Folders, func(path string) bool { return !slices.Contains(folders, path) }); len(had.Folders) > 0 {
		_ = s.shelve(had) // What stays is replaced.
	}
	// An agent takes a room's copy rather than wait for a new one.
	for _, kind := range []Use{use, Room} {
		for _, spare := range s.folders() {
			if spare.kind == string(kind) && spare.key == key && spare.hold((*flock.Flock).TryLock) {
				return spare.unpack(dir, folders)
			}
		}
	}
	return nil
}

// unpack moves a held spare into dir. What it cannot move is copied later.
func (f *folder) unpack(dir string, folders []string) stamps {
	defer f.discard()
	l, err := load[loan](f.in(loanFile))
	if f.rename(draft, "") != nil || err != nil {
		return nil
	}
	for i, path := range l.Folders {
		if to := filepath.Join(dir, path); slices.Contains(folders, path) && makeParents(dir, path) == nil && remove(to) == nil {
			_ = os.Rename(f.in(strconv.Itoa(i)), to)
		}
	}
	return l.Stamps
}

// shelve turns a loan's folders into a spare.
func (s Store) shelve(l loan) error {
	work, err := s.begin()
	if err != nil {
		return err
	}
	defer work.discard()
	var moved []string
	for i, path := range l.Folders {
		from, name := filepath.Join(l.Dir, path), strconv.Itoa(i)
		if !reachable(l.Dir, path) {
			continue
		}
		unlock(from) // A read-only folder cannot move.
		if os.Rename(from, work.in(name)) == nil {
			moved = append(moved, name)
		}
	}
	// It has grown with use. One that cannot be measured is not worth keeping.
	files, err := list(context.Background(), work.path, moved)
	if err != nil || len(moved) == 0 {
		return nil
	}
	if err := save(work.in(loanFile), l); err != nil {
		return err
	}
	if err := save(work.in(labelFile), label{Size: files.size()}); err != nil {
		return err
	}
	return work.publish(string(l.Use), l.Key)
}
