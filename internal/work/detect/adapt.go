package detect

import (
	"cmp"
	"slices"
	"strings"

	"muster/internal/core/lists"
	"muster/internal/core/text"
)

// rewrite replaces a pattern in the command lines of a program, or of all, except in those that match `unless`.
type rewrite struct{ program, pattern, with, unless string }

var rewrites = []rewrite{
	{pattern: `^(time|xvfb-run( -a| --auto-servernum)?) `},
	{pattern: `^python[\d.]* -\w*m ([tn]ox\b)`, with: "$1"},
	{pattern: ` --shepherd\b`}, // Psalm's upload.
	{pattern: `\$\(nproc[^)]*\)`, with: "4"},
	{pattern: ` --(shard|partition|splits|group-index)[= ]\S+`},
	{program: "mvn", pattern: ` (clean|site|deploy|javadoc:\w+|japicmp:\w+|-U|-V|-X|-q|-ff|-B|--batch-mode|\S*(sonar|coveralls|jacoco)\S*:\w+)\b`},
	{program: "mvn", pattern: ` install\b`, with: " verify"},
	{program: "mvn", pattern: `^(bash )?\S+`, with: "$0 -B"},
	{program: "gradle", pattern: ` (clean|--scan|--refresh-dependencies|--no-daemon|--continue|\S*(sonar|coveralls|publish)\w*)\b`},
	{program: "gradle", pattern: `^(bash )?\S+`, with: "$0 --no-daemon --continue"},
	{program: "cargo", pattern: ` \+(stable|\$UNKNOWN)`},
	{program: "cargo", pattern: ` --target[= ]x86_64-unknown-linux-gnu`},
	{program: "cargo", pattern: `^cargo (test|nextest run)\b`, with: "$0 --no-fail-fast", unless: `fail-fast|--no-run`},
	{program: "dotnet", pattern: ` --no-(build|restore)\b`},
	{program: "go", pattern: ` -failfast\b`},
	{program: "go", pattern: ` -bench[= ]\S+| -benchmem\b`, unless: ` -run`},
}

// rewritten applies the rewrites of one program or, for "", those that are for all.
func rewritten(line, program string) string {
	for _, r := range rewrites {
		if r.program == program && (r.unless == "" || !match(r.unless, line)) {
			line = text.Regexp(r.pattern).ReplaceAllString(line, r.with)
		}
	}
	return line
}

// adaptToLocal fits a command of CI's to a person's machine: nothing is uploaded or installed, and the suite runs to its end.
func (cand *candidate) adaptToLocal(vars map[string]string) {
	written := strings.Join(cand.words, " ")
	line := cand.withRunnableProgram(rewritten(written, ""))
	program := programName(first(strings.Fields(strings.TrimPrefix(line, "bash "))))
	if program == "mvn" && !match(` (clean|validate|compile|test|package|verify|install|deploy|site|[\w.-]+:[\w.:@-]+)( |$)`, line) {
		line += " " + strings.Join(strings.Fields(capture(`<defaultGoal>([\w\s:.-]*)<`, cand.read("pom.xml"))), " ")
	}
	if slices.ContainsFunc(rewrites, func(r rewrite) bool { return r.program == program }) {
		line = rewritten(line, program)
	} else if match(`(^|[ /])tox( |$)`, line) && !match(`--notest|--version|install.*tox`, line) {
		line = localTox(cand.folder, line, vars)
	}
	if line != written {
		cand.words = strings.Split(line, " ")
	}
}

// withRunnableProgram takes from PATH a tool that CI downloads, and gives bash a script that is not executable.
func (cand *candidate) withRunnableProgram(line string) string {
	file := cand.words[0]
	switch mode, exists := cand.mode(file); {
	case !strings.Contains(file, "/"):
	case !cand.has(file) && !match(`^(\./)?(vendor|node_modules)/`, file) && classify(call{program: programName(file), args: cand.words[1:]}) >= kindLint:
		return programName(file) + strings.TrimPrefix(line, file)
	case exists && mode&0o100 == 0 && match(`\.sh$|(gradle|mvn)w$`, file):
		return "bash " + line
	}
	return line
}

// localTox makes a command of CI's name the environments of tox that do its work on this machine's Python.
func localTox(f folder, line string, vars map[string]string) string {
	_, config := readTox(f)
	args := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text.Regexp(`\$\([^)]*\)|\$\{?\w+\}?`).ReplaceAllString(line, "py")))
	choice := cmp.Or(toxChoice(args), config.withFactor(option(args, "-f")), vars["TOXENV"], vars["TOX_ENV"], config.forCI())
	chosen := appendNew(nil, lists.Map(toxEnvironments(choice), localToxEnvironment)...)
	if i := slices.Index(chosen, "py"); i >= 0 {
		chosen[i] = config.suite()
	}
	return text.Regexp(`^(.*\btox)(?: .*)?$`).ReplaceAllString(line, "$1") + " -e " + quote(strings.Join(chosen, ","))
}
