package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// pythonFactor is the part of a tox environment's name that picks an interpreter.
const pythonFactor = `^(py|pypy|cpython)?[\d.]*t?$`

// toxConfig is tox's settings by section and key, as tox.ini has them.
type toxConfig map[string]map[string]string

// readTox returns the file that configures tox in f, or "", and its settings.
func readTox(f folder) (string, toxConfig) {
	tool := f.data("pyproject.toml").get("tool", "tox")
	switch {
	case match(`(?m)^\[(tox|testenv)`, f.read("tox.ini")):
		return "tox.ini", parseINI(f.read("tox.ini"))
	case f.has("tox.toml"):
		return "tox.toml", toxFromTOML(f.data("tox.toml"))
	case tool.str("legacy_tox_ini") != "":
		return "pyproject.toml", parseINI(text.Regexp(`(?m)^ {4}`).ReplaceAllString(tool.str("legacy_tox_ini"), ""))
	case tool != nil:
		return "pyproject.toml", toxFromTOML(tool)
	}
	return "", nil
}

func parseINI(source string) toxConfig {
	config, section, key := toxConfig{"": {}}, "", ""
	for line := range strings.Lines(strings.ReplaceAll(source, "\\\n", " ")) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || match(`^[#;]`, trimmed):
		case line[0] == '[':
			section = strings.Trim(trimmed, "[]")
			config[section] = map[string]string{}
		case line[0] == ' ' || line[0] == '\t':
			config[section][key] += "\n" + trimmed
		default:
			name, value, _ := strings.Cut(trimmed, "=")
			key = text.Regexp(`^(env|base)_(list|python)$`).ReplaceAllString(strings.TrimSpace(name), "$1$2")
			config[section][key] = strings.TrimSpace(value)
		}
	}
	return config
}

func toxFromTOML(d *data) toxConfig {
	section := func(env *data) map[string]string {
		lines := ""
		for _, command := range env.get("commands").list() {
			lines += quote(command.strings()...) + "\n"
		}
		return map[string]string{"commands": lines, "basepython": first(env.get("base_python").strings()), "base_python_file": first(env.get("base_python_file").strings())}
	}
	config := toxConfig{"tox": {"envlist": strings.Join(d.get("env_list").strings(), ",")}, "testenv": section(d.get("env_run_base"))}
	for _, name := range d.get("env").names() {
		config["testenv:"+name] = section(d.get("env", name))
	}
	return config
}

// toxEnvironments expands a list such as "py{38,39}-a, lint".
func toxEnvironments(list string) (names []string) {
	for list = strings.ReplaceAll(list, " ", ""); list != "" && len(names) < maxLoop; {
		end := outsideBrackets(list, ",\n")
		name := list[:end]
		list = list[min(end+1, len(list)):]
		found := text.Regexp(`^([^{]*)\{([^{}]*)\}(.*)`).FindStringSubmatch(name)
		if found == nil {
			names = appendNew(names, name)
			continue
		}
		for choice := range strings.SplitSeq(text.Regexp(`(\d+)-\d*`).ReplaceAllString(found[2], "$1"), ",") {
			if len(names) < maxLoop {
				names = appendNew(names, toxEnvironments(found[1]+choice+found[3])...)
			}
		}
	}
	return names
}

// localToxEnvironment returns the environment that does the same on this machine's Python.
func localToxEnvironment(env string) string {
	factors := strings.Split(env, "-")
	if match(pythonFactor, factors[0]) || isUnknown(factors[0]) {
		factors[0] = "py"
	}
	return strings.Join(factors, "-")
}

// withFactor returns the environments that have a factor.
func (config toxConfig) withFactor(factor string) string {
	if match(pythonFactor, factor) {
		return ""
	}
	return strings.Join(lists.Filter(toxEnvironments(config["tox"]["envlist"]), func(env string) bool { return slices.Contains(strings.Split(env, "-"), factor) }), ",")
}

// forCI returns what a bare tox runs in CI: the suite, and the other checks that a plug-in adds there.
func (config toxConfig) forCI() string {
	chosen := []string{"py"}
	for _, env := range captures(`([\w-]+)`, config["gh-actions"]["python"]+" "+config["gh"]["python"]) {
		if purpose := kindOfName(env); purpose >= kindLint && purpose < kindTest || matchesAny(pythonTools, env) && env != "coverage" {
			chosen = appendNew(chosen, env)
		}
	}
	return strings.Join(chosen, ",")
}

// suite returns the one environment that stands for the tests.
func (config toxConfig) suite() string {
	best := ""
	for _, env := range toxEnvironments(config["tox"]["envlist"]) {
		env = localToxEnvironment(env)
		if env == "py" {
			return env
		}
		if strings.HasPrefix(env, "py-") && !match(`-no|main|master|dev|latest|min|old|low|pre|lint|mypy`, env) || best == "" && kindOfName(env) == kindTest {
			best = env
		}
	}
	return cmp.Or(best, "py")
}

