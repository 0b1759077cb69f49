package team

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/internal/core/run"
)

// Free keeps the worktrees of a run that has work to do, since this clone may be a worker's.
func (e *Engine) Free(ctx context.Context, id string) (bool, error) {
	return e.RemoveWorktrees(ctx, e, id, func(s *run.State) bool { return s.Status(true) == run.Running })
}

// FreeRemote deletes the private refs on the remote of one run or, with no id, of all that have ended.
// For each run that has such refs, it returns how many it deleted.
func (e *Engine) FreeRemote(ctx context.Context, only string) (map[string]int, error) {
	const private = "refs/muster/"
	refs, err := e.Repo.RemoteRefs(ctx, e.Settings.Remote, private+"*")
	if err != nil {
		return nil, err
	}
	byRun := map[string][]string{}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if id, _, _ := strings.Cut(strings.TrimPrefix(ref, private), "/"); strings.HasPrefix(ref, parcelRefs(id)) && (only == "" || id == only) {
			byRun[id] = append(byRun[id], ref)
		}
	}
	deleted := map[string]int{}
	for id, refs := range byRun {
		if start, err := e.Store.Start(id); err != nil || start.Settings.Engine.Temporal == "" {
			continue
		}
		removed, err := e.remove(ctx, id, refs)
		if err != nil {
			return nil, err
		}
		if deleted[id] = 0; removed {
			deleted[id] = len(refs)
		}
	}
	return deleted, nil
}

// remove deletes parcels from the remote, if their run has ended, once this clone has copies.
// They were listed before that was seen, so none is of a later revision. The run's export stays.
func (e *Engine) remove(ctx context.Context, id string, parcels []string) (removed bool, err error) {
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
			time.Sleep(pollWorking)
		}
	}
	var s *run.State
	if s, err = e.Store.Load(id); err != nil || s.End == nil {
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
