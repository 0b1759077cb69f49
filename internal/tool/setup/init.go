package setup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/app"
	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/work/agent"
)

// Init writes a muster.yaml, unless that would replace or hide a configuration. Its checks are detected or, if inferred, an agent's.
func Init(ctx context.Context, a *app.App, inferred bool) (path, content string, err error) {
	if a.Checkout == nil {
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
	if inferred {
		err = atHead(ctx, a, func(h head) (err error) {
			found, err = infer(ctx, a, h)
			return err
		})
	} else {
		found.Agent, _ = agent.Default(a.Env)
		a.Detect(&found, os.DirFS(a.Root()))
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
func infer(ctx context.Context, a *app.App, h head) (settings.Settings, error) {
	found := h.settings
	stage := plan.Infer()
	found.Checks, found.Setup, found.NotRun, found.Engine = nil, nil, nil, settings.Engine{}
	if err := cmp.Or(a.OutsideStep(), a.FindAgents(&found, plan.Steps([]plan.Stage{stage}, false))); err != nil {
		return found, err
	}
	a.Notice("an agent is reading the project")
	outcome := h.Do(ctx, run.InferJob(found, h.commit))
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
		a.Notice("trying " + settings.OneLine(slices.Concat(found.Setup, found.Checks)))
		checked, err := h.check(ctx, found)
		if err != nil {
			return found, err
		}
		before := len(found.Setup) + len(found.Checks)
		for _, ran := range slices.Concat(checked.Setup, checked.Checks) {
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
