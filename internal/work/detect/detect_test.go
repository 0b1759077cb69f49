package detect

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"muster/internal/core/settings"
)

type files map[string]string

const (
	ignored   = "dist\nnode_modules/\n.venv\nvendor\n"
	jest      = `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`
	pytest    = "def test_save():\n    assert save()\n"
	unittest  = "import unittest\n"
	built     = "[build-system]\nrequires = ['hatchling']\n"
	inVenv    = `PATH="$PWD"/.venv/bin:"$PATH" `
	makeVenv  = "{ test -x .venv/bin/python || python3 -m venv .venv; } && .venv/bin/python -m pip install -q --disable-pip-version-check "
	workflow1 = ".github/workflows/ci.yml"
)

var (
	goCode   = files{"go.mod": "", "a.go": ""}
	rustCode = files{"Cargo.toml": "[package]\nname = 'a'\n", "src/lib.rs": ""}
	pyCode   = files{"pyproject.toml": built + "[project.optional-dependencies]\ntest = ['pytest']\nspeed = ['a']\n", "tests/test_a.py": pytest, ".gitignore": ignored}
)

func (f files) and(name, content string) files {
	more := maps.Clone(f)
	more[name] = content
	return more
}

func scripts(list string) files { return files{"package.json": `{"scripts": {` + list + `}}`} }

// ci adds a workflow with one job. A step that starts with a key is written as it is.
func (f files) ci(outer string, steps ...string) files {
	source := "on: [pull_request]\njobs:\n  all:\n    runs-on: ${{ matrix.os || 'ubuntu-latest' }}\n    " + outer + "\n    steps:\n"
	for _, step := range steps {
		if !match(`^(uses|if|env|working-directory|continue-on-error):`, step) {
			step = "run: |\n  " + strings.ReplaceAll(step, "\n", "\n  ")
		}
		source += "    - " + strings.ReplaceAll(step, "\n", "\n      ") + "\n"
	}
	return f.and(workflow1, source)
}

// project has its checks, its set-up and its gates that do not run, each divided by " | ". "!" marks the main suite.
type project struct {
	files                 files
	checks, setup, notRun string
	// lacks lists the programs that the machine does not have.
	lacks string
}

