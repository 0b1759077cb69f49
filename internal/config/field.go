package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"muster/internal/core/lists"
	"muster/internal/core/yamlfile"
)

// field is one key of a file, bound to the variable that holds its value. Reading,
// the listing of values and the JSON Schema all follow from it.
type field struct {
	name string
	// read stores the values that a node holds, and notes the line of each.
	read func(path string, n yamlfile.Node, noteLine lineRecorder) error
	// list emits each value, with its dotted path.
	list   func(path string, emit func(path, value string))
	schema *jsonschema.Schema
}

type lineRecorder func(path string, line int)

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// key gives a field its name and description.
func key(name, doc string, f field) field {
	f.name, f.schema.Description = name, doc
	return f
}

// value is a key that holds one value of a type; a list is one value too.
func value[T any](name, doc string, k valueType[T], place *T) field {
	return key(name, doc, field{
		read: func(path string, n yamlfile.Node, noteLine lineRecorder) (err error) {
			noteLine(path, n.Line)
			*place, err = k.parse(path, n)
			return err
		},
		list:   func(path string, emit func(path, value string)) { emit(path, k.show(*place)) },
		schema: k.schema,
	})
}

// group is a fixed set of keys, each of which merges by itself. A key with no value is as good as absent.
func group(fields ...field) field {
	names := lists.Map(fields, func(f field) string { return f.name })
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, PropertyOrder: names,
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	for _, f := range fields {
		schema.Properties[f.name] = f.schema
	}
	return field{
		read: func(path string, n yamlfile.Node, noteLine lineRecorder) error {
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
				if err := fields[at].read(join(path, item.Key), item, noteLine); err != nil {
					return err
				}
			}
			return nil
		},
		list: func(path string, emit func(path, value string)) {
			for _, f := range fields {
				f.list(join(path, f.name), emit)
			}
		},
		schema: schema,
	}
}

// checked adds a rule that a group must pass once its keys are read.
func (f field) checked(rule func(path string, n yamlfile.Node) error) field {
	read := f.read
	f.read = func(path string, n yamlfile.Node, noteLine lineRecorder) error {
		return cmp.Or(read(path, n, noteLine), rule(path, n))
	}
	return f
}

// oneKeyOf makes a group need exactly one of two keys.
func (f field) oneKeyOf(either, or string) field {
	f.schema.OneOf = []*jsonschema.Schema{{Required: []string{either}}, {Required: []string{or}}}
	return f.checked(func(path string, n yamlfile.Node) error {
		if hasKey(n, either) == hasKey(n, or) {
			return n.Errorf("%s needs exactly one of `%s` and `%s`", path, either, or)
		}
		return nil
	})
}

func hasKey(n yamlfile.Node, key string) bool { return n.Get(key).Kind != yamlfile.Null }

// listSet is list, without the values that are not set.
func (f field) listSet(path string, emit func(path, value string)) {
	f.list(path, func(path, value string) {
		if value != "" {
			emit(path, value)
		}
	})
}

// namedEntries is a map whose keys the user chooses. A later source merges into an entry, unless that
// has keys which exclude each other: then it replaces the entry as a whole.
func namedEntries[T any](name valueType[string], keysOf func(*T) field, place *map[string]T) field {
	entrySchema := keysOf(new(T)).schema
	return field{
		read: func(path string, n yamlfile.Node, noteLine lineRecorder) error {
			if n.Kind != yamlfile.Map {
				return wrongType(path, n, "names with their settings, such as `NAME: {...}`")
			}
			if *place == nil {
				*place = map[string]T{}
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
				var entry T
				if entrySchema.OneOf == nil {
					entry = (*place)[id]
				}
				if err := keysOf(&entry).read(join(path, id), item, noteLine); err != nil {
					return err
				}
				(*place)[id], lines[id] = entry, item.Line
				noteLine(join(path, id), item.Line)
			}
			return nil
		},
		list: func(path string, emit func(path, value string)) {
			for _, id := range slices.Sorted(maps.Keys(*place)) {
				keysOf(new((*place)[id])).listSet(join(path, id), emit)
			}
		},
		schema: &jsonschema.Schema{Type: "object", PropertyNames: name.schema, AdditionalProperties: entrySchema},
	}
}
