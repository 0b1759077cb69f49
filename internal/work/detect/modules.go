package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"muster/internal/core/text"
)

// covered reports whether one of the candidates runs a module's tests.
func (s *finder) covered(mod *module, candidates []*candidate) bool {
	for _, cand := range candidates {
		for _, c := range cand.calls {
			if c.followed || c.kind != kindTest && c.kind != kindUnknown && c.kind != kindDocs || !containsPath(c.dir, mod.dir) && !containsPath(mod.dir, c.dir) {
				continue
			}
			ours := matchesAny(mod.programs, c.program) || mod.ecosystem == node && c.provider == "npm" || mod.ecosystem == python && oneOf(c.provider, "tox nox")
			if cand.paths == nil && ours && (c.purpose() == kindTest || c.program == "mdbook") && !c.picksTests() && c.includesModule(mod) {
				return true
			}
		}
	}
	return false
}

// picksTests reports whether a call of a test runner names the few tests to run, and so is not the module's suite.
func (c call) picksTests() bool {
	const valued = "-p --package --exclude -F --features --manifest-path --target --target-dir --profile -j --jobs --color --config --message-format"
	return !isUnknown(c.args...) && (c.is("go") && match(`\w`, option(c.args, "-run")) ||
		c.is("cargo ^test --doc|--test !--lib|--all-targets") || c.is("cargo ^test") && len(positional(c.args, valued)) > 1)
}

// includesModule reports whether a call of a test runner runs a module's tests.
func (c call) includesModule(mod *module) bool {
	from := c.in(path.Dir(cmp.Or(option(c.args, "--manifest-path -f"), "."))).in(cmp.Or(option(c.args, "-C"), "."))
	if !from.isDir(".") {
		from = c.folder
	}
	if home, ok := from.nearest(strings.Split(mod.manifests, "|")...); ok {
		from = home
	}
	if from.dir == mod.dir || !containsPath(from.dir, mod.dir) {
		return from.dir == mod.dir || mod.nests && containsPath(mod.dir, from.dir) || mod.ecosystem == node && from.workspace() == mod.folder
	}
	way := relative(from.dir, mod.dir)
	switch workspace := from.data("Cargo.toml").get("workspace"); mod.ecosystem {
	case rust:
		member := workspace != nil && !matchesWorkspace(workspace.get("exclude").strings(), way) && mod.data("Cargo.toml").get("workspace") == nil
		name := mod.data("Cargo.toml").str("package", "name")
		return member && (c.is("cargo --workspace|--all") || from.data("Cargo.toml").get("package") == nil && !c.is("cargo -p|--package") || slices.Contains(c.args, name))
	case node:
		return mod.workspace() == from
	case python:
		return !mod.has("pyproject.toml", "setup.py") || slices.ContainsFunc(c.args, func(arg string) bool { return containsPath(way, path.Clean(arg)) })
	}
	return mod.nests || slices.ContainsFunc(c.args, func(arg string) bool { return path.Clean(arg) == way+"/..." })
}

// scope returns the files whose change calls for a candidate, or nil for all.
func (s *finder) scope(cand *candidate) []string {
	if cand.paths != nil || cand.kind == kindBuild && cand.fromCI { // Another module may need what it builds.
		return cand.paths
	}
	if cand.kind == kindDocs && slices.ContainsFunc(s.picked, func(other *candidate) bool { return other.kind == kindTest }) {
		return []string{"**/doc/**", "**/docs/**", "**/book/**", "**/website/**", "*.md", "*.rst", "mkdocs.yml"}
	}
	for _, mod := range s.modules {
		if mod.dir == cand.dir && every(cand.calls, func(c call) bool { return containsPath(mod.dir, c.dir) }) {
			return mod.scope()
		}
	}
	return nil
}

// module is a folder that is built and tested as one.
type module struct {
	folder
	*ecosystem
	// code lists its source files, from the root.
	code []string
}

