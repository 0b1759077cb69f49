package triage

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var tree = []string{
	".githooks/pre-commit", ".github/workflows/ci.yml", "AUTHORS", "README.md", "Dockerfile", "docs/auth/README.md",
	"src/Auth/login.txt", "src/app.txt", "src/notes.go", "src/Controllers/Orders.cs", "check.sh",
}

func routes(t testing.TB) *Routes {
	t.Helper()
	r, err := ParseRoutes("")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func assess(t testing.TB, request string, pins Pins) Assessment {
	t.Helper()
	r := routes(t)
	return r.Assess(request, NewRepository(tree), pins, Preferences{})
}

// describe lists an assessment's values as testdata/requests.txt writes them.
func describe(a Assessment) []string {
	sure := "sure"
	if a.Unsure {
		sure = "unsure"
	}
	return strings.Fields(fmt.Sprintf("type=%s entry=%s level=%s risk=%s breadth=%s autonomy=%s mode=%s style=%s certainty=%s",
		a.Type, a.Entry, a.Level, a.Risk, a.Breadth, a.Autonomy, a.Mode, a.Style, sure))
}

// expect checks values written as name=value, name=one|other or name!=value.
func expect(t *testing.T, request string, a Assessment, wanted string) {
	t.Helper()
	got := describe(a)
	for want := range strings.FieldsSeq(wanted) {
		name, values, _ := strings.Cut(want, "=")
		name, negated := strings.CutSuffix(name, "!")
		holds := slices.ContainsFunc(strings.Split(values, "|"), func(v string) bool { return slices.Contains(got, name+"="+v) })
		if holds == negated {
			t.Errorf("%.200q: want %s, because %s", request, want, strings.Join(a.Reasons, "; "))
		}
	}
}

func TestAssess(t *testing.T) {
	f, err := os.Open("testdata/requests.txt")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	wanted := ""
	for lines := bufio.NewScanner(f); lines.Scan(); {
		line := lines.Text()
		if request, ok := strings.CutPrefix(line, "  "); ok {
			request = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(request)
			a := assess(t, request, Pins{})
			expect(t, request, a, wanted)
			saved := "\ufeff\r\n" + strings.ReplaceAll(request, "\n", "\r\n") + "\r\n"
			if got := assess(t, saved, Pins{}); !slices.Equal(describe(got), describe(a)) {
				t.Errorf("%q as Windows saves it: got %v, want %v", request, describe(got), describe(a))
			}
		} else if !strings.HasPrefix(line, "#") {
			wanted = line
		}
	}
}
