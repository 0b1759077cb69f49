package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// maxSteps bounds the work on one command, whatever its scripts call.
const maxSteps = 20000

// trace is all that a command runs, as far as reading tells.
type trace struct {
	calls []call
	// files are those that were read to find out.
	files []string
	// tooLarge is set when the command was too large to follow.
	tooLarge bool
	// runsCode is set when it runs or sources a shell file that starts no linter, which may be the code itself.
	runsCode bool

	steps     int
	active    map[string]bool
	functions map[string]*syntax.Stmt
}

// shellState is where and how a program is started.
type shellState struct {
	folder
	vars map[string]string
	// task is the innermost script, target or recipe, by name.
	task string
	// provider is the program, such as npm or tox, whose environment provides the tools.
	provider string
	// repeated is set in a loop; optional where a failure or a missing program may not matter.
	repeated, optional bool
}

// call is one start of a program.
type call struct {
	shellState
	// written is the program as the script spells it.
	written, program string
	args             []string
	// followed is set where the calls that come after tell what this one does.
	followed bool
	kind     kind
}

func traceCommand(f folder, command string) *trace {
	t := newTrace()
	t.shell(command, shellState{folder: f})
	return t
}

func newTrace() *trace {
	return &trace{active: map[string]bool{}, functions: map[string]*syntax.Stmt{}}
}

// countStep reports whether the trace may go on.
func (t *trace) countStep() bool {
	t.steps++
	t.tooLarge = t.steps > maxSteps
	return !t.tooLarge
}

// unlessActive calls do, unless it is already under way for that key: scripts may call themselves.
func (t *trace) unlessActive(key string, do func()) {
	if !t.active[key] && t.countStep() {
		t.active[key] = true
		do()
		delete(t.active, key)
	}
}

// readScript reads a file that defines what the command does, and adds it to the trace's files.
func (t *trace) readScript(f folder, name string) string {
	if f.has(name) {
		t.files = appendNew(t.files, f.path(name))
	}
	return f.read(name)
}

// leaves returns the calls that do the work themselves.
func (t *trace) leaves() []call {
	return lists.Filter(t.calls, func(c call) bool { return !c.followed })
}

// runs reports whether any call matches one of the patterns. See call.is.
func (t *trace) runs(patterns ...string) bool {
	return slices.ContainsFunc(t.calls, func(c call) bool { return c.is(patterns...) })
}

// programName gives one name to the spellings of a program.
func programName(written string) string {
	name := path.Base(text.Regexp(`(.)@[^/]*$|/v\d+(@.*)?$`).ReplaceAllString(written, "$1"))
	switch {
	case match(`^(python|pypy|pip)[\d.]*$`, name):
		return strings.Replace(strings.TrimRight(name, "0123456789."), "pypy", "python", 1)
	case match(`^(clang|gcc|g\+\+).*-\d+$`, name):
		return name[:strings.LastIndex(name, "-")]
	case oneOf(name, "mvnw gradlew"):
		return strings.TrimSuffix(name, "w")
	case oneOf(name, "py.test _mocha gmake"):
		return strings.NewReplacer(".", "", "_", "", "g", "").Replace(name)
	case strings.Contains(written, "node_modules/"):
		return strings.TrimSuffix(name, ".js")
	}
	return name
}

// run adds a call, and then the calls that it makes.
func (t *trace) run(args []string, at shellState) {
	for len(args) > 0 && match(`^\w+=`, args[0]) {
		name, value, _ := strings.Cut(args[0], "=")
		at = *at.fork()
		at.vars[name], args = value, args[1:]
	}
	if len(args) == 0 || !t.countStep() {
		return
	}
	c := call{shellState: at, written: args[0], program: programName(args[0]), args: args[1:]}
	if isUnknown(c.written) && c.program == unknown && len(c.args) > 0 && !strings.HasPrefix(c.args[0], "-") {
		t.run(c.args, at) // An unset prefix, as in `$SUDO make`.
		return
	}
	i := len(t.calls)
	t.calls = append(t.calls, c)
	if t.calls[i].followed = t.expand(c); !t.calls[i].followed {
		t.calls[i].kind = classify(c)
	}
}

// expand follows a program that runs others, and reports whether it could.
func (t *trace) expand(c call) bool {
	switch c.program {
	case "make":
		return t.make(c)
	case "just":
		return t.just(c)
	case "task":
		return t.taskfile(c)
	case "tox":
		return t.tox(c)
	case "nox":
		return t.nox(c)
	case "npm", "pnpm", "yarn", "bun":
		return t.packageManager(c)
	case "turbo", "lerna", "nx":
		return t.monorepo(c)
	case "run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently":
		return t.severalScripts(c)
	case "poe", "pdm", "hatch", "deno":
		if t.tableTask(c) {
			return true
		}
	case "composer":
		return t.composer(c)
	case "mvn", "gradle": // Their wrappers are scripts, and say nothing about the project.
		t.readScript(c.folder, c.written)
		return false
	case "sh", "bash", "zsh", "dash":
		return t.interpreter(c)
	case "eval", "cross-env-shell":
		t.shell(strings.Join(c.args, " "), c.shellState)
		return true
	case "find":
		i := slices.IndexFunc(c.args, func(arg string) bool { return oneOf(arg, "-exec -execdir") })
		if c.repeated = true; i >= 0 {
			t.run(c.args[i+1:], c.shellState)
		}
		return i >= 0
	}
	if inner, at := unwrap(c); len(inner) > 0 {
		t.run(inner, at)
		return true
	}
	return strings.Contains(c.written, "/") && t.script(c, c.written, c.args, false)
}

