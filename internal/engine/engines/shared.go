package engines

import (
	"context"
	"fmt"
	"slices"
	"time"

	"muster/internal/core/text"
	"muster/internal/engine"
)

// This file deals with what a clone shares with its team, if it is configured to have one.

// refreshInterval is how long the team's runs, once fetched, serve a view that stays open.
const refreshInterval = 3 * time.Second

// Find returns the id of the run that begins with prefix: one in the store, or else one of the team's.
func (s *Set) Find(ctx context.Context, prefix string) (string, error) {
	id, err := s.host.Store.Find(prefix)
	if err == nil {
		return id, nil
	}
	if t := s.Team(s.configured().Engine); t != nil {
		if err = t.CatchUp(ctx, 0); err == nil {
			return s.host.Store.Find(prefix)
		}
	}
	return "", err
}

// Refresh brings the team's runs, lessons and decisions into the store. What cannot be reached is a notice.
func (s *Set) Refresh(ctx context.Context) { s.refresh(ctx, refreshInterval) }

// RefreshNow is Refresh, however lately that was done.
func (s *Set) RefreshNow(ctx context.Context) { s.refresh(ctx, 0) }

func (s *Set) refresh(ctx context.Context, maxAge time.Duration) {
	t := s.Team(s.configured().Engine)
	if t == nil {
		return
	}
	before, _ := t.Store.Unfinished()
	if err := t.CatchUp(ctx, maxAge); err != nil {
		t.Warn(fmt.Errorf("the team's latest runs may be missing: %w", err))
	}
	after, _ := t.Store.Unfinished()
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append(before, after...)))) {
		if e, err := s.Of(ctx, id); err == nil && !e.RunsHere() {
			_, err = e.Load(ctx, id)
			t.Warn(err)
		}
	}
}

// Changes signals when any run may have changed, until ctx ends.
func (s *Set) Changes(ctx context.Context) <-chan struct{} {
	if s.Team(s.configured().Engine) != nil {
		go func() {
			for s.Refresh(ctx); engine.Sleep(ctx, refreshInterval) == nil; {
				s.Refresh(ctx)
			}
		}()
	}
	return s.host.Store.Watch(ctx)
}

// Forget drops a lesson here, and for the whole team.
func (s *Set) Forget(ctx context.Context, lesson string) error {
	if t := s.Team(s.configured().Engine); t != nil {
		if err := t.Forget(ctx, lesson); err != nil {
			return err
		}
	}
	return s.host.Store.Forget(lesson)
}

// FreeRemote is the team engine's, and does nothing where there is no team.
func (s *Set) FreeRemote(ctx context.Context, only string) (map[string]int, error) {
	if t := s.Team(s.configured().Engine); t != nil {
		return t.FreeRemote(ctx, only)
	}
	return nil, nil
}

// Condition is the state of one thing that an engine depends on.
type Condition struct {
	Topic, Text string
	// Err is set if runs would fail. Fix is the way out, unless Err names one.
	Err error
	Fix string
}

// Health looks at Temporal, the git remote and the workers. The local engine depends on none of these.
func (s *Set) Health(ctx context.Context) []Condition {
	configured := s.configured()
	t := s.Team(configured.Engine)
	if t == nil {
		return nil
	}
	remote := Condition{"remote", t.Settings.Remote + " can be reached", t.CheckRemote(ctx), "name the one that the team shares in engine.remote"}
	workers, err := t.Workers(ctx)
	found := []Condition{{"temporal", fmt.Sprintf("%s answers, namespace %s", t.Settings.Temporal, t.Settings.Namespace), err, "mend the TEMPORAL_* variables"}, remote}
	if err != nil {
		return found
	}
	return append(found, Condition{"workers", fmt.Sprintf("%s on the queue %s", text.Count(len(workers), "worker"), t.Settings.Queue), t.MissingWorker(workers, configured.NamedAgents()), "muster worker"})
}
