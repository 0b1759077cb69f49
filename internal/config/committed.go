package config

import (
	"slices"
	"strings"

	"muster/internal/core/settings"
	"muster/internal/core/text"
)

// IsProjectFile reports whether a path from the repository's root names its muster.yaml, under any of that file's names.
func IsProjectFile(path string) bool { return slices.Contains(projectFiles, strings.ToLower(path)) }

// Parse returns only what a project file says, for one that is in a commit and not yet on the disk.
func Parse(root, name string, content []byte) (settings.Settings, error) {
	l := newLoader(root, nil, settings.Defaults())
	err := l.applyText(origin{name: name, dir: root}, text.Decode(content))
	return l.settings, err
}
