package agent

import (
	"maps"
	"slices"

	"muster/internal/core/settings"
)

// Names lists the built-in agents and the user's own, whether or not they are installed here.
func Names(own map[string]settings.Agent) []string {
	names := slices.Collect(maps.Keys(own))
	for _, b := range builtIn() {
		names = append(names, b.name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
