package run

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"muster/internal/core/document"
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
	// Replaced is about a competing attempt that the person has put another in the place of.
	Replaced FindingState = "replaced"
)

// Finding is something that a judge wants changed. Its JSON is part of the public contract.
type Finding struct {
	ID       string          `json:"id"`
	Judge    string          `json:"judge"`
	Severity result.Severity `json:"severity"`
	Path     string          `json:"path"`
	Text     string          `json:"text"`
	State    FindingState    `json:"state"`
	// Remark is what a judge last added in repeating it.
	Remark string `json:"remark,omitempty"`
	// Step raised it last.
	Step string `json:"step"`
	// Requested is set once the person has asked to have it fixed.
	Requested bool `json:"requested,omitempty"`
	// Fixable is set while the person could ask for that.
	Fixable bool `json:"-"`
	// Commit is the code that Path was written for.
	Commit string `json:"-"`

	// stage is the one that cannot pass while the finding blocks, if there is one.
	stage string
	// firstStep raised it first.
	firstStep string
}

// Blocks reports whether the finding was reason enough to reject the work.
func (f Finding) Blocks() bool { return f.Severity != result.Advisory }

// IsOpen reports whether the finding still stands, and is not waived.
func (f Finding) IsOpen() bool { return f.State == Open }

// String describes the finding with its id.
func (f Finding) String() string {
	return f.ID + " (" + string(f.Severity) + ", " + f.Judge + "): " + f.describe()
}

// Words returns all that judges have said of the finding.
func (f Finding) Words() string {
	if f.Remark == "" {
		return f.Text
	}
	return f.Text + "\nRaised again: " + f.Remark
}

func (f Finding) describe() string {
	return describeFinding(result.Finding{Text: f.Words(), Path: f.Path})
}

// Findings returns all of the run's findings, in the order that they were first raised.
func (s *State) Findings() []Finding {
	findings, mendable := make([]Finding, len(s.findings)), s.End != nil && s.MayRevise() == nil && s.Start.Branch != ""
	for i, f := range s.findings {
		findings[i] = *f
		findings[i].Fixable = mendable && (f.IsOpen() || f.State == Waived)
	}
	return findings
}

// WithState returns the findings that have the state.
func WithState(findings []Finding, state FindingState) []Finding {
	return lists.Filter(findings, func(f Finding) bool { return f.State == state })
}

// OpenFindings returns those that are open, the blocking ones first.
func OpenFindings(findings []Finding) []Finding {
	return slices.Concat(
		lists.Filter(findings, func(f Finding) bool { return f.IsOpen() && f.Blocks() }),
		lists.Filter(findings, func(f Finding) bool { return f.IsOpen() && !f.Blocks() }))
}

// OpenFirst returns all of the findings: those of OpenFindings, and then the others.
func OpenFirst(findings []Finding) []Finding {
	return slices.Concat(OpenFindings(findings), lists.Filter(findings, func(f Finding) bool { return !f.IsOpen() }))
}

func (s *State) finding(id string) *Finding {
	return lists.Last(s.findings, func(f *Finding) bool { return f.ID == id })
}

// noteFindings closes those of the findings before a judge that it names as fixed, and lists those that it raises.
func (s *State) noteFindings(step *Step) {
	review := step.result()
	if len(review.Fixed) > 0 {
		for _, shown := range s.findingsFor(s.stages[step.Stage], step) {
			// Nothing has changed since another judge of the same pass raised it again.
			if slices.Contains(review.Fixed, shown.ID) && !s.inSamePass(shown.Step, step) {
				s.closeFinding(s.finding(shown.ID), Fixed)
			}
		}
	}
	if review.Verdict == result.Reject && len(review.Findings) == 0 {
		review.Findings = []result.Finding{{Text: review.Summary}}
	}
	for _, raised := range review.Findings {
		f, remark := s.repeatedBy(step, raised)
		if f == nil {
			f = &Finding{ID: "F" + strconv.Itoa(len(s.findings)+1), Text: raised.Text, firstStep: step.ID}
			s.findings = append(s.findings, f)
		} else if s.inSamePass(f.Step, step) && (f.Blocks() || !raised.Blocks()) {
			continue
		}
		f.Judge, f.Step, f.State, f.Severity = step.Role, step.ID, Open, cmp.Or(raised.Severity, result.Blocking)
		if raised.Path != "" || f.Path == "" {
			f.Commit = step.saw
		}
		f.Remark, f.Path, f.stage = remark, cmp.Or(raised.Path, f.Path), ""
		if step.Part == plan.PartJudge {
			f.stage = step.Stage
		}
	}
}

func (s *State) inSamePass(id string, step *Step) bool {
	other := s.steps[id]
	return other.Stage == step.Stage && other.Pass == step.Pass
}

// repeatedBy returns the earlier finding that a judge raises again, by its id or in the same words, and what it adds.
func (s *State) repeatedBy(step *Step, raised result.Finding) (_ *Finding, remark string) {
	// Two tasks at work can each have the same fault, and one may mend it first.
	free := func(f *Finding) bool {
		return f.stage == "" || f.stage == step.Stage || s.stages[f.stage].Status.Over()
	}
	id, rest, _ := strings.Cut(raised.Text, ":")
	if f := s.finding(id); f != nil && free(f) && !s.inSamePass(f.firstStep, step) {
		if sameWords(rest, f.Text) {
			return f, ""
		}
		return f, strings.TrimSpace(rest)
	}
	return lists.Last(s.findings, func(f *Finding) bool {
		return f.Path == raised.Path && sameWords(f.Text, raised.Text) && free(f)
	}), ""
}

