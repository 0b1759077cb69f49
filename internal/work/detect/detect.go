// Package detect finds a project's own checks, and tells what a command really runs.
package detect

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/core/settings"
)

// mostVariants bounds how often one tool runs in one folder with other features or tags: more is a matrix.
const mostVariants = 3

// Found is what a repository's files say about how to check it.
type Found struct {
	Checks, Setup []settings.Check
	NotRun        []settings.NotRun
}

// tasks lists each kind of check with its usual names in a task runner, the best first.
var tasks = struct{ types, lint, test []string }{
	types: []string{"typecheck", "type-check", "check-types", "check:types"},
	lint:  []string{"lint", "lint:check", "lint:ci"},
	test:  []string{"test", "test:ci", "test:run", "test:unit", "tests"},
}

// survey is the work of finding one repository's checks.
type survey struct {
	root    folder
	machine Machine
	modules []*module
	// picked will run, in order, and refused will not.
	picked, refused []*gate
	environments    []*environment
}

// Checks finds the checks of the repository in fsys and the set-up that they need: those of its
// CI, and for each module that these leave untested, those of its task runner or its ecosystem.
func Checks(fsys fs.FS, m Machine) Found { return look(fsys, m).found() }

func look(fsys fs.FS, m Machine) *survey {
	s := &survey{root: open(fsys), machine: m}
	s.modules = modules(s.root)
	elsewhere := false
	for _, j := range append(github(s.root), gitlab(s.root)...) {
		elsewhere = elsewhere || j.elsewhere
		for _, g := range j.gates(s.root) {
			// CI's build folders and compilers are its own, so CMake is run in the usual way.
			if head := g.calls[0]; !head.is("cmake|ctest|ninja|gcc|g++|cc|clang|clang++|javac") && (!head.is("make") || head.followed || g.why != "") {
				s.offer(s.limited(g))
			}
		}
	}
	guessing := !slices.ContainsFunc(slices.Concat(s.picked, s.refused), func(g *gate) bool { return g.kind == tests })
	if elsewhere && !guessing && !slices.ContainsFunc(slices.Concat(s.picked, s.refused), func(g *gate) bool { return g.kind == lints && g.paths == nil }) {
		s.fromRunners(s.root, tasks.lint)
	}
	visited := map[string]bool{}
	for _, mod := range append([]*module{{folder: s.root, ecosystem: &ecosystem{checks: always()}}}, s.modules...) {
		// The root's scripts may have seen to a whole workspace.
		if !visited[mod.dir] && (guessing && (mod.dir == "." || !s.covered(mod, s.picked)) || mod.manifests != "" && !s.covered(mod, s.picked)) {
			visited[mod.dir] = true
			if guessing {
				if runScript(mod.folder, "test") != "" && needsBuild(mod.folder) {
					s.fromRunners(mod.folder, []string{"build"})
				}
				s.fromRunners(mod.folder, tasks.types, tasks.lint, []string{"check"})
			}
			s.fromRunners(mod.folder, tasks.test)
		}
		if !s.covered(mod, s.picked) {
			for _, command := range mod.checks(mod.folder) {
				if g := newGate(mod.folder, command); guessing || g.kind != lints {
					s.offer(g)
				}
			}
		}
	}
	return s
}

// limited keeps a workflow's filter only if it leaves out the code: otherwise the gate is for every change.
func (s *survey) limited(g *gate) *gate {
	for _, mod := range s.modules {
		for _, glob := range g.paths {
			if len(mod.code) > 0 && (mod.dir == "." || mod.dir == g.dir) && doublestar.MatchUnvalidated(strings.Replace(glob, "**.", "**/*.", 1), mod.code[len(mod.code)/2]) ||
				g.kind == tests && slices.ContainsFunc(mod.code, func(file string) bool { return doublestar.MatchUnvalidated(glob, file) }) {
				g.paths = nil
			}
		}
	}
	return g
}

// taskCommands returns the ways in which the task runners of f run a task.
func taskCommands(f folder, name string) (commands []string) {
	if file := f.first(makefileNames...); file != "" {
		m := f.makefile(file)
		// Beside a folder of its name, a target that is not phony is "up to date", and could never fail.
		if _, ok := m.needs[name]; ok && f.exists(name) && !slices.Contains(m.needs[".PHONY"], name) {
			commands = append(commands, "make -B "+name)
		} else if ok {
			commands = append(commands, "make "+name)
		}
	}
	for _, runner := range []struct {
		command string
		present bool
	}{{"just", f.has(justfileNames...)}, {"task", f.has(taskfileNames...)}, {"composer", f.has("composer.json")}, {"nox -s", f.has("noxfile.py")}} {
		if command := runner.command + " " + name; runner.present && follow(f, command).calls[0].followed {
			commands = append(commands, command)
		}
	}
	if file, config := readTox(f); file != "" && name == "test" && len(config.commands(config.suite())) > 0 {
		commands = append(commands, "tox -e "+quote(config.suite()))
	}
	return add(commands, runScript(f, name))
}

// fromRunners offers, from each list of names, the first task that the task runners in f can run.
func (s *survey) fromRunners(f folder, lists ...[]string) {
	for _, names := range lists {
		done := false
		for _, name := range names {
			for _, command := range taskCommands(f, name) {
				g := newGate(f, command)
				if g.kind == opaque || g.kind == compares && g.any("test|[|grep|diff|cmp|git") {
					g.kind = named(name)
				}
				// What is dangerous is no gate; a package's script may test other code than make does.
				why := g.refusal()
				if g.kind >= lints && (why == "" || why == browser || why == container) && (!done || command == runScript(f, name)) {
					done = s.offer(g) || done
				}
			}
			if done {
				break
			}
		}
	}
}

