package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	// sideJob matches the names of CI's jobs that are not about whether a change is right, or that repeat another elsewhere.
	sideJob = `(?i)(^|[^a-z])(bench\w*|perf|performance|codspeed|\w*fuzz\w*|codeql|downstream|ecosystem|size|label\w*|changelog|news|msrv|min|minimal|minimum|smoke|native|reproducib\w*|lowest|oldest|wheels?|preview|windows|win|macos|osx|android|ios|\w*bsd|autofix|dependabot|copilot)([^a-z]|$)`
	// otherMachine and unusual match values of a matrix.
	otherMachine = `(?i)windows|macos|mac-|osx|darwin|^win|^mac$|msvc|mingw`
	unusual      = `(?i)nightly|beta|alpha|canary|pypy|graal|jruby|truffle|head$|master|^main$|^tip$|dev$|-rc|\drc|-ea$|^3\.\d+t$|lowest|minim|oldest|msrv|arm|aarch|386|i686|wasm|musl`
	// taskKey matches the keys of a matrix whose values are different gates, not one gate in different places.
	taskKey    = `(?i)^(tasks?|scripts?|commands?|cmd|run|checks?|suites?|sessions?|modules?|packages?|projects?|dir|directory|folder|path|workdir|working-directory|crate)$`
	mostLegs   = 256
	deepestUse = 4
)

// job is a row of steps on one of CI's machines.
type job struct {
	name  string
	steps []step
	// lacks says what its tests have in CI and not here.
	lacks string
	// paths are the files for which it runs, if not for all.
	paths []string
	// elsewhere is set where another repository holds its steps.
	elsewhere bool
	// pushOnly is set where its condition leaves pull requests out.
	pushOnly bool
}

type step struct {
	name, script, dir string
	env               map[string]string
	// own names the variables that serve only the workflow, and that a check does not get.
	own     []string
	nightly bool
	// artifacts is set where it works on what another job built.
	artifacts bool
}

// actions gives the command of each GitHub action that is a gate. {key} is one of its inputs.
var actions = map[string]string{
	"golangci/golangci-lint-action": "golangci-lint run {args}", "dominikh/staticcheck-action": "staticcheck ./...", "golang/govulncheck-action": "govulncheck ./...",
	"pre-commit/action": "pre-commit run --all-files", "j178/prek-action": "prek run --all-files", "tox-dev/action-pre-commit-uv": "pre-commit run --all-files",
	"astral-sh/ruff-action": "ruff {args|check}", "chartboost/ruff-action": "ruff {args|check}", "psf/black": "black {options|--check} {src|.}", "jakebailey/pyright-action": "pyright",
	"actions-rs/cargo": "cargo {command} {args}", "actions-rs/clippy-check": "cargo clippy {args}", "actions-rust-lang/rustfmt": "cargo fmt --all --check", "embarkstudios/cargo-deny-action": "cargo deny check",
	"crate-ci/typos": "typos", "codespell-project/actions-codespell": "codespell", "davidanson/markdownlint-cli2-action": "markdownlint-cli2 {globs|*.md}",
	"gradle/gradle-build-action": "./gradlew {arguments|--version}", "gradle/actions/setup-gradle": "./gradlew {arguments|--version}",
	"nick-fields/retry": "{command}", "nick-invision/retry": "{command}", "coactions/setup-xvfb": "xvfb-run {run}", "cypress-io/github-action": "cypress run", "php-actions/phpunit": "vendor/bin/phpunit",
}

