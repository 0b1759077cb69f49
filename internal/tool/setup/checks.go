// Package setup helps a person set a repository up for muster: it shows the configuration, writes a first one, and runs the checks.
package setup

import (
	"cmp"
	"context"
	"os"
	"time"

	"muster/internal/app"
	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/work/step"
)

// Checked is how set-up and the checks went on one commit. Its JSON is part of the public contract.
type Checked struct {
	OK bool `json:"ok"`
	// Verdict says in words why it is, or is not.
	Verdict string            `json:"verdict"`
	Commit  string            `json:"commit"`
	Seconds float64           `json:"seconds"`
	Setup   []run.CheckResult `json:"setup"`
	Checks  []run.CheckResult `json:"checks"`
	NotRun  []string          `json:"not_run"`
}

// head is the person's HEAD, and a way to work on it outside any run.
type head struct {
	*step.Executor
	commit   string
	settings settings.Settings
	notice   func(string)
}

// atHead calls do, and then removes the worktrees that it used.
func atHead(ctx context.Context, a *app.App, do func(head) error) error {
	if a.Checkout == nil {
		return fail.Invalid("checks run on a commit, and %s is not in a git repository\nrun git init, or go to your project", a.Dir)
	}
	commit, _, err := a.Checkout.Head(ctx)
	if err != nil || commit == "" {
		return cmp.Or[error](err, fail.Invalid("checks run on a commit, and this repository has none yet\ncommit your files first"))
	}
	p, err := a.PlannerAt(ctx, app.Options{}, commit)
	if err != nil {
		return err
	}
	logs, err := os.MkdirTemp("", "muster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(logs)
	executor := a.Executor(app.ChecksPool)
	executor.Logs = step.Logs(logs)
	// Another process may be using them, and then removes them itself.
	defer func() { _ = executor.Tidy(context.WithoutCancel(ctx)) }()
	return do(head{executor, commit, p.Settings, a.Notice})
}

// Checks runs set-up and the checks on the person's HEAD, in a clean room.
func Checks(ctx context.Context, a *app.App) (checked Checked, err error) {
	err = atHead(ctx, a, func(h head) error {
		if edited, _ := a.Checkout.Dirty(ctx); edited {
			a.Notice("the checks run on HEAD, and do not see your uncommitted edits")
		}
		checked, err = h.check(ctx, h.settings)
		return err
	})
	return checked, err
}

func (h head) check(ctx context.Context, with settings.Settings) (Checked, error) {
	began := time.Now()
	results, err := h.TryChecks(ctx, with, h.commit, h.notice)
	checked := Checked{Commit: h.commit, Seconds: time.Since(began).Seconds(), Setup: []run.CheckResult{}, Checks: []run.CheckResult{}, NotRun: with.GatesNotRun()}
	failed := 0
	for _, ran := range results {
		if !ran.Passed() {
			failed++
		}
		if ran.SetUp {
			checked.Setup = append(checked.Setup, ran)
		} else {
			checked.Checks = append(checked.Checks, ran)
		}
	}
	_, suiteNotRun := with.SuiteNotRun()
	switch {
	case failed > 0 && len(checked.Checks) == 0:
		checked.Verdict = "set-up failed, so no check ran"
	case failed > 0:
		checked.Verdict = text.Count(failed, "check") + " failed"
	case suiteNotRun:
		checked.Verdict = "the main suite cannot run here, so no run would be verified"
	case len(checked.Checks) == 0:
		checked.Verdict = "no check was found or configured; list yours under `checks` in muster.yaml, or try muster init --infer"
	default:
		checked.OK, checked.Verdict = true, text.Count(len(checked.Checks), "check")+" passed"
	}
	return checked, err
}
