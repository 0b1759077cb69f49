package workspace

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/work/paths"
)

// Env returns the variables of the worktree's own, which go after the person's.
func (w *Worktree) Env() []string {
	return []string{"PWD=" + w.Dir, "TMPDIR=" + w.Tmp, "COMPOSE_PROJECT_NAME=" + w.composeProject()}
}

// PersonsEnv is Env for a person's shell, which outlives the worktree and so keeps its own TMPDIR.
func (w *Worktree) PersonsEnv() []string { return without(w.Env(), "TMPDIR") }

// Writable names what confinement must leave writable.
func (w *Worktree) Writable() []string { return []string{w.Dir, w.Tmp} }

// composeProject keeps `docker compose down -v` in a worktree away from the user's containers, and from other worktrees'.
func (w *Worktree) composeProject() string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(filepath.Base(w.Dir)))
	return fmt.Sprintf("muster-%.20s-%.4x", name, sha256.Sum256([]byte(w.slot)))
}

const (
	tmpPrefix = "muster-"
	// shortTmp is the longest TMPDIR of the user's that leaves room for a test's folders in a socket's path, of 103 bytes.
	shortTmp = 20
)

// renewTmp gives the worktree an empty folder that only the user can enter, under a short path.
func (w *Worktree) renewTmp() (err error) {
	// Making the folder fails if someone else has taken its name meanwhile.
	if w.state.Tmp != "" && w.removeTmp() == nil && os.Mkdir(w.state.Tmp, 0o700) == nil {
		return nil
	}
	parents := []string{paths.Real(os.TempDir()), paths.Real("/tmp"), w.slot}
	if len(parents[0]) > shortTmp {
		parents[0], parents[1] = parents[1], parents[0]
	}
	for _, parent := range parents {
		w.Tmp = filepath.Join(parent, tmpPrefix+strings.ToLower(rand.Text()[:7]))
		w.state.Tmp = w.Tmp
		// The name is on record first, so that a kill leaves nothing behind.
		if err = w.save(); err == nil {
			err = os.Mkdir(w.Tmp, 0o700)
		}
		if err == nil {
			break
		}
	}
	return err
}

func (w *Worktree) removeTmp() error {
	if !strings.HasPrefix(filepath.Base(w.state.Tmp), tmpPrefix) {
		return nil
	}
	return removeAll(w.state.Tmp)
}

// neighbourhood is the most entries that are linked from the checkout's parent, and from the folder above that.
var neighbourhood = []int{2000, 100}

// placeIn returns where a slot's worktree goes. Some tools name a project after its folder, so it is named like the checkout.
func placeIn(slot, checkout string) string {
	return filepath.Join(slot, "w", filepath.Base(filepath.Dir(checkout)), filepath.Base(checkout))
}

// linkNeighbours makes ../name and ../../name lead where they do from the checkout, and removes whatever else was put there.
func (w *Worktree) linkNeighbours() error {
	var errs []error
	ours, theirs := w.Dir, w.repo.Root
	for _, most := range neighbourhood {
		parent := filepath.Dir(ours)
		if parent == w.slot {
			break
		}
		links := w.neighbours(theirs, most)
		// The checkout may have been renamed since the worktree was made.
		links[filepath.Base(theirs)] = ours
		delete(links, filepath.Base(ours))
		entries, err := os.ReadDir(parent)
		errs = append(errs, err)
		for _, entry := range entries {
			file := filepath.Join(parent, entry.Name())
			if target, err := os.Readlink(file); err == nil && target == links[entry.Name()] {
				delete(links, entry.Name())
			} else if file != ours {
				errs = append(errs, removeAll(file))
			}
		}
		for name, target := range links {
			// Two names may be one, where the disk ignores case.
			if err := os.Symlink(target, filepath.Join(parent, name)); !errors.Is(err, fs.ErrExist) {
				errs = append(errs, err)
			}
		}
		if ours, theirs = parent, filepath.Dir(theirs); theirs == "/" {
			break
		}
	}
	return errors.Join(errs...)
}

// strays lists what has been put beside the worktree or its parent, as ../name. The next lease removes it.
func (w *Worktree) strays() (found []string) {
	ours, theirs, up := w.Dir, w.repo.Root, "../"
	for range neighbourhood {
		parent := filepath.Dir(ours)
		if parent == w.slot {
			break
		}
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			file, neighbour := filepath.Join(parent, entry.Name()), filepath.Join(filepath.Dir(theirs), entry.Name())
			target, err := os.Readlink(file)
			if linked := err == nil && (target == neighbour || target == ours || target == w.counterpart(neighbour)); !linked && file != ours {
				found = append(found, up+entry.Name())
			}
		}
		ours, theirs, up = parent, filepath.Dir(theirs), up+"../"
	}
	return found
}

// ChangedAround says whether anything was left where the next lease will not find it: beside the worktree,
// in TMPDIR, or in the private repository's configuration and hooks. Caches and muster's own files do not count.
func (w *Worktree) ChangedAround() bool {
	temporary, _ := os.ReadDir(w.Tmp)
	return len(w.strays()) > 0 || w.gitSettings() != w.givenSettings || slices.ContainsFunc(temporary, func(entry os.DirEntry) bool {
		name := entry.Name()
		return name != "environ" && name != "changed-files" && !strings.HasPrefix(name, "turn-") && !strings.Contains(name, "compile-cache")
	})
}

// gitSettings changes when the private repository's configuration or hooks do.
func (w *Worktree) gitSettings() string {
	all, hooks := []string{fingerprint(filepath.Join(w.privateDir(), "config"))}, filepath.Join(w.privateDir(), "hooks")
	entries, _ := os.ReadDir(hooks)
	for _, entry := range entries {
		all = append(all, entry.Name(), fingerprint(filepath.Join(hooks, entry.Name())))
	}
	return strings.Join(all, " ")
}

// neighbours maps the names beside dir to what they stand for. It leaves out what tools keep there,
// such as .git, .venv and build, which would bring the checkout's own state into the worktree.
func (w *Worktree) neighbours(dir string, most int) map[string]string {
	links := map[string]string{}
	parent, err := os.Open(filepath.Dir(dir))
	if err != nil {
		return links
	}
	defer parent.Close()
	entries, _ := parent.ReadDir(most + 1)
	if len(entries) > most {
		return links
	}
	for _, entry := range entries {
		name, file := entry.Name(), filepath.Join(parent.Name(), entry.Name())
		switch {
		case name == ".git", name[0] == '.' && entry.IsDir(), paths.Below(w.slot, file):
		case slices.Contains([]string{"build", "dist", "out", "target"}, name) && !paths.Exists(filepath.Join(file, ".git")):
		case entry.Type() == fs.ModeSymlink && w.counterpart(file) != "":
			links[name] = w.counterpart(file)
		default:
			links[name] = file
		}
	}
	return links
}
