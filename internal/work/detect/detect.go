// Package detect finds a project's own checks, and tells what a command really runs. It only reads, and runs nothing.
//
// A trace follows a command through shell scripts, Makefiles, package.json and the like, down to the programs
// that do the work, and tables say what each of those is for. A finder takes candidates from CI's workflows,
// from task runners and from each ecosystem's habits, and picks those that are safe and can run here.
package detect

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"muster/internal/core/lists"
	"muster/internal/core/settings"
)

// maxVariants bounds how often one tool runs in one folder with other features or tags. CI's matrix may have dozens.
const maxVariants = 3

// Found is what a repository's files say about how to check it.
type Found struct {
	Checks, Setup []settings.Check
	NotRun        []settings.NotRun
}

// taskNames lists each kind of check with its usual names in a task runner, the best first.
var taskNames = struct{ types, lint, test []string }{
	types: []string{"typecheck", "type-check", "check-types", "check:types"},
	lint:  []string{"lint", "lint:check", "lint:ci"},
	test:  []string{"test", "test:ci", "test:run", "test:unit", "tests"},
}

// finder holds the state of the search for one repository's checks.
type finder struct {
	root    folder
	machine Machine
	modules []*module
	// picked are the candidates that will run, in order, and refused are those that cannot.
	picked, refused []*candidate
	pythonEnvs      []*pythonEnv
}

// Checks finds the checks of the repository in fsys and the set-up that they need: those of its
// CI, and for each module that these leave untested, those of its task runner or its ecosystem.
func Checks(fsys fs.FS, m Machine) Found { return find(fsys, m).result() }

// find picks CI's commands first, and then fills the gaps with guesses.
func find(fsys fs.FS, m Machine) *finder {
	s := &finder{root: openRepository(fsys), machine: m}
	s.modules = modules(s.root)
	external := s.fromCI()
	ciTests := s.seen(func(cand *candidate) bool { return cand.kind == kindTest })
	// Steps that another repository holds cannot be read, and may well be the linters.
	if external && ciTests && !s.seen(func(cand *candidate) bool { return cand.kind == kindLint && cand.paths == nil }) {
		s.fromRunners(s.root, taskNames.lint)
	}
	s.fromModules(!ciTests)
	return s
}

// seen reports whether any candidate so far, picked or refused, meets a condition.
func (s *finder) seen(condition func(*candidate) bool) bool {
	return slices.ContainsFunc(s.picked, condition) || slices.ContainsFunc(s.refused, condition)
}

// fromCI considers the commands of CI's jobs, and reports whether another repository holds the steps of any.
func (s *finder) fromCI() (external bool) {
	for _, j := range append(github(s.root), gitlab(s.root)...) {
		external = external || j.external
		for _, cand := range j.candidates(s.root) {
			// CI's build folders and compilers are its own, so a project that has a usual way to be built is built in that.
			outer := cand.calls[0]
			if len(s.modules) == 0 || !outer.is("cmake|ctest|ninja|gcc|g++|cc|clang|clang++|javac") && (!outer.is("make") || outer.followed || cand.why != "" && cand.has(makefileNames...)) {
				s.consider(s.dropCodeFilter(cand))
			}
		}
	}
	return external
}

// fromModules considers, for each module whose tests nothing runs yet, its task runner's tasks and then its
// ecosystem's usual commands. Where CI runs no tests at all, guessing has it look for linters and builds too.
func (s *finder) fromModules(guessing bool) {
	visited := map[string]bool{}
	// The root has a task runner even where it is no module.
	for _, mod := range append([]*module{{folder: s.root, ecosystem: &ecosystem{checks: always()}}}, s.modules...) {
		if !visited[mod.dir] && (guessing && mod.dir == "." || mod.manifests != "" && !s.covered(mod, s.picked)) {
			visited[mod.dir] = true
			if guessing {
				if runScript(mod.folder, "test") != "" && needsBuild(mod.folder) {
					s.fromRunners(mod.folder, []string{"build"})
				}
				s.fromRunners(mod.folder, taskNames.types, taskNames.lint, []string{"check"})
			}
			s.fromRunners(mod.folder, taskNames.test)
		}
		if !s.covered(mod, s.picked) {
			for _, command := range mod.checks(mod.folder) {
				if cand := newCandidate(mod.folder, command); guessing || cand.kind != kindLint {
					s.consider(cand)
				}
			}
		}
	}
}

