package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"muster/internal/core/lists"
)

// generatesFiles matches the build settings that make files which the tests import.
const generatesFiles = `setuptools[-_]scm|hatch-vcs|versioneer|maturin|ext[-_]modules|[Cc]ython|meson|scikit[-_]build`

// notInstalled matches the words of CI's install commands that set-up leaves out.
const notInstalled = `^(install|sync|pip|uv|wheel|build|twine|poetry|pdm|hatch|pipenv|virtualenv|coveralls|codecov|pre-commit|tox-gh.*|.*github-actions.*)([^\w-]|$)`

// pythonEnv is a Python project's virtual environment, with all that its checks want in it.
type pythonEnv struct {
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

func newPythonEnv(f folder, m Machine) *pythonEnv {
	if locked, ok := f.nearest("uv.lock"); ok && locked.data("pyproject.toml").get("tool", "uv", "workspace") != nil {
		f = locked
	}
	e := &pythonEnv{folder: f, machine: m, venv: ".venv", manager: "pip"}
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

func (e *pythonEnv) project() *data { return e.data("pyproject.toml") }

func (e *pythonEnv) installable() bool {
	return e.installed || e.has("setup.py") || e.project().get("build-system") != nil || strings.Contains(e.read("setup.cfg"), "[metadata]")
}

// declares reports whether the project has an extra or a group of this name.
func (e *pythonEnv) declares(name string) (extra, group bool) {
	p := e.project()
	old := strings.Contains(e.read("setup.py")+e.read("setup.cfg"), "extras_require") &&
		(strings.Contains(strings.ReplaceAll(e.read("setup.py"), "'", `"`), `"`+name+`"`) || strings.Contains(strings.ReplaceAll(e.read("setup.cfg"), " ", ""), "\n"+name+"="))
	return old || p.get("project", "optional-dependencies", name) != nil || p.get("tool", "poetry", "extras", name) != nil,
		p.get("dependency-groups", name) != nil || e.manager == "poetry" && p.get("tool", "poetry", "group", name) != nil
}

// wantOptional asks for those of the names that are extras or groups of the project, and reports whether any is.
func (e *pythonEnv) wantOptional(names ...string) (found bool) {
	for _, name := range names {
		extra, group := e.declares(name)
		if extra {
			e.extras = appendNew(e.extras, name)
		}
		if group {
			e.groups = appendNew(e.groups, name)
		}
		found = found || extra || group
	}
	return found
}

// learnFromCI asks for what an install command of CI's, run in f, installs. It reports whether that is anything but the project itself.
func (e *pythonEnv) learnFromCI(f folder, args []string) (found bool) {
	for _, list := range options(args, "--extra --extras -E --group -G --only-group --with --only") {
		found = e.wantOptional(strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })...) || found
	}
	if slices.Contains(args, "--all-extras") {
		e.extras = appendNew(e.extras, e.project().get("project", "optional-dependencies").with(e.project().get("tool", "poetry", "extras")).names()...)
	}
	if slices.Contains(args, "--all-groups") {
		e.groups = appendNew(e.groups, e.project().get("dependency-groups").names()...)
	}
	for _, arg := range positional(args, "--group --extra --extras -E -G --only-group --only --with --python -p -c --constraint -i --index-url --extra-index-url -f --find-links --no-binary --only-binary --upgrade-strategy --resolution --no-group --without") {
		e.installed = e.installed || match(`^\.(\[|$)`, arg) && f.dir == e.dir && e.project().get("project") != nil
		switch extras := captures(`^(?:\.|.*\.whl).*\[(.*)\]$`, arg); {
		case extras != nil:
			found = e.wantOptional(strings.Split(strings.ReplaceAll(extras[0], " ", ""), ",")...) || found
		case f.has(arg):
			e.wanted, found = appendNew(e.wanted, "-r "+quote(relative(e.dir, f.path(arg)))), true
		case match(`^[A-Za-z][\w.-]*(\[[\w,-]+\])?([<>=~!]=?[\w.*,<>=!]+)?$`, arg) && !f.exists(arg) && !match(`\.(txt|whl|gz)$`, arg) && arg != e.project().str("project", "name") &&
			!match(notInstalled, arg):
			e.wanted, found = appendNew(e.wanted, quote(arg)), true
		}
	}
	return found
}

func (e *pythonEnv) wantUsualTestDependencies() {
	if !e.wantOptional("test", "tests", "testing") || e.manager != "pip" {
		e.wantOptional("dev")
	}
	for _, pattern := range []string{"requirements.txt", "*test*requirements.txt", "requirements?test*.txt", "requirements?dev*.txt", "dev?requirements.txt", "test*/requirements.txt"} {
		for _, file := range e.glob(pattern) {
			e.wanted = appendNew(e.wanted, "-r "+quote(file))
		}
	}
}

