package detect

import (
	"path"
	"slices"
	"strings"

	"muster/internal/core/lists"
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
		setup: func(f folder) string {
			return "BUNDLE_PATH=vendor/bundle bundle install" + f.selfIgnore("vendor/bundle")
		}}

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

func goChecks(f folder) []string {
	// A site that only takes Hugo modules has a go.mod too, and so has a list of tools.
	if !slices.ContainsFunc(f.filesBelow(), func(file string) bool {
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

// wrapperOrTool returns the command of the project's own copy of a tool, or else the tool.
func (f folder) wrapperOrTool(script, tool string) string {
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
		return []string{f.wrapperOrTool("mvnw", "mvn") + " -B test"}
	}
	return []string{f.wrapperOrTool("gradlew", "gradle") + " --no-daemon --continue test"}
}

const cmakeFolder = ".cmake-build"

func cmakeSetup(f folder) string {
	configure := "cmake -S . -B " + cmakeFolder
	for _, name := range appendNew(nil, captures(`(?i)option\s*\(\s*((?:\w+_)?(?:BUILD_?|ENABLE_)?(?:UNIT_?)?TEST(?:S|ING)?)\s`, f.read("CMakeLists.txt"))...) {
		if !match(`(?i)cuda|fuzz|valgrind|system|disable|skip|_no_`, name) {
			configure += " -D" + name + "=ON"
		}
	}
	return configure + f.selfIgnore(cmakeFolder)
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
	return install + f.selfIgnore("vendor")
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

// pythonSample is enough test files to tell their framework and their folders.
const pythonSample = 40

var pythonFiles = []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "Pipfile", "pytest.ini", "tox.ini", "manage.py"}

func isPythonTest(file string) bool {
	return match(`(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$`, file) && !match(foreignPath, file)
}

// looseTests returns the tests of a few scripts that have no manifest.
func looseTests(f folder) []string {
	return lists.Filter(slices.Concat(f.glob("*.py"), f.glob("tests/*.py"), f.glob("test/*.py")), isPythonTest)
}

func pythonChecks(f folder) (suites []string) {
	var tests []string
	for _, file := range f.filesBelow() {
		if len(tests) < pythonSample && path.Ext(file) == ".py" && isPythonTest(file) {
			if inner, _ := f.in(path.Dir(file)).nearest("pyproject.toml", "setup.py"); len(inner.dir) <= len(f.dir) || !inner.has("pyproject.toml", "setup.py") {
				tests = append(tests, file)
			}
		}
	}
	namesPytest := func(file string) bool { return strings.Contains(f.read(file), "pytest") }
	needsPytest := func(file string) bool {
		return !strings.HasPrefix(path.Base(file), "test") || namesPytest(file) || !match(`unittest|TestCase`, f.read(file))
	}
	switch {
	case len(tests) == 0:
		return nil
	case f.has("pytest.ini", "conftest.py", "tests/conftest.py") || slices.ContainsFunc(pythonFiles, namesPytest):
		return []string{"python -m pytest"}
	case f.has("manage.py"):
		return []string{"python manage.py test"}
	case slices.ContainsFunc(tests, needsPytest):
		return []string{"python -m pytest"}
	}
	// unittest looks only into packages, and before Python 3.12 passes when it finds nothing.
	for _, file := range tests {
		start := path.Dir(file)
		for start != "." && f.has(start+"/__init__.py") {
			start = path.Dir(start)
		}
		suites = appendNew(suites, strings.TrimSuffix("python -m unittest discover -s "+quote(start), " -s ."))
	}
	return suites
}
