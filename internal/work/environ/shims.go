package environ

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"muster/internal/core/text"
	"muster/internal/work/paths"
)

// shim is a script on PATH that runs the program at path: the worktree's if that is the project's own, or else the checkout's.
type shim struct {
	name, path string
	isProject  bool
}

// findShims looks for the programs on PATH that lie in the checkout, or link into it.
func (c *Checkout) findShims(files func() project) {
	c.shims = map[string][]shim{}
	done := map[string]bool{}
	for _, folder := range filepath.SplitList(c.env["PATH"]) {
		inside, inProject := c.projectPath(folder)
		resolved, err := filepath.EvalSymlinks(folder)
		if err != nil || done[resolved] || !filepath.IsAbs(folder) || inProject && c.isDependency(inside) {
			continue
		}
		done[resolved] = true
		programs, _ := os.ReadDir(folder)
		for _, program := range programs {
			if !inProject && program.Type()&fs.ModeSymlink == 0 {
				continue
			}
			path, ok := c.projectPath(filepath.Join(folder, program.Name()))
			if !ok || !paths.IsProgram(filepath.Join(c.root, path)) {
				continue
			}
			// A folder of the project is rewritten to the worktree, so it needs a shim for a tool that only the checkout has.
			// Any other folder stays as it is, so it needs one for a link to the project's own program.
			if isProject := c.isProjectCode(files(), path); isProject != inProject {
				c.shims[folder] = append(c.shims[folder], shim{program.Name(), path, isProject})
			}
		}
	}
}

// addShims adds the shims to PATH. They are scripts, since a search would
// pass over a link to a program that the branch has deleted.
func (w *worktree) addShims() {
	before, folders := filepath.SplitList(w.Checkout.env["PATH"]), filepath.SplitList(w.env["PATH"])
	if len(before) != len(folders) || len(folders) == 0 {
		return
	}
	var path, fromCheckout []string
	for i, folder := range folders {
		var inFront, behind string
		for _, s := range w.shims[before[i]] {
			name := filepath.Join("bin"+strconv.Itoa(i), s.name)
			if s.isProject {
				inFront = w.writeShim(name, w.dir, s.path)
			} else if folder != before[i] && !w.has(s.path) {
				behind = w.writeShim(name, w.root, s.path)
				fromCheckout = append(fromCheckout, s.path)
			}
		}
		if inFront != "" {
			path = append(path, inFront)
		}
		if path = append(path, folder); behind != "" {
			path = append(path, behind)
		}
	}
	w.env["PATH"] = strings.Join(path, ":")
	if len(fromCheckout) > 0 {
		w.notice("tools that git ignores are run from your checkout, unless `setup` makes them: %s", text.Line(strings.Join(fromCheckout, ", "), 200))
	}
}

// writeShim writes a script that runs a program of tree, and returns the script's folder.
func (w *worktree) writeShim(name, tree, program string) string {
	path := w.write(name, script("exec "+text.ShellQuote(filepath.Join(tree, program))+` "$@"`), 0o700)
	// Caches take a tool with another time for another version.
	if info, err := os.Stat(filepath.Join(w.root, program)); err == nil {
		_ = os.Chtimes(path, info.ModTime(), info.ModTime())
	}
	return filepath.Dir(path)
}

func script(lines ...string) []byte { return []byte("#!/bin/sh\n" + strings.Join(lines, "\n") + "\n") }
