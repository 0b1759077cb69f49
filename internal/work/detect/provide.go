package detect

import (
	"maps"
	"slices"
	"strings"
)

// systemTools are the programs that the machine must have, since no package.json, tox.ini or the like installs them.
const systemTools = "make just task go cargo java mvn gradle cmake docker bun deno pnpm yarn uv uvx poetry php composer ruby bundle dotnet mix shellcheck"

// provide gives a candidate the variables and the Python environment that it needs, or says what this machine lacks for it.
func (s *finder) provide(cand *candidate) (lacking string) {
	if cand.calls[0].is("mvn") && cand.words[0] != "mvn" && slices.Contains(cand.words, "-B") && s.machine.has("mvn") && !match(`(?s)requireMavenVersion>\s*<version>\[?(3\.9|4)`, cand.read("pom.xml")) {
		cand.words = slices.Concat([]string{"mvn"}, cand.words[slices.Index(cand.words, "-B"):]) // The wrapper would download another Maven.
		cand.retrace()
	}
	env := s.pythonEnvOf(cand)
	if why := s.missingProgram(cand, env); why != "" {
		return why
	}
	for _, mod := range s.modulesToSetUp(cand) {
		if f, manager := mod.installer(); mod.ecosystem == node && !s.machine.has(manager.name) {
			return manager.name + " is not installed"
		} else if mod.ecosystem == node && manager.name == "pnpm" && !f.has(manager.locks...) {
			maps.Copy(cand.env, pnpmNoLock)
		}
		if mod.ecosystem == ruby {
			cand.env["BUNDLE_PATH"] = "vendor/bundle"
		}
	}
	if cand.runs("vitest !run|--run", "react-scripts|craco|react-app-rewired ^test") {
		cand.env["CI"] = "true" // Otherwise they wait for changes, and never end.
	}
	switch {
	case env == nil:
		return ""
	case cand.kind == kindDocs && !cand.runs("tox|nox") && slices.ContainsFunc(s.modules, func(m *module) bool { return m.ecosystem == python && len(pythonChecks(m.folder)) > 0 }):
		return "the tools that build the documentation are not installed"
	}
	return env.add(cand)
}

// missingProgram names a program that a candidate needs, and that neither the machine nor set-up provides.
func (s *finder) missingProgram(cand *candidate, env *pythonEnv) (why string) {
	const interpreterLine = `^#!.*\b(ruby|php|perl|node|pwsh|deno|bun)\b`
	for i, c := range cand.calls {
		program, subcommand := c.written, first(operands(c.args, ""))
		switch {
		case oneOf(c.program, "mvn gradle") && strings.Contains(program, "/"):
			program = "java"
		case strings.Contains(program, "/") && match(interpreterLine, c.read(program)):
			program = capture(interpreterLine, c.read(program))
		case strings.Contains(program, "vendor/bin/"):
			program = "composer"
		case strings.Contains(program, "/") && i == 0 && !c.has(program) && !strings.Contains(program, "node_modules/") && !s.hasBuild(cand):
			return program + " is not in the repository"
		case c.is("cargo") && !match(`^(test|t|build|b|check|c|doc|run|r|bench|clean|tree|metadata|fetch|package|rustc|rustdoc|xtask|)$`, subcommand) && s.machine.has("cargo") &&
			!strings.Contains(s.root.read(".cargo/config.toml")+s.root.read(".cargo/config"), "\n"+subcommand):
			program = "cargo-" + subcommand // A plug-in, unless it is an alias.
		case env != nil && (matchesAny(pythonPrograms+"|pip", c.program) && c.program != "hatch" || i == 0 && (c.is("uv|uvx|pipx|pdm|poetry") || env.manager == "pip" && cand.pipInstalls(c.program) && !match(notInstalled, c.program))):
			continue // The Python environment sees to it.
		}
		provided := c.provider != "" && (!oneOf(program, systemTools) || c.manifest().get("devDependencies", program) != nil)
		if !provided && !c.optional && c.kind != kindChore && c.kind != kindCompare && !match(`[/$]|^(eval|exec|time)$`, program) && !s.machine.has(program) {
			return program + " is not installed"
		}
	}
	return ""
}

// pythonEnvOf returns the environment for the first of a candidate's calls that needs Python, or nil.
func (s *finder) pythonEnvOf(cand *candidate) *pythonEnv {
	for i, c := range cand.calls {
		known := matchesAny(pythonPrograms, c.program)
		fromPip := i == 0 && c.kind != kindTest && !c.followed && cand.pipInstalls(c.program)
		if !known && !fromPip && !oneOf(c.provider, "uv uvx pipx poetry pdm pipenv python") {
			continue
		}
		if project, ok := c.nearest(pythonFiles...); ok {
			return s.pythonEnv(project)
		}
		if known || len(cand.pipCommands) > 0 {
			return s.pythonEnv(s.root)
		}
	}
	return nil
}

// pipInstalls reports whether CI installs a program with pip, by name.
func (cand *candidate) pipInstalls(program string) bool {
	return slices.ContainsFunc(cand.pipCommands, func(install call) bool {
		return slices.ContainsFunc(install.args, func(arg string) bool { return capture(`^([\w-]+)`, arg) == program })
	})
}

func (s *finder) hasBuild(cand *candidate) bool {
	return slices.ContainsFunc(s.picked, func(other *candidate) bool { return other.kind == kindBuild && other.dir == cand.dir })
}

// pythonEnv returns the environment of the Python project in f, which all its checks share.
func (s *finder) pythonEnv(f folder) *pythonEnv {
	e := newPythonEnv(f, s.machine)
	if i := slices.IndexFunc(s.pythonEnvs, func(other *pythonEnv) bool { return other.dir == e.dir }); i >= 0 {
		return s.pythonEnvs[i]
	}
	s.pythonEnvs = append(s.pythonEnvs, e)
	return e
}
