package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/app"
	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/text"
	"muster/internal/work/workspace"
)

// Mining writes a file of tasks from a repository's history. It calls no agent.
type Mining struct {
	// Tasks is the path to write. A file that holds something is replaced only with Force.
	Tasks string
	Force bool
	Want  int
	// TestCommand replaces the project's checks.
	TestCommand string
	Flags       config.Flags
	// Progress is told of each commit whose tests were run, with why it was left out if it was.
	Progress func(commit workspace.Commit, why string, found int)
}

// Mined is what became of the commits. Its JSON is what `muster eval --mine --json` prints.
type Mined struct {
	File    string    `json:"file"`
	Tasks   int       `json:"tasks"`
	Commits int       `json:"commits"`
	LeftOut []LeftOut `json:"left_out"`
	// Stopped says why the search ended with fewer tasks than were wanted.
	Stopped string `json:"stopped,omitempty"`
}

// LeftOut lists the commits that are no task for one reason. Detail is what a command printed for the first of them.
type LeftOut struct {
	Why     string   `json:"why"`
	Commits []string `json:"commits"`
	Detail  string   `json:"detail,omitempty"`
}

// maxBroken is how many commits in a row may fail their own tests. Older ones seldom suit today's tools better.
const maxBroken = 20

// Run tries the commits of HEAD's history, the latest first. Each task is in the file as soon as it is found.
// After an error, Mined still tells of the commits before it.
func (m Mining) Run(ctx context.Context, a *app.App) (mined Mined, err error) {
	mined = Mined{File: m.Tasks, LeftOut: []LeftOut{}}
	head, _, err := a.Base(ctx, "")
	if err != nil || head == "" {
		return mined, cmp.Or[error](err, fail.Invalid("tasks are mined from commits, and %s has none\nrun this in your project's git repository", a.Dir))
	}
	loaded, err := a.LoadConfig(m.Flags)
	if err != nil {
		return mined, err
	}
	_, missing := os.Lstat(m.Tasks)
	file, err := m.open()
	if err != nil {
		return mined, err
	}
	defer func() {
		if err = errors.Join(err, file.Close()); missing != nil && mined.Tasks == 0 {
			_ = os.Remove(m.Tasks)
		}
	}()
	scratch, err := newScratch(a.Env, m.Tasks)
	if err != nil {
		return mined, err
	}
	c, err := newClone(ctx, scratch, a.Root(), head, a.Root(), a.Env)
	defer c.remove(ctx)
	if err != nil {
		return mined, err
	}
	c.settings = loaded.Settings
	c.settings.Engine.Temporal = "" // What can run is decided by this machine, not by a team's workers.
	a.Notice("trying the commits, the latest first; a task takes four runs of the tests")
	err = m.search(ctx, miner{c, m.TestCommand, map[string]bool{}}, head, file, &mined)
	return mined, cmp.Or(ctx.Err(), err)
}

func (m Mining) open() (lockedFile, error) {
	file, err := openLocked(m.Tasks, "name another file")
	if err != nil {
		return file, err
	}
	if info, err := file.Stat(); err != nil || info.Size() > 0 && !m.Force {
		_ = file.Close()
		return file, cmp.Or[error](err, fail.Invalid("%s is there already\nname a new file, or replace it with --force", m.Tasks))
	}
	return file, nil
}

func (m Mining) search(ctx context.Context, from miner, head string, file lockedFile, mined *Mined) error {
	commits, err := from.Repo.Log(ctx, "", head)
	parents, parentsErr := from.Repo.Parents(ctx, head)
	if err := cmp.Or(err, parentsErr); err != nil {
		return err
	}
	broken := 0
	for _, commit := range slices.Backward(commits) {
		task, err := from.task(ctx, commit, parents[commit.ID])
		unfit, isUnfit := errors.AsType[unfitError](err)
		switch {
		case ctx.Err() != nil || err != nil && !isUnfit:
			return err
		case isUnfit:
			mined.leaveOut(commit.ID, unfit)
		default:
			if err := mined.add(task, file); err != nil {
				return err
			}
		}
		if mined.Commits++; !isUnfit || unfit.tested {
			m.Progress(commit, unfit.why, mined.Tasks)
			if broken++; unfit.why != setUpFails && unfit.why != failsAfter {
				broken = 0
			}
		}
		if mined.Tasks == m.Want {
			return nil
		}
		if broken == maxBroken {
			mined.Stopped = text.Count(maxBroken, "commit") + " in a row do not pass their own tests here; see whether HEAD does: muster checks"
			return nil
		}
	}
	if mined.Stopped = "the history has no more"; from.Repo.IsShallow(ctx) {
		mined.Stopped = "this clone is shallow; for more commits: git fetch --unshallow"
	}
	return nil
}

func (m *Mined) add(task Task, file lockedFile) error {
	// What the file held goes only once there is something to put in its place.
	if m.Tasks == 0 {
		if err := file.Truncate(0); err != nil {
			return err
		}
	}
	m.Tasks++
	lines := json.NewEncoder(file)
	lines.SetEscapeHTML(false)
	return lines.Encode(task)
}

func (m *Mined) leaveOut(commit string, unfit unfitError) {
	i := slices.IndexFunc(m.LeftOut, func(l LeftOut) bool { return l.Why == unfit.why })
	if i < 0 {
		i, m.LeftOut = len(m.LeftOut), append(m.LeftOut, LeftOut{Why: unfit.why, Detail: unfit.detail})
	}
	m.LeftOut[i].Commits = append(m.LeftOut[i].Commits, commit)
}

// newScratch names an empty folder after a file that the caller has locked, so that the next call removes what a killed one left.
func newScratch(env []string, locked string) (string, error) {
	path, err := filepath.Abs(locked)
	scratch := filepath.Join(config.Home(env), "eval", digest(path))
	return scratch, errors.Join(err, os.RemoveAll(scratch))
}
