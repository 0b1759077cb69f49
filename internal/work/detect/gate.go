package detect

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// noise matches the variables that suit only CI's machine, its caches, its log or its version of a compiler.
	noise = `COLOR|CACHE|_HOME$|^HOME$|PATH$|TOKEN|^(CI|GH|GITHUB|GIT|PIP|UV|POETRY|BUNDLE|CARGO|RUSTUP|SCCACHE|COVERAGE|CODECOV|COVERALLS|TURBO|NX|YARN|NPM|DOTNET|MAVEN|GRADLE|JAVA)(_|$)|^(RUST(DOC)?FLAGS|RUSTC_WRAPPER|RUST_BACKTRACE|CC|CXX|GO111MODULE|GOPROXY|GOTOOLCHAIN|TERM|TOX_?ENV|NOX\w*)$|VERSION|_FORMAT$|^[a-z]`
	// selecting lists the flags that change which tests or code a tool looks at.
	selecting = "--features -F --all-features --no-default-features --doc --lib --tests --test --examples --all-targets --workspace -p --package --manifest-path -tags --tags -m -k --project --config -c --testsuite"
)

// gate is a command that a change must pass.
type gate struct {
	folder
	// words are as a shell reads them.
	words []string
	env   map[string]string
	*trace
	kind kind
	// fromCI is unset for a guess. prepared is set where CI installs system packages first.
	fromCI, prepared bool
	// why says why it cannot run here.
	why   string
	paths []string
	// pip holds the arguments of the `pip install` commands before it, and of their like, each after its folder.
	pip [][]string
	// enter, if set, makes it run in a Python environment.
	enter func()
}

func newGate(f folder, command string) *gate {
	g := &gate{folder: f, words: strings.Fields(command), env: map[string]string{}}
	g.retrace()
	return g
}

func (g *gate) retrace() {
	g.trace = newTrace()
	g.shell(strings.Join(g.words, " "), place{folder: g.folder, vars: g.env})
	g.kind = opaque
	for _, c := range g.leaves() {
		g.kind = max(g.kind, c.purpose())
	}
}

// command returns what to run from the repository's root.
func (g *gate) command() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(g.env)) {
		words = append(words, name+"="+g.env[name])
	}
	return g.cd(strings.Join(append(words, g.words...), " "))
}

func (f folder) cd(command string) string {
	switch {
	case f.dir == "." || command == "":
		return command
	case strings.HasPrefix(f.dir, "-"):
		return "cd " + quote("./"+f.dir) + " && " + command
	}
	return "cd " + quote(f.dir) + " && " + command
}

// work names each thing that the gate checks, without the flags that only change how it reports.
func (g *gate) work() (all []string) {
	for _, c := range g.leaves() {
		if c.purpose() < lints {
			continue
		}
		name := c.dir + " " + c.program + " " + c.vars["GOOS"] + c.vars["GOARCH"]
		for i, arg := range c.args {
			flag, _, _ := strings.Cut(arg, "=")
			previous := c.args[max(0, i-1)]
			if among(flag, selecting) || arg[:min(1, len(arg))] != "-" && (i == 0 || among(previous, selecting) || strings.Contains(arg, "...") ||
				c.exists(arg) && arg != "." && !strings.HasPrefix(previous, "--cov") || among(c.program, "mvn gradle rake") && !among(previous, "-x -s -T -P --warning-mode --console")) {
				name += " " + arg
			}
		}
		all = add(all, name)
	}
	return orElse(all, g.command())
}

// reader takes a job's scripts apart into gates.
type reader struct {
	job
	step step
	at   *place
	pip  [][]string
	all  []*gate
	// unbuilt is a build that came before, and will not be run.
	unbuilt string
	// prepared is set once CI has installed system packages, and nightly once it has switched toolchains.
	prepared, nightly bool
}

func (j job) gates(root folder) []*gate {
	r := reader{job: j, prepared: match(`(?i)integration|e2e`, j.name)}
	for _, r.step = range j.steps {
		r.at = place{folder: root.in(strings.TrimPrefix(r.step.dir, "${PWD}/")), vars: r.step.env}.fork()
		if r.step.dir == "${PWD}" {
			r.at.folder = root
		}
		statements, _ := parseShell(r.step.script)
		for _, s := range statements {
			r.statement(s)
		}
	}
	return r.all
}

