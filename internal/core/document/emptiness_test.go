package document

import "testing"

func TestWithoutEmptiness(t *testing.T) {
	for prose, want := range map[string]string{
		"The repository is empty. There are no tests yet. Use Go.":              "Use Go.",
		"Use Go. The repo is currently empty but for README.md. Go on.":         "Use Go. Go on.",
		"- The project has no code yet, so start with go.mod":                   "- so start with go.mod",
		"Seen: the repository is empty (one commit, no files); Python is 3.11.": "Seen: Python is 3.11.",
		"This is a greenfield project. Use Go.":                                 "Use Go.",
		"Exit 1 if the repository is empty. An empty project is an error.":      "Exit 1 if the repository is empty. An empty project is an error.",
	} {
		if got := WithoutEmptiness(prose); got != want {
			t.Errorf("%q became %q", prose, got)
		}
	}
}
