package document

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"muster/internal/core/lists"
)

var (
	lengths = map[string]int{
		"src/app.go": 10, "Makefile": 3, "bin/deploy": 2, "bin/node": 1, "app/[id]/(g)/page.tsx": 4, "docs/my notes.md": 5, "notes.md": 1,
		"docs/D-042.md": 2, "it's, (odd).txt": 2,
	}
	citable = FilesOf(slices.Collect(maps.Keys(lengths)))
)

func TestMarkCitations(t *testing.T) {
	// A ✗ stands where a mark belongs.
	for _, marked := range []string{
		"see src/app.go:10.", "see `./src/app.go:2-9`", "see src/app.go:3:14", "see src/app.go:11✗.", "see `src/app.go:9-11`✗",
		"(src/gone.go:1✗, Makefile:3)", "src/app.go:0✗ and Makefile:4✗", "app.go:10, src/app.go#L11✗, bin/deploy:3✗",
		"at 10:30, on localhost:8080", "https://example.org:8443/a.go", "https://example.org/notes.md#L9", "db.example.com:5432, 10.0.0.1:80",
		"/app/src/app.go:2, but /usr/lib/src/app.go:2✗",
		"the image library/node:22, or node:22",
		"`app/[id]/(g)/page.tsx:4` app/[id]/(g)/page.tsx:5✗ (app/[id]/(x)/page.tsx:1✗)",
		"in docs/my notes.md:5, `docs/my notes.md:6`✗ and my notes.md:5, but notes.md:5✗",
		"[a](docs/my%20notes.md:3) [b](<docs/my notes.md:4>)", `[a](gone.go:3)✗ [b](<docs/no such.md:4>)✗ [c](gone.go:3 "why")✗`,
	} {
		want := strings.ReplaceAll(marked, "✗", NotFound)
		for _, prose := range []string{strings.ReplaceAll(marked, "✗", ""), want} {
			if got := citable.MarkCitations(prose, func(file string) int { return lengths[file] }, func(path string) bool { return strings.HasPrefix(path, "/usr/") }); got != want {
				t.Errorf("%q: got %q, want %q", prose, got, want)
			}
		}
	}
}

func TestWhereACitationBegins(t *testing.T) {
	for prose, want := range map[string]string{
		"in docs/my notes.md:5 and notes.md:1":    "docs/my notes.md:5|notes.md:1",
		"(app/[id]/(g)/page.tsx#L1-L2)":           "app/[id]/(g)/page.tsx#L1-L2",
		"so it's, (odd).txt:2 says":               "it's, (odd).txt:2",
		"/etc is not src/app.go:1":                "src/app.go:1",
		"|docs/D-042.md:2|as D-043 and gone.go:1": "docs/D-042.md:2|D-043|gone.go:1",
	} {
		got := lists.Map(citable.References(prose), func(r Reference) string { return prose[r.Start:r.End] })
		if strings.Join(got, "|") != want {
			t.Errorf("%q cites %q", prose, got)
		}
	}
}

func TestAnEndFindsOnlyAFileThatAloneHasIt(t *testing.T) {
	paths := []string{"x/one/index.ts", "x/one/index.ts", "x/two/index.ts", "y/two/index.ts", "x/main.ts", "main.ts", "y/main.ts"}
	for range 2 {
		slices.Reverse(paths)
		for written, want := range map[string]string{"one/index.ts": "x/one/index.ts", "ne/index.ts": "", "two/index.ts": "", "index.ts": "", "main.ts": "main.ts"} {
			if got := FilesOf(paths).Find(written); got != want {
				t.Errorf("%s is taken for %q, want %q", written, got, want)
			}
		}
	}
}

func BenchmarkCitationsAmongNamesakes(b *testing.B) {
	var paths []string
	for i := range 5000 {
		paths = append(paths, fmt.Sprintf("src/part%d/index.ts", i))
	}
	prose := strings.Repeat(strings.Repeat("a word ", 25)+"src/part7/index.ts:1 ", 100)
	for b.Loop() {
		FilesOf(paths).References(prose)
	}
}
