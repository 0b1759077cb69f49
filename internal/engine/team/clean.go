package team

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/internal/core/run"
)

// Parcels returns the remote's private refs, by run.
func (e *Engine) Parcels(ctx context.Context) (map[string][]string, error) {
	const private = "refs/muster/"
	refs, err := e.Repo.RemoteRefs(ctx, e.Settings.Remote, private+"*")
	byRun := map[string][]string{}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if id, _, _ := strings.Cut(strings.TrimPrefix(ref, private), "/"); strings.HasPrefix(ref, parcelRefs(id)) {
			byRun[id] = append(byRun[id], ref)
		}
	}
	return byRun, err
}

// Remove deletes parcels from the remote, if their run has ended, once this clone has copies.
// They were listed before that was seen, so none is of a later revision. The run's record stays.
func (e *Engine) Remove(ctx context.Context, id string, parcels []string) (removed bool, err error) {
	// The workflow of a run that has just ended is still exporting it.
	for began, open := time.Now(), true; open; {
		var ended bool
		err := e.mirror(ctx, id, func(r *replica) {
			open, ended, r.fetched = r.open, r.state.End != nil && r.state.Paused == nil, time.Time{}
		})
		if err != nil || !ended || time.Since(began) > 3*claimGrace {
			return false, err
		}
		if open {
			time.Sleep(glance)
		}
	}
	var s *run.State
	if s, err = e.Journal.Load(id); err != nil || s.End == nil {
		return false, err
	}
	if _, err := e.export(ctx, id); err != nil {
		return false, err
	}
	if err := e.fetch(ctx, parcelRefs(id)+"*"); err != nil {
		return false, err
	}
	return true, e.Repo.DeleteRemote(ctx, e.Settings.Remote, parcels...)
}
