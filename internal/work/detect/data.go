package detect

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/BurntSushi/toml"

	"muster/internal/core/lists"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

// data is a text, a list or a table from another tool's YAML, JSON or TOML, where
// one key takes many shapes. nil is an absent value, and every method takes it.
type data struct {
	text  string
	items []*data
	keys  []string
	table map[string]*data
}

// data parses a file by its extension. One that is broken may hide checks, and is noted.
// JSON is not, since some tools take comments in it, and npm reports its own.
func (f folder) data(name string) *data {
	d, ok := f.parsed[f.path(name)]
	if ok {
		return d
	}
	var decoded any
	var err error
	switch source := []byte(f.read(name)); {
	case len(source) == 0:
	case path.Ext(name) == ".json" && json.Unmarshal(source, &decoded) == nil:
		d = fromDecoded(decoded)
	case path.Ext(name) == ".toml":
		if err = toml.Unmarshal(source, &decoded); err == nil {
			d = fromDecoded(decoded)
		}
	case oneOf(path.Ext(name), ".yml .yaml"):
		var root yamlfile.Node
		root, err = yamlfile.ParseForeign(string(source))
		d = fromYAML(root)
	}
	if err != nil {
		f.unreadable[f.path(name)] = text.Line(err.Error(), 300)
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
func fromYAML(n yamlfile.Node) *data {
	d := &data{text: n.Text}
	if n.Tag == gitlabReference {
		d.text = n.Tag
	}
	for _, item := range n.Items {
		if n.Kind == yamlfile.Map {
			d.set(item.Key, fromYAML(item))
		} else {
			d.items = append(d.items, fromYAML(item))
		}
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
