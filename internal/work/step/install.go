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
	"muster/internal/work/proc"
	"muster/internal/work/workspace"
)

// install is one set-up of one worktree, which starts from the dependencies of an earlier one where it can.
type install struct {
	*try
	detect.Dependencies
	target   *worktree
	files    workspace.Listing
	commands []settings.Check
	// venvs are the Python virtual environments of the checkout.
	venvs []string
	// key names all that decides what gets installed, and treeID the files that set-up sees.
	key, treeID string
	// onlyInstallers is set when set-up is only well-known installers, and so puts nothing of the source among the dependencies.
	onlyInstallers bool

	// restored is set if the worktree was given the stored dependencies that kept describes.
	restored bool
	kept     deps.Kept
	// before is what the worktree held beside its commit when set-up began.
	before []string
}

func (t *try) newInstall(ctx context.Context, w *worktree) (*install, error) {
	commit, onDisk := w.commit, os.DirFS(w.Dir)
	files, err := t.Repo.List(ctx, commit)
	if err != nil {
		return nil, err
	}
	in := &install{try: t, target: w, files: files, commands: t.job.Settings.Setup}
	if in.commands == nil {
		in.commands = t.detectSetUp(onDisk)
	}
	in.Dependencies = detect.Installs(files.Files, onDisk)
	venvs, stamp := t.checkoutEnvironment(ctx).Venvs()
	in.venvs = venvs
	if err := in.addNewSetUp(ctx); err != nil || in.nothingToDo() {
		return in, err
	}
	sum := sha256.New()
	fmt.Fprintln(sum, settings.Commands(in.commands), stamp, toolchains(w.env))
	if t.isStrict() {
		fmt.Fprintln(sum, settings.StrictSandbox) // What a stranger's change has installed must never run outside.
	}
	inputs := slices.Clone(in.Manifests)
	in.onlyInstallers = true
	for _, command := range in.commands {
		in.onlyInstallers = in.onlyInstallers && detect.OnlyInstalls(onDisk, command.Run)
		inputs = append(inputs, detect.Scripts(onDisk, command.Run)...)
	}
	for _, input := range inputs {
		fmt.Fprintln(sum, input)
		if file, err := os.Open(filepath.Join(w.Dir, input)); err == nil {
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
	folders := filepath.SplitList(proc.Getenv(env, "PATH"))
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

func (in *install) nothingToDo() bool { return len(in.commands)+len(in.venvs)+len(in.Warm) == 0 }

// sourceKey is the key of an install that serves only the very same files.
func (in *install) sourceKey() string { return in.key + "-" + in.treeID }

// restore copies in the dependencies that were installed for the same manifests or, failing that, the checkout's virtual environments.
func (in *install) restore(ctx context.Context) (err error) {
	dir, use := in.target.Dir, deps.Agent
	if in.target.isRoom {
		use = deps.Room
	} else if in.target.isThrowaway {
		use = deps.Throwaway
	}
	key := in.key
	kept, ok := in.Installed.Look(key)
	if !ok {
		key = in.sourceKey()
		kept, _ = in.Installed.Look(key)
	}
	// What set-up built from the source goes only to an agent with the same files. A room builds it anew.
	if in.kept, in.restored, err = in.Installed.Lend(ctx, key, dir, use, use != deps.Room && kept.Tree == in.treeID); in.restored || err != nil {
		return err
	}
	if in.before, err = in.target.Untracked(ctx); err != nil {
		return err
	}
	if err := deps.Copy(ctx, in.checkout(), dir, in.venvs); err != nil {
		return err
	}
	return deps.DropOwnPackages(dir, in.venvs)
}

// run restores the stored dependencies, if there are any, and runs the set-up commands over them.
// An agent's worktree skips the commands if it was given all that they would make.
func (in *install) run(ctx context.Context) ([]check.Result, error) {
	if err := in.restore(ctx); err != nil {
		return nil, err
	}
	if in.target.isRoom {
		return in.runCommands(ctx)
	}
	if in.restored && replacesSetUp(in.kept, in.treeID, in.onlyInstallers) {
		return nil, nil
	}
	results, err := in.runCommands(ctx)
	if err == nil && setUpFailed(results) {
		return in.runCommands(ctx) // A download may fail once.
	}
	return results, err
}

// runCommands runs the set-up commands, up to the first that fails.
func (in *install) runCommands(ctx context.Context) (ran []check.Result, err error) {
	// Installers go by the manifests' times to tell whether the project itself must be built again.
	for _, manifest := range in.Manifests {
		if info, err := os.Lstat(filepath.Join(in.target.Dir, manifest)); in.restored && err == nil && info.Mode().IsRegular() {
			_ = os.Chtimes(filepath.Join(in.target.Dir, manifest), time.Time{}, time.Now())
		}
	}
	runner := in.runner(in.target)
	runner.Services = in.target.services
	for _, command := range settings.Commands(in.commands) {
		quick := command
		if in.restored {
			quick = detect.Again(command)
		}
		result, err := runner.Once(ctx, quick)
		result.Run, result.SetUp = command, true
		in.noteFilesOfCheckout(ctx, in.target, &result)
		if ran = append(ran, result); err != nil || !result.Passed() {
			return ran, err
		}
	}
	return ran, nil
}

// store compiles the dependencies that set-up has just installed, and stores them for later worktrees.
// lasts says that set-up left no service running, and no file that git would clean away.
func (in *install) store(ctx context.Context, lasts bool) error {
	// Compiling is left to a clean room, so that the agent can start.
	if len(in.Warm) > 0 && !in.target.isRoom {
		return nil
	}
	for _, command := range in.Warm {
		// If it fails, the checks will say why.
		if ran, err := in.runner(in.target).Once(ctx, command); err != nil || !ran.Passed() {
			return err
		}
	}
	isFolder := func(path string) bool {
		return slices.Contains(in.venvs, path) || detect.IsDependencyFolder(in.files, path)
	}
	// Nobody can say what is in a folder that was there before set-up.
	if slices.ContainsFunc(in.before, isFolder) {
		return nil
	}
	after, err := in.target.Untracked(ctx)
	kept := deps.Kept{Tree: in.treeID, Repeat: !lasts || in.target.HasSideEffects()}
	for _, path := range after {
		if isFolder(path) {
			kept.Folders = append(kept.Folders, path)
		} else if !slices.Contains(in.before, path) {
			kept.Built = append(kept.Built, path)
		}
	}
	key := in.key
	holdsSource := func() bool { return deps.HoldsCopies(in.target.Dir, kept.Folders, in.ownFiles()) }
	if !servesOtherCommits(in.job.Git, in.target.commit, in.onlyInstallers, holdsSource) {
		key = in.sourceKey()
	}
	if err == nil && len(kept.Folders) > 0 {
		err = in.Installed.Keep(ctx, key, in.target.Dir, kept)
	}
	if err != nil {
		fmt.Fprintln(in.log, "The dependencies could not be kept, and will be installed again:", err)
	}
	return nil
}

// ownFiles returns the project's files that no package would also have by chance.
func (in *install) ownFiles() []string {
	return slices.DeleteFunc(slices.Clone(in.files.Files), func(file string) bool {
		_, manifest := slices.BinarySearch(in.Manifests, file)
		return manifest || triage.IsProse(file) || strings.HasPrefix(filepath.Base(file), ".")
	})
}
