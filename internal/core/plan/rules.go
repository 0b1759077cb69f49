package plan

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"muster/internal/core/fail"
	"muster/internal/core/role"
	"muster/internal/core/text"
	"muster/internal/core/triage"
	"muster/internal/core/yamlfile"
)

//go:embed teams.yaml
var teamsYAML string

// rule is one entry of teams.yaml, which explains its keys.
type rule struct {
	name, why string
	when      []condition
	guard     bool
	drop      []string
	// adds holds roles, or phases, by their place.
	adds map[place][]string
}

// place is a part of the team, and its key in a rule.
type place string

const (
	asAuthor     place = "author"
	asLead       place = "lead"
	asPhase      place = "phases"
	before       place = "before"
	asJudge      place = "judges"
	asFinalJudge place = "final"
	onAudit      place = "audit"
)

var places = []place{asAuthor, asLead, asPhase, before, asJudge, asFinalJudge, onAudit, ProductPRD, ProductArchitecture}

// splitWork is listed among a rule's phases.
const splitWork = "split"

type condition struct {
	about  string
	values []string
}

// facts are what rules match, by the keys of `when`.
type facts map[string]string

func factsOf(a triage.Assessment, build bool, explore *bool) facts {
	brainstorm := "none"
	if explore != nil {
		brainstorm = map[bool]string{true: "explore", false: "define"}[*explore]
	}
	return facts{
		"type": string(a.Type), "entry": string(a.Entry), "level": string(a.Level), "score": strconv.Itoa(a.Score),
		"risk": string(a.Risk), "breadth": string(a.Breadth), "autonomy": string(a.Autonomy),
		"emergency": string(a.Pins.Emergency), "brainstorm": brainstorm,
		"build": strconv.FormatBool(build), "unsure": strconv.FormatBool(a.Unsure), "vague": strconv.FormatBool(a.Evidence.Vague),
		"requirements": strconv.FormatBool(a.Evidence.Requirements), "infrastructure": strconv.FormatBool(a.Evidence.Infrastructure),
	}
}

// scale returns the values that a fact can have, lowest first where there is an order.
func scale(about string) []string {
	switch about {
	case "type":
		return strs(triage.Types)
	case "entry":
		return strs(triage.Entries)
	case "level":
		return strs(triage.Levels)
	case "score":
		return strings.Fields("5 6 7 8 9 10 11 12 13 14 15")
	case "risk":
		return strs(triage.Risks)
	case "breadth":
		return strs(triage.Breadths)
	case "autonomy":
		return strs(triage.Autonomies)
	case "emergency":
		return strs(triage.Emergencies)
	case "brainstorm":
		return []string{"explore", "define", "none"}
	}
	return []string{"true", "false"}
}

func strs[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}

func (r rule) holds(f facts) bool {
	return !slices.ContainsFunc(r.when, func(c condition) bool { return !slices.Contains(c.values, f[c.about]) })
}

func (r rule) emergency() bool {
	return slices.ContainsFunc(r.when, func(c condition) bool { return c.about == "emergency" })
}

var builtInRules = sync.OnceValues(func() ([]rule, error) {
	teams, err := yamlfile.Parse(teamsYAML)
	if err != nil {
		return nil, err
	}
	return overlay(nil, teams)
})

// lastRules remembers the latest routes, since a batch plans many requests with one file.
var lastRules atomic.Pointer[parsedRules]

type parsedRules struct {
	routes string
	rules  []rule
}

// CheckTeams reports the first mistake under the key `teams` of a routes file, as a *yamlfile.Error.
func CheckTeams(routes string) error {
	_, err := parseRules(routes)
	return err
}

func rulesFor(routes string) ([]rule, error) {
	if last := lastRules.Load(); last != nil && last.routes == routes {
		return last.rules, nil
	}
	rules, err := parseRules(routes)
	if err != nil {
		return nil, fail.Invalid("the routes file, %v", err)
	}
	lastRules.Store(&parsedRules{routes, rules})
	return rules, nil
}

func parseRules(routes string) ([]rule, error) {
	rules, err := builtInRules()
	if routes = text.Decode([]byte(routes)); err != nil || !strings.Contains(routes, "teams") {
		return rules, err
	}
	file, err := yamlfile.Parse(routes)
	if err != nil {
		return nil, err
	}
	return overlay(slices.Clone(rules), file.Get("teams"))
}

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
				return nil, node.Errorf("there is no rule %q to switch off; %s", node.Key, yamlfile.Choices(node.Key, ruleNames(rules)))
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
	emergencies := slices.DeleteFunc(slices.Clone(rules), func(r rule) bool { return !r.emergency() })
	return append(slices.DeleteFunc(rules, rule.emergency), emergencies...), nil
}

func ruleNames(rules []rule) []string {
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = r.name
	}
	return names
}

func parseRule(node yamlfile.Node) (rule, error) {
	r := rule{name: node.Key, why: "the rule " + strconv.Quote(node.Key) + " of the routes file", adds: map[place][]string{}}
	if node.Kind != yamlfile.Map {
		return r, node.Errorf("the rule %q must be keys with values, or off", node.Key)
	}
	for _, field := range node.Items {
		if err := r.set(field); err != nil {
			return r, err
		}
	}
	if len(r.drop) > 0 && !r.emergency() {
		return r, node.Get("drop").Errorf("only a rule for an emergency may drop anything; to leave a role out, use `skip` in muster.yaml")
	}
	return r, nil
}

func (r *rule) set(field yamlfile.Node) (err error) {
	switch at := place(field.Key); {
	case at == "why":
		r.why = text.Line(field.Text, 200)
	case at == "when":
		r.when, err = parseConditions(field)
	case at == "guard":
		var value []string
		value, err = oneOf(field, scale("guard"), exactly)
		r.guard = slices.Contains(value, "true")
	case at == "drop":
		r.drop, err = oneOf(field, []string{string(before), string(asJudge)}, exactly)
	case at == asPhase:
		r.adds[at], err = oneOf(field, append(strs(Phases[:4]), splitWork), exactly)
	case at == asAuthor:
		r.adds[at], err = oneOf(field, []string{developer, writer, devops}, byRole)
	case slices.Contains(places, at):
		r.adds[at], err = oneOf(field, role.Names(), byRole)
	default:
		keys := append([]string{"why", "when", "guard", "drop"}, strs(places)...)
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
		values, err := oneOf(field, scale(field.Key), match)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition{field.Key, values})
	}
	return conditions, nil
}

// oneOf reads a value or a list of them. match returns the valid values that a word stands for.
func oneOf(field yamlfile.Node, valid []string, match func(word string, valid []string) []string) ([]string, error) {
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
