package config

import (
	"runtime"
	"strings"

	"muster/internal/core/settings"
)

const machineKey = "machine"

func defaultMachine() settings.Machine { return settings.Machine{Agents: 8, Checks: runtime.NumCPU()} }

func machineKeys(m *settings.Machine) field {
	daily := dollars()
	show := daily.show
	daily.show = func(usd float64) string {
		if usd == 0 {
			return ""
		}
		return show(usd)
	}
	return group(
		value("agents", "Agents at once.", count(1000), &m.Agents),
		value("checks", "Worktrees that run their checks at once. Default: the number of cores.", count(1000), &m.Checks),
		value("usd_per_day", "Dollars from one midnight to the next. Default: no limit.", daily, &m.USDPerDay),
	)
}

// Machine returns the machine's limits as the user's file and variables have them now.
// Beside an error, it returns all that could be read.
func Machine(env []string) (settings.Machine, error) {
	l := newLoader("", env, settings.Settings{Machine: defaultMachine()})
	err := l.readUserFile()
	for _, name := range []string{"agents", "checks", "usd_per_day"} {
		if refused := l.readVariable("MACHINE_"+strings.ToUpper(name), join(machineKey, name)); refused != nil {
			err = refused
		}
	}
	return l.settings.Machine, err
}
