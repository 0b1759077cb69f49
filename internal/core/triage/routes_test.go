package triage

import (
	"errors"
	"strings"
	"testing"

	"muster/internal/core/fail"
	"muster/internal/core/yamlfile"
)

func TestOverlay(t *testing.T) {
	for _, c := range []struct{ routes, request, want string }{
		{"types:\n  security:\n    words: [vault]\n", "Fix the crash in the vault", "type=security risk=high"},
		{"\ufefftypes:\r\n\r\n  security:\r\n    words:\r\n      - Vault\r\n", "Fix the crash in the vaults", "type=security"},
		{"risk: {critical: {paths: ['ledger/**']}}", "Fix the crash in src/ledger/a/b.go", "risk=critical"},
		{"risk: {critical: {paths: ['*.ledger']}}", "Fix the crash in main.ledger", "risk=critical"},
		{"risk: {critical: {words: payroll, paths: ['!*']}}", "Fix the crash in payroll", "risk=critical"},
		{"risk: {critical: {paths: ['!auth/']}}", "Fix the crash in src/Auth/login.txt", "risk=high"},
		{"entries: {audit: {words: ['^kick the tyres|tires']}}", "Please kick the tires", "entry=audit"},
		{"# nothing\n", typo, "level=trivial"},
		{"teams: {anything: [at, all]}\ntypes:\n", typo, "level=trivial"},
	} {
		r, err := ParseRoutes(c.routes)
		if err != nil {
			t.Errorf("%q: %v", c.routes, err)
			continue
		}
		expect(t, c.request, r.Assess(c.request, NewRepository(tree), Pins{}, Preferences{}), c.want)
	}
}

func TestMistakesInRoutes(t *testing.T) {
	for routes, want := range map[string]string{
		"\n\ntyps: {}":                            `line 3: unknown key "typs"; did you mean "types"?`,
		"types:\n  security:\n    wrods: [a]":     `line 3: unknown key "types.security.wrods"; did you mean "words"?`,
		"risk:\n  zzzzzzzz: {}":                   "valid: critical, high, medium",
		"types: [a]":                              "line 1: types: expected one of the keys security",
		"types:\n  feature:\n    words: {a: b}":   "line 3: types.feature.words: expected a list",
		"risk:\n  high:\n    paths: ['[a']":       `line 3: risk.high.paths: "[a" is not a path pattern`,
		"types:\n  feature:\n    words: ['* x']":  "is not a phrase",
		"types:\n  feature:\n    words: ['!xyz']": `cannot remove "xyz"`,
		"types:\n  feature: [":                    "line 2",
	} {
		_, err := ParseRoutes(routes)
		if coded, ok := errors.AsType[*fail.Error](err); !ok || coded.Code != fail.ParamValidation || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", routes, err, want)
		}
	}
}

func FuzzParseRoutes(f *testing.F) {
	f.Add("types: {feature: {words: ['^a|b * c', 'x * * y']}}")
	f.Add("risk: {high: {paths: ['/', '**', 'a/']}}")
	f.Fuzz(func(_ *testing.T, source string) {
		if r, err := ParseRoutes(source); err == nil {
			r.Assess("a x c y in src/a.go", nil, Pins{}, Preferences{})
		}
	})
}

// BenchmarkLoad does what a command does once: it parses the built-in file, builds the routes, and assesses one request.
func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		if _, err := yamlfile.Parse(builtInRoutes); err != nil { // load parses it only the first time.
			b.Fatal(err)
		}
		r, err := load("")
		if err != nil {
			b.Fatal(err)
		}
		r.Assess(crash, nil, Pins{}, Preferences{})
	}
}
