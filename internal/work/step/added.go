package step

import (
	"context"
	"slices"

	"muster/internal/core/lists"
	"muster/internal/core/settings"
	"muster/internal/work/detect"
)

// Checks and set-up are detected on the base, but a change may add a module or a dependency. What that needs is worked out for
// each commit, and only ever added. Commands that the person has written have to see to it themselves.

// addNewChecks adds, for this try, the checks of the modules that the outcome's commit has and the base lacks.
func (t *try) addNewChecks(ctx context.Context) error {
	checks := &t.job.Settings.Checks
	if !wereDetected(*checks) {
		return nil
	}
	base, err := t.Repo.List(ctx, t.job.Git.Base)
	if err != nil {
		return err
	}
	files, err := t.Repo.List(ctx, t.outcome.Commit)
	if err != nil || !detect.AddsManifest(base.Files, files.Files) {
		return err
	}
	found := t.detect(files)
	*checks = withNew(*checks, found.Checks)
	for _, check := range lists.Without(found.NotRun, t.job.Settings.NotRun...) {
		t.notice("the change brings a check that was not run: " + check.String())
	}
	return nil
}

// addNewSetUp adds the set-up of new modules, and installs new requirements into the copy of the checkout's virtual environment.
func (in *install) addNewSetUp(ctx context.Context) error {
	setUp, commit := in.job.Settings.Setup, in.job.Git.Base
	if commit == "" || commit == in.target.commit || !wereDetected(setUp) && (setUp != nil || len(in.venvs) == 0) {
		return nil
	}
	base, err := in.Repo.List(ctx, commit)
	if err != nil {
		return err
	}
	if len(in.venvs) > 0 {
		in.commands = withNew(detect.UpdateVenv(base, in.files, detect.Here(in.Repo.Root, in.Env)), in.commands)
	}
	if setUp != nil && detect.AddsManifest(base.Files, in.files.Files) {
		in.commands = withNew(in.commands, in.detectSetUp(in.files))
	}
	return nil
}

func wereDetected(commands []settings.Check) bool { return len(commands) > 0 && commands[0].Detected }

// withNew returns the commands, and after them those of the others that they lack.
func withNew(commands, others []settings.Check) []settings.Check {
	known := settings.Commands(commands)
	return slices.Concat(commands, lists.Filter(others, func(c settings.Check) bool { return !slices.Contains(known, c.Run) }))
}