// add makes a candidate run in the environment, and notes what must be installed for it. It returns what the machine lacks, if anything.
func (e *pythonEnv) add(cand *candidate) (missing string) {
	var tools []string
	for _, c := range cand.calls {
		if c.program == "tox" && c.toxPython() != "" && !e.machine.has(c.toxPython()) {
			return c.toxPython() + " is not installed"
		}
		if matchesAny(pythonTools, c.program) && !oneOf(c.provider, "tox nox") && (!oneOf(c.provider, "uvx pipx") || c.task == "") {
			tools = appendNew(tools, c.program)
		}
	}
	if missing = e.provideTools(tools); missing != "" {
		return missing
	}
	isolated, learnt := cand.runs("tox|nox"), false
	for _, install := range cand.pipCommands {
		learnt = !isolated && e.learnFromCI(install.folder, install.args) || learnt
	}
	with, learnt, missing := e.dropLaunchers(cand, learnt)
	if missing != "" {
		return missing
	}
	e.needsProject = e.needsProject || !isolated && cand.kind > kindLint
	if !isolated && cand.kind == kindTest && !learnt {
		e.wantUsualTestDependencies()
	}
	if e.manager == "" && (e.installed || slices.ContainsFunc(e.wanted, func(name string) bool { return !matchesAny(pythonTools, name) })) {
		e.manager = "pip"
	}
	for _, tool := range tools {
		e.wanted = appendNew(e.wanted, tool)
		if !strings.Contains(e.read("uv.lock"), `name = "`+tool+`"`) {
			with = appendNew(with, tool)
		}
	}
	cand.useEnv = func() { e.rewrite(cand, with) }
	return ""
}

// provideTools says what is missing for the tools to run. Where only an install is, it makes pip the manager.
func (e *pythonEnv) provideTools(tools []string) (missing string) {
	for _, tool := range tools {
		switch {
		case e.manager == "venv" && !e.machine.inVenv(tool):
			return tool + " is not in " + e.venv
		case oneOf(e.manager, "poetry pipenv") && !strings.Contains(e.read("poetry.lock")+e.read("pyproject.toml")+e.read("Pipfile"), tool) && !e.machine.has(tool):
			return tool + " is not installed"
		case e.manager == "" && !e.machine.has(tool):
			e.manager = "pip"
		}
	}
	switch {
	case oneOf(e.manager, "poetry pipenv") && !e.machine.has(e.manager):
		return e.manager + " is not installed"
	case e.manager == "" && !e.machine.has("python3"), e.manager == "pip" && !e.machine.has("python3") && !e.machine.has("uv"):
		return "python3 is not installed"
	}
	return ""
}

// dropLaunchers takes `uv run` and the like off the front of a candidate, and asks for what they would install.
// It returns the packages that they name with --with. learnt says whether CI has told what to install.
func (e *pythonEnv) dropLaunchers(cand *candidate, learnt bool) (with []string, nowLearnt bool, missing string) {
	for outer := cand.calls[0]; outer.is("uv|poetry|pdm|pipenv|pipx run", "uvx"); outer = cand.calls[0] {
		inner, _ := unwrap(outer)
		if outer.program == "pdm" && e.project().get("tool", "pdm", "scripts", first(inner)) != nil {
			return nil, false, "its tasks need pdm's own environment"
		}
		own := outer.args[:len(outer.args)-len(inner)]
		if len(inner) == 0 || len(own)+1 >= len(cand.words) || programName(cand.words[0]) != outer.program || option(outer.args, "--directory --project --package") != "" {
			break
		}
		with = options(own, "--with")
		learnt = e.learnFromCI(cand.folder, lists.Without(slices.Concat(own, with), "run", "tool")) || learnt || outer.program != "uvx" && e.wantOptional("dev")
		cand.words = cand.words[len(own)+1:]
		if cand.words[0], _, _ = strings.Cut(cand.words[0], "@"); path.Ext(cand.words[0]) == ".py" {
			cand.words = slices.Insert(cand.words, 0, "python")
		}
		if cand.retrace(); len(cand.calls) == 0 {
			return nil, false, "it starts no program"
		}
	}
	return with, learnt, ""
}

