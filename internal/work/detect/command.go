package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"muster/internal/core/lists"
)

const (
	testFile = `(^|/)(test_[^/]*\.py|tests?\.(py|[cm]?[jt]s)|[^/]*[._-](test|spec)\.\w+)$`
	// codeFile matches a program that is the product, unless it is in a toolFolder.
	codeFile     = `(^|/)((src|lib|app)/(.*/)?[\w-]+|app|main|index|cli|server|__main__)\.(sh|bash|py|rb|php|pl|[cm]?[jt]s)$`
	scriptFolder = `(^|/)(scripts?|tools?|\.?ci|hack|\.github)/`
	toolFolder   = scriptFolder + `|(^|/)tests?/`
)

// Scripts returns the files of the repository that define what a command does: the scripts
// that it reaches and the configuration of its tools, but not the tests or the code under test.
func Scripts(fsys fs.FS, command string) []string {
	root := openRepository(fsys)
	t := traceCommand(root, command)
	files, seen := t.files, map[string]bool{}
	for _, c := range t.calls {
		given := append(options(c.args, "--config --config-file --configuration --rcfile -c --project -p"), c.written)
		if script := c.scriptArg(); c.kind != kindTest && !match(testFile, script) || script == "manage.py" || match(scriptFolder, script) {
			given = append(given, script)
		}
		if c.is("awk|sed|jq|grep") {
			given = append(given, options(c.args, "-f --file")...)
		}
		if module := strings.ReplaceAll(option(c.args, "-m"), ".", "/"); c.program == "python" && module != "" && !match(testFile, module+".py") {
			given = append(given, module+".py", module+"/__main__.py") // A file of the repository comes before an installed module.
		}
		for _, name := range given {
			if c.has(name) && (name != c.written || strings.Contains(name, "/")) {
				files = append(files, c.path(name))
			}
		}
		if c.kind == kindUnknown && c.startsPrograms() {
			for _, name := range captures(`([\w./-]+\.(?:sh|bash|py|rb|pl|[cm]?js))\b`, c.script()) {
				if c.has(name) && !match(testFile, name) {
					files = append(files, c.path(name))
				}
			}
		}
		if key := c.path(c.program); !seen[key] {
			seen[key] = true
			files = append(files, c.configFiles()...)
		}
	}
	files = withHelpers(root, files)
	files = slices.DeleteFunc(files, func(file string) bool {
		return match(codeFile, file) && kindOfName(path.Base(file)) < kindLint && !match(toolFolder, file)
	})
	slices.Sort(files)
	return slices.Compact(files)
}

// withHelpers adds the files that a script in a folder of scripts imports from beside it.
func withHelpers(root folder, files []string) []string {
	for i := 0; i < len(files); i++ {
		if !match(scriptFolder, files[i]) {
			continue
		}
		imports := strings.Join(captures(`(?m)^(.*\b(?:import|from|require\w*|load)\b.*)$`, root.read(files[i])), "\n")
		words, beside := captures(`([\w-]+)`, imports), root.in(path.Dir(files[i]))
		for _, file := range beside.glob("*.*") {
			if slices.Contains(words, strings.TrimSuffix(file, path.Ext(file))) {
				files = appendNew(files, beside.path(file))
			}
		}
	}
	return files
}

// script returns the text of the repository's file that the call runs, if it runs one.
func (c call) script() string {
	if strings.Contains(c.written, "/") && c.has(c.written) {
		return c.read(c.written)
	}
	return c.read(c.scriptArg())
}

// startsPrograms reports whether the call runs a script, in a language that is not followed, which starts other programs.
func (c call) startsPrograms() bool {
	return !match(testFile, c.scriptArg()) && match(`\b(subprocess|child_process|execa|Open3)\b|\bsystem ?\(`, c.script())
}

// configFiles returns the repository's files that tell the call's program what to check.
func (c call) configFiles() (files []string) {
	for pattern := range strings.FieldsSeq(configFiles[c.program]) {
		if name, deep := strings.CutPrefix(pattern, "**/"); deep {
			for _, file := range c.filesBelow() {
				if matchesAny(name, path.Base(file)) {
					files = append(files, c.path(file))
				}
			}
			continue
		}
		for _, f := range c.ancestors() {
			for _, file := range f.glob(pattern) {
				files = append(files, f.path(file))
			}
		}
	}
	return files
}

// OnlyLints reports whether all that a command runs is known linters or formatters.
func OnlyLints(fsys fs.FS, command string) bool {
	t := traceCommand(openRepository(fsys), command)
	linted := false
	for _, c := range t.leaves() {
		switch {
		case c.kind == kindLint:
			linted = true
		case linted && c.is("test|[ -z|-n *UNKNOWN"): // As in `test -z "$(gofmt -l .)"`.
		case !c.is("echo|printf|true|:|exit|set|pwd|dirname|find|which|command|mkdir", "git ^ls-files|rev-parse"):
			return false
		}
	}
	return linted && !t.tooLarge && !t.runsCode
}

// OnlyCompares reports whether a command runs no script and no tool, but only grep, diff and the like.
func OnlyCompares(fsys fs.FS, command string) bool {
	return traceCommand(openRepository(fsys), command).onlyCompares()
}