// offer picks a gate or refuses it, unless its work is done already. It reports whether the work will be done.
func (s *survey) offer(g *gate) bool {
	work := g.work()
	var done []string
	variants := 0
	for _, other := range s.picked {
		if other.paths == nil || slices.Equal(other.paths, g.paths) {
			done = append(done, other.work()...)
		}
		if len(work) == 1 && other.dir == g.dir && slices.Equal(other.words[:min(2, len(other.words))], g.words[:min(2, len(g.words))]) && !g.calls[0].followed {
			variants++
		}
	}
	if includes(done, work) || variants >= mostVariants || g.kind == tests && g.any("mvn|gradle") && s.builtOtherwise(g) {
		return true
	}
	if g.why == "" && g.prepared && g.kind == tests && slices.ContainsFunc(slices.Concat(s.picked, s.refused), func(other *gate) bool {
		return other.kind == tests && other.dir == g.dir && (other.why == "" || strings.HasPrefix(other.why, service))
	}) {
		g.why = "it needs what CI installs for it"
	}
	if g.why = either(g.why, g.refusal(), s.blocked(g)); g.why == "" {
		g.why = s.prepare(g)
	}
	if g.why != "" {
		// A guess that fails as CI's own command did says nothing new.
		if g.fromCI || !slices.ContainsFunc(s.refused, func(other *gate) bool { return other.why == g.why && other.dir == g.dir && other.kind == g.kind }) {
			s.refused = append(s.refused, g)
		}
		return false
	}
	// A build stays where it is, since what comes between may need it.
	s.picked = append(slices.DeleteFunc(s.picked, func(other *gate) bool { return g.paths == nil && other.kind != builds && includes(work, other.work()) }), g)
	return true
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

// builtOtherwise reports whether Maven or Gradle runs the tests already. Of the two, Maven is kept: it needs no download.
func (s *survey) builtOtherwise(g *gate) bool {
	i := slices.IndexFunc(s.picked, func(other *gate) bool {
		return other.kind == tests && other.dir == g.dir && other.any("mvn|gradle") && (!other.any("mvn -pl|--projects", "gradle *:*") || strings.Contains(other.command(), "!"))
	})
	if i >= 0 && g.any("mvn") && !s.picked[i].any("mvn") {
		s.picked = slices.Delete(s.picked, i, i+1)
		return false
	}
	return i >= 0
}

// blocked returns what CI gave the same tests, if that is a service, a browser or a secret. It is asked only of a guess.
func (s *survey) blocked(g *gate) string {
	for _, other := range s.refused {
		if g.fromCI || g.kind != tests || !match(`service that CI|browser|secret`, other.why) || other.refusal() != "" || match(`integration|e2e|browser`, other.command()) {
			continue
		}
		for _, mod := range s.modules {
			if s.covered(mod, []*gate{other}) && s.covered(mod, []*gate{g}) {
				return other.why
			}
		}
	}
	return ""
}

func (s *survey) found() (found Found) {
	setUp := func(command string, paths []string) {
		i := slices.IndexFunc(found.Setup, func(c settings.Check) bool { return c.Run == command })
		if i < 0 && command != "" {
			found.Setup = append(found.Setup, settings.Check{Run: command, Paths: paths, Detected: true})
		} else if i >= 0 && !slices.Equal(found.Setup[i].Paths, paths) {
			found.Setup[i].Paths = nil
		}
	}
	tested := false
	for _, g := range s.picked {
		if g.enter != nil {
			g.enter()
		}
		prose := g.kind == documents || g.any(strings.ReplaceAll(proseLinters, " ", "|"))
		found.Checks = append(found.Checks, settings.Check{Run: g.command(), Paths: s.scope(g), Detected: true, Prose: prose})
		for _, mod := range s.users(g) {
			setUp(mod.cd(mod.setup(mod.folder)), s.scope(g))
		}
		tested = tested || g.kind == tests && g.paths == nil
	}
	for _, e := range s.environments {
		if slices.ContainsFunc(s.picked, func(g *gate) bool { return g.enter != nil && (within(e.dir, g.dir) || within(g.dir, e.dir)) }) {
			for _, command := range e.setup() {
				setUp(command, nil)
			}
		}
	}
	found.NotRun = s.notRun(tested)
	return found
}

// notRun lists the refused gates whose work no check does. The main suite is that of the module with most code.
func (s *survey) notRun(tested bool) (list []settings.NotRun) {
	var largest *module
	for _, mod := range s.modules {
		if largest == nil || len(mod.code) > len(largest.code) {
			largest = mod
		}
	}
	var done []string
	for _, g := range s.picked {
		done = append(done, g.work()...)
	}
	main := slices.IndexFunc(s.refused, func(g *gate) bool {
		return largest != nil && (g.fromCI || tested) && s.covered(largest, []*gate{g}) && !s.covered(largest, s.picked)
	})
	if main < 0 && !tested {
		main = slices.IndexFunc(s.refused, func(g *gate) bool { return g.kind == tests })
	}
	for i, g := range s.refused {
		if i == main || !includes(done, g.work()) {
			done = append(done, g.work()...)
			list = append(list, settings.NotRun{Run: strings.ReplaceAll(g.command(), unknown, "…"), Why: g.why, Main: i == main})
		}
	}
	return list
}
