// Package config resolves a run's settings from files, variables and flags,
// under the limits of a policy. docs/configuration.md is its manual.
package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
)

// Flags are the command line's settings. A zero value is one that was not given.
type Flags struct {
	Agent, Model string
	Parallel     int
	BudgetUSD    float64
	// File is read instead of the repository's muster.yaml.
	File string
}

// Value is an effective setting, and where it came from.
type Value struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

// Loaded is a resolved configuration.
type Loaded struct {
	// Settings.Agent is "" when nothing names one.
	Settings settings.Settings
	Values   []Value
	Notices  []string
}

// loader lays one source over another, weakest first.
type loader struct {
	root     string
	env      environment
	settings settings.Settings
	// origins is keyed by dotted path, such as "budget.usd".
	origins map[string]origin
	notices []string
}

// Load resolves the configuration of the repository at root, which is "" outside one.
func Load(root string, env []string, flags Flags) (Loaded, error) {
	l := &loader{root: root, env: env, settings: settings.Defaults(), origins: map[string]origin{}}
	for _, stage := range []func() error{
		l.readUserFile,
		func() error { return l.readProjectFile(flags.File) },
		l.readVariables,
		l.checkApprovals,
		l.checkRequires,
		l.readSubagents,
		func() error { return l.readFlags(flags) },
		l.enforcePolicy,
	} {
		if err := stage(); err != nil {
			return Loaded{}, err
		}
	}
	var values []Value
	keys().list("", &l.settings, func(key, value string) {
		values = append(values, Value{Key: key, Value: value, Source: cmp.Or(l.origins[key].String(), "default")})
	})
	if err := l.readRoutes(); err != nil {
		return Loaded{}, err
	}
	return Loaded{Settings: l.settings, Values: values, Notices: l.notices}, nil
}

// Override lays flags over the settings that a run was stored with, under today's policy.
func Override(s settings.Settings, env []string, flags Flags) (settings.Settings, []string, error) {
	l := &loader{env: env, settings: s, origins: map[string]origin{}}
	l.settings.Roles = maps.Clone(s.Roles)
	if err := l.readFlags(flags); err != nil {
		return s, nil, err
	}
	if err := l.enforcePolicy(); err != nil {
		return s, nil, err
	}
	return l.settings, l.notices, nil
}

// checkApprovals waits for every layer, because any of them may add a step to approve.
func (l *loader) checkApprovals() error {
	valid := append(gates(), slices.Sorted(maps.Keys(l.settings.Steps))...)
	for _, name := range l.settings.Approvals {
		if !slices.ContainsFunc(valid, func(gate string) bool { return strings.EqualFold(gate, name) }) {
			return fail.Invalid("%s: approvals: there is no gate %s; %s", l.origins["approvals"], quote(name), yamlfile.Choices(name, valid))
		}
	}
	return nil
}

// checkRequires warns of an unknown product, because a misspelt one keeps its step out of every run.
func (l *loader) checkRequires() error {
	names, provided := slices.Sorted(maps.Keys(l.settings.Steps)), products()
	for _, name := range names {
		provided = append(provided, l.settings.Steps[name].Provides...)
	}
	for _, name := range names {
		for _, product := range l.settings.Steps[name].Requires {
			if !slices.Contains(provided, product) {
				l.notice("the step %s may never run: no step is known to provide %s; %s", name, quote(product), yamlfile.Choices(product, provided))
			}
		}
	}
	return nil
}

// readRoutes replaces the name of the routes file with its text.
func (l *loader) readRoutes() error {
	path, from := l.settings.Routes, l.origins["routes"]
	if path == "" {
		return nil
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(l.env.get("HOME"), rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(from.dir, path)
	}
	routes, err := l.readText(path)
	if err != nil {
		return fail.Invalid("%s: routes: %v", from, err)
	}
	if _, err := yamlfile.Parse(routes); err != nil { // First, for its limits.
		return origin{name: l.settings.Routes}.blame(err)
	}
	_, err = triage.ParseRoutes(routes)
	if err = cmp.Or(err, plan.CheckTeams(routes)); err != nil {
		return fail.Invalid("%s %s", l.settings.Routes, text.Plain(err.Error()))
	}
	l.settings.Routes = routes
	return nil
}

// Home returns the folder for worktrees. Unless the user chose it, no folder on the way starts with
// a dot: web servers, test runners and linters pass over the files below one.
func Home(env []string) string {
	e, state := environment(env), State(env)
	if home := e.get("HOME"); e.get("MUSTER_HOME") == "" && strings.Contains(state, "/.") && filepath.IsAbs(home) {
		return filepath.Join(home, "muster-work")
	}
	return state
}

// State returns the folder for runs outside a repository.
func State(env []string) string {
	e := environment(env)
	home := e.get("MUSTER_HOME")
	if home == "" {
		home = filepath.Join(cmp.Or(e.folder("XDG_STATE_HOME", ".local/state"), os.TempDir()), "muster")
	}
	if absolute, err := filepath.Abs(home); err == nil {
		return absolute
	}
	return home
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

// folder returns the one that the variable names, else the one under HOME, else "".
func (e environment) folder(variable, underHome string) string {
	if dir := e.get(variable); filepath.IsAbs(dir) {
		return dir
	}
	if home := e.get("HOME"); home != "" {
		return filepath.Join(home, underHome)
	}
	return ""
}
