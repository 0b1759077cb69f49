package environ

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"muster/internal/core/text"
	"muster/internal/work/workspace"
)

// largestBorrowed bounds the files that are copied for each worktree.
const largestBorrowed = 16 << 20

// code are the endings of files that are loaded to be run.
var code = strings.Fields(".a .bash .cjs .class .dll .dylib .egg .jar .js .lua .mjs .node .o .php .pl .py .rb .sh .so .ts .war .wasm .whl .work .zip")

// standIn is a program that runs the checkout's path, or the worktree's if it is the project's own.
type standIn struct {
	name, path string
	own        bool
}

// project is the files that git does not ignore.
type project struct {
	// paths are true for files and submodules, and false for their folders.
	paths map[string]bool
	// names are those of the checkout and all in it, without endings.
	names map[string]bool
}

func readProject(ctx context.Context, root string) (p project) {
	files, err := workspace.Unignored(ctx, root)
	if err != nil {
		return p
	}
	p = project{map[string]bool{".": false}, map[string]bool{stem(root): true}}
	for _, file := range files {
		for path, leaf := filepath.Clean(file), true; path != "."; path, leaf = filepath.Dir(path), false {
			p.paths[path], p.names[stem(path)] = leaf, true
		}
	}
	return p
}

// ignores is false where git could not say, so that nothing is borrowed.
func (p project) ignores(path string) bool {
	if _, listed := p.paths[path]; listed || p.paths == nil {
		return false
	}
	for ; path != "."; path = filepath.Dir(path) {
		if p.paths[path] {
			return false
		}
	}
	return true
}

func stem(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), strings.ToLower(filepath.Ext(path)))
}

// findBorrowed decides what a worktree may take from the checkout: single files
// that git ignores, such as a key or a downloaded tool, but none of the project's own.
func (c *Checkout) findBorrowed(ctx context.Context) {
	files := sync.OnceValue(func() project { return readProject(ctx, c.root) })
	c.ignored, c.standIns = map[string]bool{}, map[string][]standIn{}
	for _, mentions := range c.mentions {
		for _, m := range mentions {
			if info, err := os.Stat(filepath.Join(c.root, m.path)); err == nil && m.path != "." && files().ignores(m.path) {
				c.ignored[m.path] = info.Mode().IsRegular() && info.Size() <= largestBorrowed && !c.own(files(), m.path)
			}
		}
	}
	done := map[string]bool{}
	for _, folder := range filepath.SplitList(c.env["PATH"]) {
		inside, moves := c.moves(folder)
		resolved, err := filepath.EvalSymlinks(folder)
		if err != nil || done[resolved] || !filepath.IsAbs(folder) || moves && c.installed(inside) {
			continue
		}
		done[resolved] = true
		programs, _ := os.ReadDir(folder)
		for _, program := range programs {
			if !moves && (program.Type()&fs.ModeSymlink == 0 || !mayLeave(folder, program.Name())) {
				continue
			}
			path, ok := c.moves(filepath.Join(folder, program.Name()))
			if !ok || !executable(filepath.Join(c.root, path)) {
				continue
			}
			// A folder that moves needs help to reach a tool, and one that stays to reach the worktree.
			if own := c.own(files(), path); own != moves {
				c.standIns[folder] = append(c.standIns[folder], standIn{program.Name(), path, own})
			}
		}
	}
}

// mayLeave spares following the system's hundreds of links to a neighbour or an alternative.
func mayLeave(folder, link string) bool {
	if folder != "/usr/bin" && folder != "/usr/sbin" && folder != "/bin" && folder != "/sbin" {
		return true
	}
	target, _ := os.Readlink(folder + "/" + link)
	return strings.Contains(target, "/") && !strings.HasPrefix(target, "/etc/alternatives/")
}

// installed reports whether a path is among the dependencies that set-up gives each worktree.
func (c *Checkout) installed(path string) bool {
	return c.below(path, "pyvenv.cfg") || slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return name == "node_modules" || name == "vendor"
	})
}

// own reports whether a file may be the project's code, be built from it, or load it.
func (c *Checkout) own(p project, path string) bool {
	full := filepath.Join(c.root, path)
	target, err := filepath.EvalSymlinks(full)
	if err != nil || !p.ignores(path) {
		return true
	}
	if inside, ok := c.follow(target); !ok {
		return c.installed(path)
	} else if !p.ignores(inside) || c.installed(inside) || c.installed(path) {
		return true
	}
	if !executable(full) {
		return slices.Contains(code, filepath.Ext(path))
	}
	if p.names[stem(path)] {
		return true
	}
	// A compiler writes the source's folder into a program, and a script finds it by ../
	content, err := os.ReadFile(full)
	return err != nil || bytes.Contains(content, []byte(c.root+"/")) ||
		bytes.HasPrefix(content, []byte("#!")) && bytes.Contains(content, []byte("../"))
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// searchPath adds the stand-ins to PATH. They are scripts, since a search would
// pass over a link to a program that the branch has deleted.
func (w *worktree) searchPath() {
	before, folders := filepath.SplitList(w.Checkout.env["PATH"]), filepath.SplitList(w.env["PATH"])
	if len(before) != len(folders) || len(folders) == 0 {
		return
	}
	var path, borrowed []string
	for i, folder := range folders {
		var shadow, fallback string
		for _, s := range w.standIns[before[i]] {
			name := filepath.Join("bin"+strconv.Itoa(i), s.name)
			if s.own {
				shadow = w.forward(name, w.dir, s.path)
			} else if folder != before[i] && !w.has(s.path) {
				fallback = w.forward(name, w.root, s.path)
				borrowed = append(borrowed, s.path)
			}
		}
		if shadow != "" {
			path = append(path, shadow)
		}
		if path = append(path, folder); fallback != "" {
			path = append(path, fallback)
		}
	}
	w.env["PATH"] = strings.Join(path, ":")
	if len(borrowed) > 0 {
		w.notice("tools that git ignores are run from your checkout, unless `setup` makes them: %s", text.Line(strings.Join(borrowed, ", "), 200))
	}
}

// forward writes a script that runs a program of tree, and returns the script's folder.
func (w *worktree) forward(name, tree, program string) string {
	path := w.write(name, script("exec "+text.ShellQuote(filepath.Join(tree, program))+` "$@"`), 0o700)
	// Caches take a tool with another time for another version.
	if info, err := os.Stat(filepath.Join(w.root, program)); err == nil {
		_ = os.Chtimes(path, info.ModTime(), info.ModTime())
	}
	return filepath.Dir(path)
}

func script(lines ...string) []byte { return []byte("#!/bin/sh\n" + strings.Join(lines, "\n") + "\n") }
