package environ

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed sitecustomize.py
var sitecustomize []byte

// redirectImports makes every Python take from the worktree what it would import from the checkout.
func (w *worktree) redirectImports() {
	// Where the checkout holds the home folder, its dot folders hold the person's own Pythons and tools.
	folders := []string{w.root, w.dir, w.helpers}
	if w.holdsHome {
		folders = append(folders, filepath.Join(w.root, w.home))
	}
	w.write("python/folders", []byte(strings.Join(folders, "\x00")), 0o600)
	w.env.prepend("PYTHONPATH", filepath.Dir(w.write("python/sitecustomize.py", sitecustomize, 0o600)))
}

// Venvs returns the checkout's own virtual environments, relative to it: the active
// one, those on PATH, and .venv and venv. The stamp changes when their packages do.
func (c *Checkout) Venvs() (paths []string, stamp string) {
	candidates := []string{".venv", "venv"}
	for _, name := range []string{"VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "PATH"} {
		for _, m := range c.mentions[name] {
			candidates = append(candidates, strings.TrimSuffix(m.path, "/bin"))
		}
	}
	slices.Sort(candidates)
	sum := sha256.New()
	for _, path := range slices.Compact(candidates) {
		venv := os.DirFS(filepath.Join(c.root, path))
		settings, err := fs.ReadFile(venv, "pyvenv.cfg")
		if err != nil || path == "." {
			continue
		}
		paths = append(paths, path)
		fmt.Fprintln(sum, path, string(settings))
		// An installer rewrites these, and merely running Python does not.
		for _, pattern := range []string{"*.dist-info/RECORD", "*.egg*", "*.pth", "*.py"} {
			records, _ := fs.Glob(venv, "lib/*/site-packages/"+pattern)
			for _, record := range records {
				if info, err := fs.Stat(venv, record); err == nil {
					fmt.Fprintln(sum, record, info.Size(), info.ModTime().UnixNano())
				}
			}
		}
	}
	if len(paths) == 0 {
		return nil, ""
	}
	return paths, fmt.Sprintf("%.12x", sum.Sum(nil))
}
