package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"muster/internal/work/paths"
)

// Worktree is a leased checkout, for one goroutine at a time. Its .git is a private repository. muster's own git
// calls go to the user's repository with an index of muster's own, and so never depend on what an agent did with git.
type Worktree struct {
	// Dir holds the files. Tmp is outside it, and empty when a lease begins.
	Dir, Tmp string

	repo  *Repo
	pool  *Pool
	slot  string
	lock  *flock.Flock
	state state
	// fresh is set while no earlier lease can have left ignored files.
	fresh bool
	// givenSettings is what gitSettings found when the private repository was new.
	givenSettings string
}

// state is what a slot remembers between processes.
type state struct {
	// Dir is set once the worktree is built.
	Dir    string `json:"dir,omitempty"`
	Tmp    string `json:"tmp,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Hooked is set while all that the post-checkout hook made is there.
	Hooked bool `json:"hooked,omitempty"`
	// Room is set on a slot that is never given to an agent.
	Room bool `json:"room,omitempty"`
	// Commit is what muster's index holds, or "" while that is changing.
	Commit string `json:"commit,omitempty"`
	// Used says when each affinity last had the slot.
	Used map[string]time.Time `json:"used,omitempty"`
	// Stamp holds for as long as none of Stamped, the top folder's entries at the time, is cleaned away.
	Stamp   string   `json:"stamp,omitempty"`
	Stamped []string `json:"stamped,omitempty"`
	// StampedAround is set if set-up also left something that ChangedAround sees, which no lease hands on.
	StampedAround bool `json:"stamped_around,omitempty"`
	// Salvage is set while the files may hold work that is on no ref.
	Salvage *Keep  `json:"salvage,omitempty"`
	Held    string `json:"held,omitempty"`
	// Planted has the fingerprints of files that differ from Commit through no agent's doing.
	Planted map[string]string `json:"planted,omitempty"`
	// Disowned are those of Planted that set-up or a hook wrote, which an author may claim.
	Disowned []string `json:"disowned,omitempty"`
	// Borrowed are files that an overlay added.
	Borrowed []string `json:"borrowed,omitempty"`
	// Lent are the files that an overlay put the user's uncommitted edits in.
	Lent map[string]lent `json:"lent,omitempty"`
	// Uncommitted says where to find the user's lines that no checkpoint may hold.
	Uncommitted uncommitted `json:"uncommitted,omitzero"`
	// Unlent are files that are shown as committed, since an author's edit could not be parted from the user's.
	Unlent []string `json:"unlent,omitempty"`
	// Written is what written found at Entrust, or nil if that was not called.
	Written map[string]string `json:"written"`
	// Notices are what nobody has been told yet.
	Notices []string `json:"notices,omitempty"`
}

func (w *Worktree) load() {
	w.state = state{Used: map[string]time.Time{}, Planted: map[string]string{}}
	// A slot with no state that can be read has no known worktree, and gets a new one.
	data, _ := os.ReadFile(filepath.Join(w.slot, "state.json"))
	_ = json.Unmarshal(data, &w.state)
	w.Dir, w.Tmp = placeIn(w.slot, w.repo.Root), w.state.Tmp
	// The folders above the pool may have been moved.
	if _, inSlot, ok := strings.Cut(w.state.Dir, strings.TrimPrefix(w.slot, filepath.Dir(w.pool.dir))+"/w/"); ok && filepath.IsLocal(inSlot) {
		w.Dir = filepath.Join(w.slot, "w", inSlot)
	}
}

func (w *Worktree) save() error {
	data, err := json.Marshal(w.state)
	if err != nil {
		return err
	}
	return replaceFile(filepath.Join(w.slot, "state.json"), data, w.state.Salvage != nil)
}

func (w *Worktree) acquire() (bool, error) {
	free, err := w.lock.TryLock()
	if free {
		w.load()
	}
	return free, err
}

// Release ends the lease. Work that had no Checkpoint is salvaged before the slot is used again.
func (w *Worktree) Release() { w.lock.Close() }

// Stamp returns what SetStamp was last told, or "" if what set-up made has since been removed.
func (w *Worktree) Stamp() string { return w.state.Stamp }

// SetStamp records what set-up has run here.
func (w *Worktree) SetStamp(stamp string) {
	w.state.Stamp, w.state.Stamped, w.state.StampedAround = stamp, nil, stamp != "" && w.ChangedAround()
	entries, _ := os.ReadDir(w.Dir)
	for _, entry := range entries {
		w.state.Stamped = append(w.state.Stamped, entry.Name())
	}
	_ = w.save() // At worst, set-up runs again.
}

func (w *Worktree) index() string { return filepath.Join(w.slot, "index") }

func (w *Worktree) git() git {
	return w.repo.git.at(w.repo.gitDir, w.Dir).using(w.index()).setting(w.faithful()...)
}

// faithful are the settings that keep what suits the checkout and its disk from making a worktree differ from its commit.
func (w *Worktree) faithful() []string {
	// A disk that keeps no modes shows even the lock as a program.
	info, err := os.Stat(w.lock.Path())
	modes := err == nil && info.Mode()&0o111 == 0
	settings := []string{fmt.Sprint("core.fileMode=", modes)}
	if w.state.Room {
		settings = append(settings, "core.sparseCheckout=false", fmt.Sprint("core.symlinks=", modes))
	}
	return settings
}

// Notices returns, once, what the person and the author should be told: of work that is not in a checkpoint, or of a hook that failed.
func (w *Worktree) Notices() []string {
	notices := w.state.Notices
	if w.state.Notices = nil; len(notices) > 0 {
		_ = w.save() // At worst, they are told twice.
	}
	return notices
}

func (w *Worktree) tell(notice string) {
	if !slices.Contains(w.state.Notices, notice) {
		w.state.Notices = append(w.state.Notices, notice)
	}
}

func (w *Worktree) clearing() {
	if w.pool.Clearing != nil && paths.IsFolder(w.Dir) {
		w.pool.Clearing(w.Dir)
	}
}

// Switch makes the files those of commit. Ignored files stay, unless it is a room, and all else goes.
func (w *Worktree) Switch(ctx context.Context, commit string) error {
	if err := w.salvage(ctx); err != nil {
		return err
	}
	if err := w.reset(ctx, commit, false); err != nil {
		return fmt.Errorf("switch the worktree %s: %w", w.Dir, err)
	}
	return w.save()
}

// reset reuses the worktree if it can, and builds it anew if not.
func (w *Worktree) reset(ctx context.Context, commit string, newLease bool) (err error) {
	// A name such as HEAD would mean another commit inside the worktree.
	if len(commit) < 40 || strings.Trim(commit, "0123456789abcdef") != "" {
		if commit, err = w.repo.Resolve(ctx, commit); err != nil {
			return err
		}
	}
	from, built := w.state.Commit, w.state.Dir != "" && paths.IsFolder(w.Dir) && paths.Exists(w.index())
	w.state.Commit, w.state.Borrowed, w.state.Lent, w.state.Written, w.fresh = "", nil, nil, nil, false
	w.state.Disowned, w.state.Uncommitted = nil, uncommitted{}
	clear(w.state.Planted)
	if w.state.Room {
		w.state.Stamp = ""
		w.clearing()
	}
	if err := cmp.Or(os.MkdirAll(w.slot, 0o700), os.RemoveAll(w.index()+".lock"), w.repo.forgetWorktrees(ctx, w.slot)); err != nil {
		return err
	}
	if newLease || w.state.Room {
		if err := w.renewTmp(); err != nil {
			return err
		}
	}
	if built {
		if err := w.save(); err != nil {
			return err
		}
		found, err := w.reuse(ctx, from, commit)
		if err == nil {
			err = w.furnish(ctx, commit, found)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		// A commit that does not exist is no reason to throw away what set-up made.
		if _, err := w.repo.Resolve(ctx, commit); err != nil {
			return err
		}
	}
	return w.build(ctx, commit)
}

func (w *Worktree) build(ctx context.Context, commit string) error {
	if !w.state.Room {
		w.clearing()
	}
	w.fresh = true
	w.state.Dir, w.state.Stamp, w.state.Stamped, w.state.Hooked = "", "", nil, false
	clear(w.state.Planted)
	err := cmp.Or(w.save(), removeAll(filepath.Join(w.slot, "w")), os.RemoveAll(w.index()), os.MkdirAll(w.Dir, 0o777))
	if err != nil {
		return err
	}
	if err := w.checkOut(ctx, commit); err != nil {
		return err
	}
	found, err := takeSurvey(ctx, w.git())
	if err != nil {
		return err
	}
	return w.furnish(ctx, commit, found)
}

// reuse takes the files from one commit, if that is known, to another.
func (w *Worktree) reuse(ctx context.Context, from, commit string) (survey, error) {
	if w.state.Room {
		if err := w.emptyRoom(ctx, from, commit); err != nil {
			return survey{}, err
		}
		return takeSurvey(ctx, w.git())
	}
	if err := w.checkOut(ctx, commit); err != nil {
		return survey{}, err
	}
	// Each round may uncover more: files that a .gitignore hid until it was restored or removed.
	for range 4 {
		found, err := takeSurvey(ctx, w.git())
		if err != nil {
			return found, err
		}
		cleaned, err := w.clean(ctx)
		if err != nil || !cleaned || !slices.ContainsFunc(found.untracked, func(file string) bool { return filepath.Base(file) == ".gitignore" }) {
			return found, err
		}
	}
	return survey{}, errors.New("files are left that git does not clean away")
}

func (w *Worktree) checkOut(ctx context.Context, commit string) error {
	return w.git().run(ctx, "read-tree", "--reset", "-u", commit)
}

// clean removes what is neither tracked nor ignored, and says whether there was any.
func (w *Worktree) clean(ctx context.Context) (bool, error) {
	out, err := w.git().setting("core.quotePath=false").output(ctx, "clean", "-ffd")
	for line := range strings.Lines(out) {
		if slices.Contains(w.state.Stamped, strings.TrimRight(strings.TrimPrefix(line, "Removing "), "/\n")) {
			w.state.Stamp = ""
		}
	}
	return out != "", err
}
