package detect

import (
	"path"
	"slices"
	"strings"
)

const (
	// Enough test files to tell their framework and their folders.
	pythonSample = 40
	// generates matches the build settings that make files which the tests import.
	generates = `setuptools[-_]scm|hatch-vcs|versioneer|maturin|ext[-_]modules|[Cc]ython|meson|scikit[-_]build`
)

var pythonFiles = []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "Pipfile", "pytest.ini", "tox.ini", "manage.py"}

func isPythonTest(file string) bool {
	return match(`(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$`, file) && !match(foreign, file)
}

// looseTests returns the tests of a few scripts that have no manifest.
func looseTests(f folder) []string {
	return slices.DeleteFunc(slices.Concat(f.glob("*.py"), f.glob("tests/*.py"), f.glob("test/*.py")), func(file string) bool { return !isPythonTest(file) })
}

func pythonChecks(f folder) (suites []string) {
	var tests []string
	for _, file := range f.below() {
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
		suites = add(suites, strings.TrimSuffix("python -m unittest discover -s "+quote(start), " -s ."))
	}
	return suites
}

// environment is a Python project's virtual environment, with all that its checks want in it.
type environment struct {
	folder
	machine Machine
	// manager is uv, poetry, pipenv or pip; "venv" for a copy of the user's; or "" where nothing needs installing.
	manager string
	venv    string
	// extras and groups are the project's optional dependencies, and wanted is pip's other arguments.
	extras, groups, wanted []string
	// after holds more set-up, for when the environment is there.
	after []string
	// needsProject is unset while only tox, nox and linters run in it.
	needsProject bool
	// installed is set if CI installs the project itself.
	installed bool
}

func newEnvironment(f folder, m Machine) *environment {
	if locked, ok := f.nearest("uv.lock"); ok && locked.data("pyproject.toml").get("tool", "uv", "workspace") != nil {
		f = locked
	}
	e := &environment{folder: f, machine: m, venv: ".venv", manager: "pip"}
	needs := e.installable() || len(f.glob("*requirements*")) > 0 || len(e.project().get("project", "dependencies").list()) > 0 || e.project().get("dependency-groups") != nil
	usesPytest := slices.Contains(pythonChecks(f), "python -m pytest")
	switch {
	case f.has("uv.lock") && m.has("uv"):
		e.manager = "uv"
	case f.dir == "." && m.Venv != "" && (!usesPytest || m.inVenv("pytest")) && (!f.has("poetry.lock") || !m.has("poetry")):
		e.manager, e.venv = "venv", m.Venv
	case f.has("poetry.lock") || e.project().get("tool", "poetry") != nil && e.project().get("project") == nil:
		e.manager = "poetry"
	case f.has("Pipfile") && !needs:
		e.manager = "pipenv"
	case !needs && !f.has("tox.ini", "noxfile.py") && (!usesPytest || m.has("pytest")):
		e.manager = ""
	}
	return e
}

func (e *environment) project() *data { return e.data("pyproject.toml") }

func (e *environment) installable() bool {
	return e.installed || e.has("setup.py") || e.project().get("build-system") != nil || strings.Contains(e.read("setup.cfg"), "[metadata]")
}

// declares reports whether the project has an extra or a group of this name.
func (e *environment) declares(name string) (extra, group bool) {
	p := e.project()
	old := strings.Contains(e.read("setup.py")+e.read("setup.cfg"), "extras_require") &&
		(strings.Contains(strings.ReplaceAll(e.read("setup.py"), "'", `"`), `"`+name+`"`) || strings.Contains(strings.ReplaceAll(e.read("setup.cfg"), " ", ""), "\n"+name+"="))
	return old || p.get("project", "optional-dependencies", name) != nil || p.get("tool", "poetry", "extras", name) != nil,
		p.get("dependency-groups", name) != nil || e.manager == "poetry" && p.get("tool", "poetry", "group", name) != nil
}

func (e *environment) want(names ...string) (found bool) {
	for _, name := range names {
		extra, group := e.declares(name)
		if extra {
			e.extras = add(e.extras, name)
		}
		if group {
			e.groups = add(e.groups, name)
		}
		found = found || extra || group
	}
	return found
}