var withoutCI = map[string]project{
	"nothing":       {files: files{"README.md": ""}},
	"go":            {files: goCode.and("x/go.mod", "").and("x/a.go", "").and("tools/go.mod", "").and("tools/a.go", "//go:build tools"), checks: "go vet ./... | go test ./... | cd x && go vet ./... | cd x && go test ./..."},
	"a hugo site":   {files: files{"go.mod": ""}},
	"go is missing": {files: goCode, lacks: "go", notRun: "go vet ./... | !go test ./..."},

	"npm":               {files: files{"package.json": jest, "package-lock.json": "", ".gitignore": ignored}, checks: "npm test", setup: "npm ci"},
	"npm, unlocked":     {files: files{"package.json": jest, ".gitignore": ignored}, checks: "npm test", setup: "npm install --no-package-lock"},
	"pnpm":              {files: files{"package.json": jest, "pnpm-lock.yaml": "", "package-lock.json": "", ".gitignore": ignored}, checks: "pnpm test", setup: "pnpm install --frozen-lockfile"},
	"yarn 4":            {files: files{"package.json": jest, "yarn.lock": "__metadata:\n", ".gitignore": ignored}, checks: "yarn test", setup: "yarn install --immutable"},
	"bun":               {files: files{"package.json": jest, "bun.lock": "", ".gitignore": ignored}, checks: "bun run test", setup: "bun install --frozen-lockfile"},
	"bun is missing":    {files: files{"package.json": jest, "bun.lock": ""}, lacks: "bun", notRun: "!bun run test"},
	"husky":             {files: files{"package.json": strings.Replace(jest, `"jest":`, `"husky":`, 1), ".gitignore": ignored}, checks: "npm test", setup: "HUSKY=0 npm install --no-package-lock"},
	"placeholders":      {files: scripts(`"test": "echo \"Error: no test specified\" && exit 1", "lint": "exit 0"`)},
	"a real echo":       {files: scripts(`"test": "echo testing && node t.js"`), checks: "npm test"},
	"three kinds":       {files: scripts(`"test": "jest", "lint": "eslint .", "typecheck": "tsc", "start": "x"`), checks: "npm run typecheck | npm run lint | npm test"},
	"lint in test":      {files: scripts(`"pretest": "npm run lint", "test": "jest", "lint": "eslint ."`), checks: "npm test"},
	"watching":          {files: scripts(`"test": "jest --watchAll", "test:ci": "jest --watchAll=false", "typecheck": "tsc -w"`), checks: "npm run test:ci"},
	"vitest":            {files: scripts(`"test": "vitest"`), checks: "CI=true npm test"},
	"a browser":         {files: scripts(`"test": "playwright test"`), notRun: "!npm test"},
	"rewriting":         {files: scripts(`"lint": "run-s lint:*", "lint:js": "eslint --fix .", "test": "jest -u"`)},
	"an audit after":    {files: scripts(`"test": "npm run only", "only": "nyc tape 'test/**/*.js'", "posttest": "npx npm@'>=10.2' audit --production"`), checks: "npx --no-install tape 'test/**/*.js'"},
	"tests after a fix": {files: scripts(`"test": "xo --fix && ava -v"`), checks: "npx --no-install ava -v"},
	"a loop":            {files: scripts(`"test": "npm run a", "a": "jest; npm test"`), checks: "npm test"},
	"broken JSON":       {files: scripts(`"test": "jest",`), checks: "npm test"},
	"a workspace": {
		files:  files{"package.json": "{}", "pnpm-workspace.yaml": "packages: ['apps/*']", "pnpm-lock.yaml": "", ".gitignore": ignored, "apps/web/package.json": jest},
		checks: "cd apps/web && pnpm test", setup: "pnpm install --frozen-lockfile",
	},

	"rust":             {files: rustCode, checks: "cargo test --no-fail-fast"},
	"a rust workspace": {files: files{"Cargo.toml": "[workspace]\nmembers = ['a']\n", "a/Cargo.toml": "", "a/src/lib.rs": ""}, checks: "cargo test --no-fail-fast --workspace"},

	"python, no tests": {files: files{"pyproject.toml": "[tool.pytest]\n", "uv.lock": "", ".venv/test_a.py": pytest}},
	"pip":              {files: pyCode, lacks: "uv", checks: inVenv + "python -m pytest", setup: makeVenv + "-e '.[test]' pytest"},
	"requirements":     {files: files{"requirements.txt": "six", "test_a.py": unittest, ".gitignore": ignored}, lacks: "uv", checks: inVenv + "python -m unittest discover", setup: makeVenv + "-r requirements.txt"},
	"uv":               {files: pyCode.and("uv.lock", `name = "pytest"`), checks: "uv run --no-sync python -m pytest", setup: "uv sync --frozen --extra test"},
	"poetry, unlocked": {
		files:  files{"pyproject.toml": "[tool.poetry.group.test.dependencies]\npytest = '*'\n", "tests/test_a.py": pytest},
		checks: "poetry run python -m pytest", setup: "poetry install --no-interaction --with test && git clean -fq poetry.lock",
	},
	"tox": {
		files: pyCode.and("tox.ini", "[tox]\nenvlist = py{38,39}-dj{3,4}, lint\n[testenv]\ncommands = pytest {posargs}\n"), lacks: "uv",
		checks: ".venv/bin/tox -e py-dj4", setup: makeVenv + "tox | .venv/bin/tox -e py-dj4 --notest --skip-pkg-install",
	},
	"pytest, no manifest": {files: files{"tests/test_a.py": pytest}, checks: "python3 -B -m pytest"},
	"a src layout":        {files: files{"pytest.ini": "", "src/a.py": "", "a_test.py": unittest}, checks: "PYTHONPATH=src${PYTHONPATH:+:$PYTHONPATH} python3 -B -m pytest"},
	"unittest, a package": {files: files{"tests/__init__.py": "", "tests/test_a.py": unittest, "test_b.py": unittest}, checks: "python3 -B -m unittest discover"},
	"unittest, a folder":  {files: files{"tests/test_a.py": unittest}, checks: "python3 -B -m unittest discover -s tests"},
	"django":              {files: files{"manage.py": "", "app/tests.py": ""}, checks: "python3 -B manage.py test"},

	"maven":             {files: files{"pom.xml": "", "build.gradle": "", "a/pom.xml": "", "a/A.java": ""}, checks: "mvn -B test"},
	"a maven wrapper":   {files: files{"pom.xml": "", "mvnw": "#!/bin/sh"}, lacks: "mvn", checks: "./mvnw -B test"},
	"not an executable": {files: files{"settings.gradle": "", "gradlew": ""}, checks: "sh gradlew --no-daemon --continue test"},
	"cmake": {
		files:  files{"CMakeLists.txt": "project(a)\noption(A_BUILD_TESTS \"\" OFF)\nenable_testing()"},
		checks: "cmake --build .cmake-build --parallel 4 | ctest --test-dir .cmake-build --output-on-failure", setup: "cmake -S . -B .cmake-build -DA_BUILD_TESTS=ON && echo '*' >.cmake-build/.gitignore",
	},
	"ruby":   {files: files{"Gemfile": "", ".rspec": "", ".gitignore": ignored}, checks: "BUNDLE_PATH=vendor/bundle bundle exec rspec", setup: "BUNDLE_PATH=vendor/bundle bundle install"},
	"php":    {files: files{"composer.json": "{}", "phpunit.xml.dist": "", ".gitignore": ignored}, checks: "vendor/bin/phpunit", setup: "composer install --no-interaction --no-progress"},
	"dotnet": {files: files{"A.sln": "", "src/A.csproj": "", "src/A.cs": ""}, checks: "dotnet test A.sln"},
	"elixir": {files: files{"mix.exs": ""}, checks: "mix test", setup: "mix deps.get"},

	"make":                {files: files{"Makefile": "all test: a.out ; ./a.out\n"}, checks: "make test"},
	"make, no targets":    {files: files{"Makefile": ".PHONY: test\ntest := 1\ncheck: A=1\n# test:\ndefine x\ntest:\n\ty\nendef\nunit-test:\n\tx\n"}},
	"make, a placeholder": {files: files{"Makefile": "test:\n\t@echo 'no tests'\n\t@true\n"}},
	"make, a folder":      {files: files{"Makefile": "test:\n\tsh test/a.sh\n", "test/a.sh": "./run"}, checks: "make -B test"},
	"make, only grep":     {files: files{"Makefile": "test:\n\tgrep -q a b || exit 1\n"}, checks: "make test"},
	"make, only case":     {files: files{"Makefile": "test:\n\t@case $$(cat a) in ok) ;; *) exit 1;; esac\n"}, checks: "make test"},
	"make, only awk":      {files: files{"Makefile": "test:\n\tawk '/x/ { exit 1 }' a\n"}, checks: "make test"},
	"make, only parsing":  {files: files{"Makefile": "test:\n\tsh -n a.sh\n", "a.sh": "scp a b:"}, checks: "make test"},
	"make, always exits":  {files: files{"Makefile": "test:\n\tcase $$A in a) exit 0;; esac; exit 1\n"}},
	"broken TOML":         {files: files{"pyproject.toml": "[a", "test_a.py": unittest}, checks: "python3 -B -m unittest discover", notRun: "the checks in pyproject.toml"},
	"a broken Taskfile":   {files: files{"Taskfile.yml": "tasks: ["}, notRun: "the checks in Taskfile.yml"},
	"make, included":      {files: files{"Makefile": "include a.mk Makefile\n", "a.mk": "test:\n\tt\n"}, checks: "make test"},
	"check runs test":     {files: files{"GNUmakefile": "check: lint \\\n test\ntest:\n\tt\nlint:\n\tl\n"}, checks: "make check"},
	"two suites":          {files: files{"Makefile": "test:\n\tt\ncheck:\n\tl\n"}, checks: "make check | make test"},
	"make runs go":        {files: goCode.and("Makefile", "GO ?= go\nT = $(GO) test\ntest: vet\n\t$(T) -race ./...\nvet:\n\tgo vet ./...\n"), checks: "make test"},
	"make runs the rest":  {files: goCode.and("Makefile", "test:\n\t./e2e\n"), checks: "make test | go vet ./... | go test ./..."},
	"make runs a loop":    {files: goCode.and("x/go.mod", "").and("x/a.go", "").and("Makefile", "test:\n\t$(foreach d,. x,(cd $(d) && go test ./...) &&) true\n"), checks: "make test"},
	"make needs a tool":   {files: goCode.and("Makefile", "test:\n\tgotestsum ./...\n"), lacks: "gotestsum", checks: "go vet ./... | go test ./...", notRun: "make test"},
	"a script runs make":  {files: scripts(`"test": "make test"`).and("Makefile", "test:\n\tt\n"), checks: "make test"},
	"just":                {files: rustCode.and("justfile", "flags := '--all'\n@test *args: build\n  cargo test {{flags}} {{args}}\nbuild:\n  cargo build\n"), checks: "just test"},
	"task":                {files: goCode.and("Taskfile.yml", "tasks:\n  test:\n    cmds:\n    - task: unit\n  unit: go test ./...\n"), checks: "task test"},

	"a monorepo": {
		files: files{
			".gitignore": ignored, "my web/package.json": jest, "my web/yarn.lock": "", "a/b/c/Cargo.toml": "",
			"examples/Cargo.toml": "", "node_modules/x/package.json": jest,
		},
		checks: "cd a/b/c && cargo test --no-fail-fast | cd 'my web' && yarn test", setup: "cd 'my web' && yarn install --frozen-lockfile",
	},
}

