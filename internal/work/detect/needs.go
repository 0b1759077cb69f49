package detect

import (
	"maps"
	"slices"
	"strings"
)

// ownTools are the programs that no package.json, tox.ini or the like brings along.
const ownTools = "make just task go cargo java mvn gradle cmake docker bun deno pnpm yarn uv uvx poetry php composer ruby bundle dotnet mix shellcheck"

// prepare gives a gate the environment that it needs, or says what this machine lacks for it.
func (s *survey) prepare(g *gate) (lacking string) {
	if g.calls[0].is("mvn") && g.words[0] != "mvn" && slices.Contains(g.words, "-B") && s.machine.has("mvn") && !match(`(?s)requireMavenVersion>\s*<version>\[?(3\.9|4)`, g.read("pom.xml")) {
		g.words = slices.Concat([]string{"mvn"}, g.words[slices.Index(g.words, "-B"):]) // The wrapper would download another.
		g.retrace()
	}
	var env *environment
	for i, c := range g.calls {
		inPython := like(pythonPrograms, c.program) || among(c.supplier, "uv uvx pipx poetry pdm pipenv python") || len(g.pip) > 0 && i == 0 && c.kind != tests && !c.followed && g.pipInstalls(c.program)
		if home, ok := c.nearest(pythonFiles...); inPython && env == nil && (ok || len(g.pip) > 0 || like(pythonPrograms, c.program)) {
			if !ok {
				home = s.root
			}
			env = s.environment(home)
		}
	}
	for i, c := range g.calls {
		program := c.written
		switch {
		case among(c.program, "mvn gradle") && strings.Contains(program, "/"):
			program = "java"
		case c.has(program) && strings.Contains(program, "/") && match(`^#!.*\b(ruby|php|perl|node|pwsh|deno|bun)\b`, c.read(program)):
			program = first(captures(`^#!.*\b(ruby|php|perl|node|pwsh|deno|bun)\b`, c.read(program)))
		case strings.Contains(program, "vendor/bin/"):
			program = "composer"
		case strings.Contains(program, "/") && i == 0 && !c.has(program) && !strings.Contains(program, "node_modules/") && !s.hasBuild(g):
			return program + " is not in the repository"
		case c.is("cargo") && !match(`^(test|t|build|b|check|c|doc|run|r|bench|clean|tree|metadata|fetch|package|rustc|rustdoc|xtask|)$`, first(operands(c.args, ""))) && s.machine.has("cargo") &&
			!strings.Contains(s.root.read(".cargo/config.toml")+s.root.read(".cargo/config"), "\n"+first(operands(c.args, ""))):
			program = "cargo-" + first(operands(c.args, ""))
		case env != nil && (like(pythonPrograms+"|pip", c.program) && c.program != "hatch" || i == 0 && (c.is("uv|uvx|pipx|pdm|poetry") || env.manager == "pip" && g.pipInstalls(c.program))):
			continue
		}
		supplied := c.supplier != "" && (!among(program, ownTools) || c.manifest().get("devDependencies", program) != nil)
		if !supplied && !c.optional && c.kind != idles && c.kind != compares && !match(`[/$]|^(eval|exec|time)$`, program) && !s.machine.has(program) {
			return program + " is not installed"
		}
	}
	for _, mod := range s.users(g) {
		if f, manager := mod.installer(); mod.ecosystem == node && !s.machine.has(manager.name) {
			return manager.name + " is not installed"
		} else if mod.ecosystem == node && manager.name == "pnpm" && !f.has(manager.locks...) {
			maps.Copy(g.env, pnpmNoLock)
		}
		if mod.ecosystem == ruby {
			g.env["BUNDLE_PATH"] = "vendor/bundle"
		}
	}
	if g.any("vitest !run|--run", "react-scripts|craco|react-app-rewired ^test") {
		g.env["CI"] = "true" // Or they watch.
	}
	switch {
	case env == nil:
		return ""
	case g.kind == documents && !g.any("tox|nox") && slices.ContainsFunc(s.modules, func(m *module) bool { return m.ecosystem == python && len(pythonChecks(m.folder)) > 0 }):
		return "the tools that build the documentation are not installed"
	}
	return env.take(g)
}

// pipInstalls reports whether CI installs a program with pip, by name.
func (g *gate) pipInstalls(program string) bool {
	return slices.ContainsFunc(g.pip, func(args []string) bool {
		return slices.ContainsFunc(args[1:], func(arg string) bool { return first(captures(`^([\w-]+)`, arg)) == program })
	})
}

func (s *survey) hasBuild(g *gate) bool {
	return slices.ContainsFunc(s.picked, func(other *gate) bool { return other.kind == builds && other.dir == g.dir })
}

func (s *survey) environment(f folder) *environment {
	e := newEnvironment(f, s.machine)
	if i := slices.IndexFunc(s.environments, func(other *environment) bool { return other.dir == e.dir }); i >= 0 {
		return s.environments[i]
	}
	s.environments = append(s.environments, e)
	return e
}

// users returns the modules whose set-up a gate needs.
func (s *survey) users(g *gate) (all []*module) {
	for _, c := range g.calls {
		for _, e := range ecosystems {
			if e.setup == nil || !like(e.programs, c.program) && (e != node || !strings.Contains(c.written, "node_modules/")) {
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
