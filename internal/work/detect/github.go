package detect

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/text"
)

const (
	// sideJob matches the names of CI's jobs that are not about whether a change is right, or that repeat another elsewhere.
	sideJob = `(?i)(^|[^a-z])(bench\w*|perf|performance|codspeed|\w*fuzz\w*|codeql|downstream|ecosystem|size|label\w*|changelog|news|msrv|min|minimal|minimum|smoke|native|reproducib\w*|lowest|oldest|wheels?|preview|windows|win|macos|osx|android|ios|\w*bsd|autofix|dependabot|copilot)([^a-z]|$)`
	// otherMachine matches the values of a matrix that are not for Linux, and unusualValue those that are a second choice.
	otherMachine = `(?i)windows|macos|mac-|osx|darwin|^win|^mac$|msvc|mingw`
	unusualValue = `(?i)nightly|beta|alpha|canary|pypy|graal|jruby|truffle|head$|master|^main$|^tip$|dev$|-rc|\drc|-ea$|^3\.\d+t$|lowest|minim|oldest|msrv|arm|aarch|386|i686|wasm|musl`
	// taskKey matches the keys of a matrix whose values are different checks, not one check in different places.
	taskKey         = `(?i)^(tasks?|scripts?|commands?|cmd|run|checks?|suites?|sessions?|modules?|packages?|projects?|dir|directory|folder|path|workdir|working-directory|crate)$`
	maxCombinations = 256
	maxDepth        = 4
)

// actions gives the command of each GitHub action that is a check. {key} is one of its inputs.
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
func github(root folder) (jobs []ciJob) {
	files := root.glob(".github/workflows/*.y*ml")
	// The workflows with the usual names come first.
	usual := func(file string) int { return len(captures(`(?i)/(ci|tests?|main|build)\.ya?ml`, file)) }
	slices.SortStableFunc(files, func(a, b string) int { return usual(b) - usual(a) })
	for _, pushes := range []bool{false, true} {
		for _, file := range files {
			if match(sideJob, file) || pushes && kindOfName(file) == kindSupport {
				continue
			}
			w := workflow{root: root, doc: root.data(file), mentioned: captures(`(?:\$\{?|\benv\.)(\w+)`, root.read(file))}
			if w.doc.list() != nil && (w.doc.get("on") == nil || w.doc.get("jobs").names() == nil) {
				root.unreadable[file] = "a workflow needs `on`, and named jobs under `jobs`"
			}
			if w.findEvents(pushes); len(w.events) > 0 {
				jobs = append(jobs, w.jobs()...)
			}
		}
		if slices.ContainsFunc(jobs, func(j ciJob) bool { return len(j.candidates(root)) > 0 }) {
			break
		}
	}
	return jobs
}

// workflow is a file of GitHub Actions: a workflow, or one that it calls, or an action.
type workflow struct {
	root          folder
	doc, inputs   *data
	events, paths []string
	// mentioned names the variables that the workflow's file reads.
	mentioned []string
	depth     int
}

