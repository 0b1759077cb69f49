package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/core/text"
	"muster/internal/work/proc"
)

// projectPaths returns the checkout and, if that is a linked worktree, the main one. claude and codex keep some
// settings by a project's path, so in muster's worktree they must be told those of the checkout.
func projectPaths(checkout string) []string {
	link, _ := os.ReadFile(filepath.Join(checkout, ".git"))
	if main, _, linked := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/"); linked {
		if !filepath.IsAbs(main) {
			main = filepath.Join(checkout, main)
		}
		return []string{checkout, main}
	}
	return []string{checkout}
}

// inHome returns the folder that the variable names, or else the one of that name in HOME.
func inHome(env []string, variable, name string) string {
	return cmp.Or(proc.Getenv(env, variable), filepath.Join(proc.Getenv(env, "HOME"), name))
}

// readJSON reads one of an agent's own files. If that is missing or broken, it is the agent's to complain.
func readJSON(path string, into any) {
	if data, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal([]byte(text.Decode(data)), into)
	}
}