// dropCodeFilter removes a workflow's `paths` filter if that takes in the project's code: such a check is for every change.
func (s *finder) dropCodeFilter(cand *candidate) *candidate {
	for _, mod := range s.modules {
		for _, glob := range cand.paths {
			if len(mod.code) > 0 && (mod.dir == "." || mod.dir == cand.dir) && doublestar.MatchUnvalidated(strings.Replace(glob, "**.", "**/*.", 1), mod.code[len(mod.code)/2]) ||
				cand.kind == kindTest && slices.ContainsFunc(mod.code, func(file string) bool { return doublestar.MatchUnvalidated(glob, file) }) {
				cand.paths = nil
			}
		}
	}
	return cand
}

// taskCommands returns the ways in which the task runners of f run a task.
func taskCommands(f folder, name string) (commands []string) {
	if file := f.firstFile(makefileNames...); file != "" {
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
		if command := runner.command + " " + name; runner.present && traceCommand(f, command).calls[0].followed {
			commands = append(commands, command)
		}
	}
	if file, config := readTox(f); file != "" && name == "test" && len(config.commands(config.suite())) > 0 {
		commands = append(commands, "tox -e "+quote(config.suite()))
	}
	return appendNew(commands, runScript(f, name))
}

// fromRunners considers, from each list of names, the first task that the task runners in f can run.
func (s *finder) fromRunners(f folder, groups ...[]string) {
	for _, names := range groups {
		done := false
		for _, name := range names {
			for _, command := range taskCommands(f, name) {
				cand := newCandidate(f, command)
				if cand.kind == kindUnknown || cand.kind == kindCompare && (cand.compares() || cand.runs("git")) {
					cand.kind = kindOfName(name)
				}
				// A dangerous task is passed over in silence. A package's script counts beside make's target, since it may test other code.
				why := cand.refusal()
				if cand.kind >= kindLint && (why == "" || why == whyBrowser || why == whyContainer) && (!done || command == runScript(f, name)) {
					done = s.consider(cand) || done
				}
			}
			if done {
				break
			}
		}
	}
}

// consider picks a candidate or refuses it, unless those picked do its work already. It reports whether the work will be done.
func (s *finder) consider(cand *candidate) bool {
	work := cand.workKeys()
	var done []string
	variants := 0
	for _, other := range s.picked {
		if other.paths == nil || slices.Equal(other.paths, cand.paths) {
			done = append(done, other.workKeys()...)
		}
		if len(work) == 1 && other.dir == cand.dir && slices.Equal(other.words[:min(2, len(other.words))], cand.words[:min(2, len(cand.words))]) && !cand.calls[0].followed {
			variants++
		}
	}
	if containsAll(done, work) || variants >= maxVariants || cand.kind == kindTest && cand.runs("mvn|gradle") && s.jvmTestsPicked(cand) {
		return true
	}
	if cand.why == "" && cand.needsPackages && cand.kind == kindTest && s.seen(func(other *candidate) bool {
		return other.kind == kindTest && other.dir == cand.dir && (other.why == "" || strings.HasPrefix(other.why, whyService))
	}) {
		cand.why = "it needs what CI installs for it"
	}
	if cand.why = cmp.Or(cand.why, cand.refusal(), s.whyCIsTestsFail(cand)); cand.why == "" {
		cand.why = s.provide(cand)
	}
	if cand.why != "" {
		// A guess that is refused for the same reason as CI's own command is not worth listing.
		if cand.fromCI || !slices.ContainsFunc(s.refused, func(other *candidate) bool {
			return other.why == cand.why && other.dir == cand.dir && other.kind == cand.kind
		}) {
			s.refused = append(s.refused, cand)
		}
		return false
	}
	// A build stays where it is, since what comes between may need it.
	s.picked = append(slices.DeleteFunc(s.picked, func(other *candidate) bool {
		return cand.paths == nil && other.kind != kindBuild && containsAll(work, other.workKeys())
	}), cand)
	return true
}

// jvmTestsPicked reports whether Maven or Gradle runs the tests already. Of the two, Maven is kept: it needs no download.
func (s *finder) jvmTestsPicked(cand *candidate) bool {
	i := slices.IndexFunc(s.picked, func(other *candidate) bool {
		return other.kind == kindTest && other.dir == cand.dir && other.runs("mvn|gradle") && (!other.runs("mvn -pl|--projects", "gradle *:*") || strings.Contains(other.command(), "!"))
	})
	if i >= 0 && cand.runs("mvn") && !s.picked[i].runs("mvn") {
		s.picked = slices.Delete(s.picked, i, i+1)
		return false
	}
	return i >= 0
}