// github returns the jobs that GitHub Actions runs for a pull request or, if there are none, for a push.
func github(root folder) (jobs []job) {
	files := root.glob(".github/workflows/*.y*ml")
	rank := func(file string) bool { return !match(`(?i)/(ci|tests?|main|build)\.ya?ml`, file) }
	slices.SortStableFunc(files, func(a, b string) int { return compareBools(rank(a), rank(b)) })
	for _, pushes := range []bool{false, true} {
		for _, file := range files {
			if match(sideJob, file) || pushes && named(file) == serves {
				continue
			}
			w := workflow{root: root, doc: root.data(file), mentioned: captures(`(?:\$\{?|\benv\.)(\w+)`, root.read(file))}
			if w.trigger(pushes); len(w.events) > 0 {
				jobs = append(jobs, w.jobs()...)
			}
		}
		if slices.ContainsFunc(jobs, func(j job) bool { return len(j.gates(root)) > 0 }) {
			break
		}
	}
	return jobs
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

type workflow struct {
	root          folder
	doc, inputs   *data
	events, paths []string
	// mentioned names the variables that the workflow's file reads.
	mentioned []string
	depth     int
}

// trigger finds the events by which a pull request starts the workflow.
func (w *workflow) trigger(anyPush bool) {
	on := w.doc.get("on")
	has := func(event string) bool { return on.get(event) != nil || slices.Contains(on.strings(), event) }
	if types := on.get("pull_request", "types").strings(); has("pull_request") && (types == nil || slices.Contains(types, "synchronize") || slices.Contains(types, "opened")) {
		w.events, w.paths = []string{"pull_request"}, on.get("pull_request", "paths").strings()
	}
	branches := on.get("push", "branches").strings()
	if has("push") && (branches == nil && on.get("push", "tags") == nil || slices.Contains(branches, "**") || anyPush && branches != nil) {
		w.events, w.paths = append(w.events, "push"), orElse(w.paths, on.get("push", "paths").strings()...)
	}
	w.paths = slices.DeleteFunc(w.paths, func(glob string) bool { return glob[0] == '!' })
}

// leg is one choice from a matrix, by dotted key.
type leg map[string]string

func (w workflow) context(event string, l leg, env map[string]string) context {
	return func(name string) string {
		space, key, _ := strings.Cut(name, ".")
		switch {
		case space == "matrix" && l != nil:
			return l[key]
		case space == "inputs":
			return w.inputs.str(key)
		case space == "env":
			return env[key]
		case space == "secrets":
			return unknown + "_SECRET_" + key
		case name == "github.event_name":
			return event
		case name == "runner.os":
			return "Linux"
		case name == "github.workspace":
			return "${PWD}"
		case among(name, "github.ref github.ref_name github.ref_type github.head_ref github.actor github.event.action github.event.pull_request.user.login"):
			return "topic"
		case name == "github.event.pull_request" && event == "pull_request":
			return "true"
		case match(`^github\.event\.(inputs\.|label\.|pull_request\.(labels|draft|merged))`, name):
			return ""
		}
		return unknown
	}
}

func (w workflow) jobs() (jobs []job) {
	for _, id := range w.doc.get("jobs").names() {
		d := w.doc.get("jobs", id)
		i := slices.IndexFunc(w.events, func(event string) bool { return w.context(event, nil, nil).allows(d.str("if")) })
		if i < 0 || match(sideJob, id) || d.str("continue-on-error") == "true" || d.get("environment") != nil {
			continue
		}
		for _, legs := range w.legs(d) {
			if file, local := strings.CutPrefix(d.str("uses"), "./"); local && w.depth < deepestUse {
				called := w.calling(file, d, w.context(w.events[i], legs[0], nil))
				jobs = append(jobs, called.jobs()...)
				continue
			}
			j := job{name: id, pushOnly: i > 0, paths: w.paths, elsewhere: d.str("uses") != "" && named(id) >= lints}
			if len(d.get("services").names()) > 0 {
				j.lacks = service + ": " + strings.Join(d.get("services").names(), ", ")
			}
			base := step{dir: either(d.str("defaults", "run", "working-directory"), w.doc.str("defaults", "run", "working-directory"))}
			if w.addSteps(&j, d.get("steps"), w.events[i], legs, w.doc.get("env").with(d.get("env")), base) {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs
}

// calling returns a workflow or an action of the repository, with the inputs that its caller gives.
func (w workflow) calling(file string, caller *data, c context) workflow {
	w.doc, w.inputs, w.depth = w.root.data(file), &data{}, w.depth+1
	declared := w.doc.get("inputs").with(w.doc.get("on", "workflow_call", "inputs"))
	for _, name := range declared.names() {
		w.inputs.set(name, &data{text: c.fill(either(caller.str("with", name), declared.str(name, "default")))})
	}
	return w
}

// addSteps adds each step as the best leg that runs it has it. It reports whether the job is about this repository.
func (w workflow) addSteps(j *job, steps *data, event string, legs []leg, jobEnv *data, base step) bool {
	for _, d := range steps.list() {
		var c context
		s, env := base, jobEnv.with(d.get("env"))
		runs := slices.ContainsFunc(legs, func(l leg) bool {
			s.env = map[string]string{}
			c = w.context(event, l, s.env)
			for _, name := range env.names() {
				if s.env[name] = c.fill(env.str(name)); strings.Contains(env.str(name), "matrix.") || slices.Contains(w.mentioned, name) {
					s.own = add(s.own, name)
				}
			}
			return c.allows(d.str("if"))
		})
		if !runs || d.str("continue-on-error") == "true" || match(`^(pwsh|powershell|cmd|python|node)`, d.str("shell")) {
			continue
		}
		action, version, _ := strings.Cut(d.str("uses"), "@")
		s.name, s.script, s.dir = d.str("name"), c.fill(d.str("run")), c.fill(either(d.str("working-directory"), base.dir))
		switch template := actions[strings.ToLower(action)]; {
		case action == "actions/checkout" && d.str("with", "path") != "" && d.str("with", "repository") == "":
			return false
		case action == "actions/download-artifact":
			base.artifacts = true
		case match(`toolchain|setup-rust`, action):
			base.nightly = match(`nightly|miri|clippy`, either(c.fill(d.str("with", "toolchain")), version))
		case match(`(?i)redis|postgres|mysql|mariadb|mongo|elasticsearch|kind-action|minikube|compose-action`, action):
			j.lacks = service
		case strings.HasPrefix(action, "./") && w.depth < deepestUse:
			inner := w.calling(w.root.first(action+"/action.yml", action+"/action.yaml"), d, c)
			inner.addSteps(j, inner.doc.get("runs", "steps"), event, legs[:1], env, step{nightly: base.nightly})
		case template != "":
			s.dir = c.fill(d.str("with", "working-directory"))
			s.script = re(`\{.*?\}`).ReplaceAllStringFunc(template, func(input string) string {
				key, usual, _ := strings.Cut(strings.Trim(input, "{}"), "|")
				value := either(c.fill(d.str("with", key)), usual)
				if input == template {
					return value
				}
				return strings.Join(strings.Fields(value), " ")
			})
		}
		if s.artifacts {
			s.env = nil // It would point the tests at that build.
		}
		if s.script != "" {
			j.steps = append(j.steps, s)
		}
	}
	return true
}

// legs returns, for each task in a job's matrix, the legs that suit this machine, the best first.
func (w workflow) legs(d *data) [][]leg {
	matrix := d.get("strategy", "matrix")
	all := expandMatrix(matrix)
	if matrix.str() != "" {
		all = []leg{nil}
	}
	all = slices.DeleteFunc(all, func(l leg) bool {
		c := w.context("", l, nil)
		return match(otherMachine, c.fill(strings.Join(d.get("runs-on").strings(), " "))) || c.fill(d.str("continue-on-error")) == "true"
	})
	slices.SortStableFunc(all, func(a, b leg) int {
		return cmp.Or(a.count(unusual)-b.count(unusual), b.count(`^(stable|lts.*)$`)-a.count(`^(stable|lts.*)$`), compareVersions(b.versions(), a.versions()))
	})
	var tasks []string
	var groups [][]leg
	for _, l := range all {
		task := l.task()
		if i := slices.Index(tasks, task); i < 0 {
			tasks, groups = append(tasks, task), append(groups, []leg{l})
		} else if l.count(unusual) == groups[i][0].count(unusual) {
			groups[i] = append(groups[i], l)
		}
	}
	return groups
}

func (l leg) count(pattern string) (n int) {
	for _, value := range l {
		if match(pattern, value) {
			n++
		}
	}
	return n
}

func (l leg) versions() (all string) {
	for _, key := range slices.Sorted(maps.Keys(l)) {
		if match(`^\d+\.|^\d\d+$`, l[key]) {
			all += l[key] + " "
		}
	}
	return all
}

func (l leg) task() (task string) {
	for _, key := range slices.Sorted(maps.Keys(l)) {
		if purpose := named(l[key]); match(taskKey, key) || purpose >= lints && purpose < tests && !strings.HasSuffix(key, "name") {
			task += l[key] + " "
		}
	}
	return task
}

func (l leg) with(key string, value *data) leg {
	more := leg{}
	if maps.Copy(more, l); value.names() == nil {
		more[key] = either(strings.Join(value.strings(), " "), value.str())
	}
	for _, inner := range value.names() {
		if len(more) < mostLegs && strings.Count(key, ".") < deepestUse {
			more = more.with(strings.TrimPrefix(key+"."+inner, "."), value.get(inner))
		}
	}
	return more
}

func expandMatrix(matrix *data) []leg {
	all, axes := []leg{{}}, map[string]bool{}
	for _, key := range matrix.names() {
		if among(key, "include exclude") {
			continue
		}
		var more []leg
		for _, l := range all {
			for _, value := range matrix.get(key).list() {
				if len(more) < mostLegs && !match(otherMachine, value.str()) {
					more = append(more, l.with(key, value))
				}
			}
		}
		all, axes[key] = more, true
	}
	agrees := func(l leg, entry *data) bool {
		return !slices.ContainsFunc(entry.names(), func(key string) bool { return axes[key] && entry.str(key) != l[key] })
	}
	for _, entry := range matrix.get("exclude").list() {
		all = slices.DeleteFunc(all, func(l leg) bool { return agrees(l, entry) })
	}
	if len(axes) == 0 && matrix.get("include") != nil {
		all = nil
	}
	product := len(all)
	for _, entry := range matrix.get("include").list() {
		merged := false
		for i, l := range all[:product] {
			if agrees(l, entry) {
				all[i], merged = l.with("", entry), true
			}
		}
		if !merged {
			all = append(all, leg{}.with("", entry))
		}
	}
	// What an expression puts in the matrix is not known.
	for _, l := range all {
		for key, value := range l {
			l[key] = context(func(string) string { return unknown }).fill(value)
		}
	}
	return all
}
