package app

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"muster/internal/config"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/engine/team"
)

// teamPace is how often a view that stays open looks for the team's news.
const teamPace = 3 * time.Second

// configuredEngine is what this clone's configuration says. One that cannot be read names no team.
func (a *App) configuredEngine() settings.Engine {
	if a.checkout == nil {
		return settings.Engine{}
	}
	loaded, _ := config.Load(a.Root(), a.Env, config.Flags{})
	return loaded.Settings.Engine
}

// teamFor returns the team engine with these settings, or nil if they ask for the local one.
func (a *App) teamFor(s *session, chosen settings.Engine) *team.Engine {
	if chosen.Temporal == "" || a.checkout == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if s.teams[chosen] == nil {
		s.teams[chosen] = team.New(chosen, s.journal, s.repo, func(notice string) { a.Notice(notice) })
	}
	return s.teams[chosen]
}

// team returns the configured team engine, or nil.
func (a *App) team(ctx context.Context) (*team.Engine, error) {
	chosen := a.configuredEngine()
	if chosen.Temporal == "" {
		return nil, nil
	}
	s, err := a.writing(ctx)
	if err != nil {
		return nil, err
	}
	return a.teamFor(s, chosen), nil
}

// engineOf returns the engine settings of a run in the journal. One that began in another clone is reached as
// this one is configured to, because machines name a server or a remote differently, and a key must not follow a stranger's address.
func (a *App) engineOf(ctx context.Context, s *session, id string) (settings.Engine, error) {
	if known, ok := s.engines.Load(id); ok {
		return known.(settings.Engine), nil
	}
	first, err := s.journal.First(id)
	if err != nil {
		return settings.Engine{}, err
	}
	var event run.Event
	if json.Unmarshal(first, &event) != nil || event.Started == nil {
		return settings.Engine{}, nil // Loading the run says what is wrong with it.
	}
	chosen := event.Started.Settings.Engine
	if chosen.Temporal != "" && !team.StartedIn(ctx, s.repo, id) {
		if here := a.configuredEngine(); here.Temporal != "" {
			chosen.Temporal, chosen.Remote = here.Temporal, here.Remote
		}
	}
	s.engines.Store(id, chosen)
	return chosen, nil
}

// catchUp brings the team's runs into the journal, if there is a team. What cannot be reached is a notice.
func (a *App) catchUp(ctx context.Context, maxAge time.Duration) {
	t, err := a.team(ctx)
	if err != nil || t == nil {
		return
	}
	before, _ := t.Journal.Unfinished()
	if err := t.CatchUp(ctx, maxAge); err != nil {
		t.Warn(fmt.Errorf("the team's latest runs may be missing: %w", err))
	}
	after, _ := t.Journal.Unfinished()
	loaded := map[string]bool{}
	for _, id := range append(before, after...) {
		if h, err := a.run(ctx, id); err == nil && h.team != nil && !loaded[id] {
			_, err = h.team.Load(ctx, id)
			loaded[id] = true
			t.Warn(err)
		}
	}
}

// TeamHealth looks at Temporal, the git remote and the workers. It finds nothing where runs are local.
func (a *App) TeamHealth(ctx context.Context) []Finding {
	t, err := a.team(ctx)
	if err != nil {
		return []Finding{trouble("team", err, "mend the store first")}
	}
	if t == nil {
		return nil
	}
	remote := Finding{Topic: "remote", Text: t.Settings.Remote + " can be reached"}
	if err := t.CheckRemote(ctx); err != nil {
		remote = trouble("remote", err, "name the one that the team shares in engine.remote")
	}
	workers, err := t.Workers(ctx)
	if err != nil {
		return []Finding{trouble("temporal", err, "mend the TEMPORAL_* variables"), remote}
	}
	findings := []Finding{{Topic: "temporal", Text: fmt.Sprintf("%s answers, namespace %s", t.Settings.Temporal, t.Settings.Namespace)}, remote}
	loaded, _ := config.Load(a.Root(), a.Env, config.Flags{})
	if err := t.Staffed(workers, team.AgentsOf(loaded.Settings)); err != nil {
		return append(findings, trouble("workers", err, "muster worker"))
	}
	return append(findings, Finding{Topic: "workers", Text: fmt.Sprintf("%s on the queue %s", text.Count(len(workers), "worker"), t.Settings.Queue)})
}
