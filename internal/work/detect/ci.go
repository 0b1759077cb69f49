package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"muster/internal/core/text"
)

// ciJob is the steps that CI runs, in order, on one machine.
type ciJob struct {
	name  string
	steps []ciStep
	// why says what its tests have in CI and lack here, if anything.
	why string
	// paths are the files for which it runs, if not for all.
	paths []string
	// external is set where another repository holds its steps.
	external bool
	// pushOnly is set where its condition leaves pull requests out.
	pushOnly bool
}

// ciStep is one script of a job.
type ciStep struct {
	name, script, dir string
	env               map[string]string
	// workflowOnly names the variables that serve only the workflow, and that a check does not get.
	workflowOnly []string
	nightly      bool
	// artifacts is set where it works on what another job built.
	artifacts bool
}

// jobReader takes the scripts of a job of CI apart into candidates.
type jobReader struct {
	ciJob
	step        ciStep
	at          *shellState
	pipCommands []call
	found       []*candidate
	// skippedBuild is an earlier build of the job that will not be run, because it rewrites files.
	skippedBuild string
	// passedOver is the latest command that may have changed files and will not be run, unless a check has come since.
	passedOver string
	// captured holds the statements of the step that keep a command's output in a variable, by its name.
	captured map[string]string
	// installedPackages is set once CI has installed system packages, and nightly once it has switched toolchains.
	installedPackages, nightly bool
}

func (j ciJob) candidates(root folder) []*candidate {
	r := jobReader{ciJob: j, installedPackages: match(`(?i)integration|e2e`, j.name)}
	for _, r.step = range j.steps {
		r.at = shellState{folder: root.in(text.Regexp(`^\$\{PWD\}(/|$)`).ReplaceAllString(r.step.dir, "")), vars: r.step.env}.fork()
		r.captured = map[string]string{}
		statements, _ := parseShell(r.step.script)
		for _, s := range statements {
			r.statement(s)
		}
	}
	return r.found
}

// statement finds the candidates in a statement, and notes what it prepares for later ones.
func (r *jobReader) statement(s *syntax.Stmt) {
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		left, right := traceCommand(r.at.folder, printShell(c.X)), traceCommand(r.at.folder, printShell(c.Y))
		switch {
		case c.Op == syntax.AndStmt && !left.runs("test|[|grep") && !right.runs("exit"):
			r.statement(c.X)
			r.statement(c.Y)
			return
		case c.Op == syntax.OrStmt && !right.runs("exit|false") && !slices.Equal(left.programs(), right.programs()):
			return // Its failure does not count.
		case c.Op == syntax.OrStmt && !left.runs("test|[|grep"), c.Op != syntax.AndStmt && !s.Negated && slices.ContainsFunc(left.calls, func(c call) bool { return c.kind == kindTest }), right.runs("tee") && len(right.calls) == 1:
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
	case s.Background && len(t.calls) > 0 && !t.runs("Xvfb"), t.runs("docker|podman|docker-compose up|-d|--detach|-dit", "service|systemctl start", "redis-server|pg_ctl|mysqld|mongod"):
		r.why = cmp.Or(r.why, whyService)
		return
	case t.runs("playwright|cypress ^install", "Xvfb"):
		r.why = cmp.Or(r.why, whyBrowser)
	case t.runs("apt|apt-get|apk|yum|dnf|brew|conda|mamba|gem install|add", "curl|wget"):
		r.installedPackages = true
	case t.runs("rustup default|override"):
		r.nightly = t.runs("rustup nightly*")
	}
	for _, c := range t.leaves() {
		if c.is("pip|uv|poetry|pdm install|sync !tool|python") {
			r.pipCommands = append(r.pipCommands, c)
		}
	}
	source := printShell(s)
	if name := capture(`^(\w+)="?\$\(.*\)"?$`, source); name != "" {
		r.captured[name] = source
	}
	cand := r.candidate(s, before)
	if cand != nil {
		r.found = append(r.found, cand.splitTox()...)
	}
	if t.refusal() == whyRewrites || cand == nil && slices.ContainsFunc(t.leaves(), func(c call) bool { return c.kind == kindUnknown }) {
		r.passedOver = source
	} else if cand != nil {
		r.passedOver = ""
	}
}

