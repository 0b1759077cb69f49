package config

import (
	"fmt"
	"strconv"
	"strings"

	"muster/internal/core/settings"
)

// Starter returns a short muster.yaml that holds what was detected.
func Starter(found settings.Settings) string {
	var b strings.Builder
	b.WriteString("# Every key is optional. `muster config` shows each value and where it came from.\n\n")
	if found.Agent == "" {
		b.WriteString("# agent: claude\n")
	} else {
		fmt.Fprintf(&b, "agent: %q\n", found.Agent)
	}
	commands := func(key, doc, example string, list []settings.Check) {
		fmt.Fprintf(&b, "\n# %s\n", doc)
		switch {
		case list == nil:
			fmt.Fprintf(&b, "# %s: [%s]\n", key, example)
		case len(list) == 0:
			fmt.Fprintf(&b, "%s: []\n", key)
		default:
			fmt.Fprintf(&b, "%s:\n", key)
		}
		for _, c := range list {
			fmt.Fprintf(&b, "  - %s\n", checkAsYAML(c))
		}
	}
	// Without the main test suite, writing down the other checks would let them alone verify a run.
	if _, notRun := found.SuiteNotRun(); notRun {
		found.Checks = nil
	}
	commands("checks", "muster runs these itself, and a change must pass them.", "make test", found.Checks)
	for _, check := range found.NotRun {
		fmt.Fprintf(&b, "# Cannot run here: %s\n", strings.Join(strings.Fields(check.String()), " "))
	}
	commands("setup", "These make a new worktree ready.", "npm ci", found.Setup)
	d := settings.Defaults()
	fmt.Fprintf(&b, `
# autonomy: %s  # or auto, or collaborative
# parallel: %d
# budget: {usd: %v}
# roles:
#   reviewer: {agent: codex, rules: ["Reject new global state."]}
`, d.Autonomy, d.Parallel, d.Budget.USD)
	return b.String()
}

// checkAsYAML writes a check as one line of YAML.
func checkAsYAML(c settings.Check) string {
	conditions := ""
	if len(c.Paths) > 0 {
		conditions += ", paths: " + list(valueType[string]{show: strconv.Quote}).show(c.Paths)
	}
	if c.Final {
		conditions += ", when: final"
	}
	if conditions == "" {
		return strconv.Quote(c.Run)
	}
	return "{run: " + strconv.Quote(c.Run) + conditions + "}"
}