func (r *reader) statement(s *syntax.Stmt) {
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		left, right := follow(r.at.folder, printShell(c.X)), follow(r.at.folder, printShell(c.Y))
		switch {
		case c.Op == syntax.AndStmt && !left.any("test|[|grep") && !right.any("exit"):
			r.statement(c.X)
			r.statement(c.Y)
			return
		case c.Op == syntax.OrStmt && !right.any("exit|false") && !slices.Equal(left.programs(), right.programs()):
			return // Its failure does not count.
		case c.Op == syntax.OrStmt && !left.any("test|[|grep"), c.Op != syntax.AndStmt && !s.Negated && slices.ContainsFunc(left.calls, func(c call) bool { return c.kind == tests }), right.any("tee") && len(right.calls) == 1:
			r.statement(c.X) // In a pipe, sh would lose its failure.
			return
		}
	case *syntax.Subshell:
		outer := r.at
		r.at = outer.fork()
		for _, inner := range c.Stmts {
			r.statement(inner)
		}
		r.at = outer
		return
	}
	before, t := *r.at.fork(), newTrace()
	t.statement(s, r.at)
	switch {
	case s.Background && len(t.calls) > 0 && !t.any("Xvfb"), t.any("docker|podman|docker-compose up|-d|--detach|-dit", "service|systemctl start", "redis-server|pg_ctl|mysqld|mongod"):
		r.lacks = either(r.lacks, service)
		return
	case t.any("playwright|cypress ^install", "Xvfb"):
		r.lacks = either(r.lacks, browser)
	case t.any("apt|apt-get|apk|yum|dnf|brew|conda|mamba|gem install|add", "curl|wget"):
		r.prepared = true
	case t.any("rustup default|override"):
		r.nightly = t.any("rustup nightly*")
	}
	for _, c := range t.leaves() {
		if c.is("pip|uv|poetry|pdm install|sync !tool|python") {
			r.pip = append(r.pip, append([]string{c.dir}, c.args...))
		}
	}
	if g := r.gate(s, before); g != nil {
		r.all = append(r.all, g.split()...)
	}
}

// split makes a gate of each of tox's environments.
func (g *gate) split() (all []*gate) {
	last := len(g.words) - 1
	if !g.any("tox") || last == 0 || g.words[last-1] != "-e" {
		return []*gate{g}
	}
	for env := range strings.SplitSeq(strings.Trim(g.words[last], "'"), ",") {
		one := *g
		one.words, one.env = append(slices.Clone(g.words[:last]), quote(env)), maps.Clone(g.env)
		if one.retrace(); one.kind >= lints || env == strings.Trim(g.words[last], "'") {
			if one.kind = max(one.kind, lints); named(env) == documents {
				one.kind = documents // Though it may run the examples in them.
			}
			all = append(all, &one)
		}
	}
	return all
}

func (t *trace) programs() (all []string) {
	for _, c := range t.calls {
		all = add(all, c.program)
	}
	return all
}

