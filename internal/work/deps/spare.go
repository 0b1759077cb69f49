package deps

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/work/paths"

	"github.com/gofrs/flock"
)

// copyInfoPrefix starts the name of the file in the cache that describes one worktree's copy.
const copyInfoPrefix = "loan-"

// copyInfo describes the copy of an entry that is in a worktree or in a spare. Losing it costs only time.
type copyInfo struct {
	Dir, Key string
	Use      Use
	Folders  []string
	Stamps   stamps
}

func (s Store) copyInfoPath(dir string) string {
	return filepath.Join(s.Dir, copyInfoPrefix+digest(paths.Real(dir)))
}

// copyInfoOf describes the copy in the worktree dir. It is empty if none is known.
func (s Store) copyInfoOf(dir string) copyInfo {
	info, _ := readGob[copyInfo](s.copyInfoPath(dir))
	return info
}

func (s Store) takeCopyInfo(dir string) copyInfo {
	info := s.copyInfoOf(dir)
	_ = os.Remove(s.copyInfoPath(dir))
	return info
}

func (s Store) saveCopyInfo(info copyInfo) error {
	info.Stamps.waitForTick(info.Dir)
	draft, err := s.newDraft()
	if err != nil {
		return err
	}
	defer draft.discardDraft()
	if err := writeGob(draft.in(copyInfoFile), info); err != nil {
		return err
	}
	return os.Rename(draft.in(copyInfoFile), s.copyInfoPath(info.Dir))
}

// noteUse remembers what dir is for, which decides who may have its copy later. Once an agent's, it stays so.
func (s Store) noteUse(dir string, use Use) error {
	info := s.copyInfoOf(dir)
	if info.Use == use || info.Use == Agent {
		return nil
	}
	info.Dir, info.Use = dir, use
	return s.saveCopyInfo(info)
}

// deleteCopyInfos forgets the copies in worktrees that are gone, or all.
func (s Store) deleteCopyInfos(all bool) {
	names, _ := os.ReadDir(s.Dir)
	for _, name := range names {
		if !strings.HasPrefix(name.Name(), copyInfoPrefix) {
			continue
		}
		path := filepath.Join(s.Dir, name.Name())
		info, _ := readGob[struct{ Dir string }](path)
		if _, err := os.Stat(info.Dir); all || err != nil {
			_ = os.Remove(path)
		}
	}
}

// bringCopy finds a used copy of key's folders that suits use: the one in dir, or else
// a spare, which it moves there. It returns that copy's stamps, or nil if there is none.
func (s Store) bringCopy(dir, key string, use Use, folders []string) stamps {
	previous := s.takeCopyInfo(dir)
	if previous.Key == key && (previous.Use == Room || use == Agent) {
		return previous.Stamps
	}
	// A folder that is no longer for dependencies may be the project's by now.
	if previous.Folders = slices.DeleteFunc(previous.Folders, func(path string) bool { return !slices.Contains(folders, path) }); len(previous.Folders) > 0 {
		_ = s.makeSpare(previous) // What could not be moved is overwritten by the sync.
	}
	// An agent takes a clean room's copy rather than wait for a new one. A judge does not, since the probe beside it needs that.
	for _, kind := range map[Use][]Use{Room: {Room}, Agent: {Agent, Room}, Throwaway: {Agent}}[use] {
		for _, spare := range s.folders() {
			if spare.kind == string(kind) && spare.key == key && spare.tryLock((*flock.Flock).TryLock) {
				return spare.moveInto(dir, folders)
			}
		}
	}
	return nil
}

// moveInto moves a locked spare's folders into dir, and returns their stamps. What it cannot move is copied later.
func (f *cacheFolder) moveInto(dir string, folders []string) stamps {
	defer f.discardDraft()
	info, err := readGob[copyInfo](f.in(copyInfoFile))
	if f.rename(kindDraft, "") != nil || err != nil {
		return nil
	}
	for i, path := range info.Folders {
		if to := filepath.Join(dir, path); slices.Contains(folders, path) && makeParents(dir, path) == nil && paths.RemoveAll(to) == nil {
			_ = os.Rename(f.in(strconv.Itoa(i)), to)
		}
	}
	return info.Stamps
}

// makeSpare moves a copy's folders out of their worktree, into the cache.
func (s Store) makeSpare(info copyInfo) error {
	draft, err := s.newDraft()
	if err != nil {
		return err
	}
	defer draft.discardDraft()
	var moved []string
	for i, path := range info.Folders {
		from, name := filepath.Join(info.Dir, path), strconv.Itoa(i)
		if !paths.Reachable(info.Dir, path) {
			continue
		}
		makeWritable(from) // A read-only folder cannot move.
		if os.Rename(from, draft.in(name)) == nil {
			moved = append(moved, name)
		}
	}
	// The copy may have grown with use. One that cannot be measured is not worth keeping.
	files, err := buildIndex(context.Background(), draft.path, moved)
	if err != nil || len(moved) == 0 {
		return nil
	}
	if err := writeGob(draft.in(copyInfoFile), info); err != nil {
		return err
	}
	if err := writeGob(draft.in(summaryFile), summary{Size: files.size()}); err != nil {
		return err
	}
	return draft.publish(string(info.Use), info.Key)
}