var withCI = map[string]project{
	"recipes that do little": {files: files{"Makefile": "unit:\n\ttrue\nother:\n\ttrue\nship:\n\ttrue\n"}.ci("", "make unit", "make other", "make ship"), checks: "make unit | make other"},
	"a gate for each command": {
		files:  goCode.ci("", "sudo apt-get install x\ngo mod download && go vet ./... && go test -race ./... | tee log\nbash <(curl -s https://codecov.io/bash)"),
		checks: "go vet ./... | go test -race ./...",
	},
	"a module that CI forgets": {files: goCode.and("x/go.mod", "").and("x/a.go", "").ci("", "go test ./..."), checks: "go test ./... | cd x && go test ./..."},
	"an action":                {files: goCode.ci("", "uses: golangci/golangci-lint-action@v8", "go test ./..."), lacks: "golangci-lint", checks: "go test ./...", notRun: "golangci-lint run"},
	"what may fail":            {files: goCode.ci("", "continue-on-error: true\nrun: go vet ./...", "staticcheck ./... || true", "go test ./..."), checks: "go test ./..."},
	"a test of the output":     {files: goCode.ci("", `test -z "$(gofmt -l .)"`, "go test ./..."), checks: `test -z "$(gofmt -l .)" | go test ./...`},
	"a matrix": {
		files: rustCode.ci("strategy: {matrix: {os: [windows-latest, ubuntu-latest], rust: [nightly, stable, 1.70]}}",
			"uses: dtolnay/rust-toolchain@master\nwith: {toolchain: '${{ matrix.rust }}'}", "cargo +${{ matrix.rust }} test",
			"if: matrix.rust == 'nightly'\nrun: cargo test --features x", "if: runner.os == 'Windows'\nrun: cargo doc", "if: matrix.rust == '1.70' && !cancelled()\nrun: cargo fmt --check"),
		checks: "cargo test --no-fail-fast | cargo fmt --check",
	},
	"a matrix of tasks": {files: scripts(`"lint": "eslint .", "unit": "jest"`).ci("strategy: {matrix: {script: [lint, unit], node: [20, 22]}}", "npm run ${{ matrix.script }}"), checks: "npm run lint | npm run unit"},
	"nightly":           {files: rustCode.ci("", "uses: dtolnay/rust-toolchain@nightly", "cargo test --all-features"), checks: "cargo test --no-fail-fast", notRun: "cargo test --no-fail-fast --all-features"},
	"a service":         {files: goCode.ci("services: {db: {image: postgres}}", "go vet ./...", "go test ./..."), checks: "go vet ./...", notRun: "!go test ./..."},
	"compose":           {files: goCode.ci("", "docker compose up -d", "go test ./..."), notRun: "!go test ./..."},
	"a secret":          {files: goCode.ci("", "go test ./...", "env: {KEY: '${{ secrets.KEY }}'}\nrun: go test -tags live ./..."), checks: "go test ./...", notRun: "go test -tags live ./..."},
	"variables":         {files: goCode.ci("env: {TAGS: a, TZ: UTC, FORCE_COLOR: 1}", "go test -tags $TAGS ./...", "go vet $CHANGED"), checks: "TZ=UTC go test -tags a ./...", notRun: "TZ=UTC go vet $CHANGED"},
	"a build first":     {files: scripts(`"build": "tsc", "test": "jest"`).ci("", "npm ci", "npm run build", "npm test", "npm publish"), checks: "npm run build | npm test"},
	"maven installs":    {files: files{"pom.xml": ""}.ci("", "mvn clean install sonar:sonar"), checks: "mvn -B verify"},
	"gradle scans":      {files: files{"build.gradle": "", "gradlew": "#!"}.ci("", "./gradlew build --scan"), checks: "./gradlew --no-daemon --continue build"},
	"pip": {
		files: pyCode.ci("", "python -m pip install -U pip coveralls\npip install '.[speed]' pytest-cov", "flake8", "pytest --cov", "coveralls"), lacks: "uv",
		checks: ".venv/bin/flake8 | " + inVenv + "python -m pytest --cov", setup: makeVenv + "-e '.[speed]' pytest-cov flake8 pytest",
	},
	"tox": {
		files: pyCode.and("tox.ini", "[testenv]\ncommands = pytest\n[testenv:types]\ncommands = mypy\n[testenv:style]\ncommands = black .\n").ci("", "tox -e py312,types,style"), lacks: "uv",
		checks: ".venv/bin/tox -e py | .venv/bin/tox -e types", setup: makeVenv + "tox | .venv/bin/tox -e py --notest --skip-pkg-install", notRun: "tox -e style",
	},
	"uv without its lock": {
		files: pyCode.ci("", `uv run --extra speed pytest -k "a or b"`), lacks: "uv",
		checks: inVenv + `python -m pytest -k "a or b"`, setup: makeVenv + "-e '.[speed]' pytest",
	},
	"not for pull requests": {
		files:  goCode.and(workflow1, "on: [push, pull_request]\njobs: {a: {if: \"github.event_name != 'pull_request'\", steps: [{run: go vet ./...}]}, b: {steps: [{run: go test ./...}]}}"),
		checks: "go test ./...", notRun: "go vet ./...",
	},
	"another system":                   {files: goCode.ci("", "GOOS=plan9 go build ./...", "go test ./..."), checks: "go test ./...", notRun: "GOOS=plan9 go build ./..."},
	"only for a release":               {files: goCode.and(workflow1, "on: {push: {tags: ['v*']}}\njobs: {a: {steps: [{run: go test -tags x ./...}]}}"), checks: "go vet ./... | go test ./..."},
	"broken":                           {files: goCode.and(workflow1, "on: [pull_request\njobs: *a"), checks: "go vet ./... | go test ./...", notRun: "the checks in " + workflow1},
	"no jobs":                          {files: files{workflow1: "on: push\njobs:\n- run: make"}, notRun: "the checks in " + workflow1},
	"commented out":                    {files: files{workflow1: "# on: push\n"}},
	"gitlab, broken":                   {files: files{".gitlab-ci.yml": "a:\n\tscript: x"}, notRun: "the checks in .gitlab-ci.yml"},
	"output against what is committed": {files: files{"t/test.sh": "#!/bin/sh\n./a >want"}.ci("", "cd t\n./test.sh\ngit status\ngit diff --exit-code"), checks: "cd t && ./test.sh | cd t && git diff --exit-code"},
	"a diff after a rewrite":           {files: goCode.ci("", "go mod tidy\ngit diff --exit-code", "go test ./..."), checks: "go test ./...", notRun: "git diff --exit-code"},
	"a bare grep":                      {files: goCode.ci("env: {TZ: UTC}", "! grep -r TODO .", "[ -f a ] && echo yes", "go test ./..."), checks: "TZ=UTC sh -c '! grep -r TODO .' | TZ=UTC go test ./..."},
	"captured output":                  {files: goCode.ci("", "out=$(gofmt -l .)\ntest -z \"$out\"", "go test ./..."), checks: `out=$(gofmt -l .); test -z "$out" | go test ./...`},
	"a loop over tests":                {files: files{"t/a_test.sh": "./a"}.ci("", "for t in t/*.sh; do sh $t; done"), checks: "set -e; for t in t/*.sh; do sh $t; done"},
	"a script without a telling name":  {files: files{"gate.sh": "grep -q a b"}.ci("", "sh gate.sh"), checks: "sh gate.sh"},
	"only the job has a name": {
		files:  files{"a.py": "", workflow1: "on: pull_request\njobs: {test: {steps: [{run: createdb test}, {run: frob --all}, {run: cc a.c}, {run: ./a.out}, {run: python3 a.py}]}}"},
		checks: "cc a.c", notRun: "frob --all | ./a.out | python3 a.py",
	},
	"only a few tests":   {files: rustCode.ci("", "cargo hack test", "cargo test pass"), lacks: "cargo-hack", checks: "cargo test --no-fail-fast pass | cargo test --no-fail-fast", notRun: "cargo hack test"},
	"one test, then all": {files: goCode.ci("", "go test -run One ./...", "go test -v ./..."), checks: "go test -run One ./... | go test -v ./..."},
	"a captured list":    {files: goCode.ci("", "list=$(go list ./...)\ngo test -race $list"), checks: "go test ./...", notRun: "go test -race $list"},
	"input":              {files: goCode.ci("", "grep -q a <list", "jq -e . <<< '${{ toJson(needs) }}'", "go test ./..."), checks: "grep -q a <list | go test ./..."},
	"hatch is missing": {
		files: pyCode.and("hatch.toml", "[envs.default.scripts]\ntest = 'pytest'").ci("", "pip install hatch", "hatch run test"), lacks: "uv hatch",
		checks: inVenv + "python -m pytest", setup: makeVenv + "-e '.[test]' pytest",
	},
	"a Makefile that is generated": {files: files{"configure": "#!/bin/sh"}.ci("", "./configure", "make check"), notRun: "make check"},
	"a called workflow": {
		files: goCode.and(workflow1, "on: pull_request\njobs: {a: {uses: ./.github/workflows/b.yml, with: {flag: -race}}}").
			and(".github/workflows/b.yml", "on: {workflow_call: {inputs: {flag: {}}}}\njobs: {a: {steps: [{run: 'go test ${{ inputs.flag }} ./...'}, {uses: ./.github/vet}]}}").
			and(".github/vet/action.yml", "runs: {steps: [{run: go vet ./...}]}"),
		checks: "go test -race ./... | go vet ./...",
	},
	"gitlab": {
		files: goCode.and(".gitlab-ci.yml", ".go: &go\n  script: [go vet ./...]\nvet:\n  <<: *go\n.base: {script: [go test -race ./...]}\nunit: {extends: .base}\n"+
			"tagged: {script: [go build .], rules: [{if: $CI_COMMIT_TAG}]}\nlive: {services: [redis], script: [go test -tags live ./...]}\n"),
		checks: "go vet ./... | go test -race ./...", notRun: "go test -tags live ./...",
	},
}