func (s *State) closeFinding(f *Finding, state FindingState) {
	if f.State != state {
		f.State, s.findingClosedAt = state, s.Events
	}
}

// closeBlockingFindings is for a stage that has passed.
func (s *State) closeBlockingFindings(stage *Stage) {
	state := Fixed
	if stage.Waived() {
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

// exchangeFindings sets aside those on the attempt that the stage gives up. Those on the one that it takes stand again, since it comes back unmended.
func (s *State) exchangeFindings(stage *Stage, given, taken *entrant) {
	own := stage.OwnSteps()
	for _, f := range s.findings {
		if slices.Contains(own, s.steps[f.Step]) || slices.Contains(given.findings, f) {
			given.findings = lists.Union(given.findings, f)
			s.closeFinding(f, Replaced)
		}
	}
	for _, f := range taken.findings {
		f.State, f.stage = Open, stage.ID
	}
}

// findingsFor returns the open findings that touch a step's work and, for whoever looks at all of it, the waived ones.
// Judges of one pass do not hear each other.
func (s *State) findingsFor(stage *Stage, step *Step) []Finding {
	if step.Part != plan.PartJudge && (step.Part != plan.PartAuthor || step.Kind == result.Infer) {
		return nil
	}
	var files []string
	if task := stage.Task; task != nil {
		files = slices.Concat(task.Writes, lists.FlatMap(stage.Steps, func(earlier *Step) []string { return earlier.Outcome.change().Files }))
	}
	findings := OpenFindings(s.Findings())
	if stage.Whole && step.Part == plan.PartJudge || step.Kind == result.Answer {
		findings = append(findings, WithState(s.Findings(), Waived)...)
	}
	return lists.Filter(findings, func(f Finding) bool {
		about := s.stageOf(f.Step)
		switch {
		case s.inSamePass(f.firstStep, step):
			return false
		case stage.Task == nil || about.Task == nil || about == stage:
			return true
		}
		return f.Path != "" && (len(stage.Task.Writes) == 0 ||
			slices.ContainsFunc(document.FilesOf(files).Place(f.Path).Spellings(), func(path string) bool { return plan.Touches(files, path) }))
	})
}

// advisories returns what a stage's judges noted without blocking it, and nobody has mended.
func (s *State) advisories(stage *Stage) []string {
	return lists.Map(lists.Filter(s.findings, func(f *Finding) bool {
		return f.IsOpen() && !f.Blocks() && s.steps[f.Step].Stage == stage.ID
	}), (*Finding).String)
}

// Issues returns what was noted or waived, and not mended. It is for later runs too, so it has no ids.
func (s *State) Issues() (issues []string) {
	for _, f := range s.findings {
		if f.IsOpen() && !f.Blocks() {
			issues = lists.Union(issues, f.Judge+": "+f.describe())
		}
	}
	return append(issues, s.Waivers()...)
}

// Waivers returns what the person accepted work in spite of, but for the findings that have been fixed since.
func (s *State) Waivers() []string { return s.waiversBut(Fixed) }

// WaiversBesideFindings is Waivers for a view that lists the waived findings itself.
func (s *State) WaiversBesideFindings() []string { return s.waiversBut(Fixed, Waived) }

func (s *State) waiversBut(states ...FindingState) (waivers []string) {
	for _, stage := range lists.Filter(s.Stages, (*Stage).Waived) {
		for _, step := range stage.Steps {
			standing := lists.Filter(step.objections, func(objection string) bool {
				return step.Pass == stage.Pass.Number && !slices.ContainsFunc(s.findings, func(f *Finding) bool {
					return step.Role != "" && slices.Contains(states, f.State) && (strings.Contains(objection, f.Text) || strings.Contains(objection, " "+f.ID+":"))
				})
			})
			if len(standing) > 0 {
				waivers = append(waivers, "waived at "+step.ID+": "+summarise(standing))
			}
		}
	}
	return waivers
}

// ToFix returns the ids of the findings that the person names, in any case, or with "all" of those that are open.
func (s *State) ToFix(names []string) (ids []string, err error) {
	open := lists.Map(lists.Filter(s.findings, (*Finding).IsOpen), func(f *Finding) string { return f.ID })
	waived := lists.Map(WithState(s.Findings(), Waived), func(f Finding) string { return f.ID })
	refuse := func(format string, args ...any) error {
		if len(open) == 0 && len(waived) > 0 {
			return fail.Invalid(format+"\nnone is open; name some of those that you waived: %s", append(args, text.List(waived, namesShown))...)
		}
		if len(open) == 0 {
			return fail.Invalid(format+"\nnone is open", args...).Advise("; ask for something else with: muster revise %s FEEDBACK", s.Start.ID)
		}
		return fail.Invalid(format+"\nname some of those that are open, or all: %s", append(args, text.List(open, namesShown))...)
	}
	for _, name := range strings.Fields(strings.ToUpper(strings.Join(names, " "))) {
		switch f := s.finding(name); {
		case name == "ALL":
			ids = lists.Union(ids, open...)
		case f == nil:
			return nil, refuse("run %s has no finding %q", s.Start.ID, name)
		case f.State == Fixed:
			return nil, refuse("finding %s of run %s is fixed already", f.ID, s.Start.ID)
		case f.State == Replaced:
			return nil, refuse("finding %s of run %s is about an attempt that you replaced", f.ID, s.Start.ID)
		default:
			ids = lists.Union(ids, f.ID)
		}
	}
	if len(ids) == 0 {
		return nil, refuse("--fix names no finding of run %s", s.Start.ID)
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
