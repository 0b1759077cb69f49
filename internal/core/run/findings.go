package run

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/fail"
	"muster/internal/core/lists"
	"muster/internal/core/plan"
	"muster/internal/core/result"
	"muster/internal/core/text"
)

// This file keeps what judges have found as a work list.

// FindingState says what has become of a finding.
type FindingState string

// The states of a finding.
const (
	Open   FindingState = "open"
	Fixed  FindingState = "fixed"
	Waived FindingState = "waived"
)

// Finding is something that a judge wants changed. Its JSON is part of the public contract.
type Finding struct {
	ID       string          `json:"id"`
	Judge    string          `json:"judge"`
	Severity result.Severity `json:"severity"`
	Path     string          `json:"path"`
	Text     string          `json:"text"`
	State    FindingState    `json:"state"`
	// Step raised it last.
	Step string `json:"step"`
	// Requested is set once the person has asked to have it fixed.
	Requested bool `json:"requested,omitempty"`

	// stage is the one that cannot pass while the finding blocks, if there is one.
	stage string
}

// Blocks reports whether the finding was reason enough to reject the work.
func (f Finding) Blocks() bool { return f.Severity != result.Advisory }

// IsOpen reports whether the finding is neither fixed nor waived.
func (f Finding) IsOpen() bool { return f.State == Open }

// String describes the finding with its id.
func (f Finding) String() string {
	return f.ID + " (" + string(f.Severity) + ", " + f.Judge + "): " + describeFinding(result.Finding{Text: f.Text, Path: f.Path})
}

// Findings returns all of the run's findings, in the order that they were first raised.
func (s *State) Findings() []Finding {
	return append([]Finding{}, lists.Map(s.findings, func(f *Finding) Finding { return *f })...)
}

// OpenFindings returns those that are open, the blocking ones first.
func OpenFindings(findings []Finding) []Finding {
	return slices.Concat(
		lists.Filter(findings, func(f Finding) bool { return f.IsOpen() && f.Blocks() }),
		lists.Filter(findings, func(f Finding) bool { return f.IsOpen() && !f.Blocks() }))
}

func (s *State) finding(id string) *Finding {
	return lists.Last(s.findings, func(f *Finding) bool { return f.ID == id })
}

// noteFindings closes the findings that a review names as fixed, and lists those that it raises.
func (s *State) noteFindings(step *Step) {
	review := step.result()
	for _, id := range review.Fixed {
		// Nothing has changed since another judge of the same pass raised it.
		if f := s.finding(id); f != nil && !s.raisedBeside(f, step) {
			s.closeFinding(f, Fixed)
		}
	}
	if review.Verdict == result.Reject && len(review.Findings) == 0 {
		review.Findings = []result.Finding{{Text: review.Summary}}
	}
	for _, raised := range review.Findings {
		f, words := s.repeatedBy(step, raised)
		if f == nil {
			f = &Finding{ID: "F" + strconv.Itoa(len(s.findings)+1)}
			s.findings = append(s.findings, f)
		} else if s.raisedBeside(f, step) && (f.Blocks() || !raised.Blocks()) {
			continue
		}
		f.Judge, f.Step, f.State, f.Severity = step.Role, step.ID, Open, cmp.Or(raised.Severity, result.Blocking)
		f.Text, f.Path, f.stage = cmp.Or(words, f.Text), cmp.Or(raised.Path, f.Path), ""
		if step.Part == plan.PartJudge {
			f.stage = step.Stage
		}
	}
}

func (s *State) raisedBeside(f *Finding, step *Step) bool {
	by := s.steps[f.Step]
	return by.Stage == step.Stage && by.Pass == step.Pass
}

// repeatedBy returns the earlier finding that a judge raises again, by its id or in the same words, and the words without that id.
func (s *State) repeatedBy(step *Step, raised result.Finding) (_ *Finding, words string) {
	// Two tasks at work can each have the same fault, and one may mend it first.
	free := func(f *Finding) bool {
		return f.stage == "" || f.stage == step.Stage || s.stages[f.stage].Status.Over()
	}
	if id, rest, ok := strings.Cut(raised.Text, ":"); ok {
		if f := s.finding(id); f != nil && free(f) && !s.raisedBeside(f, step) {
			return f, strings.TrimSpace(rest)
		}
	}
	return lists.Last(s.findings, func(f *Finding) bool {
		return f.Path == raised.Path && sameWords(f.Text, raised.Text) && free(f)
	}), raised.Text
}

