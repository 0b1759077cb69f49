package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"muster/internal/core/lists"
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
	// leased is set from Lease until Release.
	leased bool
	strict *Strict
	// initialGitSettings is what gitSettingsFingerprint found when the private repository was new.
	initialGitSettings string
}

// state is what a slot remembers between processes. It is stored, so the JSON names stay as they are.
type state struct {
	// Dir is set once the worktree is built.
	Dir    string `json:"dir,omitempty"`
	Tmp    string `json:"tmp,omitempty"`
	Branch string `json:"branch,omitempty"`
	// PostCheckoutDone is set while all that the post-checkout hook made is still there.
	PostCheckoutDone bool `json:"hooked,omitempty"`
	// Room is set on a clean room, which is never given to an agent.
	Room bool `json:"room,omitempty"`
	// Throwaway is set on a slot that keeps nothing of an agent's from one lease to the next.
	Throwaway bool `json:"throwaway,omitempty"`
	// Strict is set once the slot has been in the strict sandbox.
	Strict bool `json:"strict,omitempty"`
	// Commit is what muster's index holds, or "" while that is changing.
	Commit string `json:"commit,omitempty"`
	// Used says when the slot was last leased with each affinity.
	Used map[string]time.Time `json:"used,omitempty"`
	// Attempt is the number of the competing attempt that has had the slot, if one has.
	Attempt int `json:"attempt,omitempty"`
	// Held is the name under which a person has taken the worktree over.
	Held string `json:"held,omitempty"`
	// Notices are what nobody has been told yet.
	Notices []string `json:"notices,omitempty"`

	// Stamp is dropped as soon as one of Stamped, the top folder's entries at the time of SetStamp, is cleaned away.
	Stamp   string   `json:"stamp,omitempty"`
	Stamped []string `json:"stamped,omitempty"`
	// StampHadSideEffects is set if HasSideEffects was true at SetStamp. The stamp then ends with the lease, as those effects do.
	StampHadSideEffects bool `json:"stamped_around,omitempty"`
	// Seal is what seal found in a room at SetStamp.
	Seal string `json:"seal,omitempty"`

	// Unsaved is set while the files may hold work that is on no ref, and says how to save it.
	Unsaved *Keep `json:"salvage,omitempty"`
	// UntrackedBefore is what scanUntracked found at BeginWork, or nil if that was not called.
	UntrackedBefore map[string]string `json:"written"`
	// NotWork has the fingerprints of the files that differ from Commit because muster, set-up or a hook wrote them.
	NotWork map[string]string `json:"planted,omitempty"`
	// Generated are those of NotWork that set-up or a hook wrote. An author may still `git add` them.
	Generated []string `json:"disowned,omitempty"`

	// OverlayAdded are the files that an overlay added.
	OverlayAdded []string `json:"borrowed,omitempty"`
	// OverlayEdited are the tracked files into which an overlay put the user's uncommitted edits.
	OverlayEdited map[string]overlaidFile `json:"lent,omitempty"`
	// NotOverlaid are files that are shown as committed, since an author's edit could not be separated from the user's.
	NotOverlaid []string `json:"unlent,omitempty"`
	// Uncommitted says where to find the user's lines that no checkpoint may hold.
	Uncommitted uncommittedInstructions `json:"uncommitted,omitzero"`
}

func (w *Worktree) stateFile() string { return filepath.Join(w.slot, "state.json") }

func (w *Worktree) load() {
	w.state = state{Used: map[string]time.Time{}, NotWork: map[string]string{}}
	// A slot with no state that can be read has no known worktree, and gets a new one.
	data, _ := os.ReadFile(w.stateFile())
	_ = json.Unmarshal(data, &w.state)
	if w.state.Strict {
		w.beStrict()
	}
	w.Dir, w.Tmp = worktreeDir(w.slot, w.repo.Root), w.state.Tmp
	// The folders above the pool may have been moved.
	if _, inSlot, ok := strings.Cut(w.state.Dir, strings.TrimPrefix(w.slot, filepath.Dir(w.pool.dir))+"/w/"); ok && filepath.IsLocal(inSlot) {
		w.Dir = filepath.Join(w.surroundings(), inSlot)
	}
}

func (w *Worktree) save() error {
	data, err := json.Marshal(w.state)
	if err != nil {
		return err
	}
	if w.state.Unsaved != nil {
		return paths.ReplaceDurably(w.stateFile(), data)
	}
	return paths.Replace(w.stateFile(), data)
}

