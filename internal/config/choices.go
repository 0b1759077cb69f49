package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"muster/internal/core/lists"
	"muster/internal/core/settings"
	"muster/internal/core/yamlfile"
)

// choiceKeys are the keys that list agents and models for the author of code.
var choiceKeys = []struct {
	name string
	of   func(*settings.Settings) *[]settings.Choice
}{
	{"attempts", func(s *settings.Settings) *[]settings.Choice { return &s.Attempts }},
	{"escalate", func(s *settings.Settings) *[]settings.Choice { return &s.Escalate }},
}

// choice is a rung or an attempt.
func choice() valueType[settings.Choice] {
	keysOf := func(c *settings.Choice) field {
		return group(
			value("model", "The model.", textValue(), &c.Model),
			value("agent", "The agent.", textValue(), &c.Agent),
			value("effort", "How hard the model thinks.", oneOf(settings.Efforts), &c.Effort))
	}
	return valueType[settings.Choice]{
		parse: func(path string, n yamlfile.Node) (c settings.Choice, err error) {
			if n.Kind == yamlfile.Map {
				path = strings.TrimPrefix(path, entryOf)
			}
			err = keysOf(&c).read(path, n, func(string, int) {})
			return c, err
		},
		show: func(c settings.Choice) string {
			var set []string
			keysOf(&c).listSet("", func(key, value string) { set = append(set, key+": "+value) })
			return "{" + strings.Join(set, ", ") + "}"
		},
		schema: keysOf(&settings.Choice{}).schema,
	}
}

// attempts is a number of authors, or an entry for each. One author as usual is no competition.
func attempts() valueType[[]settings.Choice] {
	entries := list(choice())
	entries.schema.MaxItems = new(settings.MaxAttempts)
	howMany := number(fmt.Sprintf("a whole number from 1 to %d, or a list such as [{agent: claude}, {agent: codex}]", settings.MaxAttempts), settings.MaxAttempts)
	return valueType[[]settings.Choice]{
		parse: func(path string, n yamlfile.Node) (choices []settings.Choice, err error) {
			if n.Kind == yamlfile.List {
				choices, err = entries.parse(path, n)
			} else {
				var authors int
				authors, err = howMany.parse(path, n)
				choices = make([]settings.Choice, authors)
			}
			switch {
			case len(choices) > settings.MaxAttempts:
				return nil, n.Errorf("%s lists %d authors; at most %d may compete", path, len(choices), settings.MaxAttempts)
			case len(choices) <= 1 && len(lists.Without(choices, settings.Choice{})) == 0:
				return nil, err
			}
			return choices, err
		},
		show: func(choices []settings.Choice) string {
			if len(choices) > 0 && len(lists.Without(choices, settings.Choice{})) == 0 {
				return howMany.show(len(choices))
			}
			return entries.show(choices)
		},
		schema: &jsonschema.Schema{AnyOf: []*jsonschema.Schema{howMany.schema, entries.schema}},
	}
}

// dropModelsNotFor is for --agent. An attempt or rung that names only a model was written for the agent that the flag replaces.
func (l *loader) dropModelsNotFor(agent string) {
	before := cmp.Or(l.settings.Roles["developer"].Agent, l.settings.Agent)
	if agent == "" || before == "" || agent == before {
		return
	}
	for _, key := range choiceKeys {
		choices := slices.Clone(*key.of(&l.settings))
		for i, c := range choices {
			if c.Agent != "" && key.name == "escalate" {
				break // The rungs above are that agent's.
			}
			if c.Agent == "" && c.Model != "" {
				l.notice("the model %s under %s is left out, since it is meant for %s and not for --agent %s", quote(c.Model), key.name, before, agent)
				choices[i].Model = ""
			}
		}
		*key.of(&l.settings) = choices
	}
}