// foreignPath matches a path through a folder that holds something other than the project's own code.
const foreignPath = `(?i)(^|/)([._][^/]*|node_modules|vendor|vendor-bin|third[_-]?party|external|extern|deps|venv|site-packages|target|dist|testdata|test[_-]data|[^/]*fixtures?|examples?|samples?|templates?|demos?|tutorials?|playgrounds?)/`

// supportPath matches a folder of documents, tests or tools, whose manifest makes no module of its own.
const supportPath = `(?i)(^|/)(docs?|website|site|www|bench\w*|fuzz\w*|tests?|[^/]*[_-]tests?|e2e|scripts|tools|buildSrc|resources|requirements)(/|$)`

// modules returns the repository's modules, the outer ones first.
func modules(root folder) (all []*module) {
	byEnding, isForeign := map[string][]string{}, map[string]bool{}
	for _, file := range root.filesBelow() {
		dir, _ := path.Split(file)
		if _, seen := isForeign[dir]; !seen {
			isForeign[dir] = match(foreignPath, dir)
		}
		if !isForeign[dir] {
			byEnding[path.Ext(file)] = append(byEnding[path.Ext(file)], file)
		}
	}
	for _, e := range ecosystems {
		byDir := map[string]*module{}
		for pattern := range strings.SplitSeq(e.manifests, "|") {
			for _, file := range byEnding[path.Ext(pattern)] {
				if dir := path.Dir(file); matchesAny(pattern, path.Base(file)) {
					byDir[dir] = &module{folder: root.in(dir), ecosystem: e}
				}
			}
		}
		if e == python && byDir["."] == nil && len(looseTests(root)) > 0 {
			byDir["."] = &module{folder: root, ecosystem: e}
		}
		if len(byDir) == 0 {
			continue
		}
		around := func(file string) *module {
			for file != "." {
				if file = path.Dir(file); byDir[file] != nil {
					return byDir[file]
				}
			}
			return nil
		}
		for dir := range byDir {
			if e.nests && around(dir) != nil || e != goModules && match(supportPath, dir) && around(dir) != nil {
				delete(byDir, dir)
			}
		}
		for ending := range strings.SplitSeq(e.sources, "|") {
			for _, file := range byEnding[ending] {
				if m := around(file); m != nil {
					m.code = append(m.code, file)
				}
			}
		}
		for _, m := range byDir {
			if m.dir == "." || len(m.code) > 0 || e == node || e == rust {
				all = append(all, m)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *module) int {
		return strings.Compare(path.Join("/", a.dir), path.Join("/", b.dir)) // As "/", the root comes before all.
	})
	return all
}

// scope returns the files whose change calls for a module's checks, or nil if it may depend on any.
func (m *module) scope() []string {
	if m.dir == "." || m.workspace() != m.folder {
		return nil
	}
	for _, above := range m.ancestors()[1:] {
		if above.has("go.work") || above.data("Cargo.toml").get("workspace") != nil || above.data("pyproject.toml").get("tool", "uv", "workspace") != nil {
			return nil
		}
	}
	for pattern := range strings.SplitSeq(m.manifests+"|tsconfig.json", "|") {
		for _, file := range m.glob(pattern) {
			if match(`\.\.([/\\"']|\s|$)`, m.read(file)) {
				return nil
			}
		}
	}
	return []string{text.EscapeGlob(m.dir) + "/**"}
}

// modulesToSetUp returns the modules whose set-up a candidate needs.
func (s *finder) modulesToSetUp(cand *candidate) (all []*module) {
	for _, c := range cand.calls {
		for _, e := range ecosystems {
			if e.setup == nil || !matchesAny(e.programs, c.program) && (e != node || !strings.Contains(c.written, "node_modules/")) {
				continue
			}
			home, ok := c.nearest(strings.Split(e.manifests, "|")...)
			if e == node {
				home = home.workspace()
			}
			if ok && !slices.ContainsFunc(all, func(m *module) bool { return m.dir == home.dir && m.ecosystem == e }) {
				all = append(all, &module{folder: home, ecosystem: e})
			}
		}
	}
	return all
}
