package check

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"muster/internal/core/run"
)

func TestIsSource(t *testing.T) {
	for file, want := range map[string]bool{
		"a.go": true, "src/A.PY": true, "web/App.vue": true, "tests/test_a.py": true, "bin/greet": true, "types.d.ts": true,
		"app/conf.py": true, "src/app/app.config.ts": true, "tests/fixtures/db.py": true, "src/game/setup.py": true, "setup.py": false,
		"README.md": false, "a.txt": false, "a.json": false, "a.css": false, "q.sql": false, "a.g": false,
		"vite.config.ts": false, ".eslintrc.js": false, "docs/conf.py": false, "testdata/broken.go": false, ".githooks/pre-commit": false,
	} {
		if got := IsSource(file, []byte("#!/bin/sh\n")); got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
	if IsSource("Makefile", []byte("all:\n")) {
		t.Error("a Makefile counts as source")
	}
}

func TestUnparsableKeepsWhatDecidesWhetherAFileIsBuilt(t *testing.T) {
	got := string(Unparsable([]byte("/* A\r\nlicence. */\r\n\r\n//go:build windows\r\n\r\npackage a\r\n// later\r\n")))
	if !strings.HasPrefix(got, "/* A\r\nlicence. */\r\n\r\n//go:build windows\r\n") || strings.Contains(got, "package") || strings.Contains(got, "later") {
		t.Errorf("got %q", got)
	}
}

func TestLocated(t *testing.T) {
	files := []string{"a.go", "sub/a.go", "src/x/b.py", "src/Main.java", "lib/c.ts", "run.sh", "one/same.rs", "two/same.rs"}
	for output, want := range map[string][]string{
		"./a.go:2:1: expected 'package'":                {"a.go"},
		"sub/a.go:2:1: expected 'package'":              {"sub/a.go"},
		`  File "src/x/b.py", line 2`:                   {"src/x/b.py"},
		"E  x/b.py:2: SyntaxError":                      {"src/x/b.py"},
		"[ERROR] src/Main.java:[2,1] class":             {"src/Main.java"},
		"lib/c.ts(2,1): error TS1109":                   {"lib/c.ts"},
		"SyntaxError: lib/c.ts: Unexpected token (2:0)": {"lib/c.ts"},
		"run.sh: 2: Syntax error":                       {"run.sh"},
		"compiling a.go sub/a.go run.sh":                nil,
		"same.rs:2:1 could be either":                   nil,
		"/usr/lib/go/src/other/a.go:12 +0x1d":           nil,
		" lib/c.ts | 100 | 100\n--> one/same.rs:2":      {"one/same.rs"},
	} {
		if got := filesNamedIn(output, files); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", output, got, want)
		}
	}
}

// Whatever a failure names, every file ends up on the right side.
func TestSearch(t *testing.T) {
	files, read := []string{"a.go", "b.go", "c.go", "d.go", "e_test.go", "f_test.go"}, []string{"b.go", "d.go", "e_test.go"}
	for name, c := range map[string]struct{ named, probes int }{"none": {0, 10}, "the first": {1, 5}, "all": {9, 4}} {
		search, probes := NewSearch(files), 0
		for ; len(search.Next()) > 0; probes++ {
			hit := slices.DeleteFunc(slices.Clone(search.Next()), func(file string) bool { return !slices.Contains(read, file) })
			if len(hit) == 0 {
				search.Learn(nil)
				continue
			}
			search.Learn(&Result{Start: strings.Join(append(hit[:min(len(hit), c.named)], ""), ":1:1: bad\n")})
		}
		want := run.Reach{Read: read, Unchecked: []string{"a.go", "c.go", "f_test.go"}}
		if got := search.Reach(); !reflect.DeepEqual(got, want) || probes > c.probes {
			t.Errorf("a failure names %s: got %+v in %d probes", name, got, probes)
		}
	}
	search := NewSearch(files)
	search.Learn(&Result{Start: "b.go:1"})
	if got := search.Reach(); len(got.Undecided) != 5 || len(got.Unchecked) != 0 {
		t.Errorf("cut short, it gives %+v", got)
	}
}