var waysToSave = map[string]func(string) string{
	"clean":   func(s string) string { return s },
	"Notepad": func(s string) string { return "\ufeff" + strings.ReplaceAll("\n"+s+"\n\n", "\n", "\r\n") },
	"UTF-16": func(s string) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
			b = append(b, byte(unit), byte(unit>>8))
		}
		return string(b)
	},
}

func (f files) saved(way string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(waysToSave[way](content)), Mode: 0o644}
		if strings.HasPrefix(content, "#!") {
			fsys[name].Mode = 0o755
		}
	}
	return fsys
}

func commands(checks []settings.Check) string {
	var runs []string
	for _, c := range checks {
		runs = append(runs, c.Run)
	}
	return strings.Join(runs, " | ")
}

func (p project) test(t *testing.T) {
	for way := range waysToSave {
		found := Checks(p.files.saved(way), Machine{Has: func(program string) bool { return !oneOf(program, p.lacks) }})
		var notRun []string
		for _, n := range found.NotRun {
			if notRun = append(notRun, map[bool]string{true: "!"}[n.Main]+n.Run); n.Why == "" {
				t.Errorf("%q has no reason", n.Run)
			}
		}
		got, want := []string{commands(found.Checks), commands(found.Setup), strings.Join(notRun, " | ")}, []string{p.checks, p.setup, p.notRun}
		if !slices.Equal(got, want) {
			t.Fatalf("%s:\n got %q\nwant %q", way, got, want)
		}
		if slices.ContainsFunc(append(found.Checks, found.Setup...), func(c settings.Check) bool { return !c.Detected }) {
			t.Error("not all are marked as detected")
		}
	}
}

