package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

const packageValued = "--filter -F --workspace --prefix -C --dir --cwd --reporter --loglevel --workspace-concurrency --package --include --exclude --from -j --jobs"

func (f folder) manifest() *data { return f.data("package.json") }

func (f folder) workspacePatterns() []string {
	listed := f.manifest().get("workspaces")
	return slices.Concat(listed.strings(), listed.get("packages").strings(), f.data("pnpm-workspace.yaml").get("packages").strings(), f.data("lerna.json").get("packages").strings())
}

// matchesWorkspace reports whether a workspace's patterns include a folder. The last that matches decides.
func matchesWorkspace(patterns []string, dir string) (in bool) {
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
	for _, above := range f.ancestors()[1:] {
		if matchesWorkspace(above.workspacePatterns(), relative(above.dir, f.dir)) {
			return above
		}
	}
	return f
}

// members returns the packages of f's workspace that a filter may select: by name, by folder or, if it is not understood, all.
func (f folder) members(filters []string) (all []folder) {
	root := f.workspace()
	patterns := root.workspacePatterns()
	for _, file := range f.files() {
		if dir := path.Dir(file); path.Base(file) == "package.json" && dir != root.dir && containsPath(root.dir, dir) && matchesWorkspace(patterns, relative(root.dir, dir)) {
			all = append(all, folder{f.repository, dir})
		}
	}
	chosen := lists.Filter(all, func(member folder) bool {
		name := member.manifest().str("name")
		return slices.ContainsFunc(filters, func(filter string) bool {
			filter = strings.Trim(strings.ReplaceAll(filter, "...", ""), "{}^")
			return matchesWorkspace([]string{filter}, name) || filter == path.Base(name) || matchesWorkspace([]string{filter}, relative(root.dir, member.dir))
		})
	})
	return orElse(chosen, all...)
}

// packageScript follows a script of the package at this place, with those before and after it.
func (t *trace) packageScript(name string, args []string, at shellState) bool {
	t.readScript(at.folder, "package.json")
	scripts := at.manifest().get("scripts")
	if scripts.get(name) == nil {
		return false
	}
	at.provider, at.task = "npm", name
	t.unlessActive(at.path("package.json")+" "+name, func() {
		t.shell(scripts.str("pre"+name), at)
		t.shell(scripts.str(name)+" "+quote(args...), at)
		t.shell(scripts.str("post"+name), at)
	})
	return true
}

// scriptInEach follows a script in the packages that have it.
func (t *trace) scriptInEach(packages []folder, name string, args []string, at shellState) (found bool) {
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
	own, passed := cutAtDashes(c.args)
	rest, filters := operands(c.args, valued), options(own, filtering)
	many := len(filters) > 0 || slices.ContainsFunc(own, func(arg string) bool { return oneOf(arg, "-r --recursive --workspaces -ws") })
	switch first(rest) {
	case "workspace":
		many, filters, rest = true, rest[1:min(2, len(rest))], rest[min(2, len(rest)):]
	case "workspaces", "recursive":
		many, rest = true, operands(lists.Without(rest[1:], "foreach"), valued)
	}
	verb := ""
	if oneOf(first(rest), "run run-script exec dlx x") {
		verb, rest = rest[0], operands(rest[1:], valued)
	}
	if len(rest) == 0 {
		return false
	}
	name, args := rest[0], lists.Without(rest[1:], "--")
	if c.program == "npm" && !oneOf(verb, "exec x") {
		args = passed
	}
	if verb == "" && (oneOf(name, "install i ci add publish pack audit version link") || c.program == "bun" && oneOf(name, "test build") || c.program == "npm" && !oneOf(name, "test t start")) {
		return false
	}
	if name == "t" && verb == "" {
		name = "test"
	}
	c.folder = c.in(cmp.Or(option(own, "--prefix -C --dir --cwd"), "."))
	c.folder, _ = c.nearest("package.json")
	if c.program == "pnpm" && oneOf(first(c.args), "-w --workspace-root") {
		c.folder = c.workspace()
	}
	packages := []folder{c.folder}
	if many {
		t.readScript(c.workspace(), "package.json")
		packages = c.members(filters)
	}
	if !oneOf(verb, "exec dlx x") {
		names := []string{name}
		if pattern := captures(`^/\^?([\w:-]+).*/$`, name); pattern != nil { // pnpm takes a regular expression.
			names = lists.Filter(c.manifest().get("scripts").names(), func(script string) bool { return strings.HasPrefix(script, pattern[0]) })
		}
		found := false
		for _, name := range names {
			found = t.scriptInEach(packages, name, args, c.shellState) || found
		}
		if found || slices.Contains(own, "--if-present") {
			return true
		}
		if c.program == "npm" || c.program == "bun" && c.scriptArg() != "" || classify(c) != kindUnknown {
			return false
		}
	}
	c.provider = "npm"
	for _, c.folder = range packages {
		t.run(append([]string{name}, args...), c.shellState)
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
		names = appendNew(names, strings.Split(word, ",")...)
	}
	turbo := c.data("turbo.json")
	tasks := turbo.get("pipeline").with(turbo.get("tasks"))
	for i := 0; i < len(names); i++ {
		for _, need := range tasks.get(names[i], "dependsOn").strings() {
			names = appendNew(names, text.Regexp(`^(\^|.*#)`).ReplaceAllString(need, ""))
		}
	}
	_, args := cutAtDashes(c.args)
	packages := c.members(options(c.args, "--filter -F --scope"))
	for _, name := range slices.Backward(names) {
		found = t.scriptInEach(packages, name, args, c.shellState) || found
		found = tasks.get("//#"+name) != nil && t.packageScript(name, args, c.shellState) || found
	}
	return found
}

// severalScripts follows npm-run-all and concurrently.
func (t *trace) severalScripts(c call) bool {
	for _, arg := range positional(c.args, "-n --names -c --prefix-colors --max-parallel") {
		if short := captures(`^(?:npm|pnpm|yarn|bun):(.*)`, arg); short != nil {
			arg = short[0]
		} else if c.program == "concurrently" {
			t.shell(arg, c.shellState)
			continue
		}
		words := orElse(strings.Fields(text.Regexp(`\(!.*\)`).ReplaceAllString(arg, "")), "")
		for _, name := range c.manifest().get("scripts").names() {
			if matchesAny(words[0], name) {
				t.packageScript(name, words[1:], c.shellState)
			}
		}
	}
	return true
}

func (t *trace) composer(c call) bool {
	rest := operands(c.args, "")
	if oneOf(first(rest), "run run-script") {
		rest = operands(rest[1:], "")
	}
	script := c.data("composer.json").get("scripts", first(rest))
	if script == nil {
		inner, at := unwrap(c)
		t.run(inner, at)
		return len(inner) > 0
	}
	t.readScript(c.folder, "composer.json")
	c.provider, c.task = "composer", rest[0]
	t.unlessActive(c.path("composer.json")+" "+rest[0], func() {
		for _, line := range script.strings() {
			if !strings.Contains(line, "::") && !strings.HasPrefix(line, "@putenv") {
				t.shell(text.Regexp(`^@`).ReplaceAllString(text.Regexp(`^@(php|composer) `).ReplaceAllString(line, "$1 "), "composer ")+" "+quote(rest[1:]...), c.shellState)
			}
		}
	})
	return true
}
