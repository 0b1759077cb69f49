package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/text"
)

var (
	justfileNames = []string{"justfile", "Justfile", ".justfile", "JUSTFILE"}
	taskfileNames = []string{"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml"}
)

// fillTemplate replaces each {{ name }}, as just and Task write it.
func fillTemplate(s string, values map[string]string) string {
	return text.Regexp(`\{\{.*?\}\}`).ReplaceAllStringFunc(s, func(reference string) string {
		if value, ok := values[strings.Trim(reference, "{}. ")]; ok {
			return value
		}
		if match(`^\{\{-?\s*(if|else|end|range|exeExt)\b`, reference) {
			return ""
		}
		return unknown
	})
}

type justRecipe struct {
	parameters, needs []string
	body              string
}

// justfile holds the recipes by name, and the first also under "".
type justfile struct {
	recipes   map[string]*justRecipe
	variables map[string]string
}

func (t *trace) readJustfile(f folder, name string, j justfile) {
	current := &justRecipe{}
	for line := range strings.Lines(t.readScript(f, name)) {
		if found := text.Regexp(`^(?:export\s+|alias\s+)?([\w-]+)\s*:=\s*(?:["'](.*)["']|([\w-]+))\s*$`).FindStringSubmatch(line); found != nil {
			j.variables[found[1]] = found[2] + found[3]
		} else if file := captures(`^import\??\s+["'](.*)["']`, line); file != nil {
			t.unlessActive(f.path(file[0]), func() { t.readJustfile(f, file[0], j) })
		} else if found := text.Regexp(`^@?([\w-]+)((?:[^:"'\n]|"[^"]*"|'[^']*')*):([^=].*)?\n?$`).FindStringSubmatch(line); found != nil {
			needs, _, _ := strings.Cut(found[3], "#")
			current = &justRecipe{parameters: captures(`((?:"[^"]*"|'[^']*'|\S)+)`, found[2]), needs: captures(`\(?([\w-]+)(?:[^()]*\))?`, needs)}
			if j.recipes[found[1]] = current; j.recipes[""] == nil {
				j.recipes[""] = current
			}
		} else if match(`^[ \t]`, line) {
			current.body += strings.TrimLeft(strings.TrimLeft(line, " \t"), "@")
		}
	}
}

func (t *trace) just(c call) bool {
	var ok bool
	if c.folder, ok = c.nearest(justfileNames...); !ok {
		return false
	}
	j := justfile{map[string]*justRecipe{}, map[string]string{}}
	t.readJustfile(c.folder, c.firstFile(justfileNames...), j)
	done := map[*justRecipe]bool{}
	var run func(args []string) bool
	run = func(args []string) bool {
		name := args[0]
		if j.recipes[name] == nil {
			name = cmp.Or(j.variables[name], name) // An alias.
		}
		r := j.recipes[name]
		if r == nil || done[r] {
			return r != nil
		}
		done[r], args = true, args[1:]
		values := maps.Clone(j.variables)
		for _, parameter := range r.parameters {
			key, value, _ := strings.Cut(parameter, "=")
			taken := min(len(args), 1)
			if match(`^[*+]`, key) {
				taken = len(args)
			}
			values[strings.TrimLeft(key, "*+$")], args = cmp.Or(quote(args[:taken]...), strings.Trim(value, `"'`)), args[taken:]
		}
		for _, need := range r.needs {
			run([]string{need})
		}
		at := c.shellState
		if at.task = name; match(`^#!`, r.body) && !match(`^#!.*sh\b`, r.body) {
			t.run([]string{"./" + name}, at)
		} else {
			// Each line has a shell of its own, so a cd does not last.
			body := fillTemplate(r.body, values)
			if !match(`^#!`, body) {
				body = text.Regexp(`(?m)^-?(cd .*[^\\\n])$`).ReplaceAllString(body, "($1)")
			}
			t.unlessActive("just "+c.path(name), func() { t.shell(body, at) })
		}
		return len(args) == 0 || run(args)
	}
	return run(orElse(operands(c.args, "-f --justfile -d"), ""))
}

