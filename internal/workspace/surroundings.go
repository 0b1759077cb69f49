package workspace

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
)

// Env returns the variables of the worktree's own, which go after the person's.
func (w *Worktree) Env() []string {
	return []string{"PWD=" + w.Dir, "TMPDIR=" + w.Tmp, "COMPOSE_PROJECT_NAME=" + w.composeProject()}
}

// Writable names what confinement must leave writable.
func (w *Worktree) Writable() []string { return []string{w.Dir, w.Tmp} }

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
