package environ

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"muster/internal/work/paths"
	"muster/internal/work/workspace"
)

// maxCopiedSize bounds the ignored files that are copied for each worktree.
const maxCopiedSize = 16 << 20

// codeEndings are the endings of files that are loaded to be run.
var codeEndings = strings.Fields(".a .bash .cjs .class .dll .dylib .egg .jar .js .lua .mjs .node .o .php .pl .py .rb .sh .so .ts .war .wasm .whl .work .zip")

// project lists the files that git does not ignore.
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

// ignores is false where git could not say, so that nothing is taken from the checkout.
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

// findUsable decides what a worktree may take from the checkout: single files
// that git ignores, such as a key or a downloaded tool, but none of the project's own.
func (c *Checkout) findUsable(ctx context.Context) {
	files := sync.OnceValue(func() project { return readProject(ctx, c.root) })
	c.ignored = map[string]bool{}
	for _, mentions := range c.mentions {
		for _, m := range mentions {
			if info, err := os.Stat(filepath.Join(c.root, m.path)); err == nil && m.path != "." && files().ignores(m.path) {
				c.ignored[m.path] = info.Mode().IsRegular() && info.Size() <= maxCopiedSize && !c.isProjectCode(files(), m.path)
			}
		}
	}
	c.findShims(files)
}

// isDependency reports whether a path is among the dependencies that set-up gives each worktree.
func (c *Checkout) isDependency(path string) bool {
	return c.hasMarkerAbove(path, "pyvenv.cfg") || slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return name == "node_modules" || name == "vendor"
	})
}

// isProjectCode reports whether a file may be the project's code, be built from it, or load it.
func (c *Checkout) isProjectCode(p project, path string) bool {
	full := filepath.Join(c.root, path)
	target, err := filepath.EvalSymlinks(full)
	if err != nil || !p.ignores(path) {
		return true
	}
	if inside, ok := c.resolve(target); !ok {
		return c.isDependency(path)
	} else if !p.ignores(inside) || c.isDependency(inside) || c.isDependency(path) {
		return true
	}
	if !paths.IsProgram(full) {
		return slices.Contains(codeEndings, filepath.Ext(path))
	}
	if p.names[stem(path)] {
		return true
	}
	// A compiler writes the source's folder into a program, and a script finds it by ../
	content, err := os.ReadFile(full)
	return err != nil || bytes.Contains(content, []byte(c.root+"/")) ||
		bytes.HasPrefix(content, []byte("#!")) && bytes.Contains(content, []byte("../"))
}