// learn takes from a command of CI's what it installs. It reports whether that was anything but the project.
func (e *environment) learn(f folder, args []string) (found bool) {
	for _, list := range options(args, "--extra --extras -E --group -G --only-group --with --only") {
		found = e.want(strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })...) || found
	}
	if slices.Contains(args, "--all-extras") {
		e.extras = add(e.extras, e.project().get("project", "optional-dependencies").with(e.project().get("tool", "poetry", "extras")).names()...)
	}
	if slices.Contains(args, "--all-groups") {
		e.groups = add(e.groups, e.project().get("dependency-groups").names()...)
	}
	for _, arg := range positional(args, "--group --extra --extras -E -G --only-group --only --with --python -p -c --constraint -i --index-url --extra-index-url -f --find-links --no-binary --only-binary --upgrade-strategy --resolution --no-group --without") {
		e.installed = e.installed || match(`^\.(\[|$)`, arg) && f.dir == e.dir && e.project().get("project") != nil
		switch extras := captures(`^(?:\.|.*\.whl).*\[(.*)\]$`, arg); {
		case extras != nil:
			found = e.want(strings.Split(strings.ReplaceAll(extras[0], " ", ""), ",")...) || found
		case f.has(arg):
			e.wanted, found = add(e.wanted, "-r "+quote(relative(e.dir, f.path(arg)))), true
		case match(`^[A-Za-z][\w.-]*(\[[\w,-]+\])?([<>=~!]=?[\w.*,<>=!]+)?$`, arg) && !f.exists(arg) && !match(`\.(txt|whl|gz)$`, arg) && arg != e.project().str("project", "name") &&
			!match(`^(install|sync|pip|uv|wheel|build|twine|poetry|pdm|hatch|pipenv|virtualenv|coveralls|codecov|pre-commit|tox-gh.*|.*github-actions.*)([^\w-]|$)`, arg):
			e.wanted, found = add(e.wanted, quote(arg)), true
		}
	}
	return found
}

// guess asks for what tests usually need.
func (e *environment) guess() {
	if !e.want("test", "tests", "testing") || e.manager != "pip" {
		e.want("dev")
	}
	for _, pattern := range []string{"requirements.txt", "*test*requirements.txt", "requirements?test*.txt", "requirements?dev*.txt", "dev?requirements.txt", "test*/requirements.txt"} {
		for _, file := range e.glob(pattern) {
			e.wanted = add(e.wanted, "-r "+quote(file))
		}
	}
}

// take makes a gate run in the environment, and asks for what it needs there. It returns what is missing, if anything.
func (e *environment) take(g *gate) (missing string) {
	var tools []string
	for _, c := range g.calls {
		if c.program == "tox" && c.toxPython() != "" && !e.machine.has(c.toxPython()) {
			return c.toxPython() + " is not installed"
		}
		if like(pythonTools, c.program) && !among(c.supplier, "tox nox") && (!among(c.supplier, "uvx pipx") || c.task == "") {
			tools = add(tools, c.program)
		}
	}
	for _, tool := range tools {
		switch {
		case e.manager == "venv" && !e.machine.inVenv(tool):
			return tool + " is not in " + e.venv
		case among(e.manager, "poetry pipenv") && !strings.Contains(e.read("poetry.lock")+e.read("pyproject.toml")+e.read("Pipfile"), tool) && !e.machine.has(tool):
			return tool + " is not installed"
		case e.manager == "" && !e.machine.has(tool):
			e.manager = "pip"
		}
	}
	switch {
	case among(e.manager, "poetry pipenv") && !e.machine.has(e.manager):
		return e.manager + " is not installed"
	case e.manager == "" && !e.machine.has("python3"), e.manager == "pip" && !e.machine.has("python3") && !e.machine.has("uv"):
		return "python3 is not installed"
	}
	isolated, learnt := g.any("tox|nox"), false
	for _, args := range g.pip {
		learnt = !isolated && e.learn(e.in(top+"/"+args[0]), args[1:]) || learnt
	}
	var with []string
	for head := g.calls[0]; head.is("uv|poetry|pdm|pipenv|pipx run", "uvx"); head = g.calls[0] {
		inner, _ := unwrap(head)
		if e.project().get("tool", head.program, "scripts", first(inner)) != nil && head.program == "pdm" {
			return "its tasks need pdm's own environment"
		}
		own := head.args[:len(head.args)-len(inner)]
		if len(inner) == 0 || len(own)+1 >= len(g.words) || programName(g.words[0]) != head.program || option(head.args, "--directory --project --package") != "" {
			break
		}
		with = options(own, "--with")
		learnt = e.learn(g.folder, slices.DeleteFunc(slices.Concat(own, with), func(arg string) bool { return among(arg, "run tool") })) || learnt || head.program != "uvx" && e.want("dev")
		g.words = g.words[len(own)+1:]
		if g.words[0], _, _ = strings.Cut(g.words[0], "@"); path.Ext(g.words[0]) == ".py" {
			g.words = slices.Insert(g.words, 0, "python")
		}
		if g.retrace(); len(g.calls) == 0 {
			return "it starts no program"
		}
	}
	if e.needsProject = e.needsProject || !isolated && g.kind > lints; !isolated && g.kind == tests && !learnt {
		e.guess()
	}
	if e.manager == "" && (e.installed || slices.ContainsFunc(e.wanted, func(name string) bool { return !like(pythonTools, name) })) {
		e.manager = "pip"
	}
	for _, tool := range tools {
		e.wanted = add(e.wanted, tool)
		if !strings.Contains(e.read("uv.lock"), `name = "`+tool+`"`) {
			with = add(with, tool)
		}
	}
	g.enter = func() { e.enter(g, with) }
	return ""
}