// standalone returns a pipe, a loop or the like as a script of its own, with the variables that the step captured for it.
func (r *jobReader) standalone(s *syntax.Stmt) string {
	script := printShell(s)
	for _, name := range appendNew(nil, captures(`\$\{?(\w+)`, script)...) {
		if r.captured[name] != "" {
			script = r.captured[name] + "; " + script
		}
	}
	if _, loops := s.Cmd.(*syntax.ForClause); loops {
		return "set -e; " + script // As in CI. Otherwise only the last round could fail.
	}
	return script
}

// splitTox makes a candidate of each environment in `tox -e a,b`.
func (cand *candidate) splitTox() (all []*candidate) {
	last := len(cand.words) - 1
	if !cand.runs("tox") || last == 0 || cand.words[last-1] != "-e" {
		return []*candidate{cand}
	}
	for env := range strings.SplitSeq(strings.Trim(cand.words[last], "'"), ",") {
		one := *cand
		one.words, one.env = append(slices.Clone(cand.words[:last]), quote(env)), maps.Clone(cand.env)
		if one.retrace(); one.kind >= kindLint || env == strings.Trim(cand.words[last], "'") {
			if one.kind = max(one.kind, kindLint); kindOfName(env) == kindDocs {
				one.kind = kindDocs // Though it may run the examples in them.
			}
			all = append(all, &one)
		}
	}
	return all
}

// candidate turns a statement into a candidate. It returns nil for one that checks nothing, or cannot be understood.
func (r *jobReader) candidate(s *syntax.Stmt, at shellState) *candidate {
	cand := &candidate{folder: at.folder, env: map[string]string{}, fromCI: true, needsPackages: r.installedPackages, paths: r.paths, pipCommands: r.pipCommands}
	c, simple := s.Cmd.(*syntax.CallExpr)
	source, script := printShell(s), r.standalone(s)
	if simple = simple && !s.Negated && (script == source || !match(`^(test|\[) `, source)); simple {
		newTrace().assign(c.Assigns, &at)
		for _, word := range c.Args {
			cand.words = append(cand.words, expandWord(word, &at)...)
		}
		for _, redirect := range s.Redirs {
			if redirect.Op == syntax.RdrIn || redirect.Op == syntax.WordHdoc {
				cand.words = append(cand.words, redirect.Op.String()+printShell(redirect.Word))
			}
		}
	} else if s.Cmd != nil {
		cand.words = []string{script}
	}
	if len(cand.words) == 0 || !at.isDir(".") {
		return nil
	}
	secret := r.copyVariables(cand, at.vars, source)
	cand.adaptToLocal(at.vars)
	if cand.retrace(); len(cand.calls) == 0 || !r.isCheck(cand, simple, source) {
		return nil
	}
	switch {
	case r.pushOnly:
		cand.why = "CI does not run it for a pull request"
	case cand.env["GOOS"]+cand.env["GOARCH"] != "":
		cand.why = "it builds for another system"
	case cand.kind == kindTest && r.why != "":
		cand.why = r.why
	case cand.kind == kindTest && secret != "":
		cand.why = "it needs the secret " + secret
	case (r.step.nightly || r.nightly || strings.Contains(at.vars["RUSTFLAGS"], "-Z")) && cand.runs("cargo"):
		cand.why = whyNightly
	case r.skippedBuild != "" && cand.kind == kindTest && slices.ContainsFunc(r.found, func(other *candidate) bool { return other.kind == kindTest }):
		cand.why = "it may need `" + r.skippedBuild + "`, which rewrites files" // The first suite is tried: it seldom needs a build.
	case !portable(strings.Join(cand.words, " ")) && !cand.runsKnownTool():
		return nil
	case !portable(strings.Join(cand.words, " ")):
		cand.why = "it uses what only CI defines"
	case r.passedOver != "" && cand.onlyCompares():
		cand.why = "it follows `" + r.passedOver + "`, which is not run"
	case cand.kind == kindBuild && cand.refusal() == whyRewrites && strings.Contains(source, "build"):
		r.skippedBuild = source
	}
	return cand
}

