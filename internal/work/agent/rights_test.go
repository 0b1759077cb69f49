package agent

import (
	"slices"
	"strings"
	"testing"
)

func TestSubagentFilesOnlyNarrow(t *testing.T) {
	for want, c := range map[string]Call{
		"":                               {Access: None, Web: true, Tools: []string{"Read", "WebFetch"}},
		"Read":                           {Access: Read, Tools: []string{"Read", "Write", "WebFetch", "Task"}},
		"Read Grep Glob Bash":            {Access: Read, Tools: []string{"*"}},
		"Read Grep Glob":                 {Access: Run, Denied: []string{"Bash"}},
		"Read Grep Glob Edit Write":      {Access: Write, Denied: []string{"Bash"}},
		"Bash WebSearch":                 {Access: Write, Web: true, Tools: []string{"Bash(make:*)", "WebSearch"}},
		"Read Grep Glob Bash Edit Write": {Access: Write},
	} {
		if got := strings.Join(c.tools(), " "); got != want {
			t.Errorf("%+v: got %q, want %q", c, got, want)
		}
	}
	// An agent that knows no finer rules loses the whole tool.
	c := Call{Access: Write, Tools: []string{"Read", "Edit", "Bash(make:*)", "mcp__a", "mcp__b__look"}}
	if got := c.deniedTools(opencodeTools); !slices.Contains(got, "bash") || slices.Contains(got, "edit") || !c.mayUseServer("a") || c.mayUseServer("b") || c.mayUseAnyServer() {
		t.Errorf("withheld only %q", got)
	}
}

func TestIsGitQuery(t *testing.T) {
	for command, want := range map[string]bool{
		"git diff": true, "git --no-pager log --format='%h %s' a1..HEAD~2 -- café/x.go": true, "git show HEAD:a.txt": true,
		"git diff >a": false, "git diff --output=a": false, "git diff --o'ut'put=a": false, "git diff; rm a": false, "git diff\nrm a": false,
		"git diff $(rm a)": false, "git difftool": false, "git -c core.pager=rm log": false, "git checkout .": false, "": false,
	} {
		if isGitQuery(command) != want {
			t.Errorf("%q: want %v", command, want)
		}
	}
}
