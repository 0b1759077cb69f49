package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Worktree is a leased checkout with a detached HEAD, for one goroutine at a time.
// muster keeps an index of its own for it, and so never depends on what an agent did with git.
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
}

// state is what a slot remembers between processes.
type state struct {
	// Dir and GitDir are the worktree and git's record of it.
	Dir    string `json:"dir,omitempty"`
	GitDir string `json:"git_dir,omitempty"`
	// Room is set on a slot that is never given to an agent.
	Room bool `json:"room,omitempty"`
	// Commit is what muster's index holds, or "" while that is changing.
	Commit string `json:"commit,omitempty"`
	// Used says when each affinity last had the slot.
	Used map[string]time.Time `json:"used,omitempty"`
	// Stamp holds for as long as none of Stamped, the top folder's entries at the time, is cleaned away.
	Stamp   string   `json:"stamp,omitempty"`
	Stamped []string `json:"stamped,omitempty"`
	// Salvage is set while the files may hold work that is on no ref.
	Salvage *Keep  `json:"salvage,omitempty"`
	Held    string `json:"held,omitempty"`
	// Planted has the fingerprints of files that differ from Commit through no agent's doing.
	Planted map[string]string `json:"planted,omitempty"`
	// Borrowed are files that an overlay added.
	Borrowed []string `json:"borrowed,omitempty"`
}