// enter rewrites a gate to run in the environment, once every gate has had its say.
func (e *environment) enter(g *gate, with []string) {
	bin := quote(relative(g.dir, e.path(e.venv+"/bin")))
	if len(g.words) == 1 && strings.Contains(g.words[0], " ") {
		g.words = []string{"sh", "-c", quote(g.words[0])}
	}
	if g.calls[0].is("pytest") && e.manager != "uv" {
		g.words = append([]string{"python", "-m", "pytest"}, g.words[1:]...)
	}
	if g.calls[0].is("nox") && match(`session\([^)]*python\s*=`, noxFunctions(g.read("noxfile.py"))[option(g.words, "-s -e --session --sessions")]) {
		g.words = append(g.words, "--force-python", "python3")
	}
	switch e.manager {
	case "uv":
		run := []string{"uv", "run", "--no-sync"}
		for _, name := range with {
			run = append(run, "--with", quote(name))
		}
		g.words = append(run, g.words...)
	case "poetry", "pipenv":
		g.words = append([]string{e.manager, "run"}, g.words...)
	case "":
		if programName(g.words[0]) == "python" {
			g.words = append([]string{"python3", "-B"}, g.words[1:]...)
		}
	default:
		if head := g.calls[0]; head.is("tox|nox") || head.kind == lints && like(pythonTools, head.program) {
			g.words[0] = bin + "/" + head.program
			break
		}
		g.env["PATH"] = `"$PWD"/` + bin + `:"$PATH"`
		if programName(g.words[0]) == "python" {
			g.words[0] = "python"
		}
	}
	// Where the project is not installed anew, or a copy elsewhere could be tested in its place.
	if (e.manager == "" || e.manager == "venv" || !e.installable() && e.manager == "pip") && g.isDir("src") && g.env["PYTHONPATH"] == "" {
		g.env["PYTHONPATH"] = "src${PYTHONPATH:+:$PYTHONPATH}"
	}
	if g.calls[0].is("tox") && g.kind == tests && e.after == nil {
		e.after = add(e.after, g.command()+" --notest --skip-pkg-install")
	}
}

func flags(flag string, values []string) (s string) {
	for _, value := range values {
		s += " " + flag + " " + quote(value)
	}
	return s
}

// setup returns the commands that make the environment.
func (e *environment) setup() []string {
	python := quote(e.venv) + "/bin/python"
	install := python + " -m pip install -q --disable-pip-version-check"
	if e.machine.has("uv") {
		install = "uv pip install -q --python " + python
	}
	var run string
	switch e.manager {
	case "uv":
		run = "uv sync --frozen" + e.anyPython() + flags("--extra", e.extras) + flags("--group", e.groups)
		if e.project().get("tool", "uv", "workspace") != nil {
			run += " --all-packages"
		}
	case "poetry":
		run = "poetry install --no-interaction" + flags("--extras", e.extras) + flags("--with", e.groups)
		if !e.has("poetry.lock") {
			run += " && git clean -fq poetry.lock"
		}
	case "pipenv":
		run = "PIPENV_VENV_IN_PROJECT=1 pipenv install --dev --skip-lock"
	case "venv":
		if e.installable() && match(generates, e.read("pyproject.toml")+e.read("setup.py")) && (e.machine.has("uv") || e.machine.inVenv("pip")) {
			run = install + " --no-deps -e ."
		}
	case "pip":
		run = e.pipSetup(install)
	}
	return add(nil, append([]string{e.cd(run)}, e.after...)...)
}

// anyPython returns the flag that spares uv the download of a pinned Python, where the project takes others too.
func (e *environment) anyPython() string {
	pinned := captures(`^(3\.\d+)`, e.read(".python-version"))
	if pinned == nil || e.machine.has("python"+pinned[0]) {
		return ""
	}
	return " --python " + quote(either(e.project().str("project", "requires-python"), "3"))
}

func (e *environment) pipSetup(install string) string {
	create := "python3 -m venv .venv"
	if e.machine.has("uv") {
		create = "uv venv -q --seed" + e.anyPython() + " .venv"
	}
	run := "{ test -x .venv/bin/python || " + create + "; }" + e.hide(".venv")
	if e.needsProject && strings.Contains(e.read("setup.py"), "pkg_resources") { // Later versions lack that module.
		run += ` && echo 'setuptools<81' >.venv/pins && export UV_BUILD_CONSTRAINT="$PWD/.venv/pins" PIP_CONSTRAINT="$PWD/.venv/pins"`
		e.wanted = add(e.wanted, "-r .venv/pins")
	}
	var args []string
	switch {
	case !e.needsProject:
	case e.installable() && len(e.extras) > 0:
		args = []string{"-e", quote(".[" + strings.Join(e.extras, ",") + "]")}
	case e.installable():
		args = []string{"-e", "."}
	default:
		for _, list := range append([]string{""}, e.extras...) {
			needs := e.project().get("project", "optional-dependencies", list)
			if list == "" {
				needs = e.project().get("project", "dependencies")
			}
			args = add(args, quote(needs.strings()...))
		}
	}
	if args = add(args, strings.TrimSpace(flags("--group", e.groups))); len(e.groups) > 0 && !e.machine.has("uv") {
		run += " && " + install + " 'pip>=25.1'" // The first with dependency groups.
	}
	if args = append(args, e.wanted...); len(args) > 0 {
		run += " && " + install + " " + strings.Join(args, " ")
	}
	return run
}
