package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A longer value is a list of files, not the name of a tool.
const longestValue = 200

var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

var makeVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[({]\w+[)}]`) })

// makefile is as much of a Makefile as can be known without running make.
type makefile struct {
	needs, recipes map[string][]string
	variables      map[string]string
}

// withMake puts the Makefile's test and check targets in the place of the
// commands that they run, since they hold the project's own flags.
func withMake(f folder, found []command) []command {
	i := slices.IndexFunc(makefileNames, func(name string) bool { return f.has(name) })
	if i < 0 {
		return found
	}
	m := parseMakefile(withIncludes(f, makefileNames[i]))
	for _, target := range m.checkTargets() {
		recipe := m.text(target)
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words(recipe)))) {
			if path.Ext(word) == ".sh" {
				recipe += f.read(word)
			}
		}
		made := command{run: "make " + target, dir: f.dir}
		// Beside a folder of its name, a target that is not phony is "up to date", and could never fail.
		if _, err := f.stat(target); err == nil && !slices.Contains(m.needs[".PHONY"], target) {
			made.run = "make -B " + target
		}
		found = append(slices.DeleteFunc(found, func(c command) bool { return c.repeats(f, recipe) }), made)
	}
	return found
}

// withIncludes returns a Makefile's text, followed by that of the files that it includes.
func withIncludes(f folder, name string) string {
	var all strings.Builder
	reach(name, func(name string) (included []string) {
		source := f.read(name)
		all.WriteString(source + "\n")
		for line := range strings.Lines(source) {
			if names, ok := strings.CutPrefix(strings.TrimPrefix(line, "-"), "include "); ok {
				included = append(included, strings.Fields(names)...)
			}
		}
		return included
	})
	return all.String()
}

// repeats reports whether a recipe in f's Makefile does c's work.
func (c command) repeats(f folder, recipe string) bool {
	does := c.doneBy != "" && match("(?i)"+c.doneBy, recipe)
	if c.setup || c.dir == f.dir {
		return does
	}
	dir := regexp.QuoteMeta(strings.TrimPrefix(c.dir, f.dir+"/"))
	return does && match(`\b`+dir+`\b`, recipe) || match(`(?i)make -C (\./)?`+dir+`/? (test|check)\b|cd (\./)?`+dir+`/? *&& *make (test|check)\b`, recipe)
}

func parseMakefile(source string) makefile {
	m := makefile{needs: map[string][]string{}, recipes: map[string][]string{}, variables: map[string]string{}}
	var targets []string
	defining := false
	for line := range strings.Lines(strings.ReplaceAll(source, "\\\n", " ")) {
		statement, _, _ := strings.Cut(strings.TrimSpace(line), "#")
		colon, equals := strings.IndexByte(statement, ':'), strings.IndexByte(statement, '=')
		recipe := ""
		switch {
		case defining || strings.HasPrefix(statement, "define "):
			defining = !strings.HasPrefix(statement, "endef")
		case strings.HasPrefix(line, "\t"):
			recipe = strings.TrimSpace(line)
		case equals >= 0 && !strings.Contains(statement[:equals], ";"):
			name := strings.TrimPrefix(strings.TrimRight(statement[:equals], " \t:?+!"), "export ")
			m.variables[name] = strings.TrimSpace(statement[equals+1:])
		case colon >= 0:
			var needs string
			needs, recipe, _ = strings.Cut(strings.TrimLeft(statement[colon:], ":"), ";")
			targets = strings.Fields(statement[:colon])
			for _, target := range targets {
				m.needs[target] = append(m.needs[target], strings.Fields(needs)...)
			}
		}
		if recipe = strings.TrimLeft(recipe, " \t@+-"); recipe != "" && recipe[0] != '#' {
			for _, target := range targets {
				m.recipes[target] = append(m.recipes[target], recipe)
			}
		}
	}
	return m
}

// checkTargets returns those of test and check that do real work and end, and that the other does not cover.
func (m makefile) checkTargets() []string {
	targets := slices.DeleteFunc([]string{"check", "test"}, func(target string) bool {
		// A prerequisite that is not seen here may come from a variable or an included file.
		unseen := slices.ContainsFunc(m.needs[target], func(need string) bool {
			_, known := m.needs[need]
			return !known && need != "|"
		})
		recipe := m.text(target)
		return match(onlyTalks, recipe) && !unseen || match(watches, recipe)
	})
	switch {
	case len(targets) < 2:
	case slices.Contains(m.calls("test"), "check"):
		return []string{"test"}
	case strings.Contains(m.text("check"), m.text("test")) && m.text("test") != "", slices.Contains(m.calls("check"), "test"):
		return []string{"check"}
	}
	return targets
}

// calls returns a target, and all that make builds for it.
func (m makefile) calls(target string) []string {
	return reach(target, func(target string) []string {
		next := slices.Clone(m.needs[target])
		for _, line := range m.recipes[target] {
			if call := words(m.expand(line)); len(call) > 1 && strings.EqualFold(call[0], "make") && !slices.Contains(call, "-C") {
				next = append(next, call[1:]...)
			}
		}
		return next
	})
}

// text returns all the recipes that a target runs.
func (m makefile) text(target string) string {
	var all strings.Builder
	for _, called := range m.calls(target) {
		for _, line := range m.recipes[called] {
			all.WriteString(m.expand(line) + "\n")
		}
	}
	return all.String()
}

// expand fills in a line's variables, and those in their values. An unknown
// one leaves its name, which for $(GO) or $(MAKE) says enough.
func (m makefile) expand(line string) string {
	for range 2 {
		line = makeVariable().ReplaceAllStringFunc(line, func(reference string) string {
			name := reference[2 : len(reference)-1]
			if value, known := m.variables[name]; known && len(value) <= longestValue {
				return value
			}
			return name
		})
	}
	return line
}
