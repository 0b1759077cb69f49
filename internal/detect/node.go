package detect

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// packageFile is what matters of a package.json.
type packageFile struct {
	PackageManager  string            `json:"packageManager"`
	Scripts         map[string]string `json:"scripts"`
	Dependencies    map[string]string `json:"dependencies"`
	DevDependencies map[string]string `json:"devDependencies"`
	Workspaces      json.RawMessage   `json:"workspaces"`
}

// packageManager installs with a lock file, or without and then writes none.
type packageManager struct {
	name             string
	locks            []string
	frozen, unlocked string
}

// Any pnpm command may write a lock file: it installs before a script, and records its own version.
const pnpmNoLock = "pnpm_config_verify_deps_before_run=false pnpm_config_pm_on_fail=ignore "

// npm comes last: beside another lock file, its own is usually a leftover.
var packageManagers = []packageManager{
	{"pnpm", []string{"pnpm-lock.yaml"}, "pnpm install --frozen-lockfile", pnpmNoLock + "pnpm install --no-lockfile"},
	{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun install --no-save"},
	{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn install --no-lockfile"},
	{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"}, "npm ci", "npm install --no-package-lock"},
}

// checkScripts lists each kind of check with its usual names, the best first.
var checkScripts = [][]string{
	{"typecheck", "type-check", "check-types", "check:types"},
	{"lint", "lint:check", "lint:ci"},
	{"test", "test:ci", "test:run", "test:unit"},
}

const (
	// Regular expressions for a script with all that it calls.
	watches   = `--watch(All)?(=true)?(\s|$)|--ui\b|\b(nodemon|cypress open|vitest (watch|dev))\b|\b(tsc|mocha|ava|vitest)\b[^&|;\n]* -w(\s|$)`
	rewrites  = `--(fix|write|apply|apply-unsafe|update-?[sS]napshots?)(\s|$)|\b(jest|vitest)\b[^&|;\n]* (-u|--update)(\s|$)|\bprettier\b[^&|;\n]* -w(\s|$)`
	lingers   = `\b(ng test|karma start)\b`
	runsOnce  = `--(no-watch|watch[= ]false|single-run)`
	heedsCI   = `\b(vitest|react-scripts|craco|react-app-rewired)\b`
	onlyTalks = `^(\s*(echo\b("[^"]*"|'[^']*'|[^&|;\n])*|exit\b[ \d]*|true|:)?\s*(&&|\|\||;|\n|$))*$`
)

func match(pattern, s string) bool { return regexp.MustCompile(pattern).MatchString(s) }

func node(f folder) []command {
	if !f.has("package.json") {
		return nil
	}
	p, root := readPackage(f), workspaceRoot(f)
	manager := managerOf(root)
	var found []command
	if root.dir == f.dir && (len(p.Dependencies)+len(p.DevDependencies) > 0 || isWorkspace(f)) {
		found = append(found, command{run: manager.install(f), setup: true})
	}

	var chosen []string
	for _, names := range checkScripts {
		if i := slices.IndexFunc(names, p.isCheck); i >= 0 {
			chosen = append(chosen, names[i])
		}
	}
	for i, name := range chosen {
		if slices.ContainsFunc(chosen[i+1:], func(later string) bool { return slices.Contains(p.calls(later), name) }) {
			continue
		}
		c := command{run: manager.name + " run " + name, doneBy: `\b(npm|pnpm|yarn|bun)( run)? ` + name + `(\s|$)`}
		if name == "test" && manager.name != "bun" { // `bun test` is bun's own runner, not the script.
			c.run = manager.name + " test"
		}
		if strings.HasPrefix(name, "test") {
			c.doneBy += `|\b(jest|vitest|mocha|node --test)\b`
		}
		if match(`^\s*make (test|check)\s*$`, p.Scripts[name]) && f.has(makefileNames...) {
			continue
		}
		if manager.name == "pnpm" && !root.has(manager.locks...) {
			c.run = pnpmNoLock + c.run
		}
		if match(heedsCI, p.text(name)) {
			c.run = "CI=true " + c.run
		}
		found = append(found, c)
	}
	return found
}

func readPackage(f folder) (p packageFile) {
	source := f.read("package.json")
	// A field of an odd type leaves the others usable.
	if err := json.Unmarshal([]byte(source), &p); err != nil && p.Scripts == nil && strings.Contains(source, `"test"`) {
		// Better a check that names the mistake than, silently, none.
		p.Scripts = map[string]string{"test": "unreadable"}
	}
	return p
}

func isWorkspace(f folder) bool {
	return f.has("pnpm-workspace.yaml") || readPackage(f).Workspaces != nil
}

// workspaceRoot returns the folder whose install serves f.
func workspaceRoot(f folder) folder {
	for above := f; above.dir != "." && lockedBy(above) < 0; {
		if above = above.parent(); isWorkspace(above) {
			return above
		}
	}
	return f
}

func lockedBy(f folder) int {
	return slices.IndexFunc(packageManagers, func(m packageManager) bool { return f.has(m.locks...) })
}

func managerOf(f folder) packageManager {
	name, _, _ := strings.Cut(readPackage(f).PackageManager, "@")
	if name == "" && f.has("pnpm-workspace.yaml") {
		name = "pnpm"
	}
	i := slices.IndexFunc(packageManagers, func(m packageManager) bool { return m.name == name })
	if i < 0 {
		i = lockedBy(f)
	}
	if i < 0 {
		i = len(packageManagers) - 1
	}
	return packageManagers[i]
}

func (m packageManager) install(f folder) string {
	run := m.frozen
	switch {
	case !f.has(m.locks...):
		run = m.unlocked
	case m.name == "yarn" && strings.Contains(f.read("yarn.lock"), "__metadata:"): // Yarn 2 and later.
		run = "yarn install --immutable"
	}
	for above := f; !match(`(?m)^(\*\*/|/)?node_modules(/\**)?\s*$`, above.read(".gitignore")); above = above.parent() {
		if above.dir == "." {
			// Nothing tells git to ignore the packages, so each of their folders must say so itself.
			return run + ` && find . -name node_modules -type d -prune -exec sh -c 'echo "*" >"$0/.gitignore"' {} \;`
		}
	}
	return run
}

// isCheck reports whether a script tests something, ends by itself and changes no file.
func (p packageFile) isCheck(name string) bool {
	all := p.text(name)
	return !match(onlyTalks, p.Scripts[name]) && !match(watches+"|"+rewrites, all) && (!match(lingers, all) || match(runsOnce, all))
}

func (p packageFile) text(name string) string {
	var all strings.Builder
	for _, called := range p.calls(name) {
		all.WriteString(p.Scripts[called] + "\n")
	}
	return all.String()
}

// calls returns a script's name, and those of all the scripts that it runs.
func (p packageFile) calls(name string) []string {
	call := regexp.MustCompile(`\b(?:npm|pnpm|yarn|bun|run-s|run-p|npm-run-all)[ :]([^&|;\n]*)`)
	return reach(name, func(name string) []string {
		next := []string{"pre" + name, "post" + name}
		for _, found := range call.FindAllStringSubmatch(p.Scripts[name], -1) {
			for _, word := range words(found[1]) {
				next = append(next, strings.TrimPrefix(word, "npm:"))
				prefix, _, wild := strings.Cut(word, "*")
				for other := range p.Scripts {
					if wild && prefix != "" && strings.HasPrefix(other, prefix) {
						next = append(next, other)
					}
				}
			}
		}
		return slices.DeleteFunc(next, func(name string) bool { return p.Scripts[name] == "" })
	})
}

// reach returns start and all that can be reached from it, each once.
func reach(start string, next func(string) []string) []string {
	all, seen := []string{start}, map[string]bool{start: true}
	for i := 0; i < len(all); i++ {
		for _, name := range next(all[i]) {
			if !seen[name] {
				all, seen[name] = append(all, name), true
			}
		}
	}
	return all
}

// words divides a shell command roughly.
func words(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(" \t\n\"'&|;()", r) })
}
