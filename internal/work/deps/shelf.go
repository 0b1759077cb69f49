package deps

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// The bounds of one store.
const (
	maxEntries = 4
	maxSpares  = 6
	diskLimit  = 10 << 30
)

// A folder of the store is named KIND-KEY-ID, and no name comes twice. It is made
// and deleted as a draft, so any other is whole. A spare's kind is its Use.
const (
	entry = "entry"
	draft = "draft"

	lockFile    = "lock"
	labelFile   = "label"
	indexFile   = "index" // an entry's
	loanFile    = "loan"  // a spare's
	filesFolder = "files"
)

type label struct {
	Kept Kept
	Size int64
}

type folder struct {
	path, kind, key string
	used            time.Time
	lock            *flock.Flock
}

func (f *folder) in(name string) string { return filepath.Join(f.path, name) }

// hold locks a folder, unless it is in use or gone. It never waits, so a suspended process holds nobody up.
func (f *folder) hold(try func(*flock.Flock) (bool, error)) bool {
	f.lock = flock.New(f.in(lockFile))
	locked, _ := try(f.lock)
	if _, err := os.Stat(f.path); locked && err == nil {
		return true
	}
	f.release()
	return false
}

func (f *folder) release() { _ = f.lock.Close() }

func (f *folder) touch() { _ = os.Chtimes(f.path, time.Time{}, time.Now()) }

// rename gives a held folder a new name. IDs sort by age.
func (f *folder) rename(kind, key string) error {
	path := filepath.Join(filepath.Dir(f.path), newName(kind, key))
	if err := os.Rename(f.path, path); err != nil {
		return err
	}
	f.path, f.kind, f.key = path, kind, key
	return nil
}

func newName(kind, key string) string {
	return fmt.Sprintf("%s-%s-%016x%s", kind, key, time.Now().UnixNano(), rand.Text()[:8])
}

// publish turns a draft into an entry or a spare, and lets go of it.
func (f *folder) publish(kind, key string) error {
	f.touch()
	defer f.release()
	return f.rename(kind, key)
}

// discard deletes a draft that was not published. What it cannot delete, a sweep will.
func (f *folder) discard() {
	if f.kind == draft {
		_ = remove(f.path)
	}
	f.release()
}

// retire makes a folder a draft that nobody holds, unless it is in use.
func (f *folder) retire() {
	if f.hold((*flock.Flock).TryLock) {
		_ = f.rename(draft, "") // Or the next sweep tries again.
		f.release()
	}
}

// drop deletes a folder, unless it is in use.
func (f *folder) drop() error {
	if !f.hold((*flock.Flock).TryLock) {
		return nil
	}
	defer f.release()
	if err := f.rename(draft, ""); err != nil {
		return ignoreMissing(err)
	}
	// Once the lock file is gone another sweep may make a new one, and then does the rest.
	if err := remove(f.path); !errors.Is(err, syscall.ENOTEMPTY) {
		return err
	}
	return nil
}

// begin returns a new draft. Its lock is shared, so that it can be read as soon as it is published.
func (s Store) begin() (*folder, error) {
	// A sweep may come between making a draft and locking it.
	for range 10 {
		f := &folder{path: filepath.Join(s.Dir, newName(draft, "")), kind: draft}
		if err := ignoreMissing(os.MkdirAll(f.path, 0o700)); err != nil {
			return nil, err
		}
		if f.hold((*flock.Flock).TryRLock) {
			return f, nil
		}
	}
	return nil, fmt.Errorf("files in %s cannot be locked: set MUSTER_HOME to a folder on a local disk", s.Dir)
}

// folders lists the store, the newest of each kind and key first.
func (s Store) folders() []*folder {
	names, _ := os.ReadDir(s.Dir) // A store that cannot be read has nothing to lend.
	var found []*folder
	for _, name := range slices.Backward(names) {
		parts := strings.Split(name.Name(), "-")
		if info, err := name.Info(); err == nil && len(parts) == 3 {
			found = append(found, &folder{path: filepath.Join(s.Dir, name.Name()), kind: parts[0], key: parts[1], used: info.ModTime()})
		}
	}
	return found
}

// open returns the entry for key, held for reading.
func (s Store) open(key string) (*folder, bool) {
	// It may be replaced between listing and locking it.
	for range 5 {
		for _, f := range s.folders() {
			if f.kind == entry && f.key == key && f.hold((*flock.Flock).TryRLock) {
				return f, true
			}
		}
	}
	return nil, false
}

// sweep deletes abandoned drafts, or else all.
func (s Store) sweep(all bool) error {
	var errs []error
	for _, f := range s.folders() {
		if all || f.kind == draft {
			errs = append(errs, f.drop())
		}
	}
	s.sweepLoans(all)
	return errors.Join(errs...)
}

// bound retires replaced entries, and the least recently used of what is beyond the bounds.
func (s Store) bound() {
	var folders []*folder
	current := map[string]bool{}
	for _, f := range s.folders() {
		if f.kind == entry && current[f.key] {
			f.retire()
		} else if f.kind != draft {
			current[f.key] = current[f.key] || f.kind == entry
			folders = append(folders, f)
		}
	}

	// Entries get their room first, since a spare is of no use without one.
	rank := map[string]int{entry: -1}
	slices.SortFunc(folders, func(a, b *folder) int { return cmp.Or(rank[a.kind]-rank[b.kind], b.used.Compare(a.used)) })
	var size int64
	entries, spares := map[string]bool{}, 0
	for _, f := range folders {
		l, err := load[label](f.in(labelFile))
		switch fits := err == nil && size+l.Size <= diskLimit; {
		case fits && f.kind == entry && len(entries) < maxEntries:
			entries[f.key], size = true, size+l.Size
		case fits && f.kind != entry && entries[f.key] && spares < maxSpares:
			spares, size = spares+1, size+l.Size
		default:
			f.retire()
		}
	}
}

func digest(s string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(s))) }

// save uses gob, which unlike JSON is quick and keeps file names that are not UTF-8.
func save[T any](path string, value T) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(value), file.Close())
}

func load[T any](path string) (T, error) {
	var value, none T
	file, err := os.Open(path)
	if err != nil {
		return none, err
	}
	defer file.Close()
	if err := gob.NewDecoder(bufio.NewReader(file)).Decode(&value); err != nil {
		return none, err
	}
	return value, nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
