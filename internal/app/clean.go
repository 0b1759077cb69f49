package app

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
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
	a.Engines.RefreshNow(ctx)
	rows, err := a.Store.Runs(0)
	if err == nil && len(rows) > 0 {
		err = a.needRepo(ctx)
	}
	for _, row := range rows {
		if err == nil && (id == "" || row.ID == id) && a.Worktrees(row.ID).Exists() {
			err = a.freeWorktrees(ctx, row.ID, &cleaned)
		}
	}
	if err != nil {
		return cleaned, err
	}
	if len(rows) > 0 {
		a.freeExecPools(ctx, id, &cleaned)
	}
	deleted, err := a.Engines.FreeRemote(ctx, id)
	for _, id := range slices.Sorted(maps.Keys(deleted)) {
		cleaned.RemoteRefs += deleted[id]
		cleaned.add(id, deleted[id] > 0)
	}
	if err != nil || id != "" || a.Checkout == nil {
		return cleaned, err
	}
	_ = a.Worktrees(ChecksPool).Remove(ctx) // They are in use.
	dependencies := a.Dependencies()
	entries, _ := os.ReadDir(dependencies.Dir)
	cleaned.Dependencies = len(entries) > 0
	return cleaned, errors.Join(dependencies.Clean(), dependencies.CleanAbandoned())
}

// ChecksPool names the worktrees of `muster checks`, which belong to no run.
const ChecksPool = "checks"

func (a *App) freeWorktrees(ctx context.Context, id string, cleaned *Cleaned) error {
	h, err := a.handle(ctx, id)
	if err != nil {
		return err
	}
	freed, err := h.engine.Free(ctx, id)
	cleaned.add(id, freed)
	return err
}

// freeExecPools frees the worktrees that a killed Exec has left. One that is in use stays.
func (a *App) freeExecPools(ctx context.Context, only string, cleaned *Cleaned) {
	for _, pool := range a.Repo.Pools() {
		if id, _, ok := strings.Cut(pool, execPool); ok && (only == "" || id == only) {
			cleaned.add(id, a.Worktrees(pool).Remove(ctx) == nil)
		}
	}
}

func (c *Cleaned) add(id string, freed bool) {
	switch {
	case slices.Contains(c.Freed, id) || slices.Contains(c.Kept, id):
	case freed:
		c.Freed = append(c.Freed, id)
	default:
		c.Kept = append(c.Kept, id)
	}
}