// findEvents finds the events by which a pull request starts the workflow.
func (w *workflow) findEvents(anyPush bool) {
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

// resolver gives the values that expressions would see in a pull request's run on Linux.
func (w workflow) resolver(event string, choice combination, env map[string]string) resolver {
	return func(name string) string {
		space, key, _ := strings.Cut(name, ".")
		switch {
		case space == "matrix" && choice != nil:
			return choice[key]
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
		case oneOf(name, "github.ref github.ref_name github.ref_type github.head_ref github.actor github.event.action github.event.pull_request.user.login"):
			return "topic"
		case name == "github.event.pull_request" && event == "pull_request":
			return "true"
		case match(`^github\.event\.(inputs\.|label\.|pull_request\.(labels|draft|merged))`, name):
			return ""
		}
		return unknown
	}
}

func (w workflow) jobs() (jobs []ciJob) {
	for _, id := range w.doc.get("jobs").names() {
		d := w.doc.get("jobs", id)
		i := slices.IndexFunc(w.events, func(event string) bool { return w.resolver(event, nil, nil).mayHold(d.str("if")) })
		if i < 0 || match(sideJob, id) || d.str("continue-on-error") == "true" || d.get("environment") != nil {
			continue
		}
		for _, choices := range w.combinations(d) {
			if file, local := strings.CutPrefix(d.str("uses"), "./"); local && w.depth < maxDepth {
				called := w.called(file, d, w.resolver(w.events[i], choices[0], nil))
				jobs = append(jobs, called.jobs()...)
				continue
			}
			j := ciJob{name: id, pushOnly: i > 0, paths: w.paths, external: d.str("uses") != "" && kindOfName(id) >= kindLint}
			if len(d.get("services").names()) > 0 {
				j.why = whyService + ": " + strings.Join(d.get("services").names(), ", ")
			}
			base := ciStep{dir: cmp.Or(d.str("defaults", "run", "working-directory"), w.doc.str("defaults", "run", "working-directory"))}
			if w.addSteps(&j, d.get("steps"), w.events[i], choices, w.doc.get("env").with(d.get("env")), base) {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs
}

// called returns a workflow or an action of the repository, with the inputs that its caller gives.
func (w workflow) called(file string, caller *data, resolve resolver) workflow {
	w.doc, w.inputs, w.depth = w.root.data(file), &data{}, w.depth+1
	declared := w.doc.get("inputs").with(w.doc.get("on", "workflow_call", "inputs"))
	for _, name := range declared.names() {
		w.inputs.set(name, &data{text: resolve.fill(cmp.Or(caller.str("with", name), declared.str(name, "default")))})
	}
	return w
}

// addSteps adds each step, with the values of the best combination in which it runs. It reports whether the job is about this repository.
func (w workflow) addSteps(j *ciJob, steps *data, event string, choices []combination, jobEnv *data, base ciStep) bool {
	for _, d := range steps.list() {
		var resolve resolver
		s, env := base, jobEnv.with(d.get("env"))
		runs := slices.ContainsFunc(choices, func(choice combination) bool {
			s.env = map[string]string{}
			resolve = w.resolver(event, choice, s.env)
			for _, name := range env.names() {
				if s.env[name] = resolve.fill(env.str(name)); strings.Contains(env.str(name), "matrix.") || slices.Contains(w.mentioned, name) {
					s.workflowOnly = appendNew(s.workflowOnly, name)
				}
			}
			return resolve.mayHold(d.str("if"))
		})
		if !runs || d.str("continue-on-error") == "true" || match(`^(pwsh|powershell|cmd|python|node)`, d.str("shell")) {
			continue
		}
		action, version, _ := strings.Cut(d.str("uses"), "@")
		s.name, s.script, s.dir = d.str("name"), resolve.fill(d.str("run")), resolve.fill(cmp.Or(d.str("working-directory"), base.dir))
		switch template := actions[strings.ToLower(action)]; {
		case action == "actions/checkout" && d.str("with", "path") != "" && d.str("with", "repository") == "":
			return false
		case action == "actions/download-artifact":
			base.artifacts = true
		case match(`toolchain|setup-rust`, action):
			base.nightly = match(`nightly|miri|clippy`, cmp.Or(resolve.fill(d.str("with", "toolchain")), version))
		case match(`(?i)redis|postgres|mysql|mariadb|mongo|elasticsearch|kind-action|minikube|compose-action`, action):
			j.why = whyService
		case strings.HasPrefix(action, "./") && w.depth < maxDepth:
			inner := w.called(w.root.firstFile(action+"/action.yml", action+"/action.yaml"), d, resolve)
			inner.addSteps(j, inner.doc.get("runs", "steps"), event, choices[:1], env, ciStep{nightly: base.nightly})
		case template != "":
			s.dir = resolve.fill(d.str("with", "working-directory"))
			s.script = text.Regexp(`\{.*?\}`).ReplaceAllStringFunc(template, func(input string) string {
				key, usual, _ := strings.Cut(strings.Trim(input, "{}"), "|")
				value := cmp.Or(resolve.fill(d.str("with", key)), usual)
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
