package detect

import (
	"path"
	"slices"
	"strings"
)

// ecosystem is a kind of project.
type ecosystem struct {
	// manifests, sources and programs are lists with "|" between: the files that make a folder a
	// module, the endings of its code, and the programs that build and test it.
	manifests, sources, programs string
	// nests is set where a module's build takes in the modules under it.
	nests bool
	// checks are the usual ones, the suite last. setup may be nil.
	checks func(f folder) []string
	setup  func(f folder) string
}

func always(commands ...string) func(folder) []string {
	return func(folder) []string { return commands }
}

const pythonPrograms = "python|pytest|unittest|nose2|nosetests|trial|doctest|stestr|django|django-admin|manage.py|tox|nox|hatch|coverage|" + pythonTools

// pythonTools are installed from the package of the same name.
const pythonTools = "pytest|tox|nox|coverage|mypy|pyright|basedpyright|ty|pyrefly|ruff|flake8|black|isort|pylint|pycodestyle|pyflakes|pydocstyle|bandit|vulture|codespell|doc8|mkdocs"

var (
	goModules = &ecosystem{manifests: "go.mod", sources: ".go", programs: "go|gotestsum|ginkgo|richgo|gotest", checks: goChecks}
	node      = &ecosystem{manifests: "package.json", sources: ".js|.mjs|.cjs|.jsx|.ts|.mts|.cts|.tsx|.vue|.svelte", checks: nodeChecks, setup: nodeSetup,
		programs: "npm|pnpm|yarn|bun|npx|bunx|node|tsx|jest|vitest|mocha|ava|tap|tape|uvu|jasmine|karma|qunit|borp|lab|playwright|cypress|react-scripts|ng"}
	python = &ecosystem{manifests: "pyproject.toml|setup.py|setup.cfg|requirements*.txt|Pipfile|pytest.ini|tox.ini|manage.py", sources: ".py", programs: pythonPrograms, checks: pythonChecks}
	rust   = &ecosystem{manifests: "Cargo.toml", sources: ".rs", programs: "cargo|cross", checks: rustChecks}
	jvm    = &ecosystem{manifests: "pom.xml|build.gradle|build.gradle.kts|settings.gradle|settings.gradle.kts", sources: ".java|.kt|.scala|.groovy", programs: "mvn|gradle", nests: true, checks: jvmChecks}
	cmake  = &ecosystem{manifests: "CMakeLists.txt", sources: ".c|.cc|.cpp|.cxx|.h|.hpp", programs: "cmake|ctest", nests: true, checks: cmakeChecks, setup: cmakeSetup}
	ruby   = &ecosystem{manifests: "Gemfile", sources: ".rb", programs: "bundle|rake|rspec|rails|ruby", checks: rubyChecks,
		setup: func(f folder) string { return "BUNDLE_PATH=vendor/bundle bundle install" + f.hide("vendor/bundle") }}

	ecosystems = []*ecosystem{
		goModules, node, rust, python, jvm, cmake, ruby,
		{manifests: "composer.json", sources: ".php", programs: "php|composer|phpunit|simple-phpunit|pest|paratest|phpstan|psalm|phpcs|php-cs-fixer|pint|artisan", checks: phpChecks, setup: phpSetup},
		{manifests: "*.sln|*.slnx|*.csproj|*.fsproj", sources: ".cs|.fs", programs: "dotnet", nests: true, checks: dotnetChecks},
		{manifests: "mix.exs", sources: ".ex|.exs", programs: "mix", nests: true, checks: always("mix test"), setup: func(folder) string { return "mix deps.get" }},
		{manifests: "Package.swift", sources: ".swift", programs: "swift", checks: always("swift test")},
		{manifests: "deno.json|deno.jsonc", sources: ".ts", programs: "deno", nests: true, checks: denoChecks},
		{manifests: "build.zig", sources: ".zig", programs: "zig", nests: true, checks: always("zig build test")},
		{manifests: "build.sbt", sources: ".scala", programs: "sbt", nests: true, checks: always("sbt -batch test")},
		{manifests: "book.toml", sources: ".md", programs: "mdbook", checks: always("mdbook build")},
	}
)

// module is a folder that is built and tested as one.
type module struct {
	folder
	*ecosystem
	// code lists its source files, from the root.
	code []string
}

// foreign matches a path through a folder that holds something other than the project's own code.
const foreign = `(?i)(^|/)([._][^/]*|node_modules|vendor|vendor-bin|third[_-]?party|external|extern|deps|venv|site-packages|target|dist|testdata|test[_-]data|[^/]*fixtures?|examples?|samples?|templates?|demos?|tutorials?|playgrounds?)/`

// aside matches a folder whose own manifest serves the project around it.
const aside = `(?i)(^|/)(docs?|website|site|www|bench\w*|fuzz\w*|tests?|[^/]*[_-]tests?|e2e|scripts|tools|buildSrc|resources|requirements)(/|$)`