func TestChecksWithoutCI(t *testing.T) {
	for name, p := range withoutCI {
		t.Run(name, p.test)
	}
}

func TestChecksFromCI(t *testing.T) {
	for name, p := range withCI {
		t.Run(name, p.test)
	}
}

func TestADangerIsFoundWhereverItHides(t *testing.T) {
	workspace := func(script string) files {
		return files{"package.json": `{"workspaces": ["p/*"], "scripts": {"test": "` + script + `"}}`, "p/a/package.json": `{"name": "@x/a", "scripts": {"deep": "DANGER"}}`}
	}
	hidingPlaces := map[string]files{
		"npm test":                   scripts(`"test": "jest", "posttest": "concurrently npm:x:*", "x:y": "cross-env A=1 DANGER"`),
		"npm run test":               workspace("jest && npm run deep -w p/a"),
		"pnpm test":                  workspace("jest && pnpm --filter @x/a deep"),
		"yarn test":                  workspace("jest && yarn workspaces foreach -A run deep"),
		"bun run test":               workspace("jest && turbo run top").and("turbo.json", `{"tasks": {"top": {"dependsOn": ["^deep"]}}}`),
		"make test":                  {"Makefile": "include a.mk\ntest: x\n\tpytest\n", "a.mk": "define f\n$(1)\nendef\nx:\n\t$(MAKE) -C sub y-1\n", "sub/Makefile": "T = DANGER\ny-%:\n\t@$(T)\n"},
		"sh ci/test.sh":              {"ci/test.sh": "cd \"$(dirname \"$0\")\"\n. ./lib.sh\npytest\nif [ -f x ]; then go_on; fi", "ci/lib.sh": "go_on() { bash -ec 'DANGER'; }"},
		"just test":                  {"justfile": "test: (x \"a\")\n  pytest\nx p:\n  DANGER\n"},
		"task test":                  {"Taskfile.yml": "includes: {s: ./sub}\ntasks: {test: {deps: ['s:x'], cmds: [pytest]}}", "sub/Taskfile.yml": "vars: {T: DANGER}\ntasks: {x: {cmd: '{{.T}}'}}"},
		"tox -e py":                  {"tox.ini": "[base]\ncommands = DANGER\n[testenv]\ncommands =\n  pytest\n  {[base]commands}\n"},
		"poe test":                   {"pyproject.toml": "[tool.poe.tasks]\nx.cmd = 'DANGER'\ntest.sequence = [{cmd = 'pytest'}, 'x']\n"},
		"hatch run a:test":           {"pyproject.toml": "[tool.hatch.envs.a.scripts]\nx = 'DANGER'\ntest = ['pytest {args}', 'x']\n"},
		"composer test":              {"composer.json": `{"scripts": {"test": ["phpunit", "@x"], "x": "DANGER"}}`},
		"uv run sh -c 'pytest; ./x'": {"x": "#!/bin/sh\nfind . | xargs -n 1 DANGER"},
	}
	for command, f := range hidingPlaces {
		for danger, safe := range map[string]bool{
			"biome check --write .": false, "black .": false, "gofmt -w .": false, "tsc --watch": false, "npm publish": false, "git push": false,
			"sudo make x": false, "docker run -it x": false, "mvn install": false, "go install x@latest": false, "black --check .": true,
		} {
			repository := files{}
			for name, content := range f {
				repository[name] = strings.ReplaceAll(content, "DANGER", danger)
			}
			found := Checks(repository.ci("", command).saved("clean"), Machine{})
			// Of a package's script, the runner alone may be left.
			if picked := len(found.Checks) > 0 && commands(found.Checks) != "npx --no-install jest"; picked != safe || len(found.Checks)+len(found.NotRun) == 0 {
				t.Errorf("%s with %q: got checks %q, and not run %v", command, danger, commands(found.Checks), found.NotRun)
			}
		}
	}
}

