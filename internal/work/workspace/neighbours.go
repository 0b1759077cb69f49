package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"muster/internal/work/paths"
)

// maxNeighbours is the most entries that are linked from the checkout's parent, and from the folder above that.
var maxNeighbours = []int{2000, 100}

// worktreeDir returns where a slot's worktree goes. Some tools name a project after its folder, so it is named like the checkout.
func worktreeDir(slot, checkout string) string {
	return filepath.Join(slot, "w", filepath.Base(filepath.Dir(checkout)), filepath.Base(checkout))
}

// linkNeighbours makes ../name and ../../name lead where they do from the checkout, and removes whatever else was put there.
func (w *Worktree) linkNeighbours() error {
	var errs []error
	ours, theirs := w.Dir, w.repo.Root
	for _, most := range maxNeighbours {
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
				errs = append(errs, paths.RemoveAll(file))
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
		case entry.Type() == fs.ModeSymlink && w.inWorktree(file) != "":
			links[name] = w.inWorktree(file)
		default:
			links[name] = file
		}
	}
	return links
}

// filesOutside lists what has been put beside the worktree or its parent, as ../name. The next lease removes it.
func (w *Worktree) filesOutside() (found []string) {
	ours, theirs, up := w.Dir, w.repo.Root, "../"
	for range maxNeighbours {
		parent := filepath.Dir(ours)
		if parent == w.slot {
			break
		}
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			file, neighbour := filepath.Join(parent, entry.Name()), filepath.Join(filepath.Dir(theirs), entry.Name())
			target, err := os.Readlink(file)
			if linked := err == nil && (target == neighbour || target == ours || target == w.inWorktree(neighbour)); !linked && file != ours {
				found = append(found, up+entry.Name())
			}
		}
		ours, theirs, up = parent, filepath.Dir(theirs), up+"../"
	}
	return found
}
