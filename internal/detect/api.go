// Package detect finds a project's own checks, and tells what a command really runs.
package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"muster/internal/settings"
)

// Found is what a repository's files say about how to check it.
type Found struct {
	Checks, Setup []settings.Check
	NotRun        []settings.NotRun
}

// Checks finds the checks of the repository in fsys, and the set-up that they need.
func Checks(fsys fs.FS, _ Machine) Found {
	checks, setup := detect(fsys)
	return Found{Checks: checks, Setup: setup}
}

// Scripts returns the files of the repository that define what a command does.
func Scripts(fsys fs.FS, command string) []string {
	f := folder{fsys, "."}
	return slices.DeleteFunc(f.find(1<<30, func(string) bool { return true }), func(file string) bool { return !defines(file, command) })
}

// Linters are the programs that do nothing but lint or format.
var Linters = []string{"eslint", "xo", "prettier", "biome", "ruff", "flake8", "black", "gofmt", "golangci-lint"}

// OnlyLints reports whether all that a command runs is known linters or formatters.
func OnlyLints(_ fs.FS, command string) bool {
	all := words(command)
	return !strings.ContainsAny(command, "&|;") && (len(all) > 0 && slices.Contains(Linters, all[0]) || strings.HasPrefix(command, "go vet"))
}

// RanToEnd reports whether a command that failed, with this many finished reports of test runners in its output, had nothing left to run.
func RanToEnd(_ fs.FS, command string, reports int) bool {
	if strings.HasPrefix(command, "cd ") {
		_, command, _ = strings.Cut(command, "&&")
	}
	return reports > 0 && !strings.ContainsAny(command, "&|;")
}

// Dependencies says what decides a repository's installed dependencies.
type Dependencies struct {
	// Manifests are the tracked files whose content decides what is installed.
	Manifests []string
	// Warm commands precompile third-party code into a dependency folder. Their failure is harmless.
	Warm []string
}

// Installs describes the dependencies of a repository with these tracked files, which are sorted.
func Installs(files []string, _ fs.FS) (d Dependencies) {
	for _, file := range files {
		if slices.Contains(manifests, path.Base(file)) {
			d.Manifests = append(d.Manifests, file)
		}
	}
	return d
}

// IsDependencyFolder reports whether an untracked path holds installed dependencies.
func IsDependencyFolder(fsys fs.FS, name string) bool {
	name = path.Clean(name)
	beside := folder{fsys, path.Dir(name)}
	switch path.Base(name) {
	case "node_modules", ".venv", "venv", ".tox", ".nox", ".pnp.cjs", ".pnp.loader.mjs":
		return true
	case "vendor":
		return beside.has("composer.json", "Gemfile")
	case "deps":
		return beside.has("mix.exs")
	case "target":
		return beside.has("Cargo.toml")
	}
	return false
}

// Again returns the set-up command to use when its dependencies are in place already.
func Again(command string) string {
	return strings.ReplaceAll(command, "npm ci", "npm install --no-save --prefer-offline --no-audit --no-fund")
}
