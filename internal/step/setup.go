package step

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"muster/internal/check"
	"muster/internal/plan"
	"muster/internal/result"
	"muster/internal/run"
	"muster/internal/settings"
	"muster/internal/triage"
)

// failedSetUp is a set-up command that did not work.
type failedSetUp struct {
	run.CheckResult
	detected bool
}

// needsSetUp reports whether the step's agent may want to build or test. Prose needs neither.
func (t *try) needsSetUp() bool {
	job := t.job
	if change := job.Context.Change; change != nil {
		return job.Stage.Checked && slices.ContainsFunc(change.Files, func(file string) bool { return !triage.IsProse(file) })
	}
	return job.Step.Kind == result.Build && job.Step.Role != "writer"
}

// setUp makes the worktree, which holds commit, ready to build, unless it is so already.
func (t *try) setUp(ctx context.Context, commit string) (*failedSetUp, error) {
	commands := t.job.Settings.Setup
	if commands == nil {
		_, commands = check.Detect(os.DirFS(t.tree.Dir))
	}
	ready := len(commands) == 0 || t.isSetUp(ctx, commit, commands)
	if ready {
		return nil, nil
	}
	t.tree.SetStamp("")
	var failed *failedSetUp
	for _, command := range commands {
		ran, err := t.runner().Check(ctx, command.Run)
		if err != nil {
			return nil, err
		}
		if ran.Status == run.CheckFailed {
			failed = &failedSetUp{ran, command.Detected}
			break
		}
	}
	leftovers, err := t.tree.Edited(ctx)
	if err != nil {
		return nil, err
	}
	// What git does not ignore goes when the worktree is reused, and must be made again.
	if failed == nil && len(leftovers) == 0 {
		t.tree.SetStamp(commit + "\n" + names(commands))
	}
	return failed, t.tree.Disown(leftovers)
}

// isSetUp reports whether the same commands ran here, on the same manifests.
func (t *try) isSetUp(ctx context.Context, commit string, commands []settings.Check) bool {
	at, ran, _ := strings.Cut(t.tree.Stamp(), "\n")
	if ran != names(commands) {
		return false
	}
	if at == commit {
		return true
	}
	diff, err := t.Repo.Change(ctx, at, commit)
	return err == nil && !slices.ContainsFunc(diff.Files, func(file string) bool { return slices.Contains(check.Manifests, path.Base(file)) })
}

func names(commands []settings.Check) string {
	var runs []string
	for _, command := range commands {
		runs = append(runs, command.Run)
	}
	return strings.Join(runs, "\n")
}

// detect looks for checks and set-up in the worktree, while the run has none.
func (t *try) detect() {
	configured := &t.job.Settings
	if configured.Checks != nil {
		return
	}
	checks, setup := check.Detect(os.DirFS(t.tree.Dir))
	if len(checks) == 0 {
		return
	}
	t.outcome.Found, configured.Checks = &run.Found{Checks: checks, Setup: setup}, checks
	if configured.Setup == nil {
		configured.Setup = setup
	}
}

// checker is a runner whose every command sees the commit's own files, whatever the one
// before did to them. New files of a check that passed stay, as the next may need what it built.
func (t *try) checker() check.Runner {
	runner := t.runner()
	runner.Before = func(ctx context.Context) error {
		if t.lastCommand == nil {
			return nil
		}
		return t.tree.Restore(ctx)
	}
	runner.After = func(ran run.CheckResult) { t.lastCommand = &ran }
	return runner
}

func (t *try) runner() check.Runner {
	return check.Runner{Dir: t.tree.Dir, Env: t.env, Timeout: t.job.Settings.Timeouts.Check, Confine: t.confine, Hold: t.Hold, Log: t.log}
}

// prepare makes the worktree ready for the agent.
func (t *try) prepare(ctx context.Context, commit string) error {
	files := map[string]string{}
	for _, document := range t.job.Context.Documents {
		ownDraft := document.Path == t.job.Stage.Output && t.job.Git.Work != ""
		if strings.HasPrefix(document.Path, plan.StoreOnly+"/") && !ownDraft {
			files[document.Path] = document.Text
		}
	}
	if t.needsSetUp() {
		failed, err := t.setUp(ctx, commit)
		if err != nil {
			return err
		}
		// An author may be there to mend it, so a second try goes ahead.
		if failed != nil && !failed.detected && t.job.Git.Work == "" && t.job.Try == 1 && t.job.Step.Kind == result.Build {
			return fmt.Errorf("the set-up `%s` failed; mend it, or resume to let the author go ahead without it:\n%s", failed.Run, failed.Output)
		}
	}
	return t.write(files)
}
