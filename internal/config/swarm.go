package config

import (
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/document"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/role"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

// swarmKeys maps the keys of a BMAD Swarm file to muster's, where the value means the same.
var swarmKeys = map[string]string{
	"methodology.autonomy":                            "autonomy",
	"methodology.phases.implementation.parallel_devs": "parallel",
	"defaults.model":                                  "model",
	"output.artifacts_dir":                            "artifacts",
}

// swarmReader applies the values of a BMAD Swarm file that muster has too, and collects the others.
type swarmReader struct {
	*loader
	from    origin
	skip    yamlfile.Node
	ignored []string
}

// readSwarm reads the configuration of BMAD Swarm, another orchestrator, for teams that come from it.
func (l *loader) readSwarm(name string) error {
	source, err := readText(filepath.Join(l.root, name))
	if err != nil {
		return err
	}
	s := swarmReader{loader: l, from: origin{name: name}, skip: yamlfile.Node{Kind: yamlfile.Null}}
	tree, err := yamlfile.Parse(source)
	// Docker and other tools use this file name too, and their files are none of muster's business.
	if !text.Regexp(`methodology|extra_context|extra_rules`).MatchString(source) &&
		!hasKey(tree.Get("defaults"), "model") && !hasKey(tree.Get("output"), "artifacts_dir") && !hasKey(tree.Get("stack"), "language") {
		return nil
	}
	if err == nil {
		err = s.read("", tree)
	}
	if err != nil {
		return s.from.wrap(err)
	}
	if len(s.ignored) > 0 {
		l.notice("%s is used, as there is no muster.yaml; ignored in it: %s", name, strings.Join(s.ignored, ", "))
	}
	return l.set(s.from, "skip", s.skip)
}

func (s *swarmReader) read(path string, n yamlfile.Node) error {
	phase, isSwitch := strings.CutSuffix(strings.TrimPrefix(path, "methodology.phases."), ".enabled")
	switch {
	case n.Kind == yamlfile.Null, path == "defaults.model" && strings.EqualFold(n.Text, inherit):
	case swarmKeys[path] != "":
		return s.set(s.from, swarmKeys[path], n)
	case path == "methodology.quality.require_human_approval":
		n.Items = slices.DeleteFunc(slices.Clone(n.Items), func(item yamlfile.Node) bool {
			unknown := !slices.Contains(builtInGates(), strings.ToLower(item.Text))
			if unknown {
				s.ignored = append(s.ignored, "the approval "+quote(item.Text))
			}
			return unknown
		})
		return s.set(s.from, "approvals", n)
	case isSwitch && slices.Contains(plan.Phases, plan.Phase(phase)):
		if n.Kind != yamlfile.Bool {
			return wrongType(path, n, "true or false")
		}
		if strings.EqualFold(n.Text, "false") {
			s.skip = yamlfile.Node{Kind: yamlfile.List, Line: n.Line, Items: append(s.skip.Items, scalar(phase))}
		}
	case path == "stack":
		n.Key = ""
		s.settings.Stack = n.Inline()
	case n.Kind == yamlfile.Map && path == "agents":
		for _, agent := range n.Items {
			s.readAgent(agent)
		}
	case n.Kind == yamlfile.Map && path != "project":
		for _, item := range n.Items {
			if err := s.read(join(path, item.Key), item); err != nil {
				return err
			}
		}
	default:
		s.ignored = append(s.ignored, path)
	}
	return nil
}

// readAgent gives an agent's own rules and context to the role of that name, and the researcher's to every kind of researcher.
func (s *swarmReader) readAgent(agent yamlfile.Node) {
	name, known := role.Canonical(agent.Key)
	var rules, context []string
	for _, n := range agent.Items {
		switch key := strings.TrimPrefix(strings.ToLower(n.Key), "extra_"); {
		case n.Kind == yamlfile.Null:
		case known && key == "rules":
			rules = append(rules, notes(n)...)
		case known && key == "context":
			context = append(context, notes(n)...)
		default:
			s.ignored = append(s.ignored, join("agents."+agent.Key, n.Key))
		}
	}
	for _, other := range role.Names() {
		if len(rules)+len(context) > 0 && (other == name || strings.HasPrefix(other, name+"-")) {
			if s.settings.Roles == nil {
				s.settings.Roles = map[string]settings.Role{}
			}
			configured := s.settings.Roles[other]
			configured.Notes = slices.Concat(configured.Notes, rules, context)
			s.settings.Roles[other] = configured
		}
	}
}

// notes reads a list, or a text in Markdown.
func notes(n yamlfile.Node) []string {
	if len(n.Items) > 0 {
		return lists.Map(n.Items, yamlfile.Node.Inline)
	}
	return lists.Map(document.Items(n.Text), document.Item.String)
}