// modules returns the repository's modules, the outer ones first.
func modules(root folder) (all []*module) {
	byEnding, isForeign := map[string][]string{}, map[string]bool{}
	for _, file := range root.below() {
		dir, _ := path.Split(file)
		if _, seen := isForeign[dir]; !seen {
			isForeign[dir] = match(foreign, dir)
		}
		if !isForeign[dir] {
			byEnding[path.Ext(file)] = append(byEnding[path.Ext(file)], file)
		}
	}
	for _, e := range ecosystems {
		byDir := map[string]*module{}
		for pattern := range strings.SplitSeq(e.manifests, "|") {
			for _, file := range byEnding[path.Ext(pattern)] {
				if dir := path.Dir(file); like(pattern, path.Base(file)) {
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
			if e.nests && around(dir) != nil || e != goModules && match(aside, dir) && around(dir) != nil {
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
		if a.dir == "." || b.dir == "." {
			return compareBools(a.dir != ".", b.dir != ".")
		}
		return strings.Compare(a.dir, b.dir)
	})
	return all
}

// scope returns the files whose change calls for a module's checks, or nil if it may depend on any.
func (m *module) scope() []string {
	if m.dir == "." || m.workspace() != m.folder {
		return nil
	}
	for _, above := range m.upward()[1:] {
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
	return []string{escapeGlob(m.dir) + "/**"}
}

// ignores reports whether a .gitignore names a folder.
func (f folder) ignores(name string) bool {
	return slices.ContainsFunc(f.upward(), func(above folder) bool {
		for line := range strings.Lines(above.read(".gitignore")) {
			line = re(`^\*\*/|/\**$`).ReplaceAllString(strings.TrimSpace(line), "")
			if line == name || line == "/"+relative(above.dir, f.path(name)) || line == path.Dir(name) && line != "." {
				return true
			}
		}
		return false
	})
}

// hide returns what to append to a command so that git does not take a new folder for work.
func (f folder) hide(name string) string {
	if f.ignores(name) {
		return ""
	}
	return " && echo '*' >" + name + "/.gitignore"
}

func goChecks(f folder) []string {
	// A site that only takes Hugo modules has a go.mod too, and so has a list of tools.
	if !slices.ContainsFunc(f.below(), func(file string) bool {
		inner, _ := f.in(path.Dir(file)).nearest("go.mod")
		return path.Ext(file) == ".go" && inner == f && !match(`(?m)^//(go:build| \+build) (tools|ignore|mage|goexperiment|js|wasm|e2e|integration)`, f.read(file))
	}) {
		return nil
	}
	return []string{"go vet ./...", "go test ./..."}
}

func rustChecks(f folder) []string {
	if f.data("Cargo.toml").get("workspace") != nil {
		return []string{"cargo test --no-fail-fast --workspace"}
	}
	return []string{"cargo test --no-fail-fast"}
}

// wrapper returns the command of the project's own copy of a tool, or else the tool.
func (f folder) wrapper(script, tool string) string {
	switch mode, ok := f.mode(script); {
	case !ok:
		return tool
	case mode&0o100 == 0: // As when it was committed on Windows.
		return "sh " + script
	}
	return "./" + script
}

func jvmChecks(f folder) []string {
	// Where there are both, they build the same sources.
	if f.has("pom.xml") && (f.has("mvnw") || !f.has("gradlew")) {
		return []string{f.wrapper("mvnw", "mvn") + " -B test"}
	}
	return []string{f.wrapper("gradlew", "gradle") + " --no-daemon --continue test"}
}

const cmakeFolder = ".cmake-build"

func cmakeSetup(f folder) string {
	configure := "cmake -S . -B " + cmakeFolder
	for _, name := range add(nil, captures(`(?i)option\s*\(\s*((?:\w+_)?(?:BUILD_?|ENABLE_)?(?:UNIT_?)?TEST(?:S|ING)?)\s`, f.read("CMakeLists.txt"))...) {
		if !match(`(?i)cuda|fuzz|valgrind|system|disable|skip|_no_`, name) {
			configure += " -D" + name + "=ON"
		}
	}
	return configure + f.hide(cmakeFolder)
}

func cmakeChecks(f folder) []string {
	all := f.read("CMakeLists.txt")
	if !match(`(?i)project\s*\(`, all) {
		return nil
	}
	for _, file := range f.glob("[Tt]est*/CMakeLists.txt") {
		all += f.read(file)
	}
	checks := []string{"cmake --build " + cmakeFolder + " --parallel 4"}
	if match(`(?i)enable_testing|include\s*\(\s*CTest|add_test`, all) {
		checks = append(checks, "ctest --test-dir "+cmakeFolder+" --output-on-failure")
	}
	return checks
}

func rubyChecks(f folder) []string {
	switch rakefile := f.read("Rakefile"); {
	case f.has(".rspec"):
		return []string{"bundle exec rspec"}
	case f.has("bin/rails"):
		return []string{"bundle exec rails test"}
	case match(`task\W+default`, rakefile):
		return []string{"bundle exec rake"}
	case strings.Contains(rakefile, "TestTask"):
		return []string{"bundle exec rake test"}
	case f.isDir("spec"):
		return []string{"bundle exec rspec"}
	}
	return nil
}

func phpChecks(f folder) []string {
	switch {
	case f.data("composer.json").get("require-dev", "pestphp/pest") != nil:
		return []string{"vendor/bin/pest"}
	case len(f.glob("phpunit*.xml*")) > 0:
		return []string{"vendor/bin/phpunit"}
	}
	return nil
}

func phpSetup(f folder) string {
	install := "composer install --no-interaction --no-progress"
	if f.isDir("vendor-bin") {
		install += " && composer bin all install --no-interaction --no-progress"
	}
	return install + f.hide("vendor")
}

func dotnetChecks(f folder) []string {
	return []string{"dotnet test " + quote(first(orElse(f.glob("*.sln*"), f.glob("*.?sproj")...)))}
}

func denoChecks(f folder) []string {
	if f.has("package.json") {
		return nil
	}
	return []string{"deno test -A"}
}
