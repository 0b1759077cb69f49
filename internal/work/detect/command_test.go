package detect

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

var mixed = files{
	"Makefile": "include rules.mk\nlint:\n\t@echo linting\n\tgo vet ./...\n\ttest -z \"$$(gofmt -l .)\"\nunit: lint\n\tsh scripts/unit.sh\nboth:\n\tpytest\n\tmypy .\n",
	"rules.mk": "", "scripts/unit.sh": "set -e\npython scripts/prepare.py\n", "scripts/prepare.py": "", "scripts/suite": "#!/bin/sh\nexec pytest \"$@\"\n",
	"pytest.ini": "", "tests/conftest.py": "", "tests/test_a.py": "", "README.md": "", "pom.xml": "<modules><module>a</module></modules>",
	"web/package.json": `{"scripts": {"pretest": "npm run lint", "test": "jest", "lint": "eslint . && prettier --check .", "types": "tsc", "all": "jest && tsc"}}`,
	"web/.npmrc":       "", "web/jest.config.js": "", "web/a.test.js": "", "java/mvnw": "",
	"tools/ci.py": "import steps", "tools/steps.py": "from util import run", "tools/util.py": "", "tools/other.py": "", "tools/test.js": "", "tools/rules.awk": "",
	"tap.sh": "echo 1..1\nif ./app; then echo ok 1; else echo not ok 1; bad=1; fi\n[ -z \"$bad\" ]",
	"app.py": "", "lib/sum.sh": "sum() { echo 1; }", "test.sh": ". lib/sum.sh\n[ \"$(sum)\" = 1 ]", "lint.sh": "cd \"$(dirname \"$0\")\"\nshellcheck *.sh",
}

func TestScripts(t *testing.T) {
	for command, want := range map[string]string{
		"make unit":                        "Makefile rules.mk scripts/prepare.py scripts/unit.sh",
		"go vet ./... && scripts/suite":    "pytest.ini scripts/suite tests/conftest.py",
		"cd web && npm test":               "web/.npmrc web/jest.config.js web/package.json",
		"python -m pytest tests/test_a.py": "pytest.ini tests/conftest.py",
		"node web/a.test.js":               "",
		"grep -q small README.md":          "",
		"sh test.sh && python app.py":      "test.sh",
		"cd java && sh mvnw test":          "java/mvnw pom.xml",
		"cd java && ./mvnw test":           "java/mvnw pom.xml",
		"go test ./...":                    "",
		"node tools/test.js":               "tools/test.js",
		"python tools/ci.py":               "tools/ci.py tools/steps.py tools/util.py",
		"awk -f tools/rules.awk README.md": "tools/rules.awk",
		"python -m scripts.prepare":        "scripts/prepare.py",
		"sh ../outside.sh 'unclosed":       "",
	} {
		if got := strings.Join(Scripts(mixed.saved("clean"), command), " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestOnlyLints(t *testing.T) {
	for command, want := range map[string]bool{
		"make lint": true, "cd web && npm run lint": true, "uv run ruff check .": true, ".venv/bin/python -m flake8": true, "npx eslint@9 .": true,
		"make unit": false, "cd web && npm test": false, "cd web && npm run types": false, "ruff check . && ./x": false, "grep -q a b": false, "": false,
		"sh lint.sh": true, "sh lint.sh && sh test.sh": false, "sh lint.sh && . lib/sum.sh": false, "ruff check . && grep -q a app.py": false,
	} {
		if OnlyLints(mixed.saved("clean"), command) != want {
			t.Errorf("%q: want %v", command, want)
		}
	}
}

func TestRanToEnd(t *testing.T) {
	// The number of reports with which each ran to its end, or 0 for none.
	for command, want := range map[string]int{
		"pytest": 1, "cd x && pytest": 1, "lint && pytest": 1, "./opaque --all": 1, "cd web && npm test": 1, "scripts/suite -q": 1, "pytest | tee log": 1,
		"pytest && go test ./...": 2, "cargo test --no-fail-fast": 1, "sh tap.sh": 1, "sh tap.sh && pytest": 2, "sh tap.sh && sh test.sh": 0,
		"pytest && mypy": 0, "make both": 0, "cd web && npm run all": 0, "for d in a b; do pytest $d; done": 0, "pytest && grep -q a b": 0,
		"scripts/suite -x": 0, "go test -failfast ./...": 0, "cargo test": 0, "mvn test": 0, "ruff check .": 0,
	} {
		got := slices.IndexFunc([]int{0, 1, 2}, func(reports int) bool { return RanToEnd(mixed.saved("clean"), command, reports) })
		if max(got, 0) != want || got == 0 {
			t.Errorf("%q: first true with %d reports, want %d", command, got, want)
		}
	}
}

func TestManifests(t *testing.T) {
	f := files{
		"package.json": `{"dependencies": {"a": "file:libs/a"}}`, "yarn.lock": "", "libs/a/index.js": "", "patches/b.patch": "", "src/a.js": "",
		"py/requirements/dev.txt": "", "py/pyproject.toml": "[tool.uv.sources]\nc = { path = '../libs/c' }\nd = { path = '../libs/d', editable = true }\n", "libs/c/c.py": "", "libs/d/d.py": "",
	}
	got := strings.Join(Installs(slices.Sorted(maps.Keys(f)), f.saved("clean")).Manifests, " ")
	if want := "libs/a/index.js libs/c/c.py package.json patches/b.patch py/pyproject.toml py/requirements/dev.txt yarn.lock"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIsDependencyFolder(t *testing.T) {
	fsys := files{"Cargo.toml": "", "java/pom.xml": "", "php/composer.json": ""}.saved("clean")
	for name, want := range map[string]bool{"target": true, "a/node_modules/": true, "php/vendor": true, "java/target": false, "vendor": false, "dist": false} {
		if IsDependencyFolder(fsys, name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
