package config

import (
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"muster/internal/core/lists"
	"muster/internal/core/yamlfile"
)

// field is one key of a file, bound to its place in an S. Reading, the listing
// of values and the JSON Schema all follow from it.
type field[S any] struct {
	name string
	// read sets in `into` the values that a node holds, and notes the line of each.
	read func(path string, n yamlfile.Node, into *S, note lineRecorder) error
	// list emits each value that `from` holds, with its dotted path.
	list   func(path string, from *S, emit func(path, value string))
	schema func() *jsonschema.Schema
}

type lineRecorder func(path string, line int)

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// key binds a name to a place in S, which holds whatever `inner` describes.
func key[S, T any](name, doc string, inner field[T], place func(*S) *T) field[S] {
	return field[S]{
		name: name,
		read: func(path string, n yamlfile.Node, into *S, noteLine lineRecorder) error {
			return inner.read(path, n, place(into), noteLine)
		},
		list: func(path string, from *S, emit func(path, value string)) { inner.list(path, place(from), emit) },
		schema: func() *jsonschema.Schema {
			schema := inner.schema()
			schema.Description = doc
			return schema
		},
	}
}

// group is a fixed set of keys, each of which merges by itself. A key with no value is as good as absent.
func group[S any](fields ...field[S]) field[S] {
	names := lists.Map(fields, func(f field[S]) string { return f.name })
	return field[S]{
		read: func(path string, n yamlfile.Node, into *S, noteLine lineRecorder) error {
			if n.Kind != yamlfile.Map && n.Kind != yamlfile.Null {
				return wrongType(path, n, "keys with values, such as `"+names[0]+": ...`")
			}
			for _, item := range n.Items {
				at := slices.Index(names, item.Key)
				if at < 0 {
					return item.Errorf("unknown key %s; %s", quote(join(path, item.Key)), yamlfile.Choices(item.Key, names))
				}
				if item.Kind == yamlfile.Null {
					continue
				}
				if err := fields[at].read(join(path, item.Key), item, into, noteLine); err != nil {
					return err
				}
			}
			return nil
		},
		list: func(path string, from *S, emit func(path, value string)) {
			for _, f := range fields {
				f.list(join(path, f.name), from, emit)
			}
		},
		schema: func() *jsonschema.Schema {
			schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, PropertyOrder: names,
				AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
			for _, f := range fields {
				schema.Properties[f.name] = f.schema()
			}
			return schema
		},
	}
}

// exclusiveGroup makes a group that a later source replaces as a whole. It needs exactly
// one of two keys, and then must pass `valid`, if there is one.
func exclusiveGroup[S any](g field[S], either, or string, valid func(path string, n yamlfile.Node) error) field[S] {
	w := g
	w.read = func(path string, n yamlfile.Node, into *S, noteLine lineRecorder) error {
		*into = *new(S)
		if err := g.read(path, n, into, noteLine); err != nil {
			return err
		}
		if hasKey(n, either) == hasKey(n, or) {
			return n.Errorf("%s needs exactly one of `%s` and `%s`", path, either, or)
		}
		if valid == nil {
			return nil
		}
		return valid(path, n)
	}
	w.schema = func() *jsonschema.Schema {
		schema := g.schema()
		schema.OneOf = []*jsonschema.Schema{{Required: []string{either}}, {Required: []string{or}}}
		return schema
	}
	return w
}

func hasKey(n yamlfile.Node, key string) bool { return n.Get(key).Kind != yamlfile.Null }

// namedEntries is a map whose keys the user chooses.
func namedEntries[T any](name valueType[string], entry field[T]) field[map[string]T] {
	return field[map[string]T]{
		read: func(path string, n yamlfile.Node, into *map[string]T, noteLine lineRecorder) error {
			if n.Kind != yamlfile.Map {
				return wrongType(path, n, "names with their settings, such as `NAME: {...}`")
			}
			if *into == nil {
				*into = map[string]T{}
			}
			lines := map[string]int{}
			for _, item := range n.Items {
				id, err := name.parse("a name under "+path, yamlfile.Node{Kind: yamlfile.Text, Text: item.Key, Line: item.Line})
				if err != nil {
					return err
				}
				if first, repeated := lines[id]; repeated {
					return item.Errorf("%s is another name for %s, which is set on line %d; keep one", quote(item.Key), id, first)
				}
				value := (*into)[id]
				if err := entry.read(join(path, id), item, &value, noteLine); err != nil {
					return err
				}
				(*into)[id], lines[id] = value, item.Line
				noteLine(join(path, id), item.Line)
			}
			return nil
		},
		list: func(path string, from *map[string]T, emit func(path, value string)) {
			for _, id := range slices.Sorted(maps.Keys(*from)) {
				entry.list(join(path, id), new((*from)[id]), func(path, value string) {
					if value != "" {
						emit(path, value)
					}
				})
			}
		},
		schema: func() *jsonschema.Schema {
			return &jsonschema.Schema{Type: "object", PropertyNames: name.schema(), AdditionalProperties: entry.schema()}
		},
	}
}

// value is a key that holds one value of a type; a list is one value too.
func value[S, T any](name, doc string, k valueType[T], place func(*S) *T) field[S] {
	return key(name, doc, field[T]{
		read: func(path string, n yamlfile.Node, into *T, noteLine lineRecorder) (err error) {
			noteLine(path, n.Line)
			*into, err = k.parse(path, n)
			return err
		},
		list:   func(path string, from *T, emit func(path, value string)) { emit(path, k.show(*from)) },
		schema: k.schema,
	}, place)
}
