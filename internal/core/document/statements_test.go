package document

import (
	"slices"
	"strings"
	"testing"
)

func TestStatements(t *testing.T) {
	long := strings.Repeat("It is slow, e.g. on v1.2 of the driver, ", 8)
	got := Statements("# Found\r\n\r\nSQLite locks\r\nthe file.\r\n- WAL helps\r\n  a lot\r\n1. Call it so:\r\n\r\n```go\r\n- open()\r\n```\r\n\r\n" + long + "always. " + long + "still.")
	want := []string{"SQLite locks\nthe file.", "WAL helps\n  a lot", "Call it so:\n```go\n- open()\n```", long + "always.", long + "still."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWithoutEmptiness(t *testing.T) {
	for prose, want := range map[string]string{
		"The repository is empty. Use Go.":                                      "Use Go.",
		"Use Go. The repo is currently empty but for README.md. Go on.":         "Use Go. Go on.",
		"- The project has no code yet, so start with go.mod":                   "- so start with go.mod",
		"Seen: the repository is empty (one commit, no files); Python is 3.11.": "Seen: Python is 3.11.",
		"Exit 1 if the repository is empty.":                                    "Exit 1 if the repository is empty.",
	} {
		if got := WithoutEmptiness(prose); got != want {
			t.Errorf("%q became %q", prose, got)
		}
	}
}