func (w *Worktree) load() {
	w.state = state{Used: map[string]time.Time{}, Planted: map[string]string{}}
	// A slot with no state that can be read has no known worktree, and gets a new one.
	data, _ := os.ReadFile(filepath.Join(w.slot, "state.json"))
	if json.Unmarshal(data, &w.state) == nil && within(w.state.Dir, w.slot) {
		w.Dir = w.state.Dir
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

func (w *Worktree) busy() error {
	return fmt.Errorf("the worktree %s is in use: wait for its run, or cancel it", w.Dir)
}

// Release ends the lease. Work that had no Checkpoint is salvaged before the slot is used again.
func (w *Worktree) Release() { w.lock.Close() }

// Stamp returns what SetStamp was last told, or "" if what set-up made has since been removed.
func (w *Worktree) Stamp() string { return w.state.Stamp }

// SetStamp records what set-up has run here.
func (w *Worktree) SetStamp(stamp string) {
	w.state.Stamp, w.state.Stamped = stamp, nil
	entries, _ := os.ReadDir(w.Dir)
	for _, entry := range entries {
		w.state.Stamped = append(w.state.Stamped, entry.Name())
	}
	_ = w.save() // At worst, set-up runs again.
}

func (w *Worktree) index() string { return filepath.Join(w.slot, "index") }

// recorded says whether git still has its record of the worktree, and has not given it to another.
func (w *Worktree) recorded() bool {
	return recordedWorktree(w.state.GitDir) == w.Dir && exists(filepath.Join(w.state.GitDir, "commondir"))
}

func (w *Worktree) git() git {
	g := w.repo.git.at(w.state.GitDir, w.Dir).using(w.index())
	if w.state.Room {
		return g.setting("core.sparseCheckout=false", "core.fileMode=true", "core.symlinks=true")
	}
	return g
}

func (w *Worktree) clearing() {
	if w.pool.Clearing != nil {
		w.pool.Clearing(w.Dir)
	}
}

// Switch makes the files those of commit. Ignored files stay, and all else goes.
func (w *Worktree) Switch(ctx context.Context, commit string) error {
	keep := w.state.Salvage
	if err := w.salvage(ctx); err != nil {
		return err
	}
	if err := w.reset(ctx, commit); err != nil {
		return fmt.Errorf("switch the worktree %s: %w", w.Dir, err)
	}
	w.state.Salvage = keep
	return w.save()
}

// reset reuses the worktree if it can, and builds it anew if not.
func (w *Worktree) reset(ctx context.Context, commit string) (err error) {
	// A name such as HEAD would mean another commit inside the worktree.
	if len(commit) < 40 || strings.Trim(commit, "0123456789abcdef") != "" {
		if commit, err = w.repo.Resolve(ctx, commit); err != nil {
			return err
		}
	}
	there := w.state.Commit == commit && readLine(filepath.Join(w.state.GitDir, "HEAD")) == commit
	w.state.Commit, w.state.Borrowed = "", nil
	clear(w.state.Planted)
	if w.state.Room {
		w.state.Stamp = ""
		w.clearing()
	}
	if w.recorded() && isFolder(w.Dir) {
		if err := w.save(); err != nil {
			return err
		}
		if err := w.reuse(ctx, commit, there); err == nil || ctx.Err() != nil {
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
	w.fresh = true
	w.state.GitDir, w.state.Stamp, w.state.Stamped = "", "", nil
	if err := errors.Join(removeAll(w.slot), os.MkdirAll(w.Tmp, 0o700)); err != nil {
		return err
	}
	err := locked(ctx, w.repo.CommonDir, func() error {
		if err := w.repo.forgetWorktrees(w.slot); err != nil {
			return err
		}
		return w.repo.git.run(ctx, "worktree", "add", "--quiet", "--no-checkout", "--detach", "--", w.Dir, commit)
	})
	if err != nil {
		return err
	}
	w.state.Dir, w.state.GitDir = w.Dir, strings.TrimPrefix(readLine(filepath.Join(w.Dir, ".git")), "gitdir: ")
	if !filepath.IsAbs(w.state.GitDir) {
		w.state.GitDir = filepath.Join(w.Dir, w.state.GitDir)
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

func (w *Worktree) reuse(ctx context.Context, commit string, there bool) error {
	w.fresh = false
	if err := w.repair(); err != nil {
		return err
	}
	// Each round may uncover more: files that a .gitignore hid until it was restored or removed.
	for round := range 4 {
		if !there {
			if err := w.checkOut(ctx, commit); err != nil {
				return err
			}
		}
		found, err := takeSurvey(ctx, w.git())
		if err != nil {
			return err
		}
		edited := slices.ContainsFunc(found.changed, func(file string) bool { return found.submodules[file] == "" || !isFolder(filepath.Join(w.Dir, file)) })
		if there && edited && round == 0 {
			there = false
			continue
		}
		there = true
		if cleaned, err := w.clean(ctx); err != nil {
			return err
		} else if !cleaned || !slices.ContainsFunc(found.untracked, func(file string) bool { return filepath.Base(file) == ".gitignore" }) {
			return w.furnish(ctx, commit, found)
		}
	}
	return errors.New("files are left that git does not clean away")
}

// repair undoes what an agent, or a git that was killed, may have done to the worktree's repository.
func (w *Worktree) repair() error {
	var errs []error
	if link, want := filepath.Join(w.Dir, ".git"), "gitdir: "+w.state.GitDir; readLine(link) != want {
		errs = append(errs, removeAll(link), os.WriteFile(link, []byte(want+"\n"), 0o666))
	}
	entries, _ := os.ReadDir(w.state.GitDir)
	for _, entry := range entries {
		name := entry.Name()
		unfinished := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if strings.HasSuffix(name, ".lock") || slices.ContainsFunc([]string{"MERGE_", "AUTO_MERGE", "SQUASH_MSG", "CHERRY_PICK_", "REVERT_", "REBASE_", "BISECT_", "rebase-", "sequencer"}, unfinished) {
			errs = append(errs, removeAll(filepath.Join(w.state.GitDir, name)))
		}
	}
	return errors.Join(append(errs, os.RemoveAll(w.index()+".lock"))...)
}

func (w *Worktree) checkOut(ctx context.Context, commit string) error {
	return w.git().asMuster().run(ctx, "checkout", "--quiet", "--force", "--detach", commit, "--")
}

// clean removes what is neither tracked nor ignored, and says whether there was any.
func (w *Worktree) clean(ctx context.Context) (bool, error) {
	flags := "-ffd"
	if w.state.Room {
		flags += "x"
	}
	out, err := w.git().setting("core.quotePath=false").output(ctx, "clean", flags)
	for line := range strings.Lines(out) {
		if slices.Contains(w.state.Stamped, strings.TrimRight(strings.TrimPrefix(line, "Removing "), "/\n")) {
			w.state.Stamp = ""
		}
	}
	return out != "", err
}

// furnish adds what a checkout of commit lacks, and removes the repositories that git's cleaning overlooks.
func (w *Worktree) furnish(ctx context.Context, commit string, found survey) error {
	for folder := range found.folders {
		if nested := filepath.Join(w.Dir, folder, ".git"); exists(nested) {
			if err := removeAll(nested); err != nil {
				return err
			}
		}
	}
	// Some files differ as soon as they are checked out, as when line ends were committed against .gitattributes.
	for _, file := range found.changed {
		if found.submodules[file] == "" {
			w.state.Planted[file] = fingerprint(filepath.Join(w.Dir, file))
		}
	}
	if err := w.repo.fillSubmodules(ctx, w.Dir, w.repo.Root, found.submodules); err != nil {
		return err
	}
	included, err := w.repo.included(ctx)
	if err != nil {
		return err
	}
	for _, file := range included {
		if to := filepath.Join(w.Dir, file); !exists(to) && blocker(w.Dir, file) == "" {
			if err := copyFile(filepath.Join(w.repo.Root, file), to); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("copy %s, which .worktreeinclude names: %w", file, err)
			}
		}
	}
	w.state.Commit = commit
	return w.publishIndex()
}

// publishIndex shows muster's index to the git that agents, checks and hooks run.
func (w *Worktree) publishIndex() error {
	return copyFile(w.index(), filepath.Join(w.state.GitDir, "index"))
}

// moveHead moves HEAD, never the branch that an agent may have put it on, along with any other refs.
func (w *Worktree) moveHead(ctx context.Context, commit string, others ...update) error {
	return w.repo.updateRefs(ctx, w.git(), append(others, update{name: "HEAD", to: commit})...)
}
