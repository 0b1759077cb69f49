package detect

import (
	"maps"
	"slices"
	"strings"

	"muster/internal/core/lists"
)

const (
	// ciOnlyVariable matches the variables that suit only CI's machine, its caches, its log or its version of a compiler.
	ciOnlyVariable = `COLOR|CACHE|_HOME$|^HOME$|PATH$|TOKEN|^(CI|GH|GITHUB|GIT|PIP|UV|POETRY|BUNDLE|CARGO|RUSTUP|SCCACHE|COVERAGE|CODECOV|COVERALLS|CIBW|TURBO|NX|YARN|NPM|DOTNET|MAVEN|GRADLE|JAVA)(_|$)|^(RUST(DOC)?FLAGS|RUSTC_WRAPPER|RUST_BACKTRACE|CC|CXX|GO111MODULE|GOPROXY|GOTOOLCHAIN|TERM|TOX_?ENV|NOX\w*)$|VERSION|_FORMAT$|^[a-z]`
	// selectingFlags lists the flags that change which tests or code a tool looks at.
	selectingFlags = "--features -F --all-features --no-default-features --doc --lib --tests --test --examples --all-targets --workspace -p --package --manifest-path -tags --tags -m -k --project --config -c --testsuite"
)

// candidate is a command that may become a check.
type candidate struct {
	folder
	// words are the command, still quoted for a shell. A loop, a pipe or the like is one word.
	words []string
	env   map[string]string
	*trace
	kind kind
	// fromCI is unset for a guess. needsPackages is set where CI installs system packages first.
	fromCI, needsPackages bool
	// why says why it cannot run here, if it cannot.
	why string
	// paths are the files whose change calls for it, or nil for all.
	paths []string
	// pipCommands are the Python installs that CI runs before it.
	pipCommands []call
	// useEnv, if set, rewrites it to run in a Python environment.
	useEnv func()
}

func newCandidate(f folder, command string) *candidate {
	cand := &candidate{folder: f, words: strings.Fields(command), env: map[string]string{}}
	cand.retrace()
	return cand
}

// retrace works out anew what the candidate runs. Call it after changing its words.
func (cand *candidate) retrace() {
	cand.trace = newTrace()
	cand.shell(strings.Join(cand.words, " "), shellState{folder: cand.folder, vars: cand.env})
	cand.kind = slices.Max(append(lists.Map(cand.leaves(), call.purpose), kindUnknown))
}

// command returns what to run from the repository's root.
func (cand *candidate) command() string {
	words := cand.words
	if len(cand.env) > 0 || cand.dir != "." && strings.Contains(first(words), ";") {
		words = cand.asProgram()
	}
	variables := lists.Map(slices.Sorted(maps.Keys(cand.env)), func(name string) string { return name + "=" + cand.env[name] })
	return cand.cd(strings.Join(append(variables, words...), " "))
}

// asProgram returns the words in a form that may follow variables or a launcher, which a loop or a pipe may not.
func (cand *candidate) asProgram() []string {
	if len(cand.words) == 1 && strings.Contains(cand.words[0], " ") {
		return []string{"sh", "-c", quote(cand.words[0])}
	}
	return cand.words
}

// workKeys names each thing that the candidate checks, without the flags that only change how it reports.
// Two commands with the same keys do the same work.
func (cand *candidate) workKeys() (all []string) {
	for _, c := range cand.leaves() {
		if c.purpose() < kindLint {
			continue
		}
		name := c.dir + " " + c.program + " " + c.vars["GOOS"] + c.vars["GOARCH"]
		for i, arg := range c.args {
			flag, _, _ := strings.Cut(arg, "=")
			previous := c.args[max(0, i-1)]
			if oneOf(flag, selectingFlags) || !strings.HasPrefix(arg, "-") && (i == 0 || oneOf(previous, selectingFlags) || strings.Contains(arg, "...") ||
				c.exists(arg) && arg != "." && !strings.HasPrefix(previous, "--cov") || oneOf(c.program, "mvn gradle rake") && !oneOf(previous, "-x -s -T -P --warning-mode --console")) {
				name += " " + arg
			}
		}
		if c.picksTests() {
			name += " " + quote(c.args...)
		}
		all = appendNew(all, name)
	}
	return orElse(all, cand.command())
}
