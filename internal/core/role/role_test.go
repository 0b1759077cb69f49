package role

import (
	"strings"
	"testing"
)

func TestCanonical(t *testing.T) {
	for name, want := range map[string]string{
		"developer": "developer", "implementer": "developer", "Tech Writer": "writer", "story_engineer": "planner",
		"researcher-lead": "research-lead", "QA": "qa", "astrologer": "", "": "", "../role": "",
	} {
		if got, known := Canonical(name); got != want || known != (want != "") {
			t.Errorf("Canonical(%q) = %q, %v; want %q", name, got, known, want)
		}
	}
}

func TestEachRoleHasOneShortPrompt(t *testing.T) {
	for _, name := range Names() {
		if prompt := Prompt(name); !strings.HasPrefix(prompt, "You ") || len(prompt) > 1200 {
			t.Errorf("%s has a prompt of %d bytes: %.40q", name, len(prompt), prompt)
		}
	}
	if files, err := prompts.ReadDir("prompts"); err != nil || len(files) != len(Names()) {
		t.Errorf("%d prompts for %d roles (%v)", len(files), len(Names()), err)
	}
	if Prompt("implementer") != Prompt("developer") || Prompt("astrologer") != "" {
		t.Error("an alias must have its role's prompt, and an unknown name none")
	}
}

func TestOnlyWebAndLibraryWorkersUseTheWeb(t *testing.T) {
	for _, name := range append(Names(), "astrologer") {
		if want := name == "researcher-web" || name == "researcher-library"; Web(name) != want {
			t.Errorf("Web(%q) = %v", name, !want)
		}
	}
}