// whyCIsTestsFail returns, for a guessed test command, why CI's command for the same module was refused,
// if that is a service, a browser or a secret. The guess would lack those too.
func (s *finder) whyCIsTestsFail(cand *candidate) string {
	for _, other := range s.refused {
		if cand.fromCI || cand.kind != kindTest || !match(`service that CI|browser|secret`, other.why) || other.refusal() != "" || match(`integration|e2e|browser`, other.command()) {
			continue
		}
		for _, mod := range s.modules {
			if s.covered(mod, []*candidate{other}) && s.covered(mod, []*candidate{cand}) {
				return other.why
			}
		}
	}
	return ""
}

// result turns the picked candidates into checks, with the set-up that they need.
func (s *finder) result() (found Found) {
	setUp := func(command string, paths []string) {
		i := slices.IndexFunc(found.Setup, func(c settings.Check) bool { return c.Run == command })
		if i < 0 && command != "" {
			found.Setup = append(found.Setup, settings.Check{Run: command, Paths: paths, Detected: true})
		} else if i >= 0 && !slices.Equal(found.Setup[i].Paths, paths) {
			found.Setup[i].Paths = nil
		}
	}
	tested := false
	for _, cand := range s.picked {
		if cand.useEnv != nil {
			cand.useEnv()
		}
		prose := cand.kind == kindDocs || cand.runs(strings.ReplaceAll(proseLinters, " ", "|"))
		found.Checks = append(found.Checks, settings.Check{Run: cand.command(), Paths: s.scope(cand), Detected: true, Prose: prose})
		for _, mod := range s.modulesToSetUp(cand) {
			setUp(mod.cd(mod.setup(mod.folder)), s.scope(cand))
		}
		tested = tested || cand.kind == kindTest && cand.paths == nil
	}
	for _, e := range s.pythonEnvs {
		if slices.ContainsFunc(s.picked, func(cand *candidate) bool {
			return cand.useEnv != nil && (containsPath(e.dir, cand.dir) || containsPath(cand.dir, e.dir))
		}) {
			for _, command := range e.setup() {
				setUp(command, nil)
			}
		}
	}
	found.NotRun = s.notRun(tested)
	return found
}

// notRun lists the refused candidates whose work no check does. The main suite is that of the module with most code.
func (s *finder) notRun(tested bool) (list []settings.NotRun) {
	var largest *module
	for _, mod := range s.modules {
		if largest == nil || len(mod.code) > len(largest.code) {
			largest = mod
		}
	}
	done := lists.FlatMap(s.picked, (*candidate).workKeys)
	main := slices.IndexFunc(s.refused, func(cand *candidate) bool {
		return largest != nil && (cand.fromCI || tested) && s.covered(largest, []*candidate{cand}) && !s.covered(largest, s.picked)
	})
	if main < 0 && !tested {
		main = slices.IndexFunc(s.refused, func(cand *candidate) bool { return cand.kind == kindTest })
	}
	for i, cand := range s.refused {
		if i == main || !containsAll(done, cand.workKeys()) {
			done = append(done, cand.workKeys()...)
			list = append(list, settings.NotRun{Run: strings.ReplaceAll(cand.command(), unknown, "…"), Why: cand.why, Main: i == main})
		}
	}
	for _, file := range slices.Sorted(maps.Keys(s.root.unreadable)) {
		list = append(list, settings.NotRun{Run: "the checks in " + file, Why: s.root.unreadable[file]})
	}
	return list
}

// SetupFor finds the set-up for checks that the person has written. It leaves out the
// folders that muster makes up for checks of its own choosing, unless theirs name them.
func SetupFor(fsys fs.FS, m Machine, checks []settings.Check) []settings.Check {
	s := find(fsys, m)
	var commands []string
	// A suite that cannot run here still shows what the project needs.
	candidates := slices.Clone(s.picked)
	for _, c := range checks {
		candidates = append(candidates, newCandidate(s.root, c.Run))
	}
	names := func(folder string) bool {
		return slices.ContainsFunc(checks, func(c settings.Check) bool { return strings.Contains(c.Run, folder) })
	}
	for _, cand := range candidates {
		for _, mod := range s.modulesToSetUp(cand) {
			if mod.ecosystem != cmake || names(cmakeFolder) {
				commands = appendNew(commands, mod.cd(mod.setup(mod.folder)))
			}
		}
		if cand.useEnv != nil {
			cand.useEnv()
		}
	}
	for _, e := range s.pythonEnvs {
		if oneOf(e.manager, "uv poetry") && m.has(e.manager) || e.manager == "pip" && names(e.venv) {
			commands = appendNew(commands, e.setup()...)
		}
	}
	return lists.Map(commands, func(command string) settings.Check { return settings.Check{Run: command, Detected: true} })
}
