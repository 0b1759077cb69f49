package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/settings"
	"muster/internal/core/text"
)

// AddsManifest reports whether a commit has a manifest that its base lacks, and so perhaps a new module.
// One among tests is rather a case for them, which may fail on purpose. Both lists are sorted.
func AddsManifest(base, now []string) bool {
	return slices.ContainsFunc(now, func(file string) bool {
		if !isManifest(file) && path.Base(file) != "CMakeLists.txt" && path.Ext(file) != ".csproj" {
			return false
		}
		_, old := slices.BinarySearch(base, file)
		return !old && !match(foreignPath, file) && !match(`(^|/)(tests?|specs?|__tests__)/.*/`, file)
	})
}

// UpdateVenv returns the set-up that gives a copy of the person's virtual environment what the project has come to require since the base.
// Nothing else is installed, since that environment is taken to be right for the base.
func UpdateVenv(base, now fs.FS, m Machine) []settings.Check {
	before, after := openRepository(base), openRepository(now)
	added := lists.Without(requirements(after), requirements(before)...)
	if len(added) == 0 {
		return nil
	}
	if e := newPythonEnv(after, m); e.manager == "venv" {
		return []settings.Check{{Run: e.installCommand() + " " + quote(added...), Detected: true}}
	}
	return nil
}

// requirements returns the packages that a Python project declares, each with its version.
func requirements(f folder) (all []string) {
	project := f.data("pyproject.toml")
	all = project.get("project", "dependencies").strings()
	for _, table := range []*data{project.get("project", "optional-dependencies"), project.get("dependency-groups")} {
		for _, name := range table.names() {
			all = appendNew(all, table.get(name).strings()...)
		}
	}
	for _, file := range slices.Concat(f.glob("*requirements*.txt"), f.glob("requirements/*.txt")) {
		for line := range strings.Lines(f.read(file)) {
			all = appendNew(all, text.Regexp(`\s+(#|--hash|\\).*`).ReplaceAllString(strings.TrimSpace(line), ""))
		}
	}
	all = appendNew(all, captures(`["']([^"']+)["']`, capture(`(?s)install_requires\s*=\s*\[(.*?["'],?\s*)\]`, f.read("setup.py")))...)
	return lists.Filter(all, func(requirement string) bool { return match(`^\w`, requirement) })
}