// rewrite changes a candidate's command to run in the environment. It comes last, since a later candidate may still change the manager.
func (e *pythonEnv) rewrite(cand *candidate, with []string) {
	bin := quote(relative(cand.dir, e.path(e.venv+"/bin")))
	cand.words = cand.asProgram()
	if cand.calls[0].is("pytest") && e.manager != "uv" {
		cand.words = append([]string{"python", "-m", "pytest"}, cand.words[1:]...)
	}
	if cand.calls[0].is("nox") && match(`session\([^)]*python\s*=`, noxFunctions(cand.read("noxfile.py"))[option(cand.words, "-s -e --session --sessions")]) {
		cand.words = append(cand.words, "--force-python", "python3")
	}
	switch e.manager {
	case "uv":
		run := []string{"uv", "run", "--no-sync"}
		for _, name := range with {
			run = append(run, "--with", quote(name))
		}
		cand.words = append(run, cand.words...)
	case "poetry", "pipenv":
		cand.words = append([]string{e.manager, "run"}, cand.words...)
	case "":
		if programName(cand.words[0]) == "python" {
			cand.words = append([]string{"python3", "-B"}, cand.words[1:]...)
		}
	default:
		if outer := cand.calls[0]; outer.is("tox|nox") || outer.kind == kindLint && matchesAny(pythonTools, outer.program) {
			cand.words[0] = bin + "/" + outer.program
			break
		}
		cand.env["PATH"] = `"$PWD"/` + bin + `:"$PATH"`
		if programName(cand.words[0]) == "python" {
			cand.words[0] = "python"
		}
	}
	// Where set-up does not install the project, Python might import another copy of it, and test that.
	if (e.manager == "" || e.manager == "venv" || !e.installable() && e.manager == "pip") && cand.isDir("src") && cand.env["PYTHONPATH"] == "" {
		cand.env["PYTHONPATH"] = "src${PYTHONPATH:+:$PYTHONPATH}"
	}
	if cand.calls[0].is("tox") && cand.kind == kindTest && e.after == nil {
		e.after = appendNew(e.after, cand.command()+" --notest --skip-pkg-install")
	}
}

func repeatFlag(flag string, values []string) (s string) {
	for _, value := range values {
		s += " " + flag + " " + quote(value)
	}
	return s
}

// installCommand installs into the environment whatever is appended to it.
func (e *pythonEnv) installCommand() string {
	python := quote(e.venv) + "/bin/python"
	if e.machine.has("uv") {
		return "uv pip install -q --python " + python
	}
	return python + " -m pip install -q --disable-pip-version-check"
}

// setup returns the commands that make the environment.
func (e *pythonEnv) setup() []string {
	install := e.installCommand()
	var run string
	switch e.manager {
	case "uv":
		run = "uv sync --frozen" + e.anyPython() + repeatFlag("--extra", e.extras) + repeatFlag("--group", e.groups)
		if e.project().get("tool", "uv", "workspace") != nil {
			run += " --all-packages"
		}
	case "poetry":
		run = "poetry install --no-interaction" + repeatFlag("--extras", e.extras) + repeatFlag("--with", e.groups)
		if !e.has("poetry.lock") {
			run += " && git clean -fq poetry.lock"
		}
	case "pipenv":
		run = "PIPENV_VENV_IN_PROJECT=1 pipenv install --dev --skip-lock"
	case "venv":
		if e.installable() && match(generatesFiles, e.read("pyproject.toml")+e.read("setup.py")) && (e.machine.has("uv") || e.machine.inVenv("pip")) {
			run = install + " --no-deps -e ."
		}
	case "pip":
		run = e.pipSetup(install)
	}
	return appendNew(nil, append([]string{e.cd(run)}, e.after...)...)
}

// anyPython returns the flag that spares uv the download of a pinned Python, where the project takes others too.
func (e *pythonEnv) anyPython() string {
	pinned := captures(`^(3\.\d+)`, e.read(".python-version"))
	if pinned == nil || e.machine.has("python"+pinned[0]) {
		return ""
	}
	return " --python " + quote(cmp.Or(e.project().str("project", "requires-python"), "3"))
}

func (e *pythonEnv) pipSetup(install string) string {
	create := "python3 -m venv .venv"
	if e.machine.has("uv") {
		create = "uv venv -q --seed" + e.anyPython() + " .venv"
	}
	run := "{ test -x .venv/bin/python || " + create + "; }" + e.selfIgnore(".venv")
	if e.needsProject && strings.Contains(e.read("setup.py"), "pkg_resources") { // Later versions lack that module.
		run += ` && echo 'setuptools<81' >.venv/pins && export UV_BUILD_CONSTRAINT="$PWD/.venv/pins" PIP_CONSTRAINT="$PWD/.venv/pins"`
		e.wanted = appendNew(e.wanted, "-r .venv/pins")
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
			args = appendNew(args, quote(needs.strings()...))
		}
	}
	if args = appendNew(args, strings.TrimSpace(repeatFlag("--group", e.groups))); len(e.groups) > 0 && !e.machine.has("uv") {
		run += " && " + install + " 'pip>=25.1'" // The first with dependency groups.
	}
	if args = append(args, e.wanted...); len(args) > 0 {
		run += " && " + install + " " + strings.Join(args, " ")
	}
	return run
}