func (t *trace) onlyCompares() bool {
	return t.compares() && every(t.calls, func(c call) bool { return c.kind == kindChore || c.kind == kindCompare })
}

// RanToEnd reports whether a command that failed, with this many finished
// reports of test runners in its output, had nothing left to run.
func RanToEnd(fsys fs.FS, command string, reports int) bool {
	t := traceCommand(openRepository(fsys), command)
	// A shell script that prints TAP is a runner itself, and what it starts on the way is under test.
	printsTAP := func(c call) bool { return c.is("echo|printf") && match(`^(not ok|1\.\.)`, strings.Join(c.args, " ")) }
	harnesses := lists.Union(nil, lists.Map(lists.Filter(t.calls, printsTAP), func(c call) string { return c.task })...)
	runners, last := len(harnesses), false
	for _, c := range t.leaves() {
		switch {
		case slices.Contains(harnesses, c.task):
			last = printsTAP(c) || last && (c.kind == kindChore || c.is("exit|return|false|test|["))
		case c.kind == kindTest, c.kind == kindUnknown && kindOfName(c.written) != kindLint:
			if c.repeated || c.is(stopsEarly...) || c.hasLaterPhases() || c.kind == kindUnknown && c.startsPrograms() {
				return false
			}
			runners, last = runners+1, true
		case !c.is("echo|printf|true|:|tee|cat|tail|head") && (!c.optional || c.kind != kindChore):
			last = false
		}
	}
	// One runner may write several reports. With several runners, extra reports could hide one that never started.
	return !t.tooLarge && last && (reports == runners || runners == 1 && reports > 1)
}

// hasLaterPhases reports whether Maven or Gradle has other modules or plug-ins to run after failing tests.
func (c call) hasLaterPhases() bool {
	switch c.program {
	case "mvn":
		pom := c.read("pom.xml")
		return strings.Contains(pom, "<module>") || c.is("mvn verify|install") && match(`failsafe|<phase>(verify|integration-test)|<goal>check`, pom)
	case "gradle":
		return !c.is("gradle --continue") && match(`(?m)^\s*include\b`, c.read("settings.gradle")+c.read("settings.gradle.kts"))
	}
	return false
}

// stopsEarly matches the calls of test runners that leave tests out after a failure.
var stopsEarly = []string{
	"* --fail-fast|--failfast|-failfast|--bail|--maxfail|--exitfirst|--max-failures|--stop-on-*", "pytest -x|-x?|-x??|-?x|-??x|--sw|--stepwise", "unittest -f", "mocha|jest|tap -b",
	"cargo !--no-fail-fast", "gradle build|check !--continue",
}

// configFiles are the files that tell a program what to check, in its folder or above. "**/" looks below too.
var configFiles = map[string]string{
	"pytest": "pytest.ini .pytest.ini pytest.toml pyproject.toml setup.cfg tox.ini conftest.py **/conftest.py", "coverage": ".coveragerc",
	"mypy": "mypy.ini .mypy.ini pyproject.toml setup.cfg", "pyright": "pyrightconfig.json pyproject.toml", "ruff": "ruff.toml .ruff.toml pyproject.toml",
	"flake8": ".flake8 setup.cfg tox.ini", "black": "pyproject.toml", "pylint": "pylintrc .pylintrc pyproject.toml", "hatch": "hatch.toml pyproject.toml",
	"jest": "jest.config.* package.json", "vitest": "vitest.config.* vitest.workspace.* vite.config.*", "mocha": ".mocharc* test/mocha.opts package.json", "ava": "ava.config.* package.json",
	"nyc": ".nycrc*", "c8": ".c8rc*", "tap": ".taprc", "karma": "karma.conf.*", "playwright": "playwright.config.*", "tsc": "tsconfig*.json", "bun": "bunfig.toml", "deno": "deno.json*",
	"eslint": "eslint.config.* .eslintrc* .eslintignore", "prettier": ".prettierrc* prettier.config.* .prettierignore", "biome": "biome.json*", "xo": "xo.config.* package.json",
	"npm": ".npmrc", "pnpm": ".npmrc .pnpmfile.* pnpm-workspace.yaml", "yarn": ".npmrc .yarnrc*", "go": "go.work",
	"turbo": "turbo.json", "nx": "nx.json **/project.json", "golangci-lint": ".golangci.*",
	"cargo": "Cargo.toml **/Cargo.toml .cargo/config* .config/nextest.toml clippy.toml",
	"mvn":   "pom.xml **/pom.xml .mvn/*.config", "gradle": "**/*.gradle **/*.gradle.kts gradle.properties",
	"cmake": "**/CMakeLists.txt **/*.cmake CMakePresets.json", "ctest": "**/CMakeLists.txt", "meson": "**/meson.build",
	"rake": "Rakefile **/*.rake .rspec", "rspec": ".rspec spec/spec_helper.rb", "rubocop": ".rubocop*.yml",
	"phpunit": "phpunit*.xml*", "pest": "phpunit*.xml*", "phpstan": "phpstan*.neon*", "mix": "mix.exs test/test_helper.exs",
	"dotnet": "*.sln *.slnx **/*.csproj **/*.fsproj Directory.Build.* *.runsettings",
}
