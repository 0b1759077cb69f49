package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"muster/internal/text"
)

const (
	runsPythonTests = `\b(py\.?test|unittest|tox|nox|manage\.py test)\b`
	// Enough test files to tell their framework and their folders.
	pythonSample = 200
)

var pythonFiles = []string{
	"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "Pipfile", "pytest.ini", "tox.ini", "manage.py",
}

func python(f folder) []command {
	tests := pythonTests(f)
	if len(tests) == 0 {
		return nil
	}
	interpreter, setup := pythonEnvironment(f)
	var found []command
	if setup != "" {
		found = append(found, command{run: setup, setup: true})
	}
	for _, args := range pythonSuites(f, tests) {
		found = append(found, command{run: interpreter + " " + args, doneBy: runsPythonTests})
	}
	return found
}

func pythonTests(f folder) []string {
	isTest := func(name string) bool {
		return path.Ext(name) == ".py" && (strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || name == "tests.py")
	}
	if f.has(pythonFiles...) {
		return f.find(pythonSample, isTest)
	}
	if f.dir != "." {
		return nil
	}
	// A few scripts and their tests often have no manifest.
	var tests []string
	for _, pattern := range []string{"*.py", "tests/*.py", "test/*.py"} {
		files, _ := fs.Glob(f.fsys, pattern) // The patterns are valid.
		tests = append(tests, slices.DeleteFunc(files, func(file string) bool { return !isTest(path.Base(file)) })...)
	}
	return tests
}

// pythonEnvironment returns how to start Python, and what makes its environment.
func pythonEnvironment(f folder) (interpreter, setup string) {
	keys := f.tomlKeys("pyproject.toml")
	// wanted asks for the optional dependencies that tests usually need.
	wanted := func(table, flag string) (flags string) {
		for _, name := range []string{"dev", "test", "tests", "testing"} {
			if keys[table+"."+name] {
				flags += " " + flag + " " + name
			}
		}
		return flags
	}
	uv := wanted("project.optional-dependencies", "--extra") + wanted("dependency-groups", "--group")
	poetry := "poetry install --no-interaction" + wanted("project.optional-dependencies", "--extras") + wanted("tool.poetry.group", "--with")
	switch {
	case f.has("uv.lock"):
		return "uv run --frozen" + uv + " python", "uv sync --frozen" + uv
	case f.has("poetry.lock"):
		return "poetry run python", poetry
	// Where the project keeps no lock file, set-up leaves none; one that is committed later stays.
	case keys["tool.uv"] && keys["project"]:
		return "uv run --no-sync python", "uv sync" + uv + " && git clean -fq uv.lock"
	case keys["tool.poetry"]:
		return "poetry run python", poetry + " && git clean -fq poetry.lock"
	}
	// The user's own Python: nothing is installed into it, and no bytecode is left behind.
	if info, err := f.stat("src"); err == nil && info.IsDir() {
		// Or an editable install would have the tests run on the user's checkout.
		return "PYTHONPATH=src${PYTHONPATH:+:$PYTHONPATH} python3 -B", ""
	}
	return "python3 -B", ""
}

// pythonSuites returns the interpreter's arguments for each run that the tests need.
func pythonSuites(f folder, tests []string) []string {
	namesPytest := func(file string) bool { return strings.Contains(f.read(file), "pytest") }
	needsPytest := func(file string) bool {
		return !strings.HasPrefix(path.Base(file), "test") || namesPytest(file) || !match(`unittest|TestCase`, f.read(file))
	}
	switch {
	case f.has("pytest.ini", "conftest.py", "tests/conftest.py") || slices.ContainsFunc(pythonFiles, namesPytest):
		return []string{"-m pytest"}
	case f.has("manage.py"):
		return []string{"manage.py test"}
	case slices.ContainsFunc(tests, needsPytest):
		return []string{"-m pytest"}
	}
	// unittest looks only into packages, and before Python 3.12 passes when it finds nothing.
	var suites []string
	for _, file := range tests {
		top := path.Dir(file)
		for top != "." && f.has(top+"/__init__.py") {
			top = path.Dir(top)
		}
		suite := "-m unittest discover"
		if top != "." {
			suite += " -s " + text.ShellQuote(top)
		}
		if !slices.Contains(suites, suite) {
			suites = append(suites, suite)
		}
	}
	return suites
}