func (s *State) closeFinding(f *Finding, state FindingState) {
	if f.State != state {
		f.State, s.findingClosedAt = state, s.Events
	}
}

// closeBlockingFindings is for a stage that has passed.
func (s *State) closeBlockingFindings(stage *Stage) {
	state := Fixed
	if stage.waived() {
		state = Waived
	}
	judgesRequest := stage.Whole && len(stage.judges()) > 0
	for _, f := range s.findings {
		if f.IsOpen() && f.Blocks() && (f.stage == stage.ID || f.Requested && judgesRequest) {
			s.closeFinding(f, state)
		}
	}
}

// handOnFindings makes a stage answer for the findings of one whose work it goes on with.
func (s *State) handOnFindings(from, to *Stage) {
	for _, f := range s.findings {
		if f.stage == from.ID {
			f.stage = to.ID
		}
	}
}

// findingsFor returns the open findings that touch a step's work. Judges of one pass do not hear each other.
func (s *State) findingsFor(stage *Stage, step *Step) []Finding {
	if step.Part != plan.PartJudge && (step.Part != plan.PartAuthor || step.Kind == result.Infer) {
		return nil
	}
	var files []string
	if task := stage.Task; task != nil {
		files = slices.Clone(task.Writes)
		for _, earlier := range stage.Steps {
			files = append(files, cmp.Or(earlier.Outcome.Change, &Change{}).Files...)
		}
	}
	return lists.Filter(OpenFindings(s.Findings()), func(f Finding) bool {
		about := s.stages[s.steps[f.Step].Stage]
		switch {
		case s.raisedBeside(&f, step):
			return false
		case stage.Task == nil || about.Task == nil || about == stage:
			return true
		}
		return f.Path != "" && (len(stage.Task.Writes) == 0 || plan.Touches(files, fileOf(f.Path)))
	})
}

// fileOf leaves out the line that a finding's path may name.
func fileOf(path string) string { return path[:strings.IndexAny(path+":", ":#")] }

// advisories returns what a stage's judges noted without blocking it, and nobody has mended.
func (s *State) advisories(stage *Stage) []string {
	return lists.Map(lists.Filter(s.findings, func(f *Finding) bool {
		return f.IsOpen() && !f.Blocks() && s.steps[f.Step].Stage == stage.ID
	}), (*Finding).String)
}

// ToFix returns the ids of the findings that the person names, in any case, or with "all" of those that are open.
func (s *State) ToFix(names []string) (ids []string, err error) {
	open := lists.Map(lists.Filter(s.findings, (*Finding).IsOpen), func(f *Finding) string { return f.ID })
	way := "name some of those that are open, or all: " + text.List(open, namesShown)
	if len(open) == 0 {
		way = "none is open; ask for something else with: muster revise " + s.Start.ID + " FEEDBACK"
	}
	for _, name := range strings.Fields(strings.ToUpper(strings.Join(names, " "))) {
		switch f := s.finding(name); {
		case name == "ALL":
			ids = lists.Union(ids, open...)
		case f == nil:
			return nil, fail.Invalid("run %s has no finding %q\n%s", s.Start.ID, name, way)
		case f.State == Fixed:
			return nil, fail.Invalid("finding %s of run %s is fixed already\n%s", f.ID, s.Start.ID, way)
		default:
			ids = lists.Union(ids, f.ID)
		}
	}
	if len(ids) == 0 {
		return nil, fail.Invalid("--fix names no finding of run %s\n%s", s.Start.ID, way)
	}
	return ids, nil
}

// FixRequest puts the wish to have findings fixed before any other words of the person.
func FixRequest(ids []string, words string) string {
	lead := "Fix finding "
	if len(ids) > 1 {
		lead = "Fix findings "
	}
	return paragraphs(lead+strings.Join(ids, ", "), strings.TrimSpace(words))
}