// gate returns the gate that a statement is, or nil if it is none or cannot be understood.
func (r *reader) gate(s *syntax.Stmt, at place) *gate {
	g := &gate{folder: at.folder, env: map[string]string{}, fromCI: true, prepared: r.prepared, paths: r.paths, pip: r.pip}
	c, simple := s.Cmd.(*syntax.CallExpr)
	if simple = simple && !s.Negated; simple {
		newTrace().assign(c.Assigns, &at)
		for _, word := range c.Args {
			g.words = append(g.words, spell(word, &at)...)
		}
	} else if s.Cmd != nil {
		g.words = []string{printShell(s)}
	}
	if len(g.words) == 0 || !at.isDir(".") {
		return nil
	}
	secret, source := "", printShell(s)
	for _, name := range slices.Sorted(maps.Keys(at.vars)) {
		switch value := at.vars[name]; {
		case strings.Contains(value, "_SECRET_") && !match(`GITHUB|GH_|CODECOV|COVERALLS|SONAR|TURBO|NX_|CACHE|DEVELOCITY|GRADLE|NPM|CODSPEED`, name+value):
			secret = name
		case match(`^\w+$`, name) && !match(noise, name) && name != "OLDPWD" && !slices.Contains(r.step.own, name) && value != "" && !strings.ContainsAny(value, "$@") && !strings.HasPrefix(value, top) && !strings.Contains(source, "$"+name),
			name == "PYTHONPATH" && match(`^[\w.][\w./:]*$`, value):
			g.env[name] = quote(value)
		}
	}
	if settings := captures(`(--cfg[= ]\w+)(?:\s|$)`, at.vars["RUSTFLAGS"]); settings != nil {
		g.env["RUSTFLAGS"] = quote(strings.Join(settings, " "))
	}
	g.adapt(at.vars)
	g.retrace()
	if len(g.calls) == 0 {
		return nil
	}
	head := g.calls[0]
	label, inTask := named(head.written+" "+strings.Join(positional(head.args, ""), " ")), slices.ContainsFunc(g.calls, func(c call) bool { return c.task != "" })
	known := slices.ContainsFunc(g.calls, func(c call) bool { return c.kind >= lints })
	isTask := head.followed && among(head.program, "make just task npm pnpm yarn bun composer")
	switch {
	case !simple && (!known || g.kind != lints), label == serves && inTask && (!known || g.kind < tests):
		return nil
	case head.is("make") && !head.followed && label >= lints && g.has(makefileNames...):
		g.why = "the Makefile does not say what it runs"
	case head.followed && label == opaque && g.kind == builds && g.any("mkdir|cp|mv"), !known && r.step.artifacts:
		return nil
	case g.kind < lints && inTask && label >= lints && !g.any("docker|coverage"):
		g.kind = label
	case g.kind < lints && isTask && g.kind != serves && g.kind != opaque && !g.any("mkdir|cp|mv|rm"):
		g.kind = builds // CI names it, though it seems to do little.
	case g.kind < lints && simple && head.kind == opaque && g.kind == opaque && named(r.step.name) >= lints && !match(`(?i)generat|prepar`, source):
		g.kind = min(named(r.step.name), builds)
	case g.kind < lints:
		return nil
	}
	switch {
	case r.pushOnly:
		g.why = "CI does not run it for a pull request"
	case g.env["GOOS"]+g.env["GOARCH"] != "":
		g.why = "it builds for another system"
	case g.kind == tests && r.lacks != "":
		g.why = r.lacks
	case g.kind == tests && secret != "":
		g.why = "it needs the secret " + secret
	case (r.step.nightly || r.nightly || strings.Contains(at.vars["RUSTFLAGS"], "-Z")) && g.any("cargo"):
		g.why = nightly
	case r.unbuilt != "" && g.kind == tests && slices.ContainsFunc(r.all, func(other *gate) bool { return other.kind == tests }):
		g.why = "it may need `" + r.unbuilt + "`, which rewrites files" // The first suite is tried: it seldom needs a build.
	case !portable(strings.Join(g.words, " ")) && !known:
		return nil
	case !portable(strings.Join(g.words, " ")):
		g.why = "it uses what only CI defines"
	case g.kind == builds && g.refusal() == rewrites && strings.Contains(source, "build"):
		r.unbuilt = source
	}
	return g
}

// spell returns a word with CI's variables filled in.
func spell(word *syntax.Word, at *place) []string {
	source := printShell(word)
	if !strings.Contains(source, "$") || match(`\$\{?PWD|\$\(pwd`, source) {
		return []string{source}
	}
	fields := newTrace().fields(word, at)
	if isUnknown(fields...) && !match(`^[^$]*`+`\$UNKNOWN[^$]*$`, source) {
		return []string{source}
	}
	for i, field := range fields {
		if !match(`^[\w=:,./@+-]*(\$UNKNOWN)?[\w=:,./@+-]*$`, field) {
			fields[i] = quote(field)
		}
	}
	return fields
}

// portable reports whether sh can run a command without anything that only CI defines.
func portable(command string) bool {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(command), "")
	if err != nil || match(`\[\[|UNKNOWN|origin/|/home/runner|\$\(nproc`, command) {
		return false
	}
	defined, ok := "PWD HOME PATH ?", true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			defined += " " + node.Name.Value
		case *syntax.WordIter:
			defined += " " + node.Name.Value
		case *syntax.ParamExp:
			ok = ok && among(node.Param.Value, defined)
		}
		return true
	})
	return ok
}
