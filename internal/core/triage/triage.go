// Package triage turns a request and a few facts about the repository into an
// assessment. Assess makes a first guess, from words and file names alone. Correct adds what an
// agent found in the code, Inspect what a build changed, and Follow what the person says next.
// The package is pure: it touches no clock, disk or process.
package triage

import "slices"

// Type is what a request is about.
type Type string

// The types, in the order that breaks a tie.
const (
	Security       Type = "security"
	Infrastructure Type = "infrastructure"
	Research       Type = "research"
	BugFix         Type = "bug_fix"
	Feature        Type = "feature"
	Documentation  Type = "documentation"
	Refactoring    Type = "refactoring"
	Strategic      Type = "strategic"
	Unknown        Type = "unknown"
)

// Entry is where a request joins the six phases.
type Entry string

// The entries.
const (
	Question    Entry = "question"
	Brainstorm  Entry = "brainstorm"
	ExploreIdea Entry = "explore-idea"
	NewProject  Entry = "new-project"
	AddFeature  Entry = "feature"
	Refactor    Entry = "refactor"
	FixBug      Entry = "bug-fix"
	Debug       Entry = "debug"
	Migrate     Entry = "migrate"
	Audit       Entry = "audit"
	Maintain    Entry = "maintain"
	Strategy    Entry = "strategy"
)

// ChangesCode reports whether a run with this entry has an author of code.
func (e Entry) ChangesCode() bool {
	return !slices.Contains([]Entry{Question, Brainstorm, ExploreIdea, Audit, Strategy}, e)
}

// Level is the range that a score falls in.
type Level string

// The levels.
const (
	Trivial     Level = "trivial"
	Simple      Level = "simple"
	Moderate    Level = "moderate"
	Complex     Level = "complex"
	VeryComplex Level = "very_complex"
)

// AtLeast reports whether l is other or above.
func (l Level) AtLeast(other Level) bool { return atLeast(Levels, l, other) }

// Risk is how much a mistake would cost.
type Risk string

// The risks.
const (
	Low      Risk = "low"
	Medium   Risk = "medium"
	High     Risk = "high"
	Critical Risk = "critical"
)

// AtLeast reports whether r is other or above.
func (r Risk) AtLeast(other Risk) bool { return atLeast(Risks, r, other) }

// Breadth is how many files and domains a request touches.
type Breadth string

// The breadths.
const (
	Narrow      Breadth = "simple"
	MultiStep   Breadth = "multi_step"
	MultiDomain Breadth = "multi_domain"
)

// Autonomy is how much a run decides without the person.
type Autonomy string

// The autonomies.
const (
	Auto          Autonomy = "auto"
	Guided        Autonomy = "guided"
	Collaborative Autonomy = "collaborative"
)

// Mode is how a run's agents work together.
type Mode string

// The modes.
const (
	Interactive Mode = "interactive"
	Parallel    Mode = "parallel"
	Hybrid      Mode = "hybrid"
)

// Emergency is a reason to cut the process short.
type Emergency string

// The emergencies.
const (
	Incident Emergency = "incident"
	Breach   Emergency = "breach"
	Revert   Emergency = "revert"
)

// Style is the field that the person speaks from.
type Style string

// The styles.
const (
	Technical Style = "technical"
	Design    Style = "design"
	Business  Style = "business"
)

// Every value of each scale, lowest first where there is an order.
var (
	Types       = []Type{Security, Infrastructure, Research, BugFix, Feature, Documentation, Refactoring, Strategic, Unknown}
	Entries     = []Entry{Question, Brainstorm, ExploreIdea, NewProject, AddFeature, Refactor, FixBug, Debug, Migrate, Audit, Maintain, Strategy}
	Levels      = []Level{Trivial, Simple, Moderate, Complex, VeryComplex}
	Risks       = []Risk{Low, Medium, High, Critical}
	Breadths    = []Breadth{Narrow, MultiStep, MultiDomain}
	Autonomies  = []Autonomy{Auto, Guided, Collaborative}
	Emergencies = []Emergency{Incident, Breach, Revert}
	Styles      = []Style{Technical, Design, Business}
)

func atLeast[T comparable](scale []T, value, other T) bool {
	return slices.Index(scale, value) >= slices.Index(scale, other)
}

// Scores are the five factors, each from 1 to 3. In a correction, 0 means "as it was".
type Scores struct {
	Scope        int `json:"scope,omitempty"`
	Clarity      int `json:"clarity,omitempty"`
	Risk         int `json:"risk,omitempty"`
	Codebase     int `json:"codebase,omitempty"`
	Dependencies int `json:"dependencies,omitempty"`
}

// Sum is the score.
func (s Scores) Sum() int { return s.Scope + s.Clarity + s.Risk + s.Codebase + s.Dependencies }

// Assessment is what muster makes of a request.
type Assessment struct {
	Type     Type     `json:"type"`
	Entry    Entry    `json:"entry"`
	Breadth  Breadth  `json:"breadth"`
	Score    int      `json:"score"`
	Scores   Scores   `json:"scores"`
	Level    Level    `json:"level"`
	Risk     Risk     `json:"risk"`
	Autonomy Autonomy `json:"autonomy"`
	Mode     Mode     `json:"mode"`
	Style    Style    `json:"style,omitempty"`
	Unsure   bool     `json:"unsure,omitempty"`
	Reasons  []string `json:"reasons"`
	Pins     Pins     `json:"pins,omitzero"`
	Evidence Evidence `json:"evidence,omitzero"`
}

// TeamType is the type to pick the team by. A type that brings specialists counts only if it is more than a guess.
func (a Assessment) TeamType() Type {
	if a.Evidence.Guessed && a.Type == a.Evidence.Type.Value && a.Pins.Type == "" && a.Type.hasSpecialists() {
		return Unknown
	}
	return a.Type
}

func (t Type) hasSpecialists() bool {
	return t == Security || t == Infrastructure || t == Documentation
}

// TeamLevel is the level to pick the team by. For a revision, a pinned level is only a bound, since it was meant for the whole work.
func (a Assessment) TeamLevel() Level {
	if own := levelOf(a.Evidence.Scores.Sum()); a.Evidence.Revision && !own.AtLeast(a.Level) {
		return own
	}
	return a.Level
}
