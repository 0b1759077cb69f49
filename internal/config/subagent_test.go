package config

import (
	"slices"
	"strings"
	"testing"

	"muster/internal/core/fail"
	"muster/internal/core/settings"
)

var frontMatters = map[string]Subagent{
	"name: a\ntools: Read, Grep\nmodel: small # cheap":                   {Tools: []string{"Read", "Grep"}, Model: "small"},
	"name: 'a'\ntools: [Read, \"Grep\"]\nmodel: inherit":                 {Tools: []string{"Read", "Grep"}},
	"name: a\ntools:\n- Read\n\n# and\n- Grep\n**Extends**: base":        {Tools: []string{"Read", "Grep"}},
	"name: a\ntools: Read Bash(git log:*, x)\ndisallowedTools: [Edit]":   {Tools: []string{"Read", "Bash(git log:*, x)"}, Denied: []string{"Edit"}},
	"name: a\ntools: [Read, Grep":                                        {Tools: []string{"Read", "Grep"}},
	"name: a\ntools: *":                                                  {},
	"description: Use it: now\n<example>\nuser: \"hi\nname: a\nmodel: m": {Model: "m"},
	"description: |\n  model: not this\nname: a\nhooks:\n  tools: no":    {},
}

func TestFrontMatterNeedNotBeStrictYAML(t *testing.T) {
	for head, want := range frontMatters {
		want.Name, want.Prompt = "a", "Look.\n---\nAgain."
		equal(t, parseSubagent("\n--- \n"+head+"\n---\n\nLook.\n---\nAgain.\n"), want)
	}
	for _, other := range []string{"", "# Agents\n---\nname: a\n---\n", "---\nname: a\n", "---\ntitle: Notes\n---\n"} {
		equal(t, parseSubagent(other).Name, "")
	}
}

func FuzzParseSubagent(f *testing.F) {
	for head := range frontMatters {
		f.Add("---\n" + head + "\n---\nLook.")
	}
	f.Fuzz(func(t *testing.T, source string) {
		s := parseSubagent(source)
		if !strings.Contains(source, s.Prompt) || slices.Contains(append(s.Tools, s.Denied...), "") || s.Model == inherit {
			t.Errorf("got %+v", s)
		}
	})
}

func team() files {
	return files{
		".claude/agents/README.md":      "# Our agents\n",
		".claude/agents/deep/other.md":  "\ufeff---\r\nname: auditor\r\ntools: Read\r\nmodel: large\r\n---\r\nThe project's.\r\n",
		".claude/agents/huge.md":        strings.Repeat("x", 1<<20),
		"../.claude/agents/auditor.md":  "---\nname: auditor\n---\nThe user's.",
		"../.claude/agents/licences.md": "---\nname: licences\ndisallowedTools: Bash\n---\nRead them.",
	}
}

func TestSubagentsAreRoles(t *testing.T) {
	f := team()
	f["muster.yaml"] = "roles: {security: {use: auditor}, qa: {use: auditor, model: own}, licences: {agent: codex}}\nsteps: {legal: {role: licences}}"
	loaded := f.load(t, Flags{})
	equal(t, loaded.Settings.Roles, map[string]settings.Role{
		"security": {Use: "auditor", Model: "large", Prompt: "The project's.", Tools: []string{"Read"}},
		"qa":       {Use: "auditor", Model: "own", Prompt: "The project's.", Tools: []string{"Read"}},
		"licences": {Use: "licences", Agent: "codex", Prompt: "Read them.", Denied: []string{"Bash"}},
	})
	shows(t, loaded, "roles.security.model", "large", "other.md")

	found, problems := Subagents(f.write(t))
	equal(t, []int{len(found), len(problems)}, []int{2, 1})
}

func TestAnUnknownSubagent(t *testing.T) {
	f := team()
	for source, want := range map[string]string{"roles: {qa: {use: auditer}}": `"auditor"?`, "steps: {s: {role: securty}}": `"security"?`} {
		f["muster.yaml"] = source
		_, err := f.try(t, Flags{})
		refused(t, err, fail.MissingTool, "muster.yaml line 1", want, "huge.md")
	}
}
