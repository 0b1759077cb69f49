package detect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"muster/internal/core/text"
)

var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// makefile is as much of a Makefile as can be known without running make. Both sides of a condition count.
type makefile struct {
	files          []string
	goal           string
	needs, recipes map[string][]string
	// guarded marks the recipe lines that stand in a condition.
	guarded   map[string]bool
	variables map[string]string
}

func (f folder) makefile(name string) *makefile {
	m := f.makefiles[f.path(name)]
	if m == nil {
		m = &makefile{needs: map[string][]string{}, recipes: map[string][]string{}, guarded: map[string]bool{}}
		m.variables = map[string]string{"MAKE": "make", "CURDIR": path.Join(repoRoot, f.dir), "PWD": path.Join(repoRoot, f.dir), "MAKEFILE_LIST": name, "CC": "cc", "CXX": "g++", "RM": "rm -f"}
		m.parse(f, name)
		f.makefiles[f.path(name)] = m
	}
	return m
}

func (m *makefile) parse(f folder, name string) {
	if !f.has(name) || slices.Contains(m.files, f.path(name)) {
		return
	}
	m.files = append(m.files, f.path(name))
	var targets []string
	defining, conditions := "", 0
	for line := range strings.Lines(strings.ReplaceAll(f.read(name), "\\\n", " ")) {
		statement, _, _ := strings.Cut(strings.TrimSpace(line), "#")
		keyword, rest, _ := strings.Cut(statement, " ")
		assignment := text.Regexp(`^(?:(?:export|override)\s+)*([\w.-]+)\s*([:?+!]*)=\s*(.*)`).FindStringSubmatch(statement)
		recipe := ""
		switch {
		case keyword == "endef":
			defining = ""
		case defining != "":
			m.variables[defining] += line
		case keyword == "define":
			defining = strings.Trim(rest, " :=")
		case strings.HasPrefix(line, "\t") && len(targets) > 0:
			recipe = strings.TrimSpace(line)
		case oneOf(keyword, "ifeq ifneq ifdef ifndef"):
			conditions++
		case keyword == "endif":
			conditions--
		case oneOf(keyword, "include -include sinclude"):
			for _, pattern := range strings.Fields(expandMake(rest, m.variables)) {
				for _, file := range orElse(f.glob(pattern), pattern) {
					m.parse(f, file)
				}
			}
		case assignment != nil:
			m.assign(assignment[1], assignment[2], strings.TrimSpace(assignment[3]), conditions > 0)
		case strings.Contains(statement, ":"):
			var names, needs string
			statement, recipe, _ = strings.Cut(statement, ";")
			if names, needs, _ = strings.Cut(expandMake(statement, m.variables), ":"); strings.Contains(needs, "=") {
				continue // A variable for one target.
			}
			targets = strings.Fields(names)
			for _, target := range targets {
				m.needs[target] = append(m.needs[target], strings.Fields(strings.TrimLeft(needs, ":"))...)
				if m.goal == "" && target[0] != '.' {
					m.goal = target
				}
			}
		}
		if recipe = strings.TrimSpace(recipe); recipe != "" {
			m.guarded[recipe] = conditions > 0
			for _, target := range targets {
				m.recipes[target] = append(m.recipes[target], recipe)
			}
		}
	}
}

func (m *makefile) assign(name, operator, value string, guarded bool) {
	switch old := m.variables[name]; {
	case operator == "+":
		value = old + " " + value
	case operator == "!":
		value = "$(shell " + value + ")"
	case old != "" && (operator == "?" || guarded):
		return
	case strings.HasPrefix(operator, ":"):
		value = strings.ReplaceAll(value, "$("+name+")", old)
	}
	m.variables[name] = value[:min(len(value), maxValue)]
}

// expandMake turns make's variables and functions into text for a shell.
func expandMake(line string, variables map[string]string) string {
	e := makeExpansion{variables: variables, left: 2000}
	return e.text(line)
}

type makeExpansion struct {
	variables map[string]string
	// left bounds the references, since a variable may name itself.
	left int
}

func (e *makeExpansion) text(s string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, "$")
		if b.WriteString(before); !found || after == "" {
			return b.String()
		}
		switch s = after[1:]; after[0] {
		case '$':
			b.WriteByte('$')
		case '(', '{':
			end := outsideBrackets(s, ")}")
			b.WriteString(e.reference(s[:end]))
			s = s[min(end+1, len(s)):]
		default:
			b.WriteString(e.reference(after[:1]))
		}
	}
}

// outsideBrackets returns the index of the first of the characters that is in no brackets, or the length.
func outsideBrackets(s, characters string) int {
	depth := 0
	for i, r := range s {
		switch {
		case depth == 0 && strings.ContainsRune(characters, r):
			return i
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		}
	}
	return len(s)
}

