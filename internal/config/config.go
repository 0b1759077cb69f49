// Package config resolves a run's settings from files, variables and flags,
// under the limits of a policy. docs/configuration.md is its manual.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/plan"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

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

// loader reads one source of settings after another. A later source overrides an earlier one.
type loader struct {
	root     string
	env      environment
	settings settings.Settings
	// origins is keyed by dotted path, such as "budget.usd".
	origins map[string]origin
	notices []string
}

func newLoader(root string, env []string, s settings.Settings) *loader {
	return &loader{root: root, env: env, settings: s, origins: map[string]origin{}}
}

// Load resolves the configuration of the repository at root, which is "" outside one.
func Load(root string, env []string, flags Flags) (Loaded, error) {
	l := newLoader(root, env, settings.Defaults())
	l.settings.Machine = defaultMachine()
	for _, read := range []func() error{
		l.readUserFile,
		func() error { return l.readProjectFile(flags.File) },
		l.readVariables,
		l.checkApprovals,
		l.checkRequires,
		l.readSubagents,
		func() error { return l.readFlags(flags) },
		l.enforcePolicy,
	} {
		if err := read(); err != nil {
			return Loaded{}, err
		}
	}
	if strings.Contains(l.settings.Artifacts, "{slug}") {
		l.settings.ArtifactsPattern = l.settings.Artifacts
	}
	var values []Value
	keys(&l.settings).list("", func(key, value string) {
		values = append(values, Value{Key: key, Value: value, Source: cmp.Or(l.origins[key].String(), "default")})
	})
	l.settings.Machine = settings.Machine{}
	if err := l.readRoutes(); err != nil {
		return Loaded{}, err
	}
	return Loaded{Settings: l.settings, Values: values, Notices: l.notices}, nil
}

// Override applies flags, and the present policy, to the settings that a run was stored with.
func Override(s settings.Settings, env []string, flags Flags) (settings.Settings, []string, error) {
	l := newLoader("", env, s)
	l.settings.Roles = maps.Clone(s.Roles)
	if err := l.readFlags(flags); err != nil {
		return s, nil, err
	}
	if err := l.enforcePolicy(); err != nil {
		return s, nil, err
	}
	return l.settings, l.notices, nil
}

// checkApprovals refuses an unknown gate. It runs after every file is read, because any of them may add a step to approve.
func (l *loader) checkApprovals() error {
	valid := append(builtInGates(), slices.Sorted(maps.Keys(l.settings.Steps))...)
	for _, name := range l.settings.Approvals {
		if !slices.ContainsFunc(valid, func(gate string) bool { return strings.EqualFold(gate, name) }) {
			return fail.Invalid("%s: approvals: there is no gate %s; %s", l.origins["approvals"], quote(name), yamlfile.Choices(name, valid))
		}
	}
	return nil
}

// checkRequires warns of an unknown product, because a misspelt one keeps its step out of every run.
func (l *loader) checkRequires() error {
	names, provided := slices.Sorted(maps.Keys(l.settings.Steps)), slices.Clone(plan.Products)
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

// apply sets the values that a tree holds, and notes where each came from.
func (l *loader) apply(from origin, tree yamlfile.Node) error {
	return from.wrap(keys(&l.settings).read("", tree, func(key string, line int) {
		from.line = line
		l.origins[key] = from
	}))
}

// set sets one value, at a dotted path.
func (l *loader) set(from origin, key string, value yamlfile.Node) error {
	for _, name := range slices.Backward(strings.Split(key, ".")) {
		value.Key = name
		value = yamlfile.Node{Kind: yamlfile.Map, Line: value.Line, Items: []yamlfile.Node{value}}
	}
	return l.apply(from, value)
}

func scalar(value string) yamlfile.Node { return yamlfile.Node{Kind: yamlfile.Text, Text: value} }

func (l *loader) notice(format string, args ...any) {
	l.notices = append(l.notices, text.Plain(fmt.Sprintf(format, args...)))
}

// origin is where a value was set: a line of a file, a variable or a flag.
type origin struct {
	name string
	line int
	// dir is where a relative path starts from.
	dir string
	// personal is set on the user's own file.
	personal bool
}

func (o origin) String() string {
	if o.line == 0 {
		return o.name
	}
	return fmt.Sprintf("%s line %d", o.name, o.line)
}

// wrap puts the origin, with the line that a YAML error names, before that error's message.
func (o origin) wrap(err error) error {
	if yamlErr, ok := errors.AsType[*yamlfile.Error](err); ok {
		o.line = yamlErr.Line
		return fail.Invalid("%s: %s", o, text.Plain(yamlErr.Message))
	}
	return err
}
