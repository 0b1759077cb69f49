package document

import "testing"

func TestMarkCitations(t *testing.T) {
	files := map[string]int{"src/app.go": 10, "Makefile": 3, "app/[id]/(g)/page.tsx": 4, "docs/my notes.md": 5}
	for prose, want := range map[string]string{
		"see src/app.go:10.":               "see src/app.go:10.",
		"see `./src/app.go:2-9`":           "see `./src/app.go:2-9`",
		"see src/app.go:3:14":              "see src/app.go:3:14",
		"see src/app.go:11.":               "see src/app.go:11" + NotFound + ".",
		"see `src/app.go:9-11`":            "see `src/app.go:9-11`" + NotFound,
		"(src/gone.go:1, Makefile:3)":      "(src/gone.go:1" + NotFound + ", Makefile:3)",
		"src/app.go:0 and Makefile:4":      "src/app.go:0" + NotFound + " and Makefile:4" + NotFound,
		"at 10:30, on localhost:8080":      "at 10:30, on localhost:8080",
		"https://example.org:8443/a.go":    "https://example.org:8443/a.go",
		"db.example.com:5432, 10.0.0.1:80": "db.example.com:5432, 10.0.0.1:80",
		"`app/[id]/(g)/page.tsx:4`":        "`app/[id]/(g)/page.tsx:4`",
		"in `docs/my notes.md:5`":          "in `docs/my notes.md:5`",
		"see docs/my notes.md:6":           "see docs/my notes.md:6" + NotFound,
		"[a](docs/my%20notes.md:3)":        "[a](docs/my%20notes.md:3)",
		"[a](<docs/my notes.md:4>)":        "[a](<docs/my notes.md:4>)",
		"the image library/node:22":        "the image library/node:22",
	} {
		if got := MarkCitations(prose, func(path string) int { return files[path] }); got != want {
			t.Errorf("%q: got %q, want %q", prose, got, want)
		}
	}
}