func (w *Worktree) acquire() (bool, error) {
	free, err := w.lock.TryLock()
	if free {
		w.load()
	}
	return free, err
}

// Release ends the lease. Work that had no Checkpoint is saved before the slot is used again.
func (w *Worktree) Release() {
	if w.lock.Locked() && w.state.Throwaway && w.leased {
		w.discard(context.Background())
	}
	w.leased = false
	w.lock.Close()
}

// surroundings is the folder that holds the worktree and what lies beside it.
func (w *Worktree) surroundings() string { return filepath.Join(w.slot, "w") }

// Stamp returns what SetStamp was last told, or "" if what set-up made has since been removed.
func (w *Worktree) Stamp() string { return w.state.Stamp }

// SetStamp labels what has been done in the worktree, such as which set-up has run, for a later lease to read.
func (w *Worktree) SetStamp(stamp string) {
	w.state.Stamp, w.state.Stamped, w.state.StampHadSideEffects = stamp, nil, stamp != "" && w.HasSideEffects()
	entries, _ := os.ReadDir(w.Dir)
	for _, entry := range entries {
		w.state.Stamped = append(w.state.Stamped, entry.Name())
	}
	if w.state.Room && stamp != "" {
		w.state.Seal = w.seal()
	}
	_ = w.save() // At worst, set-up runs again.
}

func (w *Worktree) index() string { return filepath.Join(w.slot, "index") }

func (w *Worktree) git() git {
	return w.repo.git.at(w.repo.gitDir, w.Dir).withIndexFile(w.index()).withConfig(w.exactSettings()...)
}

// exactSettings override those of the user's settings that would make a worktree differ from its commit, such as core.fileMode.
func (w *Worktree) exactSettings() []string {
	// A disk that keeps no modes shows even the lock file as executable.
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

func (w *Worktree) addNotice(notice string) {
	w.state.Notices = lists.Union(w.state.Notices, notice)
}

func (w *Worktree) beforeClear() {
	if w.pool.Clearing != nil && paths.IsFolder(w.Dir) {
		w.pool.Clearing(w.Dir)
	}
}

// Untracked lists what the worktree holds beside its commit, ignored or not. A folder that is wholly untracked stands for its files.
func (w *Worktree) Untracked(ctx context.Context) ([]string, error) { return w.others(ctx) }

// Ignored is Untracked for what git ignores.
func (w *Worktree) Ignored(ctx context.Context) ([]string, error) {
	return w.others(ctx, "--ignored", "--exclude-standard")
}

func (w *Worktree) others(ctx context.Context, options ...string) ([]string, error) {
	files, err := w.git().fields(ctx, append([]string{"ls-files", "-z", "--others", "--directory"}, options...)...)
	for i, path := range files {
		files[i] = strings.TrimSuffix(path, "/")
	}
	return files, err
}

// Restore undoes what a command did to the commit's own files. The files that it added stay.
func (w *Worktree) Restore(ctx context.Context) error {
	found, err := listFiles(ctx, w.git())
	edited := slices.DeleteFunc(found.changed, func(file string) bool { return w.isNotWork(file) || found.submodules[file] != "" })
	if err != nil || len(edited) == 0 {
		return err
	}
	return w.git().withStdinFields(edited).run(ctx, "checkout-index", "--force", "-u", "-z", "--stdin")
}

// AssumeUnchanged has git in the worktree show no change in the tracked files, whatever they hold, until the lease ends.
func (w *Worktree) AssumeUnchanged(ctx context.Context, files []string) error {
	if len(files) == 0 {
		return nil
	}
	if err := w.readyPrivate(ctx); err != nil {
		return err
	}
	return w.privateGit().withStdinFields(files).run(ctx, "update-index", "--assume-unchanged", "-z", "--stdin")
}

// Stage puts the files, as they are now, in the index that commands in the worktree see.
func (w *Worktree) Stage(ctx context.Context, files []string) error {
	if err := w.readyPrivate(ctx); err != nil {
		return err
	}
	return w.privateGit().withStdinFields(files).run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

// keepsNothing reports whether each reset leaves the worktree as a fresh clone would be.
func (s state) keepsNothing() bool { return s.Room || s.Throwaway }
