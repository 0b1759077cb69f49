package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const packageValued = "--filter -F --workspace --prefix -C --dir --cwd --reporter --loglevel --workspace-concurrency --package --include --exclude --from -j --jobs"

func (f folder) manifest() *data { return f.data("package.json") }

func (f folder) workspacePatterns() []string {
	listed := f.manifest().get("workspaces")
	return slices.Concat(listed.strings(), listed.get("packages").strings(), f.data("pnpm-workspace.yaml").get("packages").strings(), f.data("lerna.json").get("packages").strings())
}

// listed reports whether the patterns of a workspace take in a folder.
func listed(patterns []string, dir string) (in bool) {
	for _, pattern := range patterns {
		pattern, without := strings.CutPrefix(pattern, "!")
		if ok, _ := doublestar.Match(path.Clean(pattern), dir); ok {
			in = !without
		}
	}
	return in
}

// workspace returns the folder whose install serves the package in f.
func (f folder) workspace() folder {
	for _, above := range f.upward()[1:] {
		if listed(above.workspacePatterns(), relative(above.dir, f.dir)) {
			return above
		}
	}
	return f
}

// members returns the packages of f's workspace that a filter may select: by name, by folder or, if it is not understood, all.
func (f folder) members(filters []string) (all []folder) {
	root := f.workspace()
	patterns := root.workspacePatterns()
	for _, dir := range f.packages() {
		if dir != root.dir && within(root.dir, dir) && listed(patterns, relative(root.dir, dir)) {
			all = append(all, folder{f.repository, dir})
		}
	}
	if len(filters) == 0 {
		return all
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(member folder) bool {
		name := member.manifest().str("name")
		return !slices.ContainsFunc(filters, func(filter string) bool {
			filter = strings.Trim(strings.ReplaceAll(filter, "...", ""), "{}^")
			return listed([]string{filter}, name) || filter == path.Base(name) || listed([]string{filter}, relative(root.dir, member.dir))
		})
	})
	if len(chosen) == 0 {
		return all
	}
	return chosen
}

// packageScript follows a script of the package at this place, with those before and after it.
func (t *trace) packageScript(name string, args []string, at place) bool {
	t.use(at.folder, "package.json")
	scripts := at.manifest().get("scripts")
	if scripts.get(name) == nil {
		return false
	}
	at.supplier, at.task = "npm", name
	t.once(at.path("package.json")+" "+name, func() {
		t.shell(scripts.str("pre"+name), at)
		t.shell(scripts.str(name)+" "+quote(args...), at)
		t.shell(scripts.str("post"+name), at)
	})
	return true
}

// inEach follows a script in the packages that have it.
func (t *trace) inEach(packages []folder, name string, args []string, at place) (found bool) {
	for _, at.folder = range packages {
		found = t.packageScript(name, args, at) || found
	}
	return found
}

