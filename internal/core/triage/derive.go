package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	pinned    = "pinned"
	byAnalyst = "the analyst's reading"

	hintPrefix = "hint: "
)

// Hints returns, without their label, the reasons that the person should not miss, such as those that point to another command.
func Hints(reasons []string) (hints []string) {
	for _, reason := range reasons {
		if hint, ok := strings.CutPrefix(reason, hintPrefix); ok {
			hints = append(hints, hint)
		}
	}
	return hints
}

// WithHint adds a reason that the person should not miss.
func (a Assessment) WithHint(hint string) Assessment {
	a.addReason(hintPrefix + hint)
	return a
}

// derive works out every value from the evidence and the pins, and adds the reasons that are new.
func (r *Routes) derive(a Assessment, p Preferences) Assessment {
	e := &a.Evidence
	paths := slices.Concat(e.Paths, e.Files)
	e.Infrastructure = r.pathOfType(Infrastructure, paths) != ""

	t, entry := a.typeAndEntry()
	a.Type = explain(&a, "type", t)
	a.Entry = explain(&a, "entry", entry)
	if a.Unsure = a.inDoubt() && !e.Plain; a.Unsure {
		a.addReason("unsure: " + e.Doubt)
	} else if a.inDoubt() {
		a.addReason("plain: " + e.Doubt + ", but the request is small and direct enough to go to its author")
	}
	if a.TeamType() != a.Type {
		a.addReason("guess: no plain word or path speaks for the type, so it brings no specialist or guard")
	}
	if e.Hint != "" && a.Pins.Emergency == "" {
		a.addReason(hintPrefix + e.Hint)
	}
	a.Risk = explain(&a, "risk", a.risk(r.pathRisk(paths)))
	a.Breadth = explain(&a, "breadth", a.breadth(r.domains(a.TeamType(), *e)))
	a.deriveScore()
	a.Level = explain(&a, "level", a.level())
	if len(e.Skip) > 0 {
		a.addReason("skip: the work can do without " + strings.Join(e.Skip, ", ") + ", unless the risk calls for them")
	}
	a.Autonomy = explain(&a, "autonomy", a.autonomy(p.Autonomy))
	a.Mode = explain(&a, "mode", a.mode())
	switch {
	case p.Style != "":
		a.Style = explain(&a, "style", Finding[Style]{p.Style, "configured"})
	case e.Style != "":
		a.Style = explain(&a, "style", Finding[Style]{e.Style, "read from the request's words"})
	}
	return a
}

// inDoubt reports whether the words leave the type open, and no pin settles it.
func (a Assessment) inDoubt() bool {
	return a.Evidence.Doubt != "" && a.Pins.Type == "" && a.Pins.Entry == "" && a.Pins.Emergency == "" && a.Pins.Level != Trivial
}

// explain adds a finding's reason to the assessment, and returns its value.
func explain[T ~string](a *Assessment, what string, f Finding[T]) T {
	a.addReason(what + " " + string(f.Value) + ": " + f.Why)
	return f.Value
}

// addReason adds a reason, unless it is the latest one given on its subject.
func (a *Assessment) addReason(reason string) {
	subject := reason[:strings.IndexAny(reason, " :")+1]
	for _, earlier := range slices.Backward(a.Reasons) {
		if earlier == reason {
			return
		}
		if strings.HasPrefix(earlier, subject) {
			break
		}
	}
	a.Reasons = append(slices.Clip(a.Reasons), reason) // Copies of an assessment must not share new reasons.
}

func (a *Assessment) typeAndEntry() (Finding[Type], Finding[Entry]) {
	t, entry, pins := a.Evidence.Type, a.Evidence.Entry, a.Pins
	if t.Value == "" {
		t = Finding[Type]{cmp.Or(a.Type, Unknown), "no request was read"}
	}
	if pins.Type != "" {
		t = Finding[Type]{pins.Type, pinned}
	}
	switch {
	case pins.Emergency != "" && (pins.Entry == "" || !pins.Entry.ChangesCode()):
		entry = Finding[Entry]{FixBug, "an emergency is always a change"}
		if pins.Type == "" && (!t.Value.usualEntry().ChangesCode() || t.Value == Unknown) {
			t = Finding[Type]{emergencyTypes[pins.Emergency], "the emergency " + string(pins.Emergency)}
		}
	case pins.Entry != "":
		entry = Finding[Entry]{pins.Entry, pinned}
		if pins.Type == "" && !entry.Value.fits(t.Value) && t.Value != Documentation || pins.Type == "" && !entry.Value.ChangesCode() && t.Value == Documentation {
			t = Finding[Type]{entry.Value.usualType(), "usual for the entry " + string(entry.Value)}
		}
	case a.Evidence.Greeting && t.Value == Unknown:
		entry = Finding[Entry]{Question, "a reply is all that it calls for"}
	case entry.Value == "" || !entry.Value.fits(t.Value):
		entry = Finding[Entry]{t.Value.usualEntry(), "usual for the type " + string(t.Value)}
		if entry.Value == Strategy && a.Evidence.Guessed && pins.Type == "" {
			entry = Finding[Entry]{Question, "the type is only a guess"}
		}
	}
	return t, entry
}

var emergencyTypes = map[Emergency]Type{Incident: BugFix, Breach: Security, Revert: Infrastructure}

