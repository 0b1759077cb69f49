package text

import (
	"encoding/json"
	"html"
	"math/rand/v2"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	keys := []string{"agent", "agents", "checks", "check_parallel", "parallel"}
	for name, c := range map[string]struct{ got, want string }{
		"UTF-8 with a mark":  {Decode([]byte("\xef\xbb\xbfé\r\nb\r\n")), "é\nb\n"},
		"UTF-16 LE":          {Decode([]byte("\xff\xfe\xe9\x00\r\x00\n\x00")), "é\n"},
		"UTF-16 BE":          {Decode([]byte("\xfe\xff\x00\xe9")), "é"},
		"old Mac line ends":  {Decode([]byte("a\rb\r")), "a\nb\n"},
		"one byte":           {Decode([]byte("a")), "a"},
		"a broken byte":      {Decode([]byte("a\xffb")), "a\ufffdb"},
		"colours":            {Plain("\x1b[1;31mred\x1b[0m\tok\n"), "red\tok\n"},
		"a link":             {Plain("\x1b]8;;http://x\x1b\\here\x1b]8;;\a"), "here"},
		"an endless title":   {Plain("\x1b]0;a\nrest\a"), "0;a\nrest"},
		"a character set":    {Plain("\x1b(Ba\x1bcb\x1b"), "ab"},
		"overwriting":        {Plain("bad\rgood\b\r\n"), "bad\ngood\n"},
		"C1 and bidi":        {Plain("a\u009b\u202e\u2066b\x9b"), "ab\ufffd"},
		"other scripts":      {Plain("日本語 👩\u200d💻"), "日本語 👩\u200d💻"},
		"the first line":     {Line("\n \x1b[0m\n  a\tb \rc\nd", 9), "a b"},
		"a line that fits":   {Line("ééé", 3), "ééé"},
		"a long line":        {Line("éééé", 3), "éé…"},
		"a line of words":    {Line("shown in the list without", 22), "shown in the list…"},
		"up to a whole word": {Line("shown in the list without", 18), "shown in the list…"},
		"a long last word":   {Line("see internal/core/text", 12), "see interna…"},
		"no room for a line": {Line("abc", 0), ""},
		"a short tail":       {Tail("abc", 3), "abc"},
		"a tail of lines":    {Tail("first\nsecond one\n", 13), "second one\n"},
		"a tail of runes":    {Tail("ééé", 3), "é"},
		"no room for a tail": {Tail("ab\n", 0), ""},
		"a slug":             {Slug("  Don't fix Café $(rm) ../../x.lock", 60), "dont-fix-cafe-rm-x-lock"},
		"a slug of words":    {Slug("fix shell injection", 12), "fix-shell"},
		"a slug of one word": {Slug("abcdef", 3), "abc"},
		"no letters":         {Slug("日本語", 20), "work"},
		"a plain word":       {ShellQuote("a/b-1.go"), "a/b-1.go"},
		"a path as a glob":   {EscapeGlob(`a/[id]{*?}\.go`), `a/\[id\]\{\*\?\}\\.go`},
		"a typo":             {Nearest("pqrallel", keys), "parallel"},
		"the wrong case":     {Nearest("Agents", keys), "agents"},
		"a clipped word":     {Nearest("para", keys), "parallel"},
		"nothing near":       {Nearest("zebra", keys), ""},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}

func TestShellQuoteSurvivesAShell(t *testing.T) {
	for _, word := range []string{"", "a b", "it's", "$(echo x)`echo y`", "a\nb", "*", "~", "a;b", `\`, "#"} {
		got, err := exec.Command("sh", "-c", `printf '[%s]' `+ShellQuote(word)).Output()
		if err != nil || string(got) != "["+word+"]" {
			t.Errorf("%q came back as %q, %v", word, got, err)
		}
	}
}

func TestMaskerKnowsKeysFromSettings(t *testing.T) {
	for variable, secret := range map[string]bool{
		"ANTHROPIC_API_KEY=%": true, "GH_TOKEN=%": true, "PGPASSWORD=%": true, "SECRET_KEY_BASE=%": true, "npm_config__authToken=%": true,
		"DATABASE_URL=postgres://me:%@db/app": true, "DEPLOY_KEY=first line\n%\n": true,
		"GIT_AUTHOR_NAME=%": false, "SSH_AUTH_SOCK=%": false, "TOKEN_FILE=%": false, "GIT_CONFIG_KEY_0=%": false,
		"PWD=%": false, "KEYBOARD=%": false, "URL=http://host:%/a@b": false,
	} {
		got := NewMasker([]string{strings.ReplaceAll(variable, "%", "made-up-value")}).Mask("a made-up-value b")
		if masked := got == "a *** b"; masked != secret {
			t.Errorf("%q: got %q", variable, got)
		}
	}
	if got := NewMasker([]string{"USE_TOKEN=true"}).Mask("true"); got != "true" {
		t.Errorf("a short value was masked: %q", got)
	}
}

func TestMaskingDoesNotDependOnHowWritesAreDivided(t *testing.T) {
	secrets := []string{"abababab", "ababababcc", "ccccabab"}
	m := NewMasker([]string{"A_KEY=" + secrets[0], "B_KEY=" + secrets[1], "C_KEY=" + secrets[2]})
	reference := strings.NewReplacer(secrets[1], masked, secrets[0], masked, secrets[2], masked)
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var in, out strings.Builder
		for range 20 {
			in.WriteString([]string{"ab", "abab", "cc", " "}[random.IntN(4)])
		}
		w := m.Writer(&out)
		for rest := in.String(); rest != ""; {
			n := min(1+random.IntN(12), len(rest))
			if _, err := w.Write([]byte(rest[:n])); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		want := reference.Replace(in.String())
		if err := w.Close(); err != nil || out.String() != want || m.Mask(in.String()) != want {
			t.Fatalf("%q: wrote %q, masked %q, want %q (%v)", in.String(), out.String(), m.Mask(in.String()), want, err)
		}
	}
}

func TestWriterHoldsBackOnlyWhatCouldBeAKey(t *testing.T) {
	var out strings.Builder
	_, err := NewMasker([]string{"API_KEY=sk-made-up"}).Writer(&out).Write([]byte("working\nsk-ma"))
	if err != nil || out.String() != "working\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestSecretsAreMaskedHoweverTheyAreEscaped(t *testing.T) {
	const secret, tail = `a&b<c>d"e\f'g zq4711`, "zq4711"
	masker := NewMasker([]string{"DB_PASSWORD=" + secret})
	once, _ := json.Marshal(secret)
	twice, _ := json.Marshal(string(once))
	for _, printed := range []string{secret, string(once), string(twice), strconv.Quote(secret), url.QueryEscape(secret), html.EscapeString(secret), ShellQuote(secret)} {
		if got := masker.Mask(printed); strings.Contains(got, tail) {
			t.Errorf("%s shows as %s", printed, got)
		}
	}
	type nested struct{ Words map[string][]*string }
	shown := nested{map[string][]*string{"said": {new("use " + secret)}}}
	if got := *Masked(masker, shown).Words["said"][0]; got != "use ***" || !strings.Contains(*shown.Words["said"][0], tail) {
		t.Errorf("the copy says %q, and the original %q", got, *shown.Words["said"][0])
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("\x1b[31ma\x1b]0;b\a\r\n\xc2\x1b[m\x9b\u202e", 3)
	f.Add("", -1)
	f.Fuzz(func(t *testing.T, s string, limit int) {
		unsafe := func(r rune) bool {
			return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
		}
		plain := Plain(s)
		if !utf8.ValidString(plain) || strings.ContainsFunc(plain, unsafe) || Plain(plain) != plain {
			t.Errorf("Plain(%q) = %q", s, plain)
		}
		if line := Line(s, limit); utf8.RuneCountInString(line) > max(limit, 0) || strings.Contains(line, "\n") {
			t.Errorf("Line(%q, %d) = %q", s, limit, line)
		}
		if tail := Tail(plain, limit); len(tail) > max(limit, 0) || !utf8.ValidString(tail) {
			t.Errorf("Tail(%q, %d) = %q", plain, limit, tail)
		}
		if slug := Slug(s, limit); len(slug) > max(limit, 0) || strings.Trim(slug, "-") != slug {
			t.Errorf("Slug(%q, %d) = %q", s, limit, slug)
		}
	})
}

func TestADevelopmentPasswordDoesNotGarbleARequest(t *testing.T) {
	masker := NewMasker([]string{"POSTGRES_PASSWORD=postgres", "DB_PASSWORD=supersecret"})
	if got, want := masker.Mask("psql -U postgres with supersecret"), "psql -U postgres with ***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnOpeningCommentIsNoTitle(t *testing.T) {
	for request, want := range map[string]string{
		"<!-- Made by a tool -->\r\n<!-- two\nlines -->\n# Export notes\n": "Export notes",
		"<!-- nothing else -->": "<!-- nothing else -->",
		"<!-- is not escaped":   "<!-- is not escaped",
	} {
		if got := Title(request, 80); got != want {
			t.Errorf("Title(%q) = %q, want %q", request, got, want)
		}
	}
}
