package app

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"muster/internal/core/run"
	"muster/internal/store"
)

// Cleaned says what Clean did.
type Cleaned struct {
	// Freed are the runs that have no worktrees now, and Kept those that are live or taken over.
	Freed []string `json:"freed"`
	Kept  []string `json:"kept"`
	// Dependencies is set when the repository's kept dependencies were freed too.
	Dependencies bool `json:"dependencies,omitempty"`
	// RemoteRefs counts the private refs that were deleted from the team's remote.
	RemoteRefs int `json:"remote_refs,omitempty"`
}

// Clean frees the worktrees of one run or, with no id, of all that are not live, and the kept dependencies.
// Their work is put on refs first; branches, logs and the runs themselves stay.
// Of the team's runs that have ended, it also deletes the private refs on the remote.
func (a *App) Clean(ctx context.Context, id string) (Cleaned, error) {
	cleaned := Cleaned{Freed: []string{}, Kept: []string{}}
	err := a.cleanRuns(ctx, id, &cleaned)
	if err == nil && id == "" && a.checkout != nil {
		_ = a.poolOf(a.checkout, trialPool).Remove(ctx) // They are in use.
		installed := a.installed(a.checkout)
		entries, _ := os.ReadDir(installed.Dir)
		cleaned.Dependencies = len(entries) > 0
		err = errors.Join(installed.Clean(), installed.CleanAbandoned())
	}
	return cleaned, err
}

func (a *App) cleanRuns(ctx context.Context, id string, cleaned *Cleaned) error {
	a.catchUp(ctx, 0)
	s, err := a.reading(ctx)
	if err != nil {
		return unlessNoStore(err)
	}
	rows, err := s.journal.Runs(0)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if id != "" && row.ID != id || !a.pool(s, row.ID).Exists() {
			continue
		}
		switch freed, err := a.free(ctx, row.ID); {
		case err != nil:
			return err
		case freed:
			cleaned.Freed = append(cleaned.Freed, row.ID)
		default:
			cleaned.Kept = append(cleaned.Kept, row.ID)
		}
	}
	return a.cleanRemote(ctx, id, cleaned)
}

func (a *App) cleanRemote(ctx context.Context, only string, cleaned *Cleaned) error {
	t, err := a.team(ctx)
	if err != nil || t == nil {
		return err
	}
	parcels, err := t.Parcels(ctx)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(parcels)) {
		h, err := a.run(ctx, id)
		if err != nil || h.team == nil || only != "" && id != only {
			continue
		}
		removed, err := h.team.Remove(ctx, id, parcels[id])
		if err != nil {
			return err
		}
		list := &cleaned.Kept
		if removed {
			list, cleaned.RemoteRefs = &cleaned.Freed, cleaned.RemoteRefs+len(parcels[id])
		}
		if !slices.Contains(cleaned.Freed, id) && !slices.Contains(cleaned.Kept, id) {
			*list = append(*list, id)
		}
	}
	return nil
}

func (a *App) free(ctx context.Context, id string) (bool, error) {
	h, err := a.run(ctx, id)
	if err != nil {
		return false, err
	}
	lock, err := h.journal.Lock(id)
	if errors.Is(err, store.ErrLocked) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer lock.Release()
	state, err := h.engine.Load(ctx, id)
	if err != nil || state.Paused != nil || state.Status(h.team != nil) == run.Running {
		return false, err
	}
	return true, a.pool(h.session, id).Remove(ctx)
}
