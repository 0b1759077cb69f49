package step

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/work/check"
	"muster/internal/work/detect"
	"muster/internal/work/paths"
	"muster/internal/work/workspace"
)

// inspectedSize is how much of a changed file is read.
const inspectedSize = 1 << 20

// inspect reads a change before any check runs: for checks that the run lacks, for
// edits to what the checks mean, for source files, and for paths that only exist on this machine.
func (t *try) inspect(ctx context.Context, diff workspace.Diff) error {
	t.changed = diff.Files
	if err := t.leaseRoom(ctx, workspace.Want{Commit: t.outcome.Commit}); err != nil {
		return err
	}
	files, change := os.DirFS(t.room.Dir), t.outcome.Change
	if !t.findChecks(files) {
		change.Weakened = append(change.Weakened, t.changedScripts(ctx, files)...)
	}
	if err := t.addNewChecks(ctx); err != nil {
		return err
	}
	var local, outside []string
	for _, file := range diff.Files {
		content, link := readStart(filepath.Join(t.room.Dir, file))
		if bytes.Contains(content, []byte(t.Pool.Dir()+"/")) || strings.HasPrefix(link, t.Pool.Dir()+"/") || strings.HasPrefix(link+"/", t.Repo.Root+"/") {
			local = append(local, file)
		} else if link != "" && t.leadsToUncommittedCode(file) {
			outside = append(outside, file)
		}
		if content != nil && check.IsSource(file, content) {
			change.Sources = append(change.Sources, file)
		}
	}
	if len(local) > 0 {
		t.problem("These name a worktree or the person's checkout by its absolute path, which no clone has; make it relative: " + text.List(local, 20))
	}
	if len(outside) > 0 {
		t.problem("These are links to code outside the branch, which no clone has; commit the code itself: " + text.List(outside, 20))
	}
	return nil
}

// leadsToUncommittedCode reports whether a link in the room leads to the person's checkout, or to a source file outside the room.
func (t *try) leadsToUncommittedCode(link string) bool {
	target := paths.Real(filepath.Join(t.room.Dir, link))
	return !paths.Within(target, paths.Real(t.room.Dir)) && (paths.Within(target, paths.Real(t.Repo.Root)) || check.IsSource(link, nil))
}

// readStart returns the start of a file, or a link's target, or neither.
func readStart(path string) (content []byte, link string) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		link, _ = os.Readlink(path)
		return nil, link
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, ""
	}
	defer file.Close()
	content, _ = io.ReadAll(io.LimitReader(file, inspectedSize))
	return content, ""
}

// changedScripts names the changed files that say what a check or set-up does. The
// commands are fixed at the start, but a script that one of them reaches can still be made to pass.
func (t *try) changedScripts(ctx context.Context, files fs.FS) (found []string) {
	versions := []fs.FS{files}
	deleted := func(file string) bool { _, err := fs.Stat(files, file); return err != nil }
	if slices.ContainsFunc(t.changed, deleted) {
		before, _ := t.Repo.List(ctx, t.job.Git.Since) // The diff was just taken against it.
		versions = append(versions, before)
	}
	left := slices.Clone(t.changed)
	for _, command := range settings.Commands(slices.Concat(t.job.Settings.Checks, t.job.Settings.Setup)) {
		var scripts []string
		for _, version := range versions {
			scripts = append(scripts, detect.Scripts(version, command)...)
		}
		for _, script := range scripts {
			if i := slices.Index(left, script); i >= 0 {
				found, left = append(found, script+": changed, and `"+command+"` runs it"), slices.Delete(left, i, i+1)
			}
		}
	}
	return found
}

// findChecks looks for checks and set-up while the run has none, and reports whether it found some.
func (t *try) findChecks(files fs.FS) bool {
	configured := &t.job.Settings
	if configured.Checks != nil {
		return false
	}
	found := t.detect(files)
	if len(found.Checks) == 0 {
		return false
	}
	t.outcome.Found, configured.Checks = &run.Found{Checks: found.Checks, Setup: found.Setup, NotRun: found.NotRun}, found.Checks
	if configured.Setup == nil {
		configured.Setup = found.Setup
	}
	return true
}

func (t *try) detect(files fs.FS) detect.Found {
	return detect.Checks(files, detect.Here(t.Repo.Root, t.Env))
}

// detectSetUp is for a run that began with none: its work may have brought the first manifest.
func (t *try) detectSetUp(files fs.FS) []settings.Check {
	if checks := t.job.Settings.Checks; len(checks) > 0 && !checks[0].Detected {
		return detect.SetupFor(files, detect.Here(t.Repo.Root, t.Env), checks)
	}
	return t.detect(files).Setup
}
