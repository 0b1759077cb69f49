package eval

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/config"
	"muster/internal/core/fail"
	"muster/internal/core/lists"
)

// Arm names one side of the comparison: the bare agent, or muster with one configuration.
type Arm string

// Bare is the agent alone. Muster is the other arm if there is only one; several are named after their files.
const (
	Muster Arm = "muster"
	Bare   Arm = "bare"
)

// arm is an Arm with its settings.
type arm struct {
	name  Arm
	flags config.Flags
	// configuration is what flags.File holds.
	configuration string
}

// arms returns one for each configuration, and last the bare agent, which has the settings of the first.
func (e Experiment) arms() (arms []arm, err error) {
	files := e.Configs
	if len(files) == 0 {
		files = []string{""}
	}
	for i, file := range files {
		if slices.Contains(files[:i], file) {
			return nil, fail.Invalid("--config %s is given twice\nto try a configuration against itself, copy the file", file)
		}
		a := arm{name: armName(file, lists.Without(files, file)), flags: e.Flags}
		a.flags.File = file
		// A bad flag or file is no task's fault.
		if _, err := config.Load("", e.Env, a.flags); err != nil {
			return nil, err
		}
		content, _ := os.ReadFile(file) // There may be none.
		a.configuration = string(content)
		arms = append(arms, a)
	}
	return append(arms, arm{Bare, arms[0].flags, arms[0].configuration}), nil
}

// armName is the shortest name for a file that fits none of the others, and is not Bare, Muster or the usual file's.
func armName(file string, others []string) Arm {
	if len(others) == 0 {
		return Muster
	}
	names := func(file string) []string {
		all := []string{strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))}
		parts := strings.Split(file, "/")
		for i := range slices.Backward(parts) {
			all = append(all, strings.Join(parts[i:], "/"))
		}
		return all
	}
	taken := append(lists.FlatMap(others, names), "", string(Bare), string(Muster), "muster.yaml")
	return Arm(cmp.Or(append(lists.Without(names(file), taken...), file)...))
}

// setup is the digest of all that a trial of the task depends on.
func (a arm) setup(t Task) string {
	parts := []string{t.Repo, t.Base, t.Request, t.TestPatch, fmt.Sprint(slices.Concat(t.Tests, commands(t.template, t.names))),
		a.flags.Agent, a.flags.Model, fmt.Sprint(a.flags.BudgetUSD), a.configuration}
	// These count only when they are set, so that results from before they existed still match.
	if more := []string{string(a.flags.Effort), strings.Join(t.Setup, "\n"), strings.Join(t.KnownFailures, "\n")}; cmp.Or(more...) != "" {
		parts = append(parts, more...)
	}
	if a.flags.Sandbox != "" {
		parts = append(parts, "sandbox "+string(a.flags.Sandbox))
	}
	if t.RestoreTests {
		parts = append(parts, "restore_tests")
	}
	return digest(parts...)
}
