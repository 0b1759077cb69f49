package config

import (
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/core/plan"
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
	if !strings.Contains(source, "methodology") && !hasKey(tree.Get("defaults"), "model") && !hasKey(tree.Get("output"), "artifacts_dir") {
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
	case n.Kind == yamlfile.Map && !slices.Contains([]string{"project", "stack", "agents"}, path):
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
