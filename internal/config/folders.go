package config

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Home returns the folder for worktrees. Unless the user chose it, no folder on the way starts with
// a dot: web servers, test runners and linters pass over the files below one.
func Home(env []string) string {
	e, state := environment(env), State(env)
	if home := e.get("HOME"); e.get("MUSTER_HOME") == "" && strings.Contains(state, "/.") && filepath.IsAbs(home) {
		return filepath.Join(home, "muster-work")
	}
	return state
}

// State returns the folder for runs outside a repository.
func State(env []string) string {
	e := environment(env)
	home := e.get("MUSTER_HOME")
	if home == "" {
		home = filepath.Join(cmp.Or(e.folder("XDG_STATE_HOME", ".local/state"), os.TempDir()), "muster")
	}
	if absolute, err := filepath.Abs(home); err == nil {
		return absolute
	}
	return home
}

// folder returns the folder that the variable names, else the one under HOME, else "".
func (e environment) folder(variable, underHome string) string {
	if dir := e.get(variable); filepath.IsAbs(dir) {
		return dir
	}
	if home := e.get("HOME"); home != "" {
		return filepath.Join(home, underHome)
	}
	return ""
}

// Folder returns where dir is below root, whatever links lead to it, or "" if it is not below.
func Folder(root, dir string) string {
	dir, _ = filepath.Abs(dir)
	dir, err := filepath.EvalSymlinks(dir)
	top, rootErr := os.Stat(root)
	if err != nil || rootErr != nil {
		return ""
	}
	// Folders are compared, and not their names, which a disk may take in any letter case.
	for folder := ""; dir != filepath.Dir(dir); dir, folder = filepath.Dir(dir), filepath.Join(filepath.Base(dir), folder) {
		if here, err := os.Stat(dir); err == nil && os.SameFile(here, top) {
			return folder
		}
	}
	return ""
}
