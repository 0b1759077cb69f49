// Package deps keeps a repository's installed dependencies between runs.
//
// An entry is a pristine copy that nothing ever runs in. A worktree gets a copy
// of its own, and hands it back as a spare. The next one takes that spare by
// rename, and mends it against the entry, which is far quicker than copying.
package deps

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Store is one repository's kept dependencies. Several processes may use it at
// once, and be killed at any time. Spares need Dir on the worktrees' file system.
type Store struct{ Dir string }

// Use is what a worktree is for. A copy that an agent has used is never lent to a room.
type Use string

// The uses.
const (
	Agent Use = "agent"
	Room  Use = "room"
)

// Kept says what an entry holds. Its paths are relative to the worktree.
type Kept struct {
	// Folders hold dependencies, as node_modules does. One may be a single file.
	Folders []string
	// Built are the other paths that set-up made from the source.
	Built []string
	// Tree is the git tree that Built was made from.
	Tree string
	// Repeat says that set-up has effects that no copy holds.
	Repeat bool
}

// Keep copies kept's paths from the worktree dir into the entry for key, all or
// nothing. What is larger than the store may be is not kept, which is no error.
//
// Files that an installer hard-linked into dir become dir's own, so that an edit
// there reaches nothing else. dir counts as an agent's unless Lend was told otherwise.
func (s Store) Keep(ctx context.Context, key, dir string, kept Kept) error {
	if err := s.keep(ctx, digest(key), dir, kept); err != nil {
		return fmt.Errorf("keep the installed dependencies: %w", err)
	}
	return nil
}

func (s Store) keep(ctx context.Context, key, dir string, kept Kept) error {
	files, err := list(ctx, dir, slices.Concat(kept.Folders, kept.Built))
	if err != nil || files.size() > diskLimit {
		return err
	}
	files.markBuilt(dir, kept)
	work, err := s.begin()
	if err != nil {
		return err
	}
	defer work.discard()
	stamps, err := files.store(ctx, dir, work)
	if err != nil {
		return err
	}
	err = errors.Join(save(work.in(indexFile), files), save(work.in(labelFile), label{kept, files.size()}))
	if err == nil {
		err = work.publish(entry, key)
	}
	if err != nil {
		return err
	}
	folders, _ := outermost(kept.Folders) // list has checked them.
	use := s.loanOf(dir).Use
	if use != Room {
		use = Agent
	}
	// An agent is waiting, so what this entry pushes out is left for the next sweep.
	defer s.bound()
	return errors.Join(s.record(loan{Dir: dir, Key: key, Use: use, Folders: folders, Stamps: stamps}), s.sweep(false))
}

// Look returns what the entry for key holds, if there is one.
func (s Store) Look(key string) (Kept, bool) {
	pristine, ok := s.open(digest(key))
	if !ok {
		return Kept{}, false
	}
	defer pristine.release()
	l, err := load[label](pristine.in(labelFile))
	return l.Kept, err == nil
}

// Lend makes dir's Folders, and with built its Built, exactly the entry's, whatever
// was there. It reports false if there is no entry for key, or only a damaged one.
//
// Without built, what Folders hold of the project's own code is left out where
// it is known: Built paths inside them, and the project's crates in cargo's target.
func (s Store) Lend(ctx context.Context, key, dir string, use Use, built bool) (Kept, bool, error) {
	pristine, ok := s.open(digest(key))
	if !ok {
		return Kept{}, false, s.noteUse(dir, use)
	}
	kept, err := s.lend(ctx, pristine, dir, use, built)
	pristine.release()
	switch {
	case errors.Is(err, errDamaged):
		pristine.retire()
		return Kept{}, false, s.noteUse(dir, use)
	case err != nil:
		return Kept{}, false, fmt.Errorf("copy the kept dependencies: %w", err)
	}
	return kept, true, nil
}

func (s Store) lend(ctx context.Context, pristine *folder, dir string, use Use, built bool) (Kept, error) {
	l, labelErr := load[label](pristine.in(labelFile))
	files, indexErr := load[index](pristine.in(indexFile))
	if labelErr != nil || indexErr != nil {
		return Kept{}, errDamaged
	}
	pristine.touch()
	folders, _ := outermost(l.Kept.Folders) // Keep has checked them.
	paths := folders
	if built {
		paths = slices.Concat(paths, l.Kept.Built)
	}
	m := mender{index: files, from: pristine.in(filesFolder), to: dir, built: built, before: s.furnish(dir, pristine.key, use, folders)}
	stamps, err := m.mend(ctx, paths)
	if err != nil {
		// An installer would take half a folder for a whole one.
		for _, path := range paths {
			if reachable(dir, path) {
				_ = remove(filepath.Join(dir, path))
			}
		}
		return Kept{}, err
	}
	return l.Kept, s.record(loan{Dir: dir, Key: pristine.key, Use: use, Folders: folders, Stamps: stamps})
}

// Return moves the folders that were lent to dir, or kept from it, into the
// store as a spare. Call it before dir is deleted or cleaned.
func (s Store) Return(dir string) error {
	l := s.takeLoan(dir)
	if l.Key == "" {
		return nil
	}
	err := s.shelve(l)
	s.bound()
	if err := errors.Join(err, s.sweep(false)); err != nil {
		return fmt.Errorf("put the dependencies back: %w", err)
	}
	return nil
}

// Clean frees everything that is not being read or written right now.
func (s Store) Clean() error {
	if err := s.sweep(true); err != nil {
		return fmt.Errorf("free the kept dependencies: %w", err)
	}
	_ = os.Remove(s.Dir) // Only if it is empty.
	return nil
}

// abandonedAfter is how long a store lies unused before its repository is taken to be gone.
const abandonedAfter = 30 * 24 * time.Hour

// CleanAbandoned frees the stores beside this one that nothing has used for a month. No command runs in a repository that was deleted.
func (s Store) CleanAbandoned() (err error) {
	stores, _ := os.ReadDir(filepath.Dir(s.Dir))
	for _, other := range stores {
		if info, gone := other.Info(); gone == nil && time.Since(info.ModTime()) > abandonedAfter {
			err = errors.Join(err, Store{filepath.Join(filepath.Dir(s.Dir), other.Name())}.Clean())
		}
	}
	return err
}

// Copy makes paths in the tree to exactly what they are in the tree from, but naming to instead of from.
func Copy(ctx context.Context, from, to string, paths []string) error {
	files, err := list(ctx, from, paths)
	if err == nil {
		err = files.inspect(ctx, from)
	}
	if err == nil {
		_, err = (&mender{index: files, from: from, to: to}).mend(ctx, paths)
	}
	if err != nil {
		return fmt.Errorf("copy the installed dependencies: %w", err)
	}
	return nil
}
