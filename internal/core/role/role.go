// Package role names the members of a team and holds the prompt of each.
package role

import (
	"embed"
	"slices"
	"strings"

	"muster/internal/core/lists"
)

//go:embed prompts/*.md
var prompts embed.FS

type entry struct {
	name    string
	aliases []string
	web     bool
}

var roles = []entry{
	{name: "analyst"},
	{name: "researcher"},
	{name: "research-lead", aliases: []string{"researcher-lead"}},
	{name: "researcher-web", web: true},
	{name: "researcher-codebase"},
	{name: "researcher-library", web: true},
	{name: "ideator"},
	{name: "strategist", aliases: []string{"roadmap"}},
	{name: "architect"},
	{name: "planner", aliases: []string{"milestone-planner", "story-engineer"}},
	{name: "critic"},
	{name: "developer", aliases: []string{"implementer"}},
	{name: "writer", aliases: []string{"explainer", "tech-writer"}},
	{name: "devops"},
	{name: "security"},
	{name: "reviewer"},
	{name: "qa"},
	{name: "synthesizer"},
	{name: "retro", aliases: []string{"retrospective"}},
}

// Names lists every role by its canonical name.
func Names() []string {
	return lists.Map(roles, func(r entry) string { return r.name })
}

// Canonical returns a role's canonical name, given any name for it: "Tech Writer" is "writer".
func Canonical(name string) (string, bool) {
	r := find(name)
	return r.name, r.name != ""
}

// Prompt returns what the role is told about its job, or "" if there is no such role.
func Prompt(name string) string {
	text, err := prompts.ReadFile("prompts/" + find(name).name + ".md")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(text))
}

// Web reports whether the role may use its agent's web tools.
func Web(name string) bool { return find(name).web }

func find(name string) entry {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(name), "_", " "))
	name = strings.Join(words, "-")
	for _, r := range roles {
		if r.name == name || slices.Contains(r.aliases, name) {
			return r
		}
	}
	return entry{}
}
