package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"muster/internal/settings"
	"muster/internal/text"
)

// manifests are the names of the files, in any folder, after whose change set-up must run again.
var manifests = []string{
	"go.mod", "go.sum", "go.work",
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml",
	"yarn.lock", ".yarnrc.yml", ".npmrc", "bun.lock", "bun.lockb",
	"Cargo.toml", "Cargo.lock",
	"pyproject.toml", "uv.lock", "poetry.lock", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt",
	"Pipfile", "Pipfile.lock", ".python-version",
	"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts",
	"Gemfile", "Gemfile.lock", "composer.json", "composer.lock",
}

const projectDepth = 2

// command is a check or a set-up that was found.
type command struct {
	run, dir string
	setup    bool
	// doneBy is a regular expression for the recipes that do the same work.
	doneBy string
}

// detect finds the checks of the project in fsys, and the set-up that they need.
// If the root has none of its own, it looks for projects one or two folders down.
func detect(fsys fs.FS) (checks, setup []settings.Check) {
	for _, c := range survey(folder{fsys, "."}, 0) {
		found := settings.Check{Run: c.run, Detected: true}
		if c.dir != "." {
			dir := c.dir
			if strings.HasPrefix(dir, "-") {
				dir = "./" + dir
			}
			found.Run = "cd " + text.ShellQuote(dir) + " && " + c.run
			found.Paths = []string{escapeGlob(c.dir) + "/**"}
		}
		if c.setup {
			setup = append(setup, found)
		} else {
			checks = append(checks, found)
		}
	}
	return checks, setup
}

func survey(f folder, depth int) []command {
	found := slices.Concat(golang(f), node(f), rust(f), python(f), jvm(f))
	for i := range found {
		found[i].dir = f.dir
	}
	if depth < projectDepth && !slices.ContainsFunc(found, func(c command) bool { return !c.setup }) {
		entries, _ := fs.ReadDir(f.fsys, f.dir) // An unreadable folder holds no project.
		for _, entry := range entries {
			if entry.IsDir() && !foreign(entry.Name()) {
				found = append(found, survey(folder{f.fsys, path.Join(f.dir, entry.Name())}, depth+1)...)
			}
		}
	}
	return withMake(f, found)
}

// foreign reports whether a folder of this name holds something other than the project's own code.
func foreign(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || slices.Contains([]string{
		"node_modules", "vendor", "third_party", "venv", "site-packages", "target", "dist",
		"testdata", "fixtures", "example", "examples", "samples", "templates",
	}, strings.ToLower(name))
}

func escapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`).Replace(name)
}

func golang(f folder) []command {
	// A site that only takes Hugo modules has a go.mod too.
	if !f.has("go.mod") || len(f.find(1, func(name string) bool { return path.Ext(name) == ".go" })) == 0 {
		return nil
	}
	return []command{
		{run: "go vet ./...", doneBy: `\bgo vet\b`},
		{run: "go test ./...", doneBy: `\b(go ?test|gotestsum|ginkgo)\b`},
	}
}

func rust(f folder) []command {
	if !f.has("Cargo.toml") {
		return nil
	}
	run := "cargo test"
	if f.tomlKeys("Cargo.toml")["workspace"] {
		run += " --workspace"
	}
	return []command{{run: run, doneBy: `\bcargo( \+\S+)? (test|nextest)\b`}}
}

func jvm(f folder) []command {
	maven := command{run: f.wrapper("mvnw", "mvn") + " -B test", doneBy: `\bmvnw?\b.*\b(test|verify|package|install)\b`}
	gradle := command{run: f.wrapper("gradlew", "gradle") + " --no-daemon test", doneBy: `\bgradlew?\b.*\b(test|check|build)\b`}
	hasGradle := f.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
	// Where there are both, they build the same sources.
	switch {
	case f.has("pom.xml") && (f.has("mvnw") || !hasGradle || !f.has("gradlew")):
		return []command{maven}
	case hasGradle:
		return []command{gradle}
	}
	return nil
}