// interpreter follows `sh -c SCRIPT` and `sh FILE`.
func (t *trace) interpreter(c call) bool {
	rest := operands(c.args, "-o -eo -euo -euxo -exo -O")
	switch {
	case len(rest) == 0, slices.Contains(c.args[:len(c.args)-len(rest)], "-n"): // With -n, it only parses.
		return false
	case slices.ContainsFunc(c.args[:len(c.args)-len(rest)], func(flag string) bool { return match(`^-[a-z]*c[a-z]*$`, flag) }):
		t.shell(rest[0], c.shellState)
	case oneOf(programName(rest[0]), "mvn gradle"):
		t.run(rest, c.shellState)
	default:
		return t.script(c, rest[0], rest[1:], true)
	}
	return true
}

// script follows a file of the repository, if it is written for a shell.
func (t *trace) script(c call, file string, args []string, isShell bool) bool {
	if !c.has(file) {
		return false
	}
	source := t.readScript(c.folder, file)
	if !isShell && path.Ext(file) != ".sh" && !match(`^\s*#!.*\b(ba|z|da)?sh\b`, source) {
		return false
	}
	at := c.withArgs(args)
	at.task = path.Base(file)
	at.vars["0"] = path.Join(repoRoot, c.path(file))
	at.vars["BASH_SOURCE"] = at.vars["0"]
	t.inFile(c.path(file), func() { t.shell(source, *at) })
	return true
}

// inFile follows a shell file by calling do, and sets runsCode unless that starts a linter.
func (t *trace) inFile(file string, do func()) {
	before := len(t.calls)
	t.unlessActive(file, do)
	t.runsCode = t.runsCode || !slices.ContainsFunc(t.calls[before:], func(c call) bool { return c.kind == kindLint })
}

// wrapper is a program that runs the command in its arguments.
type wrapper struct {
	// starts lists the words with which the command line may start, divided by commas.
	starts string
	// valued lists the flags that take a value.
	valued string
	// provides is set if it brings the program along.
	provides bool
}

const uvValued = "--with --group --extra --python -p --only-group --no-group --package --directory --project --from --with-requirements --with-editable --resolution --env-file --spec --no-extra"

var wrappers = []wrapper{
	{"env,exec,time,nice,nohup,xvfb-run,sudo,cross-env,shx,dotenv,corepack,retry", "-u -n -e -s -f", false},
	{"timeout", "-k -s", false},
	{"xargs", "-n -I -P -L -d", false},
	{"uv run,uvx,uv tool run,pipx run,poetry run,pdm run,pipenv run", uvValued, true},
	{"npx,bunx,pnpx", "-p --package", true},
	{"bundle exec,go tool,composer exec", "-modfile", true},
	{"nyc,c8", "--reporter -r --exclude -x --include -n --require --lines --branches --functions --statements -o --temp-dir --report-dir -c --config --extension", false},
	{"coverage run", "--source --rcfile --include --omit --data-file --context", false},
	{"php", "-d", false},
}

// unwrap returns the command that c runs for it, if it is a wrapper.
func unwrap(c call) ([]string, shellState) {
	at := c.shellState
	switch i := slices.Index(c.args, "-m"); {
	case c.program == "python" && i >= 0 && len(operands(c.args[:i], "-W -X")) == 0:
		at.provider = cmp.Or(at.provider, "python")
		return c.args[i+1:], at
	case c.is("go ^run") && match(`^[\w-]+\.\w+/`, first(operands(c.args[1:], "-modfile -mod -tags"))):
		at.provider = "go"
		return operands(c.args[1:], "-modfile -mod -tags"), at
	case c.program == "node" && strings.Contains(first(operands(c.args, "")), "node_modules/"):
		return operands(c.args, ""), at
	case c.is("nyc|c8 ^report|check-coverage|merge", "go ^tool cover|covdata|pprof"):
		return nil, at
	}
	line := append([]string{c.program}, c.args...)
	for _, w := range wrappers {
		for start := range strings.SplitSeq(w.starts, ",") {
			words := strings.Fields(start)
			if len(line) <= len(words) || !slices.Equal(line[:len(words)], words) {
				continue
			}
			inner := operands(line[len(words):], w.valued)
			if dir := option(line[:len(line)-len(inner)], "--directory"); dir != "" {
				at.folder = at.in(dir)
			}
			if w.provides {
				at.provider = c.program
			}
			if at.repeated = at.repeated || c.program == "xargs"; c.program == "timeout" && len(inner) > 0 {
				inner = inner[1:]
			}
			return inner, at
		}
	}
	return nil, at
}

func (t *trace) programs() []string {
	return appendNew(nil, lists.Map(t.calls, func(c call) string { return c.program })...)
}
