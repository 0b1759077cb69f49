package plan

import (
	_ "embed" // For the built-in rules.
	"slices"
	"strconv"
	"strings"
	"sync"

	"muster/internal/core/lists"
	"muster/internal/core/role"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
)

//go:embed teams.yaml
var teamsYAML string

var builtInRules = sync.OnceValues(func() ([]rule, error) {
	teams, err := yamlfile.Parse(teamsYAML)
	if err != nil {
		return nil, err
	}
	return overlay(nil, teams)
})

// CheckTeams reports the first mistake under the key `teams` of a routes file, as a *yamlfile.Error.
func CheckTeams(routes string) error {
	_, err := parseRules(routes)
	return err
}

func parseRules(routes string) ([]rule, error) {
	rules, err := builtInRules()
	if err != nil || routes == "" {
		return rules, err
	}
	file, err := yamlfile.Parse(text.Decode([]byte(routes)))
	if err != nil {
		return nil, err
	}
	return overlay(slices.Clone(rules), file.Get("teams"))
}

// overlay adds, replaces or removes rules by name, and moves those for emergencies to the end.
func overlay(rules []rule, teams yamlfile.Node) ([]rule, error) {
	if teams.Kind != yamlfile.Map && teams.Kind != yamlfile.Null {
		return nil, teams.Errorf("teams must hold rules by name, such as `docs-qa: {when: {type: documentation}, final: [qa]}`")
	}
	for _, node := range teams.Items {
		at := slices.IndexFunc(rules, func(r rule) bool { return r.name == node.Key })
		if at >= 0 && rules[at].guard {
			return nil, node.Errorf("the rule %q guards against risk and cannot be changed; add a rule under another name, or pin --risk for one run", node.Key)
		}
		if strings.EqualFold(node.Text, "off") || strings.EqualFold(node.Text, "false") {
			if at < 0 {
				names := lists.Map(rules, func(r rule) string { return r.name })
				return nil, node.Errorf("there is no rule %q to switch off; %s", node.Key, yamlfile.Choices(node.Key, names))
			}
			rules = slices.Delete(rules, at, at+1)
			continue
		}
		switch r, err := parseRule(node); {
		case err != nil:
			return nil, err
		case at >= 0:
			rules[at] = r
		default:
			rules = append(rules, r)
		}
	}
	emergencies := lists.Filter(rules, rule.forEmergency)
	return append(slices.DeleteFunc(rules, rule.forEmergency), emergencies...), nil
}

func parseRule(node yamlfile.Node) (rule, error) {
	r := rule{name: node.Key, why: "the rule " + strconv.Quote(node.Key) + " of the routes file", adds: map[position][]string{}}
	if node.Kind != yamlfile.Map {
		return r, node.Errorf("the rule %q must be keys with values, or off", node.Key)
	}
	for _, field := range node.Items {
		if err := r.set(field); err != nil {
			return r, err
		}
	}
	if len(r.drop) > 0 && !r.forEmergency() {
		return r, node.Get("drop").Errorf("only a rule for an emergency may drop anything; to leave a role out, use `skip` in muster.yaml")
	}
	return r, nil
}

func (r *rule) set(field yamlfile.Node) (err error) {
	switch at := position(field.Key); {
	case at == "why":
		r.why = text.Line(field.Text, 200)
	case at == "when":
		r.when, err = parseConditions(field)
	case at == "guard":
		var value []string
		value, err = parseChoices(field, []string{"true", "false"}, exactly)
		r.guard = slices.Contains(value, "true")
	case at == "drop":
		r.drop, err = parseChoices(field, []string{string(beforeBuild), string(asJudge)}, exactly)
	case at == asPhase:
		r.adds[at], err = parseChoices(field, append(text.Strings(Phases[:4]), splitWork), exactly)
	case at == asAuthor:
		r.adds[at], err = parseChoices(field, []string{developer, writer, devops}, byRole)
	case slices.Contains(positions, at):
		r.adds[at], err = parseChoices(field, role.Names(), byRole)
	default:
		keys := append([]string{"why", "when", "guard", "drop"}, text.Strings(positions)...)
		err = field.Errorf("unknown key %q in the rule %q; %s", field.Key, r.name, yamlfile.Choices(field.Key, keys))
	}
	return err
}

func parseConditions(when yamlfile.Node) ([]condition, error) {
	if when.Kind != yamlfile.Map {
		return nil, when.Errorf("when must be keys with values, such as {level: moderate+}")
	}
	known := factsOf(triage.Assessment{}, false, nil)
	var conditions []condition
	for _, field := range when.Items {
		if _, ok := known[field.Key]; !ok {
			return nil, field.Errorf("unknown key %q under when; %s", field.Key, yamlfile.Choices(field.Key, sortedKeys(known)))
		}
		match := exactly
		if slices.Contains([]string{"level", "score", "risk", "breadth"}, field.Key) {
			match = orAbove
		}
		values, err := parseChoices(field, factValues(field.Key), match)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition{field.Key, values})
	}
	return conditions, nil
}

// parseChoices reads a value or a list of them. match returns the valid values that a word stands for.
func parseChoices(field yamlfile.Node, valid []string, match func(word string, valid []string) []string) ([]string, error) {
	items := field.Items
	if field.Kind != yamlfile.List {
		items = []yamlfile.Node{field}
	}
	var values []string
	for _, item := range items {
		found := match(strings.ToLower(item.Text), valid)
		if len(found) == 0 {
			return nil, item.Errorf("%s cannot be %q; %s", field.Key, item.Text, yamlfile.Choices(item.Text, valid))
		}
		values = append(values, found...)
	}
	return values, nil
}

func exactly(word string, valid []string) []string {
	if slices.Contains(valid, word) {
		return []string{word}
	}
	return nil
}

func orAbove(word string, valid []string) []string {
	if lowest, above := strings.CutSuffix(word, "+"); above && slices.Contains(valid, lowest) {
		return valid[slices.Index(valid, lowest):]
	}
	return exactly(word, valid)
}

func byRole(word string, valid []string) []string {
	name, _ := role.Canonical(word)
	return exactly(name, valid)
}
