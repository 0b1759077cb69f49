package github

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"muster/internal/publish"
)

var notes = Repo{"github.com", "acme", "notes"}

func TestIssueRefs(t *testing.T) {
	for words, want := range map[string]string{
		"123": "#123", "#123\r\n\n": "#123", "ACME/Notes#7": "#7", "acme/site#7": "acme/site#7",
		"https://www.github.com/acme/notes/issues/7#issuecomment-1": "#7",
		"github.com/acme/site/issues/7/":                            "acme/site#7",
		"https://git.example.com/acme/site/issues/7?x=1":            "https://git.example.com/acme/site/issues/7",
		"http://127.0.0.1:8080/acme/site/issues/7":                  "https://127.0.0.1:8080/acme/site/issues/7",

		"": "", "0": "", "-1": "", "12x": "", "7/issue.json": "", "--repo/x#1": "", "acme/..#1": "", "https://github.com/acme/notes": "",
	} {
		got := ""
		if ref, ok := ParseIssueRef(words, "github.com"); ok {
			got = ref.From(notes)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", words, got, want)
		}
	}
}

func FuzzIssueRef(f *testing.F) {
	f.Add("https://github.com/acme/site/issues/7")
	f.Add("acme/site#7")
	f.Fuzz(func(t *testing.T, words string) {
		ref, ok := ParseIssueRef(words, "github.com")
		if !ok {
			return
		}
		if name := ref.Repo.String(); name[0] == '-' || strings.ContainsAny(name, " \n?#{") || strings.Trim(ref.Number, "0123456789") != "" {
			t.Errorf("%q gives the unsafe %+v", words, ref)
		}
	})
}

func TestRemoteAddresses(t *testing.T) {
	config := filepath.Join(t.TempDir(), "gitconfig")
	const rules = `[url "https://github.com/"]
insteadOf = hub:
[url "/srv/git/"]
insteadOf = disk:
insteadOf = https://github.com/acme/
insteadOf = https://git.example.com/
`
	if err := os.WriteFile(config, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	client := Client{Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + config}}
	for address, want := range map[string]Repo{
		"git@github.com:acme/notes.git":                 notes,
		"ssh://git@ssh.github.com:443/acme/notes.git":   notes,
		"https://user:secret@GitHub.com/acme/notes/":    notes,
		"https://git.example.com/acme/notes.github.git": {"git.example.com", "acme", "notes.github"},
		"http://127.0.0.1:8080/acme/notes.git":          {"127.0.0.1:8080", "acme", "notes"},
		"hub:acme/notes":                                notes,
		"disk:acme/notes":                               {},
		"https://github.com/acme/mirrored":              {"github.com", "acme", "mirrored"},
		"/srv/git/notes.git":                            {},
		"srv/git/notes.git":                             {},
		"file:///srv/notes.git":                         {},
		"https://example.com/a/b/c.git":                 {},
	} {
		if got, _ := client.RepoAt(t.Context(), address); got != want {
			t.Errorf("%s: got %v, want %v", address, got, want)
		}
	}
}

func TestSavedIssueIsReadAsSaved(t *testing.T) {
	const clean = "{\n\"url\": \"https://github.com/acme/notes/issues/7\",\n\"title\": \"Café\",\n\"body\": \"a\\r\\nb\"}\n"
	wide := []byte{0xff, 0xfe}
	for _, r := range clean {
		wide = append(wide, byte(r), byte(r>>8))
	}
	for _, saved := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), string(wide)} {
		issue, err := parseIssue("issue.json", []byte(saved), "")
		if err != nil || issue.Request() != "Café (#7)" || issue.Material() != "Café\n\na\nb" {
			t.Errorf("%q: got %q, %q, %v", saved, issue.Request(), issue.Material(), err)
		}
	}
}

func TestBodyKeepsWhatPeopleWrote(t *testing.T) {
	edited := strings.ReplaceAll("Before\n"+withBody("", "old"+closing+"older")+"\nAfter", "\n", "\r\n")
	if got, want := withBody(edited, "new"), "Before\n"+opening+"new"+closing+"\nAfter"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := withBody("Rewritten", "new"), "Rewritten\n\n"+opening+"new"+closing; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	long := withBody(edited, "Closes #7\n"+strings.Repeat("é", maxBody))
	if len(long) > maxBody || !utf8.ValidString(long) || !strings.Contains(long, "Closes #7") || !strings.HasSuffix(long, "After") {
		t.Errorf("a long body has %d bytes, and ends %q", len(long), long[len(long)-100:])
	}
}

func TestPassingFailures(t *testing.T) {
	const head = "HTTP/2.0 403 Forbidden\nDate: Thu, 01 Jan 1970 00:16:40 GMT\r\n"
	for _, c := range []struct{ said, headers, want string }{
		{"gh: API rate limit exceeded (HTTP 403)", "X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 1599\r\n", "10m0s"},
		{"gh: You have exceeded a secondary rate limit (HTTP 403)", "Retry-After: 30\r\nX-Ratelimit-Remaining: 9\r\nX-Ratelimit-Reset: 1599\r\n", "30s"},
		{"gh: HTTP 429", "", "1m0s"},
		{"gh: HTTP 503", "Retry-After: Thu, 01 Jan 1970 00:16:45 GMT\r\n", "5s"},
		{"error connecting to api.github.com", "", "0s"},
		{"gh: Resource not accessible by integration (HTTP 403)", "", "never"},
	} {
		header, body := splitResponse([]byte(head + c.headers + "\r\n{}"))
		got := "never"
		if failure, ok := errors.AsType[*publish.Unavailable](passingFailure("look", c.said, header, time.Now())); ok {
			got = failure.Wait.String()
		}
		if got != c.want || string(body) != "{}" {
			t.Errorf("%s: try again %s, not %s; the body is %q", c.said, got, c.want, body)
		}
	}
}
