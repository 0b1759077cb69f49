package step

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/core/settings"
	"muster/internal/core/triage"
	"muster/internal/work/check"
	"muster/internal/work/deps"
	"muster/internal/work/detect"
	"muster/internal/work/workspace"
)

// install is one set-up of one worktree, which starts from the dependencies of an earlier one where it can.
type install struct {
	*try
	detect.Dependencies
	in       *place
	files    workspace.Listing
	commands []settings.Check
	venvs    []string
	// key names all that decides what gets installed, and treeID the files that set-up sees.
	key, treeID string
	// accepted is set when the commit is not an attempt. What an attempt's set-up installs serves that attempt alone.
	accepted bool
	// plain is set when set-up is only well-known installers, and so puts nothing of the source among the dependencies.
	plain bool

	lent bool
	kept deps.Kept
	// before is what the worktree held beside its commit when set-up began.
	before []string
}

func (t *try) install(ctx context.Context, p *place, commit string) (*install, error) {
	files, err := t.list(ctx, commit)
	if err != nil {
		return nil, err
	}
	git := t.job.Git
	in := &install{try: t, in: p, files: files, commands: t.job.Settings.Setup, accepted: commit == git.Base || commit == git.Onto || commit == git.Head}
	if in.commands == nil {
		in.commands = t.detectSetUp(os.DirFS(p.tree.Dir))
	}
	in.Dependencies = detect.Installs(files.Files, os.DirFS(p.tree.Dir))
	venvs, stamp := t.checkout(ctx).Venvs()
	if in.venvs = venvs; in.idle() {
		return in, nil
	}
	sum := sha256.New()
	fmt.Fprintln(sum, settings.Commands(in.commands), stamp, toolchains(p.env))
	inputs := slices.Clone(in.Manifests)
	in.plain = true
	for _, command := range in.commands {
		in.plain = in.plain && detect.OnlyInstalls(os.DirFS(p.tree.Dir), command.Run)
		inputs = append(inputs, detect.Scripts(os.DirFS(p.tree.Dir), command.Run)...)
	}
	for _, input := range inputs {
		fmt.Fprintln(sum, input)
		if file, err := os.Open(filepath.Join(p.tree.Dir, input)); err == nil {
			_, _ = io.Copy(sum, file) // One that cannot be read fails the set-up.
			file.Close()
		}
	}
	in.key = fmt.Sprintf("%.12x", sum.Sum(nil))
	in.treeID, err = t.Repo.Tree(ctx, commit)
	return in, err
}

// toolchains tells one version of an interpreter or compiler from another, since what is installed for one may not suit the next.
func toolchains(env []string) (found []string) {
	folders := filepath.SplitList(getenv(env, "PATH"))
	for _, program := range []string{"node", "python3", "ruby", "php", "rustc", "elixir"} {
		for _, folder := range folders {
			// A worktree's own environment is not there yet, or was made from one of the others.
			if _, err := os.Stat(filepath.Join(folder, "..", "pyvenv.cfg")); err == nil {
				continue
			}
			if info, err := os.Stat(filepath.Join(folder, program)); err == nil {
				found = append(found, fmt.Sprint(program, info.Size(), info.ModTime().Unix()))
				break
			}
		}
	}
	return found
}

func getenv(env []string, name string) (value string) {
	for _, variable := range env {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

func (in *install) idle() bool { return len(in.commands)+len(in.venvs)+len(in.Warm) == 0 }

func (in *install) attemptKey() string { return in.key + "-" + in.treeID }

// lend brings in the dependencies that were installed for the same manifests or, failing that, the checkout's virtual environments.
func (in *install) lend(ctx context.Context, use deps.Use) (err error) {
	dir := in.in.tree.Dir
	key := in.key
	kept, ok := in.Installed.Look(key)
	if !ok {
		key = in.attemptKey()
		kept, _ = in.Installed.Look(key)
	}
	// A room builds from the source anew.
	if in.kept, in.lent, err = in.Installed.Lend(ctx, key, dir, use, use == deps.Agent && kept.Tree == in.treeID); in.lent || err != nil {
		return err
	}
	if in.before, err = in.in.tree.Untracked(ctx); err != nil {
		return err
	}
	if err := deps.Copy(ctx, in.Repo.Root, dir, in.venvs); err != nil {
		return err
	}
	return deps.DropOwnPackages(dir, in.venvs)
}

// complete reports whether an agent's worktree was lent all that set-up would make.
func (in *install) complete() bool {
	return in.lent && !in.kept.Repeat && (in.plain && len(in.kept.Built) == 0 || in.kept.Tree == in.treeID)
}

// run runs the set-up commands, up to the first that fails.
func (in *install) run(ctx context.Context) (ran []check.Result, err error) {
	// Installers go by the manifests' times to tell whether the project itself must be built again.
	for _, manifest := range in.Manifests {
		if info, err := os.Lstat(filepath.Join(in.in.tree.Dir, manifest)); in.lent && err == nil && info.Mode().IsRegular() {
			_ = os.Chtimes(filepath.Join(in.in.tree.Dir, manifest), time.Time{}, time.Now())
		}
	}
	runner := in.runner(in.in)
	runner.Services = in.in.services
	for _, command := range settings.Commands(in.commands) {
		quick := command
		if in.lent {
			quick = detect.Again(command)
		}
		result, err := runner.Once(ctx, quick)
		result.Run, result.SetUp = command, true
		if ran = append(ran, result); err != nil || !result.Passed() {
			return ran, err
		}
	}
	return ran, nil
}

// warm compiles the dependencies of a room that was lent none. If that fails, the checks say why.
func (in *install) warm(ctx context.Context) (ok bool, err error) {
	for _, command := range in.Warm {
		if ran, err := in.runner(in.in).Once(ctx, command); err != nil || !ran.Passed() {
			return false, err
		}
	}
	return true, nil
}

// keep stores what set-up has just installed, for later worktrees. repeat says that it also did something that no copy holds.
func (in *install) keep(ctx context.Context, repeat bool) {
	isFolder := func(path string) bool {
		return slices.Contains(in.venvs, path) || detect.IsDependencyFolder(in.files, path)
	}
	if in.lent || slices.ContainsFunc(in.before, isFolder) {
		return
	}
	after, err := in.in.tree.Untracked(ctx)
	kept := deps.Kept{Tree: in.treeID, Repeat: repeat}
	for _, path := range after {
		if isFolder(path) {
			kept.Folders = append(kept.Folders, path)
		} else if !slices.Contains(in.before, path) {
			kept.Built = append(kept.Built, path)
		}
	}
	key := in.key
	// What may hold the source serves only those very files.
	if !in.accepted || !in.plain && (in.job.Git.Snapshot != "" || deps.HoldsCopies(in.in.tree.Dir, kept.Folders, in.ownFiles())) {
		key = in.attemptKey()
	}
	if err == nil && len(kept.Folders) > 0 {
		err = in.Installed.Keep(ctx, key, in.in.tree.Dir, kept)
	}
	if err != nil {
		fmt.Fprintln(in.log, "The dependencies could not be kept, and will be installed again:", err)
	}
}

// ownFiles are those of which a copy among the dependencies would be no coincidence.
func (in *install) ownFiles() []string {
	return slices.DeleteFunc(slices.Clone(in.files.Files), func(file string) bool {
		_, manifest := slices.BinarySearch(in.Manifests, file)
		return manifest || triage.IsProse(file) || strings.HasPrefix(filepath.Base(file), ".")
	})
}
