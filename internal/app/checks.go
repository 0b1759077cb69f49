package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/config"
	"muster/internal/core/brief"
	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/work/agent"
	"muster/internal/work/step"
)

// Tried is how set-up and the checks went on one commit. Its JSON is part of the public contract.
type Tried struct {
	OK bool `json:"ok"`
	// Verdict says in words why it is, or is not.
	Verdict string            `json:"verdict"`
	Commit  string            `json:"commit"`
	Seconds float64           `json:"seconds"`
	Setup   []run.CheckResult `json:"setup"`
	Checks  []run.CheckResult `json:"checks"`
	NotRun  []string          `json:"not_run"`
}

// trialPool names the worktrees that belong to no run.
const trialPool = "checks"

// trial is the person's HEAD, and a way to work on it outside any run.
type trial struct {
	*step.Executor
	commit   string
	settings settings.Settings
}

// withTrial removes the trial's worktrees afterwards.
func (a *App) withTrial(ctx context.Context, do func(trial) error) error {
	if a.checkout == nil {
		return fail.Invalid("checks run on a commit, and %s is not in a git repository\nrun git init, or go to your project", a.Dir)
	}
	commit, _, err := a.checkout.Head(ctx)
	if err != nil || commit == "" {
		return cmp.Or[error](err, fail.Invalid("checks run on a commit, and this repository has none yet\ncommit your files first"))
	}
	p, err := a.plannerAt(ctx, Options{}, func() (string, error) { return commit, nil })
	if err != nil {
		return err
	}
	logs, err := os.MkdirTemp("", "muster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(logs)
	executor := &step.Executor{
		Repo: a.checkout, Pool: a.poolOf(a.checkout, trialPool), Installed: a.installed(a.checkout), Env: a.Env,
		Logs: step.Logs(logs), Memory: func() (brief.Memory, error) { return brief.Memory{}, nil },
	}
	// Another trial may be using them, and then removes them itself.
	defer func() { _ = executor.Tidy(context.WithoutCancel(ctx)) }()
	return do(trial{executor, commit, p.settings})
}

// TryChecks runs set-up and the checks on the person's HEAD, in a clean room.
func (a *App) TryChecks(ctx context.Context) (tried Tried, err error) {
	err = a.withTrial(ctx, func(t trial) error {
		if edited, _ := a.checkout.Dirty(ctx); edited {
			a.Notice("the checks run on HEAD, and do not see your uncommitted edits")
		}
		tried, err = t.try(ctx, t.settings)
		return err
	})
	return tried, err
}

func (t trial) try(ctx context.Context, with settings.Settings) (Tried, error) {
	began := time.Now()
	results, err := t.TryChecks(ctx, with, t.commit)
	tried := Tried{Commit: t.commit, Seconds: time.Since(began).Seconds(), Setup: []run.CheckResult{}, Checks: []run.CheckResult{}, NotRun: with.GatesNotRun()}
	failed := 0
	for _, ran := range results {
		if !ran.Passed() {
			failed++
		}
		if ran.SetUp {
			tried.Setup = append(tried.Setup, ran)
		} else {
			tried.Checks = append(tried.Checks, ran)
		}
	}
	_, suiteNotRun := with.SuiteNotRun()
	switch {
	case failed > 0 && len(tried.Checks) == 0:
		tried.Verdict = "set-up failed, so no check ran"
	case failed > 0:
		tried.Verdict = text.Count(failed, "check") + " failed"
	case suiteNotRun:
		tried.Verdict = "the main suite cannot run here, so no run would be verified"
	case len(tried.Checks) == 0:
		tried.Verdict = "no check was found or configured; list yours under `checks` in muster.yaml, or try muster init --infer"
	default:
		tried.OK, tried.Verdict = true, text.Count(len(tried.Checks), "check")+" passed"
	}
	return tried, err
}

// Init writes a muster.yaml, unless that would replace or hide a configuration. Its checks are detected or, with infer, an agent's.
func (a *App) Init(ctx context.Context, infer bool) (path, content string, err error) {
	if a.checkout == nil {
		return "", "", fail.Invalid("muster.yaml belongs in a git repository, and %s is not in one\nrun git init, or go to your project", a.Dir)
	}
	entries, _ := os.ReadDir(a.Root())
	for _, entry := range entries {
		switch strings.TrimPrefix(strings.ToLower(entry.Name()), ".") {
		case "muster.yaml", "muster.yml", "muster.yaml.txt", "swarm.yaml":
			return "", "", fail.Invalid("%s configures this repository already, and was left as it is\nsee what it sets: muster config", entry.Name())
		}
	}
	var found settings.Settings
	if infer {
		err = a.withTrial(ctx, func(t trial) (err error) {
			found, err = a.infer(ctx, t)
			return err
		})
	} else {
		found.Agent, _ = agent.Default(a.Env)
		a.detect(&found, os.DirFS(a.Root()))
	}
	if err != nil {
		return "", "", err
	}
	path, content = filepath.Join(a.Root(), "muster.yaml"), config.Starter(found)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", "", err
	}
	_, err = file.WriteString(content)
	return path, content, errors.Join(err, file.Close())
}

// infer has an agent propose checks and set-up, and returns the settings with those that run on HEAD.
func (a *App) infer(ctx context.Context, t trial) (settings.Settings, error) {
	found := t.settings
	stage := plan.Infer()
	found.Checks, found.Setup, found.NotRun, found.Engine = nil, nil, nil, settings.Engine{}
	if err := cmp.Or(a.outsideStep(), a.findAgents(&found, plan.Steps([]plan.Stage{stage}, false))); err != nil {
		return found, err
	}
	a.Notice("an agent is reading the project")
	outcome := t.Do(ctx, run.InferJob(found, t.commit))
	if outcome.Found == nil {
		if outcome.Fault == nil {
			return found, cmp.Or(ctx.Err(), errors.New("the agent proposed nothing"))
		}
		return found, fail.New(fail.ParamInfer, "the agent proposed no checks: %s\ntry again, or write what muster detects with: muster init", outcome.Fault.Message)
	}
	// With set-up left open, what muster detects would run beside the agent's checks, unseen.
	found.Checks, found.Setup = outcome.Found.Checks, append([]settings.Check{}, outcome.Found.Setup...)
	// A command that goes may have been what made another pass, so those that are left are tried again.
	for len(found.Checks) > 0 {
		a.Notice("trying " + commandsOf(slices.Concat(found.Setup, found.Checks)))
		tried, err := t.try(ctx, found)
		if err != nil {
			return found, err
		}
		before := len(found.Setup) + len(found.Checks)
		for _, ran := range slices.Concat(tried.Setup, tried.Checks) {
			// A suite with some failing tests did run, and a run can excuse those.
			switch {
			case len(ran.Rewrote) > 0:
				a.Notice("left out: `" + ran.Run + "` rewrites " + text.List(ran.Rewrote, 5))
			case ran.Passed():
				continue
			case ran.SetUp || !ran.OnlyTests:
				a.Notice("left out: " + ran.Failure())
			default:
				a.Notice("kept, though some of its tests fail: " + ran.Run)
				continue
			}
			refused := func(c settings.Check) bool { return c.Run == ran.Run }
			found.Setup, found.Checks = slices.DeleteFunc(found.Setup, refused), slices.DeleteFunc(found.Checks, refused)
		}
		if len(found.Setup)+len(found.Checks) == before {
			return found, nil
		}
	}
	return found, fail.New(fail.ToolExec, "the agent proposed no check that runs on HEAD, so nothing was written\nwrite what muster detects with: muster init")
}
