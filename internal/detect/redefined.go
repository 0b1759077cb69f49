package detect

import (
	"path"
	"slices"
	"strings"
)

// recipes are the files in which a tool looks up what a check means.
var recipes = map[string][]string{
	"make": {"Makefile", "makefile", "GNUmakefile"},
	"just": {"justfile", "Justfile"},
	"npm":  {"package.json"}, "pnpm": {"package.json"}, "yarn": {"package.json"}, "bun": {"package.json"},
	"pytest": {"pytest.ini", "conftest.py"},
}

func defines(file, command string) bool {
	words := strings.Fields(strings.NewReplacer(";", " ; ", "&&", " ; ", "|", " ; ", `"`, "", "'", "").Replace(command))
	for i, word := range words {
		runs := i == 0 || slices.Contains([]string{";", "sh", "bash", "python", "python3", "node", "ruby", "perl"}, words[i-1])
		if runs && path.Clean(word) == file || slices.Contains(recipes[word], path.Base(file)) {
			return true
		}
	}
	return false
}
