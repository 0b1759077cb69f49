package detect

import (
	"path"
	"slices"
	"strings"
)

// covered reports whether one of the gates runs a module's tests.
func (s *survey) covered(mod *module, gates []*gate) bool {
	for _, g := range gates {
		for _, c := range g.calls {
			if c.followed || c.kind != tests && c.kind != opaque && c.kind != documents || !within(c.dir, mod.dir) && !within(mod.dir, c.dir) {
				continue
			}
			ours := like(mod.programs, c.program) || mod.ecosystem == node && c.supplier == "npm" || mod.ecosystem == python && among(c.supplier, "tox nox")
			if g.paths == nil && ours && (c.purpose() == tests || c.program == "mdbook") && c.reaches(mod) {
				return true
			}
		}
	}
	return false
}

// reaches reports whether a test runner takes in a module.
func (c call) reaches(mod *module) bool {
	from := c.in(path.Dir(either(option(c.args, "--manifest-path -f"), "."))).in(either(option(c.args, "-C"), "."))
	if !from.isDir(".") {
		from = c.folder
	}
	if home, ok := from.nearest(strings.Split(mod.manifests, "|")...); ok {
		from = home
	}
	if from.dir == mod.dir || !within(from.dir, mod.dir) {
		return from.dir == mod.dir || mod.nests && within(mod.dir, from.dir) || mod.ecosystem == node && from.workspace() == mod.folder
	}
	way := relative(from.dir, mod.dir)
	switch workspace := from.data("Cargo.toml").get("workspace"); mod.ecosystem {
	case rust:
		member := workspace != nil && !listed(workspace.get("exclude").strings(), way) && mod.data("Cargo.toml").get("workspace") == nil
		name := mod.data("Cargo.toml").str("package", "name")
		return member && (c.is("cargo --workspace|--all") || from.data("Cargo.toml").get("package") == nil && !c.is("cargo -p|--package") || slices.Contains(c.args, name))
	case node:
		return mod.workspace() == from
	case python:
		return !mod.has("pyproject.toml", "setup.py") || slices.ContainsFunc(c.args, func(arg string) bool { return within(way, path.Clean(arg)) })
	}
	return mod.nests || slices.ContainsFunc(c.args, func(arg string) bool { return path.Clean(arg) == way+"/..." })
}

// scope returns the files whose change calls for a gate, or nil for all.
func (s *survey) scope(g *gate) []string {
	if g.paths != nil || g.kind == builds && g.fromCI { // Another module may need what it builds.
		return g.paths
	}
	if g.kind == documents && slices.ContainsFunc(s.picked, func(other *gate) bool { return other.kind == tests }) {
		return []string{"**/doc/**", "**/docs/**", "**/book/**", "**/website/**", "*.md", "*.rst", "mkdocs.yml"}
	}
	for _, mod := range s.modules {
		if mod.dir == g.dir && !slices.ContainsFunc(g.calls, func(c call) bool { return !within(mod.dir, c.dir) }) {
			return mod.scope()
		}
	}
	return nil
}
