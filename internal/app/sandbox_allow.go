package app

import (
	"context"
	"reflect"

	"muster/internal/config"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/engine/team"
)

// takeInAllowed has a strict run that is put back to work follow sandbox_allow as it is now, since that is where the person is sent when something is blocked.
func (a *App) takeInAllowed(ctx context.Context) command {
	return func(r loaded) ([]run.Event, error) {
		if r.Settings.Sandbox != settings.StrictSandbox {
			return nil, nil
		}
		configured := a.configuredNow(config.Flags{})
		if configured == nil {
			return nil, nil
		}
		return r.Allow(a.allowedNow(ctx, r, configured.SandboxAllow)), nil
	}
}

// configuredNow returns the settings that a new run would have, or nil if they cannot be read.
func (a *App) configuredNow(flags config.Flags) *settings.Settings {
	loaded, err := config.Load(a.Root(), a.Env, flags)
	if err != nil {
		a.Notice("the run keeps the settings that it began with, because yours cannot be read: " + err.Error())
		return nil
	}
	return &loaded.Settings
}

// allowedNow returns what the run's sandbox is to let through, given what this checkout's configuration lists.
func (a *App) allowedNow(ctx context.Context, r loaded, listed settings.SandboxAllow) settings.SandboxAllow {
	had := r.Settings.SandboxAllow
	// A teammate's clone lacks what the run's starter has not committed, so it can only add.
	if !r.engine.RunsHere() && !team.StartedIn(ctx, a.Repo, r.id) {
		listed = had.With(listed)
	}
	if !reflect.DeepEqual(listed, had) && a.showsUnmergedWork(ctx, r.State) {
		a.Notice("sandbox_allow is not read again while your checkout shows the run's work, since an agent may have edited it; switch back to your own branch first")
		return had
	}
	return listed
}

// showsUnmergedWork reports whether the checkout is on commits of the run, other than by a merge into its base.
func (a *App) showsUnmergedWork(ctx context.Context, state *run.State) bool {
	if a.Checkout == nil || !state.HasBranch() {
		return false
	}
	head, branch, _ := a.Checkout.Head(ctx) // With no commit there, nothing is shared.
	shared, _ := a.Repo.MergeBase(ctx, head, state.Tip)
	if shared == "" || branch != "" && branch == a.baseRef(ctx, state) {
		return false
	}
	older, _ := a.Repo.IsAncestor(ctx, shared, state.TipBase)
	return !older
}
