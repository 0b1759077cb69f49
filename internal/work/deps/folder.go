package deps

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"muster/internal/work/paths"
)

// A folder of the cache is named KIND-KEY-ID, and no name is used twice. It is a draft while it is
// written or deleted, so a folder of any other kind is complete. A spare's kind is its Use.
const (
	kindEntry = "entry"
	kindDraft = "draft"

	lockFile     = "lock"
	summaryFile  = "label"
	indexFile    = "index" // an entry's
	copyInfoFile = "loan"  // a spare's
	filesFolder  = "files"
)

// summary is what can be known of an entry or a spare without loading its index.
type summary struct {
	Kept Kept
	Size int64
}

// cacheFolder is an entry, a spare or a draft.
type cacheFolder struct {
	path, kind, key string
	lastUsed        time.Time
	flock           *flock.Flock
}

func (f *cacheFolder) in(name string) string { return filepath.Join(f.path, name) }

// tryLock locks the folder, unless it is in use or gone. It never waits, so a suspended process blocks nobody.
func (f *cacheFolder) tryLock(try func(*flock.Flock) (bool, error)) bool {
	f.flock = flock.New(f.in(lockFile))
	locked, _ := try(f.flock)
	if _, err := os.Stat(f.path); locked && err == nil {
		return true
	}
	f.unlock()
	return false
}

func (f *cacheFolder) unlock() { _ = f.flock.Close() }

func (f *cacheFolder) touch() { _ = os.Chtimes(f.path, time.Time{}, time.Now()) }

// rename gives a locked folder a new name. IDs sort by age.
func (f *cacheFolder) rename(kind, key string) error {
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

// publish turns a draft into an entry or a spare, and unlocks it.
func (f *cacheFolder) publish(kind, key string) error {
	f.touch()
	defer f.unlock()
	return f.rename(kind, key)
}

// discardDraft deletes a draft that was not published. What it cannot delete is left to deleteUnused.
func (f *cacheFolder) discardDraft() {
	if f.kind == kindDraft {
		_ = paths.RemoveAll(f.path)
	}
	f.unlock()
}

// markForDeletion turns the folder into a draft, unless it is in use. deleteUnused does the slow part later.
func (f *cacheFolder) markForDeletion() {
	if f.tryLock((*flock.Flock).TryLock) {
		_ = f.rename(kindDraft, "") // If this fails, a later call tries again.
		f.unlock()
	}
}

// delete deletes a folder, unless it is in use.
func (f *cacheFolder) delete() error {
	if !f.tryLock((*flock.Flock).TryLock) {
		return nil
	}
	defer f.unlock()
	if err := f.rename(kindDraft, ""); err != nil {
		return ignoreMissing(err)
	}
	// Once the lock file is gone, another process may make a new one, and then deletes the rest.
	if err := paths.RemoveAll(f.path); !errors.Is(err, syscall.ENOTEMPTY) {
		return err
	}
	return nil
}

// newDraft returns a new draft. Its lock is shared, so that it can be read as soon as it is published.
func (s Store) newDraft() (*cacheFolder, error) {
	// Another process may delete a draft between its making and its locking.
	for range 10 {
		f := &cacheFolder{path: filepath.Join(s.Dir, newName(kindDraft, "")), kind: kindDraft}
		if err := ignoreMissing(os.MkdirAll(f.path, 0o700)); err != nil {
			return nil, err
		}
		if f.tryLock((*flock.Flock).TryRLock) {
			return f, nil
		}
	}
	return nil, fmt.Errorf("files in %s cannot be locked: set MUSTER_HOME to a folder on a local disk", s.Dir)
}

// folders lists the cache, the newest of each kind and key first.
func (s Store) folders() []*cacheFolder {
	names, _ := os.ReadDir(s.Dir) // A cache that cannot be read counts as empty.
	var found []*cacheFolder
	for _, name := range slices.Backward(names) {
		parts := strings.Split(name.Name(), "-")
		if info, err := name.Info(); err == nil && len(parts) == 3 {
			found = append(found, &cacheFolder{path: filepath.Join(s.Dir, name.Name()), kind: parts[0], key: parts[1], lastUsed: info.ModTime()})
		}
	}
	return found
}

// openEntry returns the entry for key, locked for reading.
func (s Store) openEntry(key string) (*cacheFolder, bool) {
	// An entry may be replaced between listing and locking it.
	for range 5 {
		for _, f := range s.folders() {
			if f.kind == kindEntry && f.key == key && f.tryLock((*flock.Flock).TryRLock) {
				return f, true
			}
		}
	}
	return nil, false
}

func digest(s string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(s))) }
