package detect

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"muster/internal/core/lists"

	"github.com/BurntSushi/toml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// data is a text, a list or a table from another tool's YAML, JSON or TOML, where
// one key takes many shapes. nil is an absent value, and every method takes it.
type data struct {
	text  string
	items []*data
	keys  []string
	table map[string]*data
}

// data parses a file by its extension. A broken file is for its own tool to report.
func (f folder) data(name string) *data {
	d, ok := f.parsed[f.path(name)]
	if ok {
		return d
	}
	var decoded any
	switch source := []byte(f.read(name)); {
	case len(source) == 0:
	case path.Ext(name) == ".json" && json.Unmarshal(source, &decoded) == nil, path.Ext(name) == ".toml" && toml.Unmarshal(source, &decoded) == nil:
		d = fromDecoded(decoded)
	case oneOf(path.Ext(name), ".yml .yaml"):
		if file, err := parser.ParseBytes(source, 0, parser.AllowDuplicateMapKey()); err == nil && len(file.Docs) > 0 {
			d = fromYAML(file.Docs[len(file.Docs)-1].Body, map[string]*data{})
		}
	}
	f.parsed[f.path(name)] = d
	return d
}

func fromDecoded(value any) *data {
	d := &data{}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			d.set(key, fromDecoded(value[key]))
		}
	case []map[string]any:
		for _, item := range value {
			d.items = append(d.items, fromDecoded(item))
		}
	case []any:
		d.items = lists.Map(value, fromDecoded)
	default:
		d.text = fmt.Sprint(value)
	}
	return d
}

// fromYAML keeps the order of keys, and numbers as written: 3.10 is a version.
func fromYAML(node ast.Node, anchors map[string]*data) *data {
	d := &data{}
	switch node := node.(type) {
	case nil, *ast.NullNode:
	case *ast.AnchorNode:
		d = fromYAML(node.Value, anchors)
		anchors[node.Name.GetToken().Value] = d
	case *ast.AliasNode:
		return anchors[node.Value.GetToken().Value]
	case *ast.TagNode:
		d = fromYAML(node.Value, anchors)
		if d != nil && node.Start.Value == "!reference" {
			d = &data{text: "!reference", items: d.items}
		}
	case *ast.SequenceNode:
		for _, item := range node.Values {
			d.items = append(d.items, fromYAML(item, anchors))
		}
	case *ast.MappingNode:
		for _, pair := range node.Values {
			value := fromYAML(pair.Value, anchors)
			if !pair.Key.IsMergeKey() {
				d.set(pair.Key.GetToken().Value, value)
				continue
			}
			for _, base := range value.list() {
				d = base.with(d)
			}
		}
	case *ast.LiteralNode:
		d.text = node.Value.Value
	default:
		d.text = node.GetToken().Value
	}
	return d
}

func (d *data) set(key string, value *data) {
	if d.table == nil {
		d.table = map[string]*data{}
	}
	if _, ok := d.table[key]; !ok {
		d.keys = append(d.keys, key)
	}
	d.table[key] = value
}

// with returns a new table: d, and over it the other.
func (d *data) with(other *data) *data {
	both := &data{}
	for _, table := range []*data{d, other} {
		for _, key := range table.names() {
			both.set(key, table.get(key))
		}
	}
	return both
}

func (d *data) get(keys ...string) *data {
	for _, key := range keys {
		if d == nil {
			return nil
		}
		d = d.table[key]
	}
	return d
}

func (d *data) str(keys ...string) string {
	if d = d.get(keys...); d == nil {
		return ""
	}
	return d.text
}

func (d *data) names() []string {
	if d == nil {
		return nil
	}
	return d.keys
}

// list takes a single value for a list of one.
func (d *data) list() []*data {
	switch {
	case d == nil:
		return nil
	case d.items == nil && (d.text != "" || d.table != nil):
		return []*data{d}
	}
	return d.items
}

func (d *data) strings() (all []string) {
	for _, item := range d.list() {
		if item.str() != "" {
			all = append(all, item.text)
		}
	}
	return all
}
