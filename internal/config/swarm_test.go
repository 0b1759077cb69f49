package config

import (
	"testing"

	"muster/internal/core/fail"
	"muster/internal/core/settings"
)

const swarmFile = `project: {name: shop}
methodology:
  autonomy: collaborative
  phases:
    ideation: {enabled: false}
    design: {enabled: true}
    implementation: {parallel_devs: 3}
    delivery: {enabled: false}
  quality: {require_tests: true, require_human_approval: [prd, launch]}
defaults: {model: large}
output: {artifacts_dir: ./papers, code_dir: src}
`

func TestASwarmFileIsHonoured(t *testing.T) {
	want := settings.Defaults()
	want.Autonomy, want.Parallel, want.Model, want.Artifacts = "collaborative", 3, "large", "papers"
	want.Skip, want.Approvals = []string{"ideation", "delivery"}, []string{"prd"}
	loaded := files{"swarm.yaml": swarmFile, userFile: "parallel: 9"}.load(t, Flags{})
	equal(t, loaded.Settings, want)
	shows(t, loaded, "parallel", "3", "swarm.yaml line 7")
	equal(t, loaded.Notices, []string{`swarm.yaml is used, as there is no muster.yaml; ignored in it: project, methodology.quality.require_tests, the approval "launch", output.code_dir`})

	_, err := files{"swarm.yaml": "methodology:\n  autonomy: atuo"}.try(t, Flags{})
	refused(t, err, fail.ParamValidation, "swarm.yaml line 2", `"auto"`)
}

func TestOtherSwarmFilesAreLeftAlone(t *testing.T) {
	for _, f := range []files{
		{"swarm.yaml": swarmFile, "muster.yaml": ""},
		{"swarm.yaml": "services: {web: {image: nginx}}"},
		{"swarm.yaml": "a: !tag 1\n---\nb: 2"},
	} {
		loaded := f.load(t, Flags{})
		equal(t, loaded.Settings, settings.Defaults())
		equal(t, loaded.Notices, nil)
	}
}

func TestASwarmFilesStackAndAgents(t *testing.T) {
	loaded := files{userFile: "roles: {writer: {rules: [Be brief.]}}", "swarm.yaml": `stack: {language: Go, framework: null, additional: [make, git]}
agents:
  orchestrator: {extra_rules: [Delegate.]}
  researcher: {extra_rules: Cite pages.}
  Tech-Writer:
    model: large
    extra_context: |
      Readers are
      nurses.

      - They read on phones.
    extra_rules:
      - Never: jargon
`}.load(t, Flags{})
	equal(t, loaded.Settings.Stack, "language: Go, additional: make, git")
	equal(t, loaded.Settings.Roles["writer"], settings.Role{Rules: []string{"Be brief."}, Notes: []string{"Never: jargon", "Readers are nurses.", "They read on phones."}})
	equal(t, loaded.Settings.Roles["researcher-web"].Notes, []string{"Cite pages."})
	equal(t, loaded.Notices, []string{"swarm.yaml is used, as there is no muster.yaml; ignored in it: agents.orchestrator.extra_rules, agents.Tech-Writer.model"})
}