func (config toxConfig) value(env, key string) string {
	for _, section := range slices.Sorted(maps.Keys(config)) {
		if names, ok := strings.CutPrefix(section, "testenv:"); ok && config[section][key] != "" && slices.Contains(toxEnvironments(names), env) {
			return config[section][key]
		}
	}
	return config["testenv"][key]
}

// toxPython returns the interpreter on which tox's call insists, such as python3.12, or "".
func (c call) toxPython() string {
	_, config := readTox(c.folder)
	env := toxChoice(c.args)
	if version := captures(`^(?:python|py)?3\.?(\d+)`, cmp.Or(config.value(env, "basepython"), c.read(config.value(env, "base_python_file")))); version != nil {
		return "python3." + version[0]
	}
	return ""
}

func (config toxConfig) commands(env string) (lines []string) {
	all := config.value(env, "commands_pre") + "\n" + config.value(env, "commands") + "\n" + config.value(env, "commands_post")
	all = text.Regexp(`\{\[[^\]]+\]\w+\}`).ReplaceAllStringFunc(all, func(reference string) string {
		section, key, _ := strings.Cut(strings.Trim(reference, "{[}"), "]")
		return config[section][key]
	})
	all = text.Regexp(`\{env_?python\}`).ReplaceAllString(all, "python")
	all = text.Regexp(`\{(toxinidir|tox_root)\}`).ReplaceAllString(all, ".")
	all = text.Regexp(`\{(?:posargs:?|env:\w+:?)((?:[^{}]|\{[^{}]*\})*)\}`).ReplaceAllString(all, "$1")
	holds := func(factor string) bool {
		name, negated := strings.CutPrefix(factor, "!")
		return slices.Contains(strings.Split(env, "-"), name) != negated
	}
	for line := range strings.Lines(text.Regexp(`\{[\w/:]+\}`).ReplaceAllLiteralString(all, unknown)) {
		// A line such as "py312-!cov,lint: COMMAND" is only for the environments that meet one of its conditions.
		if found := text.Regexp(`^([\w!,{}.-]+):\s+(.*)`).FindStringSubmatch(line); found != nil {
			if !slices.ContainsFunc(toxEnvironments(found[1]), func(condition string) bool { return every(strings.Split(condition, "-"), holds) }) {
				continue
			}
			line = found[2]
		}
		lines = append(lines, strings.TrimLeft(line, "-! "))
	}
	return lines
}

// toxChoice returns the environments that tox's arguments name.
func toxChoice(args []string) string {
	for _, arg := range args {
		if match(`^-e[^=]`, arg) {
			return arg[2:]
		}
	}
	return strings.Join(options(args, "-e"), ",")
}

func (t *trace) tox(c call) bool {
	file, config := readTox(c.folder)
	if file == "" || c.is("tox --notest|--version|list|config") {
		return file != ""
	}
	t.readScript(c.folder, file)
	c.provider = "tox"
	for _, c.task = range orElse(toxEnvironments(cmp.Or(toxChoice(c.args), c.vars["TOXENV"], config["tox"]["envlist"])), "py") {
		t.unlessActive("tox "+c.task, func() {
			for _, line := range config.commands(c.task) {
				t.shell(line, c.shellState)
			}
		})
	}
	return true
}

// noxFunctions returns the text of each function of a noxfile, with its decorators, by the session's name.
func noxFunctions(source string) map[string]string {
	functions, start := map[string]string{}, 0
	for _, found := range text.Regexp(`(?m)^def (\w+)\(.*\n(?:[ \t)].*\n?|\n)*`).FindAllStringSubmatchIndex(source, -1) {
		name := cmp.Or(capture(`session\([^)]*name=["']([^"']+)`, source[start:found[0]]), source[found[2]:found[3]])
		functions[name], start = source[start:found[1]], found[1]
	}
	return functions
}

func (t *trace) nox(c call) bool {
	source := t.readScript(c.folder, "noxfile.py")
	functions, before := noxFunctions(source), len(t.calls)
	c.provider = "nox"
	var run func(name string)
	run = func(name string) {
		t.unlessActive("nox "+name, func() {
			for _, found := range text.Regexp(`\.run\(((?:[^()]|\([^()]*\))*)\)|\b(\w+)\(\s*session\b|\.notify\(["'](\w+)`).FindAllStringSubmatch(functions[name], -1) {
				t.run(captures(`["']([^"']*)["']`, text.Regexp(`(?s)\b(env|external|silent)=.*`).ReplaceAllString(found[1], "")), c.shellState)
				if other := found[2] + found[3]; functions[other] != "" {
					run(other)
				}
			}
		})
	}
	defaults := captures(`["']([^"']+)["']`, capture(`options\.sessions\s*=\s*([\[(][^\])]*)`, source))
	for _, c.task = range orElse(positional(c.args, "-p --python --force-python -db"), defaults...) {
		run(c.task)
	}
	return len(t.calls) > before
}