func (a *Assessment) risk(fromPaths Finding[Risk]) Finding[Risk] {
	e := a.Evidence
	if a.Pins.Risk != "" {
		return higher(Finding[Risk]{a.Pins.Risk, pinned}, e.DiffRisk)
	}
	risk := Finding[Risk]{Low, "the type is " + string(a.TeamType())}
	switch a.TeamType() {
	case Security, Infrastructure:
		risk.Value = High
	case Feature, BugFix, Refactoring, Unknown:
		risk.Value = Medium
	default:
	}
	if a.Entry.ChangesCode() && (a.TeamType() != Documentation || a.Unsure) {
		risk = higher(risk, e.WordRisk)
	}
	if e.AnalystRisk != "" {
		risk = Finding[Risk]{e.AnalystRisk, byAnalyst}
	}
	if a.Pins.Emergency == Breach {
		risk = higher(risk, Finding[Risk]{High, "a breach"})
	}
	return higher(higher(fromPaths, risk), e.DiffRisk)
}

// higher returns the higher risk, and a on a tie.
func higher(a, b Finding[Risk]) Finding[Risk] {
	if a.Value.AtLeast(b.Value) {
		return a
	}
	return b
}

// domains returns the fields of work that a request of the type touches, by its words and its paths.
func (r *Routes) domains(t Type, e Evidence) []string {
	if t == Documentation || !t.usualEntry().ChangesCode() {
		return nil
	}
	paths := slices.Concat(e.Paths, e.Files)
	domains := slices.Clone(e.Domains)
	if t != Infrastructure {
		domains = append(domains, "code")
	}
	if t == Security || r.pathOfType(Security, paths) != "" {
		domains = append(domains, "security")
	}
	if t == Infrastructure || r.pathOfType(Infrastructure, paths) != "" {
		domains = append(domains, "operations")
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}

func (a *Assessment) breadth(domains []string) Finding[Breadth] {
	touches := "touches " + strings.Join(domains, ", ")
	files := max(len(a.Evidence.Paths), len(a.Evidence.Files))
	switch {
	case len(domains) > 2:
		return Finding[Breadth]{MultiDomain, touches}
	case files > manyFiles:
		return Finding[Breadth]{MultiStep, strconv.Itoa(files) + " files"}
	case len(domains) == 2:
		return Finding[Breadth]{MultiStep, touches}
	}
	return Finding[Breadth]{Narrow, "one domain at most, and few files"}
}

// scoreRanges are the lowest and highest score of each level.
var scoreRanges = map[Level][2]int{Trivial: {5, 5}, Simple: {5, 7}, Moderate: {8, 10}, Complex: {11, 13}, VeryComplex: {14, 15}}

// deriveScore takes the estimated factors, or the nearest that fit a pinned level.
func (a *Assessment) deriveScore() {
	estimate := cmp.Or(a.Evidence.Scores, a.Scores, lowestScores)
	s, cues := estimate.movedTo(a.Pins.Level), a.Evidence.Cues
	if s != estimate {
		cues = []string{"the pinned level"}
	}
	a.Scores, a.Score = s, s.Sum()
	reason := fmt.Sprintf("score %d: scope %d, clarity %d, risk %d, codebase %d, dependencies %d", a.Score, s.Scope, s.Clarity, s.Risk, s.Codebase, s.Dependencies)
	if len(cues) > 0 {
		reason += ", from " + strings.Join(cues, ", ")
	}
	a.addReason(reason)
}

func (a *Assessment) level() Finding[Level] {
	score := "score " + strconv.Itoa(a.Score)
	switch {
	case a.Pins.Level != "":
		return Finding[Level]{a.Pins.Level, pinned}
	case a.Score > scoreRanges[Trivial][1]:
	case a.Unsure:
		return Finding[Level]{Simple, score + ", but an unsure look is never trivial"}
	case a.Risk != Low:
		return Finding[Level]{Simple, score + " at " + string(a.Risk) + " risk"}
	default:
		return Finding[Level]{Trivial, score + " at low risk"}
	}
	return Finding[Level]{levelOf(a.Score), score}
}

// levelOf returns the level above trivial whose range holds the score.
func levelOf(score int) Level {
	for _, level := range Levels[1:] {
		if score <= scoreRanges[level][1] {
			return level
		}
	}
	return VeryComplex
}

func (a *Assessment) autonomy(configured Autonomy) Finding[Autonomy] {
	small := a.Score <= scoreRanges[Simple][1]
	switch {
	case a.Pins.Autonomy != "":
		return Finding[Autonomy]{a.Pins.Autonomy, pinned}
	case a.Evidence.Involved:
		return Finding[Autonomy]{Collaborative, "the request asks to be involved"}
	case (a.Entry == FixBug || a.Entry == Maintain) && small && !a.Risk.AtLeast(High):
		return Finding[Autonomy]{Auto, "small, routine work below high risk"}
	case configured == Auto && a.Score >= 12 && a.Evidence.HasCode:
		return Finding[Autonomy]{Guided, "too large a change to existing code for auto"}
	case configured == Collaborative && small:
		return Finding[Autonomy]{Guided, "too small to ask about everything"}
	case configured == "":
		return Finding[Autonomy]{Guided, "the default"}
	}
	return Finding[Autonomy]{configured, "as configured"}
}

func (a *Assessment) mode() Finding[Mode] {
	switch {
	case a.Entry == Brainstorm:
		return Finding[Mode]{Interactive, "ideation is a conversation"}
	case a.Evidence.Talk:
		return Finding[Mode]{Interactive, "the request asks to talk it through"}
	case a.Score >= scoreRanges[Moderate][0]:
		return Finding[Mode]{Hybrid, "score 8 or more"}
	case slices.Contains([]Entry{ExploreIdea, NewProject, Migrate, Strategy}, a.Entry) || a.Entry == AddFeature && a.Breadth == MultiDomain:
		return Finding[Mode]{Hybrid, "several phases"}
	}
	return Finding[Mode]{Parallel, "a single phase"}
}