func TestAnExistingEnvironmentIsUsed(t *testing.T) {
	m := Machine{Venv: "venv", InVenv: func(name string) bool { return name == "pytest" }}
	found := Checks(pyCode.and("src/a.py", "").ci("", "mypy", "pytest").saved("clean"), m)
	want := `PATH="$PWD"/venv/bin:"$PATH" PYTHONPATH=src${PYTHONPATH:+:$PYTHONPATH} python -m pytest`
	if commands(found.Checks) != want || len(found.Setup) > 0 || fmt.Sprint(found.NotRun) != "[mypy (mypy is not in venv)]" {
		t.Errorf("got %+v", found)
	}
}

func TestAnExistingEnvironmentGetsOnlyWhatIsNewlyRequired(t *testing.T) {
	m := Machine{Venv: "venv", InVenv: func(string) bool { return true }}
	base := pyCode.and("requirements.txt", "a==1\nb==1\n")
	changed := base.and("requirements.txt", "# Pins\n-e .\na==1  # as before\nb==2 \\\n  --hash=sha256:0\n").
		and("pyproject.toml", base["pyproject.toml"]+"more = ['c>=1']\n").and("setup.py", "setup(install_requires=['d[x]',\n], name='e')")
	if got, want := commands(UpdateVenv(base.saved("clean"), changed.saved("Notepad"), m)), "uv pip install -q --python venv/bin/python 'c>=1' 'b==2' 'd[x]'"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for name, now := range map[string]files{"unchanged": base, "locked": changed.and("uv.lock", "")} {
		if got := UpdateVenv(base.saved("clean"), now.saved("clean"), m); got != nil {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAModuleIsCheckedWhenItOrWhatItUsesChanges(t *testing.T) {
	for manifest, want := range map[string]string{"module b": `[\[b\]/**]`, "module b\nreplace a => ../\n": "[]"} {
		found := Checks(files{"[b]/go.mod": manifest, "[b]/b.go": ""}.saved("clean"), Machine{})
		if got := fmt.Sprint(found.Checks[1].Paths); got != want {
			t.Errorf("%q: got %s, want %s", manifest, got, want)
		}
	}
}

func TestAWorkflowIsReadHoweverItIsTyped(t *testing.T) {
	workflow := goCode.ci("", "go vet ./...")[workflow1]
	for _, rest := range []string{"\t\n    - run: go test -race ./...\n", "    - run: go test\t-race ./...\n", "    - run: go test -race ./...\n---\n"} {
		if got := commands(Checks(goCode.and(workflow1, workflow+rest).saved("clean"), Machine{}).Checks); got != "go vet ./... | go test -race ./..." {
			t.Errorf("%q: got %q", rest, got)
		}
	}
}

func TestABookIsCheckedForProse(t *testing.T) {
	if found := Checks(files{"book.toml": "", "src/a.md": ""}.saved("clean"), Machine{}); len(found.Checks) != 1 || !found.Checks[0].Prose || found.Checks[0].Paths != nil {
		t.Errorf("got %+v", found)
	}
}

type countingFS struct {
	fstest.MapFS
	reads map[string]int
}

func (c countingFS) ReadFile(name string) ([]byte, error) {
	c.reads[name]++
	return fs.ReadFile(c.MapFS, name)
}

func TestFewFilesAreReadAndEachOnce(t *testing.T) {
	f := goCode.and("Makefile", "test:\n\tgo test ./...\n").ci("", "make test", "make test")
	for i := range 300 {
		f[fmt.Sprintf("p/%d.go", i)] = ""
	}
	fsys := countingFS{f.saved("clean"), map[string]int{}}
	if Checks(fsys, Machine{}); len(fsys.reads) > 4 || slices.Max(slices.Collect(maps.Values(fsys.reads))) > 1 {
		t.Errorf("read %v", fsys.reads)
	}
}

func FuzzChecks(f *testing.F) {
	for _, projects := range []map[string]project{withoutCI, withCI} {
		for _, p := range projects {
			f.Add(p.files["Makefile"]+p.files["justfile"]+p.files["tox.ini"], p.files["package.json"], p.files[workflow1]+p.files[".gitlab-ci.yml"]+p.files["Taskfile.yml"])
		}
	}
	f.Fuzz(func(t *testing.T, recipes, manifest, yaml string) {
		fsys := files{"Makefile": recipes, "justfile": recipes, "tox.ini": recipes, "package.json": manifest, workflow1: yaml, ".gitlab-ci.yml": yaml, "Taskfile.yml": yaml}.saved("clean")
		for _, c := range Checks(fsys, Machine{}).Checks {
			if _, ok := parseShell(c.Run); !ok {
				t.Errorf("%q is no command", c.Run)
			}
		}
		if RanToEnd(fsys, recipes, 0) {
			t.Errorf("%q ran to its end without a report", recipes)
		}
	})
}

func TestWhichManifestsMayBeNewModules(t *testing.T) {
	for file, want := range map[string]bool{
		"go.mod": false, "web/package.json": true, "tests/package.json": true, "tests/cases/failing/package.json": false, "examples/a/go.mod": false, "web/a.js": false,
	} {
		if got := AddsManifest([]string{"go.mod"}, []string{file}); got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}
