package config

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/run"
	"muster/internal/core/settings"
	"muster/internal/core/yamlfile"
)

// Inferred reads the settings that an agent filled in. Those that were not
// asked for are dropped, so that no agent can set a budget or a permission.
func Inferred(values map[string]json.RawMessage, allowed []string) (run.Found, error) {
	var found run.Found
	var err error
	if found.Checks, err = inferred(values, allowed, "checks"); err != nil {
		return run.Found{}, err
	}
	if found.Setup, err = inferred(values, allowed, "setup"); err != nil {
		return run.Found{}, err
	}
	if found.Checks == nil && found.Setup == nil {
		return found, fail.New(fail.ParamInfer, "no value was inferred for %s: give a list of shell commands, or [] for none", strings.Join(allowed, " or "))
	}
	return found, nil
}

func inferred(values map[string]json.RawMessage, allowed []string, key string) (checks []settings.Check, err error) {
	if !slices.Contains(allowed, key) {
		return nil, nil
	}
	n, err := yamlfile.Parse(string(values[key]))
	if n.Kind == yamlfile.Text {
		n = yamlfile.Node{Kind: yamlfile.List, Items: []yamlfile.Node{n}}
	}
	if err == nil && n.Kind != yamlfile.Null {
		checks, err = list(check()).parse(key, n)
	}
	if yamlErr, ok := errors.AsType[*yamlfile.Error](err); ok {
		return nil, fail.New(fail.ParamInfer, "the inferred %s cannot be used: %s", key, yamlErr.Message)
	}
	return checks, err
}
