package yamlfile

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// builder turns the parser's syntax tree into nodes.
type builder struct {
	// foreign is set for ParseForeign.
	foreign   bool
	maxValues int
	anchors   map[string]anchor
	size      size
}

// size is how much a reader will meet once every alias is followed.
type size struct{ values, bytes int }

type anchor struct {
	node Node
	size size
}

func (b *builder) build(syntax ast.Node) (Node, error) {
	if syntax == nil {
		return Node{Kind: Null}, nil
	}
	n := Node{Line: lineOf(syntax.GetToken()), Text: syntax.GetToken().Value}
	switch s := syntax.(type) {
	case *ast.AnchorNode:
		before := b.size
		node, err := b.build(s.Value)
		b.anchors[s.Name.GetToken().Value] = anchor{node, size{b.size.values - before.values, b.size.bytes - before.bytes}}
		return node, err
	case *ast.AliasNode:
		return b.resolveAlias(n, s.Value.GetToken().Value)
	case *ast.MappingNode:
		return b.mapping(n.Line, s.Values)
	case *ast.SequenceNode:
		n.Kind, n.Text = List, ""
		for _, value := range s.Values {
			item, err := b.build(value)
			if err != nil {
				return n, err
			}
			n.Items = append(n.Items, item)
		}
	case *ast.NullNode:
		n.Kind, n.Text = Null, ""
	case *ast.BoolNode:
		n.Kind = Bool
	case *ast.IntegerNode, *ast.FloatNode, *ast.InfinityNode, *ast.NanNode:
		n.Kind = Number
	case *ast.LiteralNode:
		n.Kind, n.Text = Text, s.Value.Value
	case *ast.StringNode, *ast.MergeKeyNode:
		n.Kind = Text
		// The lexer drops such a tab, and would join two words of a command.
		if t := s.GetToken(); t.Type == token.StringType && hasInnerTab(t.Origin) {
			if !b.foreign {
				return n, n.Errorf("there is a tab inside the value; use a space, or put the value in quotes")
			}
			n.Text = strings.Join(strings.Fields(t.Origin), " ")
		}
	default:
		if tag, ok := s.(*ast.TagNode); ok && b.foreign {
			tagged, err := b.build(tag.Value)
			tagged.Tag = n.Text
			return tagged, err
		}
		// Above all a tag: dropping the ! of `! grep TODO` would turn a check into its opposite.
		return n, n.Errorf("%q has a meaning of its own in YAML; put the value in quotes", n.Text)
	}
	b.size = size{b.size.values + 1, b.size.bytes + len(n.Text)}
	return n, nil
}

func hasInnerTab(written string) bool {
	for line := range strings.Lines(written) {
		if strings.Contains(strings.TrimSpace(line), "\t") {
			return true
		}
	}
	return false
}

func (b *builder) resolveAlias(alias Node, name string) (Node, error) {
	target, ok := b.anchors[name]
	if !ok {
		return alias, alias.Errorf("%q names no anchor above it; if it is a pattern, put it in quotes", "*"+name)
	}
	b.size = size{b.size.values + target.size.values, b.size.bytes + target.size.bytes}
	if b.size.values > b.maxValues || b.size.bytes > 4*MaxBytes {
		return alias, alias.Errorf("aliases repeat too much of the file; use fewer")
	}
	return target.node, nil
}

func (b *builder) mapping(line int, pairs []*ast.MappingValueNode) (Node, error) {
	n, lines := Node{Kind: Map, Line: line}, map[string]int{}
	var merged, inherited []Node
	mergeAt := 0
	for _, pair := range pairs {
		key, err := b.build(pair.Key)
		if err != nil {
			return n, err
		}
		value, err := b.build(pair.Value)
		switch first, repeated := lines[key.Text]; {
		case err != nil:
			return n, err
		case repeated && !b.foreign:
			return n, key.Errorf("duplicate key %q: it is on line %d too; keep one", key.Text, first)
		case pair.Key.IsMergeKey() && value.Kind == List:
			merged, mergeAt = append(merged, value.Items...), len(n.Items)
		case pair.Key.IsMergeKey():
			merged, mergeAt = append(merged, value), len(n.Items)
		default:
			value.Key, value.Line, lines[key.Text] = key.Text, key.Line, key.Line
			n.Items = append(n.Items, value)
		}
	}
	for _, other := range merged {
		if other.Kind != Map {
			return n, other.Errorf("<< merges %s, not %s", Map, other.Kind)
		}
		for _, item := range other.Items {
			if _, set := lines[item.Key]; !set {
				lines[item.Key] = item.Line
				inherited = append(inherited, item)
			}
		}
	}
	n.Items = slices.Insert(n.Items, mergeAt, inherited...)
	return n, nil
}
