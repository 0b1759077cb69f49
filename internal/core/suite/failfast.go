package suite

import (
	"strings"

	"muster/internal/core/text"
)

// StopsEarly reports whether a command asks a runner to stop at a failure, which
// the output does not always show.
func StopsEarly(command string) bool {
	const flag = `(?:^|[\s"'=\[,])`
	const end = `(?:$|[\s"',\]);&|])`
	const args = `\b(?:[^;&|\n]*\s)?`
	command = strings.ReplaceAll(command, "\\\n", " ")
	for _, pattern := range []string{
		flag + `--?(?:test\.)?(?:fail-?fast|exitfirst|bail|stop-on-\w+|stepwise|sw)(?:=(?:true|[1-9]\d*))?` + end,
		flag + `--max-?fail(?:s|ures)?[= ][1-9]`,
		`\b(?:py\.?test|PYTEST_ADDOPTS|addopts)\b[^;&|\n]*[\s"'=]-[qvsl]*x[a-zA-Z]*` + end,
		`\b(?:unittest|manage\.py test|test\w*\.py)` + args + `-[vqbc]*f[vqbc]*` + end,
		`\b(?:_?mocha|jest|tap)` + args + `-b` + end,
		// Maven never reaches the phases after a failed test.
		`\bmvnw?` + args + `(?:package|integration-test|verify|install)` + end,
	} {
		if text.Regexp(pattern).MatchString(command) {
			return true
		}
	}
	return Bails(command)
}

// Bails reports whether a runner's configuration makes it stop at a failure.
func Bails(configuration string) bool {
	return text.Regexp(`\b(?:bail|failFast)["']?\s*[:=]\s*(?:true|[1-9])|skipAfterFailureCount[=>][1-9]|(?m)^\s*--(?:bail|fail-fast)\s*$`).MatchString(configuration)
}
