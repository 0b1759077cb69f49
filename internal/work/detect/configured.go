package detect

import (
	"io/fs"
	"slices"
	"strings"

	"muster/internal/core/settings"
)

// SetupFor finds the set-up for checks that the person has written. It leaves out the
// folders that muster makes up for checks of its own choosing, unless theirs name them.
func SetupFor(fsys fs.FS, m Machine, checks []settings.Check) (setup []settings.Check) {
	s := look(fsys, m)
	var commands []string
	// A suite that cannot run here still shows what the project needs.
	gates := slices.Clone(s.picked)
	for _, c := range checks {
		gates = append(gates, newGate(s.root, c.Run))
	}
	names := func(folder string) bool {
		return slices.ContainsFunc(checks, func(c settings.Check) bool { return strings.Contains(c.Run, folder) })
	}
	for _, g := range gates {
		for _, mod := range s.users(g) {
			if mod.ecosystem != cmake || names(cmakeFolder) {
				commands = add(commands, mod.cd(mod.setup(mod.folder)))
			}
		}
		if g.enter != nil {
			g.enter()
		}
	}
	for _, e := range s.environments {
		if among(e.manager, "uv poetry") && m.has(e.manager) || e.manager == "pip" && names(e.venv) {
			commands = add(commands, e.setup()...)
		}
	}
	for _, command := range commands {
		setup = append(setup, settings.Check{Run: command, Detected: true})
	}
	return setup
}
