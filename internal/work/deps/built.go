package deps

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// markBuilt marks what Folders hold that was made from the project's own source.
func (x index) markBuilt(dir string, kept Kept) {
	for _, path := range kept.Built {
		if n := x.Nodes[filepath.Clean(path)]; n != nil {
			n.Built = true
		}
	}
	for _, folder := range kept.Folders {
		folder = filepath.Clean(folder)
		if n := x.Nodes[folder]; n != nil {
			n.Built = false
		}
		if x.Nodes[folder+"/.rustc_info.json"] != nil {
			x.markOwnCrates(dir, folder)
		}
	}
}

// markOwnCrates marks the project's own crates in cargo's target folder. Cargo goes
// by time stamps, so it would take them for fresh in a worktree whose files are older.
func (x index) markOwnCrates(dir, target string) {
	for path, n := range x.Nodes {
		// Beside NAME and libNAME.rlib, rustc lists their sources in NAME.d.
		crate, ok := strings.CutSuffix(filepath.Base(path), ".d")
		if !ok || !n.is(unix.S_IFREG) || !within(path, target) {
			continue
		}
		rules, _ := os.ReadFile(filepath.Join(dir, path))
		_, sources, _ := strings.Cut(strings.ReplaceAll(string(rules), `\ `, " "), ": ")
		own := !filepath.IsAbs(sources) || within(sources, x.Origin[0]) || within(sources, x.Origin[1])
		if !own || !strings.Contains(sources, ".rs") {
			continue
		}
		parent := filepath.Dir(path)
		for _, name := range x.Nodes[parent].Children {
			stem, _, _ := strings.Cut(name, ".")
			if n := x.Nodes[parent+"/"+name]; n != nil && (stem == crate || stem == "lib"+crate) {
				n.Built = true
			}
		}
	}
}

// dropStaleBytecode leaves out Python's caches of files that move. They hold the
// old name, and would pass for fresh where the new one is as long.
func (x index) dropStaleBytecode() {
	for path := range x.Nodes {
		if parent, name, ok := strings.Cut(path, "/__pycache__/"); ok {
			module, _, _ := strings.Cut(name, ".")
			if source := x.Nodes[parent+"/"+module+".py"]; source != nil && source.Moves {
				delete(x.Nodes, path)
			}
		}
	}
}
