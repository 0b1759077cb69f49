package detect

import (
	"slices"
	"strings"
)

// packageManager is a Node package manager. frozen installs from its lock file, and unlocked installs without writing one.
type packageManager struct {
	name             string
	locks            []string
	frozen, unlocked string
}

// Any pnpm command may write a lock file: it installs before a script, and records its own version.
var pnpmNoLock = map[string]string{"pnpm_config_verify_deps_before_run": "false", "pnpm_config_pm_on_fail": "ignore"}

// npm comes last: beside another lock file, its own is usually a leftover.
var packageManagers = []packageManager{
	{"pnpm", []string{"pnpm-lock.yaml"}, "pnpm install --frozen-lockfile", "pnpm_config_pm_on_fail=ignore pnpm install --no-lockfile"},
	{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun install --no-save"},
	{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn install --no-lockfile"},
	{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"}, "npm ci", "npm install --no-package-lock"},
}

// installer returns the folder whose install serves the package in f, and the manager that it uses.
func (f folder) installer() (folder, packageManager) {
	f = f.workspace()
	name, _, _ := strings.Cut(f.manifest().str("packageManager"), "@")
	if name == "" && f.has("pnpm-workspace.yaml") {
		name = "pnpm"
	}
	i := slices.IndexFunc(packageManagers, func(m packageManager) bool { return m.name == name })
	if i < 0 {
		i = slices.IndexFunc(packageManagers, func(m packageManager) bool { return f.has(m.locks...) || m.name == "npm" })
	}
	return f, packageManagers[i]
}

func nodeSetup(f folder) string {
	f, m := f.installer()
	if len(f.manifest().get("dependencies").with(f.manifest().get("devDependencies")).names())+len(f.workspacePatterns()) == 0 && f.manifest().get("scripts", "prepare") == nil {
		return ""
	}
	run := m.frozen
	switch {
	case !f.has(m.locks...):
		run = m.unlocked
	case m.name == "yarn" && strings.Contains(f.read("yarn.lock"), "__metadata:"): // Yarn 2 and later.
		run = "yarn install --immutable"
		if f.manifest().get("scripts", "postinstall") != nil {
			run += " && yarn run postinstall" // It runs by itself only when the dependencies change.
		}
	}
	// These would put hooks into the git folder that every worktree shares with the user.
	if f.manifest().get("devDependencies", "husky") != nil {
		run = "HUSKY=0 " + run
	}
	if f.manifest().get("devDependencies", "simple-git-hooks") != nil {
		run = "SKIP_INSTALL_SIMPLE_GIT_HOOKS=1 " + run
	}
	if f.ignores("node_modules") {
		return run
	}
	// Nothing tells git to ignore the packages, so each of their folders must say so itself.
	return run + ` && find . -name node_modules -type d -prune -exec sh -c 'echo "*" >"$0/.gitignore"' {} \;`
}

// runScript returns the command for a script of the package in f, or "" if it has none of that name.
func runScript(f folder, name string) string {
	// Better a check that names the mistake in package.json than, silently, none.
	broken := f.manifest() == nil && name == "test" && strings.Contains(f.read("package.json"), `"test"`)
	if f.manifest().get("scripts", name) == nil && !broken {
		return ""
	}
	_, m := f.installer()
	if name == "test" && m.name != "bun" { // `bun test` is bun's own runner, not the script.
		return m.name + " test"
	}
	return m.name + " run " + name
}

// nodeChecks returns the test runners in a test script that is refused for what else it does.
func nodeChecks(f folder) (commands []string) {
	t := traceCommand(f, runScript(f, "test"))
	if !slices.Contains([]string{whyRewrites, whyPublishes, whyRemote}, t.refusal()) {
		return nil
	}
	for _, c := range t.leaves() {
		if c.kind == kindTest && c.dir == f.dir && !isUnknown(c.args...) && (&trace{calls: []call{c}}).refusal() == "" {
			command := quote(append([]string{c.written}, c.args...)...)
			if !c.is("node|bun|deno") {
				command = "npx --no-install " + command
			}
			commands = appendNew(commands, command)
		}
	}
	return commands
}

// needsBuild reports whether a package, or one in its workspace, is loaded from files that only its build makes.
func needsBuild(f folder) bool {
	return slices.ContainsFunc(f.members(nil), func(member folder) bool {
		main := member.manifest().str("main")
		return main != "" && !member.exists(main) && !member.exists(main+".js")
	})
}
