package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

const (
	testFile = `(^|/)(test_[^/]*\.py|tests?\.(py|[cm]?[jt]s)|[^/]*[._-](test|spec)\.\w+)$`
	// codeFile matches a program that is the product, unless it is in a toolFolder.
	codeFile   = `(^|/)((src|lib|app)/(.*/)?[\w-]+|app|main|index|cli|server|__main__)\.(sh|bash|py|rb|php|pl|[cm]?[jt]s)$`
	toolFolder = `(^|/)(scripts?|tools?|\.?ci|hack|tests?|\.github)/`
)

// Scripts returns the files of the repository that define what a command does: the scripts
// that it reaches and the configuration of its tools, but not the tests or the code under test.
func Scripts(fsys fs.FS, command string) []string {
	t := follow(open(fsys), command)
	files, seen := t.files, map[string]bool{}
	for _, c := range t.calls {
		given := append(options(c.args, "--config --config-file --configuration --rcfile -c --project -p"), c.written)
		if script := c.operand(); c.kind != tests && !match(testFile, script) || script == "manage.py" {
			given = append(given, script)
		}
		for _, name := range given {
			if c.has(name) && (name != c.written || strings.Contains(name, "/")) {
				files = append(files, c.path(name))
			}
		}
		if c.kind == opaque && c.drives() {
			for _, name := range captures(`([\w./-]+\.(?:sh|bash|py|rb|pl|[cm]?js))\b`, c.script()) {
				if c.has(name) && !match(testFile, name) {
					files = append(files, c.path(name))
				}
			}
		}
		if key := c.path(c.program); !seen[key] {
			seen[key] = true
			files = append(files, c.definitions()...)
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		return match(codeFile, file) && named(path.Base(file)) < lints && !match(toolFolder, file)
	})
	slices.Sort(files)
	return slices.Compact(files)
}

// script returns the text of the repository's file that the call runs, if it runs one.
func (c call) script() string {
	if strings.Contains(c.written, "/") && c.has(c.written) {
		return c.read(c.written)
	}
	return c.read(c.operand())
}

// drives reports whether the call runs a script, in a language that is not followed, which starts other programs.
func (c call) drives() bool {
	return !match(testFile, c.operand()) && match(`\b(subprocess|child_process|execa|Open3)\b|\bsystem ?\(`, c.script())
}

func (c call) definitions() (files []string) {
	for pattern := range strings.FieldsSeq(definitions[c.program]) {
		if name, deep := strings.CutPrefix(pattern, "**/"); deep {
			for _, file := range c.below() {
				if like(name, path.Base(file)) {
					files = append(files, c.path(file))
				}
			}
			continue
		}
		for _, f := range c.upward() {
			for _, file := range f.glob(pattern) {
				files = append(files, f.path(file))
			}
		}
	}
	return files
}

// OnlyLints reports whether all that a command runs is known linters or formatters.
func OnlyLints(fsys fs.FS, command string) bool {
	t := follow(open(fsys), command)
	linted := false
	for _, c := range t.leaves() {
		switch {
		case c.kind == lints:
			linted = true
		case linted && c.is("test|[ -z|-n *UNKNOWN"): // As in `test -z "$(gofmt -l .)"`.
		case !c.is("echo|printf|true|:|exit|set|pwd|dirname|find|which|command|mkdir", "git ^ls-files|rev-parse"):
			return false
		}
	}
	return linted && !t.lost && !t.runsCode
}

// RanToEnd reports whether a command that failed, with this many finished
// reports of test runners in its output, had nothing left to run.
func RanToEnd(fsys fs.FS, command string, reports int) bool {
	t := follow(open(fsys), command)
	runners, last := 0, false
	for _, c := range t.leaves() {
		switch {
		case c.kind == tests, c.kind == opaque && named(c.written) != lints:
			if c.repeated || c.is(stopsEarly...) || c.hasLaterPhases() || c.kind == opaque && c.drives() {
				return false
			}
			runners, last = runners+1, true
		case !c.is("echo|printf|true|:|tee|cat|tail|head") && (!c.optional || c.kind != idles):
			last = false
		}
	}
	// One runner may write several reports. With more, that would hide one that never started.
	return !t.lost && last && (reports == runners || runners == 1 && reports > 1)
}

// hasLaterPhases reports whether Maven or Gradle has other modules or plug-ins to run after failing tests.
func (c call) hasLaterPhases() bool {
	switch c.program {
	case "mvn":
		pom := c.read("pom.xml")
		return strings.Contains(pom, "<module>") || c.is("mvn verify|install") && match(`failsafe|<phase>(verify|integration-test)|<goal>check`, pom)
	case "gradle":
		return !c.is("gradle --continue") && match(`(?m)^\s*include\b`, c.read("settings.gradle")+c.read("settings.gradle.kts"))
	}
	return false
}