func (t *trace) taskfile(c call) bool {
	var ok bool
	if c.folder, ok = c.in(cmp.Or(option(c.args, "-d --dir"), ".")).nearest(taskfileNames...); !ok {
		return false
	}
	names := slices.DeleteFunc(positional(c.args, "-d --dir -o --output --output-group-begin --output-group-end"), func(arg string) bool { return strings.Contains(arg, "=") })
	for _, name := range orElse(names, "default") {
		ok = t.task(c.path(c.firstFile(taskfileNames...)), name, c.shellState) && ok
	}
	return ok
}

func (t *trace) task(file, name string, at shellState) (found bool) {
	root := at.in(repoRoot)
	t.readScript(root, file)
	doc := root.data(file)
	task := doc.get("tasks", name)
	for _, other := range doc.get("tasks").names() {
		if slices.Contains(doc.get("tasks", other, "aliases").strings(), name) {
			task = doc.get("tasks", other)
		}
	}
	if space, rest, _ := strings.Cut(name, ":"); task == nil {
		included := doc.get("includes", space)
		if included == nil {
			return false
		}
		target := root.in(file).in("..").in(cmp.Or(included.str(), included.str("taskfile")))
		at.folder = at.in(cmp.Or(included.str("dir"), "."))
		return t.task(target.path(target.firstFile(taskfileNames...)), rest, at)
	}
	values := map[string]string{"CLI_ARGS": "", "ROOT_DIR": repoRoot, "TASK": name}
	vars := doc.get("vars").with(task.get("vars"))
	for _, key := range vars.names() {
		values[key] = cmp.Or(fillTemplate(vars.str(key), values), unknown)
	}
	t.unlessActive(file+" "+name, func() {
		for _, need := range task.get("deps").list() {
			t.task(file, cmp.Or(need.str(), need.str("task")), at)
		}
		for _, command := range slices.Concat(task.list(), task.get("cmd").list(), task.get("cmds").list()) {
			here := at
			here.task, here.folder = name, at.in(cmp.Or(fillTemplate(task.str("dir"), values), "."))
			here.repeated = at.repeated || command.get("for") != nil
			if other := command.str("task"); other != "" {
				t.task(file, strings.TrimPrefix(other, ":"), at)
			}
			t.shell(fillTemplate(cmp.Or(command.str(), command.str("defer"), command.str("cmd")), values), here)
			if command == task && task.str("cmd") != "" && task.get("cmds") == nil {
				break
			}
		}
	})
	return true
}

// tableTask follows the runners whose tasks are a table in a manifest: poe, pdm, hatch and deno.
func (t *trace) tableTask(c call) bool {
	rest := operands(c.args, "-e --env")
	if oneOf(first(rest), "run task") {
		rest = operands(rest[1:], "")
	} else if c.program != "poe" {
		return false
	}
	file, name := "pyproject.toml", first(rest)
	var table *data
	switch tool := c.data(file).get("tool", c.program); c.program {
	case "poe":
		table = tool.get("tasks")
	case "pdm":
		table = tool.get("scripts")
	case "deno":
		file = "deno.json"
		table = c.data(file).get("tasks")
	case "hatch":
		if c.has("hatch.toml") {
			file, tool = "hatch.toml", c.data("hatch.toml")
		}
		env, script, inEnv := strings.Cut(name, ":")
		if table = tool.get("envs", "default", "scripts"); inEnv {
			table, name = table.with(tool.get("envs", env, "scripts")), script
		}
	}
	if table.get(name) == nil {
		return false
	}
	t.readScript(c.folder, file)
	c.provider, c.task = c.program, name
	var run func(task *data)
	run = func(task *data) {
		line := text.Regexp(`\{args:?([^}]*)\}`).ReplaceAllString(cmp.Or(task.str(), strings.Join(task.get("cmd").strings(), " "), task.str("shell"), task.str("command"), task.str("ref")), "$1")
		if other := first(strings.Fields(line)); table.get(other) != nil && !t.active[c.program+" "+other] {
			t.unlessActive(c.program+" "+other, func() { run(table.get(other)) })
		} else {
			t.shell(line, c.shellState)
		}
		for _, steps := range []*data{task.get("deps"), task, task.get("sequence"), task.get("composite")} {
			for _, step := range steps.list() {
				if step != task {
					run(step)
				}
			}
		}
	}
	run(&data{text: name})
	return true
}