func (t *trace) packageManager(c call) bool {
	valued, filtering := packageValued, "--filter -F --workspace"
	if c.program == "npm" {
		valued, filtering = valued+" -w", filtering+" -w"
	}
	own := c.args
	if i := slices.Index(own, "--"); i >= 0 {
		own = own[:i]
	}
	rest, filters := operands(c.args, valued), options(own, filtering)
	many := len(filters) > 0 || slices.ContainsFunc(own, func(arg string) bool { return among(arg, "-r --recursive --workspaces -ws") })
	switch first(rest) {
	case "workspace":
		many, filters, rest = true, rest[1:min(2, len(rest))], rest[min(2, len(rest)):]
	case "workspaces", "recursive":
		many, rest = true, operands(slices.DeleteFunc(slices.Clone(rest[1:]), func(arg string) bool { return arg == "foreach" }), valued)
	}
	verb := ""
	if among(first(rest), "run run-script exec dlx x") {
		verb, rest = rest[0], operands(rest[1:], valued)
	}
	if len(rest) == 0 {
		return false
	}
	name, args := rest[0], slices.DeleteFunc(slices.Clone(rest[1:]), func(arg string) bool { return arg == "--" })
	if c.program == "npm" && !among(verb, "exec x") {
		args = c.args[min(len(own)+1, len(c.args)):]
	}
	if verb == "" && (among(name, "install i ci add publish pack audit version link") || c.program == "bun" && among(name, "test build") || c.program == "npm" && !among(name, "test t start")) {
		return false
	}
	if name == "t" && verb == "" {
		name = "test"
	}
	c.folder = c.in(either(option(own, "--prefix -C --dir --cwd"), "."))
	c.folder, _ = c.nearest("package.json")
	if c.program == "pnpm" && among(first(c.args), "-w --workspace-root") {
		c.folder = c.workspace()
	}
	packages := []folder{c.folder}
	if many {
		t.use(c.workspace(), "package.json")
		packages = c.members(filters)
	}
	if !among(verb, "exec dlx x") {
		names := []string{name}
		if pattern := captures(`^/\^?([\w:-]+).*/$`, name); pattern != nil { // pnpm takes a regular expression.
			names = slices.DeleteFunc(slices.Clone(c.manifest().get("scripts").names()), func(script string) bool { return !strings.HasPrefix(script, pattern[0]) })
		}
		found := false
		for _, name := range names {
			found = t.inEach(packages, name, args, c.place) || found
		}
		if found || slices.Contains(own, "--if-present") {
			return true
		}
		if c.program == "npm" || c.program == "bun" && c.operand() != "" || classify(c) != opaque {
			return false
		}
	}
	c.supplier = "npm"
	for _, c.folder = range packages {
		t.run(append([]string{name}, args...), c.place)
	}
	return true
}

// monorepo follows turbo, lerna and nx, which run scripts in every package.
func (t *trace) monorepo(c call) (found bool) {
	words := positional(c.args, "--filter -F --scope --concurrency --ignore")
	if c.is("lerna !run") {
		return false
	}
	var names []string
	for _, word := range slices.Concat(words, options(c.args, "--target --targets")) {
		names = add(names, strings.Split(word, ",")...)
	}
	turbo := c.data("turbo.json")
	tasks := turbo.get("pipeline").with(turbo.get("tasks"))
	for i := 0; i < len(names); i++ {
		for _, need := range tasks.get(names[i], "dependsOn").strings() {
			names = add(names, re(`^(\^|.*#)`).ReplaceAllString(need, ""))
		}
	}
	var args []string
	if i := slices.Index(c.args, "--"); i >= 0 {
		args = c.args[i+1:]
	}
	packages := c.members(options(c.args, "--filter -F --scope"))
	for _, name := range slices.Backward(names) {
		found = t.inEach(packages, name, args, c.place) || found
		found = tasks.get("//#"+name) != nil && t.packageScript(name, args, c.place) || found
	}
	return found
}

// severalScripts follows npm-run-all and concurrently.
func (t *trace) severalScripts(c call) bool {
	for _, arg := range positional(c.args, "-n --names -c --prefix-colors --max-parallel") {
		if short := captures(`^(?:npm|pnpm|yarn|bun):(.*)`, arg); short != nil {
			arg = short[0]
		} else if c.program == "concurrently" {
			t.shell(arg, c.place)
			continue
		}
		words := orElse(strings.Fields(re(`\(!.*\)`).ReplaceAllString(arg, "")), "")
		for _, name := range c.manifest().get("scripts").names() {
			if like(words[0], name) {
				t.packageScript(name, words[1:], c.place)
			}
		}
	}
	return true
}

func (t *trace) composer(c call) bool {
	rest := operands(c.args, "")
	if among(first(rest), "run run-script") {
		rest = operands(rest[1:], "")
	}
	script := c.data("composer.json").get("scripts", first(rest))
	if script == nil {
		inner, at := unwrap(c)
		t.run(inner, at)
		return len(inner) > 0
	}
	t.use(c.folder, "composer.json")
	c.supplier, c.task = "composer", rest[0]
	t.once(c.path("composer.json")+" "+rest[0], func() {
		for _, line := range script.strings() {
			if !strings.Contains(line, "::") && !strings.HasPrefix(line, "@putenv") {
				t.shell(re(`^@`).ReplaceAllString(re(`^@(php|composer) `).ReplaceAllString(line, "$1 "), "composer ")+" "+quote(rest[1:]...), c.place)
			}
		}
	})
	return true
}
