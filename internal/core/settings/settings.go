// Package settings holds a run's resolved configuration. Package config reads
// it from files, variables and flags; it is then stored with the run.
package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/internal/core/lists"
	"muster/internal/core/result"
	"muster/internal/core/triage"
)

// Settings is every value that a run depends on, with defaults filled in.
type Settings struct {
	Agent    string           `json:"agent,omitempty"`
	Model    string           `json:"model,omitempty"`
	Effort   Effort           `json:"effort,omitempty"`
	Fallback []string         `json:"fallback,omitempty"`
	Agents   map[string]Agent `json:"agents,omitempty"`
	// Escalate holds the rungs that a rejected author moves up, and Attempts one entry for each author who competes.
	Escalate []Choice `json:"escalate,omitempty"`
	Attempts []Choice `json:"attempts,omitempty"`
	// Roles is keyed by canonical role name, or by the name of a subagent file that a step uses.
	Roles map[string]Role `json:"roles,omitempty"`

	// Checks and Setup are nil when the configuration is silent, and empty when it says "none".
	Checks []Check `json:"checks"`
	Setup  []Check `json:"setup"`
	// NotRun are the project's checks that were found, and cannot run on this machine.
	NotRun []NotRun `json:"not_run,omitempty"`
	// NoProbe turns off the probe, which finds out whether the checks read the change.
	NoProbe       bool          `json:"no_probe,omitempty"`
	KnownFailures KnownFailures `json:"known_failures,omitempty"`

	Sandbox      Sandbox      `json:"sandbox,omitempty"`
	SandboxAllow SandboxAllow `json:"sandbox_allow,omitzero"`

	Autonomy      triage.Autonomy `json:"autonomy"`
	Approvals     []string        `json:"approvals,omitempty"`
	Skip          []string        `json:"skip,omitempty"`
	Style         triage.Style    `json:"style,omitempty"`
	Parallel      int             `json:"parallel"`
	CheckParallel int             `json:"check_parallel"`
	Research      Research        `json:"research"`
	Artifacts     string          `json:"artifacts"`
	Branch        string          `json:"branch"`
	Notify        string          `json:"notify,omitempty"`
	Engine        Engine          `json:"engine,omitzero"`
	// ArtifactsPattern is Artifacts as it was configured, if that holds {slug}, which a run fills in.
	ArtifactsPattern string `json:"artifacts_pattern,omitempty"`
	// Stack is what a swarm.yaml says that the project is built with.
	Stack string `json:"stack,omitempty"`
	// Routes is the text of the user's routes file.
	Routes   string          `json:"routes,omitempty"`
	Budget   Budget          `json:"budget"`
	Timeouts Timeouts        `json:"timeouts"`
	Infer    []string        `json:"infer,omitempty"`
	Steps    map[string]Step `json:"steps,omitempty"`
	// Machine is no part of a run, and is set only while package config reads it.
	Machine Machine `json:"-"`
}

// Machine bounds all of a user's runs together. A USDPerDay of 0 is no limit.
type Machine struct {
	Agents, Checks int
	USDPerDay      float64
}

// Effort is how hard a model thinks. When it is empty, the agent's own setting stands.
type Effort string

// The efforts.
const (
	LowEffort    Effort = "low"
	MediumEffort Effort = "medium"
	HighEffort   Effort = "high"
	MaxEffort    Effort = "max"
)

// Efforts lists them from the least.
var Efforts = []Effort{LowEffort, MediumEffort, HighEffort, MaxEffort}

// KnownFailures says what to do about tests that fail on the base too.
type KnownFailures string

// The choices. Runs that were stored with neither ask.
const (
	AskAboutFailures KnownFailures = "ask"
	AllowFailures    KnownFailures = "allow"
)

// NoArtifacts is the value of Artifacts that keeps documents out of the branch.
const NoArtifacts = "none"

// Folders names the artifacts folders of all runs. It may hold {slug}.
func (s Settings) Folders() string { return cmp.Or(s.ArtifactsPattern, s.Artifacts) }

// Agent is a program of the user's own: a command agent or an ACP server.
type Agent struct {
	Command []string `json:"command,omitempty"`
	ACP     []string `json:"acp,omitempty"`
}

// Role is what the configuration changes about one role.
type Role struct {
	Agent  string   `json:"agent,omitempty"`
	Model  string   `json:"model,omitempty"`
	Effort Effort   `json:"effort,omitempty"`
	Rules  []string `json:"rules,omitempty"`
	// Notes are the rules and context that a swarm.yaml has for the role. A brief holds as many as fit.
	Notes []string `json:"notes,omitempty"`
	// Use names a subagent file; Prompt, Tools and Denied are what it held when the run started.
	Use    string   `json:"use,omitempty"`
	Prompt string   `json:"prompt,omitempty"`
	Tools  []string `json:"tools,omitempty"`
	Denied []string `json:"denied,omitempty"`
}

