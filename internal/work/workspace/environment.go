package workspace

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/work/paths"
	"muster/internal/work/proc"
)

// Env returns the variables of the worktree's own, which go after the person's.
func (w *Worktree) Env() []string {
	return []string{"PWD=" + w.Dir, "TMPDIR=" + w.Tmp, "COMPOSE_PROJECT_NAME=" + w.composeProject()}
}

// PersonsEnv is Env for a person's shell, which outlives the worktree and so keeps its own TMPDIR.
func (w *Worktree) PersonsEnv() []string { return withoutVariables(w.Env(), "TMPDIR") }

// Confinement keeps a command in the worktree out of the checkout and of all other worktrees.
// It names the folders above those, and so also covers the ones that are made later.
func (w *Worktree) Confinement() (proc.Confinement, error) {
	c := w.repo.Protected()
	c.ReadOnly = append(c.ReadOnly, w.pool.all)
	for _, name := range w.repo.Pools() {
		if dir := w.repo.poolDir(w.pool.all, name); !paths.Below(dir, w.pool.all) {
			c.ReadOnly = append(c.ReadOnly, filepath.Dir(dir))
		}
	}
	c.Writable = append(c.Writable, w.surroundings(), w.Dir, w.Tmp)
	return c, os.MkdirAll(w.pool.all, 0o700)
}

// composeProject keeps `docker compose down -v` in a worktree away from the user's containers, and from other worktrees'.
func (w *Worktree) composeProject() string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(filepath.Base(w.Dir)))
	return fmt.Sprintf("muster-%.20s-%.4x", name, sha256.Sum256([]byte(w.slot)))
}

const (
	tmpPrefix = "muster-"
	// shortTmp is the longest TMPDIR of the user's that leaves room for a test's folders in a socket's path, of 103 bytes.
	shortTmp = 20
)

// renewTmp gives the worktree an empty folder that only the user can enter, under a short path.
func (w *Worktree) renewTmp() (err error) {
	// Making the folder fails if someone else has taken its name meanwhile.
	if w.state.Tmp != "" && w.removeTmp() == nil && os.Mkdir(w.state.Tmp, 0o700) == nil {
		return nil
	}
	parents := []string{paths.Real(os.TempDir()), paths.Real("/tmp"), w.slot}
	if len(parents[0]) > shortTmp {
		parents[0], parents[1] = parents[1], parents[0]
	}
	for _, parent := range parents {
		w.Tmp = filepath.Join(parent, tmpPrefix+strings.ToLower(rand.Text()[:7]))
		w.state.Tmp = w.Tmp
		// The name is saved first, so that a kill leaves nothing behind.
		if err = w.save(); err == nil {
			err = os.Mkdir(w.Tmp, 0o700)
		}
		if err == nil {
			break
		}
	}
	return err
}

func (w *Worktree) removeTmp() error {
	if !strings.HasPrefix(filepath.Base(w.state.Tmp), tmpPrefix) {
		return nil
	}
	return paths.RemoveAll(w.state.Tmp)
}

// HasSideEffects says whether anything was left where the next lease will not find it: beside the worktree,
// in TMPDIR, or in the private repository's configuration and hooks. Caches and muster's own files do not count.
func (w *Worktree) HasSideEffects() bool {
	temporary, _ := os.ReadDir(w.Tmp)
	return len(w.filesOutside()) > 0 || w.gitSettingsFingerprint() != w.initialGitSettings || slices.ContainsFunc(temporary, func(entry os.DirEntry) bool {
		name := entry.Name()
		return name != "environ" && name != "changed-files" && !strings.HasPrefix(name, "turn-") && !strings.Contains(name, "compile-cache")
	})
}

// gitSettingsFingerprint changes when the private repository's configuration or hooks do.
func (w *Worktree) gitSettingsFingerprint() string {
	all, hooks := []string{fingerprint(filepath.Join(w.privateDir(), "config"))}, filepath.Join(w.privateDir(), "hooks")
	entries, _ := os.ReadDir(hooks)
	for _, entry := range entries {
		all = append(all, entry.Name(), fingerprint(filepath.Join(hooks, entry.Name())))
	}
	return strings.Join(all, " ")
}