func (e *makeExpansion) reference(s string) string {
	if e.left--; e.left < 0 {
		return unknown
	}
	function, rest, isCall := strings.Cut(s, " ")
	if !isCall {
		name, change, _ := strings.Cut(e.text(s), ":")
		from, to, _ := strings.Cut(change, "=")
		return substitute(from, to, e.text(e.variables[name]))
	}
	args := make([]string, 4)
	for i := range args {
		end := outsideBrackets(rest, ",")
		if i == 2 && function != "call" {
			end = len(rest)
		}
		args[i], rest = rest[:end], rest[min(end+1, len(rest)):]
	}
	inner := func(name, value string) {
		e.variables = maps.Clone(e.variables)
		e.variables[strings.TrimSpace(name)] = value
	}
	defer func(outer map[string]string) { e.variables = outer }(e.variables)
	switch function {
	case "shell":
		if program := captures(`^\s*(?:which|command -v) (\S+)`, args[0]); program != nil {
			return e.text(program[0])
		}
		return "$(" + e.text(s[len("shell "):]) + ")"
	case "foreach":
		var all []string
		for _, item := range strings.Fields(e.text(args[1])) {
			inner(args[0], item)
			all = append(all, e.text(args[2]))
		}
		return strings.Join(all, " ")
	case "call":
		for i, name := range []string{"1", "2", "3"} {
			inner(name, e.text(args[i+1]))
		}
		return e.text(e.variables[strings.TrimSpace(args[0])])
	case "if":
		if strings.TrimSpace(e.text(args[0])) == "" {
			return e.text(args[2])
		}
		return e.text(args[1])
	case "or":
		return cmp.Or(e.text(args[0]), e.text(args[1]))
	case "patsubst":
		return substitute(e.text(args[0]), e.text(args[1]), e.text(args[2]))
	case "addprefix":
		return substitute("%", e.text(args[0])+"%", e.text(args[1]))
	case "dir":
		return path.Dir(e.text(args[0])) + "/"
	case "abspath", "realpath":
		return path.Join(e.variables["CURDIR"], strings.TrimPrefix(e.text(args[0]), e.variables["CURDIR"]))
	case "strip", "sort", "lastword", "firstword", "wildcard":
		return strings.TrimSpace(e.text(args[0]))
	case "info", "warning", "error", "eval":
		return ""
	}
	return unknown
}

// substitute is make's patsubst.
func substitute(from, to, list string) string {
	if from == "" && to == "" {
		return list
	}
	if !strings.Contains(from, "%") {
		from, to = "%"+from, "%"+to
	}
	words := strings.Fields(list)
	for i, word := range words {
		if stem, ok := stemOf(from, word); ok {
			words[i] = strings.Replace(to, "%", stem, 1)
		}
	}
	return strings.Join(words, " ")
}

func stemOf(pattern, word string) (string, bool) {
	prefix, suffix, wild := strings.Cut(pattern, "%")
	rest, starts := strings.CutPrefix(word, prefix)
	stem, ends := strings.CutSuffix(rest, suffix)
	return stem, wild && starts && ends
}

// rule returns the name under which a target's rule stands, and what "%" matched in it.
func (m *makefile) rule(target string) (name, stem string) {
	if _, ok := m.needs[target]; ok {
		return target, ""
	}
	for _, pattern := range slices.Sorted(maps.Keys(m.recipes)) {
		if stem, ok := stemOf(pattern, target); ok && pattern != "%" {
			return pattern, stem
		}
	}
	// A rule for every name counts only where it passes the name on to another.
	if _, ok := m.needs[strings.Replace(first(m.needs["%"]), "%", target, 1)]; ok {
		return "%", target
	}
	return "", ""
}

func (t *trace) make(c call) bool {
	c.folder = c.in(cmp.Or(option(c.args, "-C --directory"), "."))
	name := c.firstFile(orElse(options(c.args, "-f --file"), makefileNames...)...)
	if name == "" {
		return false
	}
	m := c.makefile(name)
	t.files = appendNew(t.files, m.files...)
	variables, targets := maps.Clone(m.variables), []string{}
	for name, value := range c.vars {
		variables[name] = cmp.Or(variables[name], value)
	}
	for _, arg := range positional(c.args, "-C --directory -f --file") {
		if name, value, ok := strings.Cut(arg, "="); ok {
			variables[name] = value
		} else if !match(`^\d+$`, arg) && arg != unknown {
			targets = append(targets, arg)
		}
	}
	at := c.fork()
	at.vars["GOBIN"] = expandMake("$(GOBIN)", variables)
	made := map[string]bool{}
	var build func(target, task string)
	build = func(target, task string) {
		rule, stem := m.rule(target)
		// A tracked file is taken to be up to date.
		if made[target] || rule == "" || !t.countStep() || c.has(target) && !slices.Contains(m.needs[".PHONY"], target) {
			return
		}
		made[target] = true
		if kindOfName(target) != kindUnknown {
			task = target
		}
		for _, need := range m.needs[rule] {
			build(strings.Replace(need, "%", stem, 1), task)
		}
		variables["@"], variables["*"], variables["<"], variables["^"] = target, stem, first(m.needs[rule]), strings.Join(m.needs[rule], " ")
		t.unlessActive(c.path(name)+" "+target, func() {
			for _, recipe := range m.recipes[rule] {
				here := *at
				here.task, here.optional = task, at.optional || m.guarded[recipe] || match(`^[@+]*-`, recipe)
				t.shell(text.Regexp(`(?m)^[\s@+-]+`).ReplaceAllString(expandMake(recipe, variables), ""), here)
			}
		})
	}
	targets = orElse(targets, cmp.Or(variables[".DEFAULT_GOAL"], m.goal))
	for _, target := range targets {
		build(target, target)
	}
	return every(targets, func(target string) bool { return made[target] })
}