// Check is a shell command that must exit 0.
type Check struct {
	Run string `json:"run"`
	// Paths limits the check to changes that match one of these globs.
	Paths []string `json:"paths,omitempty"`
	// Final checks run once, on the finished branch.
	Final bool `json:"final,omitempty"`
	// Detected checks were found, not configured, and are skipped for a change to prose alone.
	Detected bool `json:"detected,omitempty"`
	// Prose is set on a detected check that reads prose, and so is not skipped.
	Prose bool `json:"prose,omitempty"`
}

// NotRun is a check of the project's that cannot run here.
type NotRun struct {
	Run string `json:"run"`
	Why string `json:"why"`
	// Main is set on the main suite, without which a run is not verified.
	Main bool `json:"main,omitempty"`
}

func (n NotRun) String() string { return n.Run + " (" + n.Why + ")" }

// WithChecksOf returns the settings with all that newer ones say about checks and set-up.
func (s Settings) WithChecksOf(newer Settings) Settings {
	// What an agent has inferred stays, unless the person has now said otherwise.
	if newer.Checks != nil || !slices.Contains(s.Infer, "checks") {
		s.Checks, s.NotRun = newer.Checks, newer.NotRun
	}
	if newer.Setup != nil || !slices.Contains(s.Infer, "setup") {
		s.Setup = newer.Setup
	}
	s.Timeouts.Check, s.KnownFailures, s.NoProbe = newer.Timeouts.Check, newer.KnownFailures, newer.NoProbe
	return s
}

// ChecksLike reports whether other settings would check a change in the same way.
func (s Settings) ChecksLike(other Settings) bool {
	return slices.Equal(Commands(s.Checks), Commands(other.Checks)) && slices.Equal(s.NotRun, other.NotRun) && s.NoProbe == other.NoProbe
}

// SuiteNotRun returns the main suite, if that cannot run here.
func (s Settings) SuiteNotRun() (NotRun, bool) {
	for _, check := range s.NotRun {
		if check.Main {
			return check, true
		}
	}
	return NotRun{}, false
}

// GatesNotRun describes each check that cannot run here. It is never nil.
func (s Settings) GatesNotRun() []string {
	return append([]string{}, lists.Map(s.NotRun, NotRun.String)...)
}

// Commands returns the command of each check. It is never nil.
func Commands(checks []Check) []string {
	return append([]string{}, lists.Map(checks, func(c Check) string { return c.Run })...)
}

// Research bounds the research loop.
type Research struct {
	Rounds     int     `json:"rounds"`
	Confidence float64 `json:"confidence"`
}

// Engine selects the team engine when Temporal is set.
type Engine struct {
	Temporal  string `json:"temporal,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Queue     string `json:"queue,omitempty"`
	Remote    string `json:"remote,omitempty"`
}

// Budget is what a run may spend. Steps counts calls of agents.
type Budget struct {
	USD    float64 `json:"usd"`
	Tokens int64   `json:"tokens"`
	Steps  int     `json:"steps"`
}

// Timeouts bound an agent's step, its silence, and one check.
type Timeouts struct {
	Step  time.Duration `json:"step"`
	Idle  time.Duration `json:"idle"`
	Check time.Duration `json:"check"`
}

// Step is a step of the user's own: a command (Run) or an agent (Role).
type Step struct {
	Run      string      `json:"run,omitempty"`
	Role     string      `json:"role,omitempty"`
	Kind     result.Kind `json:"kind,omitempty"`
	Prompt   string      `json:"prompt,omitempty"`
	Requires []string    `json:"requires,omitempty"`
	Provides []string    `json:"provides,omitempty"`
}

// Defaults returns the settings of a repository with no configuration.
func Defaults() Settings {
	return Settings{
		Autonomy:      triage.Guided,
		KnownFailures: AskAboutFailures,
		Sandbox:       CheckoutSandbox,
		Parallel:      4,
		CheckParallel: 1,
		Research:      Research{Rounds: 3, Confidence: 0.85},
		Artifacts:     "artifacts",
		Branch:        "muster/{slug}-{id}",
		Budget:        Budget{USD: 20, Tokens: 20_000_000, Steps: 1000},
		Timeouts:      Timeouts{Step: 45 * time.Minute, Idle: 10 * time.Minute, Check: 20 * time.Minute},
	}
}

// NamedAgents lists the agents that the settings name, the default one first.
func (s Settings) NamedAgents() []string {
	names := append([]string{s.Agent}, s.Fallback...)
	for _, role := range slices.Sorted(maps.Keys(s.Roles)) {
		names = append(names, s.Roles[role].Agent)
	}
	for _, choice := range slices.Concat(s.Attempts, s.Escalate) {
		names = append(names, choice.Agent)
	}
	return lists.Without(names, "")
}

// OneLine lists the commands for a person to read.
func OneLine(checks []Check) string { return strings.Join(Commands(checks), " · ") }
