package config

import (
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"muster/internal/core/role"
	"muster/internal/core/text"
)

// notSettings are the variables that muster reads for another purpose, or hands to its children.
var notSettings = []string{"HOME", "POLICY", "RUN", "STEP", "KIND", "ROLE", "TASK", "ATTEMPT", "OUTPUT", "SCHEMA", "RESULT", "STATUS", "MESSAGE", "CHANGED_FILES", "SLOT"}

// readVariables sets each scalar key from MUSTER_ and its path in capitals, with _ between the words.
func (l *loader) readVariables() error {
	names, paths := []string{"BUDGET"}, []string{"budget.usd"} // Short, like --budget; the full name beats it.
	schema := keys(&l.settings).schema
	underscores := strings.NewReplacer(".", "_", "-", "_")
	for _, path := range variablePaths("", schema) {
		names, paths = append(names, strings.ToUpper(underscores.Replace(path))), append(paths, path)
	}
	for i, name := range names {
		if err := l.readVariable(name, paths[i]); err != nil {
			return err
		}
	}
	for _, pair := range l.env {
		variable, _, _ := strings.Cut(pair, "=")
		name, ours := strings.CutPrefix(variable, "MUSTER_")
		if !ours || slices.Contains(names, name) || slices.Contains(notSettings, name) {
			continue
		}
		if schema.Properties[strings.ToLower(name)] != nil {
			l.notice("%s is ignored: a variable sets a single value; put %s in muster.yaml", variable, strings.ToLower(name))
		} else if nearest := text.Nearest(name, names); nearest != "" {
			l.notice("%s is not a setting; did you mean MUSTER_%s?", variable, nearest)
		}
	}
	return nil
}

func (l *loader) readVariable(name, path string) error {
	if value := strings.TrimSpace(l.env.get("MUSTER_" + name)); value != "" {
		return l.set(origin{name: "MUSTER_" + name}, path, scalar(value))
	}
	return nil
}

// variablePaths returns the dotted paths, from this one down, that hold a single value.
// Of the keys that the user names, a variable reaches only the built-in roles.
func variablePaths(path string, schema *jsonschema.Schema) (paths []string) {
	switch {
	case path == "roles":
		for _, name := range role.Names() {
			paths = append(paths, variablePaths(join(path, name), schema.AdditionalProperties)...)
		}
	case schema.Type == "object":
		for _, name := range schema.PropertyOrder {
			paths = append(paths, variablePaths(join(path, name), schema.Properties[name])...)
		}
	case schema.Type != "array":
		paths = []string{path}
	}
	return paths
}

type environment []string

// get returns the last value, as a child process would see it.
func (e environment) get(name string) string {
	for _, pair := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}
