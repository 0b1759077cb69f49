package yamlfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// flow writes a tree on one line. Only text is quoted.
func flow(n Node) string {
	var items []string
	for _, item := range n.Items {
		if n.Kind == Map {
			items = append(items, item.Key+":"+flow(item))
		} else {
			items = append(items, flow(item))
		}
	}
	switch n.Kind {
	case Map:
		return "{" + strings.Join(items, " ") + "}"
	case List:
		return "[" + strings.Join(items, " ") + "]"
	case Text:
		return fmt.Sprintf("%q", n.Text)
	case Null:
		return "~"
	default:
		return n.Text
	}
}

func TestParse(t *testing.T) {
	for source, want := range map[string]string{
		"":                              "~",
		"\n# only a comment\n\n":        "~",
		"---\n":                         "~",
		"# top\n---\na: 1\n...\n":       "{a:1}",
		"%YAML 1.2\n---\na: 1\n---\n":   "{a:1}",
		"a:\nb: ~\nc: [true, 'true']\n": `{a:~ b:~ c:[true "true"]}`,
		"a: 1.10 # as written\nb: 007":  "{a:1.10 b:007}",
		"a: |\n  one\n  two\nb: x":      `{a:"one\ntwo\n" b:"x"}`,
		"a: >-\n  one\n  two\n":         `{a:"one two"}`,
		"a:\n- x\n\n# why\n- y\n":       `{a:["x" "y"]}`,
		"a: 1\n\t\nb:\t2\t\n":           "{a:1 b:2}",
		"a: {u: h:72, v: [web/**]}":     `{a:{u:"h:72" v:["web/**"]}}`,
		"a: x/{slug}-{id}":              `{a:"x/{slug}-{id}"}`,
		"a: echo \"$X\" >> f && y #z":   `{a:"echo \"$X\" >> f && y"}`,

		`{"a":{"b":["\ud83d\ude00 \u00e9\/\"",1e3,null]}}`:                 `{a:{b:["😀 é/\"" "1e3" ~]}}`,
		"{\n\t\"a\": {\n\t\t\"b\": [\n\t\t\t1\n\t\t]\n\t},\n\t\"c\": 2\n}": "{a:{b:[1]} c:2}",
		"a: &x {p: 1, q: 2}\nb:\n  q: 3\n  <<: *x\nc: *x":                  "{a:{p:1 q:2} b:{q:3 p:1} c:{p:1 q:2}}",
	} {
		if n, err := Parse(source); err != nil || flow(n) != want {
			t.Errorf("%q: got %s, %v; want %s", source, flow(n), err, want)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 20 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8)+"x")
	}
	for source, want := range map[string]string{
		"a: 1\nb: 2\na: 3":        `line 3: duplicate key "a": it is on line 1 too`,
		"a:\n  b: {c: 1, 'c': 2}": `line 2: duplicate key "c"`,
		"a: 1\nb: [x\n":           "line 2: not valid YAML",
		"a:\n\tb: 1\n":            "line 2: not valid YAML",
		"a: 1\n---\nb: 2":         "line 3: a second document",
		"a:\n  - ! grep TODO x":   `line 2: "!" has a meaning of its own`,
		"a: [*.go]":               `line 1: "*.go" names no anchor`,
		"a:\n\tb: c":              "indent with spaces, not tabs",
		"a:\n  - echo\tx":         "line 2: there is a tab inside",
		"a:\u00a01\nb: 2":         `at "a:\u00a01"`,
		"a: &x [*x]":              `line 1: "*x" names no anchor`,
		"a: {<<: 1}":              "line 1: << merges",

		strings.Repeat("k", 5000) + ": 1":          "too long for a key",
		`a: "` + strings.Repeat("\t", 5000) + `x"`: "too many tabs",
		bomb:                                  "aliases repeat too much",
		strings.Repeat("[", 5000):             "nested more than",
		strings.Repeat("- ", 5000):            "nested more than",
		strings.Repeat("a: 1\n", 30_000):      "shorten it",
		"a: " + strings.Repeat("x", MaxBytes): "larger than 256 KB",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", source, err, want)
		}
	}
}

func TestGet(t *testing.T) {
	n, err := Parse("# one\n\na:\n  b:\n    - x\n")
	if got := n.Get("a", "b"); err != nil || got.Line != 4 || got.Items[0].Line != 5 {
		t.Errorf("got %+v, %v", got, err)
	}
	if got := n.Get("a", "nothing", "deeper"); got.Kind != Null {
		t.Errorf("got %+v for a missing key", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &x {p: [1, '2']}\nb:\n  <<: *x\n", "- |\n  a\n- ? b\n  : !c d\n", `{"a": "\u00e9"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		n, err := Parse(source)
		if _, ok := errors.AsType[*Error](err); !ok && (err != nil || n.Kind == "") {
			t.Errorf("got %+v, %v", n, err)
		}
	})
}

func TestAColonWithNoSpaceIsTextInAList(t *testing.T) {
	tree, err := Parse("a: {list: [localhost:80, 127.0.0.1:5432, npm run test:unit:fast, key: value], b:1}")
	if err != nil {
		t.Fatal(err)
	}
	if got := tree.Get("a").Inline(); got != "a: list: localhost:80, 127.0.0.1:5432, npm run test:unit:fast, key: value, b: 1" {
		t.Errorf("got %q", got)
	}
}

func TestAnotherToolsFileIsForgivenMore(t *testing.T) {
	for source, want := range map[string]string{
		"spec: 1\n---\na: 1\n---\n":          "{a:1}",
		"a: !!str b\nc: !reference [d, e]":   `{a:"b" c:["d" "e"]}`,
		"a: go test\t-race\n\t\nb: 1":        `{a:"go test -race" b:1}`,
		"a: &x {p: 1}\nb:\n  <<: *x\n  q: 2": "{a:{p:1} b:{p:1 q:2}}",
		"a: [":                               "",
		"a: " + strings.Repeat("[", 100_000): "",
	} {
		if root, err := ParseForeign(source); (err != nil) != (want == "") || err == nil && flow(root) != want {
			t.Errorf("%.60q: got %v and %v, want %s", source, root, err, want)
		}
	}
}
