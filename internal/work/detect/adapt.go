package detect

import (
	"slices"
	"strings"
)

// adapt fits a command to a machine that is not CI's: nothing is uploaded or installed, and the suite runs to its end.
func (g *gate) adapt(vars map[string]string) {
	line := strings.Join(g.words, " ")
	replace := func(pattern, with string) { line = re(pattern).ReplaceAllString(line, with) }
	replace(`^(time|xvfb-run( -a| --auto-servernum)?) `, "")
	replace(`^python[\d.]* -\w*m ([tn]ox\b)`, "$1")
	replace(` --shepherd\b`, "") // Psalm's upload.
	replace(`\$\(nproc[^)]*\)`, "4")
	replace(` --(shard|partition|splits|group-index)[= ]\S+`, "")
	if file := g.words[0]; strings.Contains(file, "/") && !g.has(file) && !match(`^(\./)?(vendor|node_modules)/`, file) && classify(call{program: programName(file), args: g.words[1:]}) >= lints {
		line = programName(file) + strings.TrimPrefix(line, file) // CI downloads it.
	} else if mode, ok := g.mode(file); ok && strings.Contains(file, "/") && mode&0o100 == 0 && match(`\.sh$|(gradle|mvn)w$`, file) {
		line = "bash " + line
	}
	switch program := programName(first(strings.Fields(strings.TrimPrefix(line, "bash ")))); {
	case program == "mvn":
		if !match(` (clean|validate|compile|test|package|verify|install|deploy|site|[\w.-]+:[\w.:@-]+)( |$)`, line) {
			line += " " + strings.Join(strings.Fields(first(captures(`<defaultGoal>([\w\s:.-]*)<`, g.read("pom.xml")))), " ")
		}
		replace(` (clean|site|deploy|javadoc:\w+|japicmp:\w+|-U|-V|-X|-q|-ff|-B|--batch-mode|\S*(sonar|coveralls|jacoco)\S*:\w+)\b`, "")
		replace(` install\b`, " verify")
		replace(`^(bash )?\S+`, "$0 -B")
	case program == "gradle":
		replace(` (clean|--scan|--refresh-dependencies|--no-daemon|--continue|\S*(sonar|coveralls|publish)\w*)\b`, "")
		replace(`^(bash )?\S+`, "$0 --no-daemon --continue")
	case program == "cargo":
		replace(` \+(stable|\$UNKNOWN)`, "")
		replace(` --target[= ]x86_64-unknown-linux-gnu`, "")
		if !strings.Contains(line, "fail-fast") && !strings.Contains(line, "--no-run") {
			replace(`^cargo (test|nextest run)\b`, "$0 --no-fail-fast")
		}
	case program == "dotnet":
		replace(` --no-(build|restore)\b`, "")
	case program == "go":
		if replace(` -failfast\b`, ""); !strings.Contains(line, " -run") {
			replace(` -bench[= ]\S+| -benchmem\b`, "")
		}
	case match(`(^|[ /])tox( |$)`, line):
		_, config := readTox(g.folder)
		args := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(re(`\$\([^)]*\)|\$\{?\w+\}?`).ReplaceAllString(line, "py")))
		choice := either(toxChoice(args), config.having(option(args, "-f")), vars["TOXENV"], vars["TOX_ENV"], config.forCI())
		var chosen []string
		for _, env := range environments(choice) {
			chosen = add(chosen, localEnvironment(env))
		}
		if i := slices.Index(chosen, "py"); i >= 0 {
			chosen[i] = config.suite()
		}
		if !match(`--notest|--version|install.*tox`, line) {
			line = re(`^(.*\btox)(?: .*)?$`).ReplaceAllString(line, "$1") + " -e " + quote(strings.Join(chosen, ","))
		}
	}
	if line != strings.Join(g.words, " ") {
		g.words = strings.Split(line, " ")
	}
}
