package config

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"muster/internal/core/lists"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

// valueType says how to read a type of value, show it, and describe it to an editor.
type valueType[T any] struct {
	parse  func(path string, n yamlfile.Node) (T, error)
	show   func(T) string
	schema *jsonschema.Schema
}

func quote(s string) string { return fmt.Sprintf("%.80q", s) }

// wrongType says what a value should have been.
func wrongType(path string, n yamlfile.Node, want string) error {
	got := string(n.Kind)
	if n.Text != "" || n.Kind == yamlfile.Text {
		got = quote(n.Text)
	}
	return n.Errorf("%s must be %s, not %s", cmp.Or(path, "the file"), want, got)
}

// nonBlankText is text that is not blank. alsoAccepted are the other types that YAML may have taken unquoted text for.
func nonBlankText(want string, alsoAccepted ...yamlfile.Kind) valueType[string] {
	schema := &jsonschema.Schema{Type: "string", MinLength: new(1)}
	if slices.Contains(alsoAccepted, yamlfile.Bool) {
		schema.Type, schema.Types = "", []string{"string", "boolean"}
	}
	return valueType[string]{
		parse: func(path string, n yamlfile.Node) (string, error) {
			if n.Kind == yamlfile.Map {
				return "", n.Errorf("%s must be %s, not %s; put text that holds \": \" or begins with { in quotes", path, want, n.Kind)
			}
			if n.Kind != yamlfile.Text && !slices.Contains(alsoAccepted, n.Kind) || strings.TrimSpace(n.Text) == "" || strings.ContainsRune(n.Text, 0) {
				return "", wrongType(path, n, want)
			}
			return strings.TrimSpace(n.Text), nil
		},
		show:   func(s string) string { return s },
		schema: schema,
	}
}

// validated passes a value through `clean`, which returns its plain form or says what is wrong with it.
func validated(k valueType[string], clean func(string) (plain, problem string)) valueType[string] {
	parse := k.parse
	k.parse = func(path string, n yamlfile.Node) (string, error) {
		raw, err := parse(path, n)
		if err != nil {
			return "", err
		}
		plain, problem := clean(raw)
		if problem != "" {
			return "", n.Errorf("%s: %s %s", path, quote(raw), problem)
		}
		return plain, nil
	}
	return k
}

// oneOf takes one of the valid words, in any letter case.
func oneOf[T ~string](valid []T) valueType[T] {
	names := text.Strings(valid)
	return valueType[T]{
		parse: func(path string, n yamlfile.Node) (T, error) {
			if n.Kind != yamlfile.Text {
				return "", wrongType(path, n, "one of "+strings.Join(names, ", "))
			}
			word := strings.ToLower(strings.TrimSpace(n.Text))
			if !slices.Contains(names, word) {
				return "", n.Errorf("%s cannot be %s; %s", path, quote(n.Text), yamlfile.Choices(word, names))
			}
			return T(word), nil
		},
		show:   func(v T) string { return string(v) },
		schema: &jsonschema.Schema{Enum: lists.Map(names, func(name string) any { return name })},
	}
}

// invertedSwitch is a switch that is on by default, and is stored as whether it is off.
func invertedSwitch() valueType[bool] {
	return valueType[bool]{
		parse: func(path string, n yamlfile.Node) (bool, error) {
			switch strings.ToLower(strings.TrimSpace(n.Text)) {
			case "true", "yes", "on", "1":
				return false, nil
			case "false", "no", "off", "0":
				return true, nil
			}
			return false, wrongType(path, n, "true or false")
		},
		show:   func(off bool) string { return strconv.FormatBool(!off) },
		schema: &jsonschema.Schema{Type: "boolean"},
	}
}

// number is a number above 0 and at most `most`.
func number[T int | int64 | float64](want string, most T) valueType[T] {
	schema := &jsonschema.Schema{Type: "integer", ExclusiveMinimum: new(0.0), Maximum: new(float64(most))}
	if _, fractions := any(most).(float64); fractions {
		schema.Type = "number"
	}
	return valueType[T]{
		parse: func(path string, n yamlfile.Node) (T, error) {
			v, err := strconv.ParseFloat(strings.ReplaceAll(n.Text, "_", ""), 64)
			if err != nil || math.IsNaN(v) || v <= 0 || v > float64(most) || float64(T(v)) != v {
				return 0, wrongType(path, n, want)
			}
			return T(v), nil
		},
		show:   func(v T) string { return strconv.FormatFloat(float64(v), 'f', -1, 64) },
		schema: schema,
	}
}

func count(most int) valueType[int] {
	return number("a whole number from 1 to "+strconv.Itoa(most), most)
}
func dollars() valueType[float64] { return number("a number of dollars above 0, such as 2.50", 1e9) }
func tokens() valueType[int64]    { return number[int64]("a whole number above 0, such as 5000000", 1e15) }

func duration() valueType[time.Duration] {
	return valueType[time.Duration]{
		parse: func(path string, n yamlfile.Node) (time.Duration, error) {
			d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(n.Text, " ", "")))
			if err != nil || d <= 0 {
				return 0, wrongType(path, n, "a time above 0 with its unit, such as 90s, 45m or 1h30m")
			}
			return d, nil
		},
		show:   func(d time.Duration) string { return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String()) },
		schema: &jsonschema.Schema{Type: "string", Pattern: `^([0-9]*\.?[0-9]+(ms|s|m|h))+$`},
	}
}

const entryOf = "an entry of "

// list is a list of items. It is empty, not nil, when the file says [].
func list[T any](item valueType[T]) valueType[[]T] {
	return valueType[[]T]{
		parse: func(path string, n yamlfile.Node) ([]T, error) {
			if n.Kind != yamlfile.List {
				return nil, wrongType(path, n, "a list, such as [first, second], or [] for none")
			}
			values := make([]T, len(n.Items))
			for i, node := range n.Items {
				var err error
				if values[i], err = item.parse(entryOf+path, node); err != nil {
					return nil, err
				}
			}
			return values, nil
		},
		show: func(values []T) string {
			if values == nil {
				return ""
			}
			return "[" + strings.Join(lists.Map(values, item.show), ", ") + "]"
		},
		schema: &jsonschema.Schema{Type: "array", Items: item.schema},
	}
}
