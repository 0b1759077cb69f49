package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"muster/internal/core/text"
)

var (
	manifestNames = strings.Fields(`go.mod go.sum go.work go.work.sum
		package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.cjs yarn.lock .yarnrc .yarnrc.yml .npmrc
		bun.lock bun.lockb bunfig.toml .nvmrc .node-version Cargo.toml Cargo.lock rust-toolchain rust-toolchain.toml
		pyproject.toml uv.lock uv.toml poetry.lock poetry.toml pdm.lock setup.py setup.cfg Pipfile Pipfile.lock .python-version tox.ini tox.toml noxfile.py
		pom.xml libs.versions.toml Gemfile Gemfile.lock composer.json composer.lock mix.exs mix.lock .tool-versions`)
	manifestEndings = []string{".gradle", ".gradle.kts", ".gemspec"}
)

// isManifest is asked of every tracked file in every step, and so matches no patterns.
func isManifest(file string) bool {
	name := path.Base(file)
	switch path.Ext(name) {
	case ".txt":
		return strings.Contains(name, "requirements") || strings.Contains(name, "constraints") || strings.Contains(file, "requirements/")
	case ".patch":
		return strings.Contains(file, "patches/")
	}
	return slices.Contains(manifestNames, name) || slices.ContainsFunc(manifestEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// Dependencies says what decides a repository's installed dependencies.
type Dependencies struct {
	// Manifests are the tracked files whose content decides what is installed.
	Manifests []string
	// Warm commands precompile third-party code into a dependency folder, and leave
	// nothing of the project's own there. Their failure is harmless.
	Warm []string
}

// Installs describes the dependencies of a repository with these tracked files, which are sorted.
func Installs(files []string, fsys fs.FS) (d Dependencies) {
	root := openRepository(fsys)
	root.files = func() []string { return files }
	var crates []folder
	for _, file := range files {
		if !isManifest(file) {
			continue
		}
		name, f := path.Base(file), root.in(path.Dir(file))
		if d.Manifests = append(d.Manifests, file); match(foreignPath, file) {
			continue
		}
		if name == "Cargo.toml" {
			crates = append(crates, f)
		}
		for _, local := range copiedDependencies(f, name) {
			if f.has(local) {
				d.Manifests = append(d.Manifests, f.path(local))
			} else if inner := f.in(local); !containsPath(inner.dir, f.dir) {
				for _, file := range inner.filesBelow() {
					d.Manifests = append(d.Manifests, inner.path(file))
				}
			}
		}
	}
	slices.Sort(d.Manifests)
	d.Manifests, d.Warm = slices.Compact(d.Manifests), warmCargo(crates)
	return d
}

// copiedDependencies returns the local dependencies in a manifest of which an install makes a copy, not a link.
func copiedDependencies(f folder, manifest string) (paths []string) {
	switch {
	case manifest == "package.json":
		_, manager := f.installer()
		for _, local := range captures(`"file:([^"]+)"`, f.read(manifest)) {
			if manager.name != "npm" || f.has(local) || strings.Contains(f.read(".npmrc"), "install-links") {
				paths = append(paths, local)
			}
		}
	case manifest == "pyproject.toml":
		for _, source := range captures(`(\{[^{}]*\bpath\s*=[^{}]*\})`, f.read(manifest)) {
			if !match(`(editable|develop)\s*=\s*true|format\s*=`, source) {
				paths = append(paths, captures(`path\s*=\s*["']([^"']+)`, source)...)
			}
		}
	case path.Ext(manifest) == ".txt":
		return captures(`(?m)^(?:\S+\s*@\s*)?(?:file:)?(\.\.?/[^\s\[]+)`, f.read(manifest))
	}
	return paths
}

// warmCargo builds the tests of each outermost crate, and then removes what was built from the repository's own packages.
func warmCargo(crates []folder) (commands []string) {
	for _, f := range crates {
		if slices.ContainsFunc(f.ancestors()[1:], func(above folder) bool { return above.has("Cargo.toml") }) {
			continue
		}
		// Asked of cargo, since cleaning a package that the build does not know is an error.
		const own = `$(cargo tree --workspace --prefix none -e all --format '{p}' | sed -n 's|^\([^ ]*\) v\([^ ]*\) .*(/.*|-p \1|p' | sort -u)`
		commands = append(commands, f.cd(`{ cargo test --workspace --no-run; own=`+own+`; test -n "$own" && cargo clean $own || rm -rf target; }`))
	}
	return commands
}

// IsDependencyFolder reports whether an untracked path holds installed dependencies.
func IsDependencyFolder(fsys fs.FS, name string) bool {
	name = path.Clean(name)
	beside := openRepository(fsys).in(path.Dir(name))
	switch path.Base(name) {
	case "node_modules", ".venv", "venv", ".tox", ".nox", ".pnp.cjs", ".pnp.js", ".pnp.loader.mjs", ".pnp.data.json":
		return true
	case ".yarn":
		return beside.has("package.json")
	case "cache", "unplugged", "install-state.gz":
		return path.Base(beside.dir) == ".yarn"
	case "vendor":
		return beside.has("composer.json", "Gemfile")
	case "bundle":
		return path.Base(beside.dir) == "vendor" && beside.has("../Gemfile")
	case "deps":
		return beside.has("mix.exs")
	case "target":
		return beside.has("Cargo.toml")
	}
	return false
}

// Again returns the set-up command to use when its dependencies are in place already, for the
// same manifests. It still runs all that builds from the source, and installs nothing anew.
func Again(command string) string {
	replace := func(words, with string) {
		command = text.Regexp(`(^|[\s;&|(])(`+words+`)($|[\s;&|)])`).ReplaceAllString(command, "${1}"+with+"$3")
	}
	replace(`npm ci|npm clean-install`, "npm install --no-save --prefer-offline --no-audit --no-fund")
	// Otherwise pnpm may find itself up to date, and run no script.
	replace(`pnpm install|pnpm i`, "$2 --config.optimistic-repeat-install=false")
	// uv builds a project again only if its manifest looks newer.
	if match(`(^|[\s;&|(])uv sync\b`, command) {
		return "git ls-files -z '*pyproject.toml' | xargs -0 touch -c pyproject.toml; " + command
	}
	return command
}

// OnlyInstalls reports whether a set-up command is nothing but well-known installers, which
// bring a dependency folder up to date whatever it holds, and copy none of the project's source into it.
func OnlyInstalls(fsys fs.FS, command string) bool {
	root := openRepository(fsys)
	t := traceCommand(root, command)
	return !t.tooLarge && !strings.Contains(root.read("package.json"), `"postinstall"`) && every(t.leaves(), func(c call) bool {
		copiesProject := c.is(`pip|uv install .|./|.\[* !-e|--editable`)
		return !copiesProject && c.is("npm|pnpm|yarn|bun ci|install|i", "pip install", "uv sync|venv|pip", "poetry|pipenv|bundle|composer install", "mix deps.get",
			"python|venv|virtualenv *venv", "tox --notest", "go mod", "cargo fetch", "test|[|echo|true|:|find|export|cd", "git ^clean")
	})
}
