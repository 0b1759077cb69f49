package detect

import (
	"strings"
	"testing"

	"muster/internal/core/settings"
)

func TestSetupForConfiguredChecks(t *testing.T) {
	needsDatabase := files{"package.json": jest, "package-lock.json": "{}", ".gitignore": ignored}.ci("services: {db: {image: postgres}}", "npm test")
	for name, c := range map[string]struct {
		files       files
		check, want string
	}{
		"the person's own Python needs none":     {pyCode, "pytest", ""},
		"a check that names .venv gets one":      {pyCode, ".venv/bin/pytest", "python3 -m venv .venv"},
		"uv's project is installed":              {pyCode.and("uv.lock", ""), "sh check.sh", "uv sync"},
		"packages are, though CI's suite is out": {needsDatabase, "npm test -- unit", "npm ci"},
		"the person's own build folder stands":   {files{"CMakeLists.txt": "enable_testing()", "a.c": ""}, "cmake -B out && ctest --test-dir out", ""},
	} {
		machine := Machine{Has: func(program string) bool { return program != "uv" || c.want == "uv sync" }}
		got := strings.Join(settings.Commands(SetupFor(c.files.saved("clean"), machine, []settings.Check{{Run: c.check}})), "; ")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestOnlyInstalls(t *testing.T) {
	project := files{"package.json": jest, "install.sh": "cp src/* node_modules/self/"}.saved("clean")
	for command, want := range map[string]bool{
		"npm ci": true, "cd web && pnpm install --frozen-lockfile": true, "uv sync --frozen": true, makeVenv + "-e '.[test]'": true,
		makeVenv + ".": false, makeVenv + "'.[test]'": false, "sh install.sh": false, "npm ci && ./generate": false,
	} {
		if got := OnlyInstalls(project, command); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}

func TestADriverInAnotherLanguageMayHaveMoreToRun(t *testing.T) {
	project := files{"ci.py": "import subprocess\nsubprocess.check_call(['sh', 'gate.sh'])", "gate.sh": "", "runner.py": "import unittest"}.saved("clean")
	if RanToEnd(project, "python ci.py", 1) || !RanToEnd(project, "python runner.py", 1) {
		t.Error("a driver is taken for a runner, or the reverse")
	}
	if got := strings.Join(Scripts(project, "python ci.py"), " "); got != "ci.py gate.sh" {
		t.Errorf("got %s", got)
	}
}