// copyVariables gives a candidate those of CI's variables that may change its result, and returns the name of a secret that it is given.
func (r *jobReader) copyVariables(cand *candidate, vars map[string]string, source string) (secret string) {
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		switch value := vars[name]; {
		case strings.Contains(value, "_SECRET_") && !match(`GITHUB|GH_|CODECOV|COVERALLS|SONAR|TURBO|NX_|CACHE|DEVELOCITY|GRADLE|NPM|CODSPEED`, name+value):
			secret = name
		case match(`^\w+$`, name) && !match(ciOnlyVariable, name) && name != "OLDPWD" && !slices.Contains(r.step.workflowOnly, name) && value != "" && !strings.ContainsAny(value, "$@") && !strings.HasPrefix(value, repoRoot) && !strings.Contains(source, "$"+name),
			name == "PYTHONPATH" && match(`^[\w.][\w./:]*$`, value):
			cand.env[name] = quote(value)
		}
	}
	if settings := captures(`(--cfg[= ]\w+)(?:\s|$)`, vars["RUSTFLAGS"]); settings != nil {
		cand.env["RUSTFLAGS"] = quote(strings.Join(settings, " "))
	}
	return secret
}

// isCheck reports whether a command of CI's checks anything. Where the programs that it runs do not tell,
// it goes by the name of the task or the step, and sets the kind. simple is false for a pipe, a loop and the like.
func (r *jobReader) isCheck(cand *candidate, simple bool, source string) bool {
	outer := cand.calls[0]
	label, inTask := kindOfName(outer.written+" "+strings.Join(positional(outer.args, ""), " ")), slices.ContainsFunc(cand.calls, func(c call) bool { return c.task != "" })
	known := cand.runsKnownTool()
	isTask := outer.followed && oneOf(outer.program, "make just task npm pnpm yarn bun composer")
	unexplained := cand.kind == kindUnknown && outer.kind == kindUnknown && !match(`(?i)generat|prepar|config`, source)
	switch {
	case label == kindSupport && inTask && (!known || cand.kind < kindTest):
		return false
	case cand.kind == kindCompare && cand.compares() && cand.refusal() == "" && !r.step.artifacts && !match(`^(\[|test ).*&&`, source): // That is an `if`.
		if cand.kind = kindLint; inTask {
			cand.kind = max(label, kindLint)
		}
	case !simple:
		return known && cand.kind == kindLint || cand.kind == kindTest && strings.HasPrefix(source, "for ")
	case outer.is("make") && !outer.followed && label >= kindLint:
		cand.why = "no Makefile in the repository says what it runs"
	case outer.followed && label == kindUnknown && cand.kind == kindBuild && cand.runs("mkdir|cp|mv"), !known && r.step.artifacts:
		return false
	case cand.kind < kindLint && inTask && label >= kindLint && !cand.runs("docker|coverage"):
		cand.kind = label
	case cand.kind < kindLint && isTask && cand.kind != kindSupport && cand.kind != kindUnknown && !cand.runs("mkdir|cp|mv|rm"):
		cand.kind = kindBuild // CI names it, though it seems to do little.
	case unexplained && kindOfName(r.step.name) >= kindLint:
		cand.kind = min(kindOfName(r.step.name), kindBuild)
	case unexplained && r.step.name == "" && cand.refusal() == "" && kindOfName(r.name) >= kindLint:
		// It may as well reset the job's database as test anything.
		cand.kind, cand.why = kindLint, "muster cannot tell whether it is safe to run"
	case cand.kind < kindLint:
		return false
	}
	return true
}

func (t *trace) runsKnownTool() bool {
	return slices.ContainsFunc(t.calls, func(c call) bool { return c.kind >= kindLint })
}

// expandWord returns a word with CI's variables filled in.
func expandWord(word *syntax.Word, at *shellState) []string {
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
			ok = ok && oneOf(node.Param.Value, defined)
		}
		return true
	})
	return ok
}
