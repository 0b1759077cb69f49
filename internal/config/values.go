package config

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/jsonschema-go/jsonschema"

	"muster/internal/core/plan"
	"muster/internal/core/role"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/core/yamlfile"
)

func textValue() valueType[string] { return nonBlankText("text", yamlfile.Number) }

// command is a shell command. It accepts an unquoted `true`, which YAML takes for a boolean.
func command() valueType[string] {
	return validated(nonBlankText("a shell command", yamlfile.Bool), func(line string) (string, string) {
		if strings.ContainsRune(line, '\u00a0') {
			return "", "holds a no-break space, as text copied from a page may; type a plain space there"
		}
		return line, ""
	})
}

// identifier is a name that becomes part of a step's id, a ref and a file name.
func identifier() valueType[string] {
	return validated(textValue(), func(name string) (string, string) {
		odd := func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
		}
		if strings.ContainsFunc(name, odd) || strings.ContainsAny(name[:1], "-_.") {
			return "", "must begin with a letter or digit, and hold only those and - _ ."
		}
		return name, ""
	})
}

// roleName resolves an alias of a built-in role. Any other name stays as it is: it may be a subagent's.
func roleName() valueType[string] {
	return validated(textValue(), func(name string) (string, string) {
		if known, ok := role.Canonical(name); ok {
			return known, ""
		}
		return name, ""
	})
}

// phaseOrRole takes a role's aliases too, so its schema gives the names only as examples.
func phaseOrRole() valueType[string] {
	names := append(text.Strings(plan.Phases), role.Names()...)
	k := oneOf(names)
	parse := k.parse
	k.parse = func(path string, n yamlfile.Node) (string, error) {
		word := strings.ToLower(strings.TrimSpace(n.Text))
		if name, isRole := role.Canonical(word); isRole && !slices.Contains(names, word) {
			n.Text = name
		}
		return parse(path, n)
	}
	k.schema = &jsonschema.Schema{Type: "string", Examples: k.schema.Enum}
	return k
}

// arguments is a program and its arguments, which no shell reads.
func arguments() valueType[[]string] {
	k := valueType[[]string]{show: list(textValue()).show}
	k.parse = func(path string, n yamlfile.Node) (args []string, err error) {
		const want = "a list of a program and its arguments, such as [my-agent, --fast]"
		if n.Kind != yamlfile.List {
			return nil, wrongType(path, n, want)
		}
		for _, item := range n.Items {
			if item.Kind == yamlfile.List || item.Kind == yamlfile.Map || item.Kind == yamlfile.Null {
				return nil, wrongType(entryOf+path, item, "text")
			}
			args = append(args, item.Text) // Untrimmed, and even empty.
		}
		if len(args) == 0 || strings.TrimSpace(args[0]) == "" {
			return nil, n.Errorf("%s names no program; it must be %s", path, want)
		}
		return args, nil
	}
	k.schema = &jsonschema.Schema{Type: "array", MinItems: new(1), Items: &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}}
	return k
}

func glob() valueType[string] {
	return validated(textValue(), func(pattern string) (string, string) {
		if !doublestar.ValidatePattern(pattern) {
			return "", "is not a valid pattern; close each [ and {, as in web/**/*.{js,ts}"
		}
		return pattern, ""
	})
}

// check is a command by itself, or one with conditions.
func check() valueType[settings.Check] {
	keysOf := func(c *settings.Check, when *string) field {
		return group(
			value("run", "The shell command.", command(), &c.Run),
			value("paths", "Run only when a changed path matches one of these patterns.", list(glob()), &c.Paths),
			value("when", "final: once, on the finished branch.", oneOf([]string{"always", "final"}), when))
	}
	withConditions := keysOf(&settings.Check{}, nil).schema
	withConditions.Required = []string{"run"}
	return valueType[settings.Check]{
		parse: func(path string, n yamlfile.Node) (c settings.Check, err error) {
			// YAML takes `- echo a: b` for a map; the command's own message explains that.
			if n.Kind != yamlfile.Map || len(n.Items) == 1 && strings.Contains(n.Items[0].Key, " ") {
				c.Run, err = command().parse(path, n)
				return c, err
			}
			var when string
			err = keysOf(&c, &when).read(strings.TrimPrefix(path, entryOf), n, func(string, int) {})
			if err == nil && c.Run == "" {
				err = n.Errorf("%s needs `run`, its shell command", path)
			}
			c.Final = when == "final"
			return c, err
		},
		show:   checkAsYAML,
		schema: &jsonschema.Schema{AnyOf: []*jsonschema.Schema{command().schema, withConditions}},
	}
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}?|\}`)

// unknownPlaceholder says what is wrong with a template, or nothing.
func unknownPlaceholder(template string, valid ...string) string {
	for _, found := range placeholder.FindAllString(template, -1) {
		if !slices.Contains(valid, found) {
			return "has the unknown placeholder " + quote(found) + "; " + yamlfile.Choices(found, valid)
		}
	}
	return ""
}

// branch is the template of a branch name. It catches the common slips while there is a line to name; git checks the rest.
func branch() valueType[string] {
	return validated(textValue(), func(template string) (string, string) {
		if strings.ContainsAny(template, " \t\n~^:?*[\\") || strings.Contains(template, "..") || template[0] == '-' || slices.Contains(strings.Split(template, "/"), "") {
			return "", "cannot name a git branch; use letters, digits and - _ / as in muster/{slug}-{id}"
		}
		return template, unknownPlaceholder(template, "{slug}", "{id}", "{user}", "{issue}")
	})
}

func artifacts() valueType[string] {
	return validated(nonBlankText("a folder, or none", yamlfile.Number), func(dir string) (string, string) {
		if strings.EqualFold(dir, settings.NoArtifacts) {
			return settings.NoArtifacts, ""
		}
		dir = path.Clean(strings.ReplaceAll(dir, `\`, "/"))
		parts := strings.Split(strings.ToLower(dir), "/")
		switch {
		case path.IsAbs(dir), parts[0] == "..", parts[0] == "~", strings.HasSuffix(parts[0], ":"):
			return "", "leaves the repository; name a folder inside it, or none"
		case slices.Contains(parts, ".git"):
			return "", "is inside .git, where nothing can be committed; name another folder, or none"
		case strings.ContainsFunc(dir, unicode.IsControl):
			return "", "holds a control character; remove it"
		}
		return dir, unknownPlaceholder(dir, "{slug}")
	})
}
